"""Phase 5. The work is delivered, and the referee checks it against the acceptance criteria."""

from bidarena.base.compiled import rule
from bidarena.envs.engine import draws
from bidarena.envs.engine.draws import around_one, task_draw
from bidarena.envs.engine.quote import Quote, tenths
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.state import Job, Market


@rule
def deliver(rules: Rules, market: Market, expected: Quote, job: Job) -> None:
    seat = int(job.seat)
    job.days = tenths(expected.days * around_one(rules.duration_noise, task_draw(market, seat, draws.DURATION)))
    job.cost = round(expected.cost * around_one(rules.usage_noise, task_draw(market, seat, draws.USAGE)))

    # The further the draw falls beyond the chance of success, the more criteria the work misses.
    shortfall = task_draw(market, seat, draws.REFEREE) - expected.chance
    job.passed, job.finished = market.criteria, True
    if shortfall >= 0:
        job.passed = max(market.criteria - 1 - int(market.criteria * shortfall / (1 - expected.chance)), 0)
        job.first_missed = int(market.criteria * task_draw(market, seat, draws.MISSED))
        job.finished = redo_passes(market, expected, job)


@rule
def redo_passes(market: Market, expected: Quote, job: Job) -> bool:
    return task_draw(market, job.seat, draws.REDO) < expected.chance
