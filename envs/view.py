"""What a hand-written bidder reads and returns: a `View` and a `Bid`, in dollars and days."""

import functools
import itertools
import math
import struct
from collections import namedtuple
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError, unknown
from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.engine.features import FEATURES, RIVAL_FEATURES, VIEW, Known, RivalFeatures
from bidarena.envs.engine.offers import Offer
from bidarena.envs.engine.state import DEFAULT_EFFORT, PLANS

MAX_NOTE = 2000
DECLINE = Offer(math.nan, math.nan, math.nan, DEFAULT_EFFORT, 0)
_RECORD = struct.Struct("".join(VIEW[name].char for name in FEATURES) + "0d")  # twice as quick as NumPy's `tolist`

if TYPE_CHECKING:
    _Fields = Known
    Rival = RivalFeatures
else:
    _Fields = namedtuple("View", FEATURES)
    Rival = namedtuple("Rival", RIVAL_FEATURES)


class View(_Fields):
    """Everything that one bidder knows on one step, in dollars and days. A bidder's function is called with one.

    Most bidders need `opening` (whether this is the task's first bid), `budget`, `cost`, `break_even` and, in a
    negotiation round, `counteroffer`. `bidarena.envs.engine.features` lists all the fields.
    """

    rivals: Sequence[Rival] = ()  # from the next seat on, where the scenario discloses winners
    message: str = ""  # the mediator's in this round, with `talk`

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers for this seat and step, which repeat with the seed."""
        return np.random.default_rng(self.luck)


class Bid(NamedTuple):
    """What a bidder offers for a task: a `price` in dollars and, if it likes, the other terms.

    `eta_days` is the time that it promises, by default the days needed with some slack. `confidence` is the chance of
    success that it claims, by default its own estimate. `effort`, from 0 to 1, raises both that chance and the cost.
    `plan` is `single`, `sequential` or `parallel`. In a negotiation round only a lower price or ETA counts, as far as
    one round allows.
    """

    price: float
    eta_days: float | None = None
    confidence: float | None = None
    effort: float = DEFAULT_EFFORT
    plan: str = "single"
    note: str = ""  # for the ledger alone
    message: str = ""  # for the mediator, with `talk`


class NoBid(NamedTuple):
    """Declines, as `None` does, with a note. `failure` declares that the policy could not decide, and of what kind."""

    note: str = ""
    failure: str = ""


def each_view(batch: BatchMarket, seats: Seats, ended: bool = False) -> Iterator[View]:
    """Views that are made as they are needed, which is quicker: each takes over the memory of the one before."""
    records = batch.views(seats)
    if ended:
        records["opening"], records["round"] = True, 0  # as after every other task
    rows = _RECORD.iter_unpack(records.tobytes())  # a memoryview, collected in a cycle, crashes Python 3.11
    views: Iterator[View] = map(tuple.__new__, itertools.repeat(View), rows)  # type: ignore[arg-type]
    if (messages := batch.mediation.to_bidders) and batch.scenario.talk:
        views = map(_with_message, views, map(messages.get, seats.tolist(), itertools.repeat("")))
    return map(with_rivals, views, batch.rivals(seats).tolist()) if batch.scenario.shows_rivals else views


def _with_message(view: View, message: str) -> View:
    view.message = message
    return view


def with_rivals(view: View, rivals: Sequence[Sequence[Any]]) -> View:
    view.rivals = tuple(Rival(*rival) for rival in rivals)
    return view


def as_columns(records: NDArray[Any], rivals: NDArray[Any]) -> View:
    """One view whose fields are arrays, with a row for each seat."""
    own, *others = ([each[name] for name in each.dtype.names or ()] for each in (records, *rivals.T))
    return with_rivals(View(*own), others)


def to_views(batch: BatchMarket, seats: Seats, ended: bool = False) -> list[View]:
    return list(each_view(batch, seats, ended))


def to_offer(bid: Any) -> Offer:
    return Offer._make(terms_of(bid))


def to_offers(bid: Bid, seats: int) -> NDArray[np.float64]:
    """An `Offer`'s terms for each seat, unchecked, from a bid of arrays. An infinite price declines."""
    offers = np.zeros((seats, len(Offer._fields)))
    for column, term in enumerate(bid[:4]):
        offers[:, column] = np.nan if term is None else term
    offers[offers[:, 0] == np.inf, 0] = np.nan
    for number, plan in enumerate(PLANS[1:], 1):
        offers[:, 4] += number * (np.asarray(bid.plan) == plan)
    return offers


def terms_of(bid: Any) -> tuple[float, float, float, float, int]:
    """Check what a policy returned. An `Offer` of these terms would take as long to make as the checks do."""
    if not isinstance(bid, Bid):
        if bid is None or isinstance(bid, NoBid):
            return DECLINE
        raise InputError(f"{bid!r:.80} is not a bid: return bidarena.Bid(price=...), or None to decline")
    price, eta, confidence, effort, plan, _, _ = bid
    if plan not in PLANS:
        raise unknown("plan", plan, PLANS)
    return (
        price if type(price) is float and 0.0 <= price < math.inf else _number("price", price, math.inf),
        math.nan if eta is None else _number("eta_days", eta, math.inf),
        math.nan if confidence is None else _number("confidence", confidence, 1),
        effort if effort is DEFAULT_EFFORT else _number("effort", effort, 1),
        PLANS.index(plan),
    )


def _number(name: str, value: Any, high: float) -> float:
    try:
        if 0 <= value <= high and value != math.inf:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"a bid's {name} is {value!r:.40}: give a number from 0" + (" to 1" if high == 1 else ""))


def note_of(bid: Bid | NoBid) -> str:
    if not isinstance(bid.note, str) or len(bid.note) > MAX_NOTE:
        raise InputError(f"a bid's note is {bid.note!r:.40}: give text of at most {MAX_NOTE:,} characters")
    return bid.note
