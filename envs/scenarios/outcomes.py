"""A user's table of recorded runs, which takes the place of simulated work, and the fields that follow from it."""

import functools
import math
import operator
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from bidarena.base.errors import InputError
from bidarena.base.inputs import MAX_DOLLARS, Input
from bidarena.base.tables import DAYS, DOLLARS, Kind, Number, boolean, label, read_table
from bidarena.envs.engine.state import MAX_BIDDERS, MAX_KINDS
from bidarena.envs.scenarios.listings import Budget, Days, ListedTask, Share
from bidarena.envs.scenarios.run_grid import RunGrid

MAX_RUNS, MAX_NAME, MAX_DAYS = 50_000, 200, 500
USUAL_TASKS = 100  # an episode
NEVER_BUSY = 2.0 * MAX_DAYS  # days between tasks: a run and its redo are over by then
BUDGET_IN_COSTS = 3  # as in `market`, which leaves room for a redo, a bond and a margin
LEAST_DAYS = 0.4  # so that the usual deadline is a day, however quick the runs

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Cost = Annotated[float, Field(ge=0, le=MAX_DOLLARS)]
Duration = Annotated[float, Field(ge=0, le=MAX_DAYS)]

REQUIRED = ("task", "bidder", "passed", "cost_usd", "days")
_COLUMNS: dict[str, Kind] = {
    **{"task": label, "bidder": label, "passed": boolean, "kind": label, "forecast_chance": Number(0, 1)},
    **dict.fromkeys(("cost_usd", "forecast_cost_usd"), Number(0, MAX_DOLLARS, DOLLARS)),
    **dict.fromkeys(("days", "forecast_days"), Number(0, MAX_DAYS, DAYS)),
    **{"budget_usd": Number(1, MAX_DOLLARS, DOLLARS), "deadline_days": Number(0.1, 1000, DAYS)},
}
_ALIASES = {"agent": "bidder", "cost": "cost_usd", "budget": "budget_usd", "forecast_cost": "forecast_cost_usd"}
_ALIASES |= {"confidence": "forecast_chance", "estimated_chance": "forecast_chance"}
_ALIASES |= {"estimated_cost_usd": "forecast_cost_usd", "estimated_cost": "forecast_cost_usd"}

# What any table says of the simulation's fields: a run costs and takes what it did, alone, and passes or fails whole.
_NOT_SIMULATED: dict[str, Any] = {
    **{"profiles": (), "task_list": (), "criteria": (1, 1), "difficulty": (0.5, 0.5), "parts": (1, 1), "redo_cost": 1},
    **{"cost_distribution": (), "common_cost": (0, 0), "fresh_costs": False, "verified_effort": False},
    **dict.fromkeys(("budget_spread", "skill_spread", "cost_spread", "pace_spread", "kind_spread"), 0),
    **dict.fromkeys(("cost_noise", "usage_noise", "signal_noise", "cost_bias", "skill_bias"), 0),
    **dict.fromkeys(("effort_cost", "effort_effect", "criterion_cost", "criterion_days", "load_slowdown"), 0),
}


def _column() -> Any:
    return Field((), max_length=MAX_RUNS, exclude_if=operator.not_)


class Outcomes(Input):
    """The table's columns, with a value for each run. It is empty in a scenario whose work is simulated."""

    task: tuple[Name, ...] = _column()
    bidder: tuple[Name, ...] = _column()
    passed: tuple[bool, ...] = _column()
    cost_usd: tuple[Cost, ...] = _column()
    days: tuple[Duration, ...] = _column()
    budget_usd: tuple[Budget | None, ...] = _column()
    deadline_days: tuple[Days | None, ...] = _column()
    kind: tuple[Name | None, ...] = _column()
    forecast_chance: tuple[Share | None, ...] = _column()
    forecast_cost_usd: tuple[Cost | None, ...] = _column()
    forecast_days: tuple[Duration | None, ...] = _column()

    def __bool__(self) -> bool:
        return bool(self.task)

    @model_validator(mode="after")
    def _check(self) -> Self:
        lengths = {name: len(getattr(self, name)) for name in _COLUMNS}
        for name, length in lengths.items():
            if length != (runs := max(lengths.values())) and (length or name in REQUIRED):
                raise InputError(f"{name} has {length:,} values for {runs:,} runs: give one for each")
        if self and "grid" not in vars(self):
            for name, most in (("task", MAX_RUNS), ("bidder", MAX_BIDDERS)):
                if not 2 <= (count := len(set(getattr(self, name)))) <= most:
                    raise InputError(f"it has {count:,} {name}{'s' * (count > 1)}: give the runs of 2 to {most:,}")
            _ = self.grid  # which refuses rows that disagree
        return self

    @functools.cached_property
    def grid(self) -> RunGrid:
        return RunGrid({name: getattr(self, name) for name in _COLUMNS})

    @functools.cached_property
    def listed_tasks(self) -> tuple[ListedTask, ...]:
        """The rarest kinds share the last number, if there are too many."""
        grid, unset = self.grid, [None] * len(self.grid.tasks)
        kinds = np.minimum(grid.kind, MAX_KINDS - 1).tolist()
        rows = zip(grid.tasks, kinds, grid.budgets or unset, grid.deadlines or unset, strict=True)
        return tuple(
            ListedTask.parse(dict(zip(("title", "kind", "budget", "deadline_days"), row, strict=True))) for row in rows
        )

    @functools.cached_property
    def fixed(self) -> dict[str, Any]:
        """The fields that can have no other value beside this table."""
        grid, days = self.grid, _round_figure(self.grid.true.days, 1, LEAST_DAYS)
        fields = {"bidders": len(grid.bidders), "kinds": min(len(grid.kinds), MAX_KINDS), "days": (days, days)}
        budget = {"budget": math.fsum(grid.budgets) / len(grid.budgets)} if grid.budgets else {}
        return _NOT_SIMULATED | fields | budget

    @property
    def settings(self) -> dict[str, Any]:
        """Those, and the defaults that suit it."""
        budget = min(_round_figure(self.grid.true.cost, BUDGET_IN_COSTS, 1), MAX_DOLLARS)
        return {
            "tasks": min(len(self.grid.tasks) // 2, USUAL_TASKS),  # its averages come from the other half
            "task_interval": NEVER_BUSY,
            "budget": budget,
        } | self.fixed


def read_outcomes(given: Any) -> Outcomes:
    """From a CSV file, or from a table of its columns."""
    if not isinstance(given, str | Path):
        return Outcomes.parse(given, "outcomes")
    table = read_table(given, _COLUMNS, REQUIRED, _ALIASES, MAX_RUNS)
    filled = {name: column for name, column in table.columns.items() if column.count(None) < len(column)}
    return Outcomes.parse(filled, str(given))


def _round_figure(values: Any, times: float, least: float) -> float:
    """The next of 1, 2, 5, 10 and so on above `times` the highest of the bidders' medians. It is one for all tasks."""
    if (needed := times * float(np.nanmedian(values, axis=0).max())) <= least:
        return least
    power = math.floor(math.log10(needed))
    return next(figure for step in (1, 2, 5, 10) if (figure := float(f"{step}e{power}")) >= needed)
