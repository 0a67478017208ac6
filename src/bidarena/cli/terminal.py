"""Printing. Users' and models' text stays text: no markup, and no control characters."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from bidarena.scoring.text import printable

if TYPE_CHECKING:
    from rich.console import Console

PIPED_WIDTH = 160


def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPED_WIDTH)


def say(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], text_columns: Sequence[int] = (0,)) -> None:
    """Numbers align right; the columns at the indexes `text_columns` align left."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        table.add_column(printable(column), justify="left" if index in text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    console().print(table)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def quiet_stdout() -> contextlib.AbstractContextManager[Any]:
    """While a user's code runs, what it prints goes to standard error and leaves `--json` output whole."""
    return contextlib.redirect_stdout(sys.stderr)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float], None]]:
    """Yields `update(done, total)`. A terminal gets a bar on standard error; a log gets a line at each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    import time

    shown, last = 0, time.monotonic()

    def update(done: float, total: float) -> None:
        nonlocal shown, last
        if (tenth := int(10 * done / total)) > shown and time.monotonic() - last > 2:
            shown, last = tenth, time.monotonic()
            print(f"{label}: {min(tenth, 10) * 10}%", file=sys.stderr, flush=True)

    yield update
