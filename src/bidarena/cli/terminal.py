"""Printing. Users' and models' text stays text: no markup, and no control characters."""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import monotonic
from typing import TYPE_CHECKING, Any

from bidarena.base.text import printable

if TYPE_CHECKING:
    from rich.console import Console

PIPED_WIDTH = 160
QUIET_SECONDS = 2.5


class Outlet:
    """A standard stream whose reader may leave, as `head` does. The rest goes nowhere, and the command goes on."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream or open(os.devnull, "w")  # noqa: SIM115  # None, if it was closed from the start
        self.abandoned = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._forgiving(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._forgiving(self._stream.flush)

    def _forgiving(self, call: Callable[..., Any], *arguments: str) -> None:
        try:
            call(*arguments)
        except BrokenPipeError:
            self.abandoned = True
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPED_WIDTH)


def say(text: str = "", style: str = "", wrap: bool = False) -> None:
    """`wrap` breaks lines between words on a screen. Without it, a path or a command can be copied whole."""
    console().print(printable(text), style=style, soft_wrap=not (wrap and sys.stdout.isatty()))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], text_columns: Sequence[int] = (0,)) -> None:
    """Numbers align right; the columns at the indexes `text_columns` align left."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        table.add_column(printable(column), justify="left" if index in text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    screen = console()
    if screen.measure(table, options=screen.options.update_width(10**6)).maximum > screen.width:
        table.padding = 0
    screen.print(table)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def quiet_stdout() -> contextlib.AbstractContextManager[Any]:
    """While a user's code runs, what it prints goes to standard error and leaves `--json` output whole."""
    return contextlib.redirect_stdout(sys.stderr)


class Meter:
    """Says how far some work is, and how long the rest will take. Work that is soon over is never mentioned."""

    def __init__(self, label: str) -> None:
        self.label, self.done, self.total = label, 0.0, 0.0
        self.started = self._told = monotonic()
        self._marks: list[tuple[float, float]] = []  # the time, and the work done by then

    def update(self, done: float, total: float) -> None:
        if not self._marks or monotonic() - self._marks[-1][0] >= 1:
            self._marks.append((monotonic(), done))
        self.done, self.total = done, total

    def __str__(self) -> str:
        """The pace is that of the later half, which leaves out compiling and whatever a resumed run found done."""
        now, done = monotonic(), self.done
        if not self.total:
            return f"{self.label}: starting, {_duration(now - self.started)} so far"
        then, before = next((mark for mark in self._marks[len(self._marks) // 2 :: -1] if mark[1] < done), (now, done))
        words = f"{self.label}: {min(done / self.total, 1):.1%} in {_duration(now - self.started)}"
        if not before < done < self.total:
            return words
        return f"{words}, about {_duration((self.total - done) * (now - then) / (done - before))} left"

    def log(self, always: bool = False) -> None:
        """Print a line if one is due: often at first, and later twice a minute."""
        now = monotonic()
        if now - (self._marks[0][0] if self._marks else self.started + 2 * QUIET_SECONDS) < QUIET_SECONDS:
            return
        if always or now - self._told >= min(max((now - self.started) / 4, QUIET_SECONDS), 30):
            self._told = now
            print(printable(str(self)), file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    size, unit = next(
        each for each in ((86_400, "days"), (3600, "h"), (60, "min"), (1, "s")) if max(seconds, 2) >= 2 * each[0]
    )
    return f"{max(seconds / size, 1):,.0f} {unit}"


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float], None]]:
    """Yields `update(done, total)`. On standard error a terminal gets a bar and a log gets lines, by the clock."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    meter, over, screen = Meter(label), threading.Event(), Console(stderr=True)
    live = sys.stderr.isatty() and screen.is_interactive
    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=screen, transient=True, redirect_stdout=False)
    task = bar.add_task(printable(label), total=None)

    def tick() -> None:
        while not over.wait(0.5):
            if live:
                bar.update(task, description=printable(str(meter)), completed=meter.done, total=meter.total or None)
            else:
                meter.log()

    ticker = threading.Thread(target=tick, daemon=True)
    with bar if live else contextlib.nullcontext():
        ticker.start()
        try:
            yield meter.update
        finally:
            over.set()
            ticker.join()
