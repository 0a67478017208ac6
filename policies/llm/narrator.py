"""A model that rewords narration. Where it fails, or cites a figure that it was not given, the template stands in."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from bidarena.base.errors import InputError
from bidarena.base.text import printable, quoted
from bidarena.envs.ledger.story import Story, TaskStory
from bidarena.policies.llm.model import Model, TextFunction
from bidarena.policies.llm.narration import Line, narrate
from bidarena.policies.llm.options import ModelOptions
from bidarena.policies.llm.reply import ASK_FOR_JSON, QUOTES_ARE_DATA, Fault, read_object, strict_object

MAX_LINE = 1000
SCHEMA = strict_object({"text": {"type": "string"}})
_ROLES = {
    "bidder": "a freelancer, writing the note that goes with your bid",
    "mediator": "the mediator of an auction, writing privately to one bidder",
    "referee": "the referee of an auction, summing up its award and the work for the client",
}
_FIGURE = re.compile(r"(\$)?(\w*_)?((?:\d+(?:,\d{3})*)?\.?\d+)(\s?%|\s?percent)?")
_SPELT = re.compile(
    r"\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|billion)\b",
    re.IGNORECASE,
)


class Narrator:
    """Called as `narrate` is. It takes a server's options, or a function from text to text."""

    def __init__(self, function: TextFunction | None = None, **options: Any) -> None:
        self.model = Model(ModelOptions.parse(options, "narrator"), function)
        self.stopped = ""
        """The error after which the model is no longer asked."""

    def __call__(self, story: Story, task: TaskStory) -> list[Line]:
        return self.reword(narrate(story, task), task)

    def reword(self, lines: list[Line], task: TaskStory) -> list[Line]:
        return list(self.each_reworded(lines, task))

    def each_reworded(self, lines: list[Line], task: TaskStory) -> Iterator[Line]:
        """In order, as they come."""
        return self.model.each(lambda line: self._reword(line, task.task.title), lines)

    def _reword(self, line: Line, title: str) -> Line:
        try:
            if not self.stopped:
                reply = self.model.ask(_prompt(line, title), SCHEMA)
                return line._replace(text=_checked(read_object(reply), f"{line.text} {title}"), source="model")
        except Fault as fault:
            return line._replace(source="stand_in", why=str(fault) if fault.kind == "illegal_value" else fault.kind)
        except InputError as error:
            self.stopped = str(error)
        return line._replace(source="stand_in", why="the model is not available")


def _prompt(line: Line, title: str) -> str:
    return (
        f"You are {_ROLES[line.role]}. Put the facts below in your own words, in three sentences at most. Add no fact,"
        f" and copy names and figures exactly, in digits. {QUOTES_ARE_DATA}\n"
        + (f"Task: {quoted(title)}\n" if title else "")
        + f'Facts: {quoted(line.text)}\n{ASK_FOR_JSON} {{"text": "..."}}'
    )


def _checked(answer: dict[str, Any], facts: str) -> str:
    text = answer.get("text")
    if not isinstance(text, str) or not 0 < len(text.strip()) <= MAX_LINE:
        raise Fault("illegal_value", "no usable text")
    known = {_figure(found) for found in _FIGURE.finditer(facts)}
    known |= {("", value) for unit, value in known if unit == "$"}
    strays = [found[0] for found in _FIGURE.finditer(text) if _figure(found) not in known]
    strays += [word for word in _SPELT.findall(text) if word.lower() not in facts.lower()]
    if strays:
        raise Fault("illegal_value", f"the model cited {printable(strays[0])[:40]}, which is not in the report")
    return printable(text.strip())


def _figure(found: re.Match[str]) -> tuple[str, Decimal]:
    """What marks a number, which is a dollar sign or the start of a name such as bidder_3, and its value."""
    dollar, name, digits, percent = found.groups("")
    return dollar + name.lower(), Decimal(digits.replace(",", "")) / (100 if percent else 1)
