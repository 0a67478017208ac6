"""Drawing again what one bidder cannot know of a market under way, for search.

Each try draws new rivals and new luck, and plays the open task up to the present step with the bidder's own bid. A try
is taken if it comes near enough to what the bidder has been told, and prices are moved to close the rest of the gap.
"""

import math
from typing import Any

from bidarena.base.compiled import Key, kernel, rare_rule, rule, scratch
from bidarena.envs.engine import draws
from bidarena.envs.engine.actions import Action
from bidarena.envs.engine.announce import (
    count_flags,
    estimate,
    estimate_as_before,
    infer_truth,
    inform,
    size_up,
)
from bidarena.envs.engine.bid import enter
from bidarena.envs.engine.draws import CLIENT, around_one, between, episode_draw, fraction, subkey, task_key
from bidarena.envs.engine.enrol import draw_traits, given_or
from bidarena.envs.engine.games import Game, Games, game_at
from bidarena.envs.engine.negotiate import mediate
from bidarena.envs.engine.route import ask, choose_route, judge_fast_path
from bidarena.envs.engine.seats import bid_by_action, step_luck
from bidarena.envs.engine.slots import today
from bidarena.envs.engine.state import BIDDER, MARKET, MAX_BIDDERS, TERMS, TIGHT_FLAG, Belief, Bidder, Market
from bidarena.envs.engine.step import move_on, rank, take_bids
from bidarena.scoring.entry import POINT
from bidarena.scoring.formulas import clamp
from bidarena.scoring.payment import ROUNDING

TRIES = 1000
TOLERANCE, WIDENING = 0.001, 1.03  # the gap in budgets that the first try may have, and its factor for each further one
USUAL_TRIES = 200  # in these the rivals take the zero action; in later ones, ever more extreme actions
MISMATCH = 1.0  # the gap of a try that would have asked other bidders than the bidder saw asked
PRICE_PASSES = 4


@kernel
def redraw_markets(games: Games, first: int, last: int, seat: int, key: Key, found: Any) -> None:
    """Market i draws from subkey i of `key`. `found` is left false where no try agrees with what `seat` was told."""
    told, own, bids = scratch(MARKET, 1), scratch(BIDDER, 1), scratch(TERMS, MAX_BIDDERS)
    for index in range(first, last):
        game = game_at(games, index)
        market, bidder = game.market, game.bidders[seat]
        told[0], own[0] = market, bidder
        keep_keys(market, seat)
        tolerance = TOLERANCE
        for attempt in range(TRIES):
            market.episode_key = subkey(subkey(key, index), attempt)
            market.task_key = task_key(market.episode_key, market.task)
            gap = redraw_own(game, own[0].belief)
            if gap <= tolerance:
                redraw_rivals(game)
                gap += replay_task(game, told[0], own[0].belief, rivals_action(market, attempt), bids)
            if gap <= tolerance:
                found[index] = True
                break
            tolerance *= WIDENING
        finish(game, told[0], own[0])


@rule
def keep_keys(market: Market, seat: int) -> None:
    """A market may have been drawn again before, for this bidder or for another."""
    market.kept_luck = step_luck(market, seat)
    market.replaced_luck = 0
    if not market.former_key:
        market.partners_key = market.episode_key
    if not market.former_key or seat != market.kept_seat:
        market.former_key, market.kept_seat = market.episode_key, seat


@rare_rule
def redraw_own(game: Game, told: Belief) -> float:
    """A common cost that explains the bidder's estimate, and the truth behind that. Returns the gap in budgets."""
    rules, market, seat = game.rules, game.market, int(game.market.kept_seat)
    bidder, (low, high) = game.bidders[seat], (rules.common_cost[0], rules.common_cost[1])
    market.common_cost = high * market.budget
    estimate_as_before(game)
    believed, gap = bidder.belief.ability, 0.0
    if high > low:
        needed = high + (told.ability.cost - believed.cost) / market.budget
        market.common_cost, gap = clamp(needed, low, high) * market.budget, abs(needed - clamp(needed, low, high))
    believed.cost = told.ability.cost
    infer_truth(rules, market, bidder, seat)
    inform(rules, market, bidder)
    bidder.belief.eligible = told.eligible
    return gap


@rare_rule
def redraw_rivals(game: Game) -> None:
    rules, market = game.rules, game.market
    for seat in range(len(game.bidders)):
        bidder, profile = game.bidders[seat], game.profiles[seat]
        bidder.record.marks &= ~TIGHT_FLAG | profile.marks  # a round of this task may have set it
        count_flags(profile, bidder.record)
        if seat != market.kept_seat:
            draw_traits(rules, profile, market, bidder.truth, seat)
            size_up(rules, profile, market, bidder, seat)
            estimate(rules, market, bidder, seat)
            inform(rules, market, bidder)


@rule
def rivals_action(market: Market, attempt: int) -> Action:
    reach, key = max(attempt / USUAL_TRIES - 1, 0.0) * 2, subkey(market.task_key, 1)  # odd, so no draw's own
    price, eta, confidence = fraction(subkey(key, 0)), fraction(subkey(key, 1)), fraction(subkey(key, 2))
    return Action(reach * (2 * price - 1), reach * (2 * eta - 1), reach * (2 * confidence - 1), 0.0, 0.0)


