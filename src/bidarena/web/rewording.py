"""A model's words for tasks that are already committed. They are written in the background, a task at a time."""

from concurrent.futures import ThreadPoolExecutor
from time import monotonic

from bidarena.policies.llm.narrator import Narrator
from bidarena.web.played import Played


class NarratorQueue:
    def __init__(self, narrator: Narrator) -> None:
        self.narrator, self.worker = narrator, ThreadPoolExecutor(1, "bidarena-narrator")
        self.heard = 0.0  # when its latest line came


class Rewording:
    """One task's lines. They are given up once the narrator has been silent for its `timeout`."""

    def __init__(self, queue: NarratorQueue, played: Played) -> None:
        self._queue, self._asked = queue, monotonic()
        self._lines, self.written, self.total = list(played.narration.values()), 0, len(played.narration)
        self._job = queue.worker.submit(self._write, played)

    @property
    def pending(self) -> bool:
        silence = monotonic() - max(self._asked, self._queue.heard)
        return not self._job.done() and silence < self._queue.narrator.model.options.timeout

    def put_into(self, played: Played) -> None:
        """As far as they are written."""
        awaited = self.total if self.pending else self.written
        late = [line._replace(source="stand_in", why="the model did not answer in time") for line in self._lines]
        played.narration = {(line.round, line.seat): line for line in self._lines[:awaited] + late[awaited:]}

    def _write(self, played: Played) -> None:
        narrator = self._queue.narrator
        narrator.stopped = ""  # its server may be back
        for line in narrator.each_reworded(list(self._lines), played.task):
            self._lines[self.written] = line
            self.written, self._queue.heard = self.written + 1, monotonic()
