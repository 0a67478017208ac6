"""A story as plain text. Only headings start at the margin, and a task's lines only grow as it goes on."""

import collections
import dataclasses
import json
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from rich.cells import cell_len

from bidarena.base.text import count, days, dollars, printable
from bidarena.envs.ledger.declaring import Sometimes
from bidarena.envs.ledger.schema import (
    EVENTS,
    Absence,
    Award,
    Cents,
    Counteroffer,
    Job,
    OpeningBid,
    Response,
    Routing,
    Verdict,
)
from bidarena.envs.ledger.story import Other, Round, Story, TaskStory
from bidarena.scoring.entry import POINT

T = TypeVar("T")
WIDTH = 80
SHOWN = 10  # bidders in one list; `--json` and the ledger have them all
EXCERPT = 200  # characters of a deliverable or of a referee's feedback

Remarks = Callable[[Story, TaskStory, OpeningBid | Counteroffer | Verdict], Iterable[str]]
"""Gives extra text to quote under a bid, a counteroffer or a verdict."""


def transcript(story: Story, remarks: Remarks | None = None) -> str:
    tasks = (line for task in story.tasks for line in task_lines(story, task, remarks))
    return "\n".join([*opening_lines(story), *tasks, *closing_lines(story)]) + "\n"


def opening_lines(story: Story) -> list[str]:
    episode = story.episode
    tasks = f"served from task {episode.served.first_task + 1:,}" if episode.served else count(episode.tasks, "task")
    size = f"{count(len(story.names), 'bidder')}, {tasks}"
    number = f", episode {episode.episode}" if episode.episode else ""
    return [printable(f"{episode.name}, seed {episode.seed}{number}: {size}, {episode.scorer.name} scorer")]


def task_lines(story: Story, task: TaskStory, remarks: Remarks | None = None) -> list[str]:
    return [printable(line) for line in _TaskText(story, task, remarks).lines()]


def closing_lines(story: Story) -> list[str]:
    if (end := story.end) is None:
        return ["", "The episode stops here, unfinished."]
    columns = ["bidder", "policy", "won", "lost", "passed", "late", "record", "profit"]
    rows: list[list[Any]] = [
        [
            *(story.names[each.seat], story.policies[each.seat] or "-", each.wins, each.losses),
            *(f"{each.passed_jobs}/{each.jobs}", each.late_jobs, f"{each.track_record:.0%}", dollars(each.profit)),
        ]
        for each in sorted(end.bidders, key=lambda each: -each.profit)
    ]
    paid = end.paid + end.forfeits
    gain = end.value - paid - end.bidding_cost - end.harm
    harm = f", lost {dollars(end.harm)} to delays and failures" * bool(end.harm)
    outcome = f"gained {dollars(gain)}" if gain >= 0 else f"is {dollars(-gain)} worse off"
    lines = [
        *("", "Closing table", *_table(columns, rows, (0, 1), "  ", "  "), ""),
        *_fact("Tasks", f"{end.awards:,} of {story.episode.tasks:,} awarded, {end.finished:,} finished"),
        *_fact("Client", f"paid {dollars(paid)} for work worth {dollars(end.value)}{harm}, and {outcome}"),
        *_fact("Usage", f"{dollars(end.projected)} projected by the prices, {dollars(end.actual)} actually used"),
    ]
    if end.bidding_cost:
        lines += _fact("Bidding", f"cost the client {dollars(end.bidding_cost)}, for {count(end.bids_asked, 'bid')}")
    if end.fast_awards or end.fallbacks:
        lines += _fact("Routing", f"{end.fast_awards:,} by the fast path, {end.fallbacks:,} by the fallback")
    return [printable(line) for line in lines]


