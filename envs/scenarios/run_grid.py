"""Recorded runs by task and bidder, and what a bidder is told of a task without a look at that task's own runs."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError

MAX_PAIRS = 200_000  # tasks × bidders
KIND_PRIOR = 4  # tasks: a bidder's average for one kind leans on its average for all, as if that were this many more

Grid = NDArray[np.float64]
"""A row for each task and a column for each bidder. It is NaN where the bidder has no run of the task."""


class Figures(NamedTuple):
    chance: Grid  # that one run passes
    cost: Grid  # dollars
    days: Grid


class RunGrid:
    """Bidders are in the table's order. Tasks are in two halves, the larger first, which split each kind evenly."""

    def __init__(self, columns: Mapping[str, Sequence[Any]]) -> None:
        kind_of = {task: kind for task, kind in zip(columns["task"], columns["kind"], strict=False) if kind}
        by_kind = sorted(_shuffled(set(columns["task"])), key=lambda task: kind_of.get(task, ""))
        self.tasks = _shuffled(by_kind[::2]) + _shuffled(by_kind[1::2])
        self._half = np.arange(len(self.tasks)) >= len(by_kind[::2])
        self.bidders = list(dict.fromkeys(columns["bidder"]))
        self.shape = len(self.tasks), len(self.bidders)
        if (pairs := len(self.tasks) * len(self.bidders)) > MAX_PAIRS:
            raise InputError(f"its tasks × its bidders are {pairs:,}, over the limit of {MAX_PAIRS:,}: split the table")
        self._columns = columns
        places = _places(columns["task"], self.tasks), _places(columns["bidder"], self.bidders)
        self.pair = np.ravel_multi_index(places, self.shape)  # of each run
        self.runs = np.bincount(self.pair, minlength=pairs).reshape(self.shape)

        self.budgets, self.deadlines = self._by_task("budget_usd"), self._by_task("deadline_days")
        kinds = self._by_task("kind", blank="") or [""] * len(self.tasks)
        self.kinds = [kind for kind, _ in Counter(kinds).most_common()]
        self.kind = _places(kinds, self.kinds)  # of each task

        self.true = Figures(*(self.mean(columns[name]) for name in ("passed", "cost_usd", "days")))
        self.skill = self.held_out(self.true.chance)
        averages = self.skill, self.held_out_money(self.true.cost), self.held_out(self.true.days)
        forecasts = (self.mean(columns[f"forecast_{name}"] or np.nan) for name in ("chance", "cost_usd", "days"))
        self.told = Figures(
            *(np.where(np.isnan(own), mean, own) for own, mean in zip(forecasts, averages, strict=True))
        )

    @property
    def redo_share(self) -> float:
        """Of the pairs of a task and a bidder that have a run, the share that have another."""
        return float(np.count_nonzero(self.runs > 1) / np.count_nonzero(self.runs))

    def mean(self, by_run: Any) -> Grid:
        """None and NaN are left out."""
        values = np.broadcast_to(np.array(by_run, float), self.pair.shape)
        sums, counts = (np.bincount(self.pair, each, self.runs.size) for each in _given(values))
        return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0).reshape(self.shape)

    def held_out(self, values: Grid, by_kind: bool = True, weights: Any = 1.0) -> Grid:
        """For each task, each bidder's average over the other half of the tasks, or everyone's if it has none there.

        An average over all other tasks would give the outcome away, by being lower whenever this task passed. Each
        further part into which the tasks were cut would give away one more sum of outcomes, so there are only two.
        `weights` is a column, by which a resampling counts each task more or less.
        """
        means, parts = np.empty(self.shape), [weights * each for each in _given(values)]
        for half in range(2):
            own, others = self._half == half, self._half != half
            sums, counts = (_sum_by(self.kind[others], each[others], len(self.kinds)) for each in parts)
            total, count = sums.sum(0), counts.sum(0)
            overall = np.divide(total, count, out=np.full(len(total), total.sum() / count.sum()), where=count > 0)
            of_kind = (sums + KIND_PRIOR * overall) / (counts + KIND_PRIOR)
            means[own] = of_kind[self.kind[own]] if by_kind else overall
        return np.where(self.runs > 0, means, np.nan)

    def held_out_money(self, dollars: Grid, by_kind: bool = True, weights: Any = 1.0) -> Grid:
        """The same, as a share of each task's budget."""
        budgets = np.array(self.budgets or [1.0])[:, None]
        return budgets * self.held_out(dollars / budgets, by_kind, weights)

    def _by_task(self, name: str, blank: Any = None) -> list[Any]:
        """A column that describes the task, and so need be filled in only one of its rows. Empty without the column."""
        values: dict[str, Any] = {}
        for task, value in zip(self._columns["task"], self._columns[name], strict=False):
            if value is not None and values.setdefault(task, value) != value:
                raise InputError(f"task {task!r:.60} has the {name} {values[task]!r:.40} and {value!r:.40}: keep one")
        if values and blank is None and (missing := [task for task in self.tasks if task not in values]):
            raise InputError(f"task {missing[0]!r:.60} has no {name}: give every task one, or drop the column")
        return [values.get(task, blank) for task in self.tasks] if values else []


def _shuffled(tasks: Iterable[str]) -> list[str]:
    """By name alone, since a file may be sorted by its outcomes."""
    return sorted(tasks, key=lambda task: (zlib.crc32(ascii(task).encode()), task))


def _places(column: Sequence[str], names: Sequence[str]) -> NDArray[np.int64]:
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[name] for name in column])


def _given(values: Grid) -> tuple[Grid, Grid]:
    """What to add up for a sum, and for a count."""
    return np.nan_to_num(values), 1.0 - np.isnan(values)


def _sum_by(groups: NDArray[np.int64], rows: Grid, count: int) -> Grid:
    np.add.at(sums := np.zeros((count, rows.shape[1])), groups, rows)
    return sums
