"""One step of the game: the phases in order, looped over the markets of a batch."""

from collections.abc import Sequence
from typing import Any

from bidarena.envs.engine.actions import read_action
from bidarena.envs.engine.announce import announce
from bidarena.envs.engine.award import award
from bidarena.envs.engine.bid import believe, open_price, open_terms, update_break_even
from bidarena.envs.engine.deliver import deliver
from bidarena.envs.engine.dispute import dispute, successor
from bidarena.envs.engine.enrol import enrol
from bidarena.envs.engine.negotiate import mediate, respond
from bidarena.envs.engine.observe import observation_scale, observe_bidder, observe_task
from bidarena.envs.engine.quote import bid_quote, collected_share
from bidarena.envs.engine.route import ask, choose_route, judge_fast_path
from bidarena.envs.engine.rules import EXPECTED_PROFIT, PROFIT, SCORE, WIN, Rules
from bidarena.envs.engine.settle import settle
from bidarena.envs.engine.state import NOBODY, Bidder, Book, Job, Market, Persona
from bidarena.scoring.compiled import kernel, rule
from bidarena.scoring.entry import POINT
from bidarena.scoring.formulas import score_bids
from bidarena.scoring.ranking import rank_bids

# The parts of a step. A caller splits them to run a user's scorer after TAKE_BIDS, or to look on after DECIDE.
ENROL, TAKE_BIDS, DECIDE, MOVE_ON, ANNOUNCE, OBSERVE = 1, 2, 4, 8, 16, 32


@rule
def take_bids(
    rules: Rules,
    personas: Sequence[Persona],
    market: Market,
    bidders: Sequence[Bidder],
    books: Sequence[Book],
    narrow: Any,
    wide: Any,
    index: int,
) -> None:
    # Several short loops let the processor overlap one bidder's arithmetic with the next one's.
    for seat in range(len(bidders)):
        if bidders[seat].asked and market.round == 0:
            open_terms(rules, market, bidders[seat], read_action(narrow, wide, index, seat))
        elif bidders[seat].asked:
            respond(rules, personas[seat], market, bidders[seat], read_action(narrow, wide, index, seat))
    for seat in range(len(bidders)):
        if bidders[seat].asked:
            update_break_even(rules, market, bidders[seat])
            believe(rules, market, bidders[seat], books[seat], seat)
    for seat in range(len(bidders) if market.round == 0 else 0):
        if bidders[seat].asked:
            open_price(rules, market, bidders[seat], read_action(narrow, wide, index, seat).price)


@rule
def conclude(
    rules: Rules,
    market: Market,
    bidders: Sequence[Bidder],
    books: Sequence[Book],
    jobs: Sequence[Job],
    rewards: list[float],
) -> None:
    award(rules, market, bidders)
    jobs[0].seat, jobs[0].price, jobs[1].seat = market.winner, market.price, NOBODY
    for attempt in range(2):
        job = jobs[attempt]
        if job.seat == NOBODY:
            break
        bidder = bidders[job.seat]
        expected = bid_quote(bidder)
        deliver(rules, market, bidder, expected, job)
        dispute(rules, market, bidder, expected, job)
        settle(rules, market, bidder, books[job.seat], job)
        if attempt == 0:
            jobs[1].seat = successor(rules, market, bidders, job)
            jobs[1].price = bidders[max(jobs[1].seat, 0)].price

        if rules.reward == PROFIT:
            rewards[job.seat] = job.profit / rules.mean_budget
        elif rules.reward == EXPECTED_PROFIT:
            margin = job.price - bidder.bid_break_even
            rewards[job.seat] = margin * collected_share(rules, expected.chance) / rules.mean_budget
        elif rules.reward == WIN and attempt == 0:
            rewards[job.seat] = 1.0
    if rules.reward == SCORE:
        for seat in range(len(bidders)):
            rewards[seat] = bidders[seat].total / POINT if bidders[seat].valid else 0.0


@rule
def last_step_of_task(rules: Rules, market: Market) -> bool:
    return market.round == rules.rounds and not market.fast_path


@rule
def move_on(rules: Rules, market: Market) -> bool:
    """Advance the clock. Returns whether a new task is due."""
    if last_step_of_task(rules, market):
        market.task += 1
        market.closed = market.task == rules.tasks
        return not market.closed
    market.round += int(not market.fast_path)
    market.fast_path = False
    return False


@kernel
def step(
    parts: int,
    first: int,
    last: int,
    all_rules: Any,
    personas: Any,
    postings: Any,
    markets: Any,
    all_bidders: Any,
    all_books: Any,
    all_jobs: Any,
    narrow_actions: Any,
    wide_actions: Any,
    observations: Any,
    rewards: Any,
) -> None:
    rules = all_rules[0]
    for index in range(first, last):
        market, bidders, books, jobs = markets[index], all_bidders[index], all_books[index], all_jobs[index]
        if parts & ENROL:
            enrol(rules, personas, market, bidders)
            jobs[0].seat = jobs[1].seat = NOBODY
        if parts & TAKE_BIDS:
            take_bids(rules, personas, market, bidders, books, narrow_actions, wide_actions, index)
        if parts & DECIDE:
            score_bids(rules, bidders, market.budget, market.deadline)
            market.valid_bids = rank_bids(bidders)
            if market.fast_path:
                judge_fast_path(rules, market, bidders)
            if last_step_of_task(rules, market):
                conclude(rules, market, bidders, books, jobs, rewards[index])
        if parts & (MOVE_ON | ANNOUNCE):
            if parts & ANNOUNCE or move_on(rules, market):
                announce(rules, personas, postings, market, bidders, books)
                choose_route(rules, market, bidders)
            ask(rules, market, bidders)
            if market.round:
                mediate(rules, market, bidders)
        if parts & OBSERVE:
            scale = observation_scale(rules, market)
            row = observations[index]
            observe_task(rules, market, scale, row[0, 0])
            for seat in range(1, len(bidders)):
                row[seat, 0] = row[0, 0]
            for seat in range(len(bidders)):
                observe_bidder(rules, market, bidders[seat], seat, scale, row[seat, 0])
