"""Comparing mechanisms: the same policies on the same episodes, under each setting of some scenario fields."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from pydantic_core import to_jsonable_python

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import first_repeat, respell
from bidarena.envs.roles.exchanges import ROLES
from bidarena.envs.roles.hook import make_hook, stored_name
from bidarena.envs.scenario import Scenario, ScenarioLike
from bidarena.evaluation import adaptation
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.result_types import SweepResult
from bidarena.evaluation.running.run import Match, Run
from bidarena.evaluation.running.run_policies import Groups
from bidarena.evaluation.statistics import paired_change, paired_difference
from bidarena.policies.lookup import STANDARD, PolicyLike
from bidarena.policies.trained_in import choose_scenario
from bidarena.scoring.scorer import make_scorer

MAX_SETTINGS = 1000
COMPARED = {"profit": "profit_cents", "surplus": "surplus_cents", "paid": "paid_cents", "success_rate": "finished"}


def sweep(
    vary: Mapping[str, Sequence[Any]],
    policies: PolicyLike = (),
    scenario: ScenarioLike | None = None,
    against: PolicyLike = STANDARD,
    episodes: int | None = None,
    seed: int | str = 0,
    *,
    groups: Groups | None = None,
    adapt: bool = True,
    stream: str = "evaluation",
    workers: int = 1,
    out: str | Path | None = None,
    resume: bool = False,
    **options: Any,
) -> SweepResult:
    """Measure what a change of rules does to the bidders and to the client.

    Returns what `bidarena sweep --json` prints. `vary` maps fields to their values, and every combination is played.
    With no policy named, the `standard` mix of scripts fills every seat. With `adapt`, each setting is also played by
    bidders who are tuned to an equilibrium of it, unless any setting has real work or a model in a role.
    The other arguments are `evaluate`'s.
    """
    grid = _checked(vary)
    changes = options | {key: values[0] for key, values in grid.items()}
    options |= {"workers": workers, "out": out, "resume": resume}
    run = Run("sweep", choose_scenario(scenario, changes, [policies, groups], against), **options)
    entrants = run.policies.entrants(policies or (() if groups else STANDARD), groups)
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    scenarios = run.varied(settings)
    shown = [{key: _plain(key, value) for key, value in setting.items()} for setting in settings]
    names = [" ".join(f"{key}={value}" for key, value in setting.items()) for setting in shown]
    if repeated := first_repeat(names):
        raise InputError(f"{repeated} is given twice: keep one, or give each function a name of its own")
    opponents = run.policies.opponents(against, min(each.bidders for each in scenarios))
    run.policies.for_manifest["vary"] = {key: [_plain(key, value) for value in values] for key, values in grid.items()}
    adapt = adapt and not any(each.slow_hooks for each in scenarios)
    stored = run.stored  # it goes on as it began, even if that was before sweeps adapted
    run.policies.for_manifest["adapt"] = (stored.adapt if stored else adaptation.STEPS) if adapt else None
    matches = [Match(entrant, opponents, *case) for case in zip(scenarios, names, strict=True) for entrant in entrants]
    with run.playing(matches, episodes, seed, stream) as outcomes:
        table = [outcomes[first : first + len(entrants)] for first in range(0, len(outcomes), len(entrants))]
        results: list[dict[str, Any]] = [
            {"name": name, "values": values, "policies": [_line(table, row, column) for column in range(len(entrants))]}
            for row, (name, values) in enumerate(zip(names, shown, strict=True))
        ]
        if run.manifest.adapt:
            games, folder = dict(zip(names, scenarios, strict=True)), options.get("rows_from") or out
            adapted = adaptation.adapt_to(games, run.manifest, folder, out is not None, options.get("progress"))
            for row, result in enumerate(results):
                result["adapted"] = _adapted(adapted, row)
        return cast(SweepResult, run.finish({"against": run.manifest.against, "settings": results}))


def _line(table: Sequence[Sequence[Outcome]], setting: int, entrant: int) -> dict[str, Any]:
    """Each kind of difference is corrected for the number of times that it is made in the sweep."""
    outcome, line = table[setting][entrant], table[setting][entrant].describe()
    line["vs_first_setting"] = line["vs_first_policy"] = None
    if setting:  # a group's seeds are the same in both, so they are paired too
        line["vs_first_setting"] = _changes(outcome, table[0][entrant], (len(table) - 1) * len(table[0]))
    if entrant:
        comparisons = len(table) * (len(table[0]) - 1)
        first = table[setting][0]
        same_rows = outcome.checksums == first.checksums
        line["vs_first_policy"] = paired_difference(outcome.profit, first.profit, comparisons, same_rows=same_rows)
    return line


def _adapted(settings: Sequence[adaptation.Adapted], setting: int) -> dict[str, Any]:
    tuned, deviant = settings[setting]
    line = tuned.describe()
    return {
        "policy": line["name"],
        **{key: line[key] for key in ("profit", "client", "calibration")},
        "deviant_gain": paired_difference(deviant.profit, tuned.profit),
        "vs_first_setting": _changes(tuned, settings[0].tuned, len(settings) - 1) if setting else None,
    }


def _changes(outcome: Outcome, first: Outcome, comparisons: int) -> dict[str, Any]:
    return {name: paired_change(outcome.sample(of), first.sample(of), comparisons) for name, of in COMPARED.items()}


def _checked(vary: Any) -> dict[str, list[Any]]:
    if not isinstance(vary, Mapping) or not vary:
        raise InputError("nothing to sweep: name a field and its values, as in --vary rounds=0,1,2")
    for key, values in respell(vary).items():
        if key.partition(".")[0] not in Scenario.model_fields:
            raise unknown("key", key, Scenario.model_fields)
        if isinstance(values, str | Mapping) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"vary {key} = {values!r:.60}: give a list of values")
    if (count := math.prod(len(values) for values in vary.values())) > MAX_SETTINGS:
        raise InputError(f"{count:,} settings, over the limit of {MAX_SETTINGS:,}: vary fewer fields or values")
    return {
        key: values.tolist() if hasattr(values, "tolist") else list(values) for key, values in respell(vary).items()
    }


def _plain(key: str, value: Any) -> Any:
    """As JSON, with a scorer or a hook by its name."""
    if key in ROLES:
        return stored_name(make_hook(ROLES[key], value))
    return make_scorer(value).name if key == "scorer" else to_jsonable_python(value)