class _TaskText:
    def __init__(self, story: Story, task: TaskStory, remarks: Remarks | None) -> None:
        self.story, self.task, self.remarks, self.names = story, task, remarks, story.names
        self.name_width = min(max(map(cell_len, self.names)), 24)

    def lines(self) -> Iterator[str]:
        task = self.task
        stages = [self._announcement(), *map(self._call, task.routing)]
        stages += [self._round(each) for each in task.rounds if each.responses]
        stages += [self._outcome(task.award)] if task.award else []
        for number, stage in enumerate(stages):
            yield from stage
            if task.others:
                yield from _some([each for each in task.others if each.stages == number], self._other)

    def _other(self, other: Other) -> list[str]:
        said = {}
        for each in dataclasses.fields(other.part):
            value = getattr(other.part, each.name)
            if value is not None:
                in_cents = each.type in (Cents, Sometimes[Cents])  # type: ignore[misc]
                said[each.name] = self.names[value] if each.name == "seat" else dollars(value) if in_cents else value
        if words := EVENTS[other.type].words:
            text = words.format_map(collections.defaultdict(str, said))
        else:
            text = ", ".join(value if name == "seat" else f"{name} {value}" for name, value in said.items())
        return _fact(other.type.capitalize().replace("_", " "), text)

    def _outcome(self, award: Award) -> Iterator[str]:
        yield from self._ranking()
        yield from self._award(award)
        for attempt, job in enumerate(self.task.jobs):
            if attempt:
                yield from _fact("Reassign", f"to the runner-up, {self.names[job.seat]}, at {dollars(job.price)}")
            yield from self._job(job)
        for rating in self.task.client_ratings:
            said = f"the client {'accepts' if rating.accepted else 'rejects'} {self.names[rating.seat]}'s work"
            yield from _fact("Rating", f"{said}, so its track record is {rating.track_record:.0%}")

    def _announcement(self) -> Iterator[str]:
        task = self.task.task
        yield ""
        total = "" if self.story.episode.served else f" of {self.story.episode.tasks:,}"
        yield f"Task {task.task + 1:,}{total}" + (f": {task.title}" if task.title else "")
        facts = [f"Budget {dollars(task.budget)}", f"deadline {days(task.deadline_days)}"]
        facts += [count(task.criteria, "criterion", "criteria")]
        facts += [f"{task.parts} parts"] * (task.parts > 1) + ["high-risk"] * task.high_risk
        yield "  " + ", ".join(facts)
        for words in task.acceptance_criteria:
            yield from _wrapped(words, "    - ", "      ")
        for each in task.partners:
            offer = (
                f"skill {each.skill:.0%}, rate {each.rate:.0%} of the budget, {each.load} of {each.slots} slots busy"
            )
            yield f"    - partner for kind {each.kind}: {offer}"
        if request := self.task.request:
            weights = "".join(f", {name} × {weight:g}" for name, weight in request.weights.items())
            yield from _fact("Rules", f"seed {request.seed}, trust {request.trust:.0%}{weights}")

    def _call(self, call: Routing) -> Iterator[str]:
        primary = self.names[call.primary or 0]
        asked = f"{len(call.asked)} of {len(self.names)} bidders asked"
        why = "the client's choice" if self.task.chosen else "the best match"
        heading = {
            "auction": f"Opening bids: {asked}",
            "direct": f"Direct: {primary} is {why}, so no bids are asked for",
            "fast_path": "Fast path: only the best match is asked",
            "escalated": f"Fast path missed: {len(call.asked)} more asked",
        }[call.route]
        yield f"  {heading}" + (f", which costs the client {dollars(call.bidding_cost)}" if call.bidding_cost else "")
        bids, absences = self.task.bids, self.task.absences
        answers = [answer for seat in call.asked if (answer := bids.get(seat) or absences.get(seat))]
        if len(answers) > SHOWN:  # faults first, since they need attention; then the cheapest
            answers.sort(key=lambda a: (1, a.price) if isinstance(a, OpeningBid) else (2 * (a.type == "decline"), 0))
        yield from _some(answers, self._answer)
        if fee := next((each.fee for each in answers if isinstance(each, OpeningBid)), None):
            yield f"    Each bid costs its bidder {dollars(fee)}."

    def _answer(self, answer: OpeningBid | Absence) -> Iterator[str]:
        if isinstance(answer, Absence):
            words = {"decline": "declines", "rejection": "is rejected: ", "failure": "gives no valid reply: "}
            yield self._said(answer.seat, words[answer.type] + answer.reason)
            yield from _quoted([answer.note])
            return
        team = "" if answer.plan == "single" else f", {answer.plan} team"
        offer = f"{dollars(answer.price)} in {days(answer.eta_days)}, {answer.confidence:.0%} sure{team}"
        told = "" if answer.estimated_cost is None else f"; thinks {dollars(answer.estimated_cost)}"
        yield self._said(answer.seat, f"{offer} (costs it {dollars(answer.cost)}{told})")
        yield from _quoted([answer.note, *self._remarks(answer), _says("To the mediator", answer.message)])

    def _round(self, this: Round) -> Iterator[str]:
        yield f"  Round {this.number}: rank, the mediator's counteroffer, and the response"
        before = self.task.rounds[this.number - 1].responses

        def exchange(offer: Counteroffer) -> Iterator[str]:
            response, stood = this.responses.get(offer.seat), before.get(offer.seat) or self.task.bids[offer.seat]
            asked = f"#{offer.rank}  {dollars(offer.price)} in {days(offer.eta_days)}?"
            yield self._said(offer.seat, f"{asked:27}  {_move(stood, response) if response else 'no answer yet'}")
            yield from _quoted([*self._remarks(offer), _says("From the mediator", offer.message)])
            if response:
                yield from _quoted([response.note, _says("To the mediator", response.message)])

        yield from _some(sorted(this.counteroffers.values(), key=lambda offer: offer.rank), exchange)

    def _ranking(self) -> Iterator[str]:
        if not (ranking := self.task.ranking):
            return
        yield "  Ranked bids, and the terms of each score"
        lost = self.task.cancellations
        rows = [
            [
                *(each.rank, self.names[each.seat], dollars(each.price), f"{each.eta_days:.1f}"),
                *(f"{term / POINT:.3f}" for term in each.terms.values()),
                *(f"{each.total / POINT:.4f}", lost[each.seat].lost_on if each.seat in lost else ""),
            ]
            for each in ranking[:SHOWN]
        ]
        columns = ["#", "bidder", "bid", "days", *self.story.episode.scorer.terms, "total", "lost on"]
        yield from _table(columns, rows, (1, len(columns) - 1), "    ", " ")
        yield from _the_rest(ranking)

    def _award(self, award: Award) -> list[str]:
        few = count(award.valid_bids, "valid bid") + ("" if award.valid_bids == 0 else ", too few for an auction")
        if award.seat is None:
            return _fact("No award", few)
        how = {"second_score": ", where it would tie the runner-up", "posted_price": ", the posted price"}
        fallback = f", by the {award.fallback} fallback ({few})" if award.fallback else ""
        return _fact(
            "Winner", f"{self.names[award.seat]} at {dollars(award.price)}{how.get(award.payment, '')}{fallback}"
        )

    def _job(self, job: Job) -> Iterator[str]:
        if done := job.delivery:
            punctual = f"{days(done.late_days)} late" if done.late_days else "on time"
            yield from _fact("Delivery", f"took {days(done.days)}, promised {done.eta_days:.1f}: {punctual}")
        yield from self._real_work(job, redo=False)
        if verdict := job.verdict:
            met = f"{verdict.passed} of {count(self.task.task.criteria, 'criterion', 'criteria')} met"
            missed = "; ".join(map(self.task.criterion, verdict.missed))
            yield from _fact("Verdict", f"failed, {met}; missed: {missed}" if missed else f"passed, {met}")
            yield from _quoted(self._remarks(verdict))
        if dispute := job.dispute:
            outcome = "passed" if dispute.redo_passed else "failed too"
            redo = f"a redo cost the bidder {dollars(dispute.redo_cost)}, and {outcome}"
            yield from _fact("Dispute", "there is no other run, so no redo" if dispute.redone is False else redo)
        yield from self._real_work(job, redo=True)
        if payout := job.payout:
            cuts = {"withheld": payout.withheld, "late fee": payout.late_fee, "bond": payout.bond}
            less = ", ".join(f"{dollars(cents)} {name}" for name, cents in cuts.items() if cents)
            yield from _fact("Payout", dollars(payout.paid) + (f", after {less}" if less else ""))
            yield from _fact("Profit", f"{dollars(payout.profit)}, after costs of {dollars(payout.actual)}")

    def _real_work(self, job: Job, redo: bool) -> list[str]:
        attempt, check = self.task.real_work(job.seat, redo)
        delivered, feedback = attempt.deliverable if attempt else "", check.feedback if check else ""
        return _quoted([_says("Delivered", delivered, EXCERPT), _says("Referee", feedback, EXCERPT)])

    def _said(self, seat: int, words: str) -> str:
        return f"    {_padded(self.names[seat], self.name_width, True)}  {words}"

    def _remarks(self, part: OpeningBid | Counteroffer | Verdict) -> Iterable[str]:
        return self.remarks(self.story, self.task, part) if self.remarks else ()


