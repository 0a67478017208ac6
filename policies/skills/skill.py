"""What defines a skill, and how its strategies take their seats."""

import functools
import importlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.lineup import Player, Policy, Turn
from bidarena.envs.scenario import Scenario
from bidarena.envs.scenarios.fields import SKILLS
from bidarena.envs.view import Bid, View, as_columns, to_offers

Strategy = Callable[[Scenario, int], Callable[[View], Bid]]
"""Made for each episode, from the scenario and its number of seats, and then called on every step for all of them.

The view's fields and the bid's terms are arrays, and an infinite price declines. It sees nothing else of the market.
"""


class Skill(NamedTuple):
    """Its scenario is the built-in one of the same name."""

    question: str  # what it asks of a bidder, in a sentence
    floor: Strategy  # scores 0: the best policy that lacks the skill
    reference: Strategy  # scores 1
    switched_off: Mapping[str, Any]  # the fields that remove its one difficulty
    episodes: int  # enough for an interval of about ±0.05
    opponents: Strategy | None = None  # what `standard` plays here, in place of a pool of scripts
    bound: Callable[[BatchMarket, Seats], Player] | None = None  # a player that may read the hidden truth
    needs_memory: bool = False
    version: int = 1  # raised when one of its strategies changes how it bids


def skill_named(name: str) -> Skill:
    return importlib.import_module(f"{__package__}.{name}").SKILL


def skill_of(scenario: Scenario) -> Skill | None:
    return skill_named(scenario.base) if scenario.base in SKILLS else None


class Bound(Policy):
    """A skill's `bound`. It reads what is hidden, so it has no name among the policies that a user can seat."""

    name = "(bound)"

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        bound = skill_named(batch.scenario.base).bound
        assert bound is not None
        return bound(batch, seats)

    def fingerprint(self, scenario: Scenario) -> str:
        return f"{scenario.base}:{skill_named(scenario.base).version}"


def seat(strategy: Strategy, batch: BatchMarket, seats: Seats) -> Player:
    return functools.partial(_play, strategy(batch.scenario, len(seats)), seats)


def _play(decide: Callable[[View], Bid], seats: Seats, turn: Turn) -> None:
    bid = decide(as_columns(turn.batch.views(seats), turn.batch.rivals(seats)))
    asked = turn.pending[seats]
    turn.offer(seats[asked], to_offers(bid, len(seats))[asked])
