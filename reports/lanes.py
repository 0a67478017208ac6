"""A chart with a row for each name, in which each series has a lane of its own."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

from bidarena.evaluation.result_types import Interval
from bidarena.reports import charts
from bidarena.reports.charts import INK, PAPER, Chart, key, mark
from bidarena.reports.wording import estimate

Values = Sequence[Interval | None]  # by row
Limits = tuple[float, float]
LANE = 11  # pixels
UNLIMITED = -math.inf, math.inf


def lanes(
    names: Sequence[str],
    series: Mapping[str, Values],
    label: str,
    form: str = ".3f",
    limits: Limits = UNLIMITED,
    rings: Mapping[str, Values] = {},
) -> Chart:
    """A value beyond `limits` is drawn at the axis's end, with its figure. `rings` mark the middle of each row."""
    marks, rows = [], list(range(len(names)))
    for values in rings.values():
        places = [each["mean"] if each else None for each in _clamped(values, limits)]
        marks += [mark("dot", y=rows, x=places, stroke=INK, fill=PAPER, r=4), *_beyond(values, limits, fill=INK)]
    for lane, (name, values) in enumerate(series.items()):
        colour, dy = charts.colour(lane), LANE * (lane - (len(series) - 1) / 2)
        titles = [f"{name}: {estimate(each, form)}" if each else "" for each in values]
        marks += charts.whiskers(_clamped(values, limits), colour, titles, dy=dy)
        marks += _beyond(values, limits, fill=colour, dy=dy)
    legend = [key(name, charts.colour(lane), "dot") for lane, name in enumerate(series)]
    legend += [key(name, INK, "ring") for name in rings]
    axis: dict[str, Any] = {} if limits == UNLIMITED else {"nice": False, "inset": 42}
    chart = charts.by_row(names, label, marks, legend, **axis)
    chart["plot"]["height"] += LANE * (len(series) - 1)
    return chart


def _clamped(values: Values, limits: Limits) -> Values:
    def clamp(value: Any) -> float | None:
        return None if value is None else min(max(value, limits[0]), limits[1])

    return [each and cast(Interval, {end: clamp(value) for end, value in each.items()}) for each in values]


def _beyond(values: Values, limits: Limits, **style: Any) -> list[Chart]:
    marks = []
    for row, each in enumerate(values):
        if each and not limits[0] <= each["mean"] <= limits[1]:
            figure, left = f"{each['mean']:.1f}".replace("-", "−"), each["mean"] < limits[0]
            x, text, dx, anchor = (
                (limits[0], f"◂ {figure}", -7, "end") if left else (limits[1], f"{figure} ▸", 7, "start")
            )
            marks.append(mark("text", y=[row], x=[x], text=[text], dx=dx, textAnchor=anchor, fontSize=10, **style))
    return marks
