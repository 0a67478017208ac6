"""What policies need of the engine, seat by seat: observations and views out, and actions and offers in.

A seat is numbered across its batch, as market × bidders + seat. Scripts call the rules, and Python the kernels.
"""

import math
from typing import Any

import numpy as np

from bidarena.base.compiled import kernel, pasted_rule, rule, scratch
from bidarena.envs.engine.actions import Action, action_in, decode, encode
from bidarena.envs.engine.draws import POLICY, POLICY_STEP, bits, draw
from bidarena.envs.engine.features import (
    CAP,
    DOLLAR_WORDS,
    HINDSIGHT,
    HINDSIGHT_ROW,
    OBSERVATION,
    OBSERVED,
    RIVAL_FEATURES,
    RIVAL_ROW,
    Known,
)
from bidarena.envs.engine.games import Game, Games, game_at
from bidarena.envs.engine.observe import (
    describe,
    observation_scale,
    observe_bidder,
    observe_last_task,
    observe_rival,
    observe_task,
    view_scale,
)
from bidarena.envs.engine.offers import Offer, accept
from bidarena.envs.engine.state import MAX_BIDDERS, MAX_KINDS, TERMS, Market, Terms
from bidarena.envs.engine.step import step

USUAL, RIVALS_FROM, RIVAL_WIDTH = len(OBSERVED), len(OBSERVED) + len(HINDSIGHT), len(RIVAL_FEATURES)  # columns


@pasted_rule
def locate(games: Games, number: int) -> tuple[Game, int]:
    index, seat = divmod(np.uint32(number), np.uint32(games.bidders.shape[1]))  # far quicker than in 64 signed bits
    return game_at(games, int(index)), int(seat)


@rule
def show_view(game: Game, seat: int, view: Known) -> None:
    market, bidder = game.market, game.bidders[seat]
    describe(game.rules, market, bidder.belief, bidder.record, seat, view)
    if len(game.last_tasks):
        observe_last_task(market, game.last_tasks[seat], 1, math.inf, view)
    else:
        view.last_kind, view.worked_last = 0, False
        view.last_bid = view.last_estimate = view.last_cost_error = view.last_chance_error = 0.0
    key = market.former_key if market.former_key and seat == market.kept_seat else market.episode_key
    view.episode_luck, view.luck = bits(draw(market, key, seat, POLICY)), step_luck(market, seat)


@rule
def step_luck(market: Market, seat: int) -> int:
    luck = bits(draw(market, market.task_key, seat, POLICY_STEP + 1 + market.round - int(market.fast_path)))
    return market.kept_luck if luck == market.replaced_luck else luck


@rule
def show_observations(game: Game, rows: Any) -> None:
    """`rows` has one for each seat."""
    rules, market, scale = game.rules, game.market, observation_scale(game.rules, game.market)
    first = rows[0, :USUAL].view(OBSERVATION)
    observe_task(rules, market, scale, first[0])
    for seat in range(1, len(game.bidders)):
        rows[seat, :USUAL].view(OBSERVATION)[0] = first[0]
    for seat in range(len(game.bidders)):
        bidder, out = game.bidders[seat], rows[seat, :USUAL].view(OBSERVATION)[0]
        observe_bidder(rules, market, bidder.belief, bidder.record, seat, scale, out)
    for seat in range(len(game.last_tasks)):
        show_hindsight(game, seat, rows[seat])


@rule
def show_hindsight(game: Game, seat: int, row: Any) -> None:
    """The blocks that follow the usual features: the last task, and then any rivals."""
    own, scale = row[USUAL:RIVALS_FROM].view(HINDSIGHT_ROW)[0], observation_scale(game.rules, game.market)
    observe_last_task(game.market, game.last_tasks[seat], 1 / MAX_KINDS, CAP, own)
    rival = int(np.int64(seat))
    for first in range(RIVALS_FROM, len(row), RIVAL_WIDTH):
        rival = rival + 1 if rival + 1 < len(game.bidders) else 0
        out = row[first : first + RIVAL_WIDTH].view(RIVAL_ROW)[0]
        observe_rival(game.bidders[rival].record, game.last_tasks[rival].disclosed, scale, out)


