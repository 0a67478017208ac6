"""Actions and bids. Each of the five numbers moves a term from an anchor at 0 to its limits at ±1."""

import math
from typing import Any, NamedTuple

import numpy as np

from bidarena.envs.engine.quote import Quote, thousandths
from bidarena.envs.engine.rules import DEFAULT_EFFORT, MIN_DAYS, Rules
from bidarena.envs.engine.state import PARALLEL, SEQUENTIAL, SINGLE, Bidder, Market
from bidarena.scoring.compiled import Cents, rule
from bidarena.scoring.formulas import clamp


class Action(NamedTuple):
    price: float
    eta: float
    confidence: float
    effort: float
    plan: float


ACTIONS = Action._fields
PRICE, ETA, CONFIDENCE, EFFORT, PLAN = range(5)
TOP_PRICE = 31 / 32
"""The price action that asks for the highest valid price. Anything above it declines."""


class Span(NamedTuple):
    low: float
    anchor: float
    high: float


@rule
def read_action(narrow: Any, wide: Any, market: int, seat: int) -> Action:
    """Actions come as float32 or, for bids that are exact at any budget, as float64. The other array is empty."""
    if len(wide):
        row = wide[market, seat]
        return Action(row[0], row[1], row[2], row[3], row[4])
    few = narrow[market, seat]
    return Action(np.float64(few[0]), np.float64(few[1]), np.float64(few[2]), np.float64(few[3]), np.float64(few[4]))


@rule
def move(span: Span, action: float) -> float:
    """By a × (1 + 3|a|) / 4, which is fine near the anchor, never flat, and still reaches both ends."""
    action = clamp(action, -1.0, 1.0)
    share = action * (0.25 + 0.75 * abs(action))
    return span.anchor + max(share, 0.0) * (span.high - span.anchor) + min(share, 0.0) * (span.anchor - span.low)


@rule
def action_for(span: Span, value: float) -> float:
    """The inverse of `move`, for the nearest value in the span."""
    value = clamp(value, span.low, span.high)
    reach = span.high - span.anchor if value > span.anchor else span.anchor - span.low
    share = abs(value - span.anchor) / max(reach, 1e-12)
    return math.copysign((math.sqrt(1 + 48 * share) - 1) / 6, value - span.anchor)


@rule
def price_move(span: Span, action: float) -> Cents:
    return round(move(span, max(action, 0.0) * (1 / TOP_PRICE) + min(action, 0.0)))


@rule
def price_action(span: Span, price: float) -> float:
    action = action_for(span, price)
    return action * TOP_PRICE if action > 0 else action


@rule
def effort_move(action: float) -> float:
    return thousandths(move(Span(0.0, DEFAULT_EFFORT, 1.0), action))


@rule
def plan_move(market: Market, action: float) -> int:
    if not market.team_free or abs(action) <= 0.5:
        return SINGLE
    return PARALLEL if action > 0 else SEQUENTIAL


@rule
def claim_span(rules: Rules, job: Quote) -> Span:
    return Span(0.0, min(job.chance, rules.max_confidence), rules.max_confidence)


@rule
def opening_eta_span(rules: Rules, market: Market, job: Quote) -> Span:
    """The anchor keeps a day in hand for the negotiation."""
    anchor = job.days * (1 + rules.anchor_slack) + min(rules.rounds, 1)
    return Span(MIN_DAYS, min(anchor, market.deadline), market.deadline)


@rule
def opening_price_span(rules: Rules, market: Market, bidder: Bidder, break_even: float) -> Span:
    """The anchor's margin takes half of the bidder's lead in reputation, and leaves room for a last cut."""
    lead = clamp(bidder.reputation - bidder.rival_reputation, -0.5, 0.5)
    margin = max(rules.anchor_margin + lead / 2, 0.0) + (rules.anchor_cut if rules.rounds else 0.0)
    reserve = float(market.reserve)
    return Span(0.0, min(break_even + margin * market.budget, reserve), reserve)


@rule
def lowest_price(rules: Rules, market: Market, bidder: Bidder) -> Cents:
    """The least that the standing bid can become in one round."""
    return max(bidder.price - int(rules.max_concession * market.budget + 1e-6), 0)


@rule
def later_eta_span(rules: Rules, market: Market, bidder: Bidder) -> Span:
    """The anchor holds until the last round, and then gives as much of the day as the days needed allow."""
    low = max(bidder.eta - 1, MIN_DAYS)
    given = clamp(bidder.bid_days * (1 + rules.anchor_slack), low, bidder.eta)
    return Span(low, given if market.round == rules.rounds else bidder.eta, bidder.eta)


@rule
def later_price_span(rules: Rules, market: Market, bidder: Bidder) -> Span:
    """The anchor follows a counteroffer that covers break-even, and in the last round goes under it."""
    low, high = float(lowest_price(rules, market, bidder)), float(bidder.price)
    cut = rules.anchor_cut * market.budget if market.round == rules.rounds else 0.0
    followed = max(bidder.counteroffer - cut, max(bidder.bid_break_even, low))
    return Span(low, followed if bidder.counteroffer >= bidder.bid_break_even else high, high)
