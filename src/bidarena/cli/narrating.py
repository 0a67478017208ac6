"""Narration for `play`: under the lines of the transcript that it belongs to, or as JSON."""

import sys
from typing import Any

from bidarena.base.text import printable
from bidarena.envs.ledger.story import Story, TaskStory
from bidarena.envs.ledger.transcript import task_lines
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.narration import Line, narrate
from bidarena.policies.llm.specs import narrator_of

_LABELS = {"bidder": "Note", "mediator": "Mediator", "referee": "Referee"}


class Narration:
    """Templates or, given `spec`, a model's rewording of them."""

    def __init__(self, spec: str | None, scenario: Scenario) -> None:
        self.narrator = None
        self._task: TaskStory | None = None
        self._said: dict[int, Line] = {}  # by the id of the part of that task that each follows
        if spec is not None:
            self.narrator = narrator_of(spec)
            lines = scenario.tasks * (scenario.bidders * (1 + scenario.rounds) + 1)
            print(printable(f"Narrator {self.narrator.model.plan(lines)}"), file=sys.stderr)

    def as_json(self, story: Story, task: TaskStory) -> dict[str, Any]:
        return {"narration": [line._asdict() for line in self._reworded(narrate(story, task), task)]}

    def remarks(self, story: Story, task: TaskStory, part: object) -> list[str]:
        if task is not self._task:
            shown = _shown_parts(story, task)
            lines = {key: line for line in narrate(story, task) if (key := id(_subject(line, task))) in shown}
            self._task, self._said = task, dict(zip(lines, self._reworded(list(lines.values()), task), strict=True))
        if (line := self._said.get(id(part))) is None:
            return []
        return [f"[template: {line.why}] " * (line.source == "stand_in") + f"{_LABELS[line.role]}: {line.text}"]

    def _reworded(self, lines: list[Line], task: TaskStory) -> list[Line]:
        if self.narrator is None:
            return lines
        running = not self.narrator.stopped
        lines = self.narrator.reword(lines, task)
        if running and self.narrator.stopped:
            print(printable(f"Templates narrate from here on: {self.narrator.stopped}"), file=sys.stderr)
        return lines


def _subject(line: Line, task: TaskStory) -> object:
    if line.seat is None:
        return task.jobs[-1].verdict if task.jobs else None
    return task.rounds[line.round].counteroffers[line.seat] if line.round else task.bids[line.seat]


def _shown_parts(story: Story, task: TaskStory) -> set[int]:
    """The transcript cuts a long list short, and no call is made for the rest."""
    shown = set()

    def note(story: Story, task: TaskStory, part: object) -> list[str]:
        shown.add(id(part))
        return []

    task_lines(story, task, note)
    return shown
