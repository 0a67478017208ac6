"""A scenario: every constant of the game, once. The defaults are `market`."""

import functools
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from bidarena.base.errors import InputError
from bidarena.base.inputs import Input, first_repeat
from bidarena.envs.engine.state import MAX_BIDDERS, MAX_CRITERIA, MAX_KINDS, MAX_PARTNER_SLOTS, MAX_SLOTS
from bidarena.envs.roles.exchanges import MAX_MESSAGE, MEDIATOR, REFEREE, ROLES, WORK, Role
from bidarena.envs.roles.hook import Hook, make_hook, stored_name
from bidarena.envs.scenarios.distributions import Distribution
from bidarena.envs.scenarios.listings import Budget, Criteria, Days, IsRange, ListedTask, Profile, Share, Slots
from bidarena.envs.scenarios.outcomes import MAX_DAYS, NEVER_BUSY, Outcomes
from bidarena.envs.scenarios.telling import ELSEWHERE, UNTOLD, Applies, Told, fill
from bidarena.scoring.entry import AGORA, LOWEST_PRICE
from bidarena.scoring.scorer import SCORERS, Scorer, Weights, make_scorer

MAX_TASKS, MAX_ROUNDS = 100_000, 100
MAX_CENTS = 2**63 - 1  # that one account can hold
MOST_NOISE = 2  # no draw around one doubles its value
MOST_FORFEIT = 7  # budgets, at a rate of 1 and the highest claim
BuiltIn = Literal["market", "sealed_bid", "sequential", "taskbounty", "contract_net", "agora", "uncertain_market"]
OfSkill = Literal[
    "shading", "patience", "winners_curse", "self_knowledge", "reading_rivals", "job_choice", "reputation", "bargaining"
]
BUILT_IN: tuple[str, ...] = get_args(BuiltIn)
SKILLS: tuple[str, ...] = get_args(OfSkill)

Factor = Annotated[float, Field(ge=0, le=10)]
Noise = Annotated[float, Field(ge=0, le=0.9)]
Parts = Annotated[int, Field(ge=1, le=MAX_KINDS)]
ScorerField = Annotated[
    Scorer,
    PlainValidator(make_scorer, json_schema_input_type=str),
    PlainSerializer(lambda scorer: scorer.name, return_type=str),
]


def _taken_by(role: Role) -> PlainValidator:
    return PlainValidator(functools.partial(make_hook, role), json_schema_input_type=str)


BY_NAME = PlainSerializer(stored_name, return_type=str)


def _(default: Any, description: str, told: Told | str, before: Any = None, **limits: Any) -> Any:
    """`told` is what a bidder is told of the field: a sentence, `ELSEWHERE` or `UNTOLD`.

    A field that is newer than some stored files gives, as `before`, the value that their games were played with.
    """
    extra = None if before is None else {"before": before}
    field = Field(default, description=description, json_schema_extra=extra, **limits)
    field.metadata.append(told)
    return field


def _mediator_asks(s: "Scenario") -> str:
    if s.mediator == "taskbounty":
        return (
            "a counteroffer, which is a request and no promise. A day given costs 0.02 of confidence, a cut of over 10%"
            " costs 0.03, and standing at an ETA of 3 days or less earns a risk flag."
        )
    if isinstance(s.mediator, Hook):
        return "a counteroffer, which is a request and no promise."
    if s.weighted_scorer.slopes.price:
        return (
            "a counteroffer: the price that would lead if nobody else moved, or as near to it as the round allows."
            " If you lead, it is your own price."
        )
    return "asks for a day less."


def _cost_quantiles(s: "Scenario") -> str:
    def shape(table: tuple[float, ...]) -> str:
        costs = np.interp(np.linspace(0, 1, min(len(table), 21)), np.linspace(0, 1, len(table)), table)
        shares = [fill("{cost:%}", cost=cost) for cost in costs]
        if len(shares) == 2:
            return f"uniform from {shares[0]} to {shares[1]}"
        return f"equally likely to lie in each of the {len(shares) - 1} gaps between {', '.join(shares)}"

    tested = "the bidder under test"
    names = [f"a bidder of skill {each.skill[0]:g}" if each.skill else "one bidder" for each in s.profiles]
    own = [
        (tested if seat == s.own_seat else name, s.profiles[seat].cost_distribution) for seat, name in enumerate(names)
    ]
    rest = tested if len(own) == s.own_seat == s.bidders - 1 else "any other bidder"
    tables = [*own, (rest if any(table for _, table in own) else "each bidder", s.cost_distribution)]
    told = "; ".join(f"for {name}, {shape(table)}" for name, table in tables if table)
    return "Costs are private. As shares of the budget, they are: " + told + "."


