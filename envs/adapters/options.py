"""How the game is presented to a learner. No option changes the rules, or which bids can be made."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from bidarena.base.inputs import Input
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.scenario import Scenario, make_scenario

Scale = Annotated[float, Field(ge=0.001, le=1000)]


class Options(Input):
    """Keywords of the Gymnasium, Stable-Baselines3 and TorchRL envs.

    The defaults are `Market-v0`'s, and `Market-v1` is registered with others.
    """

    action_scale: tuple[Scale, ...] = (1.0,) * len(ACTIONS)
    """Multiplies the action, whose space widens to match. It is one number, or one for each term."""
    observation_scale: Scale | None = None
    """Multiplies the observation, after each feature's typical value is taken off."""
    reward_scale: Scale = 1.0
    expected_reward: bool = False
    """Pays `expected_profit` in place of `profit`, where the two have the same mean."""
    skip_idle: bool = False
    """Plays through the steps in which the learner has no decision."""
    seeded_seat: bool = False
    """The seed picks the seat of its first episode."""
    infos: bool = False
    """Each info says what the step did for the seat."""
    discrete: dict[str, Any] | None = None
    """Makes the action the number of a row of `action_table`, with these levels. `True` takes the default levels."""

    @field_validator("discrete", mode="before")
    @classmethod
    def _default_levels(cls, given: Any) -> Any:
        return ({} if given else None) if isinstance(given, bool) else given

    @field_validator("action_scale", mode="before")
    @classmethod
    def _one_for_each_term(cls, given: Any) -> Any:
        scales = np.ravel(np.array(given, object)).tolist()
        if len(scales) not in (1, len(ACTIONS)):
            raise ValueError(f"give one number, or one for each of {', '.join(ACTIONS)}")
        return scales * (len(ACTIONS) // len(scales))

    def rewarding(self, scenario: Scenario) -> Scenario:
        if self.expected_reward and scenario.reward == "profit" and scenario.has_expected_profit:
            return make_scenario(scenario, reward="expected_profit")
        return scenario


PLAIN = Options()
