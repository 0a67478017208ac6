"""Policies and the baselines, each at the same seats of the same episodes, against the same opponents."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from numpy.typing import NDArray

from bidarena.envs.scenario import ScenarioLike
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.result_types import EvaluationResult
from bidarena.evaluation.running.run import Match, Run
from bidarena.evaluation.running.run_policies import Groups
from bidarena.evaluation.statistics import difference_from_best
from bidarena.policies.lookup import STANDARD, PolicyLike
from bidarena.policies.scripted.catalog import EVAL_BASELINES
from bidarena.policies.trained_in import choose_scenario


def evaluate(
    policies: PolicyLike = (),
    scenario: ScenarioLike | None = None,
    against: PolicyLike = STANDARD,
    episodes: int | None = None,
    seed: int | str = 0,
    *,
    groups: Groups | None = None,
    baselines: PolicyLike = EVAL_BASELINES,
    stream: str = "evaluation",
    workers: int = 1,
    out: str | Path | None = None,
    resume: bool = False,
    **options: Any,
) -> EvaluationResult:
    """Compare policies with the baselines on the same episodes, each at one seat `against` the opponents.

    Returns what `bidarena eval --json` prints. Its `policies` are those given, then the other baselines.

    `scenario` defaults to the one that trained the runs among the policies, or else to `market`.
    `episodes` defaults to 2,000, or to 20 with an LLM. `groups` maps a method's name to its training seeds. `options`
    are `ray`, `chunk`, `progress` and any field of the scenario.
    """
    options |= {"workers": workers, "out": out, "resume": resume}
    run = Run("evaluation", choose_scenario(scenario, options, [policies, groups], against), **options)
    entrants = run.policies.entrants(policies, groups) + run.policies.entrants(baselines, role="baselines")
    opponents = run.policies.opponents(against, run.scenario.bidders)
    matches = [Match(entrant, opponents, run.scenario, run.scenario.name) for entrant in dict.fromkeys(entrants)]
    with run.playing(matches, episodes, seed, stream) as outcomes:
        findings = {"against": run.manifest.against, **beside_baselines(outcomes, run.manifest.baselines)}
        return cast(EvaluationResult, run.finish(findings))


def beside_baselines(outcomes: Sequence[Outcome], baselines: Sequence[str]) -> dict[str, Any]:
    lines = [outcome.describe() for outcome in outcomes]
    checksums = {outcome.entrant.name: outcome.checksums for outcome in outcomes}
    return compare(lines, {outcome.entrant.name: outcome.profit for outcome in outcomes}, baselines, checksums)


def compare(
    lines: Sequence[dict[str, Any]],
    profits: Mapping[str, NDArray[Any]],
    baselines: Sequence[str],
    checksums: Mapping[str, list[int]] = {},
) -> dict[str, Any]:
    """Add to each line its paired difference from the best baseline."""
    rivals = [profits[name] for name in baselines]
    for line in lines:
        line["baseline"] = line["name"] in baselines
        same_rows = [checksums.get(name) == checksums.get(line["name"]) for name in baselines]
        line["vs_best_baseline"] = difference_from_best(profits[line["name"]], rivals, same_rows) if rivals else None
    return {"best_baseline": max(baselines, key=lambda name: profits[name].mean(), default=None), "policies": lines}
