"""Turning what a user names into a policy."""

import copy
import os
import re
import weakref
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import first_repeat, spelling
from bidarena.base.user_code.loading import load_code, names_code
from bidarena.base.user_code.portable import pickle_by_value
from bidarena.base.user_code.reach import installed
from bidarena.envs.lineup import Policy
from bidarena.policies.functions.policy import FunctionPolicy
from bidarena.policies.learned.network import POLICY_FILE, NetworkPolicy, load_network
from bidarena.policies.scripted.catalog import NAMES, ScriptPolicy

NETWORK_FOLDER = Path(__file__).with_name("learned")
NETWORKS = {
    "champion": "A network trained against both soft and keen opponents, which is hard to exploit",
    "specialist": "A network trained against the standard opponents alone; the first release's `champion`",
}
BUILT_IN_POLICIES = {**NAMES, **NETWORKS, "llm": "A language model: llm:model=NAME,url=URL"}
BUILT_IN = "builtin:"  # before a name, it means the built-in whatever is on disk
STANDARD = f"{BUILT_IN}standard"
MAX_COMMAS = 16  # in one path
_FILES: weakref.WeakKeyDictionary[Policy, Path] = weakref.WeakKeyDictionary()

PolicyLike = Any
"""A name such as `markup:margin=0.2`, a saved file or run folder, `bot.py:bid`, a function, a class or a `Policy`."""


def make_policy(policy: PolicyLike) -> Policy:
    """Turn a script's name, a run's folder, a policy file, `file.py:name`, `llm:...` or your own code into a `Policy`.

    If a policy on disk is named like a built-in, write `./expert` for the one or `builtin:expert` for the other.
    """
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, Path):
        return _load(policy)
    if not isinstance(policy, str):
        if isinstance(policy, type) and issubclass(policy, Policy):
            raise InputError(f"{policy.__name__} is a class of policies: give an instance of it")
        if callable(policy) or hasattr(policy, "bid"):
            return FunctionPolicy(policy)
        raise InputError(f"{policy!r:.60} is not a policy: give a name, a path or a function of a view")
    spec = policy.strip()
    if _names_built_in(spec):
        if _holds_policy(spec):
            raise InputError(
                f"{spec} names both a built-in policy and one on disk:"
                f" write ./{spec} for yours, or {BUILT_IN}{spec} for the built-in"
            )
        return _built_in(spec.removeprefix(BUILT_IN))
    if names_code(spec):
        code = load_code(spec)
        loaded = make_policy(copy.copy(code) if isinstance(code, Policy) else code)
        if not installed(type(loaded)):
            pickle_by_value(type(loaded))
        loaded.name = spec
        return loaded
    if spec and (Path(spec).exists() or Path(spec).suffix == ".npz" or "/" in spec):
        return _load(spec)
    raise unknown("policy", spec.partition(":")[0], BUILT_IN_POLICIES)


def _names_built_in(spec: str) -> bool:
    return spec.startswith(BUILT_IN) or spelling(spec.partition(":")[0]) in BUILT_IN_POLICIES


def _built_in(spec: str) -> Policy:
    head, _, tail = spec.partition(":")
    if (name := spelling(head)) in NAMES:
        return ScriptPolicy(name, parse_options(tail), spec)
    if name == "llm":
        from bidarena.policies.llm.policy import LLMPolicy

        return LLMPolicy.from_spec(spec, parse_options(tail))
    if name not in NETWORKS:
        raise unknown("policy", head, BUILT_IN_POLICIES)
    if tail:
        raise InputError(f"{name} takes no parameters: drop {tail}")
    return load_network(NETWORK_FOLDER / f"{name}.npz", spec)


def as_begun(policy: Policy, hashes: Collection[str]) -> Policy:
    """`hashes` are those of a resumed run. If it began with the first release's `champion`, it goes on with that."""
    if not (hashes and isinstance(policy, NetworkPolicy) and spelling(policy.name) == "champion"):
        return policy
    earlier = load_network(NETWORK_FOLDER / "specialist.npz", policy.name)
    return earlier if earlier.fingerprint() in hashes and policy.fingerprint() not in hashes else policy


