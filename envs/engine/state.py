"""The engine's records. Money is whole cents; days are kept to a tenth, and claims and effort to a thousandth.

A bidder is three records: the `Truth` about it, its own `Belief`, and its `PublicRecord`. What a policy is shown is
built from the last two and the `PublicMarket`, by functions that are never handed a `Bidder` or a `Market`.
"""

from collections.abc import Sequence
from typing import Annotated

from bidarena.base.compiled import Cents, Count, Key, Small, record
from bidarena.scoring.entry import MAX_TERMS, Entry, Evidence

MAX_KINDS, MAX_SLOTS, MAX_PARTNER_SLOTS, MAX_CRITERIA = 8, 10, 3, 100
MAX_BIDDERS = 256
DEFAULT_EFFORT, MIN_DAYS, MAX_FAILURE = 0.5, 0.1, 0.98
NOBODY = -1

PLANS = ("single", "sequential", "parallel")
SINGLE, SEQUENTIAL, PARALLEL = range(3)
ROUTES = ("auction", "direct", "fast_path", "escalated")
BY_AUCTION, BY_DIRECT, BY_FAST_PATH, BY_ESCALATION = range(4)
FLAGS = ("late_delivery", "open_dispute", "tight_schedule")
LATE_FLAG, DISPUTE_FLAG, TIGHT_FLAG = 1, 2, 4


class Terms:
    """A bid as the engine takes it: exact, and within the limits. If none is `made`, the bidder declines or holds."""

    made: bool
    price: Cents
    eta: float
    confidence: float
    effort: float
    plan: Small


class Ability:
    """What the task at hand would take of a bidder, alone and at no effort."""

    skill: float
    cost: float  # cents
    failure: float  # the chance that a delivery fails
    lead_failure: float  # for the first part alone
    days: float


class Truth:
    """What decides a bidder's deliveries."""

    general_skill: float
    cost_level: float  # budgets
    pace: float
    ability: Ability


class EarlierRound:
    """Where a bidder stood before its latest answer in a round. Only `redraw` reads it."""

    price: Cents
    eta: float
    rank: Small
    counteroffer: Cents


class Belief:
    """What a bidder knows or believes of itself, and what the market has told it alone."""

    ability: Ability
    cost: float  # cents; this and the next two are alone and at the default effort
    chance: float
    break_even: float  # cents
    eligible: bool
    asked: bool

    bid: Terms  # all zeros without one
    bid_break_even: float  # cents
    rank: Small  # in a negotiation round
    counteroffer: Cents
    tenths_spared: Small  # of the day that a mediator usually asks for
    earlier: EarlierRound
    last_profit: Cents  # from the last task


class PublicRecord(Evidence):
    """What the market knows of a bidder, and attaches to its bids."""

    track_record: float
    reputation: float  # budgets that all this is worth to the scorer
    slots: Small
    load: Small
    marks: Small  # the bits of FLAGS that it carries
    free: bool  # it is there for the task, with a slot to spare
    engaged: bool  # it holds a job or a flag that will lapse
    wins: Count
    losses: Count


class Bidder(Entry):
    """What every step touches of one bidder. `Entry` is its standing bid as the scorer sees it."""

    truth: Truth
    belief: Belief
    record: PublicRecord
    lost_on: Annotated[list[int], ("i4", MAX_TERMS)]  # losses by the term that trailed most; ties are the rest


class Disclosed:
    """What the market has told everyone of one bidder's awards and bids."""

    wins: Count
    won_last: bool
    last_bid: float  # budgets


class LastTask:
    """How a bidder's last task went, as far as it knows. Only a scenario that shows this keeps it."""

    kind: Small
    bid: float  # budgets; 0 without one
    estimate: float  # of its cost, in budgets
    worked: bool
    cost_error: float
    chance_error: float
    disclosed: Disclosed


class Account:
    """What only an award touches of one bidder: its history and its money for the episode."""

    late_flag_until: Count  # tasks
    dispute_flag_until: Count
    accepted_bits: Count  # the latest jobs, newest in bit 0
    failed_bits: Count
    underestimated_bits: Count
    jobs: Count
    good_jobs: Count  # rated accepted
    passed_jobs: Count  # passed at the first delivery
    late_jobs: Count
    days_promised: float
    days_taken: float
    claims: Count  # thousandths, summed over jobs
    claim_error: int  # millionths: (claim − outcome)², summed over jobs

    price: Cents  # profit = price − cost − late_fees − bonds − disputes
    cost: Cents  # of its jobs, and of making bids
    late_fees: Cents
    bonds: Cents
    disputes: Cents  # redos, and the price withheld for failed work


class Job:
    """One bidder's work on the task."""

    seat: Small
    price: Cents
    days: float
    all_days: float  # with any redo
    late_days: float
    passed: Small  # criteria, at the first delivery
    first_missed: Small  # the missed criteria run on from this one, and wrap around
    redone: bool  # it failed, and was done again; a recorded run may have no other
    finished: bool  # passed, at once or on the redo
    cost: Cents
    redo_cost: Cents
    payout: Cents  # before the fee and the bond
    late_fee: Cents
    bond: Cents
    profit: Cents


class PublicMarket:
    """What the market tells every bidder."""

    # The clock
    task: int
    round: int  # 0 for the opening bid
    fast_path: bool  # the step before that, on which `auto` routing asks one bidder

    # The task
    listed: Count  # its place among the scenario's listed tasks
    budget: Cents
    reserve: Cents
    kind: Small
    parts: Small
    criteria: Small
    high_risk: bool
    difficulty: float
    days: float
    deadline: float
    team_free: bool
    partners_fee: float  # cents
    partners_failure: float  # their parts' share of the chance of failure

    # The free bidders: how many, and the two best reputations among them
    free_bidders: Small
    top_seat: Small
    top_reputation: float
    second_reputation: float

    # The last award, until the next is made
    winner: Small
    price_share: float  # 0 if the price is not disclosed


class Market(PublicMarket):
    # The luck
    episode_key: Key
    task_key: Key
    secret_low: Key  # the halves of a secret seed's key; 0 under a public seed
    secret_high: Key

    # What a market keeps when `redraw` gives it a new episode key; all 0 in any other
    former_key: Key  # of the kept bidder's lasting estimates
    partners_key: Key
    kept_seat: Small
    kept_luck: int  # its view's random number on that step, which stands in for the next field
    replaced_luck: int

    common_cost: float  # cents
    first_listed: Count  # with `outcomes`, this and the next set the order of the tasks
    stride: Count

    # The auction
    price: Cents
    route: Small
    primary: Small
    closed: bool  # decided without an auction
    fell_back: bool
    assigned: bool  # the winner made no bid, and works at the posted price
    valid_bids: Small
    next_turn: Small  # of the round robin
    jobs: Annotated[Sequence[Job], (record(Job), 2)]  # the winner's, and the runner-up's after a reassignment

    # The client's accounts for the episode
    awards: Count
    finished: Count
    bids_asked: Count
    fast_awards: Count
    fallbacks: Count
    value: Cents
    paid: Cents  # to the bidders, net of late fees and bonds
    forfeits: Cents  # the bonds, which the client pays to the market instead
    harm: Cents  # what waiting, lateness and failed deliveries cost it
    bidding_cost: Cents
    projected: Cents
    actual: Cents
    welfare: Cents  # expected value less cost of the winners, alone and at the default effort
    best_welfare: Cents  # the same, had each task gone to the best free bidder, or to none


TERMS, BIDDER, ACCOUNT, MARKET, LAST_TASK = map(record, (Terms, Bidder, Account, Market, LastTask))
