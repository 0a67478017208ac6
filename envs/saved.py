"""A saved state of some markets, and what it takes to restore one."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.envs.scenario import Scenario

Messages = dict[int, str]
"""By seat across a batch."""


class Saved(NamedTuple):
    """What `save` returns, secrets included. Its fields are no part of the public interface."""

    scenario: Scenario
    steps: int
    episodes: NDArray[np.int64]
    memory: list[NDArray[np.uint8]]
    messages: tuple[Messages, Messages]  # from the bidders, and to them
    seated: Any = None  # a learner's seats and its opponents


def count_copies(saved: Saved, scenario: Scenario, markets: int) -> int:
    """How many of a batch's `markets` each saved one fills."""
    if not isinstance(saved, Saved):
        raise InputError(f"{saved!r:.60} is not a saved state: pass what save() returned")
    if saved.scenario is not scenario and saved.scenario != scenario:
        raise InputError("the state is of another scenario: make this env with the `scenario` of the one that saved")
    if markets % len(saved.episodes):
        raise InputError(f"{len(saved.episodes)} saved markets cannot fill {markets}: use a multiple of them")
    return markets // len(saved.episodes)


def check_redraw(saved: Saved, seat: int) -> int:
    scenario = saved.scenario
    if saved.steps == scenario.episode_steps:
        raise InputError("the saved episode is over, so nothing is left to draw: save it earlier")
    if scenario.outcomes:
        raise InputError("recorded outcomes are facts, which cannot be drawn again: restore without a redraw")
    if saved.steps % scenario.steps_per_task and (scenario.scorer.function or not isinstance(scenario.mediator, str)):
        raise InputError("rivals' bids cannot be fitted to your own scorer or mediator: save at a task's first step")
    return whole_number("redraw_for", seat, 0, scenario.bidders - 1)


def copied_messages(messages: Messages, bidders: int, copies: int, only_seat: int | None) -> Messages:
    places = ((*divmod(number, bidders), text) for number, text in messages.items())
    return {
        (market * copies + each) * bidders + seat: text
        for market, seat, text in places
        if only_seat in (None, seat)
        for each in range(copies)
    }
