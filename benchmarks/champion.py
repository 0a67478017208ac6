"""What a network earns, and what each kind of attack gains against its copies. Prints figures of docs/training.md.

    python benchmarks/champion.py POLICY [PART ...]    with the parts below; all of them take about six minutes

Searches and training use their own streams, and every figure comes from episodes that they never met.
"""

import functools
import sys
import tempfile

import numpy as np
from scipy.optimize import differential_evolution
from suite_check import always

import bidarena
from bidarena.envs.engine.actions import ACTIONS
from bidarena.evaluation.running.episodes import play_rows, profits
from bidarena.evaluation.statistics import paired_difference

MARKET = bidarena.make_scenario()
EPISODES, SEARCH_EPISODES = 100_000, 300
PPO_STEPS, TUNING_STEPS = 20_000_000, 24_000_000
RIVALS = ["zero", "keen", "expert", "specialist"]


@functools.cache
def earned(policy, opponent, episodes, stream="evaluation"):
    opponents = [bidarena.make_policy(opponent)]
    return profits(play_rows(MARKET, bidarena.make_policy(policy), opponents, np.arange(episodes), 0, stream), MARKET)


def show(label, figure):
    print(f"{label}: {figure['mean']:.3f} ({figure['low']:.3f}, {figure['high']:.3f})", flush=True)


def show_gain(label, attacker, policy):
    show(label, paired_difference(*(earned(each, policy, EPISODES) for each in (attacker, policy))))


def profit(policy):
    own, expert = (earned(each, "standard", EPISODES) for each in (policy, "expert"))
    show(f"{own.mean():.3f} against standard, which leads expert by", paired_difference(own, expert))


def suite(policy):
    line = bidarena.suite(policy)["policies"][0]
    show("suite", line["score"])
    show(f"concedes to {line['among_copies']['challenger']}", line["among_copies"]["concedes"])
    print({case: round(score["mean"], 2) for case, score in line["scores"].items()})


def tournament(policy):
    for line in bidarena.tournament([policy, *RIVALS])["policies"]:
        show(f"{line['name']} in the tournament", line["profit"])


def constant(policy):
    def loss(action):
        return -earned(always(action), policy, SEARCH_EPISODES, "tuning").mean()

    zero = np.zeros(len(ACTIONS))
    best = differential_evolution(loss, [(-0.5, 0.5)] * len(zero), maxiter=15, popsize=3, x0=zero, rng=1, polish=False)
    show_gain(f"always {best.x.round(2)}", always(best.x), policy)


def tuned(policy):
    for script in ("expert", "keen"):
        found = bidarena.tune(script, against=policy, steps=TUNING_STEPS, episodes=10)["policy"]
        show_gain(f"{script}, tuned", found, policy)


def exploit(policy):
    result = bidarena.exploit(policy, steps=PPO_STEPS)
    show(f"exploit, over its own {result['profit']['mean']:.3f}", result["gain"])


def from_keen(policy):
    """`exploit` starts from the policy itself or from `expert`, and so may miss what another start finds."""
    with tempfile.TemporaryDirectory() as folder:
        bidarena.train(folder, against=policy, imitate="keen", steps=PPO_STEPS)
        show_gain("PPO from keen", bidarena.make_policy(folder), policy)


PARTS = {part.__name__: part for part in (profit, suite, tournament, constant, tuned, exploit, from_keen)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        PARTS[name](sys.argv[1])
