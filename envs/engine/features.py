"""The one table of what a bidder knows, from which come the observation, its space, `view`, the docs and prompts."""

import functools
from typing import Annotated, Any, NamedTuple, get_type_hints

from bidarena.base.compiled import record
from bidarena.envs.engine.state import MAX_BIDDERS, MAX_KINDS
from bidarena.envs.scenario import Scenario

CAP = 4.0
"""No observed value is further from zero. A `view` is not capped."""
DAYS_UNIT, CRITERIA_UNIT, FLAGS_UNIT = 10.0, 10.0, 4.0


class Feature(NamedTuple):
    unit: str  # in a view
    scale: str  # what an observation divides it by
    meaning: str
    low: float = 0.0
    high: float = 1.0


def flag(meaning: str) -> Feature:
    return Feature("flag", "", meaning)


def share(meaning: str) -> Feature:
    return Feature("share", "", meaning)


def money(meaning: str, low: float = 0.0) -> Feature:
    return Feature("dollars", "budget", meaning, low, CAP)


def days(meaning: str) -> Feature:
    return Feature("days", "deadline", meaning, high=CAP)


def count(scale: str, meaning: str, high: float = 1.0) -> Feature:
    return Feature("count", scale, meaning, high=high)


class Observed:
    asked: Annotated[bool, flag("The bidder has a decision now; otherwise its action is ignored")]
    opening: Annotated[bool, flag("This step takes opening bids")]
    fast_path: Annotated[bool, flag("Only the best match is asked on this step")]
    round: Annotated[int, count("rounds", "The negotiation round, from 1; 0 at the opening")]
    tasks_left: Annotated[int, count("tasks", "Tasks still to award, this one included")]
    fair_share: Annotated[float, share("1 ÷ the number of bidders")]

    budget: Annotated[float, Feature("dollars", "mean budget", "The task's budget", high=CAP)]
    reserve: Annotated[float, money("The highest valid price")]
    day_worth: Annotated[float, money("The price that the scorer trades for one day off the ETA", -CAP)]
    criteria: Annotated[int, count(f"{CRITERIA_UNIT:g}", "Acceptance criteria", CAP)]
    difficulty: Annotated[float, share("The task's difficulty")]
    deadline_days: Annotated[float, Feature("days", f"{DAYS_UNIT:g}", "The longest valid ETA", high=CAP)]

    cost: Annotated[float, money("Own cost, alone and at the default effort")]
    break_even: Annotated[float, money("The price that covers that cost and the expected redo, bond and late fee")]
    days_needed: Annotated[float, days("Own days for the work, at the present load")]
    success_chance: Annotated[float, share("Own chance that a delivery passes, at the default effort")]
    skill: Annotated[float, share("Own skill at this task")]

    capacity: Annotated[float, share("The free share of own slots")]
    portfolio: Annotated[float, share("Own portfolio score")]
    track_record: Annotated[float, share("Own share of jobs accepted, from a prior")]
    risk_flags: Annotated[int, count(f"{FLAGS_UNIT:g}", "Own risk flags", CAP)]
    wins: Annotated[int, count("tasks", "Tasks won so far")]
    reputation: Annotated[float, money("What own record is worth to the scorer, against a newcomer's", -CAP)]
    rival_reputation: Annotated[float, money("The best such value among rivals with a free slot", -CAP)]
    free_rivals: Annotated[float, share("The share of rivals with a free slot")]

    price: Annotated[float, money("The standing bid's price; this and the next seven are 0 without one")]
    eta_days: Annotated[float, days("Its ETA")]
    confidence: Annotated[float, share("Its claim")]
    effort: Annotated[float, share("Its effort")]
    bid_break_even: Annotated[float, money("The break-even price on its terms")]
    rank: Annotated[int, count("bidders", "Its rank, from 1, in a negotiation round")]
    leading: Annotated[bool, flag("That rank is 1")]
    counteroffer: Annotated[float, money("The price that the mediator asks for")]

    won_last: Annotated[bool, flag("The bidder won the last task")]
    last_price: Annotated[float, Feature("share", "", "The last award's price ÷ its budget; 0 if none", high=2.0)]

    team_cost: Annotated[float, money("Cost with a team; this and the next four are 0 if none can be planned")]
    sequential_chance: Annotated[float, share("Chance of success with a sequential team")]
    sequential_days: Annotated[float, days("Days needed with it")]
    parallel_chance: Annotated[float, share("Chance of success with a parallel team")]
    parallel_days: Annotated[float, days("Days needed with it")]


