"""What a bidder remembers of an episode: its views and its own jobs, so that replaying the actions rebuilds it."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from bidarena.base.text import quoted
from bidarena.envs.engine.state import PLANS, Job
from bidarena.envs.scenario import Scenario
from bidarena.envs.view import View

_UNPAID = "No rival was paid for it."


def dollars(amount: float) -> str:
    return f"{'-' * (amount < 0)}${abs(amount):.2f}"


def free_rivals(scenario: Scenario, view: View) -> int:
    return round(view.free_rivals * (scenario.bidders - 1))


class PastTask(NamedTuple):
    number: int  # from 1
    bid: str  # what the bidder was offered, and what it did
    outcome: str

    def describe(self, brief: bool = False) -> str:
        return f"Task {self.number}: {self.outcome}" if brief else f"Task {self.number}{self.bid}. {self.outcome}"


class History:
    def __init__(self, scenario: Scenario, length: int, seat: int = 0) -> None:
        """`seat` is the bidder's place in its own market."""
        self.scenario, self.applies, self.seat = scenario, scenario.applies, seat
        self.tasks: deque[PastTask] = deque(maxlen=length)
        self.rounds: list[str] = []
        self.profit = 0.0
        self._asked = False  # on some step of the task under way
        self._lowest_price = 0.0  # that the next round allows

    def add(self, view: View, job: Job | None = None, assigned: bool = False) -> None:
        """`view` is taken once a step's bids are in. Its rank is the one that was told, and never the final one.

        `job` is the bidder's own work on a task that has just ended, and `assigned` says that it got it with no bid.
        """
        self._asked |= view.asked
        if view.fast_path:
            return
        if view.rounds_left:
            counteroffer = dollars(max(view.counteroffer, self._lowest_price))
            stage = f"round {view.round}, rank {view.rank}, counteroffer {counteroffer}" if view.round else "opening"
            self.rounds.append(f"This task, {stage}: {self._terms(view)}.")
            self._lowest_price = view.lowest_price
            return
        s = self.scenario
        kind = f", kind {view.kind}" * (s.shows_last_task and s.kinds > 1)
        cost = f"your {'estimated ' * s.misjudged}cost {dollars(view.cost)}"
        rivals = f", rivals present {free_rivals(s, view)}" * (s.attendance < 1)
        bid = f"{kind}, budget {dollars(view.budget)}, {cost}{rivals}: {self._terms(view, assigned)}"
        self.tasks.append(PastTask(view.task + 1, bid, " ".join(self._outcome(view, job, assigned))))
        self.rounds.clear()
        self._asked = False
        self.profit += view.last_profit

    def add_talk(self, view: View, said: str) -> None:
        """After `add`: the mediator's message on this step, and the bidder's own."""
        if view.rounds_left and not view.fast_path:
            for who, words in (("The mediator had said", view.message), ("You said", said)):
                self.rounds[-1] += f" {who} {quoted(words)}." * bool(words)

    def describe(self) -> str:
        return "\n".join([*(task.describe() for task in self.tasks), *self.total(), *self.rounds]) or "Nothing yet."

    def total(self) -> list[str]:
        return [f"Your profit so far is {dollars(round(self.profit, 2))}."] if self.tasks else []

    def _outcome(self, view: View, job: Job | None, assigned: bool) -> Iterator[str]:
        if job and view.won_last:
            yield f"{'It was assigned to you' if assigned else 'You won'} at {_cents(job.price)}."
        elif self.scenario.disclosure == "none":
            yield "You did not win."
        else:
            winner = next((f"Rival {place}" for place, each in enumerate(view.rivals, 1) if each.won_last), "A rival")
            yield f"{winner} won at {dollars(view.last_price * view.budget)}." if view.last_price else _UNPAID
        if job and not view.won_last:
            yield f"It was reassigned to you at {_cents(job.price)}."
        if job:
            yield from self._work(view, job)
        if fee := (job.profit if job else 0) - round(100 * view.last_profit):
            yield f"Bidding cost you {_cents(fee)}."
        if job:
            yield f"Your profit was {dollars(view.last_profit)}."
        bids = [(place, each.last_bid * view.budget) for place, each in enumerate(view.rivals, 1) if each.last_bid]
        if bids:
            yield "Bids: " + ", ".join(f"rival {place} {dollars(bid)}" for place, bid in bids) + "."

    def _work(self, view: View, job: Job) -> Iterator[str]:
        """Every amount that lies between the job's price and its profit."""
        error = f", {view.last_cost_error:+.1%} against your estimate" * self.scenario.misjudged
        yield f"The work cost you {_cents(job.cost)}{error}."
        if job.late_days and self.applies.eta:
            yield f"It took {job.days:g} days, {job.late_days:g} past your ETA, for a fee of {_cents(job.late_fee)}."
        if job.passed < view.criteria:
            bond = f", and you forfeited a bond of {_cents(job.bond)}" * bool(job.bond)
            redo = f" at first: the redo cost you {_cents(job.redo_cost)}" if job.redone else ", with no redo"
            yield f"It failed{redo}{bond}."
        elif self.applies.failure:
            yield "It passed at first."
        if not job.finished:
            why = "The redo failed too, so " * bool(job.redone)
            yield f"{why}{_cents(job.price - job.payout)} of the price was withheld."

    def _terms(self, view: View, assigned: bool = False) -> str:
        if assigned or not view.eta_days:
            return "you made no bid" if self._asked else "you were not asked to bid"
        terms = {
            f"you stood at {dollars(view.price)}": True,
            f"ETA {view.eta_days:g} days": self.applies.eta,
            f"confidence {view.confidence:g}": self.applies.confidence,
            f"effort {view.effort:g}": self.applies.effort,
            f"plan {PLANS[view.plan]}": self.applies.teams,
        }
        return ", ".join(term for term, shown in terms.items() if shown)


def _cents(amount: int) -> str:
    return dollars(amount / 100)
