"""Reading a ledger back as stories. Nothing is run: no engine, no policy and no scorer."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from bidarena.base.errors import InputError
from bidarena.envs.ledger.chain import Line, LineError, Lines, open_ledger
from bidarena.envs.ledger.formats import upgraded
from bidarena.envs.ledger.schema import Episode, Event
from bidarena.envs.ledger.story import TASK_ENDERS, Story, StoryBuilder, typed

MAKES_NO_SENSE = (AttributeError, LookupError, OverflowError, TypeError, ValueError)


def read_stories(path: str | Path) -> list[Story]:
    """One story for each episode, as far as it was committed. `play` writes one episode."""
    return list(build_stories(Path(path), StoryBuilder()))


def first_episode(path: Path) -> Episode | None:
    """What a ledger began with, if that line was committed whole."""
    with contextlib.suppress(InputError), open_ledger(path) as file:
        for line in Lines(path, file):
            return episode_at(line)
    return None


def episode_at(line: Line) -> Episode:
    event = line.event()
    if event["type"] != "episode":
        raise line.error("an episode should begin here")
    try:
        return typed(Episode, event)
    except MAKES_NO_SENSE as error:
        raise senseless(line, error) from None


def build_stories(path: Path, builder: StoryBuilder) -> Iterator[Story]:
    """Give `builder` the ledger's events, and yield each story as its episode ends."""
    episode: Event = {}
    with open_ledger(path) as file:
        for line in Lines(path, file):
            event = line.event()
            if event["type"] in TASK_ENDERS:
                builder.close_task()  # here, so that a listener's fault is never blamed on the line
            if event["type"] == "episode" and episode:
                yield builder.story
            episode = event if event["type"] == "episode" else episode
            try:
                builder.add([upgraded(event, episode)])
            except MAKES_NO_SENSE as error:
                raise senseless(line, error) from None
    if not episode:
        raise InputError(f"{path} holds no whole line: go on with its run by `bidarena play --resume`, or serve it")
    builder.close_task()
    yield builder.story


def senseless(line: Line, error: Exception) -> LineError:
    """Anyone can compute a hash, so an intact line may still hold anything."""
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return line.error(f"{'.'.join(map(str, fault['loc']))[:60]}: {fault['msg']}")
    return line.error(f"it makes no sense here ({type(error).__name__}: {error!s:.80})")
