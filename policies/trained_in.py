"""The scenario that a command plays if none is named: the one that trained its policies."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError
from bidarena.base.inputs import read_json, respell
from bidarena.envs.roles.exchanges import ROLES
from bidarena.envs.scenario import ScenarioLike
from bidarena.policies.learned.network import POLICY_FILE
from bidarena.policies.lookup import PolicyLike, listed, policy_file
from bidarena.scoring.scorer import SCORERS


def choose_scenario(
    named: ScenarioLike | None, overrides: Mapping[str, Any], policies: PolicyLike, against: PolicyLike = ()
) -> ScenarioLike:
    """`named`, or that of the runs in `policies`, or in `against`, or `market`. `overrides` are not applied."""
    if named is not None:
        return named
    runs, changes = dict(_runs(policies)) or dict(_runs(against)), respell(overrides)
    if not runs:
        return "market"
    first = next(iter(runs))
    table = runs[first]["scenario"]
    for folder, settings in runs.items():
        own, version = settings["scenario"], (settings.get("fingerprints") or ["1"])[0]
        if settings.get("skills"):
            raise InputError(f"{folder} was trained on all the skills: use `bidarena skills`, or name a --scenario")
        if "scorer" not in changes and (str(own.get("scorer")) not in SCORERS or len(str(version)) != 1):
            raise InputError(
                f"{folder} was trained with the scorer {own.get('scorer')}, a user's code that a run cannot ask to run:"
                " name it with --set scorer=FILE.py:NAME, or name a scenario with --scenario"
            )
        # A field that only one of them holds is one that a later version added.
        if odd := [key for key in table if own.get(key, table[key]) != table[key] and key not in (*_LABELS, *changes)]:
            raise InputError(
                f"{first} and {folder} were trained in different scenarios ({odd[0]} is {table[odd[0]]!r:.40} and"
                f" {own[odd[0]]!r:.40}): name the one to play with --scenario, and any fields with --set"
            )
    return {**table, **{field: changes[field] for field in ("scorer", *ROLES) if field in changes}}


_LABELS = ("name", "summary")


def _runs(policies: PolicyLike) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The folder and the settings of each run that `policies` names. Nothing is loaded or run."""
    for each in listed(policies):
        if isinstance(each, Mapping | list | tuple):
            yield from _runs(list(each.values()) if isinstance(each, Mapping) else each)
        elif (file := policy_file(each)) and (file.name == POLICY_FILE or file.match("snapshot_*.npz")):
            record = file.with_name("run.json")
            stored = read_json(record) if record.is_file() else None
            if isinstance(stored, dict) and stored.get("format") == "bidarena-run":
                settings = stored.get("settings")
                if not (isinstance(settings, dict) and isinstance(settings.get("scenario"), dict)):
                    raise InputError(f"{record} holds no scenario: name the one to play with --scenario")
                yield file.parent, settings
