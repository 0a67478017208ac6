"""Making a scenario: from a built-in name, a file or a stored run, with some fields overridden."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import read_toml, respell, spelling
from bidarena.envs.scenarios.derived import Scenario
from bidarena.envs.scenarios.fields import BEFORE, BUILT_IN, SKILLS
from bidarena.envs.scenarios.idle_fields import check_effect, check_varied, why_idle
from bidarena.envs.scenarios.outcomes import Outcomes, read_outcomes

NAMED = (*BUILT_IN, *SKILLS)
_STORED = {name for name, field in Scenario.model_fields.items() if not field.exclude}
ScenarioLike = str | Path | Scenario | Mapping[str, Any]


def make_scenario(scenario: ScenarioLike = "market", **overrides: Any) -> Scenario:
    """A built-in scenario, a TOML file, a table of fields or a `Scenario`, with some fields overridden.

    A dotted key such as `weights.price` overrides one weight.
    """
    if isinstance(scenario, Mapping):
        base = _from_table(scenario)
    elif isinstance(scenario, Scenario):
        base = scenario
    elif not isinstance(scenario, str | Path):
        raise InputError(f"scenario = {scenario!r:.60}: give a name, a TOML file or a Scenario")
    elif spelling(scenario) in NAMED:
        base = _built_in(spelling(scenario))
    elif Path(scenario).suffix or Path(scenario).is_file():
        table = {"name": Path(scenario).stem, "summary": "", **respell(read_toml(scenario))}
        if isinstance(table.get("outcomes"), str):
            table["outcomes"] = Path(scenario).parent / table["outcomes"]
        base = _from_table(table, str(scenario))
    else:
        raise unknown("scenario", str(scenario), NAMED)
    return _override(base, overrides) if overrides else base


def variants(scenario: Scenario, settings: Sequence[Mapping[str, Any]], strict: bool) -> list[Scenario]:
    """The scenario under each of some settings that are to be compared."""
    varied = [_override(scenario, setting, strict=strict) for setting in settings]
    if strict:
        check_varied({spelling(name) for setting in settings for name in setting}, varied)
    return varied


def stored_scenario(fields: Mapping[str, Any]) -> Scenario:
    """The game that a stored file was played under, whichever release wrote it."""
    return Scenario.parse({**BEFORE, **fields})


def as_stored(scenario: Scenario, fields: Mapping[str, Any]) -> Scenario:
    """`scenario`, for going on with a stored file: what its command could not set then, or cannot now, is as stored."""
    stored, base = stored_scenario({**fields, "scorer": scenario.scorer}), _built_in(scenario.base)
    if stored.outcomes and not scenario.outcomes:  # so that its file is no longer needed
        scenario = _override(scenario, {"outcomes": stored.outcomes})
    added = [name for name in BEFORE if name not in fields and getattr(scenario, name) == getattr(base, name)]
    idle = [name for name in Scenario.model_fields if why_idle(stored, name)]
    return scenario.model_copy(update={name: getattr(stored, name) for name in added + idle})


@functools.cache
def _built_in(name: str) -> Scenario:
    if name == "market":
        return Scenario()
    table = read_toml(Path(__file__).parent / "scenarios" / f"{name}.toml")
    return _from_table(table).model_copy(update={"name": name, "base": name})


def _from_table(table: Mapping[str, Any], source: str = "") -> Scenario:
    fields = respell(table)
    base = spelling(fields.pop("base", "market"))
    if base not in NAMED:
        raise unknown("base scenario", base, NAMED)
    whole = fields.keys() >= _STORED - BEFORE.keys() - {"base"}  # as any release stores it
    return _override(_built_in(base), fields, source, strict=not whole)


def _override(base: Scenario, overrides: Mapping[str, Any], source: str = "", strict: bool = True) -> Scenario:
    """If `strict`, a change that the game would ignore or round away is refused."""
    changes = respell(overrides)
    if "base" in changes:
        raise InputError(f"base = {changes['base']!r} belongs in a scenario file: name that scenario instead")
    for count, listing in (("bidders", "profiles"), ("tasks", "task_list")):
        if isinstance(changes.get(count), list | tuple) and listing not in changes:  # [[bidders]] and [[tasks]]
            changes[listing] = changes.pop(count)
        if isinstance(changes.get(listing), list | tuple) and changes[listing]:
            changes.setdefault(count, len(changes[listing]))
    dotted = {key.removeprefix("weights."): changes.pop(key) for key in list(changes) if key.startswith("weights.")}
    if ("weights" in changes or dotted) and isinstance(weights := changes.get("weights", {}), Mapping):
        changes["weights"] = {**dict(base.weights), **respell(weights), **dotted}
    implied = {}
    if "outcomes" in changes:
        changes["outcomes"] = read_outcomes(changes["outcomes"])
        implied = _set_by(changes["outcomes"], base)
    if "budget" in changes and "task_list" not in implied | changes and base.task_list:
        changes["task_list"] = [task.model_copy(update={"budget": None}) for task in base.task_list]
    scenario = Scenario.parse({**dict(base), **implied, **changes}, source)
    for hook in scenario.hooks:
        if hook.function is None and isinstance(changes.get(hook.role.name), str):
            raise hook.missing()
    if strict:
        check_effect(scenario, base, changes, source)
    return scenario


def _set_by(outcomes: Outcomes, base: Scenario) -> dict[str, Any]:
    """The fields that follow from a table, but for those that a user has set in `base`."""
    if not outcomes:
        return {}
    usual = dict(_built_in(base.base)) | (base.outcomes.settings if base.outcomes else {})
    settings = outcomes.settings | {"name": f"{base.name} on recorded runs"}
    return {name: value for name, value in settings.items() if getattr(base, name) == usual[name]}
