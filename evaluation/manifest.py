"""The manifest: all that it takes to play a run again. It names code, and never holds any."""

import importlib.metadata
import math
import platform
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bidarena.envs import ENV_ID
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.policies.network import NetworkPolicy
from bidarena.policies.scripted.catalog import ScriptPolicy
from bidarena.scoring.errors import InputError
from bidarena.scoring.inputs import Input, read_json

FORMAT, FORMAT_VERSION = "bidarena-results", 1
MANIFEST_FILE, SUMMARY_FILE = "manifest.json", "summary.json"


class Source(Input):
    """Where a policy comes from."""

    name: str
    kind: Literal["script", "network", "llm", "code"]
    hash: str
    script: str | None = None
    parameters: dict[str, float] | None = None

    def network_file(self, folder: Path) -> Path:
        if not self.hash.isalnum():
            raise InputError(f"policy {self.name} has the hash {self.hash!r:.40}, which is not a hash")
        return folder / "policies" / f"{self.hash}.npz"


class Manifest(Input):
    format: str = FORMAT
    version: int = FORMAT_VERSION
    kind: Literal["evaluation", "tournament", "suite", "sweep"]
    versions: dict[str, str]
    episodes: int
    seed: int
    stream: str
    entrants: list[str]
    groups: dict[str, list[str]] = Field(default_factory=dict)
    against: list[str] = Field(default_factory=list)
    baselines: list[str] = Field(default_factory=list)
    vary: dict[str, list[Any]] = Field(default_factory=dict)
    policies: list[Source]
    scorers: dict[str, str]  # the hash of each user's scorer, by name
    scenario: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def source_of(policy: Policy, scenario: Scenario) -> Source:
    common = {"name": policy.name, "hash": policy.fingerprint(scenario)}
    if type(policy) is ScriptPolicy:
        return Source.parse({**common, "kind": "script", "script": policy.script, "parameters": policy.parameters})
    kind = "network" if type(policy) is NetworkPolicy else "llm" if hasattr(policy, "record_to") else "code"
    return Source.parse({**common, "kind": kind})


def user_scorers(scenarios: Iterable[Scenario]) -> dict[str, str]:
    return {each.scorer.name: each.scorer.version for each in scenarios if each.scorer.function}


def versions() -> dict[str, str]:
    import numba
    import numpy

    own = {"bidarena": importlib.metadata.version("bidarena"), "environment": ENV_ID}
    return {**own, "python": platform.python_version(), "numpy": numpy.__version__, "numba": numba.__version__}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    stored = read_json(path) if path.exists() else None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{folder} holds no results: name a folder that eval, tournament, suite or sweep wrote")
    if stored.get("version") != FORMAT_VERSION:
        raise InputError(f"{path} has version {stored.get('version')!r:.20}, not {FORMAT_VERSION}: upgrade bidarena")
    return Manifest.parse(stored, str(path))


def differences(stored: Any, now: Any, place: str = "") -> Iterator[str]:
    """Where two JSON values differ, but for software versions and the last digits of a fraction."""
    if isinstance(stored, dict) and isinstance(now, dict):
        for key in {**stored, **now}:
            if key != "versions":
                yield from differences(stored.get(key), now.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        for index, (old, new) in enumerate(zip(stored, now, strict=True)):
            yield from differences(old, new, f"{place}[{new.get('name', index) if isinstance(new, dict) else index}]")
    elif stored != now:
        fractions = isinstance(stored, float) and isinstance(now, float)
        if not (fractions and math.isclose(stored, now, rel_tol=1e-9, abs_tol=1e-9)):
            yield f"{place} was {stored!r:.70} and is now {now!r:.70}"
