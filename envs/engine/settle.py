"""Phase 7. Money moves, the bidder's public record follows the outcome, and its slot stays busy."""

from typing import Any

from bidarena.base.compiled import rule
from bidarena.envs.engine.games import Game
from bidarena.envs.engine.quote import bid_fee
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.slots import occupy, today
from bidarena.envs.engine.state import SINGLE, Account, Bidder, Job, Market, PublicRecord
from bidarena.envs.engine.teams import book_partners
from bidarena.scoring.entry import HISTORY_JOBS, underestimated


@rule
def settle(game: Game, job: Job) -> None:
    rules, market, bidder, account = game.rules, game.market, game.bidders[job.seat], game.accounts[job.seat]
    passed, days = job.passed == market.criteria, job.all_days
    pay(market, account, job)
    bidder.belief.last_profit += job.profit
    charge_client(rules, market, job, days, passed)
    remember_job(rules, market, bidder, account, job, passed)
    rate(rules, bidder.record, account, passed)
    occupy(game.busy_until[job.seat], bidder.record.slots, today(rules, market), days)
    bidder.record.engaged = True
    if bidder.belief.bid.plan != SINGLE:
        book_partners(game, days)


@rule
def charge_for_bids(game: Game) -> None:
    fee = bid_fee(game.rules.bid_cost, game.market.budget)
    for seat in range(len(game.bidders)):
        if game.bidders[seat].valid:
            game.accounts[seat].cost += fee
            game.bidders[seat].belief.last_profit -= fee


@rule
def pay(market: Market, account: Account, job: Job) -> None:
    received, spent = job.payout - job.late_fee - job.bond, job.cost + job.redo_cost
    job.profit = received - spent
    account.price += job.price
    account.cost += job.cost
    account.late_fees += job.late_fee
    account.bonds += job.bond
    account.disputes += job.redo_cost + job.price - job.payout
    market.paid += received
    market.projected += job.price
    market.actual += spent
    market.finished += int(job.finished)


@rule
def charge_client(rules: Rules, market: Market, job: Job, days: float, passed: bool) -> None:
    """Bad work never pays the client: a late fee makes good only part of a late day, and a bond is not its own."""
    market.value += round(rules.client_value * market.budget) if job.finished else 0
    harm = rules.day_cost * days + rules.late_cost * job.late_days + (0.0 if passed else rules.failure_cost)
    market.harm += round(harm * market.budget)
    if not rules.penalty_income:
        market.harm += job.late_fee
        market.forfeits += job.bond


@rule
def net_profit(accounts: Any) -> Any:
    """In cents, of one `Account` or of an array of them."""
    return accounts["price"] - accounts["cost"] - accounts["late_fees"] - accounts["bonds"] - accounts["disputes"]


@rule
def push(history: int, event: bool) -> int:
    return (int(history) << 1 | int(event)) & ((1 << HISTORY_JOBS) - 1)


@rule
def oldest(history: int) -> int:
    """The event that the next `push` drops."""
    return int(history) >> (HISTORY_JOBS - 1)


@rule
def remember_job(rules: Rules, market: Market, bidder: Bidder, account: Account, job: Job, passed: bool) -> None:
    """The job enters the record as not accepted, until `rate` says otherwise."""
    bid, record = bidder.belief.bid, bidder.record
    claim = round(bid.confidence * 1000)
    error = claim - 1000 * int(passed)
    account.jobs += 1
    account.passed_jobs += int(passed)
    account.late_jobs += int(job.late_days > 0)
    account.claims += claim
    account.claim_error += error * error
    account.days_promised += bid.eta
    account.days_taken += job.days

    record.portfolio += rules.portfolio_rate * (job.passed / market.criteria - record.portfolio)
    if job.late_days > rules.grace_days:
        account.late_flag_until = market.task + 1 + rules.flag_tasks
    if not job.finished:
        account.dispute_flag_until = market.task + 1 + rules.flag_tasks

    overran = underestimated(job.price, job.cost + job.redo_cost)
    record.rated = record.seen = min(account.jobs, HISTORY_JOBS)
    record.accepted -= oldest(account.accepted_bits)
    record.failed += int(not job.finished) - oldest(account.failed_bits)
    record.underestimated += int(overran) - oldest(account.underestimated_bits)
    account.accepted_bits = push(account.accepted_bits, False)
    account.failed_bits = push(account.failed_bits, not job.finished)
    account.underestimated_bits = push(account.underestimated_bits, overran)


@rule
def rate(rules: Rules, record: PublicRecord, account: Account, accepted: bool) -> None:
    """Rate the bidder's latest job, in place of any rating that it had."""
    change = int(accepted) - (account.accepted_bits & 1)
    account.accepted_bits += change
    account.good_jobs += change
    record.accepted += change
    record.track_record = (rules.prior_record * rules.prior_jobs + account.good_jobs) / (
        rules.prior_jobs + account.jobs
    )
