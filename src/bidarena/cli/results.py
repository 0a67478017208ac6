"""A result's report as terminal text."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bidarena.cli.terminal import console, print_json, print_table, say

if TYPE_CHECKING:
    from bidarena.reports.model import Table

LONGEST_NAME = 32  # past this a name folds, if that helps its table to fit


def show_result(result: Mapping[str, Any], as_json: bool, why: bool = False) -> None:
    from bidarena.reports.kinds import build_report

    if as_json:
        return print_json(result)
    report = build_report(result)
    report = report._replace(sections=[section for section in report.sections if why or not section.detail])
    say(report.title, wrap=True)
    say(report.answer, "bold", wrap=True)
    for text in filter(None, [" ".join(report.context), report.method]):
        say(text, wrap=True)
    for section in report.sections:
        say()
        say(section.title, "bold", wrap=True)
        _show_table(section.table)
        for sentence in section.sentences:
            say(sentence, wrap=True)
    say()
    for note in report.footnotes():
        say(note, wrap=True)
    if "digest" in result:
        say(f"Digest {result['digest']}")


def _show_table(table: "Table") -> None:
    """The columns that do not fit go on below, beside the names again."""
    names = [table.heading, *(row.label for row in table.rows)]
    room = console().width - min(max(map(len, names)), LONGEST_NAME)
    blocks: list[list[list[str]]] = [[]]
    for heading in table.rows[0].cells:
        cells = [row.cells[heading] for row in table.rows]
        verdicts = ["", *(getattr(cell, "verdict", "") for cell in cells)]
        columns = [[heading, *map(str, cells)], *[verdicts] * any(verdicts)]
        if blocks[-1] and sum(max(map(len, each)) + 1 for each in blocks[-1] + columns) > room:
            blocks.append([])
        blocks[-1] += columns
    for block in blocks:
        if block is not blocks[0]:
            say()
        header, *rows = zip(names, *block, strict=True)
        words = ["", *(heading for heading, cell in table.rows[0].cells.items() if isinstance(cell, str))]
        print_table(header, rows, [0, *(index for index, heading in enumerate(header) if heading in words)])
