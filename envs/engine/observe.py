"""What a bidder is shown. It is built from its belief, its public record and the public market alone."""

import math
from typing import Any, NamedTuple

from bidarena.base.compiled import rule
from bidarena.envs.engine.features import (
    CAP,
    CRITERIA_UNIT,
    DAYS_UNIT,
    FLAGS_UNIT,
    Hindsight,
    Known,
    Observed,
    RivalFeatures,
)
from bidarena.envs.engine.negotiate import counter_eta, lowest_price
from bidarena.envs.engine.quote import quote
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.state import (
    DEFAULT_EFFORT,
    PARALLEL,
    SEQUENTIAL,
    Belief,
    Disclosed,
    LastTask,
    PublicMarket,
    PublicRecord,
)
from bidarena.scoring.formulas import clamp


class Scale(NamedTuple):
    """What each kind of value is multiplied by."""

    cents: float
    budgets: float
    budget: float
    days: float
    deadline: float
    rounds: float
    tasks: float
    ranks: float
    criteria: float
    flags: float
    cap: float


@rule
def observation_scale(rules: Rules, market: PublicMarket) -> Scale:
    return Scale(
        1 / market.budget,
        1.0,
        1 / rules.mean_budget,
        1 / market.deadline,
        1 / DAYS_UNIT,
        1 / max(rules.rounds, 1),
        1 / rules.tasks,
        1 / rules.bidders,
        1 / CRITERIA_UNIT,
        1 / FLAGS_UNIT,
        CAP,
    )


@rule
def equal(first: int, second: int) -> Any:
    """1.0 or 0.0, by arithmetic: storing a comparison as a float compiles to a branch, which is often mispredicted."""
    return max(1.0 - abs(float(first - second)), 0.0)


@rule
def rival_reputation(market: PublicMarket, seat: int) -> float:
    return market.second_reputation if seat == market.top_seat else market.top_reputation


@rule
def observe_task(rules: Rules, market: PublicMarket, scale: Scale, out: Observed) -> None:
    """What is the same for every bidder."""
    cap = scale.cap
    out.opening = market.round == 0
    out.fast_path = market.fast_path
    out.round = market.round * scale.rounds  # type: ignore[assignment]
    out.tasks_left = (rules.tasks - market.task) * scale.tasks
    out.fair_share = rules.fair_share

    out.budget = min(market.budget * scale.budget, cap)
    out.reserve = market.reserve * scale.cents
    out.day_worth = clamp(-rules.eta_worth / market.deadline * scale.budgets, -cap, cap)
    out.criteria = min(market.criteria * scale.criteria, cap)  # type: ignore[assignment]
    out.difficulty = market.difficulty
    out.deadline_days = min(market.deadline * scale.deadline, cap)
    out.last_price = min(market.price_share, 2.0)
    out.team_cost = out.sequential_chance = out.sequential_days = out.parallel_chance = out.parallel_days = 0.0


@rule
def observe_bidder(
    rules: Rules, market: PublicMarket, belief: Belief, record: PublicRecord, seat: int, scale: Scale, out: Observed
) -> None:
    cents, cap = scale.cents, scale.cap
    out.asked = belief.asked
    out.cost = min(belief.cost * cents, cap)
    out.break_even = min(belief.break_even * cents, cap)
    out.days_needed = min(belief.ability.days * scale.days, cap)
    out.success_chance = belief.chance
    out.skill = belief.ability.skill

    out.capacity = record.capacity
    out.portfolio = record.portfolio
    out.track_record = record.track_record
    out.risk_flags = min(record.risk_flags * scale.flags, cap)  # type: ignore[assignment]
    out.wins = record.wins * scale.tasks  # type: ignore[assignment]
    out.reputation = clamp(record.reputation * scale.budgets, -cap, cap)
    out.rival_reputation = clamp(rival_reputation(market, seat) * scale.budgets, -cap, cap)
    out.free_rivals = (market.free_bidders - int(record.free)) * rules.rival_share

    bid, rank = belief.bid, belief.rank
    out.price = bid.price * cents
    out.eta_days = bid.eta * scale.days
    out.confidence = bid.confidence
    out.effort = bid.effort
    out.bid_break_even = min(belief.bid_break_even * cents, cap)
    out.rank = rank * scale.ranks  # type: ignore[assignment]
    out.leading = equal(rank, 1)
    out.counteroffer = belief.counteroffer * cents
    out.won_last = equal(market.winner, seat)

    if market.team_free:
        in_turn = quote(rules, market, belief.ability, DEFAULT_EFFORT, SEQUENTIAL)
        at_once = quote(rules, market, belief.ability, DEFAULT_EFFORT, PARALLEL)
        out.team_cost = min(in_turn.cost * cents, cap)
        out.sequential_chance, out.sequential_days = in_turn.chance, min(in_turn.days * scale.days, cap)
        out.parallel_chance, out.parallel_days = at_once.chance, min(at_once.days * scale.days, cap)


@rule
def observe_last_task(market: PublicMarket, last: LastTask, kinds: Any, cap: float, out: Hindsight) -> None:
    out.kind, out.last_kind = market.kind * kinds, last.kind * kinds
    out.last_bid, out.last_estimate, out.worked_last = last.bid, min(last.estimate, cap), last.worked
    out.last_cost_error, out.last_chance_error = min(last.cost_error, cap), last.chance_error


@rule
def observe_rival(record: PublicRecord, told: Disclosed, scale: Scale, out: RivalFeatures) -> None:
    out.free, out.reputation = record.free, clamp(record.reputation * scale.budgets, -scale.cap, scale.cap)
    out.wins, out.won_last, out.last_bid = told.wins * scale.tasks, told.won_last, told.last_bid  # type: ignore[assignment]


@rule
def view_scale(market: PublicMarket) -> Scale:
    return Scale(0.01, market.budget * 0.01, 0.01, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, math.inf)


@rule
def describe(rules: Rules, market: PublicMarket, belief: Belief, record: PublicRecord, seat: int, out: Known) -> None:
    """Fill a view: the same features in dollars and days, and a few more."""
    scale = view_scale(market)
    observe_task(rules, market, scale, out)
    observe_bidder(rules, market, belief, record, seat, scale, out)
    out.task, out.kind, out.listed = market.task, market.kind, market.listed
    out.rounds_left = rules.rounds - market.round
    out.parts, out.high_risk = market.parts, market.high_risk
    out.lowest_price = lowest_price(rules, market, belief.bid) * 0.01
    out.counter_eta_days = counter_eta(rules, market, belief)
    out.plan, out.losses = belief.bid.plan, record.losses
    out.last_profit = belief.last_profit * 0.01