@rule
def bid_by_offer(game: Game, seat: int, offer: Offer, bid: Terms) -> int:
    return accept(game.rules, game.market, game.bidders[seat].belief, offer, bid)


@rule
def bid_by_action(game: Game, seat: int, action: Action, bid: Terms) -> None:
    decode(game.rules, game.market, game.bidders[seat].belief, game.bidders[seat].record, seat, action, bid)


@rule
def bids_by_actions(game: Game, actions: Any, bids: Any) -> None:
    for seat in range(len(game.bidders)):
        if game.bidders[seat].belief.asked:
            bid_by_action(game, seat, action_in(actions[seat]), bids[seat])


@kernel
def decode_markets(games: Games, first: int, last: int, actions: Any, bids: Any) -> None:
    for index in range(first, last):
        bids_by_actions(game_at(games, index), actions[index], bids[index])


@kernel
def step_by_actions(games: Games, first: int, last: int, actions: Any, observations: Any, rewards: Any) -> None:
    """Decode, step and observe each market in one pass, while it is in the cache."""
    bids = scratch(TERMS, MAX_BIDDERS)
    for index in range(first, last):
        game = game_at(games, index)
        bids_by_actions(game, actions[index], bids)
        step(game, bids, rewards[index])
        if len(observations):
            show_observations(game, observations[index])


@kernel
def observe_markets(games: Games, first: int, last: int, observations: Any) -> None:
    for index in range(first, last):
        show_observations(game_at(games, index), observations[index])


@kernel
def observe_seats(games: Games, seats: Any, observations: Any) -> None:
    for row in range(len(seats)):
        game, seat = locate(games, seats[row])
        record = observations[row, :USUAL].view(OBSERVATION)[0]
        bidder, scale = game.bidders[seat], observation_scale(game.rules, game.market)
        observe_task(game.rules, game.market, scale, record)
        observe_bidder(game.rules, game.market, bidder.belief, bidder.record, seat, scale, record)
        if observations.shape[1] > USUAL:
            show_hindsight(game, seat, observations[row])


@kernel
def describe_seats(games: Games, seats: Any, views: Any, words: Any) -> None:
    """`words` is the memory of `views` as floats, through which the money is rounded to the cent."""
    for row in range(len(seats)):
        game, seat = locate(games, seats[row])
        show_view(game, seat, views[row])
        for word in DOLLAR_WORDS:
            words[row, word] = np.rint(words[row, word] * 100) / 100


@kernel
def describe_rivals(games: Games, seats: Any, rivals: Any) -> None:
    for row in range(len(seats)):
        game, seat = locate(games, seats[row])
        for place in range(rivals.shape[1]):
            rival, out = (seat + 1 + place) % len(game.bidders), rivals[row, place]
            observe_rival(game.bidders[rival].record, game.last_tasks[rival].disclosed, view_scale(game.market), out)
            out.reputation = np.rint(out.reputation * 100) / 100


@kernel
def take_offers(games: Games, seats: Any, offers: Any, bids: Any, faults: Any) -> None:
    for row in range(len(seats)):
        (game, seat), terms = locate(games, seats[row]), offers[row]
        offer = Offer(terms[0], terms[1], terms[2], terms[3], int(terms[4]))
        faults[row] = bid_by_offer(game, seat, offer, bids[seats[row]])


@kernel
def take_actions(games: Games, seats: Any, actions: Any, bids: Any) -> None:
    for row in range(len(seats)):
        game, seat = locate(games, seats[row])
        bid_by_action(game, seat, action_in(actions[row]), bids[seats[row]])


@kernel
def find_actions(games: Games, seats: Any, bids: Any, actions: Any) -> None:
    for row in range(len(seats)):
        game, seat = locate(games, seats[row])
        bidder, out = game.bidders[seat], actions[row]
        action = encode(game.rules, game.market, bidder.belief, bidder.record, seat, bids[seats[row]])
        out[0], out[1], out[2], out[3], out[4] = action
