"""A model other than a bidder, from `llm:key=value,...`. That can name code, so only a command line may give it."""

from typing import Any

from bidarena.base.errors import InputError
from bidarena.policies.llm.narrator import Narrator
from bidarena.policies.llm.options import names_model, plain_name
from bidarena.policies.llm.policy import with_function
from bidarena.policies.llm.roles import LLMMediator, LLMReferee
from bidarena.policies.lookup import parse_options

_ROLES = {"mediator": LLMMediator, "referee": LLMReferee}


def model_in_role(role: str, spec: str) -> Any:
    if role not in _ROLES:
        raise InputError(f"{role} takes a function, which may call a model itself: write {role}=FILE.py:NAME")
    return _ROLES[role](**{"name": plain_name(spec), **_keywords(spec)})


def narrator_of(spec: str) -> Narrator:
    if not names_model(spec):
        raise InputError("--narrator needs a model: write llm:model=NAME,url=URL, or --narrate for templates")
    return Narrator(**_keywords(spec))


def _keywords(spec: str) -> dict[str, Any]:
    return with_function(parse_options(spec.partition(":")[2]))
