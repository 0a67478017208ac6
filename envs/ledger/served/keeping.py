"""Keeping a served market in a ledger. A task or a rating is committed whole or not at all."""

import bisect
import contextlib
import io
import json
import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from bidarena.base.errors import InputError
from bidarena.base.files import write_all
from bidarena.envs import ENV_ID
from bidarena.envs.ledger.chain import OPENING, Line, Lines, body_of, link, seal
from bidarena.envs.ledger.replay import MAKES_NO_SENSE, episode_at, senseless
from bidarena.envs.ledger.schema import Event
from bidarena.envs.ledger.served.market import Market
from bidarena.envs.ledger.story import StoryBuilder
from bidarena.envs.ledger.writer import locked
from bidarena.envs.scenarios.fields import BEFORE

# A restart knows the line that ends a commit by how it begins, since parsing every line would take too long.
_ACCOUNTS, _RATING = b'{"type":"accounts",', b'{"type":"client_rating",'
_FIRST_ACCOUNTS = _ACCOUNTS + b'"task":0,'


class WriteError(InputError):
    """The ledger did not take a commit, and is as it was."""


class KeptMarket:
    """`market` as the ledger at `path` leaves it. Without a path, a file that has no name holds the earlier tasks."""

    def __init__(self, market: Market, path: str | Path | None = None) -> None:
        self.market, self.path = market, None if path is None else Path(path)
        self.still = threading.RLock()
        """While it is held, `market` and `task` agree."""
        self._size, self._digest = 0, b""  # of what is committed
        self._starts: list[int] = []  # in the file, of each task of the present market
        self._openers: list[int] = []  # the tasks that open an episode
        with contextlib.ExitStack() as held, self._naming_faults(""):
            if self.path:
                self._file = held.enter_context(locked(self.path))
                self._restore(self.path)
            else:
                self._file = held.enter_context(tempfile.TemporaryFile(buffering=0))
            self.close = held.pop_all().close

    def commit(self, events: list[Event]) -> None:
        """Take one task or one rating. In a ledger, it is on the disk when this returns."""
        if not events:
            return
        after, bodies, digest, lines = self.market.after(events), list(map(body_of, events)), self._digest, []
        for body in bodies:
            lines.append(seal(body, digest := link(digest, body)))
        with self.still, self._naming_faults(". Nothing has changed, so try again when that is put right"):
            self._append(b"".join(lines))
            self._index(bodies[0], bodies[-1], digest, self._file.tell())
            self.market = after

    def task(self, number: int) -> list[Event]:
        """The events of a task of the present market, from its `episode` to its last rating."""
        with self.still:
            opener = self._openers[bisect.bisect(self._openers, number) - 1]
            lines = self._lines(opener)[: opener < number] + self._lines(number)
        events = list(map(json.loads, lines))
        for event in events:
            del event["hash"]
        return events

    @contextlib.contextmanager
    def trusted(self) -> Iterator[None]:
        """Around a use of lines that a restart has checked only by their hashes, which anyone can compute."""
        try:
            yield
        except MAKES_NO_SENSE as error:
            if isinstance(error, InputError) or self.path is None:
                raise
            cause = f"{type(error).__name__}: {error!s:.80}"
            raise InputError(f"{self.path} makes no sense ({cause}): `bidarena verify` names the line") from error

    def _lines(self, task: int) -> list[bytes]:
        start, end = [*self._starts[task : task + 2], self._size][:2]
        self._file.seek(start)
        return [line for line in self._file.read(end - start).splitlines() if line.strip()]

    def _append(self, content: bytes) -> None:
        if self.path and not os.path.samestat(self.path.stat(), os.fstat(self._file.fileno())):
            raise OSError(0, "another file has taken its place")
        if self._file.seek(0, io.SEEK_END) != self._size:
            raise OSError(0, "something else has changed it")
        try:
            write_all(self._file, content)
            if self.path:
                os.fsync(self._file.fileno())
        except OSError:
            self._file.truncate(self._size)
            raise

    def _index(self, first: bytes, last: bytes, digest: bytes, size: int) -> None:
        """Note a commit, by its first and last lines."""
        if last.startswith(_FIRST_ACCOUNTS):
            self._starts, self._openers = [], []
        if first.startswith(OPENING):
            self._openers.append(len(self._starts))
        if last.startswith(_ACCOUNTS):
            self._starts.append(self._size)
        self._size, self._digest = size, digest

    def _restore(self, path: Path) -> None:
        """Check every hash, take the market from the last task, and only then drop a commit that was cut off."""
        self._file.seek(0)
        with open(self._file.fileno(), "rb", closefd=False) as reader:
            first, last = b"", None
            for line in Lines(path, reader):
                line.check()
                if not (first or last):
                    _check_settings(line, self.market)
                first = first or line.body
                if line.body.startswith((_ACCOUNTS, _RATING)):
                    self._index(first, line.body, line.digest, reader.tell())
                    first, last = b"", line
        if last is not None:
            try:
                StoryBuilder().add(events := self.task(len(self._starts) - 1))
                self.market = self.market.after(events)
                if self.market.tasks != len(self._starts):
                    raise ValueError("a task is missing")
                self.market.check()
            except MAKES_NO_SENSE as error:
                raise senseless(last, error) from None
        if self._file.seek(0, io.SEEK_END) > self._size:
            self._file.truncate(self._size)
        self._file.seek(max(self._size - 1, 0))
        if self._file.read(1) not in (b"\n", b""):
            self._size += self._file.write(b"\n")

    @contextlib.contextmanager
    def _naming_faults(self, remedy: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = self.path or f"in {tempfile.gettempdir()}"
            raise WriteError(f"cannot write {place}: {error.strerror}{remedy}") from None


def _check_settings(line: Line, market: Market) -> None:
    episode = episode_at(line)
    if episode.served is None:
        raise InputError(f"{line.path} is the ledger of a game, not of a served market: name another file")
    stored = {"environment": episode.env, "seed": episode.served.default_seed, **(BEFORE | episode.scenario)}
    stored["scorer's version"] = episode.served.scorer.version
    given = {"environment": ENV_ID, "seed": market.default_seed, **market.scenario.to_dict()}
    given["scorer's version"] = market.scenario.scorer.version
    for name, value in given.items():
        if stored.get(name) != value:
            found = f"its {name} is {stored.get(name)!r:.60}, not {value!r:.60}"
            raise InputError(f"{line.path} has other settings ({found}): repeat the first run's, or name another file")
