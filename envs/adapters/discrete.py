"""Discrete actions, for DQN and tabular methods."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from pettingzoo.utils import BaseParallelWrapper

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import whole_number
from bidarena.envs.adapters.spaces import options_of
from bidarena.envs.batch import BatchMarket
from bidarena.envs.engine.actions import ACTIONS, TOP_PRICE
from bidarena.envs.lineup import Turn
from bidarena.envs.scenario import Scenario

MAX_ACTIONS = 100_000
SAMPLE_SEATS = 1024


def action_table(levels: Mapping[str, int], scenario: Scenario) -> NDArray[np.float32]:
    """A row for each combination of evenly spaced levels of the terms, and a last row that declines.

    The price has 11 levels by default. The other terms have one, which is their anchor.
    """
    for term, count in levels.items():
        if term not in ACTIONS:
            raise unknown("term", term, ACTIONS)
        whole_number(term, count, 1, MAX_ACTIONS)
    counts = [{"price": 11, **levels}.get(term, 1) for term in ACTIONS]
    if math.prod(counts) > MAX_ACTIONS:
        raise InputError(f"{math.prod(counts):,} actions are over the limit of {MAX_ACTIONS:,}: use fewer levels")
    spaced = [_spaced(term, count) for term, count in zip(ACTIONS, counts, strict=True)]
    openings = _openings(scenario)
    for term, values in zip(ACTIONS, spaced, strict=True):
        if not _distinct(openings, term, values):
            fewer = (len(values) >> halvings for halvings in range(1, 20))
            count = next(n for n in (3,) * (term == "plan") + (*fewer,) if _distinct(openings, term, _spaced(term, n)))
            raise InputError(
                f"{term} = {len(values)} has levels that make the same bid in {scenario.name}:"
                f" use fewer, such as {term}={count}"
            )
    return np.array([*itertools.product(*spaced), (1, 0, 0, 0, 0)], np.float32)


def _spaced(term: str, count: int) -> NDArray[np.float32]:
    if (term, count) == ("plan", 2):  # evenly spaced, both would be single
        return _spaced(term, 3)[1:]
    values = ((2 * np.arange(count) + 1 - count) / count).astype(np.float32)
    return values * np.float32(TOP_PRICE if term == "price" else 1)


def _openings(scenario: Scenario) -> BatchMarket:
    """A sample of the scenario's tasks, with every listed one."""
    listed = max(min(len(scenario.task_list), scenario.tasks), 1)
    batch = BatchMarket(scenario, max(SAMPLE_SEATS // scenario.bidders, min(listed, SAMPLE_SEATS), 32), threads=1)
    batch.start(0)
    batch.skip_to(np.arange(listed))
    return batch


def _distinct(openings: BatchMarket, term: str, values: NDArray[np.float32]) -> bool:
    """Whether each level makes another bid than the level before it, for some bidder and task."""
    seats = np.arange(openings.markets * openings.bidders)
    actions, turn = np.zeros((len(seats), len(ACTIONS)), np.float32), Turn(openings, {})
    actions[:, 0] = -1

    def bids(value: float) -> bytes:
        actions[:, ACTIONS.index(term)] = value
        turn.act(seats, actions)
        return turn.bids[term].tobytes()

    return all(low != high for low, high in itertools.pairwise(map(bids, values)))


def _row(table: NDArray[np.float32], action: Any, name: str) -> NDArray[np.float32]:
    index = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
    return table[whole_number(name, index, 0, len(table) - 1)]


def rows_of(table: NDArray[np.float32], actions: Any, count: int) -> NDArray[np.float32]:
    """The rows that the discrete actions of `count` seats name."""
    remedy = f"give whole numbers from 0 to {len(table) - 1}, of shape ({count},)"
    try:
        numbers = np.asarray(actions)
    except ValueError:
        raise InputError(f"the actions have rows of unequal length: {remedy}") from None
    if numbers.dtype.kind not in "iu" or numbers.shape not in ((count,), (count, 1)):
        raise InputError(f"the actions hold {numbers.dtype} of shape {numbers.shape}: {remedy}")
    if len(wrong := np.flatnonzero((numbers < 0) | (numbers >= len(table)))):
        raise InputError(f"the action of env {wrong[0]} is {numbers.flat[wrong[0]]}: {remedy}")
    return table[numbers.reshape(-1)]


class DiscreteActions(gymnasium.ActionWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """For the Gymnasium env: `DiscreteActions(env, price=21, effort=3)`."""

    def __init__(self, env: gymnasium.Env[Any, Any], **levels: int) -> None:
        if not (isinstance(env, gymnasium.Env) and isinstance(env.action_space, Box)):
            remedy = "make the env with the keyword `discrete` instead, or use DiscreteParallelActions for PettingZoo"
            raise InputError(f"DiscreteActions wraps one Gymnasium env with continuous actions: {remedy}")
        gymnasium.utils.RecordConstructorArgs.__init__(self, **levels)  # type: ignore[arg-type]
        super().__init__(env)
        scale = np.array(options_of(env.action_space).action_scale, np.float32)
        self.table = action_table(levels, env.get_wrapper_attr("scenario")) / scale
        self.action_space = Discrete(len(self.table))

    def action(self, action: Any) -> NDArray[np.float32]:
        return _row(self.table, action, "the action")


class DiscreteParallelActions(BaseParallelWrapper):
    """For the PettingZoo Parallel env; `parallel_to_aec` makes an AEC env of it."""

    def __init__(self, env: Any, **levels: int) -> None:
        super().__init__(env)
        self.table = action_table(levels, env.unwrapped.scenario)
        self.action_spaces = {agent: Discrete(len(self.table)) for agent in env.possible_agents}

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def step(self, actions: Mapping[str, Any]) -> Any:
        return self.env.step({agent: _row(self.table, each, f"{agent}'s action") for agent, each in actions.items()})
