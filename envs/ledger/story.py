"""Folding events into a typed story, task by task. It needs neither the engine nor the policies.

builder = StoryBuilder()
Recorder(batch, builder.add)  # or `read_stories(path)`, for a ledger
...
builder.story.tasks[0].award
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import Field, PlainSerializer, TypeAdapter

from bidarena.envs.ledger.declaring import Sometimes
from bidarena.envs.ledger.schema import (
    EVENTS,
    Absence,
    Attempt,
    Award,
    Cancellation,
    Check,
    ClientRating,
    Counteroffer,
    End,
    Episode,
    Event,
    Job,
    Mediation,
    OpeningBid,
    Request,
    Response,
    Routing,
    Score,
    Standing,
    Task,
)
from bidarena.scoring import report

T = TypeVar("T")
Seldom = Annotated[list[T], Field(exclude_if=operator.not_)]
"""A list that no JSON story has while it is empty."""
TASK_ENDERS = ("episode", "task", "end", "stop")


@dataclass(slots=True)
class Other:
    """An event that declares no place of its own in the story, or one row of its table."""

    type: str
    stages: int  # of its task that came before it
    part: Annotated[Any, PlainSerializer(lambda part: as_json(part))]


@dataclass(slots=True)
class Round:
    """Round 0 is the opening, which has only scores."""

    number: int
    counteroffers: dict[int, Counteroffer] = field(default_factory=dict)  # by seat
    responses: dict[int, Response] = field(default_factory=dict)
    scores: list[Score] = field(default_factory=list)  # best first, after the responses


@dataclass(slots=True)
class TaskStory:
    """As much of one task as has happened."""

    task: Task
    bidders: list[Standing]  # by seat
    routing: list[Routing] = field(default_factory=list)  # the last is the route that decided
    bids: dict[int, OpeningBid] = field(default_factory=dict)
    absences: dict[int, Absence] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=lambda: [Round(0)])
    award: Award | None = None
    cancellations: dict[int, Cancellation] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)  # the winner's, then the runner-up's if it was reassigned
    mediations: Seldom[Mediation] = field(default_factory=list)
    attempts: Seldom[Attempt] = field(default_factory=list)
    checks: Seldom[Check] = field(default_factory=list)
    others: Seldom[Other] = field(default_factory=list)
    request: Sometimes[Request] = None  # this and the next are a served market's
    client_ratings: Seldom[ClientRating] = field(default_factory=list)

    @property
    def chosen(self) -> bool:
        """Whether the client sent the task to a bidder of its choice."""
        return self.request is not None and "direct_to" in self.request.body

    @property
    def stages(self) -> int:
        """How many calls for bids and rounds have been answered, and one more once the task is awarded."""
        answered = self.bids.keys() | self.absences.keys()
        calls = sum(not call.asked or not answered.isdisjoint(call.asked) for call in self.routing)
        return calls + sum(bool(each.responses) for each in self.rounds) + (self.award is not None)

    @property
    def ranking(self) -> list[Score]:
        """The latest scores."""
        return next((each.scores for each in reversed(self.rounds) if each.scores), [])

    @property
    def bidding_cost(self) -> int:
        return sum(call.bidding_cost for call in self.routing)

    def real_work(self, seat: int, redo: bool) -> tuple[Attempt | None, Check | None]:
        """What a user's `work` and `referee` returned for one attempt."""
        attempts, checks = ({(each.seat, each.redo): each for each in kept} for kept in (self.attempts, self.checks))
        return attempts.get((seat, redo)), checks.get((seat, redo))  # type: ignore[return-value]

    def criterion(self, place: int) -> str:
        words = self.task.acceptance_criteria
        return words[place] if place < len(words) else f"criterion {place + 1}"


@dataclass(slots=True)
class Story:
    """One episode. `end` is None if it was cut short."""

    episode: Episode
    policies: list[str]  # names, by seat; empty where the caller acted
    tasks: list[TaskStory] = field(default_factory=list)
    end: End | None = None

    @property
    def names(self) -> list[str]:
        return self.episode.bidders

    def to_dict(self) -> dict[str, Any]:
        """What `play --json` prints."""
        return dict(as_json(self))


