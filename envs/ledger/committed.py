"""Following a ledger's committed lines while the game derives them again, as `verify` and `--resume` do."""

import itertools
import json
from collections import deque
from typing import Any

from bidarena.envs.ledger.chain import Line, Lines, body_of
from bidarena.envs.ledger.formats import downgraded
from bidarena.envs.ledger.schema import Event

_ABSENT = object()


class Committed:
    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.last: Line | None = None  # the latest that was confirmed
        self._unread, self._ahead = iter(lines), deque[Line]()
        self._episode: Event | None = None  # the committed first line of the episode under way

    def body_of(self, event: Event) -> bytes:
        """The next event, as the release that began its episode would write it."""
        if event["type"] == "episode":
            self._episode = next((line.event() for line in self.upcoming(1) if line.intact), None)
        try:
            return body_of(downgraded(event, self._episode) if self._episode else event)
        except (AttributeError, LookupError, TypeError):  # that line is no episode, and `confirm` names it
            return body_of(event)

    def upcoming(self, count: int) -> list[Line]:
        """The next lines to confirm: fewer than `count` where the ledger ends."""
        self._ahead.extend(itertools.islice(self._unread, max(count - len(self._ahead), 0)))
        return list(itertools.islice(self._ahead, count))

    def next_line(self) -> Line | None:
        return next(iter(self.upcoming(1)), None)

    def confirm(self, body: bytes) -> bool:
        """Check that the next line says `body`. Returns False if there is none."""
        line = self._ahead.popleft() if self._ahead else next(self._unread, None)
        if line is None:
            return False
        if line.body != body:
            raise line.error(_first_difference(line, json.loads(body)))
        line.check()
        self.last = line
        return True


def _first_difference(line: Line, derived: Any) -> str:
    try:
        found, place = json.loads(line.body), ""
    except (ValueError, RecursionError):
        return "it is not valid JSON"
    if found == derived:
        return "it says the same in other bytes"
    while type(found) is type(derived) and isinstance(found, dict | list):
        ours, theirs = (each if isinstance(each, dict) else dict(enumerate(each)) for each in (derived, found))
        key = next(key for key in {**ours, **theirs} if ours.get(key, _ABSENT) != theirs.get(key, _ABSENT))
        place += f"[{key}]" if isinstance(key, int) else f".{key:.40}"
        found, derived = theirs.get(key, _ABSENT), ours.get(key, _ABSENT)
    return f"{place.lstrip('.')} is {_shown(found)} in the ledger, and {_shown(derived)} in the game"


def _shown(value: Any) -> str:
    text = "absent" if value is _ABSENT else json.dumps(value)
    return text if len(text) <= 40 else text[:37] + "..."
