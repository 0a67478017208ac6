import contextlib
import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bidarena import InputError
from bidarena.base import tables
from bidarena.base.tables import DOLLARS, Number, boolean, label, read_table, text, write_csv

KINDS = {"task": label, "cost_usd": Number(0, 1e12, DOLLARS), "chance": Number(0, 1), "passed": boolean, "note": text}
CLEAN = "task,cost_usd,chance,passed\nZoë A,1234.5,0.25,true\nb,2000,,false\n"
COLUMNS = {"task": ["Zoë A", "b"], "cost_usd": [1234.5, 2000], "chance": [0.25, None], "passed": [True, False]}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "runs.csv"


def read(file, content):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(file, KINDS, required=["task"], aliases={"job": "task"})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("ë ", "e\u0308\xa0"),
        CLEAN.replace("\n", ",\n") + ",,,,\n  \n",
        "sep=;\nRuns, by task\ntask;all\n\n" + CLEAN.replace(",", ";").replace(".", ","),
        'Passed?,Job,Cost (USD),Chance,who\nYES,Zoë A,"$1,234.50",25%,x\n0,b,"2,000 USD",,y',
        "task;cost_usd;chance;passed\nZoë A;1.234,5;25 %;pass\nb;2.000;;fail",
        "task;cost_usd;chance;passed\nZoë A;1\u202f234,5;2,5E-1;1\nb;2'000;;0",
    ],
)
def test_a_table_as_spreadsheets_save_it_reads_the_same(file, content):
    assert read(file, content).columns == COLUMNS


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("task;cost_usd\n1.1;1.234", r"runs.csv, row 2, column cost_usd = '1.234': it could be 1.234 or 1234"),
        ('task,cost_usd\na,"1,234"', "could be 1.234 or 1234"),
        ("task,cost_usd\na,$1.234", "could be"),
        ("task;cost_usd\na;1,5\nb;1.5\nc;1,234", "row 4.*could be"),
        ("Title\n\ntask,cost_usd\n\na,n/a", "row 5, column cost_usd = 'n/a': write a number"),
        ("task,cost_usd\na,nan", "write a number"),
        ("task,cost_usd\na,€5", "write a number"),
        ("task,cost_usd\na,340²", "write a number"),
        ("task,cost_usd\nLot A,1\nLot A.,2", "an earlier row has"),
        ("task,cost_usd\na,5%", "write a number"),
        ("task,cost_usd\na,1.23457E+11", "cut this number to six digits"),
        ("task,cost_usd\na,1e999", "from 0 to 1,000,000,000,000"),
        ("task,chance\na,80", "from 0 to 1$"),
        ("task,passed\na,maybe", "true or false"),
        ("task,cost_usd,note\na,12,5,", r"row 2 does not have one cell for each heading \(4 for 3\)"),
        ("task,cost_usd\nLot A,1\nlot a,2", "row 3.*an earlier row has 'Lot A'"),
        ("task,cost_usd\na,1\n,1", "row 3, column task: it is blank"),
        ("lot,cost_usd\na,1", "no column task.*not used are lot"),
        ("task,job\na,b", "two columns for task"),
        ("task,cost_ussd\na,1", "rename it cost_usd"),
        ('task,note\na,"open\nb,c', "row 2 is not valid CSV"),
        ("task,note\n,\n", "no rows"),
        ("", "no row of headings"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_place_and_the_cause(file, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(file, content)


def test_standard_forms_between_commas_are_not_doubtful(file):
    assert read(file, 'task,cost_usd\na,1.234\nb,"$1,234"')["cost_usd"] == [1.234, 1234]


def test_too_many_rows_are_refused_before_any_is_read(file):
    with pytest.raises(InputError, match="limit of 500,000 rows"):
        read(file, 'task\n"' + "a\n" * (tables.MAX_ROWS + 1))


@given(
    st.lists(st.integers(0, 10**14) | st.integers(0, 10**7), min_size=1, max_size=4),
    st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]),
    st.sampled_from([0, 2, 3]),
    st.sampled_from(";\t"),
)
def test_a_number_in_any_locale_is_read_exactly_or_called_doubtful(file, amounts, marks, decimals, separator):
    values = [amount / 10**decimals for amount in amounts if amount <= 10 ** (12 + decimals)] or [0]
    cells = [f"{value:,.{decimals}f}".translate(str.maketrans(",.", marks)) for value in values]
    try:
        table = read(file, "\n".join(f"task{separator}{cell}" for cell in ["cost_usd", *cells]))
    except InputError as error:
        assert "could be" in str(error) and decimals != 2
    else:
        assert table["cost_usd"] == values


PIECES = [*",;\t\"'\n\r .-+%$e0159\x00\x1c\x85\xa0²٣", "task", "note", "true", "1,234", "1.234", "E+11"]


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 6), st.sampled_from(PIECES)), max_size=5))
def test_a_damaged_table_is_read_or_refused_and_never_crashes(file, edits):
    content = CLEAN
    for place, cut, piece in edits:
        content = content[:place] + piece + content[place + cut :]
    with contextlib.suppress(InputError):
        table = read(file, content)
        assert all(value is None or 0 <= value <= 1e12 for value in table["cost_usd"])
        assert {len(column) for column in table.columns.values()} == {len(table.rows)}


def test_written_text_is_no_formula_number_or_date_and_numbers_stay_numbers(file):
    altered = ["=1+1", "+1", "-a", "@SUM(A1)", " =1", "\uff1d1", "007", "1-2", "1E5", "1" * 16]
    write_csv(file, ["=a", "b"], [[cell, -1.5] for cell in [*altered, "\t=1\n2", "17", "a=b"]])
    with file.open(encoding="utf-8-sig", newline="") as written:
        header, *rows = csv.reader(written, quoting=csv.QUOTE_NONNUMERIC)
    assert header == ["'=a", "b"]
    assert rows == [[cell, -1.5] for cell in [*(f"'{cell}" for cell in altered), "' =1 2", "17", "a=b"]]


@given(st.text("'=-+@0 1e,;\"aé", min_size=1).map(lambda cell: " ".join(cell.split())).filter(bool))
def test_written_text_reads_back_the_same(file, cell):
    write_csv(file, ["task", "note"], [["a", cell]])
    assert read_table(file, KINDS)["note"] == [cell]
