"""Optuna searches the hyperparameters of `bidarena.train`, and stops poor trials early. It needs `pip install optuna`.

The bidder starts by asking for its cost, so whatever it earns, it has learned.
"""

import tempfile

import optuna

import bidarena

AUCTION = {"scenario": "sealed_bid", "bidders": 2, "anchor_margin": 0}


def objective(trial):
    def report(check):
        trial.report(check.point["profit"], check.point["steps"])
        if trial.should_prune():
            raise optuna.TrialPruned

    hyperparameters = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-6, 1e-2, log=True),
        "noise": trial.suggest_float("noise", 0.02, 0.5, log=True),
    }
    with tempfile.TemporaryDirectory() as out:
        result = bidarena.train(
            out, steps=80_000, imitate=None, hyperparameters=hyperparameters, callback=report, **AUCTION
        )
    return result["runs"][0]["best"]["profit"]


optuna.logging.set_verbosity(optuna.logging.WARNING)
sampler, pruner = optuna.samplers.TPESampler(seed=0), optuna.pruners.MedianPruner(n_startup_trials=3)
study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
study.optimize(objective, n_trials=10)

pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
settings = ", ".join(f"{name} {value:.2g}" for name, value in study.best_params.items())
print(f"best profit {study.best_value:.3f}, with {settings}; {len(pruned)} of {len(study.trials)} trials stopped early")
assert pruned and study.best_value > 0.1
