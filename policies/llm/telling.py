"""How a sentence of the rules is declared, and filled in."""

import string
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from bidarena.envs.scenario import Scenario

Topic = Literal["Bids", "Routing", "Teams", "Negotiation", "Award", "Delivery", "Record"]


class Told(NamedTuple):
    """A sentence of the rules that a language model reads.

    `text` is a template for `fill`, a table of them by the field's value, or a function of the scenario that gives one.
    It is said `when` that holds of the scenario, or else whenever the field is not 0 or false. Within a topic,
    sentences go by `place`, and then in the order of `TOLD`.
    """

    topic: Topic
    text: str | Mapping[Any, str] | Callable[[Scenario], str]
    when: Callable[[Scenario], object] | None = None
    place: int = 100

    def template(self, scenario: Scenario, field: str) -> str:
        """Empty if there is nothing to say in this scenario."""
        value = getattr(scenario, field)
        if not (self.when(scenario) if self.when else value):
            return ""
        if isinstance(self.text, Mapping):
            return self.text.get(value, "")
        return self.text if isinstance(self.text, str) else self.text(scenario)


class _Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "%":
            return f"{100 * value:.4g}%"
        if format_spec.startswith("# "):
            return f"{value:,g}{format_spec[1:]}{'s' * (value != 1)}"
        return format(value, format_spec)


def fill(template: str, /, **values: Any) -> str:
    """As `str.format`, where `{late_fee:%}` gives `10%` and `{rounds:# round}` gives `1 round` or `2 rounds`."""
    return _Formatter().vformat(template, (), values)
