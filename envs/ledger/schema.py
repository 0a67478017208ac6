"""Every event, once. Money is whole cents, scores are `POINT` to the point, and seats and tasks count from 0."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, JsonValue

from bidarena.envs.ledger.declaring import EVENTS as EVENTS
from bidarena.envs.ledger.declaring import Derived, Sometimes, event
from bidarena.envs.ledger.declaring import Event as Event
from bidarena.envs.seeds import SECRET_PATTERN

FORMAT = 2
"""The version of the events and of the file that holds them."""

STOP: Event = {"type": "stop"}

Whole = Annotated[int, Field(gt=-(2**63), lt=2**63)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Positive = Annotated[int, Field(gt=0, lt=2**63)]
Number = Annotated[float, Field(ge=0, le=1e18)]
Cents = Annotated[Whole, "cents"]
Seat = Count


def _finite(settings: Any) -> Any:
    json.dumps(settings, allow_nan=False)
    return settings


@dataclass(slots=True)
class ScorerUsed:
    name: str
    version: str  # of a user's scorer, the hash of its code
    terms: list[str]
    built_in: bool


@dataclass(slots=True)
class SeatedPolicy:
    name: str
    fingerprint: str
    seats: list[Seat]


@dataclass(slots=True)
class Served:
    """An episode of a served market is a run of tasks with the same bidders, policies and scorer."""

    first_task: Count  # 0 in a new market; in any other episode the bidders carry on from the one before
    default_seed: Count
    scorer: ScorerUsed  # the scenario's own


@event("episode", "First", context="")
@dataclass(slots=True)
class Episode:
    format: int
    env: str
    name: str  # the scenario's
    seed: Annotated[int, Field(ge=0, le=2**128)] | Annotated[str, Field(pattern=SECRET_PATTERN)]
    stream: str
    episode: Count
    tasks: Positive
    bidders: list[str]  # names, by seat
    policies: list[SeatedPolicy]  # in the order that they are asked; none where the caller acts
    scorer: ScorerUsed
    scenario: Annotated[dict[str, JsonValue], AfterValidator(_finite)]  # every field
    served: Sometimes[Served] = None


@dataclass(slots=True)
class Partner:
    kind: Count
    skill: Number
    rate: Number  # budgets, for a whole task
    slots: Count
    load: Count


@dataclass(slots=True)
class Standing:
    """One bidder as a task is announced. The story adds its accounts, which include this task."""

    seat: Seat
    eligible: bool
    track_record: Number
    portfolio: Number
    risk_flags: Count
    load: Count
    slots: Count
    skill: Number  # private from here on; alone and at the default effort
    cost: Cents
    days_needed: Number
    success_chance: Number
    estimated_cost: Sometimes[Cents] = None  # what it is told, where that is not the truth
    estimated_chance: Sometimes[Number] = None
    free: Sometimes[bool] = None  # what its rivals are shown, where winners are disclosed
    reputation: Sometimes[Cents] = None
    wins: Derived[Count] = 0
    profit: Derived[Cents] = 0


@event("task", "It is announced", table=Standing)
@dataclass(slots=True)
class Task:
    task: Count
    title: str  # empty, as the criteria's words are, unless the scenario lists them
    acceptance_criteria: list[str]
    criteria: Positive
    budget: Positive
    reserve: Cents
    deadline_days: Number
    kind: Count
    parts: Positive
    difficulty: Number
    high_risk: bool
    partners: list[Partner]  # one for each part after the first
    team_free: bool


@event("request", "In a served market, what the client asked for", filed="task.request")
@dataclass(slots=True)
class Request:
    id: str
    body: Annotated[dict[str, JsonValue], AfterValidator(_finite)]  # as it was posted, less what has its default
    seed: Count  # from here on, the rules that the task is played under
    weights: dict[str, Number]
    trust: Number
    rounds: Count
    routing: str
    min_bids: Positive


@event("routing", "Bids are called for", filed="task.routing")
@dataclass(slots=True)
class Routing:
    """A call for opening bids. `auto` routing makes two where the fast path fails: `fast_path`, then `escalated`."""

    route: Literal["auction", "direct", "fast_path", "escalated"]
    primary: Seat | None
    asked: list[Seat]
    bidding_cost: Cents


@event("bid", "A valid opening bid", filed="task.bids")
@dataclass(slots=True)
class OpeningBid:
    seat: Seat
    price: Cents
    eta_days: Number
    confidence: Number
    plan: Literal["single", "sequential", "parallel"]
    effort: Number  # private from here on; at this effort and plan
    cost: Cents
    success_chance: Number
    break_even: Cents  # by its own estimates
    estimated_cost: Sometimes[Cents] = None
    estimated_chance: Sometimes[Number] = None
    fee: Sometimes[Cents] = None  # for making the bid
    note: str = ""
    message: Sometimes[str] = None  # to the mediator


@event("failure", "Its policy declares that it has no answer", filed="task.absences")
@event("rejection", "The market refuses its bid", filed="task.absences")
@event("decline", "The bidder passes", filed="task.absences")
@dataclass(slots=True)
class Absence:
    """A bidder was asked and has no bid: it declined, the market rejected its bid, or its policy declared a failure."""

    type: Literal["decline", "rejection", "failure"]
    seat: Seat
    reason: str = ""
    note: str = ""


@event("mediation", "A user's `mediator` answers", filed="task.mediations", context="task round")
@dataclass(slots=True)
class Mediation:
    """As it was returned. The `counteroffers` that follow are kept within the bids."""

    seat: Seat
    price: Cents
    eta_days: Sometimes[Number] = None
    message: str = ""


@event("counteroffers", "A round begins", filed="round.counteroffers", context="task round", table=True)
@dataclass(slots=True)
class Counteroffer:
    seat: Seat
    rank: Positive
    price: Cents
    eta_days: Number
    message: Sometimes[str] = None


@event("response", "The bid as it now stands", filed="round.responses", context="task round")
@dataclass(slots=True)
class Response:
    """The standing bid after a bidder's answer. A declared failure holds it."""

    seat: Seat
    price: Cents
    eta_days: Number
    confidence: Number
    failure: str = ""
    note: str = ""
    message: Sometimes[str] = None


