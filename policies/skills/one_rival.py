"""Pricing against one rival whose bid is uniform. Money is in budgets."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.scenario import Scenario
from bidarena.envs.view import Bid, View
from bidarena.policies.skills.sealed import quantiles_of


class Uniform(NamedTuple):
    low: Any
    high: Any

    def points(self, count: int) -> NDArray[np.float64]:
        """The middles of `count` equally likely parts."""
        return np.asarray(self.low + (self.high - self.low) * (np.arange(count) + 0.5) / count)


def own_costs(scenario: Scenario) -> Uniform:
    table = quantiles_of(scenario)
    return Uniform(table[0], table[-1])


def rival_costs(scenario: Scenario) -> Uniform:
    table = scenario.profiles[0].cost_distribution if scenario.profiles else None
    return Uniform(table[0], table[-1]) if table else own_costs(scenario)


def best_price(cost: Any, to_beat: Uniform, reserve: float) -> Any:
    """It maximises (price − cost) × the chance that the price to beat is higher."""
    return np.clip(np.maximum((cost + to_beat.high) / 2, to_beat.low), 0, reserve)


def best_gain(cost: Any, to_beat: Uniform, reserve: float) -> Any:
    """What that price can be expected to earn over `cost`."""
    price = best_price(cost, to_beat, reserve)
    chance = np.clip((to_beat.high - price) / np.maximum(to_beat.high - to_beat.low, 1e-9), 0, 1)
    return chance * np.maximum(price - cost, 0)


def best_bid(view: View, later_loss: Any, to_beat: Uniform, reserve: float) -> Bid:
    """`later_loss` is what winning takes off the profit of later tasks, and counts as a cost."""
    cost = view.break_even / view.budget + later_loss
    price = best_price(cost, to_beat, reserve)
    return Bid(np.where(price > cost, price * view.budget, np.inf))  # type: ignore[arg-type]
