"""One seat against policies, as a Gymnasium environment and as its batched vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from bidarena.base.errors import InputError, unknown
from bidarena.envs.adapters.fixed import SETTINGS, FixedGame, check_all_reset, check_options, refuse_setting
from bidarena.envs.adapters.infos import by_seat
from bidarena.envs.adapters.learner_seats import LearnerSeats
from bidarena.envs.adapters.options import Options
from bidarena.envs.adapters.rendering import RENDER_MODES, Renderer
from bidarena.envs.batch import BatchMarket, Observations, Seats, as_actions
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.lineup import Policy
from bidarena.envs.saved import Saved
from bidarena.envs.scenario import Scenario
from bidarena.envs.seeds import Seed
from bidarena.envs.view import Bid, NoBid, View, to_offer, to_views


class OneSeatMarket(FixedGame, gymnasium.Env[Any, Any]):
    """Its other keywords are the fields of `Options`."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        scenario: Scenario,
        opponents: Sequence[Policy],
        seat: int | None = None,
        render_mode: str | None = None,
        **keywords: Any,
    ) -> None:
        self.render_mode, options = render_mode, Options.parse(keywords)
        self.batch = BatchMarket(options.rewarding(scenario), threads=1, autoreset=False)
        self.seated = LearnerSeats(self.batch, opponents, seat, options)
        self.renderer = None if render_mode is None else Renderer(self.batch, render_mode)
        self.observation_space, self.action_space = self.seated.observation_space, self.seated.action_space

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observations, dict[str, Any]]:
        check_options(options)
        observation = self.seated.reset(seed)[0]
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)  # never a secret one
        return observation, self._info()

    def save(self) -> Saved:
        return self.seated.save()

    def restore(
        self, saved: Saved, *, redraw: bool = False, seed: Seed | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Go back to `saved`, and return what `reset` does. With `redraw`, what the seat cannot know is drawn again."""
        return self.seated.restore(saved, redraw, seed)[0], self._info()

    def set_wrapper_attr(self, name: str, value: Any, **keywords: Any) -> Any:
        """What `set_attr` of Gymnasium's own vector envs calls."""
        if name in SETTINGS or name in Options.model_fields:
            refuse_setting(name)
        return super().set_wrapper_attr(name, value, **keywords)

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        continuous = self.seated.table is None
        actions: Any = as_actions(action, (len(ACTIONS),), "an action")[None] if continuous else [action]
        observations, rewards = self.seated.step(actions)
        if self.render_mode == "human":
            self.render()
        return observations[0], rewards.item(), self.batch.over, False, self._info()

    def view(self) -> View:
        """The observation in dollars and days."""
        return to_views(self.batch, self._seat())[0]

    def action_for(self, bid: Bid | NoBid | None) -> NDArray[np.float64]:
        """The action that makes `bid` on this step, to the cent."""
        if self.seated.table is not None:
            raise InputError("a discrete action cannot make every bid: make the env without `discrete`")
        self.batch.check_running()
        scale = np.array(self.seated.options.action_scale, np.float32)
        return self.batch.encode(self._seat(), np.array([to_offer(bid)]))[0][0] / scale

    def say(self, message: str) -> None:
        """Send the mediator a message with the next action, if the scenario has `talk`."""
        self.batch.mediation.say(int(self._seat()[0]), message)

    def render(self) -> Any:
        return None if self.renderer is None else self.renderer.render()

    def _seat(self) -> Seats:
        self.batch.check_started()
        return self.seated.seats

    def _info(self) -> dict[str, Any]:
        return by_seat(self.seated.infos)[0] if self.seated.infos else {}


class VectorMarket(FixedGame, VectorEnv[Any, Any, Any]):
    """All sub-environments end on the same step.

    One seed gives each its own episodes, which no other seed shares. A list of seeds plays what `SyncVectorEnv` does,
    except that `skip_idle` skips only the steps that are idle in all. Its other keywords are the fields of `Options`.
    """

    def __init__(
        self,
        scenario: Scenario,
        num_envs: int,
        opponents: Sequence[Policy],
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        if autoreset_mode not in (*AutoresetMode, *(names := [mode.value for mode in AutoresetMode])):
            raise unknown("autoreset_mode", autoreset_mode, names)
        options = Options.parse(keywords)
        self.batch = BatchMarket(options.rewarding(scenario), num_envs, autoreset=False)
        self.seated, self.num_envs = LearnerSeats(self.batch, opponents, seat, options), self.batch.markets
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self.single_observation_space = self.seated.observation_space
        self.single_action_space = self.seated.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observations, dict[str, Any]]:
        check_options(options, "reset_mask")
        check_all_reset((options or {}).get("reset_mask", True), "reset_mask")
        return self.seated.reset(seed), self._infos()

    def set_attr(self, name: str, values: Any) -> None:
        refuse_setting(name)

    def step(self, actions: ArrayLike) -> tuple[Observations, Any, Any, Any, dict[str, Any]]:
        mode, count = self.metadata["autoreset_mode"], self.num_envs
        if self.batch.over and mode == AutoresetMode.NEXT_STEP:
            return self.seated.reset(), np.zeros(count), np.zeros(count, bool), np.zeros(count, bool), self._infos()
        observations, rewards = self.seated.step(actions)
        terminations, infos = np.full(count, self.batch.over), self._infos()
        if self.batch.over and mode == AutoresetMode.SAME_STEP:
            last = np.fromiter(observations, object, count)
            observations = self.seated.reset()
            infos = self._infos(final_obs=last, final_info=infos)
        return observations, rewards.astype(np.float64), terminations, np.zeros(count, bool), infos

    def _infos(self, **more: Any) -> dict[str, Any]:
        """Beside each key Gymnasium wants a mask of the sub-environments that have it, which here is all of them."""
        infos = {**self.seated.infos, **more}
        return infos and infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}
