"""Users' tables: reading a CSV as spreadsheets save it, and writing one in which text stays text."""

import csv
import difflib
import functools
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError
from bidarena.base.files import write_atomically
from bidarena.base.inputs import read_text
from bidarena.base.text import printable

MAX_ROWS = 500_000
HEADER_WITHIN = 30  # rows; a title or an export's details may come first
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")

# Text that a spreadsheet would run as a formula, or turn into a date or another number (007, 1-2, 1E5)
_NOT_KEPT = re.compile(r"'*(?:\s*[-=+@\uff0d\uff1d\uff0b\uff20].*|(?![1-9]\d{0,10}$|0$)\d[-+\d.,/:%eE ]*)")
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0", "pass", "passed"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0", "fail", "failed"), False),
}
# A number's form under each decimal mark. Its thousands are set apart by the other mark, a space or an apostrophe.
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}([{other} '\u2019])(?:\d{{2,3}}\1)*\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = re.compile(r"\d+(?:[.,](?:\d{1,2}|\d{4,}))?|0[.,]\d+", re.ASCII)  # most cells: no unit and no thousands
_SHORTENED = re.compile(r"\d[.,]\d{5}E\+1[1-9]")  # how Excel saves a number of twelve digits or more


def text(cell: str) -> str:
    """A column of text. Spacing and the way that accents are stored make no difference."""
    cell = " ".join(unicodedata.normalize("NFC", cell).split())
    return cell[1:] if cell.startswith("'") and _NOT_KEPT.fullmatch(cell) else cell


def label(cell: str) -> str:
    """A column of text by which rows are grouped. Two that differ only in letter case or a full stop are refused."""
    return text(cell)


def boolean(cell: str) -> bool:
    """A column of true or false, yes or no, 1 or 0, pass or fail."""
    if folded(cell) not in _BOOLEANS:
        raise InputError("write true or false")
    return _BOOLEANS[folded(cell)]


@dataclass(frozen=True)
class Number:
    """A column of numbers from `low` to `high`. Cells may carry one of its `units`, or be percentages if high is 1."""

    low: float
    high: float
    units: tuple[str, ...] = ()  # in lower case

    def readings(self, cell: str) -> dict[str, float]:
        """The cell's value under each decimal mark that it could have been written with."""
        cell = " ".join(cell.lower().split()).replace("\N{MINUS SIGN}", "-")
        for unit in self.units:
            cell = cell.removeprefix(unit).removesuffix(unit).strip()
        if self.high == 1 and cell.endswith("%"):
            cell = cell[:-1].strip() + "e-2"
        matches = {mark: found for mark, form in _FORMS.items() if (found := form.fullmatch(cell))}
        return {mark: float(cell.replace(found[1] or " ", "").replace(",", ".")) for mark, found in matches.items()}

    def read(self, cell: str, marks: Callable[[], Collection[str]]) -> float:
        """`marks` gives the decimal marks that the rest of the file uses."""
        if _PLAIN.fullmatch(cell):
            value = float(cell.replace(",", "."))
        elif _SHORTENED.fullmatch(cell):
            raise InputError("the spreadsheet has cut this number to six digits: format the column as a number")
        elif not (readings := self.readings(cell)):
            raise InputError("write a number, such as 1234.5")
        elif len(set(readings.values())) == 1:
            value = readings.popitem()[1]
        elif len(marks()) == 1:
            value = readings[next(iter(marks()))]
        else:
            small, large = sorted(readings.values())
            raise InputError(f"it could be {small:g} or {large:g}: write {small:.4f} or {large:.0f}")
        if not self.low <= value <= self.high:
            raise InputError(f"give a number from {self.low:,.15g} to {self.high:,.15g}")
        return value


DOLLARS, DAYS = ("us$", "usd", "$"), ("days", "day", "d")
Kind = Number | Callable[[str], Any]
"""How a column's cells are read: a `Number`, `text`, `label`, `boolean`, or any function that raises `InputError`."""


@dataclass(frozen=True)
class Table:
    """`table[name]` is a column as a list, with None for a blank cell, and all None if the file lacks the column."""

    path: str
    rows: list[int]  # each row's number, as a spreadsheet shows it
    columns: dict[str, list[Any]]
    ignored: list[str]  # the headings that were not asked for

    def __getitem__(self, name: str) -> list[Any]:
        return self.columns.get(name) or [None] * len(self.rows)

    def error(self, index: int, name: str, complaint: str) -> InputError:
        """The error for the cell `table[name][index]`."""
        return InputError(f"{self.path}, row {self.rows[index]}, column {name}: {complaint}")

    def require(self, name: str, why: str = "every row needs it") -> None:
        """Refuse a table in which this column is missing or has a blank cell."""
        if name not in self.columns:
            others = f" (the columns not used are {', '.join(self.ignored):.200})" if self.ignored else ""
            raise InputError(f"{self.path} has no column {name}, and {why}: add it, or rename a column{others}")
        if None in self.columns[name]:
            raise self.error(self.columns[name].index(None), name, f"it is blank, and {why}: fill it or delete the row")


def read_table(
    path: str | Path,
    kinds: Mapping[str, Kind],
    required: Iterable[str] = (),
    aliases: Mapping[str, str] | None = None,
    most_rows: int = MAX_ROWS,
) -> Table:
    """The columns named in `kinds`. `Price (USD)` is the heading `price_usd`, and `aliases` maps other headings."""
    if Path(path).suffix.lower() in WORKBOOKS:
        raise InputError(f"{path} is a workbook: save the sheet as CSV UTF-8")
    content, names = read_text(path), {name: name for name in kinds} | dict(aliases or {})
    if max(content.count("\n"), content.count("\r")) > MAX_ROWS + 1:
        raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows: split it")
    separator, start = _find_header(str(path), content, names)
    header = next(body := itertools.islice(_rows(str(path), content, separator), start, None))
    filled = ((number, row) for number, row in enumerate(body, start + 2) if "".join(row).strip())
    if len(rows := dict(itertools.islice(filled, most_rows + 1))) > most_rows:
        raise InputError(f"{path} is over the limit of {most_rows:,} rows: split it")
    if not rows:
        raise InputError(f"{path} has no rows below its headings")
    for number, row in rows.items():
        if len(row) != len(header):
            raise InputError(
                f"{path}, row {number} does not have one cell for each heading ({len(row)} for {len(header)}): "
                f"add any that is missing, and put a value that holds {separator!r} in quotes"
            )
    places = _places(str(path), header, names)
    ignored = [each.strip() for place, each in enumerate(header) if each.strip() and place not in places.values()]
    table = Table(str(path), list(rows), {}, ignored)
    columns = list(zip(*rows.values(), strict=True))
    cells = {name: list(map(str.strip, columns[place])) for name, place in places.items()}
    _fill(table, cells, kinds, separator)
    for name in required:
        table.require(name)
    return table


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text that a spreadsheet would run or alter gets an apostrophe before it, which `read_table` takes off again."""

    @functools.cache
    def keep(cell: str) -> str:
        line = printable(cell)
        return f"'{line}" if _NOT_KEPT.fullmatch(line) else line

    content = io.StringIO()
    csv.writer(content, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [keep(cell) if isinstance(cell, str) else cell for cell in row] for row in itertools.chain([header], rows)
    )
    write_atomically(path, content.getvalue().encode("utf-8-sig"))  # the mark tells Excel that it is UTF-8


def folded(cell: str) -> str:
    """What is left of a text when letter case and the width of letters and spaces do not count."""
    return unicodedata.normalize("NFKC", cell).casefold()


def _heading(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", folded(cell)))


def _rows(path: str, content: str, separator: str, strict: bool = True) -> Iterator[list[str]]:
    done = 0
    try:
        for row in csv.reader(io.StringIO(content, ""), delimiter=separator, skipinitialspace=True, strict=strict):
            done += 1
            yield row
    except csv.Error as error:
        raise InputError(f"{path}, row {done + 1} is not valid CSV ({error}): check its quotation marks") from None


def _find_header(path: str, content: str, names: Mapping[str, str]) -> tuple[str, int]:
    """The separator and the row that give the most known headings."""
    known = {
        (separator, index): len(names.keys() & map(_heading, row))
        for separator in ",;\t|"
        for index, row in zip(range(HEADER_WITHIN), _rows(path, content[:100_000], separator, False), strict=False)
    }
    if not any(known.values()):
        raise InputError(f"{path} has no row of headings: begin it with one, such as {','.join(list(names)[:4])}")
    return max(known, key=known.__getitem__)


def _places(path: str, header: list[str], names: Mapping[str, str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        if (name := names.get(_heading(cell))) and places.setdefault(name, place) != place:
            raise InputError(f"{path} has two columns for {name}, {header[places[name]]!r} and {cell!r}: keep one")
    absent = [heading for heading, name in names.items() if name not in places]
    for cell in dict.fromkeys(header):  # a misspelt column must not pass for one that was left out
        if _heading(cell) not in names and (near := difflib.get_close_matches(_heading(cell), absent, 1, 0.85)):
            raise InputError(f"{path} has a column {cell!r}: rename it {near[0]} if it is that, or else less like it")
    return places


def _fill(table: Table, cells: dict[str, list[str]], kinds: Mapping[str, Kind], separator: str) -> None:
    """Read each column, and each of its distinct cells once."""
    marks = functools.cache(lambda: _decimal_marks(cells, kinds, separator))
    for name, column in cells.items():
        kind, values = kinds[name], dict[str, Any].fromkeys(column)
        labels: dict[str, str] = {}
        for cell in filter(None, values):
            try:
                values[cell] = value = kind.read(cell, marks) if isinstance(kind, Number) else kind(cell)
                if kind is label and (other := labels.setdefault(folded(str(value)).rstrip("."), str(value))) != value:
                    raise InputError(f"an earlier row has {other!r:.60}: spell them alike, or further apart")
            except InputError as error:
                raise table.error(column.index(cell), f"{name} = {cell!r:.60}", str(error)) from None
        table.columns[name] = list(map(values.get, column))


def _decimal_marks(cells: dict[str, list[str]], kinds: Mapping[str, Kind], separator: str) -> set[str]:
    """The marks that the file's other numbers prove, which settle whether 1,234 and 1.234 hold thousands."""
    marks, doubtful = set[str](), []
    for name, column in cells.items():
        if isinstance(kind := kinds[name], Number):
            for cell in set(column):
                if _PLAIN.fullmatch(cell):
                    marks.update(cell.strip("0123456789"))
                elif len(readings := kind.readings(cell)) == 1:
                    marks |= readings.keys()
                elif len(set(readings.values())) > 1:
                    doubtful.append(cell)
    # Between commas, 1.234 is the standard form of a number, and $1,234 that of dollars.
    standard = separator == "," and all(("," in cell) == ("$" in cell) for cell in doubtful)
    return marks or ({"."} if standard else set())
