"""The sections and sentences that several kinds of report share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from bidarena.evaluation.result_types import ComparedLine, ExplainedLine, Interval, Line, Summary
from bidarena.reports import charts
from bidarena.reports.charts import FAINT, INK, MUTED, PAPER, Chart, key, mark
from bidarena.reports.model import Figure, Report, Row, Section, Table

AnyLine = TypeVar("AnyLine", bound=Line)
PROFIT = "Profit an episode, in mean budgets"
UNITS = "Money is per episode, in mean budgets, with 95% intervals."


def summarise(result: Summary, title: str, said: list[str], parts: list[Section], lines: Iterable[Line]) -> Report:
    """`said` is the answer, then its context. The notes give what the policies of `lines` counted beside the score."""
    notes = [
        f"{line['name']}: {', '.join(counts)}"
        for line in lines
        if (counts := [f"{count:,} {name.replace('_', ' ')}" for name, count in line["tallies"].items() if count])
    ]
    if result["manifest"]["version"] == 1:
        notes.append("An earlier release made this result. Its intervals are too narrow if the sample is small.")
    if tasks := len(set(result["manifest"]["scenario"].get("outcomes", {}).get("task", ()))):
        said = [
            *said,
            f"Intervals and verdicts hold only for the {tasks:,} recorded tasks, and say nothing of new ones.",
        ]
    method = f"Episodes: {result['episodes']:,} each, from seed {result['seed']}. {UNITS}"
    return Report(title, said[0], method, parts, notes, said[1:])


def ranked(lines: Iterable[AnyLine]) -> list[AnyLine]:
    return sorted(lines, key=lambda line: -line["profit"]["mean"])


def named(result: Summary) -> set[str]:
    return {*result["manifest"]["entrants"], *result["manifest"]["groups"]}


def row(line: Line, cells: Mapping[str, Figure | str]) -> Row:
    return Row(line["name"], cells, len(line["members"]))


def label(line: Line) -> str:
    return row(line, {}).label


def earnings(line: Line) -> dict[str, Figure]:
    return {"profit": Figure(line["profit"]), "wins": Figure(line["win_rate"], ".1%")}


def less_best(line: ComparedLine, best: str | None) -> dict[str, Figure]:
    difference = None if line["name"] == best else line["vs_best_baseline"]
    return {"less best baseline": Figure(difference, "+.3f", "best baseline")} if best else {}


def leaderboard(lines: Sequence[Line], gaps: Sequence[dict[str, Figure]], *sentences: str) -> Section:
    rows = [row(line, earnings(line) | gap) for line, gap in zip(lines, gaps, strict=True)]
    chart = standings(lines, [line["profit"] for line in lines], PROFIT)
    return Section("Leaderboard", Table("leaderboard", "policy", rows), sentences, {"Profit.": chart})


def standings(lines: Sequence[Line], values: Sequence[Interval], axis: str) -> Chart:
    colours = [FAINT if line.get("baseline") else charts.colour(0) for line in lines]
    legend = [key("Evaluated", charts.colour(0), "dot"), key("Baseline", FAINT, "dot")] * (len(set(colours)) > 1)
    return charts.intervals(list(map(label, lines)), values, axis, colours, legend)


def means(name: str, lines: Sequence[Line], columns: Sequence[str], grid: Sequence[Sequence[Interval]]) -> Table:
    """The figures of a heat map."""
    cells = [_figures({column: each["mean"] for column, each in zip(columns, line, strict=True)}) for line in grid]
    return Table(name, "policy", list(map(row, lines, cells)), folded=True)


def client(line: ExplainedLine) -> dict[str, Figure]:
    side = line["client"]
    shares = {"success": side["success_rate"]["mean"], "late": side["late_rate"], "efficiency": side["efficiency"]}
    figures = {"surplus": Figure(side["surplus"]), "paid": Figure(side["paid"]["mean"])}
    return figures | _figures(shares, ".1%") | {"concentration": Figure(side["concentration"])}


def causes(lines: Sequence[ExplainedLine], where: str = "") -> list[Section]:
    """Why each policy earned what it did."""
    names, profits = list(map(label, lines)), [line["profit"]["mean"] for line in lines]
    split = [
        {
            cause.replace("_", " "): value if cause == "price" else -value
            for cause, value in line["profit_split"].items()
        }
        for line in lines
    ]
    terms = dict.fromkeys(term for line in lines for term in line["lost_on"])  # a sweep's scorers may differ in them
    lost = [{term: line["lost_on"].get(term) for term in terms} for line in lines]
    by_cause = charts.stacks(names, split, "Mean budgets an episode")
    by_cause["marks"].append(mark("dot", y=list(range(len(lines))), x=profits, fill=INK, stroke=PAPER, r=4.5))
    by_cause["legend"].append(key("profit", INK, "dot"))
    by_term = charts.stacks(names, lost, "Share of its losses", domain=[0, 1], tickFormat="~%")
    money = [_figures(parts | {"profit": profit}) for parts, profit in zip(split, profits, strict=True)]
    jobs = [_figures(line["calibration"]) | {"late": Figure(line["late_rate"], ".1%")} for line in lines]
    losses = [_figures(shares, ".1%") for shares in lost]
    return [
        Section(title + where, Table(name, "policy", list(map(row, lines, cells))), charts=drawn, detail=True)
        for name, title, cells, drawn in [
            ("causes", "Where the profit comes from", money, {"Profit by cause.": by_cause}),
            ("jobs", "Confidence claimed, and first deliveries passed", jobs, {"Calibration.": _calibration(lines)}),
            ("losses", "Losses, by the term in which it trailed the winner most", losses, {"Losses.": by_term}),
        ]
    ]


def clients(lines: Sequence[ExplainedLine], where: str = "") -> Section:
    table = Table("client", "policy", [row(line, client(line)) for line in lines])
    return Section(f"The client, with each policy in the market{where}", table, detail=True)


def _figures(values: Mapping[str, float | None], form: str = ".3f") -> dict[str, Figure]:
    return {name: Figure(value, form) for name, value in values.items()}


def _calibration(lines: Sequence[ExplainedLine]) -> Chart:
    rows = list(range(len(lines)))
    claimed, passed = ([line["calibration"][part] for line in lines] for part in ("claimed", "passed"))
    marks = [
        mark("ruleY", y=rows, x1=claimed, x2=passed, stroke=MUTED, strokeWidth=1.5),
        mark("dot", y=rows, x=claimed, stroke=charts.colour(1), fill=PAPER, r=5.5, strokeWidth=2),
        mark("dot", y=rows, x=passed, fill=charts.colour(0), r=3.5),
    ]
    legend = [key("Self-reported confidence", charts.colour(1), "ring"), key("Passed", charts.colour(0), "dot")]
    return charts.by_row(list(map(label, lines)), "Mean over its jobs", marks, legend, tickFormat="~%", inset=8)
