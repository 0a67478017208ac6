"""One step of the game: its seven phases in order, and the entry points that run them over a batch's markets."""

from collections.abc import Sequence
from typing import Any

from bidarena.base.compiled import kernel, rule
from bidarena.envs.engine.announce import announce
from bidarena.envs.engine.award import award
from bidarena.envs.engine.bid import open_bids
from bidarena.envs.engine.deliver import deliver
from bidarena.envs.engine.dispute import dispute, reassign
from bidarena.envs.engine.draws import subkey
from bidarena.envs.engine.enrol import enrol
from bidarena.envs.engine.games import Game, Games, game_at
from bidarena.envs.engine.look_back import look_back
from bidarena.envs.engine.negotiate import mediate, negotiate
from bidarena.envs.engine.quote import Quote, quote
from bidarena.envs.engine.recorded import deliver_recorded
from bidarena.envs.engine.reward import reward
from bidarena.envs.engine.route import ask, judge_fast_path
from bidarena.envs.engine.settle import charge_for_bids, settle
from bidarena.envs.engine.state import NOBODY, Job, Terms
from bidarena.scoring.formulas import score_bids
from bidarena.scoring.ranking import rank_bids


@rule
def step(game: Game, bids: Sequence[Terms], rewards: Any) -> None:
    take_bids(game, bids)
    decide(game, rewards)
    move_on(game)


@rule
def take_bids(game: Game, bids: Sequence[Terms]) -> None:
    if game.market.round == 0:
        open_bids(game, bids)  # phase 2
    else:
        negotiate(game, bids)  # phase 3


@rule
def decide(game: Game, rewards: Any) -> None:
    rules, market, bidders = game.rules, game.market, game.bidders
    rank(game)
    if market.fast_path:
        judge_fast_path(rules, market, bidders)
    elif market.round == rules.rounds:
        award(rules, market, bidders)  # phase 4
        for attempt in range(2):
            job = market.jobs[attempt]
            if job.seat == NOBODY:
                break
            if rules.recorded:
                deliver_recorded(rules, market, game.runs, bidders[job.seat].belief.bid, job)
            else:
                deliver(rules, market, true_quote(game, job), job)  # phase 5
                dispute(rules, market, bidders[job.seat].belief.bid, job)  # phase 6
            settle(game, job)  # phase 7
            if attempt == 0:
                reassign(rules, market, bidders)
        wind_up(game, rewards)


@rule
def rank(game: Game) -> None:
    score_bids(game.rules, game.bidders, game.market.budget, game.market.deadline)
    game.market.valid_bids = rank_bids(game.bidders)


@rule
def true_quote(game: Game, job: Job) -> Quote:
    bidder = game.bidders[job.seat]
    return quote(game.rules, game.market, bidder.truth.ability, bidder.belief.bid.effort, bidder.belief.bid.plan)


@rule
def wind_up(game: Game, rewards: Any) -> None:
    if game.rules.bid_cost:
        charge_for_bids(game)
    if len(game.last_tasks):
        look_back(game)
    reward(game, rewards)


@rule
def move_on(game: Game) -> None:
    rules, market = game.rules, game.market
    if market.fast_path:
        market.fast_path = False
    elif market.round < rules.rounds:
        market.round += 1
    else:
        market.task += 1
        market.closed = market.task == rules.tasks
        if not market.closed:
            announce(game)  # phase 1
    ask(rules, market, game.bidders)
    if market.round:
        mediate(rules, market, game.bidders)


# Each entry point takes the markets from `first` up to `last`, so that threads can share a batch.


@kernel
def enrol_markets(games: Games, first: int, last: int, keys: Any, episodes: Any) -> None:
    """`keys` has a row for each market, or one for all: the key of its run, then the halves of its secret."""
    for index in range(first, last):
        game, key = game_at(games, index), keys[min(index, len(keys) - 1)]
        market = game.market
        market.episode_key, market.secret_low, market.secret_high = subkey(key[0], episodes[index]), key[1], key[2]
        enrol(game)


@kernel
def announce_markets(games: Games, first: int, last: int, tasks: Any) -> None:
    """Open the task of that number in each market, with its bidders as they stand."""
    for index in range(first, last):
        game = game_at(games, index)
        game.market.task = tasks[index % len(tasks)]
        announce(game)
        ask(game.rules, game.market, game.bidders)


@kernel
def step_markets(games: Games, first: int, last: int, bids: Any, rewards: Any) -> None:
    for index in range(first, last):
        step(game_at(games, index), bids[index], rewards[index])


# The same step in three parts, for a user's code to run, and watchers to look on, between them


@kernel
def take_bids_in_markets(games: Games, first: int, last: int, bids: Any) -> None:
    for index in range(first, last):
        take_bids(game_at(games, index), bids[index])


@kernel
def decide_markets(games: Games, first: int, last: int, rewards: Any) -> None:
    for index in range(first, last):
        decide(game_at(games, index), rewards[index])


@kernel
def move_markets_on(games: Games, first: int, last: int) -> None:
    for index in range(first, last):
        move_on(game_at(games, index))
