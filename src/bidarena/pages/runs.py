"""The page of one or several training runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bidarena.pages import charts
from bidarena.pages.charts import INK, MUTED, Chart, key, mark
from bidarena.pages.learned_bids import bid_chart
from bidarena.pages.templating import blaming, page
from bidarena.scoring.errors import InputError
from bidarena.scoring.inputs import read_json

RUN_FILE, FORMAT, FORMAT_VERSION = "run.json", "bidarena-run", 1
BASELINES_DRAWN = 4
_STEPS = {"label": "Training steps", "tickFormat": "~s"}
_HABITS = {"win_rate": "Tasks won", "late_rate": "Jobs delivered late", "calibration_error": "Calibration error"}


class Run(NamedTuple):
    name: str
    folder: Path
    stored: dict[str, Any]

    def series(self, index: int, field: str) -> charts.Series:
        points = [point for point in self.stored["curve"] if point.get(field) is not None]
        return charts.Series(
            self.name, charts.colour(index), *([each[at] for each in points] for at in ("steps", field))
        )


def runs_page(paths: Sequence[Path]) -> str:
    runs = read_runs(paths)
    with blaming(", ".join(str(run.folder / RUN_FILE) for run in runs)):
        habits = {
            title: charts.lines(_series(runs, field), _STEPS, {"tickFormat": "~%", "zero": True}, height=210)
            for field, title in _HABITS.items()
        }
        bids = [(run.name, bid_chart(run.folder, run.stored["settings"]["scenario"])) for run in runs[: charts.COLOURS]]
        return page("runs.html", runs=runs, curves=learning_curves(runs), habits=habits, bids=bids)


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
        for file in files:
            stored = read_json(file)
            if not isinstance(stored, dict) or (stored.get("format"), stored.get("version")) != (
                FORMAT,
                FORMAT_VERSION,
            ):
                raise InputError(
                    f"{file} is not a {FORMAT} of version {FORMAT_VERSION}: upgrade bidarena if it is newer"
                )
            runs.append(Run(file.parent.resolve().name, file.parent, stored))
    distinct = len({run.name for run in runs}) == len(runs)
    return runs if distinct else [run._replace(name=str(run.folder)) for run in runs]


def _series(runs: Sequence[Run], field: str) -> list[charts.Series]:
    return [run.series(index, field) for index, run in enumerate(runs)]


def learning_curves(runs: Sequence[Run]) -> Chart:
    """Validation profit and its interval. The best baselines are drawn only if all the runs played one game."""
    chart = charts.lines(_series(runs, "profit"), _STEPS, {"label": "Profit an episode, in mean budgets"}, height=380)
    under = []
    for low, high in zip(_series(runs, "profit_low"), _series(runs, "profit_high"), strict=True):
        under.append(mark("areaY", x=low.x, y1=low.y, y2=high.y, fill=low.colour, fillOpacity=0.14))
    games = [(run.stored["settings"]["scenario"], run.stored["settings"]["opponents"]) for run in runs]
    if all(game == games[0] for game in games):
        means = {
            name: sum(run.stored["baselines"][name] for run in runs) / len(runs) for name in runs[0].stored["baselines"]
        }
        for place, name in enumerate(sorted(means, key=lambda name: -means[name])[:BASELINES_DRAWN]):
            stroke = MUTED if place else INK
            under.append(mark("ruleY", y=[means[name]], stroke=stroke, strokeDasharray="5,4"))
            chart["legend"].append(key(f"{name} {means[name]:.2f}", stroke, "dashes"))
    chosen = [(charts.colour(index), best) for index, run in enumerate(runs) if (best := run.stored["best"])]
    place_of = {axis: [best[field] for _, best in chosen] for axis, field in (("x", "steps"), ("y", "profit"))}
    rings = mark("dot", **place_of, stroke=[colour for colour, _ in chosen], r=7, strokeWidth=1.5)
    return chart | {"marks": [*under, rings, *chart["marks"]], "legend": [*chart["legend"], key("kept", MUTED, "ring")]}
