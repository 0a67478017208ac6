"""A Stable-Baselines3 `VecEnv` straight over the engine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from bidarena.envs.adapters.fixed import FixedGame, check_options, refuse_setting
from bidarena.envs.adapters.infos import by_seat
from bidarena.envs.adapters.learner_seats import LearnerSeats
from bidarena.envs.batch import Observations
from bidarena.envs.seeds import check_seed


class MarketVecEnv(FixedGame, VecEnv):
    """One sub-environment for each of the learner's seats. All end on the same step, by termination."""

    render_mode = None

    def __init__(self, seated: LearnerSeats) -> None:
        self.seated, self.batch = seated, seated.batch
        self._next_seed: int | str | None = None
        self._returns, self._steps = np.zeros(seated.count), 0
        super().__init__(seated.count, seated.observation_space, seated.action_space)

    def seed(self, seed: int | str | None = None) -> Sequence[Any]:
        """Takes effect at the next `reset`. The markets share the seed and play different episodes of it."""
        self._next_seed = None if seed is None else check_seed(seed)
        return [seed] * self.num_envs

    def set_options(self, options: Any = None) -> None:
        for each in options if isinstance(options, list) else [options]:
            check_options(each)

    def reset(self) -> Observations:
        seed, self._next_seed = self._next_seed, None
        self._returns[:] = self._steps = 0
        return self.seated.reset(seed)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observations, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards = self.seated.step(self._actions)
        self._returns += rewards
        self._steps += 1
        infos = self._infos(observations)
        if not self.batch.over:
            return observations, rewards, np.zeros(self.num_envs, bool), infos
        self._returns[:] = self._steps = 0
        return self.seated.reset(), rewards, np.ones(self.num_envs, bool), infos

    def _infos(self, observations: Observations) -> list[dict[str, Any]]:
        infos = by_seat(self.seated.infos) if self.seated.infos else [{} for _ in range(self.num_envs)]
        if self.batch.over:
            for info, last, total in zip(infos, observations, self._returns.tolist(), strict=True):
                info["terminal_observation"], info["TimeLimit.truncated"] = last, False
                info["episode"] = {"r": total, "l": self._steps}
        return infos

    def close(self) -> None:
        """Nothing is held open."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        refuse_setting(attr_name)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> list[Any]:
        """There are no separate envs, so the method runs once, on this one."""
        result = getattr(self, method_name)(*arguments, **keywords)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """It reports episodes as `Monitor` does."""
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]
