"""A ledger's page. It is read a task at a time, and all but its first tasks are stored packed until they are opened."""

import base64
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.envs.ledger.replay import build_stories
from bidarena.envs.ledger.schema import Award, Task
from bidarena.envs.ledger.story import Story, StoryBuilder, TaskStory
from bidarena.envs.scenarios.fields import MAX_TASKS
from bidarena.policies.llm.narration import narrate
from bidarena.reports import charts
from bidarena.reports.pages.tasks import LABELS, outcome, seat_colours, task_html
from bidarena.reports.pages.templating import blaming, money, page

# These two count bidders × tasks.
MAX_SHOWN = 200_000
UNPACKED = 120
MAX_POINTS = 300  # of a line across the episode
ONE_SAMPLE = "A ledger does not show whether a lead is real: a tournament compares policies, with intervals."


class Row(NamedTuple):
    task: Task
    award: Award | None
    labels: list[tuple[str, str]]
    html: str
    packed: bool


@dataclass
class EpisodeSection:
    """What a page keeps of one episode."""

    rows: list[Row] = field(default_factory=list)
    points: dict[int, NDArray[np.float64]] = field(default_factory=dict)  # by tasks done: profits, and track records

    def follow(self, story: Story, task: TaskStory) -> None:
        standings = np.array([[each.profit / 100, each.track_record] for each in task.bidders]).T
        if task.task.task == 0:
            self.points[0] = standings * [[0], [1]]
        for job in task.jobs:
            if job.rating:
                standings[1, job.seat] = job.rating.track_record
        done = task.task.task + 1
        if (done - 1) % -(-story.episode.tasks // MAX_POINTS):
            self.points.pop(done - 1, None)
        self.points[done] = standings

    def across(self, story: Story) -> dict[str, Any]:
        """The richest bidders' colours, and their profit and reputation task by task."""
        if not self.points:
            return {"colours": {}, "profit": None, "reputation": None}
        done, values = list(self.points), np.array(list(self.points.values()))
        colours = seat_colours(story, np.argsort(-values[-1, 0], kind="stable").tolist())
        x = {"label": "Tasks done", "tickFormat": ",d"} | ({"ticks": done} if len(done) < 10 else {})

        def chart(column: int, **y: Any) -> charts.Chart:
            series = [
                charts.Series(story.names[seat], colour, done, values[:, column, seat].tolist())
                for seat, colour in colours.items()
            ]
            return charts.lines(series, x, y)

        profit = chart(0, label="Profit so far", tickFormat="$,~f")
        return {"colours": colours, "profit": profit, "reputation": chart(1, label="Track record", tickFormat="~%")}


class _Reader:
    def __init__(self, wanted: range) -> None:
        self.wanted, self.section, self.shown = wanted, EpisodeSection(), 0

    def take(self, story: Story, task: TaskStory) -> None:
        self.section.follow(story, task)
        if task.task.task not in self.wanted:
            return
        bidders, to_come = len(story.names), range(task.task.task, min(self.wanted.stop, story.episode.tasks))
        if self.shown + bidders * len(to_come) > MAX_SHOWN:
            most = 1 if self.shown else MAX_SHOWN // bidders
            raise InputError(f"a page holds up to {MAX_SHOWN:,} bidders × tasks: choose some, as in --tasks 1-{most}")
        html, packed = task_html(story, task, narrate(story, task)), self.shown >= UNPACKED
        stored = base64.b64encode(zlib.compress(html.encode())).decode() if packed else html
        self.section.rows.append(Row(task.task, task.award, outcome(task), stored, packed))
        self.shown += bidders


def who_earned_most(stories: Sequence[Story]) -> list[str]:
    """The answer and its context, over every task of the ledger."""
    profits: Counter[str] = Counter()
    counted: Counter[str] = Counter()  # by bidder; a served market's accounts run on from one episode to the next
    for story in stories:
        if not (story.episode.served and story.episode.served.first_task):
            counted.clear()
        for each in story.end.bidders if story.end else story.tasks[-1].bidders if story.tasks else ():
            name, policy = story.names[each.seat], "" if story.episode.served else story.policies[each.seat]
            profits[name if policy in ("", name) else f"{name} ({policy})"] += each.profit - counted[name]
            counted[name] = each.profit
    when = f" over {len(stories):,} episodes" * (len(stories) > 1) + " so far" * (stories[-1].end is None)
    if not any(profits.values()):
        return [f"No bidder earned or lost anything{when}."]
    (top, most), *others = profits.most_common()
    if not others:
        return [f"{top}, the only bidder, earned {money(most)}{when}."]
    second, next_most = others[0]
    tied = sum(profit == most for _, profit in others)
    lead = f"leads {second} by {money(most - next_most)}"
    if tied:
        lead = f"ties with {second}" + f" and {tied - 1} more" * (tied > 1)
    best = f"{top} earned the most{when}," if most > 0 else f"No bidder made a profit{when}: {top} did best, at"
    return [f"{best} {money(most)}, and {lead}.", ONE_SAMPLE]


def ledger_page(path: Path, tasks: tuple[int, int] | None) -> str:
    if tasks is not None and not (isinstance(tasks, tuple | list) and len(tasks) == 2):
        raise InputError(f"tasks = {tasks!r:.40}: give the first and the last, as in (1, 100)")
    first, last = tasks or (1, MAX_TASKS)
    first = whole_number("the first task", first, 1, MAX_TASKS)
    reader, episodes = _Reader(range(first - 1, whole_number("the last task", last, first, MAX_TASKS))), []
    with blaming(path):
        for story in build_stories(path, StoryBuilder(reader.take, keep=1)):
            section, reader.section = reader.section, EpisodeSection()
            episodes.append({"story": story, "rows": section.rows, **section.across(story)})
        if tasks and not reader.shown:
            raise InputError(f"{path} has no task {first:,}: choose --tasks from those that were played")
        answer = who_earned_most([each["story"] for each in episodes])
        return page("ledger.html", episodes=episodes, answer=answer, labels=LABELS)
