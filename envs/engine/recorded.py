"""With `outcomes`, a table of recorded runs says what a task takes of each bidder, and how a delivery turns out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidarena.base.compiled import rare_rule, record, rule
from bidarena.envs.engine import draws
from bidarena.envs.engine.dispute import dispute
from bidarena.envs.engine.draws import CLIENT, episode_draw, task_draw
from bidarena.envs.engine.quote import tenths
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.state import MAX_FAILURE, Ability, Bidder, Job, Market, Terms
from bidarena.envs.scenarios.outcomes import Outcomes


class Work:
    chance: float
    cost: float  # cents, not yet rounded
    days: float


class PackedRuns:
    """One bidder's runs of one task. After one such record for each pair comes one for each run, with only `true`."""

    true: Work  # their mean
    told: Work
    skill: float
    first: int  # the place of the first run
    count: int


_RUNS = record(PackedRuns)


def pack_runs(outcomes: Outcomes) -> NDArray[Any]:
    if not outcomes:
        return np.zeros(0, _RUNS)
    grid, order = outcomes.grid, np.argsort(outcomes.grid.pair, kind="stable")
    table = np.zeros(grid.runs.size + len(order), _RUNS)
    pairs, runs = table[: grid.runs.size], table[grid.runs.size :]
    each_run = np.array([outcomes.passed, outcomes.cost_usd, outcomes.days])[:, order]
    for work, figures in ((pairs["true"], grid.true), (pairs["told"], grid.told), (runs["true"], each_run)):
        work["chance"], dollars, work["days"] = np.nan_to_num(figures).reshape(3, -1)
        work["cost"] = np.round(100 * dollars, 6)  # so that $0.29 is not just under 29 cents
    pairs["skill"], pairs["count"] = np.nan_to_num(grid.skill).ravel(), grid.runs.ravel()
    pairs["first"] = len(pairs) + np.cumsum(pairs["count"]) - pairs["count"]
    return table


@rare_rule
def draw_order(market: Market, tasks: int) -> None:
    """A stride that shares no factor with the size of either half of the table visits each of its tasks once."""
    middle = (tasks + 1) // 2
    market.first_listed = int(tasks * episode_draw(market, CLIENT, draws.FIRST_LISTED))
    market.stride = 1 + int(middle * episode_draw(market, CLIENT, draws.STRIDE))
    while math.gcd(int(market.stride), middle * (tasks - middle)) > 1:
        market.stride += 1


@rare_rule
def next_listed(market: Market, tasks: int) -> int:
    """One half is played out first. Its averages come from the other, so they tell nothing of its own outcomes."""
    middle = (tasks + 1) // 2
    start, size = (0, middle) if market.first_listed < middle else (middle, tasks - middle)
    if market.task >= size:
        start, size = middle - start, tasks - size
    return int(start + (market.first_listed + market.task * market.stride) % size)


@rule
def pair_at(rules: Rules, market: Market, seat: int) -> int:
    return int(market.listed * rules.bidders + seat)


@rule
def take_figures(ability: Ability, work: Work, skill: float, most_failure: float) -> None:
    ability.skill, ability.cost, ability.days = skill, work.cost, tenths(work.days)
    ability.lead_failure = ability.failure = min(1 - work.chance, most_failure)


@rare_rule
def look_up(runs: PackedRuns, bidder: Bidder) -> None:
    """Routing goes by the true ability's skill, so that too comes from other tasks."""
    take_figures(bidder.truth.ability, runs.true, runs.skill, 1.0)
    take_figures(bidder.belief.ability, runs.told, runs.skill, MAX_FAILURE)


@rare_rule
def deliver_recorded(rules: Rules, market: Market, table: Sequence[PackedRuns], bid: Terms, job: Job) -> None:
    """Phases 5 and 6. A cost is rounded up with the chance of its fraction of a cent, so that small ones add up."""
    runs = table[pair_at(rules, market, job.seat)]
    place = int(runs.count * task_draw(market, job.seat, draws.REFEREE))
    run, rounding = table[runs.first + place].true, task_draw(market, job.seat, draws.USAGE)
    job.days, job.cost = tenths(run.days), int(run.cost + rounding)
    job.finished = run.chance > 0
    job.passed, job.first_missed = int(job.finished), 0
    redone = not job.finished and runs.count > 1
    place += 1 + int((runs.count - 1) * task_draw(market, job.seat, draws.REDO))
    redo = table[runs.first + place % runs.count].true
    job.finished |= redo.chance > 0
    dispute(rules, market, bid, job)
    job.redone, job.redo_cost = redone, int(redo.cost + rounding) * redone
    job.all_days = tenths(run.days + redo.days * redone)
