"""The standard suite: policies and baselines in each of some frozen cases, and one score over them all."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.envs.seeds import Seed
from bidarena.evaluation.evaluate import beside_baselines, compare
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.result_types import Concession, SuiteResult
from bidarena.evaluation.running.cells import is_remote
from bidarena.evaluation.running.opponents import Entrant, Opponents
from bidarena.evaluation.running.run import Match, Run
from bidarena.evaluation.running.run_policies import Groups
from bidarena.evaluation.statistics import difference_from_best, interval
from bidarena.evaluation.suite_cases import BASELINES, CASES, CHALLENGERS, best_replies, own_policies
from bidarena.policies.lookup import PolicyLike

VERSION, EPISODES, SEED, STREAM = max(CASES), 5000, 0, "suite"


def suite(
    policies: PolicyLike = (),
    episodes: int | None = None,
    seed: Seed = SEED,
    *,
    version: int | None = None,
    groups: Groups | None = None,
    workers: int = 1,
    out: str | Path | None = None,
    resume: bool = False,
    **options: Any,
) -> SuiteResult:
    """Score policies on the standard suite, which is a frozen set of rules and opponents, for a figure to publish.

    Returns what `bidarena suite --json` prints. Other `episodes` or another `seed` mark the result as not standard.
    `version` defaults to the newest, or to that of the run that is resumed.
    """
    if changed := options.keys() - inspect.getfullargspec(Run).kwonlyargs:
        raise InputError(f"the suite is frozen, so {changed.pop()} cannot change: use evaluate or sweep for that")
    run = Run("suite", "market", workers=workers, out=out, resume=resume, **options)
    version = _version(version, run)
    named = run.policies.entrants(policies, groups)
    baselines = run.policies.entrants(own_policies(BASELINES[version]), role="baselines")
    entrants = list(dict.fromkeys(named + baselines))
    matches = {name: _case_matches(run, version, name, entrants, baselines) for name in CASES[version]}
    among_copies = _among_copies(run, entrants) if version > 1 else {}
    del run.policies.for_manifest["against"]  # each case has its own
    run.policies.for_manifest["suite"] = version if version > 1 else None

    every = [match for each in (*matches.values(), *among_copies.values()) for match in each]
    with run.playing(every, episodes, seed, STREAM, EPISODES):
        played, rivals = {name: run.play(each) for name, each in matches.items()}, run.manifest.baselines
        cases = [
            {"name": name, **case._asdict(), **beside_baselines(played[name], rivals)}
            for name, case in CASES[version].items()
        ]
        lines, ranked_by = [], {}
        for index, entrant in enumerate(entrants):
            profits = {name: outcomes[index].profit for name, outcomes in played.items()}
            ranked_by[entrant.name] = np.mean(list(profits.values()), 0)
            lines.append(_line([case["policies"][index] for case in cases], ranked_by[entrant.name]))
        if version > 1:
            ranked_by = _add_scores(lines, cases, played)
            for line, entrant in zip(lines, entrants, strict=True):
                line["among_copies"] = _concession(run.play(among_copies[entrant])) if entrant in among_copies else None
        about = {"version": version, "standard": (run.manifest.episodes, run.manifest.seed) == (EPISODES, SEED)}
        return cast(SuiteResult, run.finish({"suite": about, **compare(lines, ranked_by, rivals), "cases": cases}))


def _version(asked: int | None, run: Run) -> int:
    if asked is None:
        asked = VERSION if run.stored is None else run.stored.suite or 1
    return whole_number("the suite's version", asked, 1, VERSION)


def _enter(run: Run, names: str, case: str | None = None) -> tuple[Entrant, ...]:
    return tuple(run.policies.entrants(own_policies(names, case), role="against"))


def _case_matches(
    run: Run, version: int, name: str, entrants: Sequence[Entrant], baselines: Sequence[Entrant]
) -> list[Match]:
    """A baseline keeps its line's name where it plays with parameters that were tuned for the case."""
    case = CASES[version][name]
    scenario = case.rules(run.scenario)
    tuned = dict(zip(baselines, _enter(run, BASELINES[version], name), strict=True))
    opponents = Opponents(_enter(run, case.against, name))
    return [Match(tuned.get(each, each)._replace(name=each.name), opponents, scenario, name) for each in entrants]


def _among_copies(run: Run, entrants: Sequence[Entrant]) -> dict[Entrant, list[Match]]:
    """Each entrant and then each challenger, against the entrant's copies. An LLM is spared so many calls."""
    challengers = _enter(run, CHALLENGERS)
    return {
        entrant: [Match(each, Opponents((entrant,)), run.scenario, "copies") for each in (entrant, *challengers)]
        for entrant in entrants
        if not any(map(is_remote, entrant.members))
    }


def _line(by_case: Sequence[Mapping[str, Any]], profit: Any) -> dict[str, Any]:
    return {
        "name": by_case[0]["name"],
        "members": by_case[0]["members"],
        "profit": interval(profit),
        "win_rate": sum(line["win_rate"] for line in by_case) / len(by_case),
        "tallies": {name: sum(line["tallies"][name] for line in by_case) for name in by_case[0]["tallies"]},
    }


def _add_scores(
    lines: Sequence[dict[str, Any]], cases: Sequence[dict[str, Any]], played: Mapping[str, Sequence[Outcome]]
) -> dict[str, Any]:
    """Returns each line's score in each episode."""
    replies, overall = best_replies(), {}
    for case in cases:
        case["best_reply"] = {key: replies[case["name"]][key] for key in ("method", "profit")}
    for index, line in enumerate(lines):
        shares = {name: outcomes[index].profit / replies[name]["profit"] for name, outcomes in played.items()}
        overall[line["name"]] = np.mean(list(shares.values()), 0)
        line["score"] = interval(overall[line["name"]])
        line["scores"] = {name: interval(share) for name, share in shares.items()}
        line["worst_case"] = min(shares, key=lambda name: line["scores"][name]["mean"])
    return overall


def _concession(outcomes: Sequence[Outcome]) -> Concession:
    own, *challengers = outcomes
    same_rows = [each.checksums == own.checksums for each in challengers]
    lead = difference_from_best(own.profit, [each.profit for each in challengers], same_rows)
    low, high = (None if end is None else 0 - end for end in (lead["high"], lead["low"]))
    return {
        "profit": interval(own.profit),
        "challenger": max(challengers, key=lambda each: each.profit.mean()).entrant.name,
        "concedes": {"mean": 0 - lead["mean"], "low": low, "high": high},
    }
