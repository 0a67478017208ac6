"""The table of a scenario's fields: every constant of the game, once. The defaults are `market`."""

import functools
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, PlainSerializer, PlainValidator

from bidarena.base.inputs import Input
from bidarena.envs.engine.state import MAX_BIDDERS, MAX_KINDS, MAX_PARTNER_SLOTS
from bidarena.envs.roles.exchanges import MEDIATOR, REFEREE, WORK, Role
from bidarena.envs.roles.hook import Hook, make_hook, stored_name
from bidarena.envs.scenarios.distributions import Distribution
from bidarena.envs.scenarios.listings import Budget, Criteria, Days, IsRange, ListedTask, Profile, Share, Slots
from bidarena.envs.scenarios.outcomes import Outcomes
from bidarena.scoring.scorer import SCORERS, Scorer, Weights, make_scorer

MAX_TASKS, MAX_ROUNDS = 100_000, 100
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


def _(default: Any, description: str, before: Any = None, **limits: Any) -> Any:
    """A field that is newer than some stored files gives, as `before`, the value that their games were played with."""
    extra = None if before is None else {"before": before}
    return Field(default, description=description, json_schema_extra=extra, **limits)


class Fields(Input):
    """Each field alone, in the units that `Scenario` gives. `policies/llm/sentences.py` puts them into words."""

    name: str = _("market", "Shown in reports", max_length=200)
    summary: str = _("Bid, negotiate, deliver: the default game", "Shown by `list`", max_length=2000)
    base: Literal[BuiltIn, OfSkill] = _(
        "market", "The scenario that a file starts from; baselines use the parameters tuned for it"
    )
    bidders: int = _(5, "Seats", ge=2, le=MAX_BIDDERS)
    tasks: int = _(12, "Tasks an episode", ge=1, le=MAX_TASKS)
    rounds: int = _(2, "Negotiation rounds after the opening bid", ge=0, le=MAX_ROUNDS)
    reward: Literal["profit", "expected_profit", "win", "score"] = _("profit", "What `step` returns")
    profiles: tuple[Profile, ...] = _((), "Fixed bidders, from seat 0; other seats are drawn", max_length=MAX_BIDDERS)
    task_list: tuple[ListedTask, ...] = _((), "Fixed tasks, in order and repeated if too few", max_length=MAX_TASKS)
    budget: Budget = _(250.0, "Mean budget, in dollars")
    budget_spread: Noise = _(0.4, "A task's budget is the mean × U(1 ± this)")
    kinds: int = _(3, "Kinds of task", ge=1, le=MAX_KINDS)
    criteria: Annotated[tuple[Criteria, Criteria], IsRange] = _((2, 6), "Acceptance criteria a task")
    difficulty: Annotated[tuple[Share, Share], IsRange] = _((0.0, 1.0), "A task's difficulty")
    days: Annotated[tuple[Days, Days], IsRange] = _((2.0, 5.0), "A task's days of work at a pace of 1")
    deadline: float = _(2.5, "The longest valid ETA, × the task's days", ge=1, le=10)
    task_interval: float = _(2.0, "Days between tasks, in whole tenths", ge=0, le=1000)
    client_value: Factor = _(1.5, "What finished work is worth to the client")
    day_cost: Factor = _(0.045, "What each day of waiting for the work costs the client", before=0.0)
    late_cost: Factor = _(0.05, "What a day past the ETA costs it, beyond what the late fee makes good", before=0.0)
    failure_cost: Factor = _(1.1, "What a failed first delivery costs it", before=0.0)
    penalty_income: bool = _(False, "Count late fees and forfeited bonds as the client's gain", before=True)
    reserve: float = _(1.0, "The highest valid price", gt=0, le=2)
    skill: Annotated[tuple[Share, Share], IsRange] = _((0.3, 0.95), "A bidder's general skill")
    skill_spread: Share = _(0.2, "Its skill for one kind is that + U(± this)")
    cost_base: Factor = _(0.12, "Cost level = this + `cost_per_skill` × skill + U(0, `cost_spread`)")
    cost_per_skill: Factor = _(0.22, "See `cost_base`")
    cost_spread: Factor = _(0.1, "See `cost_base`")
    cost_noise: Noise = _(0.3, "A task's cost is the level × U(1 ± this)")
    known_costs: bool = _(True, "`equilibrium` knows how costs are drawn; if not, it assumes U(0, 1)", before=False)
    criterion_cost: float = _(0.0, "Dollars of cost that each criterion adds", ge=0, le=1_000_000)
    criterion_days: Factor = _(0.0, "Days that each criterion adds, rounded down in sum")
    pace_spread: Noise = _(0.3, "A bidder's pace is U(1 ± this)")
    slots: Slots = _(2, "Jobs that a bidder can hold; one with none free is not asked")
    load_slowdown: Factor = _(0.3, "Days grow by this share for each job held")
    effort_cost: Factor = _(0.6, "Cost is × (1 + this × effort²)")
    effort_effect: Share = _(0.7, "Chance of failure is × (1 − this × effort × (2 − effort))")
    failure_base: Share = _(
        0.58, "Failure = this − `failure_per_skill` × skill + `failure_per_difficulty` × difficulty"
    )
    failure_per_skill: Share = _(0.45, "See `failure_base`")
    failure_per_difficulty: Share = _(0.2, "See `failure_base`")
    scorer: ScorerField = _(SCORERS["market"], "A name from `bidarena list`; in code, also a function")
    weights: Weights = _(Weights.model_construct(), "`price`, `eta`, `quality`, `risk`, for scorers that have weights")
    payment: Literal["first_price", "second_score"] = _("first_price", "What the winner is paid")
    award: Literal["deterministic", "monte_carlo", "thompson"] = _("deterministic", "What the scorer believes of a bid")
    samples: int = _(32, "Deliveries that `monte_carlo` simulates for each bid", ge=1, le=10_000)
    trust: Share = _(0.3, "The scorer sees trust × claim + (1 − trust) × track record")
    bond: Factor = _(1.0, "Multiplies the forfeit that makes an honest claim the best one")
    max_confidence: Share = _(0.99, "The highest claim")
    mediator: Annotated[str | Hook, _taken_by(MEDIATOR), BY_NAME] = _(
        "lead", "Who makes the counteroffers: `lead`, `taskbounty`, a function or a model"
    )
    max_concession: float = _(0.1, "The most that one round can take off a price", ge=0, le=2)
    anchor_margin: Share = _(0.2, "The zero action's opening price is break-even + this")
    anchor_cut: Share = _(0.07, "It opens this much higher, and goes this far under the last counteroffer")
    anchor_slack: Share = _(0.1, "The zero action's ETA is the days needed × (1 + this)")
    duration_noise: Noise = _(0.3, "Work takes the days needed × U(1 ± this)")
    usage_noise: Noise = _(0.0, "Work costs what was expected × U(1 ± this)")
    late_fee: Factor = _(0.1, "For each day past the ETA")
    redo_cost: Factor = _(0.3, "A redo adds this share of the cost and the days")
    failed_payout: Share = _(0.3, "Share of the price paid for work that fails twice")
    reassign: bool = _(True, "Work that fails twice goes once to the runner-up")
    prior_record: float = _(0.75, "The track record at the start", ge=0.01, le=0.99)
    prior_jobs: float = _(2.0, "How many jobs that start counts for", ge=0.1, le=1000)
    portfolio: Share = _(0.7, "The portfolio score at the start")
    portfolio_rate: Share = _(0.15, "It moves this far toward the share of criteria passed")
    flag_tasks: int = _(2, "Tasks for which a late or twice-failed job leaves a risk flag", ge=0, le=MAX_TASKS)
    grace_days: float = _(1.0, "A job later than this earns the flag", ge=0, le=1000)
    min_skill: Share = _(0.0, "Only bidders this skilled at the task hear of it")
    routing: Literal["auction", "direct", "auto"] = _("auction", "Who is asked to bid")
    posted_price: float = _(0.7, "Price of direct and fallback awards, and the fast path's ceiling", ge=0, le=2)
    fast_confidence: Share = _(0.8, "The claim that the fast path needs")
    high_risk: Share = _(0.0, "Share of tasks that force an auction")
    ask_cost: Share = _(0.0, "What each bid asked for costs the client")
    min_bids: int = _(1, "With fewer valid bids, the fallback applies", ge=1, le=MAX_BIDDERS)
    fallback: Literal["none", "default", "round_robin"] = _("none", "Who gets the task then")
    default_bidder: int = _(0, "The seat of the `default` fallback", ge=0)
    parts: Annotated[tuple[Parts, Parts], IsRange] = _((1, 1), "Parts a task; with two or more a bid can plan a team")
    partner_skill: Annotated[tuple[Share, Share], IsRange] = _((0.75, 1.0), "Skill of the partner for each kind")
    partner_rate: Annotated[tuple[Factor, Factor], IsRange] = _((0.3, 0.55), "Its price for a whole task")
    partner_slots: int = _(2, "Jobs that a partner can hold", ge=1, le=MAX_PARTNER_SLOTS)
    handover_gain: Share = _(0.5, "Share of failures that a sequential team avoids")
    handover_delay: Factor = _(0.1, "A sequential team's days grow by this share")
    parallel_overhead: Factor = _(0.5, "A parallel team needs days ÷ parts × (1 + this)")
    cost_distribution: Distribution = _(
        (),
        "The cost level's quantiles or family, in place of `cost_base`, `cost_per_skill` and `cost_spread`",
        before=[],
    )
    fresh_costs: bool = _(False, "A cost level is drawn for each task, not once an episode", before=False)
    kind_spread: Noise = _(
        0.0, "Everyone's costs for one kind of task are × U(1 ± this), drawn once an episode", before=0.0
    )
    common_cost: Annotated[tuple[Factor, Factor], IsRange] = _(
        (0.0, 0.0), "A part of a task's cost that is the same for everyone", before=[0.0, 0.0]
    )
    signal_noise: Share = _(0.0, "Each bidder's estimate of that part is off by U(± this)", before=0.0)
    cost_bias: Noise = _(
        0.0, "A bidder's estimate of its own cost is × U(1 ± this), drawn once an episode for each kind", before=0.0
    )
    skill_bias: Share = _(
        0.0,
        "Its estimate of its own skill, and so of its chance, is off by U(± this), drawn in the same way",
        before=0.0,
    )
    bid_cost: Share = _(0.0, "What making an opening bid costs the bidder, win or lose", before=0.0)
    risk_aversion: Noise = _(0.0, "A task's reward is its profit to the power of 1 − this, with its sign", before=0.0)
    attendance: float = _(1.0, "The chance that a bidder is there for a task", before=1.0, gt=0, le=1)
    verified_effort: bool = _(
        False, "Effort is a quality that the scorer sees, in place of the confidence", before=False
    )
    disclosure: Literal["none", "price", "winner", "bids"] = _(
        "price", "What bidders learn after an award: nothing, the price, also the winner, or every bid", before="price"
    )
    hindsight: bool = _(
        False, "Show each bidder how its last task went, even where nothing is hidden from it", before=False
    )
    own_seat: int = _(
        -1, "The seat of the policy that is trained or tested; −1 moves it on each episode", before=-1, ge=-1
    )
    outcomes: Outcomes = _(
        Outcomes.model_construct(),
        "A CSV file of recorded runs, which sets the bidders and the tasks and replaces simulated work",
        before={},
    )
    work: Annotated[str | Hook, _taken_by(WORK), BY_NAME] = _(
        "simulated", "What does an awarded job: the simulation, or a function", before="simulated"
    )
    referee: Annotated[str | Hook, _taken_by(REFEREE), BY_NAME] = _(
        "simulated", "What judges a delivery: the simulation, a function or a model", before="simulated"
    )
    hook_timeout: float = _(
        600.0,
        "Seconds to wait for a `mediator`, `work` or `referee`; it is not stored, so a resume may change it",
        gt=0,
        le=1_000_000,
        exclude=True,
    )
    talk: bool = _(False, "Bids can carry messages, and bidders hear the mediator's", before=False)


BEFORE: dict[str, Any] = {
    name: field.json_schema_extra["before"]
    for name, field in Fields.model_fields.items()
    if isinstance(field.json_schema_extra, dict)
}
