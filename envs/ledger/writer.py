"""Appending events to a ledger, so that a kill or a full disk leaves it resumable."""

import contextlib
import io
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

from bidarena.base.errors import InputError
from bidarena.base.files import write_all
from bidarena.envs.ledger.chain import LineError, Lines, link, seal
from bidarena.envs.ledger.committed import Committed
from bidarena.envs.ledger.schema import Event

SYNC_SECONDS = 1.0
"""A commit reaches the operating system at once, and waits for the disk if none has for this long."""


@contextlib.contextmanager
def locked(path: Path) -> Iterator[io.FileIO]:
    """A ledger, open for appending. The lock that keeps other writers out ends with this process at the latest."""
    from filelock import lock_descriptor, unlock_descriptor  # slow to import, and most games keep no ledger

    with path.open("a+b", buffering=0) as file:
        if not path.is_file():
            raise InputError(f"{path} is not a regular file: name one for the ledger")
        if not lock_descriptor(file.fileno(), blocking=False):
            raise InputError(f"{path} is being written by another run: wait for it, or name another file")
        try:
            yield file
        finally:
            unlock_descriptor(file.fileno())


class Writer:
    """The one writer of a ledger. With `resume`, events must repeat the committed lines before any is appended."""

    def __init__(self, path: str | Path, resume: bool = False) -> None:
        self.path = Path(path)
        self._digest: bytes | None = None  # of the last line, once appending has begun
        self._synced, self._fault = -math.inf, ""
        with contextlib.ExitStack() as held, self._naming_faults(""):
            self._file = held.enter_context(locked(self.path))
            if self._file.seek(0, io.SEEK_END) and not resume:
                raise InputError(f"{path} already exists: name another file, or go on with its run by --resume")
            self._file.seek(0)
            reader = held.enter_context(open(self._file.fileno(), "rb", closefd=False))
            self.committed = Committed(Lines(self.path, reader))
            self._held = held.pop_all()

    def write(self, events: list[Event]) -> None:
        self.check_open()
        try:
            self._write(events)
        except BaseException as error:  # whatever came next would leave a gap
            self._fault = str(error) or f"writing {self.path} was interrupted: resume it"
            raise

    def check_open(self) -> None:
        if self._fault or self._file.closed:
            raise InputError(self._fault or f"the ledger {self.path} is closed")

    @property
    def sound(self) -> bool:
        return not self._fault and not self._file.closed

    def close(self) -> None:
        with self._held:
            if self.sound:
                with self._naming_faults():
                    os.fsync(self._file.fileno())

    def _write(self, events: list[Event]) -> None:
        lines = []
        for body in map(self.committed.body_of, events):
            if self._digest is None and self._repeats(body):
                continue
            self._digest = link(self._digest or self._start_appending(body), body)
            lines.append(seal(body, self._digest))
        if lines:
            self._append(b"".join(lines))

    def _repeats(self, body: bytes) -> bool:
        try:
            repeats = self.committed.confirm(body)
        except LineError as error:
            if self.committed.last is None:
                raise self._other_settings(f" ({error.fault})") from None
            raise
        if repeats and self.committed.lines.unterminated and not self.committed.upcoming(1):
            self._append(b"\n")
        return repeats

    def _start_appending(self, body: bytes) -> bytes:
        """Drop a line that was cut off, and return the last hash."""
        lines, last = self.committed.lines, self.committed.last
        if last is None and not seal(body, link(b"", body)).startswith(lines.torn):
            raise self._other_settings("")
        with self._naming_faults():
            self._file.truncate(self._file.seek(0, io.SEEK_END) - len(lines.torn))
        return last.digest if last else b""

    def _append(self, content: bytes) -> None:
        with self._naming_faults():
            write_all(self._file, content)
            if time.monotonic() - self._synced > SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()

    def _other_settings(self, detail: str) -> InputError:
        return InputError(f"{self.path} has other settings{detail}: repeat the first run's, or name another file")

    @contextlib.contextmanager
    def _naming_faults(
        self, remedy: str = "; its lines are kept, so make room and go on by --resume"
    ) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}{remedy}") from None
