"""Charts as plain JSON, which page.js hands to Observable Plot. Colours are the style sheet's variables."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from bidarena.base.text import printable
from bidarena.evaluation.result_types import Interval
from bidarena.reports.wording import estimate

Chart = dict[str, Any]
COLOURS = 16  # more than this cannot be told apart
INK, MUTED, FAINT, PAPER, GOOD, BAD = (f"var(--{name})" for name in ("ink", "muted", "faint", "paper", "up", "down"))
ROW = 28  # pixels


class Series(NamedTuple):
    name: str
    colour: str
    x: Sequence[float]
    y: Sequence[float]


def colour(index: int) -> str:
    """No colour is given twice: once they run out, the rest are grey."""
    return f"var(--c{index})" if index < COLOURS else FAINT


_DASHED = set(map(colour, range(COLOURS // 2, COLOURS)))  # as lines, since they are nearer to the others in hue


def mark(kind: str, **options: Any) -> dict[str, Any]:
    """A Plot mark. Each list among the options is a channel, with a value for each datum."""
    size = max(len(value) for value in options.values() if isinstance(value, list))
    return {"kind": kind, "size": size, "options": options}


def key(name: str, fill: str, shape: str = "box") -> dict[str, str]:
    """An entry of a legend. The other shapes are line, dashes, dot and ring."""
    return {"name": printable(name), "colour": fill, "shape": shape}


def tips(**channels: Any) -> dict[str, Any]:
    return mark("tip", **channels | {"title": [printable(title) for title in channels["title"]]})


def lines(series: Sequence[Series], x: Chart, y: Chart, *, height: int = 270, curve: str = "linear") -> Chart:
    marks = []
    for each in reversed(series):  # the first is drawn on top
        place = {"x": list(each.x), "y": list(each.y)}
        dashes = {"strokeDasharray": "7 4"} if each.colour in _DASHED else {}
        marks.append(mark("line", **place, **dashes, stroke=each.colour, strokeWidth=2, curve=curve))
        if len(each.x) <= 16:
            marks.append(mark("dot", **place, fill=each.colour, stroke=PAPER, r=3.5))
    marks.append(
        tips(
            x=[at for each in series for at in each.x],
            y=[value for each in series for value in each.y],
            title=[f"{each.name}: {value:,g}" for each in series for value in each.y],
        )
    )
    named = [each for each in series if each.colour != FAINT]
    legend = [key(each.name, each.colour, "dashes" if each.colour in _DASHED else "line") for each in named]
    legend += [key(f"{len(series) - len(named)} more", FAINT, "line")] * (len(named) < len(series))
    plot = {"height": height, "x": x, "y": {"grid": True, "nice": True, **y}}
    return {"plot": plot, "marks": marks, "legend": legend}


def by_row(names: Sequence[str], label: str, marks: list[Any], legend: Sequence[Any] = (), **x: Any) -> Chart:
    """A chart with a row for each name. Its marks give rows by number, and its height is that of one row."""
    plot = {"height": ROW, "padding": 0.3, "x": {"label": label, "grid": True, "nice": True, **x}}
    return {"plot": plot, "rows": [printable(name) for name in names], "marks": marks, "legend": list(legend)}


def intervals(
    names: Sequence[str], values: Sequence[Interval], label: str, colours: Sequence[str], legend: Sequence[Any] = ()
) -> Chart:
    titles = [f"{name}: {estimate(each)}" for name, each in zip(names, values, strict=True)]
    return by_row(names, label, whiskers(values, list(colours), titles), legend)


def whiskers(values: Sequence[Interval | None], colour: str | list[str], titles: list[str], **at: Any) -> list[Chart]:
    """For each row, a dot at the mean and a line across the interval."""
    ends: tuple[Literal["mean", "low", "high"], ...] = ("mean", "low", "high")
    mean, low, high = ([each[end] if each else None for each in values] for end in ends)
    at["y"] = list(range(len(values)))
    return [
        mark("ruleY", **at, x1=low, x2=high, stroke=colour, strokeWidth=1.5),
        mark("dot", **at, x=mean, fill=colour, r=3.5, title=list(map(printable, titles))),
    ]


def stacks(names: Sequence[str], parts: Sequence[Mapping[str, float | None]], label: str, **x: Any) -> Chart:
    """Each row's parts laid end to end: gains to the right of zero, and losses to the left."""
    cells = [
        (row, value or 0, colour(index), f"{part}: {value or 0:.3f}")
        for row, values in enumerate(parts)
        for index, (part, value) in enumerate(values.items())
    ]
    rows, values, fills, titles = map(list, zip(*cells, strict=True))
    bars = mark("barX", y=rows, x=values, fill=fills, title=list(map(printable, titles)), fillOpacity=0.8)
    legend = [key(part, colour(index)) for index, part in enumerate(parts[0])]
    return by_row(names, label, [bars, mark("ruleX", x=[0])], legend, **x)


def heat_map(names: Sequence[str], columns: Sequence[str], grid: Sequence[Sequence[Interval]], label: str) -> Chart:
    """Shaded by size and coloured by sign, with the best of each column in bold."""
    cells = [(row, column, cell) for row, line in enumerate(grid) for column, cell in enumerate(line)]
    place = {"y": [row for row, _, _ in cells], "x": [column for _, column, _ in cells]}
    means = [cell["mean"] for _, _, cell in cells]
    largest, best = max(map(abs, means)) or 1, [max(cell["mean"] for cell in each) for each in zip(*grid, strict=True)]
    titles = [
        printable(f"{names[row]}, {columns[column]}: {cell['mean']:.3f}")
        + ("" if cell["low"] is None else f" ({cell['low']:.3f}, {cell['high']:.3f})")
        for row, column, cell in cells
    ]
    shades = [round(0.04 + 0.56 * abs(mean) / largest, 3) for mean in means]
    marks = [
        mark("cell", **place, fill=[BAD if mean < 0 else GOOD for mean in means], fillOpacity=shades, title=titles)
    ]
    for bold in (False, True):
        texts = [
            f"{mean:z.{2 if largest > 0.3 else 3}f}".replace("-", "−") if (mean == best[column]) == bold else ""
            for mean, column in zip(means, place["x"], strict=True)
        ]
        marks.append(mark("text", **place, text=texts, fontWeight=700 if bold else 400, pointerEvents="none"))
    plot = {"height": 36, "padding": 0.05, "x": {"label": label}}
    return by_row(names, label, marks) | {"plot": plot, "columns": [printable(name) for name in columns]}
