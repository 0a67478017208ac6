"""Seating policies at a batch of markets, and collecting their actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError, PolicyError
from bidarena.base.user_code.naming import what_it_raised
from bidarena.envs.batch import BatchMarket, BidTerms, Rewards, Seats
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.engine.offers import REJECTIONS
from bidarena.envs.engine.seats import take_actions, take_offers
from bidarena.envs.scenario import Scenario

EMPTY = -1
"""In a seating: no policy, because the caller acts for this seat."""


class Remark(NamedTuple):
    """What a bid cannot carry. It reaches the ledger, and never the scorer or another bidder."""

    note: str = ""
    rejection: str = ""  # why the market refused the bid
    failure: str = ""  # the kind of failure that the policy declared in place of a bid


class Turn:
    """One step's decisions, filled in by the players. Arrays have a row for each seat of the batch."""

    def __init__(self, batch: BatchMarket, tallies: dict[str, NDArray[np.int64]]) -> None:
        self.batch, self.tallies = batch, tallies
        self.bids = batch.no_bids()
        self.pending = batch.read.beliefs["asked"].flatten()  # asked, and not yet answered
        self.remarks: dict[int, Remark] = {}
        self.on_answer: Callable[[Seats], None] | None = None

    def offer(self, seats: Seats, offers: NDArray[np.float64]) -> None:
        """Answer for `seats` with rows of an `Offer`'s five terms."""
        take_offers(self.batch.games, seats, offers, self.bids, faults := np.empty(len(seats), np.int8))
        for row in faults.nonzero()[0]:
            seat = int(seats[row])
            self.remarks[seat] = self.remarks.get(seat, Remark())._replace(rejection=REJECTIONS[faults[row]])
            self.tally("rejected_bids", seat)
        if self.on_answer is not None:
            self.on_answer(seats)

    def act(self, seats: Seats, actions: NDArray[Any]) -> None:
        """Answer for `seats` with rows of finite actions."""
        take_actions(self.batch.games, seats, actions, self.bids)

    def tally(self, name: str, seat: int, amount: int = 1) -> None:
        if name not in self.tallies:
            self.tallies[name] = np.zeros(len(self.bids), np.int64)
        self.tallies[name][seat] += amount


Player = Callable[[Turn], None]
"""A policy at its seats for one episode. It is called on every step, and answers for its seats that are pending."""


class Policy(ABC):
    """A way of bidding. It keeps nothing between episodes, so that results do not depend on how they are batched."""

    name: str
    tallies: tuple[str, ...] = ()
    """What its players count for each seat and episode, beside the score."""

    @abstractmethod
    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        """Take `seats` for the episode that `batch` has just started."""

    @abstractmethod
    def fingerprint(self, scenario: Scenario) -> str:
        """A hash of everything that decides how it bids in `scenario`."""

    def __repr__(self) -> str:
        return f"<policy {self.name}>"


class Lineup:
    """Policies at the seats of a batch. `seating[market, seat]` indexes `policies`; it defaults to taking turns."""

    def __init__(self, batch: BatchMarket, policies: Sequence[Policy], seating: Any = None) -> None:
        for policy in policies:
            if not isinstance(policy, Policy):
                raise InputError(f"{policy!r:.60} is not a Policy: pass it through bidarena.make_policy")
        if seating is None:
            check_fit(len(policies), batch.bidders, "policies")
            seating = np.tile(np.arange(batch.bidders) % len(policies), (batch.markets, 1))
        self.batch, self.policies, self.seating = batch, list(policies), _checked(seating, batch, len(policies))
        self.tallies: dict[str, NDArray[np.int64]] = {}
        self._players: list[tuple[Policy, Player]] = []
        self._joined: Any = None

    def new_turn(self) -> Turn:
        if self._joined is not self.batch.episodes:  # a new episode: nothing is remembered
            self._joined, self.tallies = self.batch.episodes, {}
            first = [self.policies.index(policy) for policy in self.policies]  # one player for each distinct policy
            seating = np.array([*first, EMPTY])[self.seating.reshape(-1)]
            seated = [(self.policies[index], (seating == index).nonzero()[0]) for index in dict.fromkeys(first)]
            self._players = [
                (each, blaming(each, each.join, self.batch, seats)) for each, seats in seated if len(seats)
            ]
        return Turn(self.batch, self.tallies)

    def play(self, turn: Turn) -> BidTerms:
        """Let every player see the step and answer. Returns the bids, for `BatchMarket.submit`."""
        for policy, player in self._players:
            blaming(policy, player, turn)
        return turn.bids

    def step(self) -> Rewards:
        """Let the policies bid and take one step. Returns the rewards, of shape (markets, bidders)."""
        return self.batch.submit(self.play(self.new_turn()))

    def act(self) -> NDArray[np.float64]:
        """The policies' bids as actions for `BatchMarket.step`. Every other seat has the zero action."""
        turn = self.new_turn()
        seats = np.flatnonzero(turn.pending & (self.seating.reshape(-1) != EMPTY))
        actions = np.zeros((len(turn.bids), len(ACTIONS)))
        actions[seats] = self.batch.actions_for(seats, self.play(turn))
        return actions.reshape(self.batch.markets, self.batch.bidders, -1)


def _checked(seating: Any, batch: BatchMarket, policies: int) -> NDArray[np.int64]:
    shape = batch.markets, batch.bidders
    remedy = (
        f"give whole numbers of shape {shape}, each the index of one of the {policies} policies or {EMPTY} for none"
    )
    try:
        seats = np.asarray(seating)
    except ValueError:
        raise InputError(f"seating has rows of unequal length: {remedy}") from None
    if seats.dtype.kind not in "iu" or seats.shape not in (shape, (batch.markets * batch.bidders,)):
        raise InputError(f"seating holds {seats.dtype} of shape {seats.shape}: {remedy}")
    if (most := seats.max()) >= policies or seats.min() < EMPTY:
        raise InputError(f"seating holds {most if most >= policies else seats.min()}: {remedy}")
    return seats.reshape(shape)


def blaming(policy: Policy, call: Callable[..., Any], *arguments: Any) -> Any:
    """A policy's bug stops the run under its name, since a skipped one would falsify a benchmark."""
    try:
        return call(*arguments)
    except InputError:
        raise
    except Exception as error:
        raise PolicyError(f"policy {policy.name} raised {what_it_raised(error)}") from error


def check_fit(policies: int, seats: int, what: str) -> None:
    if not 1 <= policies <= seats:
        raise InputError(f"{policies} {what} for {seats} seats: name 1 to {seats}, or change the number of bidders")


def rotate_seats(episodes: NDArray[np.int64], bidders: int, opponents: int) -> tuple[Seats, NDArray[np.int64]]:
    """Seat one policy in each episode, a seat further each time, with the opponents taking turns after it.

    Returns its seats, and a seating of the opponents in which those are `EMPTY`.
    """
    own, laps = episodes % bidders, episodes // bidders
    after = (np.arange(bidders) - own[:, None]) % bidders
    seating = np.where(after == 0, EMPTY, (after - 1 + laps[:, None]) % opponents)
    return np.arange(len(episodes)) * bidders + own, seating