def _says(who: str, text: str | None, most: int | None = None) -> str:
    more = f" and {len(text) - most:,} more characters" if text and most and len(text) > most else ""
    return f"{who}: {json.dumps(text[:most], ensure_ascii=False)}{more}" if text else ""


def _move(stood: OpeningBid | Response, response: Response) -> str:
    if response.failure:
        return f"no valid reply ({response.failure}), so holds"
    verb = "cuts to" if response.price < stood.price else "holds at"
    return f"{verb} {dollars(response.price)}" + f", now {days(response.eta_days)}" * (
        response.eta_days < stood.eta_days
    )


def _some(items: Sequence[T], lines: Callable[[T], Iterable[str]]) -> Iterator[str]:
    for item in items[:SHOWN]:
        yield from lines(item)
    yield from _the_rest(items)


def _the_rest(items: Sequence[Any]) -> list[str]:
    return [f"    and {len(items) - SHOWN} more"] if len(items) > SHOWN else []


def _wrapped(text: str, first: str, later: str) -> list[str]:
    if len(first + text) <= WIDTH:
        return [first + text]
    return textwrap.wrap(printable(text), WIDTH, initial_indent=first, subsequent_indent=later)


def _fact(label: str, text: str) -> list[str]:
    return _wrapped(text, f"  {label:9} ", " " * 12)


def _quoted(texts: Iterable[str]) -> list[str]:
    return [line for text in texts if text for line in _wrapped(text, "      > ", "      > ")]


def _padded(text: str, width: int, left: bool) -> str:
    padding = " " * (width - cell_len(text))
    return text + padding if left else padding + text


def _table(columns: list[str], rows: list[list[Any]], text_columns: Sequence[int], indent: str, gap: str) -> list[str]:
    cells = [[printable(str(cell)) for cell in row] for row in (columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return [
        indent + gap.join(_padded(cell, widths[at], at in text_columns) for at, cell in enumerate(row)).rstrip()
        for row in cells
    ]
