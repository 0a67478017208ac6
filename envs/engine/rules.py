"""A scenario as compiled code sees it. Its numbers, ranges and choices come from `Scenario` by themselves.

A choice is a flag for each of its values, so a rule reads `if rules.payment.second_score`.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from bidarena.base.compiled import Cents, record
from bidarena.envs.engine.state import FLAGS, MAX_KINDS
from bidarena.envs.scenario import Scenario
from bidarena.envs.scenarios.distributions import MAX_QUANTILES
from bidarena.envs.scenarios.listings import ListedTask, Profile
from bidarena.scoring.entry import Formula

DRAWN = -1


class Rules(Formula):
    """The scenario's fields by their own names, and what follows from them."""

    mean_budget: float  # cents
    shared_costs: bool  # costs move together, by kind or by a common part
    misjudged: bool
    recorded: bool  # deliveries are the runs of `outcomes`
    redo_share: float  # of failed deliveries, those that bidders expect to be redone
    taskbounty_mediator: bool
    fair_share: float  # 1 ÷ bidders
    rival_share: float  # 1 ÷ rivals
    confidence_worth: float  # budgets of price that the scorer trades for a unit of judged confidence,
    portfolio_worth: float  # for a unit of portfolio score,
    flag_worth: float  # for a risk flag,
    eta_worth: float  # and for an ETA of one deadline
    forfeit: Annotated[list[float], ("f8", 1001)]  # budgets, by the claim in thousandths

    if TYPE_CHECKING:

        def __getattr__(self, field: str) -> Any: ...


class PackedProfile:
    """A seat's `Profile`. A negative value is drawn."""

    skill: float  # the mean of `skills`
    skills: Annotated[list[float], ("f8", MAX_KINDS)]
    cost: float  # cents
    steps: int  # between its quantiles of the cost level; 0 without any
    quantiles: Annotated[list[float], ("f8", MAX_QUANTILES)]
    days: float
    pace: float
    portfolio: float
    slots: int
    marks: int
    other_flags: int


class PackedTask:
    """A `ListedTask`. A negative value is drawn."""

    budget: Cents
    kind: int
    parts: int
    criteria: int
    high_risk: int
    difficulty: float
    days: float
    deadline: float


def _hint(kind: Any) -> Any:
    """How compiled code holds a scenario's field of this kind; None for text and tables."""
    if get_origin(kind) is Literal:
        return dict.fromkeys(get_args(kind), bool)
    if get_origin(kind) is tuple and ... not in get_args(kind):
        return Annotated[list[float], ("f8", len(get_args(kind)))]
    return kind if kind in (int, float, bool) else None


_FIELDS = {
    name: hint for name, field in Scenario.model_fields.items() if name != "base" and (hint := _hint(field.annotation))
}
_RULES = record(get_type_hints(Rules, include_extras=True) | _FIELDS)
_PROFILE, _TASK = record(PackedProfile), record(PackedTask)


def pack_rules(scenario: Scenario) -> NDArray[Any]:
    """An array of one record."""
    table = np.zeros(1, _RULES)
    rules = table[0]
    for name, hint in _FIELDS.items():
        if isinstance(hint, dict):
            rules[name][getattr(scenario, name)] = True
        else:
            rules[name] = getattr(scenario, name)
    scorer = scenario.weighted_scorer
    scorer.fill(rules)
    rules.max_confidence = math.floor(scenario.max_confidence * 1000 + 1e-9) / 1000
    rules.shared_costs = bool(scenario.kind_spread or scenario.common_cost[1])
    rules.misjudged, rules.taskbounty_mediator = scenario.misjudged, scenario.mediator == "taskbounty"
    rules.trust = 1.0 if scenario.verified_effort else scenario.trust  # a record says nothing of verified effort
    rules.mean_budget = 100 * scenario.mean_budget
    rules.fair_share, rules.rival_share = 1 / scenario.bidders, 1 / (scenario.bidders - 1)
    slopes = scorer.slopes
    if slopes.price:
        rules.confidence_worth, rules.portfolio_worth, rules.flag_worth, rules.eta_worth = (
            np.array([slopes.confidence, slopes.portfolio, slopes.risk_flags, slopes.eta]) / -slopes.price
        )
    rules.recorded, rules.redo_share = bool(scenario.outcomes), scenario.redo_share
    rules.redo_cost *= rules.redo_share
    rules.forfeit = scenario.bond_rate * _unit_forfeits(scenario.failed_payout, scenario.redo_share)
    return table


@functools.lru_cache(maxsize=16)
def _unit_forfeits(failed_payout: float, redo_share: float) -> NDArray[np.float64]:
    """The forfeit at a rate of 1, for each claim in thousandths.

    A bidder with chance p expects to collect 1 − withheld × (1 − p)² of its price, so that is what a unit of claim
    gains it. At claim = p the gain equals (1 − p) × this curve's slope, which makes the true chance the best claim.
    Where there is no redo, 1 − p takes the place of its square.
    """
    twice, once = (1 - failed_payout) * redo_share, (1 - failed_payout) * (1 - redo_share)
    doubts = [max(1000 - claim, 1) / 1000 for claim in range(1001)]
    # Rounded, so that no maths library's last bit shows.
    return np.array([round(-math.log(d) - twice / 2 * (1 - d * d) - once * (1 - d), 9) for d in doubts])


def pack_profiles(scenario: Scenario) -> NDArray[Any]:
    """A record for each seat."""
    table = np.full(scenario.bidders, DRAWN, _PROFILE)
    table["marks"] = table["other_flags"] = 0
    for packed, own in itertools.zip_longest(
        table, (each.cost_distribution for each in scenario.profiles[: len(table)])
    ):
        quantiles = own or scenario.cost_distribution
        packed.steps, packed.quantiles[: len(quantiles)] = max(len(quantiles) - 1, 0), quantiles
    for packed, profile in zip(table, scenario.profiles, strict=False):
        _fill(packed, profile, cost=_cents(profile.cost), skill=None)
        if profile.skill is not None:
            packed.skills[: scenario.kinds] = profile.skill
            packed.skill = math.fsum(profile.skill) / len(profile.skill)
        packed.marks = sum(1 << bit for bit, name in enumerate(FLAGS) if name in profile.risk_flags)
        packed.other_flags = len(set(profile.risk_flags) - set(FLAGS))
    return table


def pack_tasks(tasks: Sequence[ListedTask]) -> NDArray[Any]:
    """A record for each listed task, or a single one that is all drawn."""
    table = np.full(max(len(tasks), 1), DRAWN, _TASK)
    for packed, task in zip(table, tasks, strict=False):
        criteria = len(task.acceptance_criteria) or task.criteria
        _fill(packed, task, budget=_cents(task.budget), criteria=criteria, deadline=task.deadline_days)
    return table


def _fill(packed: Any, listing: Profile | ListedTask, **converted: Any) -> None:
    for name, value in (dict(listing) | converted).items():
        if value is not None and name in packed.dtype.names:
            packed[name] = value


def _cents(dollars: float | None) -> int | None:
    return None if dollars is None else round(dollars * 100)