def _slots(s: "Scenario") -> str:
    if s.own_seat < 0:
        return ""
    own = s.profiles[s.own_seat].slots if s.own_seat < len(s.profiles) else None
    return fill(" The bidder under test has {count:# slot}.", count=own or s.slots)


def _recorded(s: "Scenario") -> str:
    redo = "Work that fails is redone at full cost" + " if there is another run" * (s.redo_share < 1)
    return (
        "A delivery is one of your recorded runs of the task. Your cost, days_needed and success_chance are only"
        " estimates: your own forecasts, or your averages over other tasks."
        f" {redo if s.redo_share else 'There is no redo'}. For work that never passes you are paid"
        " {failed_payout:%} of the price" + (", and the runner-up may get the task." if s.reassign else ".")
    )


_DISCLOSED = {
    "none": "you learn only whether you won",
    "winner": "everyone learns the price and the winner",
    "bids": "everyone learns the winner and every bid's price",
}


class Scenario(Input):
    """The rules of a market, as checked fields. `make_scenario` builds one.

    Money is in budgets of the task at hand unless it says dollars. U is a uniform draw.
    """

    name: str = _("market", "Shown in reports", UNTOLD, max_length=200)
    summary: str = _("Bid, negotiate, deliver: the default game", "Shown by `list`", UNTOLD, max_length=2000)
    base: Literal[BuiltIn, OfSkill] = _(
        "market", "The scenario that a file starts from; baselines use the parameters tuned for it", UNTOLD
    )
    bidders: int = _(5, "Seats", ELSEWHERE, ge=2, le=MAX_BIDDERS)
    tasks: int = _(12, "Tasks an episode", ELSEWHERE, ge=1, le=MAX_TASKS)
    rounds: int = _(
        2,
        "Negotiation rounds after the opening bid",
        Told(
            "Negotiation", "Opening bids are followed by {rounds:# round}, in which all bidders move at once.", place=1
        ),
        ge=0,
        le=MAX_ROUNDS,
    )
    reward: Literal["profit", "expected_profit", "win", "score"] = _("profit", "What `step` returns", UNTOLD)
    profiles: tuple[Profile, ...] = _(
        (), "Fixed bidders, from seat 0; other seats are drawn", UNTOLD, max_length=MAX_BIDDERS
    )
    task_list: tuple[ListedTask, ...] = _(
        (), "Fixed tasks, in order and repeated if too few", UNTOLD, max_length=MAX_TASKS
    )

    budget: Budget = _(250.0, "Mean budget, in dollars", UNTOLD)
    budget_spread: Noise = _(0.4, "A task's budget is the mean × U(1 ± this)", UNTOLD)
    kinds: int = _(3, "Kinds of task", UNTOLD, ge=1, le=MAX_KINDS)
    criteria: Annotated[tuple[Criteria, Criteria], IsRange] = _((2, 6), "Acceptance criteria a task", UNTOLD)
    difficulty: Annotated[tuple[Share, Share], IsRange] = _((0.0, 1.0), "A task's difficulty", UNTOLD)
    days: Annotated[tuple[Days, Days], IsRange] = _(
        (2.0, 5.0),
        "A task's days of work at a pace of 1",
        Told(
            "Bids",
            lambda s: f"A task's days of work are uniform from {s.days[0]:g} to {s.days[1]:g}.",
            lambda s: s.days[0] < s.days[1] and s.tasks > 1 and not s.task_list,
            place=8,
        ),
    )
    deadline: float = _(2.5, "The longest valid ETA, × the task's days", UNTOLD, ge=1, le=10)
    task_interval: float = _(
        2.0,
        "Days between tasks, in whole tenths",
        Told(
            "Bids",
            lambda s: "A task comes every {task_interval:# day}." if s.task_interval else "No slot frees again.",
            lambda s: s.can_be_busy,
            place=7,
        ),
        ge=0,
        le=1000,
    )
    client_value: Factor = _(1.5, "What finished work is worth to the client", UNTOLD)
    day_cost: Factor = _(0.045, "What each day of waiting for the work costs the client", UNTOLD, before=0.0)
    late_cost: Factor = _(
        0.05, "What a day past the ETA costs it, beyond what the late fee makes good", UNTOLD, before=0.0
    )
    failure_cost: Factor = _(1.1, "What a failed first delivery costs it", UNTOLD, before=0.0)
    penalty_income: bool = _(False, "Count late fees and forfeited bonds as the client's gain", UNTOLD, before=True)
    reserve: float = _(1.0, "The highest valid price", UNTOLD, gt=0, le=2)

    skill: Annotated[tuple[Share, Share], IsRange] = _((0.3, 0.95), "A bidder's general skill", UNTOLD)
    skill_spread: Share = _(0.2, "Its skill for one kind is that + U(± this)", UNTOLD)
    cost_base: Factor = _(0.12, "Cost level = this + `cost_per_skill` × skill + U(0, `cost_spread`)", ELSEWHERE)
    cost_per_skill: Factor = _(0.22, "See `cost_base`", UNTOLD)
    cost_spread: Factor = _(
        0.1,
        "See `cost_base`",
        Told(
            "Bids",
            lambda s: (
                "Each bidder's cost is private, drawn once, and uniform from {cost_base:%} to"
                + fill(" {high:%} of the budget.", high=s.cost_base + s.cost_spread)
            ),
            lambda s: (
                s.scorer.formula == LOWEST_PRICE
                and s.cost_spread
                and not (s.cost_distribution or s.fresh_costs)
                and not (s.profiles or s.cost_per_skill or s.cost_noise or s.effort_cost or s.criterion_cost)
            ),
            place=1,
        ),
    )
    cost_noise: Noise = _(0.3, "A task's cost is the level × U(1 ± this)", UNTOLD)
    known_costs: bool = _(
        True, "`equilibrium` knows how costs are drawn; if not, it assumes U(0, 1)", UNTOLD, before=False
    )
    criterion_cost: float = _(0.0, "Dollars of cost that each criterion adds", UNTOLD, ge=0, le=1_000_000)
    criterion_days: Factor = _(0.0, "Days that each criterion adds, rounded down in sum", UNTOLD)
    pace_spread: Noise = _(0.3, "A bidder's pace is U(1 ± this)", UNTOLD)
    slots: Slots = _(
        2,
        "Jobs that a bidder can hold; one with none free is not asked",
        Told(
            "Bids",
            lambda s: (
                "A job holds one of your slots until it is done, and with none free you are not asked." + _slots(s)
            ),
            lambda s: s.can_be_busy,
            place=6,
        ),
    )
    load_slowdown: Factor = _(
        0.3,
        "Days grow by this share for each job held",
        Told(
            "Bids",
            "Each job held slows a new one by {load_slowdown:%}.",
            lambda s: s.load_slowdown and s.tasks > 1 and s.applies.eta,
        ),
    )
    effort_cost: Factor = _(
        0.6,
        "Cost is × (1 + this × effort²)",
        Told("Bids", "Cost is proportional to 1 + {effort_cost:g} × effort².", place=4),
    )
    effort_effect: Share = _(
        0.7,
        "Chance of failure is × (1 − this × effort × (2 − effort))",
        Told(
            "Bids",
            "The chance of failure is proportional to 1 − {effort_effect:g} × effort × (2 − effort).",
            lambda s: s.effort_effect and s.applies.failure,
            place=5,
        ),
    )
    failure_base: Share = _(
        0.58,
        "Failure = this − `failure_per_skill` × skill + `failure_per_difficulty` × difficulty",
        Told("Delivery", "Work always passes.", lambda s: not s.applies.failure, place=7),
    )
    failure_per_skill: Share = _(0.45, "See `failure_base`", UNTOLD)
    failure_per_difficulty: Share = _(0.2, "See `failure_base`", UNTOLD)

    scorer: ScorerField = _(
        SCORERS["market"], "A name from `bidarena list`; in code, also a function", Told("Award", "{formula}", place=2)
    )
    weights: Weights = _(
        Weights.model_construct(), "`price`, `eta`, `quality`, `risk`, for scorers that have weights", ELSEWHERE
    )
    payment: Literal["first_price", "second_score"] = _(
        "first_price",
        "What the winner is paid",
        Told(
            "Award",
            {
                "first_price": "The highest score wins, and is paid its price.",
                "second_score": "The highest score wins, and is paid the price at which it would have tied the"
                " runner-up, at most the reserve.",
            },
            place=1,
        ),
    )
    award: Literal["deterministic", "monte_carlo", "thompson"] = _(
        "deterministic",
        "What the scorer believes of a bid",
        Told(
            "Award", {"thompson": "It is moved by a random draw around your track record."}, lambda s: s.applies.record
        ),
    )
    samples: int = _(
        32,
        "Deliveries that `monte_carlo` simulates for each bid",
        Told(
            "Award",
            "The scorer sees the mean of {samples} deliveries simulated from your bid and your past punctuality.",
            lambda s: s.award == "monte_carlo" and (s.applies.record or s.applies.eta),
        ),
        ge=1,
        le=10_000,
    )
    trust: Share = _(
        0.3,
        "The scorer sees trust × claim + (1 − trust) × track record",
        Told(
            "Award",
            lambda s: (
                f"Judged confidence is {s.trust:g} × your confidence + {1 - s.trust:.6g} × track_record."
                if 0 < s.trust < 1
                else f"Judged confidence is your {'confidence' if s.trust else 'track_record'}."
            ),
            lambda s: (s.scorer.function or s.scorer.formula != LOWEST_PRICE) and not s.verified_effort,
            place=3,
        ),
    )
    bond: Factor = _(
        1.0,
        "Multiplies the forfeit that makes an honest claim the best one",
        Told(
            "Delivery",
            "A failed first delivery also forfeits a bond, a share of the budget set by your confidence: {forfeits}.",
            lambda s: s.bond_rate and s.applies.failure,
            place=6,
        ),
    )
    max_confidence: Share = _(0.99, "The highest claim", ELSEWHERE)
    mediator: Annotated[str | Hook, _taken_by(MEDIATOR), BY_NAME] = _(
        "lead",
        "Who makes the counteroffers: `lead`, `taskbounty`, a function or a model",
        Told("Negotiation", lambda s: "The mediator gives you your rank and " + _mediator_asks(s), lambda s: s.rounds),
    )
    max_concession: float = _(
        0.1,
        "The most that one round can take off a price",
        Told(
            "Negotiation",
            lambda s: (
                "In each you may take up to {max_concession:%} of the budget off your price"
                + (" and up to one day off your ETA, and change nothing else." if s.applies.eta else ".")
            ),
            lambda s: s.rounds,
            place=2,
        ),
        ge=0,
        le=2,
    )
    anchor_margin: Share = _(0.2, "The zero action's opening price is break-even + this", UNTOLD)
    anchor_cut: Share = _(0.07, "It opens this much higher, and goes this far under the last counteroffer", UNTOLD)
    anchor_slack: Share = _(0.1, "The zero action's ETA is the days needed × (1 + this)", UNTOLD)

    duration_noise: Noise = _(
        0.3,
        "Work takes the days needed × U(1 ± this)",
        Told(
            "Delivery",
            "Work takes your days_needed ± {duration_noise:%}.",
            lambda s: s.duration_noise and s.applies.eta and not s.outcomes,
            place=1,
        ),
    )
    usage_noise: Noise = _(
        0.0,
        "Work costs what was expected × U(1 ± this)",
        Told("Delivery", "It costs what you expected ± {usage_noise:%}.", place=2),
    )
    late_fee: Factor = _(
        0.1,
        "For each day past the ETA",
        Told("Delivery", "Each day past your ETA costs you {late_fee:%} of the budget.", place=3),
    )
    redo_cost: Factor = _(
        0.3,
        "A redo adds this share of the cost and the days",
        Told(
            "Delivery",
            "Work that fails is redone, for {redo_cost:%} more of your cost.",
            lambda s: s.applies.failure and not s.outcomes,
            place=4,
        ),
    )
    failed_payout: Share = _(
        0.3,
        "Share of the price paid for work that fails twice",
        Told(
            "Delivery",
            lambda s: (
                "If that fails too, you are paid {failed_payout:%} of the price"
                + (", and the runner-up may get the task." if s.reassign else ".")
            ),
            lambda s: s.applies.failure and not s.outcomes,
            place=5,
        ),
    )
    reassign: bool = _(True, "Work that fails twice goes once to the runner-up", ELSEWHERE)
    prior_record: float = _(0.75, "The track record at the start", UNTOLD, ge=0.01, le=0.99)
    prior_jobs: float = _(2.0, "How many jobs that start counts for", UNTOLD, ge=0.1, le=1000)
    portfolio: Share = _(0.7, "The portfolio score at the start", UNTOLD)
    portfolio_rate: Share = _(
        0.15,
        "It moves this far toward the share of criteria passed",
        Told(
            "Record",
            "Your track_record follows the share of your first deliveries that pass. Each job moves your portfolio"
            " {portfolio_rate:%} of the way to the share of criteria that it meets.",
            lambda s: s.applies.record and s.tasks > 1,
        ),
    )
    flag_tasks: int = _(
        2,
        "Tasks for which a late or twice-failed job leaves a risk flag",
        Told(
            "Record",
            lambda s: (
                "Being over {grace_days:# day} late, or "
                + ("never passing" if s.outcomes else "failing twice")
                + ", leaves a risk flag for the next {flag_tasks:# task}."
            ),
            lambda s: s.flag_tasks and s.applies.record and s.tasks > 1,
        ),
        ge=0,
        le=MAX_TASKS,
    )
    grace_days: float = _(1.0, "A job later than this earns the flag", ELSEWHERE, ge=0, le=1000)

    min_skill: Share = _(
        0.0,
        "Only bidders this skilled at the task hear of it",
        Told("Routing", "Only bidders with a skill of {min_skill:g} or more are asked."),
    )
    routing: Literal["auction", "direct", "auto"] = _(
        "auction",
        "Who is asked to bid",
        Told(
            "Routing",
            {
                "direct": "Unless it is high-risk, a task goes to the most skilled bidder at {posted:%} of the budget.",
                "auto": "Unless a task is high-risk, the most skilled bidder is asked first, on the fast path. It wins"
                " at once, at its own price, with a confidence of {fast_confidence:g} or more and a price of at most"
                " {posted:%} of the budget; otherwise its bid stands and the rest are asked.",
            },
        ),
    )
    posted_price: float = _(
        0.7, "Price of direct and fallback awards, and the fast path's ceiling", ELSEWHERE, ge=0, le=2
    )
    fast_confidence: Share = _(0.8, "The claim that the fast path needs", ELSEWHERE)
    high_risk: Share = _(0.0, "Share of tasks that force an auction", UNTOLD)
    ask_cost: Share = _(0.0, "What each bid asked for costs the client", UNTOLD)
    min_bids: int = _(
        1,
        "With fewer valid bids, the fallback applies",
        Told(
            "Routing",
            "With fewer than {min_bids:# valid bid}, there is no award.",
            lambda s: s.min_bids > 1 and s.fallback == "none",
        ),
        ge=1,
        le=MAX_BIDDERS,
    )
    fallback: Literal["none", "default", "round_robin"] = _(
        "none",
        "Who gets the task then",
        Told(
            "Routing",
            {
                choice: "With fewer than {min_bids:# valid bid}, the task goes to "
                + taker
                + ", on its bid or else at {posted:%} of the budget."
                for choice, taker in [("default", "a default bidder"), ("round_robin", "each bidder in turn")]
            },
        ),
    )
    default_bidder: int = _(0, "The seat of the `default` fallback", UNTOLD, ge=0)

    parts: Annotated[tuple[Parts, Parts], IsRange] = _(
        (1, 1),
        "Parts a task; with two or more a bid can plan a team",
        Told(
            "Teams",
            'For a task of several parts your plan may be "single", or, while partners are free, a "sequential" or'
            ' "parallel" team. You pay the partners, and the outcome counts as yours.',
            lambda s: s.has_teams,
        ),
    )
    partner_skill: Annotated[tuple[Share, Share], IsRange] = _(
        (0.75, 1.0), "Skill of the partner for each kind", UNTOLD
    )
    partner_rate: Annotated[tuple[Factor, Factor], IsRange] = _((0.3, 0.55), "Its price for a whole task", UNTOLD)
    partner_slots: int = _(2, "Jobs that a partner can hold", UNTOLD, ge=1, le=MAX_PARTNER_SLOTS)
    handover_gain: Share = _(0.5, "Share of failures that a sequential team avoids", UNTOLD)
    handover_delay: Factor = _(0.1, "A sequential team's days grow by this share", UNTOLD)
    parallel_overhead: Factor = _(0.5, "A parallel team needs days ÷ parts × (1 + this)", UNTOLD)

    cost_distribution: Distribution = _(
        (),
        "The cost level's quantiles or family, in place of `cost_base`, `cost_per_skill` and `cost_spread`",
        Told(
            "Bids",
            _cost_quantiles,
            lambda s: s.cost_distribution or any(p.cost_distribution for p in s.profiles),
            place=1,
        ),
        before=[],
    )
    fresh_costs: bool = _(
        False,
        "A cost level is drawn for each task, not once an episode",
        Told("Bids", "Each bidder's cost is drawn anew for each task.", place=1),
        before=False,
    )
    kind_spread: Noise = _(
        0.0,
        "Everyone's costs for one kind of task are × U(1 ± this), drawn once an episode",
        Told(
            "Bids",
            "For each kind of task, all bidders' own costs are × one factor, within 1 ± {kind_spread:g}.",
            place=1,
        ),
        before=0.0,
    )
    common_cost: Annotated[tuple[Factor, Factor], IsRange] = _(
        (0.0, 0.0),
        "A part of a task's cost that is the same for everyone",
        Told(
            "Bids",
            lambda s: fill(
                "Part of a task's cost is the same for everyone, and uniform from {low:%} to {high:%} of the budget.",
                low=s.common_cost[0],
                high=s.common_cost[1],
            ),
            lambda s: s.common_cost[1],
            place=1,
        ),
        before=[0.0, 0.0],
    )
    signal_noise: Share = _(
        0.0,
        "Each bidder's estimate of that part is off by U(± this)",
        Told(
            "Bids",
            "Nobody knows that part. Each bidder's cost and break_even hold its own estimate of it, which is off by"
            " up to {signal_noise:%} of the budget either way.",
            place=1,
        ),
        before=0.0,
    )
    cost_bias: Noise = _(
        0.0,
        "A bidder's estimate of its own cost is × U(1 ± this), drawn once an episode for each kind",
        Told(
            "Bids",
            "Your cost and break_even are estimates. For each kind of task they are always off by the same unknown"
            " share, up to {cost_bias:%} of the true cost either way, and only your own jobs show it.",
            place=1,
        ),
        before=0.0,
    )
    skill_bias: Share = _(
        0.0,
        "Its estimate of its own skill, and so of its chance, is off by U(± this), drawn in the same way",
        Told(
            "Bids",
            "Your skill and success_chance are estimates. For each kind of task your skill is always off by the same"
            " unknown amount, up to {skill_bias:g} either way.",
            place=1,
        ),
        before=0.0,
    )
    bid_cost: Share = _(
        0.0,
        "What making an opening bid costs the bidder, win or lose",
        Told(
            "Bids",
            "Making a bid costs you {bid_cost:%} of the budget, win or lose; break_even leaves that out.",
            place=1,
        ),
        before=0.0,
    )
    risk_aversion: Noise = _(
        0.0, "A task's reward is its profit to the power of 1 − this, with its sign", UNTOLD, before=0.0
    )
    attendance: float = _(
        1.0,
        "The chance that a bidder is there for a task",
        Told(
            "Bids",
            "Each bidder is there for a task with a chance of {attendance:%}; free_rivals is the share of your rivals"
            " that can bid.",
            lambda s: s.attendance < 1,
            place=1,
        ),
        before=1.0,
        gt=0,
        le=1,
    )
    verified_effort: bool = _(
        False,
        "Effort is a quality that the scorer sees, in place of the confidence",
        Told("Award", "The scorer checks your effort, and takes it as your judged confidence.", place=9),
        before=False,
    )
    disclosure: Literal["none", "price", "winner", "bids"] = _(
        "price",
        "What bidders learn after an award: nothing, the price, also the winner, or every bid",
        Told("Award", lambda s: f"Afterwards, {_DISCLOSED[s.disclosure]}.", lambda s: s.disclosure != "price", place=9),
        before="price",
    )
    hindsight: bool = _(
        False, "Show each bidder how its last task went, even where nothing is hidden from it", UNTOLD, before=False
    )
    own_seat: int = _(
        -1, "The seat of the policy that is trained or tested; −1 moves it on each episode", UNTOLD, before=-1, ge=-1
    )

    outcomes: Outcomes = _(
        Outcomes.model_construct(),
        "A CSV file of recorded runs, which sets the bidders and the tasks and replaces simulated work",
        Told("Delivery", _recorded, place=0),
        before={},
    )
    work: Annotated[str | Hook, _taken_by(WORK), BY_NAME] = _(
        "simulated",
        "What does an awarded job: the simulation, or a function",
        Told(
            "Delivery",
            "Your cost, days_needed and success_chance are only estimates, since the work is really done or judged.",
            lambda s: s.real_work,
            place=0,
        ),
        before="simulated",
    )
    referee: Annotated[str | Hook, _taken_by(REFEREE), BY_NAME] = _(
        "simulated", "What judges a delivery: the simulation, a function or a model", ELSEWHERE, before="simulated"
    )
    hook_timeout: float = _(
        600.0,
        "Seconds to wait for a `mediator`, `work` or `referee`; it is not stored, so a resume may change it",
        UNTOLD,
        gt=0,
        le=1_000_000,
        exclude=True,
    )
    talk: bool = _(
        False,
        "Bids can carry messages, and bidders hear the mediator's",
        Told(
            "Negotiation",
            f"With each bid you may send the mediator a message of up to {MAX_MESSAGE} characters, which it answers."
            " No message changes a score.",
            lambda s: s.talk and s.rounds,
        ),
        before=False,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.outcomes:
            self._check_outcomes()
        for name, value in self:
            if (
                name not in ("profiles", "task_list", "cost_distribution")
                and isinstance(value, tuple)
                and value[0] > value[1]
            ):
                raise InputError(f"{name} = {list(value)}: give the low end first")
        if self.payment == "second_score" and not self.weighted_scorer.slopes.price:
            raise InputError("payment second_score needs a scorer that weighs price: raise weights.price above 0")
        if self.bond_rate and self.max_confidence > 0.999:
            raise InputError("max_confidence = 1 would forfeit an infinite bond: lower it, or set bond = 0")
        if self.bond_rate > 1000:
            raise InputError("the scorer values confidence at over 1,000 budgets: raise weights.price, or set bond = 0")
        for name in ("min_bids", "default_bidder", "own_seat"):
            if getattr(self, name) > self.bidders - (name != "min_bids"):
                raise InputError(f"{name} = {getattr(self, name)} does not fit {self.bidders} bidders: lower it")
        if self.signal_noise and not self.common_cost[1]:
            raise InputError("signal_noise has no effect without a common_cost: set that too, or drop signal_noise")
        if self.risk_aversion and self.reward != "profit":
            raise InputError(f"risk_aversion applies to real profit, and reward is {self.reward}: drop one of them")
        if self.work == "simulated" and stored_name(self.referee).startswith("llm:"):
            raise InputError("a model can only referee a real deliverable: set work too")
        if (self.real_work or self.outcomes) and self.reward == "expected_profit":
            real = "outcomes" if self.outcomes else "work or referee"
            raise InputError(f"reward expected_profit knows only simulated deliveries: use profit with {real}")
        if self.parts[1] > self.kinds:
            raise InputError(f"parts = {list(self.parts)} needs as many kinds: raise kinds from {self.kinds}")
        if not self.episodes_that_fit:
            raise InputError("an episode's money could overflow its accounts: lower budget, tasks, late_fee or bond")
        self._check_listings()
        return self

    def _check_outcomes(self) -> None:
        for name, value in (self.outcomes.fixed | {"work": "simulated", "referee": "simulated"}).items():
            if getattr(self, name) != value:
                raise InputError(f"{name} cannot be set beside outcomes, whose recorded runs decide that: drop {name}")
        if self.tasks > (most := len(self.listed_tasks)):
            raise InputError(f"tasks = {self.tasks:,}, but outcomes has {most:,} and none is played twice: lower it")
        if self.base in SKILLS:
            raise InputError(f"{self.base} tests a skill on simulated work: drop outcomes, or start from market")

    def _check_listings(self) -> None:
        if (name := first_repeat(self.bidder_names)) is not None:
            raise InputError(f"duplicate bidder {name!r}: give each profile its own name")
        for index, profile in enumerate(self.profiles):
            if profile.skill is not None and len(profile.skill) not in (1, self.kinds):
                raise InputError(f"profiles[{index}].skill: give one number, or {self.kinds} for as many kinds")
        for index, task in enumerate(self.task_list):
            if (task.kind or 0) >= self.kinds or (task.parts or 1) > self.kinds:
                raise InputError(f"task_list[{index}] needs more kinds than {self.kinds}: raise kinds")
            if task.acceptance_criteria and task.criteria not in (None, len(task.acceptance_criteria)):
                raise InputError(f"task_list[{index}].criteria is not the number of its acceptance_criteria: drop it")

    @property
    def weighted_scorer(self) -> Scorer:
        return _weighted(self.scorer, self.weights)

    @property
    def bond_rate(self) -> float:
        """What a unit of claimed confidence buys in price, in budgets."""
        slopes = self.weighted_scorer.slopes
        return self.bond * self.trust * max(slopes.confidence, 0) / -slopes.price if slopes.price else 0.0

    @property
    def mean_budget(self) -> float:
        """Dollars. Rewards and reported profits are in this unit."""
        played = self.task_list[: self.tasks]
        return sum(task.budget or self.budget for task in played) / len(played) if played else self.budget

    @property
    def misjudged(self) -> bool:
        """Whether a bidder's estimates of itself can differ from the truth."""
        return bool(self.signal_noise or self.cost_bias or self.skill_bias or self.outcomes)

    @property
    def can_be_busy(self) -> bool:
        return self.tasks > 1 and not (self.outcomes and self.task_interval == NEVER_BUSY)

    @property
    def redo_share(self) -> float:
        """The share of failed deliveries that bidders expect to be redone."""
        return self.outcomes.grid.redo_share if self.outcomes else 1.0

    @property
    def hooks(self) -> list[Hook]:
        return [taker for role in ROLES if isinstance(taker := getattr(self, role), Hook)]

    @property
    def real_work(self) -> bool:
        """Whether a hook decides how deliveries turn out."""
        return isinstance(self.work, Hook) or isinstance(self.referee, Hook)

    @property
    def user_code(self) -> list[Any]:
        """The functions that a stored result depends on. A slow hook's answers are stored in its place."""
        return list(filter(None, [self.scorer.function, *(hook.function for hook in self.hooks if not hook.slow)]))

    @property
    def slow_hooks(self) -> list[Hook]:
        return [hook for hook in self.hooks if hook.slow]

    def most_calls(self, hook: Hook) -> int:
        """In an episode. A task's winner and its runner-up may each need a redo."""
        return self.tasks * (self.bidders * self.rounds if hook.role == MEDIATOR else 2 + 2 * self.reassign)

    def check_simulated(self, purpose: str) -> None:
        for hook in self.slow_hooks:
            raise InputError(
                f"{purpose} would call {hook} millions of times: record its runs and play them with outcomes=FILE.csv,"
                " or give a quick function marked by bidarena.batched"
            )

    @property
    def has_expected_profit(self) -> bool:
        """Whether `expected_profit` has the mean that `profit` has, and so can stand in for it with less noise."""
        return not (self.risk_aversion or self.real_work or self.outcomes)

    @property
    def shows_rivals(self) -> bool:
        return self.disclosure in ("winner", "bids")

    @property
    def shows_last_task(self) -> bool:
        return self.hindsight or self.misjudged or self.shows_rivals

    def seat_turns(self, episodes: Any) -> Any:
        """For `rotate_seats`: the policy's seat in each episode, plus the bidders for each lap of the table."""
        return episodes if self.own_seat < 0 else episodes * self.bidders + self.own_seat

    @property
    def has_teams(self) -> bool:
        return self.parts[1] > 1 or any((task.parts or 1) > 1 for task in self.task_list)

    @property
    def applies(self) -> Applies:
        slopes = self.weighted_scorer.slopes
        unknown_scorer = self.scorer.function is not None  # its slopes at one bid do not show all that it reads
        failure = bool(self.failure_base + self.failure_per_difficulty or self.outcomes)
        reads_confidence = bool(unknown_scorer or (slopes.confidence and not self.verified_effort))
        return Applies(
            failure=failure,
            eta=bool(unknown_scorer or slopes.eta or self.late_fee or self.flag_tasks or self.mediator == "taskbounty"),
            confidence=bool(reads_confidence and self.trust) or self.routing == "auto",
            effort=bool(self.effort_cost or self.verified_effort or (failure and self.effort_effect)),
            record=reads_confidence or bool(slopes.portfolio or slopes.risk_flags) or self.scorer.formula == AGORA,
            teams=self.has_teams,
        )

    @property
    def steps_per_task(self) -> int:
        return (self.routing == "auto") + 1 + self.rounds

    @property
    def episode_steps(self) -> int:
        return self.tasks * self.steps_per_task

    @property
    def episodes_that_fit(self) -> int:
        """How many episodes one account can add up, whatever the bids and the luck."""
        tasks, profiles = self.listed_tasks, self.profiles
        budget = max([self.budget * MOST_NOISE, *(task.budget or 0 for task in tasks)])

        days = MAX_DAYS if self.outcomes else self.days[1]
        days = max([days, *(task.days or 0 for task in tasks), *(each.days or 0 for each in profiles)])
        days = days * max([MOST_NOISE, *(each.pace or 0 for each in profiles)]) + self.criterion_days * MAX_CRITERIA
        days *= (
            (1 + self.load_slowdown * MAX_SLOTS) * (1 + max(self.handover_delay, self.parallel_overhead)) * MOST_NOISE
        )

        level = max([self.cost_base + self.cost_per_skill + self.cost_spread, *self.cost_distribution])
        level = max([level, *(cost for each in profiles for cost in each.cost_distribution or ())])
        cost = (level * (1 + self.kind_spread) + self.common_cost[1] + self.partner_rate[1]) * budget
        cost += max([0, *(each.cost or 0 for each in profiles), *self.outcomes.cost_usd])
        cost += self.criterion_cost * MAX_CRITERIA
        cost *= (1 + self.effort_cost) * (1 + self.redo_cost) * MOST_NOISE**2

        job = cost + budget * (self.reserve + self.late_fee * days + self.bond_rate * MOST_FORFEIT)
        job += budget * (self.failure_cost + (self.day_cost * (1 + self.redo_cost) + self.late_cost) * days)
        task = 2 * job + budget * (
            self.client_value + (self.ask_cost + self.bid_cost) * self.bidders
        )  # with the runner-up
        return int(MAX_CENTS // (100 * task * self.tasks))

    @property
    def bidder_names(self) -> list[str]:
        if self.outcomes:
            return list(self.outcomes.grid.bidders)
        names = [profile.name for profile in self.profiles] + [None] * self.bidders
        return [names[seat] or f"bidder_{seat}" for seat in range(self.bidders)]

    @property
    def listed_tasks(self) -> tuple[ListedTask, ...]:
        return self.outcomes.listed_tasks if self.outcomes else self.task_list

    def listed_task(self, place: int) -> ListedTask | None:
        """`place` is a view's `listed`."""
        return listed[place % len(listed)] if (listed := self.listed_tasks) else None

    def to_dict(self) -> dict[str, Any]:
        """Every field, as JSON values that `make_scenario` takes back. A user's code appears by its name alone."""
        return self.model_dump(mode="json", exclude_none=True)


BEFORE: dict[str, Any] = {
    name: field.json_schema_extra["before"]
    for name, field in Scenario.model_fields.items()
    if isinstance(field.json_schema_extra, dict)
}
TOLD: dict[str, Told | str] = {
    name: told
    for name, field in Scenario.model_fields.items()
    for told in field.metadata
    if isinstance(told, Told | str)
}
_weighted = functools.lru_cache(maxsize=256)(Scorer.weighted)
