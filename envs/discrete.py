"""Discrete actions, for DQN and tabular methods."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from pettingzoo.utils import BaseParallelWrapper

from bidarena.envs.batch import whole_number
from bidarena.envs.engine.actions import ACTIONS, TOP_PRICE
from bidarena.scoring.errors import InputError, unknown

MAX_ACTIONS = 100_000


def action_table(levels: Mapping[str, int]) -> NDArray[np.float32]:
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
    grid = itertools.product(*((2 * np.arange(count) + 1 - count) / count for count in counts))
    table = np.array([*grid, (1, 0, 0, 0, 0)], np.float32)
    table[:-1, 0] *= TOP_PRICE
    return table


def _row(table: NDArray[np.float32], action: Any, name: str) -> NDArray[np.float32]:
    index = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
    return table[whole_number(name, index, 0, len(table) - 1)]


class DiscreteActions(gymnasium.ActionWrapper[Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """For the Gymnasium env: `DiscreteActions(env, price=21, effort=3)`."""

    def __init__(self, env: gymnasium.Env[Any, Any], **levels: int) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, **levels)  # type: ignore[arg-type]
        super().__init__(env)
        self.table = action_table(levels)
        self.action_space = Discrete(len(self.table))

    def action(self, action: Any) -> NDArray[np.float32]:
        return _row(self.table, action, "the action")


class DiscreteParallelActions(BaseParallelWrapper):
    """For the PettingZoo Parallel env; `parallel_to_aec` makes an AEC env of it."""

    def __init__(self, env: Any, **levels: int) -> None:
        super().__init__(env)
        self.table = action_table(levels)
        self.action_spaces = {agent: Discrete(len(self.table)) for agent in env.possible_agents}

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def step(self, actions: Mapping[str, Any]) -> Any:
        return self.env.step({agent: _row(self.table, each, f"{agent}'s action") for agent, each in actions.items()})
