"""One seat of a `TextMarket` as an OpenEnv environment, and a server for it."""

import functools
from typing import Any

from bidarena.base.errors import InputError, require_extra
from bidarena.base.inputs import whole_number
from bidarena.envs.scenario import ScenarioLike
from bidarena.policies.llm.text_market import TextMarket
from bidarena.policies.lookup import STANDARD, PolicyLike

require_extra("openenv", "openenv")

from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app  # noqa: E402


class TextAction(Action):
    reply: str


class TextObservation(Observation):
    prompt: str  # empty once the episode is over
    reply_schema: dict[str, Any] | None
    fault: dict[str, str] | None  # the kind and message of the last reply's, if it was invalid


class TextEnvironment(Environment):
    """It takes `TextMarket`'s settings. `chat` is on unless there is a template, so a prompt is the next message."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, scenario: ScenarioLike = "market", opponents: PolicyLike = STANDARD, **settings: Any) -> None:
        super().__init__()
        if opponents is None:
            raise InputError("OpenEnv has one agent: name opponents for the other seats, or use a TextMarket")
        self.market = TextMarket(scenario, opponents, **{"chat": settings.get("template") is None, **settings})
        self._state = State()

    @property
    def state(self) -> State:
        """A client can read this, so it holds nothing of the game."""
        return self._state

    def reset(self, seed: int | None = None, episode_id: str | None = None, **others: Any) -> TextObservation:
        if others:
            raise InputError(f"reset takes a seed, and not {next(iter(others))!r:.40}: the server sets the scenario")
        self._state = State(episode_id=episode_id)
        # A bidder that is never asked may still have been assigned work.
        return self._observe(None if self.market.reset(seed) else sum(self.market.returns.values()))

    def step(self, action: TextAction, timeout_s: float | None = None, **_: Any) -> TextObservation:
        _prompts, rewards, _done, faults = self.market.step(dict.fromkeys(self.market.agents, action.reply))
        self._state.step_count += 1
        return self._observe(sum(rewards.values()), *faults.values())

    def _observe(self, reward: float | None, fault: dict[str, str] | None = None) -> TextObservation:
        (agent,) = self.market.agents
        prompt = self.market.prompts.get(agent, "")
        schema = self.market.schema(agent) if prompt else None
        return TextObservation(prompt=prompt, reply_schema=schema, fault=fault, reward=reward, done=not prompt)


def create_app(
    scenario: ScenarioLike = "market", opponents: PolicyLike = STANDARD, *, sessions: int = 64, **settings: Any
) -> Any:
    """An ASGI app that gives each of up to `sessions` clients a `TextEnvironment` of its own."""
    make = functools.partial(TextEnvironment, scenario, opponents, **settings)
    make()  # so that a bad setting stops the server from starting, and not its first client
    return create_fastapi_app(
        make, TextAction, TextObservation, max_concurrent_envs=whole_number("sessions", sessions, 1, 10_000)
    )
