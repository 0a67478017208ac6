"""Printing stories a task at a time, so that a slow game shows as it goes and a long one is never held whole."""

import dataclasses
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import typer

from bidarena.base.errors import InputError
from bidarena.cli.terminal import Meter
from bidarena.envs.ledger.story import Story, StoryBuilder, TaskStory, as_json
from bidarena.envs.ledger.transcript import Remarks, closing_lines, opening_lines, task_lines


def _metered(show: Callable[[Story, TaskStory], None], scrolling: bool = False) -> StoryBuilder:
    """Where the tasks scroll up a terminal, progress follows each one, so that it stays in sight."""
    meter = Meter("tasks")

    def on_task(story: Story, task: TaskStory) -> None:
        nonlocal meter
        show(story, task)
        if story.episode.served:  # it has no last task to measure progress by
            return
        meter = meter if task.task.task else Meter("tasks")
        meter.update(task.task.task + 1, story.episode.tasks)
        meter.log(always=scrolling)

    return StoryBuilder(on_task, keep=1)


class TextShow:
    """Give `builder` the events, and call `finish` with each story.

    If the reader closes the pipe, a game that is `recorded` goes on to its end, and any other ends the command.
    """

    def __init__(self, remarks: Remarks | None = None, recorded: bool = True) -> None:
        self.builder = _metered(self._show_task, sys.stdout.isatty() and sys.stderr.isatty())
        self.remarks, self.recorded = remarks, recorded
        self._out = sys.stdout  # as it is before what users' code prints is sent elsewhere
        self._opened: Story | None = None

    def finish(self, story: Story) -> None:
        self._print(story, closing_lines(story))

    def _show_task(self, story: Story, task: TaskStory) -> None:
        if not getattr(self._out, "abandoned", False):
            self._print(story, task_lines(story, task, self.remarks))
        elif not self.recorded:
            raise typer.Exit

    def _print(self, story: Story, lines: list[str]) -> None:
        if self._opened is not story:
            lines = [""] * (self._opened is not None) + opening_lines(story) + lines
            self._opened = story
        if self._out.isatty():
            lines = [f"\x1b[1m{line}\x1b[0m" if line[:1].strip() else line for line in lines]
        print("\n".join(lines), file=self._out, flush=True)


class JsonShow:
    """Prints a story's `to_dict()` on one line, and nothing of a story that ends in an error."""

    def __init__(self, extra: Callable[[Story, TaskStory], dict[str, Any]] | None = None) -> None:
        self.builder, self.extra = _metered(self._spool_task), extra
        self._tasks = tempfile.SpooledTemporaryFile(2**24, "w+")  # noqa: SIM115

    def finish(self, story: Story) -> None:
        rest = dataclasses.replace(story, tasks=[]).to_dict()
        del rest["tasks"]
        sys.stdout.write(json.dumps(rest).removesuffix("}") + ', "tasks": [')
        self._tasks.seek(0)
        shutil.copyfileobj(self._tasks, sys.stdout)
        print("]}")
        self._tasks.seek(0)
        self._tasks.truncate()

    def _spool_task(self, story: Story, task: TaskStory) -> None:
        fields = as_json(task) | (self.extra(story, task) if self.extra else {})
        try:
            self._tasks.write(", " * (self._tasks.tell() > 0) + json.dumps(fields))
        except OSError as error:
            raise InputError(f"cannot hold the JSON in {tempfile.gettempdir()}: {error.strerror}") from None
