"""The options that several commands share."""

import contextlib
import tomllib
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bidarena.base.errors import InputError

if TYPE_CHECKING:
    from bidarena.envs.scenario import Scenario


def _parse_seed(text: str | int) -> int | str:
    if str(text).startswith("secret"):
        return text
    with contextlib.suppress(ValueError):
        if int(text) >= 0:
            return int(text)
    raise typer.BadParameter(f"{text!s:.40} is not a seed: give a whole number from 0, or secret")


ScenarioOption = Annotated[str, typer.Option("--scenario", metavar="NAME_OR_FILE", help="A built-in or a TOML file.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario field; repeatable.")
]
RunScenarioOption = Annotated[
    str | None,
    typer.Option(
        "--scenario", metavar="NAME_OR_FILE", help="A built-in or a TOML file. [default: a run's own, or market]"
    ),
]
SeedOption = Annotated[
    Any, typer.Option("--seed", parser=_parse_seed, metavar="N|secret", help="The same seed gives the same result.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def parse_value(text: str) -> Any:
    """A number, a list or a boolean as TOML writes it; anything else is text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text.strip()


def parse_settings(settings: list[str] | None, option: str = "--set") -> dict[str, Any]:
    table = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{option} {setting}: write {option} KEY=VALUE")
        table[key.strip().lower()] = parse_value(value)
    return table


def load_function(name: Any) -> Any:
    """A user's function if `name` is `file.py:function`. Only the command line may name code."""
    from bidarena.base.user_code.loading import load_code, names_code

    return load_code(name) if isinstance(name, str) and names_code(name) else name


def load_value(field: str, value: Any) -> Any:
    """A field's value, with the code or the model that it names loaded."""
    from bidarena.envs.roles.exchanges import ROLES
    from bidarena.policies.llm.options import names_model

    if field in ROLES and names_model(value):
        from bidarena.policies.llm.specs import model_in_role

        return model_in_role(field, value)
    return load_function(value) if field == "scorer" or field in ROLES else value


def load_scenario(
    scenario: str | None, settings: list[str] | None, policies: Any = (), against: Any = (), varied: Any = None
) -> "Scenario":
    """With none named, it is the one that trained `policies`. `varied` holds the values that a sweep gives fields."""
    from bidarena.envs.scenario import make_scenario
    from bidarena.policies.trained_in import choose_scenario

    overrides = {field: load_value(field, value) for field, value in parse_settings(settings).items()}
    changes = {key: values[0] for key, values in (varied or {}).items() if values} | overrides
    return make_scenario(choose_scenario(scenario, changes, policies, against), **overrides)
