"""Deciding a user's own auctions, whichever kind of file they came from.

The engine's rules run here on plain objects, so nothing is compiled and no sum of money can overflow.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from bidarena.base.errors import InputError
from bidarena.base.inputs import MAX_DOLLARS
from bidarena.scoring import entry
from bidarena.scoring.entry import ENTRY, FORMULA, MAX_TERMS, POINT
from bidarena.scoring.formulas import score_bids
from bidarena.scoring.payment import second_score_price
from bidarena.scoring.ranking import rank_bids
from bidarena.scoring.report import RankedBid, decision_report, why_lost
from bidarena.scoring.scorer import Scorer

Payment = Literal["first_price", "second_score"]
_LEAST_SCORE = -(2**63)
_PRICE_CAPS = {entry.MARKET: 2, entry.TASKBOUNTY: 2, entry.AGORA: 1}
"""Budgets, past which a formula's price term stops growing."""


class PublicRecord(NamedTuple):
    """`Evidence` as a plain object."""

    portfolio: float
    capacity: float
    risk_flags: int
    rated: int = 0
    accepted: int = 0
    seen: int = 0
    failed: int = 0
    underestimated: int = 0


@dataclass(slots=True)
class StatedBid:
    """An `Entry` as a plain object. What the user left out is NaN, so that it cannot pass for a value."""

    bidder: str
    price_usd: float
    judged_eta: float
    judged_confidence: float
    record: PublicRecord
    price: int = field(init=False)
    terms: list[int] = field(init=False)
    valid: bool = True
    total: int = 0
    tiebreak: int = 0
    rank: int = 0
    holder: int = 0

    def __post_init__(self) -> None:
        self.price, self.terms = round(self.price_usd * 100), [0] * MAX_TERMS


class Auction(NamedTuple):
    task: str
    bids: list[Any]  # of `StatedBid`, which the rules take for `Entry`
    budget_usd: float
    reserve_usd: float | None
    min_price_usd: float | None
    deadline_days: float | None

    @property
    def budget(self) -> int:
        return round(self.budget_usd * 100)

    def error(self, complaint: str) -> InputError:
        return InputError(f"task {self.task!r:.60}: {complaint}" if self.task else complaint)


class Rank(TypedDict):
    bidder: str
    rank: int
    lost_on: str | None
    why: str


class ScoreResult(TypedDict):
    winner: str | None
    scores: dict[str, dict[str, float]]
    ranking: list[Rank]
    rejected: dict[str, str]
    scorer: str
    weights: dict[str, float]
    payment: Payment
    paid_usd: float | None


