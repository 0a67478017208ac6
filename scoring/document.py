"""One auction as a JSON document, and the limits and settings that a table of many auctions shares with it."""

import math
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from bidarena.base.errors import InputError
from bidarena.base.inputs import Input, first_repeat, spelling
from bidarena.scoring import entry
from bidarena.scoring.auction import Auction, Payment, PublicRecord, Rules, StatedBid
from bidarena.scoring.entry import HISTORY_JOBS
from bidarena.scoring.scorer import ScoreFunction, Weights, make_scorer

MAX_BIDS, MAX_FLAGS = 10_000, 1000
LEAST_BUDGET, MOST_DOLLARS = 0.01, 10**12  # a float holds every cent up to the most, with room to spare
LEAST_DAYS, MOST_DAYS = 0.001, 100_000
Share = Annotated[float, Field(ge=0, le=1)]
Dollars = Annotated[float, Field(ge=0, le=MOST_DOLLARS)]
Days = Annotated[float, Field(ge=LEAST_DAYS, le=MOST_DAYS)]

_TASKBOUNTY_NEEDS = ("eta_days", "confidence", "portfolio_score")
NEEDS = {
    entry.MARKET: ("deadline_days", *_TASKBOUNTY_NEEDS),
    entry.TASKBOUNTY: _TASKBOUNTY_NEEDS,
    entry.CONTRACT_NET: ("eta_days", "confidence", "capacity"),
    entry.AGORA: ("confidence",),
}
"""What each formula reads, beside the price and the budget."""


class ScoredTask(Input):
    title: str = ""
    acceptance_criteria: tuple[str, ...] = ()
    budget_usd: Annotated[Dollars, Field(ge=LEAST_BUDGET)]
    reserve_usd: Dollars | None = None
    min_price_usd: Dollars | None = None
    deadline_days: Days | None = None


class PastJob(Input):
    accepted: bool | None = None  # None: not rated
    failed: bool = False
    projected_usd: Dollars = 0
    actual_usd: Dollars = 0


class ScoredBid(Input):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    freelancer_id: Annotated[str, Field(min_length=1)]
    price_usd: Dollars
    eta_days: Days | None = None
    confidence: Share | None = None
    portfolio_score: Share | None = None
    capacity: Share | None = None
    risk_flags: Annotated[tuple[str, ...], Field(max_length=MAX_FLAGS)] = ()
    history: tuple[PastJob, ...] = ()  # oldest first
    notes: str | None = None


class Settings(Input):
    scorer: str = "taskbounty"
    weights: Weights = Weights.model_construct()
    payment: Payment = "first_price"
    seed: Annotated[int, Field(ge=0)] = 0

    def rules(self, scorer: str | ScoreFunction | None, **overrides: Any) -> Rules:
        """`scorer` and the other arguments take the place of these settings, unless they are None."""
        given = Settings.parse({name: value for name, value in overrides.items() if value is not None})
        settings = self.model_copy(update=given.model_dump(exclude_unset=True))
        chosen = make_scorer(self.scorer if scorer is None else scorer).weighted(self.weights)
        own = dict(chosen.weights)
        for name, weight in self.weights:
            if weight is not None and name not in own:
                has = f"weighs only {', '.join(own)}" if own else "has no weights"
                raise InputError(f"weights.{name} would have no effect, as the {chosen.name} scorer {has}: remove it")
        return Rules(chosen, settings.payment, settings.seed)


class Document(Settings):
    task: ScoredTask
    bids: Annotated[tuple[ScoredBid, ...], Field(min_length=1, max_length=MAX_BIDS)]
    expected: Any = None  # a stored result may travel with its input

    @model_validator(mode="after")
    def _one_bid_each(self) -> Self:
        if (name := first_repeat([bid.freelancer_id for bid in self.bids])) is not None:
            raise InputError(f"duplicate bidder {name!r}: give each bid its own freelancer_id")
        return self

    def auction(self, rules: Rules) -> Auction:
        task, scorer = self.task, rules.scorer
        for name in NEEDS.get(scorer.formula, ()):
            holders = {f"bids[{index}]": bid for index, bid in enumerate(self.bids)}
            for place, holder in ({"task": task} if name in ScoredTask.model_fields else holders).items():
                if getattr(holder, name) is None:
                    raise InputError(f"{place}.{name} is missing: the {scorer.name} scorer needs it")
        bids = [
            stated_bid(
                bid.freelancer_id,
                bid.price_usd,
                bid.eta_days,
                bid.confidence,
                bid.portfolio_score,
                bid.capacity,
                count_flags(bid.risk_flags),
                count_history(bid.history),
            )
            for bid in self.bids
        ]
        return Auction(task.title, bids, task.budget_usd, task.reserve_usd, task.min_price_usd, task.deadline_days)


def stated_bid(
    bidder: str,
    price_usd: float,
    eta_days: float | None,
    confidence: float | None,
    portfolio_score: float | None,
    capacity: float | None,
    risk_flags: int | None,
    history: tuple[int, ...] | None,
) -> StatedBid:
    record = PublicRecord(_or_nan(portfolio_score), _or_nan(capacity), risk_flags or 0, *history or ())
    return StatedBid(bidder, price_usd, _or_nan(eta_days), _or_nan(confidence), record)


def count_flags(flags: Iterable[str]) -> int:
    return len({spelling(flag) for flag in flags} - {""})


def count_history(history: Sequence[PastJob]) -> tuple[int, ...]:
    """The last five counts of a `PublicRecord`."""
    ratings = [job.accepted for job in history if job.accepted is not None][-HISTORY_JOBS:]
    jobs = history[-HISTORY_JOBS:]
    over = sum(entry.underestimated(round(job.projected_usd * 100), round(job.actual_usd * 100)) for job in jobs)
    return len(ratings), sum(ratings), len(jobs), sum(job.failed for job in jobs), over


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value
