"""One report of each result, drawn as text, a page and data frames; and the types of those results."""

import json
import sys
import types
import typing

import numpy as np
import pytest
from places import V1
from test_pages import markup, text_of

import bidarena
from bidarena.cli import terminal
from bidarena.cli.results import show_result
from bidarena.reports import kinds
from bidarena.reports.kinds import build_report

WORDS = {"best baseline", "other", "challenger", "method", "summary", "scenario", "opponents"}
TINY = {"steps": 2000, "tasks": 2}
CALLS = {
    "evaluate": lambda _: bidarena.evaluate("follower:margin=0.3", episodes=200),
    "suite": lambda _: bidarena.suite("truthful", episodes=12),
    "sweep": lambda _: bidarena.sweep({"client_value": [1, 1.01, 2]}, "follower,truthful", episodes=100),
    "tournament": lambda _: bidarena.tournament("random,expert,truthful", episodes=200),
    "exploit": lambda _: bidarena.exploit("truthful", episodes=50, **TINY),
    "train": lambda folder: bidarena.train(folder / "run", imitate="none", **TINY),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return {name: call(tmp_path_factory.mktemp(name)) for name, call in CALLS.items()}


def fits(value, kind):
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if typing.is_typeddict(kind):
        keys = typing.get_type_hints(kind)
        named = type(value) is dict and kind.__required_keys__ <= value.keys() <= keys.keys()
        return named and all(fits(each, keys[key]) for key, each in value.items())
    if origin in (types.UnionType, typing.Union):
        return any(fits(value, part) for part in parts)
    if origin in (list, dict):
        return type(value) is origin and all(fits(each, parts[-1]) for each in (value.values() if parts[1:] else value))
    if origin is typing.Literal:
        return value in parts
    return kind is typing.Any or isinstance(value, (int, float) if kind is float else kind)


@pytest.mark.parametrize("name", [*CALLS, "score"])
def test_a_result_is_plain_json_with_just_the_keys_of_its_type(name, results):
    bids = [{"freelancer_id": who, "price_usd": price} for who, price in (("a", 5), ("b", 7))]
    result = results.get(name) or bidarena.score({"task": {"budget_usd": 9}, "bids": bids}, "lowest_price")
    kind = typing.get_type_hints(getattr(bidarena, name))["return"]
    assert fits(result, kind) and not fits({**result, "extra": 1}, kind)
    assert json.loads(json.dumps(result)) == result


@pytest.mark.parametrize("name", CALLS)
def test_the_terminal_and_the_page_give_the_same_answer_and_figures(name, results, capsys, tmp_path):
    show_result(results[name], as_json=False, why=True)
    shown = capsys.readouterr().out
    page = text_of(markup(bidarena.report(results[name], tmp_path / "page.html"))).replace("−", "-")
    report = build_report(results[name])
    assert shown.splitlines()[1] == report.answer and report.answer in page
    assert all(sentence in shown and sentence in page for sentence in report.context)
    cells = [str(cell) for section in report.sections for row in section.table.rows for cell in row.cells.values()]
    assert cells and all(cell in shown and cell in page for cell in cells)


def test_frames_hold_the_results_own_numbers(results):
    line, frames = results["evaluate"]["policies"][0], bidarena.tables(results["evaluate"])
    own = frames["leaderboard"].loc[line["name"]]
    assert own[["profit", "profit low", "profit high"]].tolist() == list(line["profit"].values())
    assert own["less best baseline high"] == line["vs_best_baseline"]["high"]
    assert np.allclose(frames["causes"].drop(columns="profit").sum(axis=1), frames["causes"]["profit"])
    change = results["sweep"]["settings"][2]["policies"][1]["vs_first_setting"]["surplus"]
    assert bidarena.tables(results["sweep"])["surplus"].loc[("truthful", "client_value=2"), "change"] == change["mean"]
    names, matrix = results["tournament"]["cross_play"].values()
    assert bidarena.tables(results["tournament"])["cross_play"].loc[names[0], names[2]] == matrix[0][2]["mean"]
    crowded = results["suite"]["cases"][5]["policies"][0]["profit"]["mean"]
    assert bidarena.tables(results["suite"])["cases"].loc[("truthful", "crowded"), "profit"] == crowded


@pytest.mark.parametrize("name", CALLS)
def test_only_columns_of_names_hold_text(name, results):
    for frame in bidarena.tables(results[name]).values():
        assert set(frame.select_dtypes(exclude="number")) <= WORDS


@pytest.mark.parametrize("file", sorted(V1.rglob("summary.json")), ids=lambda file: file.parent.name)
def test_released_summaries_draw_as_text_and_frames(file, capsys):
    result = json.loads(file.read_text())
    show_result(result, as_json=False, why=True)
    assert "An earlier release" in capsys.readouterr().out and len(bidarena.tables(result)["client"])


def test_a_table_fits_a_narrow_terminal_and_loses_no_figure(results, capsys, monkeypatch):
    monkeypatch.setattr(terminal, "PIPED_WIDTH", 50)
    show_result(results["evaluate"], as_json=False)
    shown, rows = capsys.readouterr().out, build_report(results["evaluate"]).sections[0].table.rows
    assert max(len(line) for line in shown.splitlines() if line.startswith("─")) <= 50
    assert all(str(cell) in shown for row in rows for cell in row.cells.values())


def test_a_new_kind_of_result_takes_one_builder(tmp_path, monkeypatch, capsys):
    (tmp_path / "novel.py").write_text(
        "from bidarena.reports.model import *\n"
        "def build(result):\n"
        "    table = Table('scores', 'policy', [Row('<b>', {'score': Figure(result['score'])})])\n"
        "    return Report('Title', 'Answer.', 'Method.', [Section('Scores', table)])\n"
    )
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    result = {"kind": "novel", "score": {"mean": 0.5, "low": 0.25, "high": 0.75}}
    show_result(result, as_json=False)
    page = markup(bidarena.report(result, tmp_path / "page.html"))
    assert "0.500 ± 0.250" in capsys.readouterr().out and "0.500 ± 0.250" in page and "&lt;b&gt;" in page
    assert bidarena.tables(result)["scores"].loc["<b>", "score low"] == 0.25


@pytest.mark.parametrize("wrong", ["results/mine", {}, {"kind": "os"}])
def test_what_is_not_a_result_is_refused(wrong):
    with pytest.raises(bidarena.InputError, match="give the whole result"):
        bidarena.tables(wrong)


def test_a_result_with_a_part_missing_is_one_clear_error(tmp_path):
    for call in (bidarena.tables, lambda result: bidarena.report(result, tmp_path / "page.html")):
        with pytest.raises(bidarena.InputError, match="the result is not as bidarena wrote it"):
            call({"kind": "suite"})


def test_missing_pandas_is_named(results, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(bidarena.InputError, match="pip install pandas"):
        bidarena.tables(results["evaluate"])
