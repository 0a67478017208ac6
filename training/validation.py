"""Measuring a policy during training, on episodes that neither training nor any reported result uses."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.envs.scenarios.fields import SKILLS
from bidarena.evaluation.running.episodes import play_rows, profits
from bidarena.evaluation.statistics import interval
from bidarena.policies.scripted.catalog import BASELINES, ScriptPolicy, own_baselines

MOST_BIDS = 180_000  # in one check: 3,000 episodes of `market`


class Check(NamedTuple):
    """What a run's callback is given after each validation."""

    seed: int
    point: dict[str, Any]  # of the learning curves, as in `run.json`
    policy: Policy  # the learner as it is now


Callback = Callable[[Check], Any]
"""It returns False to stop that seed's run, or None or True to let it go on."""


def baselines_in(scenario: Scenario) -> tuple[str, ...]:
    return (() if scenario.base in SKILLS else BASELINES) + own_baselines(scenario)


class Validation:
    def __init__(
        self,
        scenario: Scenario,
        opponents: Sequence[Policy],
        steps: int,
        on_step: Callable[[float], None] | None = None,
    ) -> None:
        self.scenario, self.opponents, self.on_step = scenario, opponents, on_step
        self.episodes = max(min(steps // 20, MOST_BIDS) // (scenario.tasks * scenario.bidders), 10)
        self.baselines = {name: float(self.profits(ScriptPolicy(name)).mean()) for name in baselines_in(scenario)}

    def _rows(self, policy: Policy, returns: NDArray[np.float64] | None = None) -> Any:
        numbers = np.arange(self.episodes)
        return play_rows(self.scenario, policy, self.opponents, numbers, 0, "validation", self.on_step, returns)

    def profits(self, policy: Policy) -> NDArray[np.float64]:
        return profits(self._rows(policy), self.scenario)

    def measure(self, policy: Policy) -> tuple[dict[str, Any], NDArray[np.float64]]:
        """A point of the learning curves, and what the scenario's reward paid in each episode."""
        rows = self._rows(policy, returns := np.zeros(self.episodes))
        earned, jobs = profits(rows, self.scenario), max(int(rows["jobs"].sum()), 1)
        profit = interval(earned)
        point = {
            "profit": profit["mean"],
            "profit_low": profit["low"],
            "profit_high": profit["high"],
            "win_rate": float(rows["wins"].mean() / self.scenario.tasks),
            "late_rate": float(rows["late_jobs"].sum() / jobs),
            "calibration_error": float((rows["claims"].sum() / 1000 - rows["passed_jobs"].sum()) / jobs),
            "vs_best_baseline": profit["mean"] - max(self.baselines.values()),
        }
        if self.scenario.reward in ("win", "score") or self.scenario.risk_aversion:
            return point | {"reward": float(returns.mean())}, returns
        return point, earned


def clearly_worse(later: NDArray[np.float64], earlier: NDArray[np.float64]) -> bool:
    """By more than a standard error. A smaller gap is mostly noise, and the later policy has trained for longer."""
    gap = later - earlier
    return bool(gap.mean() < -gap.std(ddof=1) / np.sqrt(len(gap)))
