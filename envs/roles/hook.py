"""A user's function in a role: asking it within a time limit, and never for an answer that is on record."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import spelling
from bidarena.base.user_code.naming import name_of, what_it_raised
from bidarena.base.user_code.portable import CarriesCode
from bidarena.envs.roles.exchanges import MEDIATOR, Role
from bidarena.envs.roles.waiting import call_within

FUNCTION = "function:"


class Keeper(Protocol):
    """Holds hooks' answers, as a ledger or a folder of results does. It is told every answer, recalled or new."""

    def recall(self, hook: "Hook", request: Any) -> Any | None: ...

    def keep(self, hook: "Hook", request: Any, answer: Any) -> None: ...


@dataclass(frozen=True)
class Hook(CarriesCode):
    """A stored file holds only the `name`, so a hook from there has no function, and can only be recalled."""

    carried = "function"

    role: Role
    name: str  # `function:NAME`, or a model's `llm:...`
    function: Callable[[Any], Any] | None = field(default=None, hash=False)
    batched: bool = False
    keeper: Keeper | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.role.name}={self.name.removeprefix(FUNCTION):.200}"

    @property
    def slow(self) -> bool:
        """It does real work or calls a model, so each answer is dear, and need not come out the same twice."""
        return not self.batched and (self.role != MEDIATOR or not self.name.startswith(FUNCTION))

    def plan_calls(self, most: int) -> str:
        """Say what a run may cost. A model's own plan also starts its count of calls."""
        if self.function is None:
            return f"No call is made to {self}: its answers are on record"
        own = getattr(self.function, "plan_calls", None)
        return str(own(most)) if own else f"{self}: at most {most:,} calls"

    def missing(self) -> InputError:
        remedy = f"--set {self.role.name}=FILE.py:NAME" + (" or llm:..." if self.name.startswith("llm:") else "")
        return InputError(
            f"{self} is code or a model, which a file cannot ask to run: name it on the command line with {remedy},"
            " or pass the object itself in Python"
        )

    def ask(self, requests: Any, seconds: float, keepers: Sequence[Keeper]) -> Any:
        """`requests` and the answer have an array in each field; a field left out of the answer holds None."""
        keepers = [*keepers, *filter(None, [self.keeper])]
        if self.batched and not keepers:
            return self._call(seconds, self._for_all, requests)
        rows = _rows(requests)
        answers: list[Any] = [None] * len(rows)

        def note(place: int, answer: Any) -> None:
            answers[place] = answer
            for keeper in keepers:
                keeper.keep(self, rows[place], answer)

        for place, row in enumerate(rows if keepers else ()):
            if recalled := [answer for keeper in keepers if (answer := keeper.recall(self, row))]:
                note(place, recalled[0])
        unknown_yet = [place for place, answer in enumerate(answers) if answer is None]
        at_once = getattr(self.function, "at_once", 1) if self.slow else len(rows)
        for places in (unknown_yet[first : first + at_once] for first in range(0, len(unknown_yet), at_once)):
            new = self._call(seconds, self._for_each, [rows[place] for place in places])
            for place, answer in zip(places, new, strict=True):
                note(place, answer)
        return _columns(answers)

    def _for_each(self, function: Any, rows: list[Any]) -> list[Any]:
        if self.batched:
            returned: Any = _rows(self._for_all(function, _columns(rows, typed=True)))
        else:  # a model takes several at once, and keeps its own record of each reply
            returned = getattr(function, "answer_together", functools.partial(map, function))(rows)
        return [self._checked(answer, row) for answer, row in zip(returned, rows, strict=True)]

    def _for_all(self, function: Any, requests: Any) -> Any:
        """The extremes of each column are checked as single answers are. An array of objects may hold anything."""
        for column in requests:
            column.flags.writeable = False
        answer, count = self.role.whole(function(requests)), len(requests[0])
        columns = [np.asarray(each) for each in answer]
        for name, column in zip(answer._fields, columns, strict=True):
            if column.shape not in ((), (count,)):
                raise InputError(f"{self} returned a {name} of shape {column.shape}: give one value, or {count}")
        answer = answer._make(np.broadcast_to(column, count) for column in columns)
        if any(column.ndim and column.dtype == object for column in columns):
            return _columns(list(map(self._checked, _rows(answer), _rows(requests))))
        for end in (np.argmin, np.argmax):
            self._checked(answer._make(_extreme(column, end) for column in columns))
        return answer

    def _checked(self, returned: Any, request: Any = None) -> Any:
        try:
            return self.role.checked(returned, request)
        except InputError as error:
            raise InputError(f"{self} returned {error}") from None

    def _call(self, seconds: float, method: Callable[[Any, Any], Any], given: Any) -> Any:
        if self.function is None:
            raise self.missing()
        if (ending := call_within(seconds, functools.partial(method, self.function, given))) is None:
            raise InputError(f"{self} gave no answer in {seconds:g} s: mend it, or raise hook_timeout")
        if (error := ending.raised) is None:
            return ending.returned
        if isinstance(error, InputError | KeyboardInterrupt):
            raise error
        raise InputError(f"{self} raised {what_it_raised(error)}") from error


def make_hook(role: Role, given: Any) -> "str | Hook":
    """A built-in's name stays a name. Any other text with a colon names a hook, and never loads it."""
    if isinstance(given, Hook) and given.role == role:
        return given
    if isinstance(given, str) and ":" in given:
        return Hook(role, given)
    if isinstance(given, str):
        if spelling(given) not in role.built_in:
            raise unknown(role.name, given, role.built_in)
        return spelling(given)
    function = getattr(given, "batched_function", given)
    if not callable(function) or isinstance(function, type):
        raise InputError(f"{given!r:.60} cannot be called: give a function, or one of {', '.join(role.built_in)}")
    named = function.func if isinstance(function, functools.partial) else function
    name = name_of(named)
    return Hook(role, name if ":" in name else FUNCTION + name, function, function is not given)


def stored_name(value: "str | Hook") -> str:
    return value if isinstance(value, str) else value.name


def as_numbers(column: Any) -> Any:
    """A field of an answer as floats, with NaN for None. One value for all rows has a stride of 0."""
    return column.astype(float) if column.strides[0] else np.full(len(column), column[:1].astype(float)[0])


def where_given(texts: Any) -> Any:
    """The rows in which a field of an answer is not empty."""
    return np.flatnonzero(texts != "") if texts.strides[0] or texts[0] else np.empty(0, np.int64)


def _extreme(column: Any, end: Callable[[Any], Any]) -> Any:
    """Of text, the longest or the shortest."""
    if not column.ndim:
        return column.item()
    return column[end(column if column.dtype.kind in "biuf" else [len(str(each)) for each in column.tolist()])]


def _rows(columns: Any) -> list[Any]:
    return list(map(columns._make, zip(*(column.tolist() for column in columns), strict=True)))


def _columns(rows: list[Any], typed: bool = False) -> Any:
    """If `typed`, numbers get a numeric array."""
    return rows[0]._make(
        np.array(values) if typed and isinstance(values[0], int | float) else np.fromiter(values, object)
        for values in zip(*rows, strict=True)
    )
