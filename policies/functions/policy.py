"""A user's own bidder: a function of a `View`, a class with memory, or a function of a view of arrays."""

import contextlib
import copy
import functools
import hashlib
import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bidarena.base.errors import InputError, PolicyError
from bidarena.base.user_code.loading import code_hash
from bidarena.base.user_code.naming import name_of
from bidarena.base.user_code.portable import CarriesCode
from bidarena.base.user_code.shared_state import SharedState
from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.lineup import Player, Policy, Remark, Turn, blaming
from bidarena.envs.scenario import Scenario
from bidarena.envs.view import Bid, NoBid, View, as_columns, each_view, note_of, terms_of, to_offer, to_offers, to_views
from bidarena.policies.functions.audit import Audit, Tape

BLOCK = 256  # views made at a time: many more would keep the garbage collector busy


class FunctionPolicy(CarriesCode, Policy):
    """`code` is a function `bid(view)`, or a class or object with that method and, for memory, `observe(view)`.

    Each seat gets its own instance or copy for each episode.
    """

    tallies = ("rejected_bids", "declared_failures")
    carried = "code"

    def __init__(self, code: Any, name: str | None = None) -> None:
        self.code, self.name = code, name or name_of(code)
        self.audit: Audit | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "audit": None}

    def fingerprint(self, scenario: Scenario) -> str:
        return hashlib.sha256(f"{type(self).__name__}:{code_hash(self.code)}".encode()).hexdigest()

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        return _FunctionPlayer(self, batch, seats)

    def tapes(self, seats: Seats, make: Callable[[], Any], ask: Callable[[Any, str, Any], Any]) -> dict[int, Tape]:
        return {} if self.audit is None else self.audit.sample(len(seats), make, ask)

    def guard(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Name the policy in a complaint about what it returned."""
        try:
            return call(*arguments)
        except InputError as error:
            raise PolicyError(f"policy {self.name}: {error}") from error
        except SystemExit as error:
            raise PolicyError(f"policy {self.name} called exit(): return None to decline") from error


@contextlib.contextmanager
def audited(policies: Iterable[Policy], seeded: bool) -> Iterator[None]:
    """Refuse a user's bidder whose play inside depends on its other seats. Each must come from `for_one_run`."""
    with contextlib.ExitStack() as stack:
        for policy in dict.fromkeys(policies):
            if isinstance(policy, FunctionPolicy):
                policy.audit = policy.audit or Audit(policy.name, policy.code)
                stack.enter_context(policy.audit.watching(seeded))
            elif function := getattr(getattr(policy, "model", None), "function", None):  # in place of an LLM
                stack.callback(SharedState(function).leave_out_of_hashes)
        yield


def for_one_run(policy: Policy) -> Policy:
    """An audit holds the state that a run began with, and the user may change that before the next."""
    if isinstance(policy, FunctionPolicy):
        policy = copy.copy(policy)
        policy.audit = None
    return policy


@dataclass(slots=True)
class _Bidder:
    bid: Callable[[View], Any]
    observe: Callable[[View], Any] | None


def _new_bidder(code: Any) -> _Bidder:
    own: Any = code() if inspect.isclass(code) else copy.deepcopy(code)  # a function is its own copy
    owner = own
    while isinstance(owner, functools.partial):
        owner = owner.func
    if inspect.ismethod(owner) and inspect.ismethod(getattr(owner.__self__, "observe", None)):
        owner = owner.__self__
    return _Bidder(getattr(own, "bid", own), getattr(owner, "observe", None))


def _taped(tape: Tape, bidder: _Bidder) -> _Bidder:
    def call(method: str, view: View) -> Any:
        generators, answer = tape.generators(), getattr(bidder, method)(view)
        tape.add(method, view, generators, terms_of(answer) if method == "bid" else None)
        return answer

    return _Bidder(functools.partial(call, "bid"), bidder.observe and functools.partial(call, "observe"))


def _ask_again(bidder: _Bidder, method: str, view: View) -> Any:
    if method == "observe" or bidder.observe is None:  # the first to get this view
        vars(view).pop("rng", None)
    answer = getattr(bidder, method)(view)
    return terms_of(answer) if method == "bid" else None


class _FunctionPlayer(CarriesCode):
    """With memory, it also watches the batch, which is how it learns of the episode's end in any loop."""

    carried = "bidders"

    def __init__(self, policy: FunctionPolicy, batch: BatchMarket, seats: Seats) -> None:
        self.policy, self.seats = policy, seats
        make = functools.partial(_new_bidder, policy.code)
        self.bidders: list[_Bidder] = []
        shared, tapes = make() if inspect.isfunction(policy.code) else None, policy.tapes(seats, make, _ask_again)
        for row in range(len(seats)):
            self.bidders.append(_taped(tapes[row].begin(), shared or make()) if row in tapes else shared or make())
        self.remembers = self.bidders[0].observe is not None
        if self.remembers:
            batch.watchers = [*batch.watchers, self]

    def started(self, batch: BatchMarket) -> None:
        batch.watchers = [watcher for watcher in batch.watchers if watcher is not self]

    def decided(self, batch: BatchMarket) -> None:
        """A bidder hears of the outcome once the clock has moved on."""

    def moved_on(self, batch: BatchMarket) -> None:
        if batch.over:
            self.started(batch)
            blaming(self.policy, self.policy.guard, self._observe, 0, to_views(batch, self.seats, ended=True))

    def _observe(self, first: int, views: list[View]) -> None:
        for bidder, view in zip(self.bidders[first : first + len(views)], views, strict=True):
            bidder.observe(view)  # type: ignore[misc]

    def __call__(self, turn: Turn) -> None:
        self.policy.guard(self._play, turn)

    def _play(self, turn: Turn) -> None:
        for first in range(0, len(self.seats), BLOCK):
            seats = self.seats[first : first + BLOCK]
            rows = turn.pending[seats].nonzero()[0]
            if self.remembers:
                seen = to_views(turn.batch, seats)
                self._observe(first, seen)
                self._answer(turn, first + rows, map(seen.__getitem__, rows.tolist()))
            elif len(rows):
                self._answer(turn, first + rows, each_view(turn.batch, seats[rows]))

    def _answer(self, turn: Turn, rows: Seats, views: Iterator[View]) -> None:
        # A ledger commits each bid as soon as it is made; otherwise all are encoded at once.
        group, bidders = 1 if turn.on_answer else BLOCK, self.bidders
        for first in range(0, len(rows), group):
            some, terms = rows[first : first + group], list[float]()
            for row, view in zip(some.tolist(), views, strict=False):
                bid = bidders[row].bid(view)
                terms += terms_of(bid)
                if bid is not None and (type(bid) is not Bid or bid.note != "" or bid.message != ""):
                    _remark(turn, int(self.seats[row]), bid)
            turn.offer(self.seats[some], np.fromiter(terms, float, len(terms)).reshape(len(some), -1))


def _remark(turn: Turn, seat: int, bid: Bid | NoBid) -> None:
    if isinstance(bid, Bid):
        turn.batch.mediation.say(seat, bid.message)
    if bid.note != "" or isinstance(bid, NoBid):
        failure = str(getattr(bid, "failure", ""))[:200]
        turn.remarks[seat] = Remark(note=note_of(bid), failure=failure)
        turn.tally("declared_failures", seat, bool(failure))


class ArrayPolicy(FunctionPolicy):
    """`code` is called once a step, with a row for each seat that has a decision."""

    def __init__(self, code: Any, name: str | None = None) -> None:
        super().__init__(code, name)
        if inspect.ismethod(getattr(getattr(code, "__self__", code), "observe", None)):
            raise InputError(
                f"{self.name} has observe(), but a function of arrays serves many seats and keeps no memory:"
                " pass a class with bid(view) instead, or give on_observations a state"
            )

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        tapes = self.tapes(seats, lambda: self, lambda policy, _, given: policy.decide(given))
        return functools.partial(self.guard, self.player(seats), {seats[row]: tape for row, tape in tapes.items()})

    def player(self, seats: Seats) -> Callable[[dict[int, Tape], Turn], None]:
        return functools.partial(self._play, seats)

    def _play(self, seats: Seats, tapes: dict[int, Tape], turn: Turn) -> None:
        seats = seats[turn.pending[seats]]
        if len(seats):
            self.answer(turn, seats, self.consult(self.read(turn.batch, seats), seats, tapes))

    def consult(self, given: Any, seats: Seats, tapes: dict[int, Tape]) -> Any:
        """`decide`, with a record for the audit."""
        taped = []
        for seat, tape in tapes.items():
            if seat in seats:  # draws from a global generator are shared out among all the rows
                rows = np.arange(len(seats)) if tape.seeded else seats.searchsorted([seat])
                taped.append((tape, rows, given.take(rows, 0), tape.generators()))
        answers = self.decide(given)
        for tape, rows, own, generators in taped:
            tape.add("decide", own, generators, answers[rows])
        return answers

    @abstractmethod
    def read(self, batch: BatchMarket, seats: Seats) -> Any: ...

    @abstractmethod
    def decide(self, given: Any) -> Any: ...

    @abstractmethod
    def answer(self, turn: Turn, seats: Seats, answers: Any) -> None: ...


class BatchedPolicy(ArrayPolicy):
    """`code` takes a view whose fields are arrays, and returns a `Bid` of arrays. A price of infinity declines."""

    @property
    def batched_function(self) -> Any:
        """It may be meant for a mediator, work or a referee, and not for a bidder."""
        return self.code

    def read(self, batch: BatchMarket, seats: Seats) -> Any:
        views = batch.views(seats)
        if not batch.scenario.shows_rivals:
            return views
        rivals = batch.rivals(seats)
        both = np.empty(len(seats), [("view", views.dtype), ("rivals", rivals.dtype, rivals.shape[1:])])
        both["view"], both["rivals"] = views, rivals
        return both

    def answer(self, turn: Turn, seats: Seats, answers: Any) -> None:
        turn.offer(seats, answers)

    def decide(self, records: Any) -> Any:
        parts = (records["view"], records["rivals"]) if "rivals" in records.dtype.names else (records, np.empty((0, 0)))
        bid = self.code(as_columns(*parts))
        if not isinstance(bid, Bid):
            raise InputError(f"{bid!r:.80} is not a bid: return bidarena.Bid(price=...) with arrays")
        declined = np.broadcast_to(np.asarray(bid.price) == np.inf, len(records))
        terms = bid._replace(price=np.where(declined, 0.0, bid.price))[:4]  # type: ignore[arg-type]
        for end in (np.min, np.max):  # the extremes are checked as single bids are
            to_offer(Bid(*(None if term is None else float(end(term)) for term in terms)))  # type: ignore[arg-type]
        for plan in np.unique(bid.plan):
            to_offer(Bid(0, plan=str(plan)))
        return to_offers(bid, len(records))


def batched(function: Callable[[Any], Any]) -> BatchedPolicy:
    """Mark a bidder, mediator, work or referee as written for arrays: one call serves all the markets of a batch."""
    return BatchedPolicy(function)
