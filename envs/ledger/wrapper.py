"""A ledger for a PettingZoo Parallel environment."""

from collections import deque
from pathlib import Path
from typing import Any, NoReturn

from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from bidarena.base.errors import InputError
from bidarena.envs.ledger.chain import Line
from bidarena.envs.ledger.events import Recorder
from bidarena.envs.ledger.schema import STOP, Event
from bidarena.envs.ledger.writer import Writer


class LedgerWrapper(BaseParallelWrapper):
    """Appends every episode of `env` to the ledger at `path`, until `close()`.

    With `resume`, the same seeds and actions are checked against the committed lines, and the rest is appended.
    """

    def __init__(self, env: ParallelEnv, path: str | Path, *, resume: bool = False) -> None:
        if not isinstance(env, ParallelEnv) or not hasattr(env.unwrapped, "batch"):
            raise InputError(f"LedgerWrapper cannot wrap {type(env).__name__}: give it a bidarena.parallel_env()")
        super().__init__(env)
        self._writer, self._batch = Writer(path, resume), env.unwrapped.batch
        self._events = _StepEvents(self._writer)
        self._recorder = Recorder(self._batch, self._events.add, next_line=self._events.next_line)
        self._begun = False

    def reset(self, seed: int | None = None, options: Any = None) -> Any:
        self._writer.check_open()
        if self._begun and self._batch.interrupted:
            raise InputError("the ledger's last step stopped halfway: close it, and go on with resume=True")
        stop = self._stop()
        result = self.env.reset(seed=seed, options=options)
        self._begun = True
        self._writer.write([*stop, *self._events.take()])
        return result

    def step(self, actions: Any) -> Any:
        self._writer.check_open()
        if not self._begun:
            raise InputError("the ledger has no episode yet: call reset() on the wrapper first")
        result = self.env.step(actions)
        self._writer.write(self._events.take())
        return result

    def close(self) -> None:
        try:
            if self._writer.sound and not self._writer.committed.upcoming(1):
                self._writer.write([*self._events.take(), *self._stop()])
        finally:
            self._batch.watchers[:] = [each for each in self._batch.watchers if each is not self._recorder]
            self._writer.close()
            self.env.close()

    def _stop(self) -> list[Event]:
        return [STOP] if self._begun and not (self._batch.over or self._batch.interrupted) else []

    def __reduce__(self) -> NoReturn:
        raise InputError("a ledger has one writer, so its wrapper cannot be copied: copy `env.unwrapped` instead")


class _StepEvents:
    """Holds a step's events until it is over, or a hook is to run. In a copy of the environment, it holds nothing."""

    def __init__(self, writer: Writer | None) -> None:
        self.writer, self.events = writer, deque[Event](maxlen=None if writer else 0)

    def next_line(self) -> Line | None:
        if self.writer is None:
            return None
        self.writer.write(self.take())
        return self.writer.committed.next_line()

    def add(self, events: list[Event]) -> None:
        self.events.extend(events)

    def take(self) -> list[Event]:
        return [self.events.popleft() for _ in range(len(self.events))]

    def __reduce__(self) -> Any:
        return _StepEvents, (None,)