class StoryBuilder:
    """Takes events, and keeps the story of the latest episode. An event that makes no sense raises.

    `on_task` is called as each task ends. `keep` bounds memory to that many of the latest tasks.
    """

    story: Story

    def __init__(self, on_task: Callable[[Story, TaskStory], None] | None = None, keep: int | None = None) -> None:
        self.on_task, self.keep = on_task, keep
        self._open: TaskStory | None = None

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            kind = event["type"]
            if kind in TASK_ENDERS:
                self.close_task()
                self._add_to_episode(kind, event)
            elif self._open is None or event["task"] != self._open.task.task:
                raise ValueError("it belongs to no open task")
            elif kind == "accounts":
                self._take_accounts(self._open, event)
            else:
                self._add_to_task(self._open, kind, event)

    def close_task(self) -> None:
        task, self._open = self._open, None
        if task is not None and self.on_task is not None:
            self.on_task(self.story, task)

    def _add_to_episode(self, kind: str, event: Event) -> None:
        if kind == "episode":
            episode = typed(Episode, event)
            self.story = Story(episode, [""] * len(episode.bidders))
            for policy in episode.policies:
                for seat in policy.seats:
                    self.story.policies[seat] = policy.name
        elif kind == "end":
            self.story.end = typed(End, {**event, "bidders": self._everyone(event)})
        elif kind == "task":
            tasks, bidders = self.story.tasks, typed(list[Standing], self._everyone(event))
            for now, before in zip(bidders, tasks[-1].bidders if tasks else (), strict=False):
                now.wins, now.profit = before.wins, before.profit
            self._open = TaskStory(typed(Task, event), bidders)
            tasks.append(self._open)
            if self.keep is not None:
                del tasks[: -self.keep]

    def _take_accounts(self, task: TaskStory, event: Event) -> None:
        """A served market has no last task, so its story ends at the latest."""
        self.story.end = typed(End, {**event, "bidders": self._everyone(event)})
        for standing, account in zip(task.bidders, self.story.end.bidders, strict=True):
            standing.wins, standing.profit = account.wins, account.profit

    def _add_to_task(self, task: TaskStory, name: str, event: Event) -> None:
        kind = EVENTS[name]
        if kind.part:
            part: Any = typed(kind.part, {**event, "bidders": _rows(event)} if kind.row else event)
            self._check_seat(getattr(part, "seat", None))
        else:
            part = typed(list[kind.row], self._scored(task, event) if name == "scores" else _rows(event))  # type: ignore[name-defined]
            self._check_seat(max([each.seat for each in part], default=None))
        self._apply(task, name, part)

        holder = task if kind.holder == "task" else task.rounds[-1] if kind.holder == "round" else task.jobs[-1]
        place = getattr(holder, kind.attribute)
        if place is task.others:
            place += [Other(name, task.stages, each) for each in ((part,) if kind.part else part)]
        elif not kind.part:
            setattr(holder, kind.attribute, {each.seat: each for each in part} if isinstance(place, dict) else part)
        elif isinstance(place, dict):
            place[part.seat] = part
        elif isinstance(place, list):
            place.append(part)
        elif place is None:
            setattr(holder, kind.attribute, part)
        else:
            raise ValueError(f"the {kind.holder} has its {kind.attribute} already")

    def _apply(self, task: TaskStory, name: str, part: Any) -> None:
        """What an event needs of the story so far, and what it changes there besides its own place."""
        if name == "response":
            if part.seat not in task.rounds[-1].counteroffers:
                raise ValueError("it answers no counteroffer")
        elif name == "counteroffers":
            if any(each.seat not in task.bids for each in part):
                raise ValueError("it counters a bid that was not made")
            task.rounds.append(Round(len(task.rounds)))
        elif name == "routing":
            self._check_seat(max([*part.asked, part.primary or 0]))
        elif name in ("award", "no_award") and part.seat is not None:
            task.bidders[part.seat].wins += 1
            task.jobs.append(Job(part.seat, part.price))
        elif name == "cancellations":
            _explain(part, task.ranking)
        elif name == "bid":
            task.bidders[part.seat].profit -= part.fee or 0
        elif name == "payout":
            task.bidders[task.jobs[-1].seat].profit += part.profit
        elif name == "request":
            self.story.episode.tasks, self.story.end = task.task.task + 1, None
        elif name == "client_rating":
            if not (self.story.end and (rating := task.jobs[0].rating) and part.seat == task.jobs[0].seat):
                raise ValueError("it rates no winner's work")
            rating.accepted = part.accepted
            rating.track_record = self.story.end.bidders[part.seat].track_record = part.track_record

    def _scored(self, task: TaskStory, event: Event) -> list[dict[str, Any]]:
        names, responses, rows = self.story.episode.scorer.terms, task.rounds[-1].responses, _rows(event)
        for rank, row in enumerate(rows, 1):
            bid = responses.get(row["seat"]) or task.bids[row["seat"]]
            row.update(rank=rank, price=bid.price, eta_days=bid.eta_days, confidence=bid.confidence)
            row["terms"] = dict(zip(names, row["terms"], strict=True))
        return rows

    def _everyone(self, event: Event) -> list[dict[str, Any]]:
        if event["bidders"]["seat"] != list(range(len(self.story.names))):
            raise ValueError("it does not list each bidder once")
        return _rows(event)

    def _check_seat(self, seat: int | None) -> None:
        if seat and seat >= len(self.story.episode.bidders):
            raise ValueError(f"there is no seat {seat}")


def _rows(event: Event) -> list[dict[str, Any]]:
    table = event["bidders"]
    return list(map(dict, map(zip, itertools.repeat(table), zip(*table.values(), strict=True))))


def _explain(cancellations: list[Cancellation], ranking: list[Score]) -> None:
    scores, best = {score.seat: score for score in ranking}, ranking[0]
    winner = [report.RankedBid(best.seat, 1, best.terms, best.total, None, 0)]
    for each in cancellations:
        score = scores[each.seat]
        verdict = report.RankedBid(
            score.seat, score.rank, score.terms, score.total, each.lost_on, best.total - score.total
        )
        fell_back = each.lost_on == "fallback" and each.lost_on not in score.terms
        each.why = "too few valid bids for an auction" if fell_back else report.why_lost(verdict, winner)


_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def typed(kind: type[T], fields: Any) -> T:
    return _adapter(kind).validator.validate_python(fields)


def as_json(part: Any) -> Any:
    """A story, or any part of one, as plain values."""
    return _adapter(type(part)).dump_python(part, warnings=False)
