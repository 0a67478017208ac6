"""A sweep's settings once bidders have adapted: every seat plays `keen`, tuned to an equilibrium of each setting."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from bidarena.base.files import write_json
from bidarena.base.inputs import Input, read_json
from bidarena.envs.scenario import Scenario
from bidarena.evaluation.outcome import Outcome
from bidarena.evaluation.stored.manifest import Manifest
from bidarena.evaluation.tune import MAX_EPISODES, fit, measure, slowness
from bidarena.policies.scripted.catalog import ScriptPolicy

STEPS = 120_000_000  # of search for each setting
FILE = "adapted.json"
CLIENTS_OWN = {"client_value": 1.0, "day_cost": 0.0, "late_cost": 0.0, "failure_cost": 0.0, "penalty_income": False}
"""No bidder sees or pays these, so settings that differ only in them share an equilibrium."""


class Adapted(NamedTuple):
    tuned: Outcome
    deviant: Outcome  # among copies of the tuned script


class Found(Input):
    """The parameters of each `Fit` so far, by setting, so that a resumed sweep does not search for them again."""

    settings: dict[str, tuple[dict[str, float], dict[str, float]]]


def adapt_to(
    settings: Mapping[str, Scenario],
    manifest: Manifest,
    folder: str | Path | None,
    writing: bool,
    progress: Callable[[float, float], None] | None,
) -> list[Adapted]:
    """It goes on with the searches that `folder` holds and, if `writing`, adds to them."""
    assert manifest.adapt is not None
    file = None if folder is None else Path(folder) / FILE
    found = Found.parse(read_json(file), str(file)).settings if file and file.exists() else {}
    for_bidders = {name: scenario.model_copy(update=CLIENTS_OWN) for name, scenario in settings.items()}
    played = min(manifest.episodes, MAX_EPISODES), manifest.seed, manifest.stream
    steps = max(manifest.adapt // max(map(slowness, settings.values())), 1)  # alike, or the better tuned would differ
    adapted = []
    for index, (name, scenario) in enumerate(settings.items()):

        def advance(done: float, total: float, index: int = index) -> None:
            if progress is not None:
                progress(index + done / total, len(settings))

        if name not in found:
            if twin := next((other for other in found if for_bidders.get(other) == for_bidders[name]), None):
                found[name] = found[twin]
            else:
                tuned, deviant = fit(ScriptPolicy("keen"), for_bidders[name], (), steps, manifest.seed, advance)
                found[name] = tuned.parameters, deviant.parameters
            if file is not None and writing:
                write_json(file, {"settings": found})
        tuned, deviant = (ScriptPolicy("keen").with_parameters(each) for each in found[name])
        adapted.append(Adapted(*(measure(policy, [tuned], scenario, *played) for policy in (tuned, deviant))))
    return adapted
