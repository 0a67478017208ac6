"""The game as PettingZoo Parallel and AEC environments."""

import operator
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, NDArray
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from bidarena.base.errors import InputError, unknown
from bidarena.envs import ENV_ID
from bidarena.envs.adapters import spaces
from bidarena.envs.adapters.fixed import FixedGame, check_options
from bidarena.envs.adapters.infos import Infos, by_seat
from bidarena.envs.adapters.options import Options
from bidarena.envs.adapters.rendering import RENDER_MODES, Renderer
from bidarena.envs.batch import BatchMarket, Observations, Seats, as_actions
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.saved import Saved
from bidarena.envs.scenario import Scenario
from bidarena.envs.seeds import Seed
from bidarena.envs.view import Bid, NoBid, View, to_offer, to_views

_NO_ROWS = np.empty(0)


class ParallelMarket(FixedGame, ParallelEnv):
    """Everyone stays in `agents` to the end. The action of a bidder whose `asked` feature is 0 is ignored."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": ENV_ID,
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": True,
    }

    def __init__(self, scenario: Scenario, render_mode: str | None = None, infos: bool = False) -> None:
        self.render_mode, self._with_infos = render_mode, Options.parse({"infos": infos}).infos
        self.batch = BatchMarket(scenario, threads=1, autoreset=False)
        self.renderer = None if render_mode is None else Renderer(self.batch, render_mode)
        self.possible_agents = [f"bidder_{seat}" for seat in range(scenario.bidders)]
        self.agents: list[str] = []
        self.observation_spaces = {
            agent: spaces.observation_space(self.batch.features) for agent in self.possible_agents
        }
        self.action_spaces = {agent: spaces.action_space() for agent in self.possible_agents}
        self.state_space = spaces.observation_space(self.batch.features * scenario.bidders)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._false = dict.fromkeys(self.possible_agents, False)
        self._in_order = operator.itemgetter(*self.possible_agents)
        self._rows_shape, self._observations_shape = (
            (1, scenario.bidders, len(each)) for each in (ACTIONS, self.batch.features)
        )

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(self, seed: Seed | None = None, options: Any = None) -> tuple[dict[str, Observations], dict[str, Any]]:
        check_options(options)
        return self._begin(self.batch.reset(seed))

    def save(self) -> Saved:
        return self.batch.save()

    def restore(
        self, saved: Saved, *, redraw_for: str | None = None, seed: Seed | None = None
    ) -> tuple[dict[str, Observations], dict[str, Any]]:
        """Go back to `saved`, and return what `reset` does. What the agent `redraw_for` cannot know is drawn again."""
        seat = None if redraw_for is None else int(self._seat(redraw_for)[0])
        return self._begin(self.batch.restore(saved, redraw_for=seat, seed=seed))

    def step(self, actions: Mapping[str, ArrayLike]) -> tuple[dict[str, Any], ...]:
        agents, batch = self.possible_agents, self.batch
        try:
            rows = np.array(self._in_order(actions))[None]
        except (LookupError, TypeError, ValueError):
            rows = _NO_ROWS
        if rows.shape != self._rows_shape or rows.dtype.char not in "fd" or len(actions) != len(agents):
            batch.check_running()
            rows = self._checked(actions)
        infos = self._watch()
        rewards = batch.advance(rows, observations := np.empty(self._observations_shape, np.float32))
        terminations = self._false.copy()
        if batch.over:
            self.agents, terminations = [], dict.fromkeys(agents, True)
        if self.render_mode == "human":
            self.render()
        return (
            dict(zip(agents, observations[0])),  # noqa: B905  the keyword would add a tenth to a step
            dict(zip(agents, rewards.tolist()[0])),  # noqa: B905
            terminations,
            self._false.copy(),
            self._by_agent(infos),
        )

    def state(self) -> Observations:
        """Every bidder's observation, end to end: for central critics, never for a bidder."""
        return self.batch.observe().reshape(-1)

    def view(self, agent: str) -> View:
        """The agent's observation in dollars and days."""
        return to_views(self.batch, self._seat(agent))[0]

    def action_for(self, agent: str, bid: Bid | NoBid | None) -> NDArray[np.float64]:
        """The action that makes `bid` on this step, to the cent."""
        self.batch.check_running()
        return self.batch.encode(self._seat(agent), np.array([to_offer(bid)]))[0][0]

    def say(self, agent: str, message: str) -> None:
        """Send the mediator a message with the agent's next action, if the scenario has `talk`."""
        self.batch.mediation.say(int(self._seat(agent)[0]), message)

    def render(self) -> Any:
        return None if self.renderer is None else self.renderer.render()

    def close(self) -> None:
        """Nothing is held open."""

    def _begin(self, observations: Observations) -> tuple[dict[str, Observations], dict[str, Any]]:
        self.agents = [] if self.batch.over else self.possible_agents.copy()
        return dict(zip(self.possible_agents, observations[0], strict=True)), self._by_agent(self._watch())

    def _watch(self) -> Infos | None:
        return Infos(self.batch, np.arange(self.batch.bidders)) if self._with_infos else None

    def _by_agent(self, infos: Infos | None) -> dict[str, Any]:
        if infos is None:
            return {agent: {} for agent in self.possible_agents}
        return dict(zip(self.possible_agents, by_seat(infos.columns()), strict=True))

    def _seat(self, agent: str) -> Seats:
        if agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return np.array([self._seats[agent]])

    def _checked(self, actions: Any) -> NDArray[np.float64]:
        if not isinstance(actions, Mapping):
            raise InputError(f"actions is a {type(actions).__name__}: give a dict with an action for each agent")
        for agent in actions:
            self._seat(agent)
        for agent in self.possible_agents:
            if agent not in actions:
                raise InputError(f"{agent} has no action: give one for every agent, even one that is not asked")
        return np.array([[one_action(agent, actions[agent]) for agent in self.possible_agents]], np.float64)


def one_action(agent: str, action: Any) -> NDArray[np.float64]:
    checked = as_actions(action, (len(ACTIONS),), f"{agent}'s action")
    if not abs(sum(checked.tolist())) < np.inf and not np.isfinite(checked).all():
        raise InputError(f"{agent}'s action is {checked.tolist()}: give numbers from -1 to 1")
    return checked


class AECMarket(parallel_to_aec_wrapper):
    """Bids stay sealed: the market moves only when the last agent of a cycle has acted."""

    def __init__(self, env: ParallelMarket) -> None:
        super().__init__(env)
        self.agents: list[str] = []

    def observe(self, agent: str) -> Observations:
        return self._observations[agent].copy()

    def view(self, agent: str) -> View:
        return self.env.view(agent)

    def action_for(self, agent: str, bid: Bid | NoBid | None) -> NDArray[np.float64]:
        return self.env.action_for(agent, bid)

    def say(self, agent: str, message: str) -> None:
        self.env.say(agent, message)

    def step(self, action: ArrayLike | None) -> None:
        if not self.agents:
            self.env.batch.check_running()
        agent = self.agent_selection
        if not self.terminations[agent]:
            action = one_action(agent, action).copy()
        elif action is not None:
            raise InputError(f"step after the end of the episode: {agent} is done, so give it None, then call reset()")
        super().step(action)