class Hindsight:
    """What follows those in a scenario that shows the last task. In any other, a view holds 0 for all but `kind`."""

    kind: Annotated[int, count(f"{MAX_KINDS}", "The task's kind, from 0")]
    last_kind: Annotated[int, count(f"{MAX_KINDS}", "The last task's kind")]
    last_bid: Annotated[float, Feature("share", "", "Own final price for it ÷ its budget; 0 without a bid", high=2.0)]
    last_estimate: Annotated[float, Feature("share", "", "Own estimated cost for it ÷ its budget", high=CAP)]
    worked_last: Annotated[bool, flag("The bidder did a job on it; otherwise the next two are 0")]
    last_cost_error: Annotated[float, Feature("share", "", "That job's real cost ÷ its estimate, less 1", -1.0, CAP)]
    last_chance_error: Annotated[
        float, Feature("share", "", "1 if it passed and 0 if not, less its estimated chance", -1.0)
    ]


class RivalFeatures:
    """What follows for each rival, from the next seat on, where the winner is disclosed."""

    free: Annotated[bool, flag("It can bid for this task")]
    reputation: Annotated[float, money("What its record is worth to the scorer", -CAP)]
    wins: Annotated[int, count("tasks", "Tasks that it has won")]
    won_last: Annotated[bool, flag("It won the last task")]
    last_bid: Annotated[
        float, Feature("share", "", "Its final price for that ÷ the budget, if bids are disclosed", high=2.0)
    ]


class Known(Observed, Hindsight):
    """What a `view` adds: public or own facts that a network has little use for."""

    task: Annotated[int, count("", "The task's number, from 0")]
    rounds_left: Annotated[int, count("", "Negotiation rounds after this step")]
    parts: Annotated[int, count("", "The task's parts")]
    high_risk: Annotated[bool, flag("The task is marked high-risk")]
    lowest_price: Annotated[float, money("The least that the price can be on this step")]
    counter_eta_days: Annotated[float, days("The ETA that the mediator asks for")]
    plan: Annotated[int, count("", "The standing bid's plan: 0 single, 1 sequential, 2 parallel")]
    losses: Annotated[int, count("", "Tasks bid for and lost so far")]
    last_profit: Annotated[float, money("Own profit from the last task", -CAP)]
    episode_luck: Annotated[int, count("", "A random number for this seat and episode")]
    luck: Annotated[int, count("", "A random number for this seat and step")]
    listed: Annotated[int, count("", "The task's place in `scenario.listed_tasks`; 0 if there are none")]


def _features(block: type) -> dict[str, Feature]:
    return {name: hint.__metadata__[0] for name, hint in get_type_hints(block, include_extras=True).items()}


def _layout(names: Any) -> Any:
    return record(dict.fromkeys(names, Annotated[float, "f4"]), packed=False)


# A view keeps the order in which its fields were released, with later ones at its end.
_LATER = [*(name for name in Hindsight.__annotations__ if name != "kind"), "listed"]
_ORDER = [*Observed.__annotations__, "task", "rounds_left", "kind", *list(Known.__annotations__)[2:-1], *_LATER]
_KNOWN, _KINDS = _features(Known), get_type_hints(Known)
FEATURES = {name: _KNOWN[name] for name in _ORDER}
RIVAL_FEATURES = _features(RivalFeatures)
OBSERVED, HINDSIGHT = tuple(Observed.__annotations__), tuple(Hindsight.__annotations__)
OBSERVATION, HINDSIGHT_ROW, RIVAL_ROW = map(_layout, (OBSERVED, HINDSIGHT, RIVAL_FEATURES))
VIEW = record({name: _KINDS[name] for name in FEATURES}, packed=False)
RIVAL_VIEW = record(get_type_hints(RivalFeatures), packed=False)
DOLLAR_WORDS = tuple(VIEW.fields[name][1] // 8 for name, each in FEATURES.items() if each.unit == "dollars")  # type: ignore[index]


def observed_in(scenario: Scenario) -> tuple[str, ...]:
    """The names of a scenario's observed features, in order. Each is a start of `every_observed()`."""
    blocks = (
        len(HINDSIGHT) * scenario.shows_last_task + len(RIVAL_FEATURES) * (scenario.bidders - 1) * scenario.shows_rivals
    )
    return tuple(every_observed())[: len(OBSERVED) + blocks] if blocks else OBSERVED


@functools.cache
def every_observed() -> dict[str, Feature]:
    rivals = {f"rival_{place}_{name}": each for place in range(1, MAX_BIDDERS) for name, each in RIVAL_FEATURES.items()}
    return {name: FEATURES[name] for name in (*OBSERVED, *HINDSIGHT)} | rivals
