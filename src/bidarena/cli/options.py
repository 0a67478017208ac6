"""The options that several commands share."""

import tomllib
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bidarena.scoring.errors import InputError

if TYPE_CHECKING:
    from bidarena.envs.scenario import Scenario

ScenarioOption = Annotated[str, typer.Option("--scenario", metavar="NAME_OR_FILE", help="A built-in or a TOML file.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario field; repeatable.")
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")]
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


def load_scorer(name: Any) -> Any:
    """A user's function if `name` is `file.py:function`. Only the command line may name code."""
    from bidarena.scoring.user_code import load_code, names_code

    return load_code(name) if isinstance(name, str) and names_code(name) else name


def load_scenario(scenario: str, settings: list[str] | None) -> "Scenario":
    from bidarena.envs.scenario import make_scenario

    overrides = parse_settings(settings)
    if "scorer" in overrides:
        overrides["scorer"] = load_scorer(overrides["scorer"])
    return make_scenario(scenario, **overrides)