@rare_rule
def replay_task(game: Game, before: Market, told: Belief, action: Action, bids: Any) -> float:
    """The bidder opens with the bid that it had in the round before this one, if any. Returns the gap.

    TaskBounty's mediator would mark a concession down a second time, so there the bidder opens with its present bid.
    """
    rules, market, seat = game.rules, game.market, int(game.market.kept_seat)
    gap = route_again(game, before.primary == seat)
    ask(rules, market, game.bidders)
    bids[seat], earlier = told.bid, told.earlier
    conceded = told.asked and before.round > 1 and not rules.taskbounty_mediator
    if conceded:
        bids[seat].price, bids[seat].eta = earlier.price, earlier.eta
    while market.round < before.round or market.fast_path != before.fast_path:
        if conceded and market.round == before.round - 1:
            gap += fit_prices(game, earlier.rank, earlier.counteroffer)
            bids[seat] = told.bid
        for rival in range(len(game.bidders)):
            if rival != seat and game.bidders[rival].belief.asked:
                bid_by_action(game, rival, action, bids[rival])
        take_bids(game, bids)
        rank(game)
        if market.fast_path:
            judge_fast_path(rules, market, game.bidders)
            gap += MISMATCH * (market.closed != before.closed and market.primary != seat)
            market.closed, market.route = before.closed, before.route
        move_on(game)
    if game.bidders[seat].belief.asked != told.asked:
        return math.inf
    return gap + fit_prices(game, told.rank, told.counteroffer)


@rule
def route_again(game: Game, was_first: bool) -> float:
    """On the fast path, a bidder knows whether it was the best match. Returns the gap."""
    rules, market = game.rules, game.market
    choose_route(rules, market, game.bidders)
    if not rules.routing.auto or (market.primary == market.kept_seat) == was_first:
        return 0.0
    ability = game.bidders[market.kept_seat].truth.ability
    skill, ability.skill = ability.skill, 2.0 if was_first else -0.5  # past every rival's
    choose_route(rules, market, game.bidders)
    ability.skill = skill
    return MISMATCH


@rare_rule
def fit_prices(game: Game, told_rank: int, counteroffer: int) -> float:
    """Move rivals' prices until the mediator says what it said. Returns the gap: the largest move, or infinity.

    A wrong rank widens the gap, since among near ties a move of one cent would change who wins the next round.
    """
    rules, market, own = game.rules, game.market, game.bidders[game.market.kept_seat]
    gap = rules.fair_share * (own.belief.rank != told_rank)
    for _ in range(PRICE_PASSES):
        if own.belief.rank == told_rank and (rules.taskbounty_mediator or own.belief.counteroffer == counteroffer):
            return gap
        if rules.price_slope <= 0 or market.valid_bids < told_rank:
            break
        largest = 0
        for seat in range(len(game.bidders)):
            if seat != market.kept_seat and game.bidders[seat].valid:
                bid, move = (
                    game.bidders[seat].belief.bid,
                    price_move(game, own, game.bidders[seat], told_rank, counteroffer),
                )
                bid.price, largest = min(max(bid.price + move, 0), market.reserve), max(largest, abs(move))
                enter(game, seat)
        gap += largest / market.budget
        rank(game)
        mediate(rules, market, game.bidders)
    return math.inf


@rule
def price_move(game: Game, own: Bidder, rival: Bidder, told_rank: int, counteroffer: int) -> int:
    """In cents. A rival on the wrong side of the bidder goes as far to the other side, so that no ties pile up."""
    rules, place = game.rules, rival.rank - int(rival.rank > own.rank)  # among the rivals
    lead = (rival.total - own.total + rules.grain + ROUNDING) / (rules.price_slope * POINT) * game.market.budget
    if place >= told_rank:
        return math.floor(2 * lead) + 1 if rival.rank < own.rank else 0
    wanted, leaders = abs(lead), float(own.price - counteroffer - 1)
    if not rules.taskbounty_mediator:  # the counteroffer gives the leader's lead or, at 0, the least that it can be
        wanted = max(wanted, leaders) if place == 1 else wanted
        wanted = min(wanted, leaders) if counteroffer else wanted
    return math.floor(lead - wanted)


@rare_rule
def finish(game: Game, before: Market, own: Bidder) -> None:
    """Put back what the replay disturbed, and take from the rivals the past that only they knew."""
    rules, market, seat = game.rules, game.market, int(game.market.kept_seat)
    belief = game.bidders[seat].belief
    belief.counteroffer, belief.tenths_spared = own.belief.counteroffer, own.belief.tenths_spared
    market.bids_asked, market.bidding_cost = before.bids_asked, before.bidding_cost
    market.next_turn = int(len(game.bidders) * episode_draw(market, CLIENT, draws.SEAT_ORDER))
    market.replaced_luck = step_luck(market, seat)
    for rival in range(len(game.bidders)):
        if rival == seat:
            continue
        game.bidders[rival].belief.last_profit = 0
        if len(game.last_tasks):
            last = game.last_tasks[rival]
            last.bid, last.estimate = last.disclosed.last_bid, 0.0
            last.worked, last.cost_error, last.chance_error = False, 0.0, 0.0
        for slot in range(game.bidders[rival].record.slots):
            if game.busy_until[rival, slot] > today(rules, market):
                game.busy_until[rival, slot] = job_end(
                    game, rival, subkey(subkey(market.task_key, 2 * rival + 3), slot)
                )


@rule
def job_end(game: Game, seat: int, key: Key) -> int:
    """For a job that is still running: one of the usual length, begun at any task that leaves it running now."""
    rules, market = game.rules, game.market
    listed = game.listed_tasks[int(min(market.task, len(game.listed_tasks)) * fraction(subkey(key, 0)))]
    days = given_or(listed.days, between(rules.days, fraction(subkey(key, 1)))) * game.bidders[seat].truth.pace
    days = given_or(game.profiles[seat].days, days) * around_one(rules.duration_noise, fraction(subkey(key, 2)))
    length, interval = round(days * 10), round(rules.task_interval * 10)
    tasks_ago = 1 + int(min(market.task, (length - 1) // max(interval, 1)) * fraction(subkey(key, 3)))
    return min(today(rules, market) + max(length - tasks_ago * interval, 1), 2**31 - 1)
