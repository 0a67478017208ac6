"""Phase 6. Late work pays a fee. Failed work forfeits its bond and is redone, and may then go to the runner-up."""

from collections.abc import Sequence

from bidarena.base.compiled import rule
from bidarena.envs.engine.quote import forfeit
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.state import NOBODY, Bidder, Job, Market, Terms


@rule
def dispute(rules: Rules, market: Market, bid: Terms, job: Job) -> None:
    job.late_days = max(round((job.days - bid.eta) * 10), 0) / 10
    job.late_fee = round(rules.late_fee * job.late_days * market.budget)
    job.payout, job.bond, job.redo_cost, job.all_days = job.price, 0, 0, job.days
    job.redone = job.passed < market.criteria
    if job.redone:
        job.bond = round(forfeit(rules, bid.confidence) * market.budget)
        job.redo_cost, job.all_days = round(rules.redo_cost * job.cost), job.days * (1 + rules.redo_cost)
        if not job.finished:
            job.payout = round(rules.failed_payout * job.price)


@rule
def reassign(rules: Rules, market: Market, bidders: Sequence[Bidder]) -> None:
    """The runner-up gets the task, on its standing bid, if the winner failed twice and the budget covers both."""
    failed, second = market.jobs[0], market.jobs[1]
    if not failed.finished and rules.reassign and not market.fell_back and market.valid_bids > 1:
        second.price = bidders[bidders[1].holder].price
        second.seat = bidders[1].holder if failed.payout + second.price <= market.budget else NOBODY
