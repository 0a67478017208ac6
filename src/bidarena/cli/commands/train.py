from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from bidarena.base.errors import InputError
from bidarena.cli.options import JsonOption, ScenarioOption, SetOption, load_scenario, parse_settings
from bidarena.cli.results import show_result
from bidarena.cli.run_options import DeviceOption, ResumeOption, VaryOption, parse_grid, working
from bidarena.cli.terminal import quiet_stdout, say

MOST_BIDS = 1_200_000  # for each policy in the closing comparison: 20,000 episodes of `market`
STANDARD, KEEN = "builtin:standard", "builtin:keen"


def command(
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder, which then names the policy. [default: runs/N]"),
    ] = None,
    mode: Annotated[str, typer.Option(metavar="fixed|self-play|league", help="Whom it trains against.")] = "fixed",
    algorithm: Annotated[str, typer.Option("--algorithm", "--algo", metavar="ppo|a2c|sac|td3")] = "ppo",
    steps: Annotated[int | None, typer.Option(metavar="N", help="[default: 6M for ppo; 40M in a league]")] = None,
    seed: Annotated[str, typer.Option("--seed", "--seeds", metavar="N,...", help="One run for each seed.")] = "0",
    against: Annotated[str, typer.Option(metavar="POLICY,...", help="The opponents in fixed mode.")] = STANDARD,
    imitate: Annotated[
        str,
        typer.Option(
            metavar="POLICY|none", help="Start as a copy of this. auto: expert, but none in self-play or a skill."
        ),
    ] = "auto",
    memory: Annotated[
        bool | None,
        typer.Option(
            "--memory/--no-memory",
            help="Remember how earlier tasks ended. [default: where that helps]",
            show_default=False,
        ),
    ] = None,
    scenario: ScenarioOption = "market",
    skills: Annotated[bool, typer.Option("--skills", help="Train one policy on all the skills.")] = False,
    settings: SetOption = None,
    vary: VaryOption = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Hyperparameters, in TOML or JSON.")] = None,
    hyper: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="One hyperparameter; repeatable.")
    ] = None,
    device: DeviceOption = "cpu",
    workers: Annotated[int, typer.Option(metavar="N", help="Seeds to train at once. The weights stay the same.")] = 1,
    resume: ResumeOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a bidder, then compare it with the baselines on unseen episodes."""
    from bidarena.base.inputs import respell
    from bidarena.envs.roles.exchanges import ROLES
    from bidarena.envs.scenarios.fields import BUILT_IN, SKILLS
    from bidarena.evaluation.evaluate import evaluate
    from bidarena.evaluation.skills import skills as score_skills
    from bidarena.policies.scripted.catalog import EVAL_BASELINES
    from bidarena.training.train import read_hyperparameters, train
    from bidarena.training.validation import baselines_in

    if resume and out is None:
        raise InputError("--resume does not say which run: add --out DIR")
    for field, values in (grid := parse_grid(vary)).items():
        if field in (*ROLES, "scorer") and any(":" in str(value) for value in values):
            raise InputError(f"--vary {field} takes only built-in names: train with your own apart, by --set {field}=")
    out = out or _next_folder()
    with quiet_stdout():
        game = load_scenario(scenario, settings)
    options: dict[str, Any] = {"mode": mode, "algorithm": algorithm, "steps": steps, "seed": _seeds(seed)}
    options |= {"against": against, "imitate": imitate, "device": device, "workers": workers, "resume": resume}
    options |= {"vary": grid, "memory": memory, "skills": skills}
    options["hyperparameters"] = respell(read_hyperparameters(config)) | respell(parse_settings(hyper, "--hyper"))
    named = game if settings or scenario != "market" else None
    with working(f"training {out}", out, "policy.npz") as progress:
        runs = train(out, named, progress=progress, **options)["runs"]

    folders = [Path(run["out"]) for run in runs]
    episodes = max(min(runs[0]["settings"]["steps"] // 4, MOST_BIDS) // (game.tasks * game.bidders), 20)
    alone, groups = (folders, None) if len(runs) == 1 else ([], {str(out): folders})
    with working("evaluating") as progress:
        shared: dict[str, Any] = {"groups": groups, "progress": progress}
        if skills:
            result: Mapping[str, Any] = score_skills(alone, **shared)
        else:
            baselines = baselines_in(game) if game.base in SKILLS else EVAL_BASELINES
            result = evaluate(alone, game, against, episodes, baselines=baselines, **shared)
            if game.name in BUILT_IN and against == STANDARD:
                keen = evaluate(alone, game, KEEN, max(episodes // 4, 20), baselines=[KEEN, "builtin:expert"], **shared)
                result = {**result, "against_keen": keen}
    show_result(result if skills and not as_json else {"runs": runs, **result}, as_json)
    if not as_json:
        if game.base in SKILLS:
            say(f"Score: `bidarena skills {out} --only {game.base}`.")
        say(f"Curves: `bidarena report {out} --out run.html`, or `tensorboard --logdir {out}`.")


def _next_folder() -> Path:
    number = 1
    while Path("runs", str(number)).exists():
        number += 1
    return Path("runs", str(number))


def _seeds(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--seed {text}: give a whole number, or several as in 0,1,2") from None
