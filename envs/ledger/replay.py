"""Reading a ledger back as stories. Nothing is run: no engine, no policy and no scorer."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from bidarena.envs.ledger.chain import Line, Lines, open_ledger
from bidarena.envs.ledger.story import Story, Storyteller
from bidarena.scoring.errors import InputError


def read_stories(path: str | Path) -> list[Story]:
    """One story for each episode, as far as it was committed. `play` writes one episode."""
    return list(tell_stories(Path(path), Storyteller()))


def tell_stories(path: Path, teller: Storyteller) -> Iterator[Story]:
    """Let `teller` hear the ledger, and yield each story as its episode is left behind."""
    begun = False
    with open_ledger(path) as file:
        for line in Lines(path, file):
            event = line.event()
            if event["type"] in ("episode", "task", "end", "stop"):
                teller.leave_task()  # here, so that a listener's fault is never blamed on the line
            if event["type"] == "episode" and begun:
                yield teller.story
            with making_sense_of(line):
                teller.hear([event])
            begun = True
    if not begun:
        raise InputError(f"{path} holds no whole line: go on with its run by `bidarena play --resume`")
    teller.leave_task()
    yield teller.story


@contextlib.contextmanager
def making_sense_of(line: Line) -> Iterator[None]:
    """Anyone can compute a hash, so an intact line may still hold anything."""
    try:
        yield
    except ValidationError as error:
        fault = error.errors()[0]
        raise line.error(f"{'.'.join(map(str, fault['loc']))[:60]}: {fault['msg']}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise line.error(f"it makes no sense here ({type(error).__name__}: {error!s:.80})") from None
