"""Cutting cells into chunks, and getting each one played. No result depends on where the cuts fall."""

import functools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TYPE_CHECKING, Any

from bidarena.envs.overflow import episodes_that_fit
from bidarena.evaluation.cells import Cell, Played, play_chunk
from bidarena.evaluation.rows import MIN_BATCH
from bidarena.scoring.errors import InputError

if TYPE_CHECKING:
    from bidarena.evaluation.workers import Pool

CHUNK_SECONDS = 0.5  # what an interruption may lose, and long enough that a file and a round trip cost little
COMPILED_BIDS = 3_000_000  # about that long, until a cell has been timed
MAX_CHUNK = 2**15  # episodes: 8 MB of rows
REMOTE_CHUNK = 64  # episodes whose calls go out together
MAX_DEATHS = 3


class Backlog:
    """The episodes that a cell has yet to play."""

    def __init__(self, cell: Cell, gaps: Sequence[range], chunk: int | None) -> None:
        self.cell, self.gaps, self.fixed = cell, deque(gaps), chunk or (REMOTE_CHUNK if cell.remote else None)
        scenario = cell.scenario
        bids = scenario.bidders * scenario.episode_steps
        self.most = episodes_that_fit(scenario)
        self.least = MIN_BATCH if cell.compiled else 4
        self.size = max(COMPILED_BIDS // bids, self.least) if cell.compiled else self.least

    def cut(self) -> range:
        gap, size = self.gaps.popleft(), min(self.fixed or min(self.size, MAX_CHUNK), self.most)
        if len(gap) > size:
            self.gaps.appendleft(gap[size:])
        return gap[:size]

    def timed(self, episodes: range, seconds: float) -> None:
        """A user's function may take microseconds or minutes, so chunks start small and follow the clock."""
        fitting = int(len(episodes) * CHUNK_SECONDS / max(seconds, 1e-6))
        self.size = max(self.least, min(fitting, self.size * 16))


Finished = Iterator[tuple[Cell, range, Played]]


def play_here(backlogs: Sequence[Backlog], advance: Callable[[float], None] | None) -> Finished:
    for backlog in backlogs:
        on_step = None if advance is None else functools.partial(_weighed, advance, backlog.cell.weight)
        while backlog.gaps:
            episodes = backlog.cut()
            played = play_chunk(backlog.cell, episodes, on_step)
            backlog.timed(episodes, played.seconds)
            yield backlog.cell, episodes, played


def _weighed(advance: Callable[[float], None], weight: int, episodes: float) -> None:
    advance(episodes * weight)


def play_on(pool: "Pool", backlogs: Sequence[Backlog]) -> Finished:
    """Yields chunks as they finish. One whose worker died is played again."""
    waiting = deque(backlog for backlog in backlogs if backlog.gaps)
    running: dict[Future[Any], tuple[Backlog, range, int]] = {}
    while waiting or running:
        while waiting and len(running) < 2 * pool.workers:
            episodes = waiting[0].cut()
            running[pool.submit(waiting[0].cell, episodes)] = (waiting[0], episodes, 0)
            if not waiting[0].gaps:
                waiting.popleft()
        for future in sorted(wait(running, return_when=FIRST_COMPLETED).done, key=_failed):
            backlog, episodes, deaths = running.pop(future)
            if isinstance(future.exception(), pool.deaths):
                if deaths + 1 == MAX_DEATHS:
                    raise InputError(
                        f"workers keep dying while {backlog.cell.policy.name} plays {backlog.cell.field.name}:"
                        " run it with one worker to see why"
                    )
                running[pool.submit(backlog.cell, episodes)] = (backlog, episodes, deaths + 1)
                continue
            if isinstance(played := future.result(), InputError):
                raise played
            backlog.timed(episodes, played.seconds)
            yield backlog.cell, episodes, played


def _failed(future: Future[Any]) -> bool:
    """Sorts good chunks first, so that they are stored before an error ends the run."""
    return future.exception() is not None or isinstance(future.result(), InputError)
