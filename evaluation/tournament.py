"""Policies against each other: in mixed line-ups, against opponents that all play each one, and as a game."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from bidarena.base.errors import InputError
from bidarena.envs.scenario import ScenarioLike
from bidarena.evaluation.empirical_game import MAX_PROFILES, Profile, pure_equilibria, symmetric_equilibrium
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.result_types import TournamentResult
from bidarena.evaluation.running.opponents import Entrant, Opponents
from bidarena.evaluation.running.run import Match, Run
from bidarena.evaluation.running.run_policies import Groups
from bidarena.evaluation.statistics import interval, paired_difference
from bidarena.policies.lookup import PolicyLike
from bidarena.policies.scripted.catalog import BASELINES
from bidarena.policies.trained_in import choose_scenario


def tournament(
    policies: PolicyLike = (),
    scenario: ScenarioLike | None = None,
    episodes: int | None = None,
    seed: int | str = 0,
    *,
    groups: Groups | None = None,
    stream: str = "evaluation",
    workers: int = 1,
    out: str | Path | None = None,
    resume: bool = False,
    **options: Any,
) -> TournamentResult:
    """Rank policies by playing them against each other. By default the baselines play.

    Returns what `bidarena tournament --json` prints. The arguments are `evaluate`'s.
    """
    options |= {"workers": workers, "out": out, "resume": resume}
    run = Run("tournament", choose_scenario(scenario, options, [policies, groups]), **options)
    entrants = run.policies.entrants(policies or (() if groups else BASELINES), groups)
    if len(entrants) < 2:
        raise InputError(f"a tournament of {entrants[0].name} alone: name at least two policies, or use eval")
    tables = [Opponents(tuple(entrants), drawn=True), *(Opponents((entrant,)) for entrant in entrants)]
    with run.playing(_matches(run, entrants, tables), episodes, seed, stream) as outcomes:
        mixed = sorted(outcomes[: len(entrants)], key=lambda outcome: -outcome.profit.mean())
        ranked = [outcome.entrant for outcome in mixed]
        cross_play = _against(run, ranked, [(rival,) for rival in range(len(ranked))])
        pairs = list(itertools.combinations(mixed, 2))
        grouped = sum(len(entrant.members) > 1 for entrant in entrants)
        of_seeds = min(grouped * (grouped + 1) // 2, len(pairs))  # each group alone, and each pair of groups
        findings = {
            "policies": [outcome.describe() for outcome in mixed],
            "differences": [
                {"first": first.entrant.name, "second": second.entrant.name}
                | dict(paired_difference(first.profit, second.profit, len(pairs), of_seeds, same_rows))
                for first, second in pairs
                for same_rows in [first.checksums == second.checksums]
            ],
            "cross_play": {
                "names": [entrant.name for entrant in ranked],
                "profit": [[interval(outcome.profit) for outcome in row] for row in zip(*cross_play, strict=True)],
            },
            "game": _analyse(run, ranked),
        }
        return cast(TournamentResult, run.finish(findings))


def _matches(run: Run, entrants: Sequence[Entrant], tables: Sequence[Opponents]) -> list[Match]:
    return [Match(entrant, opponents, run.scenario, run.scenario.name) for opponents in tables for entrant in entrants]


def _against(run: Run, entrants: Sequence[Entrant], profiles: Sequence[Profile]) -> list[list[Outcome]]:
    """For each profile of rivals, every entrant's outcome."""
    picks = [profile[:1] if len(set(profile)) == 1 else profile for profile in profiles]
    outcomes = run.play(_matches(run, entrants, [Opponents(tuple(entrants[pick] for pick in each)) for each in picks]))
    return [outcomes[first : first + len(entrants)] for first in range(0, len(outcomes), len(entrants))]


def _analyse(run: Run, entrants: Sequence[Entrant]) -> dict[str, Any]:
    def measure(profiles: Sequence[Profile]) -> Any:
        return np.array([[outcome.profit.mean() for outcome in row] for row in _against(run, entrants, profiles)])

    # An LLM is never asked for more than was announced, so its game makes do with the cross-play matrix.
    limit, older = 0 if run.remote else MAX_PROFILES, run.stored is not None and run.stored.version == 1
    found = symmetric_equilibrium(measure, len(entrants), run.scenario.bidders - 1, limit, older=older)
    earned: Any = sum(
        chance * np.array([outcome.profit.mean(0) for outcome in row])
        for chance, row in zip(found.chances, _against(run, entrants, found.profiles), strict=True)
    )
    value, names = found.mix @ earned, [entrant.name for entrant in entrants]
    regrets = [paired_difference(value, own, len(names)) for own in earned]
    return {
        "equilibrium": dict(zip(names, found.mix.tolist(), strict=True)),
        "exact": found.exact,
        "profit": interval(value),
        "regret": {
            name: {key: value for key, value in regret.items() if key != "verdict"}
            for name, regret in zip(names, regrets, strict=True)
        },
        "pure_equilibria": [names[index] for index in pure_equilibria(measure([(i,) for i in range(len(names))]).T)],
    }
