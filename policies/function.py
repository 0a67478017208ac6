"""A user's own bidder: a function of a `View`, a class with memory, or a function of arrays."""

import copy
import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bidarena.envs.batch import BatchMarket, Observations, Seats, as_actions
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.engine.state import PLANS
from bidarena.envs.lineup import Player, Policy, Remark, Turn
from bidarena.envs.scenario import Scenario
from bidarena.envs.view import Bid, NoBid, View, note_of, to_offer, to_views
from bidarena.scoring.errors import InputError, PolicyError
from bidarena.scoring.user_code import code_hash

BLOCK = 256  # views made at a time: many more would keep the garbage collector busy


class FunctionPolicy(Policy):
    """`code` is a function `bid(view)`, or a class or object with that method and, for memory, `observe(view)`.

    Each seat gets its own instance or copy for each episode.
    """

    tallies = ("rejected_bids", "declared_failures")

    def __init__(self, code: Any, name: str | None = None) -> None:
        self.code, self.source_hash = code, code_hash(code)
        self.own_name = getattr(code, "__name__", type(code).__name__)
        self.name = name or self.own_name

    def fingerprint(self, scenario: Scenario) -> str:
        return hashlib.sha256(f"{self.source_hash}:{self.own_name}".encode()).hexdigest()

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        if inspect.isroutine(self.code) and not inspect.ismethod(self.code):
            bidders: list[Any] = [self.code] * len(seats)
        else:
            make = self.code if inspect.isclass(self.code) else lambda: copy.deepcopy(self.code)
            bidders = [make() for _ in seats]
        return _FunctionPlayer(self, seats, bidders)

    def guard(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Name the policy in a complaint about what it returned."""
        try:
            return call(*arguments)
        except InputError as error:
            raise PolicyError(f"policy {self.name}: {error}") from error
        except SystemExit as error:
            raise PolicyError(f"policy {self.name} called exit(): return None to decline") from error


class _FunctionPlayer:
    def __init__(self, policy: FunctionPolicy, seats: Seats, bidders: list[Any]) -> None:
        self.policy, self.seats, self.bidders = policy, seats, bidders
        self.remembers = hasattr(bidders[0], "observe")

    def __call__(self, turn: Turn) -> None:
        self.policy.guard(self._play, turn)

    def _play(self, turn: Turn) -> None:
        for first in range(0, len(self.seats), BLOCK):
            seats = self.seats[first : first + BLOCK]
            rows = turn.pending[seats].nonzero()[0]
            if self.remembers:
                seen = to_views(turn.batch.views(seats))
                for bidder, view in zip(self.bidders[first : first + BLOCK], seen, strict=True):
                    bidder.observe(view)
                self._answer(turn, first + rows, [seen[row] for row in rows])
            elif len(rows):
                self._answer(turn, first + rows, to_views(turn.batch.views(seats[rows])))

    def _answer(self, turn: Turn, rows: Seats, views: list[View]) -> None:
        # A ledger commits each bid as soon as it is made; otherwise all are encoded at once.
        group = 1 if turn.on_answer else BLOCK
        for first in range(0, len(rows), group):
            some = rows[first : first + group]
            pairs = zip(some.tolist(), views[first : first + group], strict=True)
            terms = [term for row, view in pairs for term in self._ask(turn, row, view)]
            turn.offer(self.seats[some], np.array(terms, float).reshape(len(some), -1))

    def _ask(self, turn: Turn, row: int, view: View) -> Any:
        bidder = self.bidders[row]
        bid = getattr(bidder, "bid", bidder)(view)
        offer = to_offer(bid)
        if bid is not None and (bid.note != "" or isinstance(bid, NoBid)):
            seat, failure = int(self.seats[row]), str(getattr(bid, "failure", ""))[:200]
            turn.remarks[seat] = Remark(note=note_of(bid), failure=failure)
            turn.tally("declared_failures", seat, bool(failure))
        return offer


class BatchedPolicy(FunctionPolicy):
    """`code` takes a view whose fields are arrays, and returns a `Bid` of arrays. A price of infinity declines."""

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        return _BatchedPlayer(self, seats)


class _BatchedPlayer:
    def __init__(self, policy: BatchedPolicy, seats: Seats) -> None:
        self.policy, self.seats = policy, seats

    def __call__(self, turn: Turn) -> None:
        seats = self.seats[turn.pending[self.seats]]
        if len(seats):
            turn.offer(seats, self.policy.guard(self._offers, turn.batch.views(seats)))

    def _offers(self, records: Any) -> Any:
        bid = self.policy.code(View(*(records[name] for name in records.dtype.names)))
        if not isinstance(bid, Bid):
            raise InputError(f"{bid!r:.80} is not a bid: return bidarena.Bid(price=...) with arrays")
        declined = np.broadcast_to(np.asarray(bid.price) == np.inf, len(records))
        terms = bid._replace(price=np.where(declined, 0.0, bid.price))[:4]  # type: ignore[arg-type]
        for end in (np.min, np.max):  # the extremes are checked as single bids are
            to_offer(Bid(*(None if term is None else float(end(term)) for term in terms)))  # type: ignore[arg-type]
        offers = np.empty((len(records), 5))
        for column, term in enumerate(terms):
            offers[:, column] = np.nan if term is None else term
        for plan in np.unique(bid.plan):
            to_offer(Bid(0, plan=str(plan)))
            offers[np.broadcast_to(bid.plan == plan, len(records)), 4] = PLANS.index(plan)
        offers[declined, 0] = np.nan
        return offers


class ObservationPolicy(FunctionPolicy):
    """`code` maps observations of shape (seats, features) to actions of shape (seats, 5)."""

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        return functools.partial(self.guard, self._play, seats)

    def _play(self, seats: Seats, turn: Turn) -> None:
        seats = seats[turn.pending[seats]]
        if len(seats):
            actions = as_actions(self.code(turn.batch.observe_seats(seats)), (len(seats), len(ACTIONS)))
            if not np.isfinite(actions).all():
                raise InputError("an action is NaN or infinite: give numbers from -1 to 1")
            turn.actions[seats] = actions


def on_observations(function: Callable[[Observations], ArrayLike]) -> ObservationPolicy:
    """Mark a function from observations to actions, such as a network from any library, as a policy."""
    return ObservationPolicy(function)


def batched(function: Callable[[View], Bid]) -> BatchedPolicy:
    """Mark a bidder as written for arrays: it is called once a step, for all its seats."""
    return BatchedPolicy(function)
