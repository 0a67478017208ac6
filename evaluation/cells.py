"""A run's units of work. A cell is one policy against one field; a chunk is a range of its episodes."""

import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.evaluation.field import Field
from bidarena.evaluation.rows import Rows, play_rows
from bidarena.evaluation.totals import Part, add_up
from bidarena.policies.network import NetworkPolicy
from bidarena.policies.scripted.catalog import ScriptPolicy

OnStep = Callable[[float], None] | None


def is_remote(policy: Policy) -> bool:
    """It calls a server, and counts its calls in this process."""
    return bool(getattr(policy, "remote", False))


class Cell(NamedTuple):
    number: int
    setting: str  # the suite's case or the sweep's values; otherwise the scenario's name
    scenario: Scenario
    policy: Policy
    field: Field
    episodes: int
    seed: int
    stream: str
    stored_tallies: tuple[str, ...] | None  # those of the whole run, if its rows are stored

    @property
    def policies(self) -> list[Policy]:
        return [self.policy, *self.field.policies]

    @property
    def remote(self) -> bool:
        return any(map(is_remote, self.policies))

    @property
    def compiled(self) -> bool:
        """No user's Python runs in it, so it is quick, and threads can share it."""
        built_in = all(type(policy) in (ScriptPolicy, NetworkPolicy) for policy in self.policies)
        return built_in and self.scenario.scorer.function is None

    @property
    def weight(self) -> int:
        """Roughly how long an episode takes, so that progress does not race through the scripts and then stall."""
        return 100_000 if self.remote else 1 if self.compiled else 20

    def play(self, episodes: range, on_step: OnStep = None) -> Rows:
        if self.compiled or self.remote:
            return self._play(episodes, on_step)
        before, numpy_state = _global_generators(), np.random.get_state()

        def watch(done: float) -> None:
            if _global_generators() != before:
                raise _DrewGlobally
            if on_step is not None:
                on_step(done)

        try:
            return self._play(episodes, watch)
        except _DrewGlobally:
            return np.concatenate([self._play_seeded(episode, on_step) for episode in episodes])
        finally:
            random.setstate(before[0])
            np.random.set_state(numpy_state)

    def _play(self, episodes: range, on_step: OnStep) -> Rows:
        numbers = np.arange(episodes.start, episodes.stop)
        return play_rows(self.scenario, self.policy, self.field, numbers, self.seed, self.stream, on_step)

    def _play_seeded(self, episode: int, on_step: OnStep) -> Rows:
        """Code that draws from `random` or `numpy.random` repeats only if each episode is seeded and played alone."""
        random.seed(f"{self.stream}:{self.seed}:{episode}")
        np.random.seed(random.getrandbits(32))
        return self._play(range(episode, episode + 1), on_step)


class _DrewGlobally(Exception):
    pass


def _global_generators() -> tuple[Any, ...]:
    _, words, *rest = np.random.get_state()
    return random.getstate(), np.asarray(words).tobytes(), *rest


class Played(NamedTuple):
    part: Part
    file: bytes  # the rows as Parquet, if they are stored
    seconds: float


def play_chunk(cell: Cell, episodes: range, on_step: OnStep = None) -> Played:
    started = time.perf_counter()
    rows, file = cell.play(episodes, on_step), b""
    if cell.stored_tallies is not None:
        from bidarena.evaluation.parquet import encode_rows

        file = encode_rows(cell, rows)
    return Played(add_up(rows, cell.episodes), file, time.perf_counter() - started)
