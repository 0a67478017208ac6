"""The page of one or several training runs."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, cast

from bidarena.base.errors import InputError
from bidarena.base.text import printable
from bidarena.evaluation.result_types import TrainingRun
from bidarena.reports import charts
from bidarena.reports.charts import INK, MUTED, Chart, key, mark
from bidarena.reports.kinds import training
from bidarena.reports.pages.learned_bids import bid_chart
from bidarena.reports.pages.templating import blaming, page
from bidarena.training.settings import RUN_FILE, read_run

BASELINES_DRAWN, BID_CHARTS = 4, 8
_STEPS = {"label": "Training steps", "tickFormat": "~s"}
_IN_MARGIN = {"frameAnchor": "right", "textAnchor": "start", "dx": 12, "lineWidth": 6, "textOverflow": "ellipsis"}
_BAND = ("steps", "profit_low", "profit_high")
_HABITS = {
    "win_rate": "Tasks won",
    "late_rate": "Jobs delivered late",
    "calibration_error": "Confidence less pass rate",
}


class Run(NamedTuple):
    name: str
    folder: Path
    stored: dict[str, Any]

    @property
    def result(self) -> TrainingRun:
        return cast(TrainingRun, {**self.stored, "out": self.name})

    def series(self, index: int, measure: str) -> charts.Series:
        points = [point for point in self.stored["curve"] if point.get(measure) is not None]
        return charts.Series(
            self.name, charts.colour(index), *([each[at] for each in points] for at in ("steps", measure))
        )


def runs_page(paths: Sequence[Path]) -> str:
    runs = read_runs(paths)
    with blaming(", ".join(str(run.folder / RUN_FILE) for run in runs)):
        habits = {
            title: charts.lines(_series(runs, measure), _STEPS, {"tickFormat": "~%", "zero": True}, height=210)
            for measure, title in _HABITS.items()
        }
        bids = [(run.name, bid_chart(run.folder, run.stored["settings"]["scenario"])) for run in runs[:BID_CHARTS]]
        report = training.build({"runs": [run.result for run in runs]})
        return page(
            "runs.html",
            report=report,
            runs=runs,
            curves=learning_curves(runs),
            colour=charts.colour,
            habits=habits,
            bids=bids,
        )


def read_runs(paths: Sequence[Path]) -> list[Run]:
    """Each path is a run, or a folder of runs from several seeds."""
    if not paths:
        raise InputError("there is nothing to report on: name a ledger or a folder")
    runs = []
    for path in paths:
        seeds = sorted(path.glob(f"seed_*/{RUN_FILE}"), key=lambda file: (len(file.parent.name), file))
        if not (files := [path / RUN_FILE] if (path / RUN_FILE).exists() else seeds):
            raise InputError(
                f"{path} holds no training run: name runs alone, or else one ledger or one folder of results"
                if len(paths) > 1
                else f"{path} holds no results: name a folder that train, eval, tournament, suite or sweep wrote"
            )
        runs += [Run(file.parent.resolve().name, file.parent, read_run(file)) for file in files]
    distinct = len({run.name for run in runs}) == len(runs)
    return runs if distinct else [run._replace(name=str(run.folder)) for run in runs]


def _series(runs: Sequence[Run], measure: str) -> list[charts.Series]:
    return [run.series(index, measure) for index, run in enumerate(runs)]


def learning_curves(runs: Sequence[Run]) -> Chart:
    """Validation profit and its interval, the check at which the policy was kept, and the best baselines."""
    chart = charts.lines(_series(runs, "profit"), _STEPS, {"label": "Profit an episode, in mean budgets"}, height=380)
    drawn = [value for measure in ("profit", *_BAND[1:]) for each in _series(runs, measure) for value in each.y]
    shade = 0.16 / len(runs) ** 0.7
    bands = [  # a check without an interval leaves a break
        mark("areaY", x=x, y1=low, y2=high, fill=charts.colour(index), fillOpacity=shade)
        for index, run in enumerate(runs)
        for x, low, high in [([point[at] for point in run.stored["curve"]] for at in _BAND)]
    ]
    kept = [(charts.colour(index), best) for index, run in enumerate(runs) if (best := run.stored["best"])]
    places = {"x": [best["steps"] for _, best in kept], "y": [best["profit"] for _, best in kept]}
    rings = mark("dot", **places, stroke=[colour for colour, _ in kept], r=7, strokeWidth=1.5)
    baselines = _baseline_marks(_best_baselines(runs), drawn)
    chart["marks"][:0] = [*bands, *baselines, rings]
    chart["legend"].append(key("kept", MUTED, "ring"))
    chart["plot"]["marginRight"] = 100
    return chart


def _best_baselines(runs: Sequence[Run]) -> dict[str, float]:
    """Best first. There are none to compare with unless all the runs played one game."""
    measured = [run.stored["baselines"] for run in runs if run.stored["baselines"]]
    if not measured or not training.one_game([run.result for run in runs]):
        return {}
    means = {name: fmean(each[name] for each in measured if name in each) for name in measured[0]}
    return dict(sorted(means.items(), key=lambda pair: -pair[1])[:BASELINES_DRAWN])


def _baseline_marks(baselines: dict[str, float], others: list[float]) -> list[Any]:
    """Dashed lines, named in the margin. A name moves down as far as it must to clear the one above."""
    if not (profits := list(baselines.values())):
        return []
    gap = (max(profits + others) - min(profits + others)) / 19
    heights = list(itertools.accumulate(profits, lambda above, profit: min(profit, above - gap)))
    inks, names = [INK, *[MUTED] * (len(profits) - 1)], list(map(printable, baselines))
    return [
        mark("ruleY", y=profits, stroke=inks, strokeDasharray="5,4"),
        mark("text", y=heights, text=names, fill=inks, **_IN_MARGIN),
    ]
