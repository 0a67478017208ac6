"""Turning what a user names into a policy."""

import copy
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bidarena.envs.lineup import Policy
from bidarena.policies.function import FunctionPolicy
from bidarena.policies.network import load_network
from bidarena.policies.scripted.catalog import FIELD_SUMMARIES, SCRIPTS, ScriptPolicy
from bidarena.scoring.errors import InputError, unknown
from bidarena.scoring.inputs import first_repeat, spelling
from bidarena.scoring.user_code import load_code, names_code

CHAMPION = Path(__file__).with_name("champion.npz")
BUILT_IN_POLICIES = {
    **{name: script.summary for name, script in SCRIPTS.items()},
    **FIELD_SUMMARIES,
    "champion": "The learned policy that ships with bidarena",
    "llm": "A language model: llm:model=NAME,url=URL",
}

PolicyLike = Any
"""A name such as `markup:margin=0.2`, a saved file or run folder, `bot.py:bid`, a function, a class or a `Policy`."""


def make_policy(policy: PolicyLike) -> Policy:
    """A built-in name wins over a file of that name; write `./expert` for the file."""
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, Path):
        return load_network(policy)
    if not isinstance(policy, str):
        if callable(policy) or hasattr(policy, "bid"):
            return FunctionPolicy(policy)
        raise InputError(f"{policy!r:.60} is not a policy: give a name, a path or a function of a view")
    spec = policy.strip()
    head, _, tail = spec.partition(":")
    if (name := spelling(head)) in SCRIPTS or name in FIELD_SUMMARIES:
        return ScriptPolicy(name, parse_options(tail), spec)
    if name == "champion" and not tail:
        return load_network(CHAMPION, spec)
    if name == "llm":
        from bidarena.policies.llm import LLMPolicy  # it imports this module, for a text game's opponents

        return LLMPolicy.from_spec(spec, parse_options(tail))
    if names_code(spec):
        code = load_code(spec)
        loaded = copy.copy(code) if isinstance(code, Policy) else FunctionPolicy(code)
        loaded.name = spec
        return loaded
    if spec and (Path(spec).exists() or Path(spec).suffix == ".npz" or "/" in spec):
        return load_network(spec)
    raise unknown("policy", head, BUILT_IN_POLICIES)


def make_policies(policies: PolicyLike | Iterable[PolicyLike]) -> list[Policy]:
    """One policy, a list, or names joined by commas. A name that is repeated gives the same object."""
    if isinstance(policies, str):
        policies = split_policies(policies)
    given = list(policies) if isinstance(policies, list | tuple) else [policies]
    made: dict[Any, Policy] = {}
    keys = [each if isinstance(each, str) else id(each) for each in given]
    for key, each in zip(keys, given, strict=True):
        if key not in made:
            made[key] = make_policy(each)
    return [made[key] for key in keys]


def split_policies(text: str) -> list[str]:
    """Split at commas, except before `key=value`: `markup:margin=0.2,effort=0.6,expert` is two policies."""
    return [spec.strip() for spec in re.split(r",(?!\s*\w+\s*=)", text)]


def parse_options(text: str) -> dict[str, str]:
    """`key=value,key=value`. A value may hold commas."""
    pairs = [pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", text) if pair.strip()]
    for key, equals, _ in pairs:
        if not equals:
            raise InputError(f"{key!r} has no value: write {key}=VALUE")
    if repeated := first_repeat([spelling(key) for key, _, _ in pairs]):
        raise InputError(f"{repeated} is given twice: keep one")
    return {spelling(key): value.strip() for key, _, value in pairs}
