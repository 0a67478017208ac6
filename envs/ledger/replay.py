"""Reading a ledger back as stories. Nothing is run: no engine, no policy and no scorer."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from bidarena.envs.ledger.chain import Line, LineError, Lines, open_ledger
from bidarena.envs.ledger.story import TASK_ENDERS, Story, Storyteller
from bidarena.scoring.errors import InputError

MAKES_NO_SENSE = (AttributeError, LookupError, TypeError, ValueError)


def read_stories(path: str | Path) -> list[Story]:
    """One story for each episode, as far as it was committed. `play` writes one episode."""
    return list(tell_stories(Path(path), Storyteller()))


def tell_stories(path: Path, teller: Storyteller) -> Iterator[Story]:
    """Let `teller` hear the ledger, and yield each story as its episode is left behind."""
    begun = False
    with open_ledger(path) as file:
        for line in Lines(path, file):
            event = line.event()
            if event["type"] in TASK_ENDERS:
                teller.leave_task()  # here, so that a listener's fault is never blamed on the line
            if event["type"] == "episode" and begun:
                yield teller.story
            try:
                teller.hear([event])
            except MAKES_NO_SENSE as error:
                raise senseless(line, error) from None
            begun = True
    if not begun:
        raise InputError(f"{path} holds no whole line: go on with its run by `bidarena play --resume`")
    teller.leave_task()
    yield teller.story


def senseless(line: Line, error: Exception) -> LineError:
    """Anyone can compute a hash, so an intact line may still hold anything."""
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return line.error(f"{'.'.join(map(str, fault['loc']))[:60]}: {fault['msg']}")
    return line.error(f"it makes no sense here ({type(error).__name__}: {error!s:.80})")
