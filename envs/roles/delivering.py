"""Awarded jobs, done by a user's `work` and judged by a user's `referee`. Either may be left to the simulation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError
from bidarena.envs.engine import hooked
from bidarena.envs.engine.games import Games
from bidarena.envs.engine.readout import Readout
from bidarena.envs.engine.state import MAX_CRITERIA
from bidarena.envs.roles.exchanges import Job
from bidarena.envs.roles.hook import Hook, Keeper, as_numbers, where_given
from bidarena.envs.scenario import Scenario
from bidarena.envs.scenarios.listings import ListedTask

_AS_DESCRIBED = [name for name in Job._fields if name in (hooked.OPEN_JOB.names or ())]


class Deliveries:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, listed = scenario, scenario.task_list or [ListedTask.model_construct()]
        self._names = np.array(scenario.bidder_names, object)
        self._titles = np.array([task.title or "" for task in listed], object)
        numbered = tuple(f"criterion {place + 1}" for place in range(MAX_CRITERIA))
        by_count = [numbered[:count] for count in range(MAX_CRITERIA + 1)]
        self._criteria = np.fromiter([*by_count, *(task.acceptance_criteria for task in listed)], object)
        self._worded = np.array([bool(task.acceptance_criteria) for task in listed])

    def carry_out(self, games: Games, keepers: Sequence[Keeper]) -> None:
        """Do, judge and settle the winners' jobs, and then those that pass to a runner-up."""
        for attempt in range(2):
            jobs = np.empty(len(Readout(games).markets), hooked.OPEN_JOB)
            if len(jobs := jobs[: hooked.open_jobs(games, attempt, jobs)]):
                self._do(jobs, keepers)
                hooked.close_jobs(games, attempt, jobs)

    def _do(self, jobs: NDArray[Any], keepers: Sequence[Keeper]) -> None:
        first, met = self._attempt(self._requests(jobs), jobs["met"], jobs["criteria_count"], keepers)
        jobs["cost"], jobs["days"], jobs["met"] = first.cost, first.days, met
        if len(rows := np.flatnonzero(~first.passed)):
            failed, share = first._make(column[rows] for column in first), self.scenario.redo_cost
            passes, criteria = jobs["redo_passes"][rows], jobs["criteria_count"][rows]
            again = failed._replace(cost=share * failed.cost, days=share * failed.days, passed=passes)
            again = again._replace(redo=np.ones(len(rows), bool), luck=failed.luck ^ 1)
            second, _ = self._attempt(again, criteria * passes, criteria, keepers)
            jobs["redo_passes"][rows] = second.passed
            jobs["redo_cost"][rows] = np.where(second.cost == again.cost, np.nan, second.cost)
            jobs["redo_days"][rows] = np.where(second.days == again.days, np.nan, second.days)

    def _requests(self, jobs: NDArray[Any]) -> Any:
        listed, nothing = jobs["listed"], np.broadcast_to(np.array("", object), len(jobs))
        criteria = np.where(self._worded[listed], MAX_CRITERIA + 1 + listed, jobs["criteria_count"])
        columns: dict[str, Any] = {name: jobs[name].copy() for name in _AS_DESCRIBED}
        columns |= {"title": self._titles[listed], "criteria": self._criteria[criteria]}
        columns |= {"bidder": self._names[jobs["seat"]], "redo": np.zeros(len(jobs), bool)}
        columns |= {"passed": jobs["met"] == jobs["criteria_count"], "deliverable": nothing, "feedback": nothing}
        return Job(**columns)

    def _attempt(self, jobs: Any, met: Any, criteria: Any, keepers: Sequence[Keeper]) -> tuple[Any, Any]:
        """Returns the jobs as they turned out, and how many of its `criteria` each met."""
        work, referee, seconds = self.scenario.work, self.scenario.referee, self.scenario.hook_timeout
        if isinstance(work, Hook):
            done = work.ask(jobs, seconds, keepers)
            cost, days, passed = map(as_numbers, (done.cost, done.days, done.passed))
            unjudged = np.isnan(passed)
            if not isinstance(referee, Hook) and unjudged[where_given(done.deliverable)].any():
                raise InputError(f"{work} delivered work that nothing judges: set referee too, or return its passed")
            met = np.where(unjudged, met, criteria * (passed == 1))
            cost = np.where(np.isnan(cost), jobs.cost, np.rint(cost * 100) / 100)
            days = np.where(np.isnan(days), jobs.days, days)
            jobs = jobs._replace(cost=cost, days=days, passed=met == criteria, deliverable=done.deliverable)
        if isinstance(referee, Hook):
            passed, feedback = referee.ask(jobs, seconds, keepers)
            met = criteria * passed if passed.dtype == bool else _count(passed, criteria)
            jobs = jobs._replace(passed=met == criteria, feedback=feedback)
        return jobs, met


def _count(verdicts: Any, criteria: Any) -> Any:
    each = zip(verdicts.tolist(), criteria.tolist(), strict=True)
    return np.array([sum(passed) if isinstance(passed, tuple) else passed * count for passed, count in each])
