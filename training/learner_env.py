"""The env that `train` learns in: seats in several scenarios at once, which show a network's inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from bidarena.policies.learned.memory import Floats
from bidarena.training.opponents import League, TwinSeats
from bidarena.training.scaling import ASKED, LIMIT, Scaling
from bidarena.training.vec_env import MarketVecEnv


class LearnerEnv(MarketVecEnv):
    """Each part's episodes end in their own time, and its rewards are multiplied by its weight.

    Twins lie equally far apart. There are no infos, which would take a third of the time when episodes are short.
    With `tells_critic`, a league's `asked` input is 1, 2 or 3 by whom the seat meets; `DecisionPolicy` hides that
    from the actor.
    """

    def __init__(
        self, parts: Sequence[TwinSeats], weights: Sequence[float], scaling: Scaling, seed: int, tells_critic: bool
    ) -> None:
        super().__init__(parts[0])
        self.tells_critic = tells_critic
        self.parts, self.weights, self.scaling, self.run_seed = parts, weights, scaling, seed
        self.twins, self.num_envs = parts[0].twins, sum(part.count for part in parts)
        self.observation_space = Box(-LIMIT, LIMIT, scaling.mean.shape, np.float32)
        self._edges = np.cumsum([part.count // self.twins for part in parts])[:-1]
        self._inputs: dict[TwinSeats, Any] = {}

    def begin(self, played: int) -> None:
        """Leave the episodes under way, and go on from ones that depend only on `played`."""
        for index, part in enumerate(self.parts):
            part.played, part.batch.steps = played + (index << 48), 0

    def reset(self) -> Floats:
        return self._join([self._start(part, self.run_seed) for part in self.parts])

    def _start(self, part: TwinSeats, seed: int | None = None) -> Floats:
        self._inputs[part] = self.scaling.for_episode(part.count)
        return self._show(part, part.reset(seed))

    def _show(self, part: TwinSeats, observations: Floats) -> Floats:
        inputs = self._inputs[part](observations)
        if self.tells_critic and isinstance(part, League):
            inputs[:, ASKED] *= 1 + part.met
        return inputs

    def step_wait(self) -> Any:
        shares = np.split(self._actions.reshape(self.twins, -1, self._actions.shape[-1]), self._edges, axis=1)
        results = map(self._step, self.parts, self.weights, shares)
        return *map(self._join, zip(*results, strict=True)), [{}] * self.num_envs

    def _step(self, part: TwinSeats, weight: float, actions: NDArray[Any]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        observations, rewards = part.step(actions.reshape(part.count, -1))
        ended = part.batch.over
        return (
            self._start(part) if ended else self._show(part, observations),
            rewards * weight,
            np.full(part.count, ended),
        )

    def by_seat(self, values: Sequence[float]) -> Floats:
        """From one for each part."""
        return self._join(
            [np.full(part.count, value, np.float32) for part, value in zip(self.parts, values, strict=True)]
        )

    def _join(self, arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
        if len(arrays) == 1:
            return arrays[0]
        joined = np.concatenate([array.reshape(self.twins, -1, *array.shape[1:]) for array in arrays], axis=1)
        return joined.reshape(self.num_envs, *joined.shape[2:])
