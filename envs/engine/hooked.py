"""Entry points for the steps in which a user's mediator, work or referee runs. Their records hold dollars and days."""

import math
from typing import Any

from bidarena.base.compiled import kernel, record
from bidarena.envs.engine import draws
from bidarena.envs.engine.award import award
from bidarena.envs.engine.deliver import deliver, redo_passes
from bidarena.envs.engine.dispute import dispute, reassign
from bidarena.envs.engine.draws import bits, draw
from bidarena.envs.engine.games import Games, game_at
from bidarena.envs.engine.negotiate import lowest_price
from bidarena.envs.engine.quote import tenths
from bidarena.envs.engine.settle import settle
from bidarena.envs.engine.state import NOBODY
from bidarena.envs.engine.step import rank, true_quote, wind_up
from bidarena.scoring.formulas import clamp


class Standing:
    number: int  # of the seat, across the batch
    task: int
    round: int
    rounds_left: int
    budget: float
    seat: int
    rank: int
    bids: int
    price: float
    eta_days: float
    confidence: float
    price_to_lead: float
    lowest_price: float
    luck: int


class OpenJob:
    market: int
    task: int
    listed: int
    kind: int
    criteria_count: int
    budget: float
    seat: int
    price: float
    eta_days: float
    confidence: float
    effort: float
    luck: int

    # As drawn, and then as the hooks leave them
    cost: float
    days: float
    met: int  # criteria
    redo_passes: bool
    redo_cost: float  # this and the next are NaN for the usual share
    redo_days: float


STANDING, OPEN_JOB = record(Standing), record(OpenJob)


@kernel
def describe_bids(games: Games, out: Any) -> int:
    """Those that the round asks, with the built-in mediator's counteroffers. Returns how many there are."""
    count = 0
    for index in range(len(games.markets)):
        game = game_at(games, index)
        rules, market = game.rules, game.market
        for seat in range(len(game.bidders)):
            belief, row = game.bidders[seat].belief, out[count]
            if belief.asked:
                row.number, row.seat, row.task = index * len(game.bidders) + seat, seat, market.task
                row.round, row.rounds_left = market.round, rules.rounds - market.round
                row.budget, row.rank, row.bids = market.budget / 100, belief.rank, market.valid_bids
                row.price, row.eta_days, row.confidence = belief.bid.price / 100, belief.bid.eta, belief.bid.confidence
                row.price_to_lead = belief.counteroffer / 100
                row.lowest_price = lowest_price(rules, market, belief.bid) / 100
                row.luck = bits(draw(market, market.task_key, seat, draws.MEDIATOR + market.round))
                count += 1
    return count


@kernel
def take_counteroffers(games: Games, numbers: Any, prices: Any, etas: Any) -> None:
    beliefs = games.bidders.reshape(-1)
    for row in range(len(numbers)):
        belief = beliefs[numbers[row]].belief
        belief.counteroffer = min(round(prices[row] * 100), belief.bid.price)
        cut = 1.0 if math.isnan(etas[row]) else clamp(belief.bid.eta - etas[row], 0.0, 1.0)
        belief.tenths_spared = 10 - round(cut * 10)


@kernel
def award_markets(games: Games, first: int, last: int) -> None:
    for index in range(first, last):
        game = game_at(games, index)
        rank(game)
        award(game.rules, game.market, game.bidders)


@kernel
def open_jobs(games: Games, attempt: int, out: Any) -> int:
    """Draw each winner's delivery, or with an `attempt` of 1 each runner-up's. Returns how many there are."""
    count = 0
    for index in range(len(games.markets)):
        game = game_at(games, index)
        market, job, row = game.market, game.market.jobs[attempt], out[count]
        if job.seat != NOBODY:
            bid, expected = game.bidders[job.seat].belief.bid, true_quote(game, job)
            deliver(game.rules, market, expected, job)
            row.market, row.task, row.listed = index, market.task, market.listed
            row.kind, row.criteria_count, row.budget = market.kind, market.criteria, market.budget / 100
            row.seat, row.price, row.eta_days = job.seat, job.price / 100, bid.eta
            row.confidence, row.effort = bid.confidence, bid.effort
            row.luck = bits(draw(market, market.task_key, job.seat, draws.WORK))
            row.cost, row.days, row.met = job.cost / 100, job.days, job.passed
            row.redo_passes, row.redo_cost, row.redo_days = redo_passes(market, expected, job), math.nan, math.nan
            count += 1
    return count


@kernel
def close_jobs(games: Games, attempt: int, rows: Any) -> None:
    for row in rows:
        game = game_at(games, row.market)
        market, job = game.market, game.market.jobs[attempt]
        job.cost, job.days, job.passed = round(row.cost * 100), tenths(row.days), row.met
        job.finished = job.passed == market.criteria or row.redo_passes
        dispute(game.rules, market, game.bidders[job.seat].belief.bid, job)
        if not math.isnan(row.redo_cost):
            job.redo_cost = round(row.redo_cost * 100)
        if not math.isnan(row.redo_days):
            job.all_days = job.days + row.redo_days
        settle(game, job)
        if attempt == 0:
            reassign(game.rules, market, game.bidders)


@kernel
def wind_up_markets(games: Games, first: int, last: int, rewards: Any) -> None:
    for index in range(first, last):
        wind_up(game_at(games, index), rewards[index])