class Rules:
    """A scorer, a payment rule and a seed for ties."""

    def __init__(self, scorer: Scorer, payment: Payment, seed: int) -> None:
        if payment == "second_score" and not scorer.slopes.price:
            raise InputError("payment second_score needs a scorer that weighs price: raise weights.price above 0")
        self.scorer, self.payment = scorer, payment
        self._lottery = functools.cache(lambda size: np.random.default_rng(seed).permutation(size).tolist())
        scorer.fill(formula := np.zeros(1, FORMULA)[0])
        self._formula: Any = SimpleNamespace(**dict(zip(formula.dtype.names, formula.item(), strict=True)))

    def decide(self, auctions: Sequence[Auction]) -> list[ScoreResult]:
        """Each auction's result, which does not depend on the others."""
        admitted = [self._admit(auction) for auction in auctions]
        self._score(auctions)
        results = [self._rank(auction, faults) for auction, (faults, _) in zip(auctions, admitted, strict=True)]
        unpriced = self._without_prices(auctions)
        for index, (auction, result, (_, ceiling)) in enumerate(zip(auctions, results, admitted, strict=True)):
            if result["winner"] is not None:
                result["paid_usd"] = self._paid(auction, ceiling, unpriced.get(index)) / 100
        return results

    def _finer_than_scores(self, auction: Auction) -> bool:
        """Whether the budget is so large that a cent may not show in a score. Agora hides it by design."""
        return auction.budget_usd > MAX_DOLLARS and self._formula.price_slope and self.scorer.formula != entry.AGORA

    def _admit(self, auction: Auction) -> tuple[dict[str, str], float]:
        """Mark the valid bids and draw their lots. Returns why each other is rejected, and the most a bid may ask."""
        bids = auction.bids
        if auction.reserve_usd is not None and (auction.min_price_usd or 0) > auction.reserve_usd:
            raise auction.error("min_price_usd is over reserve_usd, so no price is valid: lower it")
        faults = {bid.bidder: fault for bid in bids if (fault := _fault(auction, bid))}
        # Past a formula's cap, a bid would be dearer than another for free.
        prices = [bid.price_usd for bid in bids if bid.bidder not in faults] or [0]
        cap = _PRICE_CAPS.get(self.scorer.formula, math.inf) if self._formula.price_slope else math.inf
        if max(prices) <= (ceiling := max(cap * auction.budget_usd, min(prices))):
            ceiling = math.inf
        # The order in the file never decides a tie.
        for bid, lot in zip(sorted(bids, key=attrgetter("bidder")), self._lottery(len(bids)), strict=True):
            if bid.price_usd > ceiling:
                unweighed = f"the {self.scorer.name} scorer cannot weigh a price over ${ceiling:,.2f}"
                faults.setdefault(bid.bidder, f"{unweighed}: raise task.budget_usd")
            bid.valid, bid.tiebreak = bid.bidder not in faults, lot
        if self._finer_than_scores(auction):
            for place, bid in enumerate(sorted(bids, key=lambda bid: (-bid.price, bid.tiebreak))):
                bid.tiebreak = place
        return {bid.bidder: faults[bid.bidder] for bid in bids if not bid.valid}, ceiling

    def _score(self, auctions: Sequence[Auction]) -> None:
        if self.scorer.function is not None:
            by_size = defaultdict(list)
            for auction in auctions:
                by_size[len(auction.bids)].append(auction)
            for alike in by_size.values():
                _call_function(self.scorer, alike)
        for auction in auctions:
            score_bids(self._formula, auction.bids, auction.budget, auction.deadline_days or math.nan)

    def _rank(self, auction: Auction, faults: dict[str, str]) -> ScoreResult:
        bids = auction.bids
        for bid in bids:
            if not bid.valid:
                bid.total = _LEAST_SCORE - 1  # a price far over the budget can score less than the engine's `NO_SCORE`
            elif bid.total < _LEAST_SCORE:
                raise auction.error("a price is too many times the budget to be scored: raise task.budget_usd")
        rank_bids(bids)
        report = decision_report(self.scorer, bids)
        return {
            "winner": bids[report[0].seat].bidder if report else None,
            "scores": {bids[each.seat].bidder: each.in_points() for each in report},
            "ranking": [self._explain(auction, each, report) for each in report],
            "rejected": faults,
            "scorer": self.scorer.name,
            "weights": dict(self.scorer.weights),
            "payment": self.payment,
            "paid_usd": None,
        }

    def _explain(self, auction: Auction, ranked: RankedBid, report: list[RankedBid]) -> Rank:
        bid, lost_on, why = auction.bids[ranked.seat], ranked.lost_on, why_lost(ranked, report)
        if lost_on == "tie" and self._finer_than_scores(auction):
            dearer = bid.price - auction.bids[report[0].seat].price
            if dearer:
                lost_on, why = "price", f"scores the same to twelve decimals, and asks ${dearer / 100:,.2f} more"
        return {"bidder": bid.bidder, "rank": ranked.rank, "lost_on": lost_on, "why": why}

    def _without_prices(self, auctions: Sequence[Auction]) -> dict[int, Auction]:
        """By index, the auctions whose second-score price needs the scores apart from the prices, scored that way."""
        unpriced = {
            index: auction._replace(bids=[replace(bid, price_usd=0) for bid in auction.bids])
            for index, auction in enumerate(auctions)
            if self.payment == "second_score" and self._finer_than_scores(auction)
        }
        self._score(list(unpriced.values()))
        return unpriced

    def _paid(self, auction: Auction, ceiling: float, unpriced: Auction | None) -> int:
        """The winner's pay in cents."""
        bids = auction.bids
        winner = bids[bids[0].holder]
        if self.payment == "first_price":
            return winner.price
        most = auction.budget if auction.reserve_usd is None else round(min(auction.reserve_usd, ceiling) * 100)
        most = max(winner.price, most)
        if sum(bid.valid for bid in bids) == 1:
            return most
        runner_up = bids[bids[1].holder]
        if unpriced is None:
            return second_score_price(self._formula, winner, runner_up, auction.budget, most)
        lead = unpriced.bids[bids[0].holder].total - unpriced.bids[bids[1].holder].total
        worth = lead * auction.budget // round(self._formula.price_slope * POINT)
        return min(max(runner_up.price + worth, winner.price), most)


def _fault(auction: Auction, bid: StatedBid) -> str:
    if auction.reserve_usd is not None and bid.price_usd > auction.reserve_usd:
        return "the price is over the reserve"
    if bid.price_usd < (auction.min_price_usd or 0):
        return "the price is under the lowest valid price"
    if bid.judged_eta > (auction.deadline_days or math.inf):
        return "the ETA is past the deadline"
    return "no free capacity" if bid.record.capacity == 0 else ""


def _call_function(scorer: Scorer, auctions: list[Auction]) -> None:
    """Fill the terms from a user's scorer, in one call for auctions that have the same number of bids."""
    bids = [bid for auction in auctions for bid in auction.bids]
    entries = np.zeros(len(bids), ENTRY)
    for name in ("valid", "price", "judged_eta", "judged_confidence"):
        entries[name] = list(map(attrgetter(name), bids))
    for name in ("portfolio", "capacity", "risk_flags"):
        entries["record"][name] = list(map(attrgetter(f"record.{name}"), bids))
    budgets, deadlines = np.array([(each.budget, each.deadline_days) for each in auctions], float).T
    scorer.call(entries.reshape(len(auctions), -1), budgets, deadlines)
    for bid, terms in zip(bids, entries["terms"].tolist(), strict=True):
        bid.terms, bid.total = terms, sum(terms)