def _load(path: str | Path) -> Policy:
    if seeds := seed_folders(path):
        raise InputError(f"{path} holds a run for each of several seeds: name one of them, such as {seeds[0]}")
    policy = load_network(path)
    _FILES[policy] = Path(path).absolute()
    return policy


def _holds_policy(path: str) -> bool:
    return os.path.isfile(Path(path, POLICY_FILE)) or bool(seed_folders(Path(path))) or _is_archive(path)


def _is_archive(path: str) -> bool:
    return os.path.isfile(path) and zipfile.is_zipfile(path)


def _as_path(policy: PolicyLike) -> Path | None:
    if isinstance(policy, str) and (spec := policy.strip()) and not (_names_built_in(spec) or names_code(spec)):
        return Path(spec)
    return policy if isinstance(policy, Path) else None


def policy_file(policy: PolicyLike) -> Path | None:
    """The file that a learned policy is, or was, read from."""
    path = _FILES.get(policy) if isinstance(policy, NetworkPolicy) else _as_path(policy)
    return path / POLICY_FILE if path and os.path.isdir(path) else path


def seed_folders(policy: PolicyLike) -> list[Path]:
    """The runs in a folder that `train` wrote for several seeds."""
    path = _as_path(policy)
    if path is None or not os.path.isdir(path) or os.path.exists(path / POLICY_FILE):
        return []
    return sorted((file.parent for file in path.glob(f"seed_*/{POLICY_FILE}")), key=lambda run: (len(run.name), run))


def named(policies: PolicyLike | Iterable[PolicyLike]) -> list[PolicyLike]:
    """One policy, a list, or names joined by commas, as a list."""
    given = policies if isinstance(policies, list | tuple) else [policies]
    return [spec for each in given for spec in (split_policies(each) if isinstance(each, str) else [each])]


def listed(policies: PolicyLike | Iterable[PolicyLike]) -> list[PolicyLike]:
    """`named`, with a folder of seeds replaced by its runs."""
    return [each for spec in named(policies) for each in seed_folders(spec) or [spec]]


def make_policies(policies: PolicyLike | Iterable[PolicyLike]) -> list[Policy]:
    """One policy, a list, or names joined by commas. A name that is repeated gives the same object."""
    given = listed(policies)
    made: dict[Any, Policy] = {}
    keys = [each if isinstance(each, str) else id(each) for each in given]
    for key, each in zip(keys, given, strict=True):
        if key not in made:
            made[key] = make_policy(each)
    return [made[key] for key in keys]


def split_policies(text: str) -> list[str]:
    """Split at commas, except inside a path or before `key=value`: `markup:margin=0.2,effort=0.6,expert` is two."""
    pieces: list[str] = text.split(",")
    specs: list[str] = []
    while pieces:
        ends = range(min(len(pieces), MAX_COMMAS + 1), 0, -1)
        paths = (end for end in ends if _is_on_disk(",".join(pieces[:end]).strip()))
        count = next(paths, 0)
        if specs and (_ends_inside_json(specs[-1]) or (not count and re.match(r"\s*\w+\s*=", pieces[0]))):
            specs[-1] += f",{pieces.pop(0)}"
        else:
            specs.append(",".join(pieces[: count or 1]))
            del pieces[: count or 1]
    return [spec.strip() for spec in specs]


def _ends_inside_json(spec: str) -> bool:
    """An LLM's `extra={...}` has commas of its own."""
    found = re.search(r"[:,]\s*extra\s*=\s*(\{.*)", spec, re.DOTALL | re.IGNORECASE)
    bare = re.sub(r'"(?:\\.|[^"\\])*"?', "", found[1]) if found else ""
    return bare.count("{") > bare.count("}")


def _is_on_disk(spec: str) -> bool:
    file, _, name = spec.rpartition(":")
    return (os.path.isfile(file) and name.isidentifier()) if names_code(spec) else bool(spec) and _holds_policy(spec)


def parse_options(text: str) -> dict[str, str]:
    """`key=value,key=value`. A value may hold commas."""
    pairs = [pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", text) if pair.strip()]
    for key, equals, _ in pairs:
        if not equals:
            raise InputError(f"{key!r} has no value: write {key}=VALUE")
    if repeated := first_repeat([spelling(key) for key, _, _ in pairs]):
        raise InputError(f"{repeated} is given twice: keep one")
    return {spelling(key): value.strip() for key, _, value in pairs}
