"""The manifest: all that it takes to play a run again. It names code, and never holds any."""

import hashlib
import importlib.metadata
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bidarena.base.errors import InputError
from bidarena.base.inputs import Input, read_json
from bidarena.base.stored import check_version
from bidarena.base.user_code.loading import code_hash
from bidarena.envs import ENV_ID
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import BEFORE, Scenario
from bidarena.policies.learned.network import NetworkPolicy
from bidarena.policies.scripted.catalog import ScriptPolicy

FORMAT, FORMAT_VERSION = "bidarena-results", 2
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
    kind: Literal["evaluation", "tournament", "suite", "sweep", "skills", "routes"]
    suite: int | None = None  # its version, from the second on
    versions: dict[str, str]
    episodes: int
    episodes_of: dict[str, int] | None = None  # by setting, where each has its own; `episodes` is then the most
    seed: int | str
    stream: str
    entrants: list[str]
    groups: dict[str, list[str]] = Field(default_factory=dict)
    against: list[str] = Field(default_factory=list)
    baselines: list[str] = Field(default_factory=list)
    vary: dict[str, list[Any]] = Field(default_factory=dict)
    adapt: int | None = Field(None, ge=1)  # a sweep's steps of search for each setting
    policies: list[Source]
    scorers: dict[str, str]  # the hash of each user's scorer, by name
    hooks: dict[str, str] | None = None  # and of each hook, by `role=name`; a slow one's answers are stored instead
    scenario: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def request(self) -> dict[str, Any]:
        """What decides the results, in terms that are the same in every release."""
        asked = self.model_dump(mode="json", exclude_none=True, exclude={"version", "versions"})
        return asked | {"scenario": {**BEFORE, **self.scenario}}


def new_manifest(scenario: Scenario, played: Sequence[Scenario], policies: Iterable[Policy], **asked: Any) -> Manifest:
    """`played` are the variants of `scenario` in which the policies meet, and `asked` the manifest's other fields."""
    every = [scenario, *played]
    one_of_each_base = {each.base: each for each in (*played, scenario)}.values()
    return Manifest(
        versions=versions(),
        policies=[source_of(policy, one_of_each_base) for policy in policies],
        scorers={each.scorer.name: each.scorer.version for each in every if each.scorer.function},
        hooks=hook_hashes(every) or None,
        scenario=scenario.to_dict(),
        **asked,
    )


def source_of(policy: Policy, scenarios: Iterable[Scenario]) -> Source:
    """`scenarios` has one of each base in the run, since a script bids in another way in each."""
    first, *others = dict.fromkeys(map(policy.fingerprint, scenarios))
    joined = hashlib.sha256(",".join([first, *others]).encode()).hexdigest()
    common = {"name": policy.name, "hash": joined if others else first}
    if type(policy) is ScriptPolicy:
        return Source.parse({**common, "kind": "script", "script": policy.script, "parameters": policy.parameters})
    kind = "network" if type(policy) is NetworkPolicy else "llm" if hasattr(policy, "record_to") else "code"
    return Source.parse({**common, "kind": kind})


def hook_hashes(scenarios: Iterable[Scenario]) -> dict[str, str]:
    quick = dict.fromkeys(hook for each in scenarios for hook in each.hooks if not hook.slow)
    return {str(hook): code_hash(hook.function) for hook in quick}


def versions() -> dict[str, str]:
    import numba
    import numpy

    own = {"bidarena": importlib.metadata.version("bidarena"), "environment": ENV_ID}
    return {**own, "python": platform.python_version(), "numpy": numpy.__version__, "numba": numba.__version__}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    stored = read_json(path) if path.exists() else None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(
            f"{folder} holds no results: name a folder that eval, tournament, suite, sweep, skills or routes wrote"
        )
    check_version(path, stored.get("version"), FORMAT_VERSION)
    return Manifest.parse(stored, str(path))
