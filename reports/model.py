"""What a result says, apart from how it is drawn: as terminal text, a page or data frames."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bidarena.evaluation.result_types import Interval
from bidarena.evaluation.statistics import MIN_CONSTANT, MIN_EPISODES, MIN_UNUSUAL
from bidarena.reports.charts import Chart
from bidarena.reports.wording import estimate, number

TOO_SMALL = (
    "Where a figure has ± ?, the sample is too small for an interval or a verdict: raise --episodes. An interval needs"
    f" {MIN_EPISODES} episodes, with {MIN_UNUSUAL} unlike the rest (such as a rare winner's wins), or"
    f" {MIN_CONSTANT:,} episodes if the figure never varies."
)
UNCLEAR = "A difference is unclear, or not distinguishable from chance, where its interval holds zero."


class Figure(NamedTuple):
    """A number, an interval or a difference, with its format. `absent` is shown if there is none."""

    value: float | Interval | None
    form: str = ".3f"
    absent: str = "-"

    def __str__(self) -> str:
        if self.value is None:
            return self.absent
        return estimate(self.value, self.form) if isinstance(self.value, dict) else number(self.value, self.form)

    @property
    def verdict(self) -> str:
        """Empty for all but a difference that has an interval."""
        judged = isinstance(self.value, dict) and self.value["low"] is not None and self.value.get("verdict")
        return str(judged or "").replace("not distinguishable", "unclear")


class Row(NamedTuple):
    name: str
    cells: Mapping[str, Figure | str]  # by the column's heading
    seeds: int = 1

    @property
    def label(self) -> str:
        return f"{self.name} ({self.seeds} seeds)" if self.seeds > 1 else self.name


class Table(NamedTuple):
    """Tables of one `name`, each of another `policy`, make one data frame."""

    name: str
    heading: str  # of the rows' names
    rows: Sequence[Row]
    policy: str | None = None
    folded: bool = False  # on a page, since the chart shows the same figures


class Section(NamedTuple):
    title: str
    table: Table
    sentences: Sequence[str] = ()
    charts: Mapping[str, Chart] = {}  # by title
    detail: bool = False  # a terminal shows it only with --why


class Report(NamedTuple):
    title: str
    answer: str  # one sentence
    method: str
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    context: Sequence[str] = ()  # sentences that follow the answer, and qualify it

    def footnotes(self) -> list[str]:
        """What the reader needs to know of the marks in the tables, then the report's own notes."""
        cells = [cell for section in self.sections for row in section.table.rows for cell in row.cells.values()]
        figures = [cell for cell in cells if isinstance(cell, Figure)]
        small = any(isinstance(each.value, dict) and each.value["low"] is None for each in figures)
        return [TOO_SMALL] * small + [UNCLEAR] * any(each.verdict == "unclear" for each in figures) + [*self.notes]