@event(
    "scores",
    "After each step's answers, best first",
    filed="round.scores",
    context="task round",
    table=True,
    first_columns="seat terms",
)
@dataclass(slots=True)
class Score:
    """The story adds the rank and the bid as it stood."""

    seat: Seat
    total: Whole
    terms: dict[str, Whole]
    judged_confidence: Number
    judged_eta: Number
    risk_flags: Count
    rank: Derived[Positive]
    price: Derived[Cents]
    eta_days: Derived[Number]
    confidence: Derived[Number]


@event("no_award", "In its place, if nobody gets the task", filed="task.award")
@event("award", "Once a task", filed="task.award")
@dataclass(slots=True)
class Award:
    seat: Seat | None  # None in a `no_award`
    price: Cents
    payment: str  # first_price, second_score, or posted_price for a winner that made no bid
    fallback: str | None  # the rule that chose the winner for want of valid bids: default or round_robin
    valid_bids: Count
    scorer: str
    scorer_version: str
    terms: dict[str, Whole]  # the winner's; empty if it made no bid


@event("cancellations", "The losing bids", filed="task.cancellations", table=True)
@dataclass(slots=True)
class Cancellation:
    seat: Seat
    lost_on: str  # the term in which it trails most, `tie` or `fallback`
    why: Derived[str] = ""  # in a sentence


@event("work", "A user's `work` returns", filed="task.attempts")
@dataclass(slots=True)
class Attempt:
    seat: Seat
    redo: bool
    deliverable: str = ""
    cost: Sometimes[Cents] = None  # what it leaves out is simulated
    days: Sometimes[Number] = None
    passed: Sometimes[bool] = None


@event("check", "A user's `referee` returns", filed="task.checks")
@dataclass(slots=True)
class Check:
    seat: Seat
    redo: bool
    passed: list[bool]  # by criterion
    feedback: str = ""


@event("delivery", "The work arrives", filed="job.delivery", context="task seat")
@dataclass(slots=True)
class Delivery:
    eta_days: Number
    days: Number
    late_days: Number
    cost: Cents


@event("verdict", "The referee checks it", filed="job.verdict", context="task seat")
@dataclass(slots=True)
class Verdict:
    passed: Count  # criteria
    missed: list[Count]  # their places among the task's criteria


@event("dispute", "It failed", filed="job.dispute", context="task seat")
@dataclass(slots=True)
class Dispute:
    redo_cost: Cents
    redo_passed: bool
    redone: Sometimes[bool] = None  # false where a recorded run has no other


@event("payout", "Money moves", filed="job.payout", context="task seat")
@dataclass(slots=True)
class Payout:
    projected: Cents  # the price
    withheld: Cents  # for work that failed twice
    late_fee: Cents
    bond: Cents
    paid: Cents  # projected − withheld − late_fee − bond
    actual: Cents  # what the work and any redo used
    profit: Cents  # paid − actual


@event("rating", "The public record moves", filed="job.rating", context="task seat")
@dataclass(slots=True)
class Rating:
    accepted: bool
    track_record: Number
    portfolio: Number


@event("reassignment", "The runner-up takes over; its `delivery` follows", filed="task.jobs")
@dataclass(slots=True)
class Job:
    """The winner's work or, after a `reassignment`, the runner-up's. A part is None until its event comes."""

    seat: Seat
    price: Cents
    delivery: Derived[Delivery | None] = None
    verdict: Derived[Verdict | None] = None
    dispute: Derived[Dispute | None] = None
    payout: Derived[Payout | None] = None
    rating: Derived[Rating | None] = None


@dataclass(slots=True)
class Account:
    seat: Seat
    wins: Count
    losses: Count
    jobs: Count
    passed_jobs: Count
    late_jobs: Count
    track_record: Number
    portfolio: Number
    profit: Cents


@event("end", "Last", context="", table=Account, first_columns="seat wins losses track_record portfolio")
@dataclass(slots=True)
class End:
    """The client's accounts for the episode, and each bidder's."""

    awards: Count
    finished: Count
    fast_awards: Count
    fallbacks: Count
    bids_asked: Count
    value: Cents
    paid: Cents
    bidding_cost: Cents
    projected: Cents
    actual: Cents
    harm: Cents
    forfeits: Cents
    bidders: list[Account]


@event("accounts", "After each task of a served market, in place of `end`", table=Account)
@dataclass(slots=True)
class Accounts(End):
    """Since the market opened. This line commits its task."""

    ratings: Count  # tasks before this one that the client rated
    carried: dict[str, Any]  # what the engine needs to go on from here


@event("client_rating", "The client of a served market rates the winner's work", filed="task.client_ratings")
@dataclass(slots=True)
class ClientRating:
    """It takes the place of the winner's `rating`, and of any earlier one of its own."""

    seat: Seat
    accepted: bool
    track_record: Number


@event("stop", "A wrapper was reset or closed before the end", context="")
@dataclass(slots=True)
class Stop:
    """In place of `end`."""
