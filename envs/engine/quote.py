"""What a job would mean for a bidder: its cost, days and chance, and the price at which it breaks even."""

from typing import NamedTuple

import numpy as np

from bidarena.base.compiled import rule
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.state import DEFAULT_EFFORT, MAX_FAILURE, MIN_DAYS, SEQUENTIAL, SINGLE, Ability, PublicMarket
from bidarena.scoring.formulas import clamp


class Quote(NamedTuple):
    cost: float
    chance: float  # that one delivery passes
    days: float


@rule
def tenths(days: float) -> float:
    return max(np.rint(days * 10) / 10, MIN_DAYS)


@rule
def thousandths(share: float) -> float:
    return np.rint(share * 1000) / 1000


@rule
def failure_chance(rules: Rules, skill: float, difficulty: float) -> float:
    """At no effort."""
    chance = rules.failure_base - rules.failure_per_skill * skill + rules.failure_per_difficulty * difficulty
    return clamp(chance, 0.0, MAX_FAILURE)


@rule
def cost_factor(rules: Rules, effort: float) -> float:
    return 1 + rules.effort_cost * effort * effort


@rule
def failure_factor(rules: Rules, effort: float) -> float:
    return 1 - rules.effort_effect * effort * (2 - effort)


@rule
def quote(rules: Rules, market: PublicMarket, ability: Ability, effort: float, plan: int) -> Quote:
    """Cost in cents. In a team the bidder does the first part, and a partner each of the others."""
    cost, failure, days = ability.cost, ability.failure, ability.days
    if plan != SINGLE:
        cost = cost / market.parts + market.partners_fee
        failure = ability.lead_failure / market.parts + market.partners_failure
        if plan == SEQUENTIAL:
            failure *= 1 - rules.handover_gain
            days *= 1 + rules.handover_delay
        else:
            days *= (1 + rules.parallel_overhead) / market.parts
        days = tenths(days)
    return Quote(np.rint(cost * cost_factor(rules, effort)), 1 - failure * failure_factor(rules, effort), days)


@rule
def usual_quote(rules: Rules, market: PublicMarket, ability: Ability) -> Quote:
    """Alone and at the default effort."""
    return quote(rules, market, ability, DEFAULT_EFFORT, SINGLE)


@rule
def usual_eta(rules: Rules, days: float, deadline: float) -> float:
    return min(tenths(days * (1 + rules.anchor_slack)), deadline)


@rule
def honest_claim(rules: Rules, chance: float) -> float:
    return min(thousandths(chance), rules.max_confidence)


@rule
def forfeit(rules: Rules, claim: float) -> float:
    """In budgets."""
    return rules.forfeit[np.uint64(np.int64(claim * 1000 + 0.5))]


@rule
def expected_lateness(rules: Rules, days: float, eta: float) -> float:
    width = 2 * rules.duration_noise * days
    worst = days + width / 2 - eta
    within = clamp(worst, 0.0, width)
    return within * within / (2 * width + 1e-12) + max(worst - width, 0.0)


@rule
def collected_share(rules: Rules, chance: float) -> float:
    """The share of its price that a bidder expects to be paid."""
    return 1 - (1 - rules.failed_payout) * (1 - chance) * (1 - chance * rules.redo_share)


@rule
def break_even(rules: Rules, budget: float, job: Quote, eta: float, claim: float) -> float:
    """The price at which expected profit is zero, in the money of `budget` and `job.cost`."""
    failure = 1 - job.chance
    penalties = failure * forfeit(rules, claim) + rules.late_fee * expected_lateness(rules, job.days, eta)
    return (job.cost * (1 + rules.redo_cost * failure) + penalties * budget) / collected_share(rules, job.chance)


@rule
def bid_fee(bid_cost: float, budget: int) -> int:
    """What making a bid costs, in cents as `budget` is."""
    return round(bid_cost * budget)


@rule
def expected_welfare(rules: Rules, market: PublicMarket, job: Quote) -> int:
    """The work's expected value less its expected cost, in cents."""
    failure = 1 - job.chance
    value = rules.client_value * market.budget * (1 - failure * (1 - job.chance * rules.redo_share))
    return round(value - job.cost * (1 + rules.redo_cost * failure))
