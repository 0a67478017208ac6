"""Whom the learner meets in training: fixed opponents, itself, or a league."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.adapters.learner_seats import LearnerSeats
from bidarena.envs.batch import BatchMarket, Observations, Seats
from bidarena.envs.lineup import EMPTY, Lineup, Policy
from bidarena.envs.seeds import Seeds
from bidarena.policies.learned.network import NetworkPolicy
from bidarena.policies.scripted.catalog import ScriptPolicy

LEAGUE_SCRIPTS = ("expert", "sniper", "concession", "adaptive", "follower", "markup")
CURRENT, POOL, FIXED = range(3)  # whom the learner meets in one of a league's markets
POOL_SHARE = 0.15  # of the markets that do not keep the fixed opponents
THREAT_SCALE = 0.02  # budgets a task: a member that beats the learner by this much more is met e times as often
AGEING = 0.6  # a snapshot is met this much less for each newer one


class TwinSeats(LearnerSeats):
    """Each episode is played by `twins` markets at once."""

    def __init__(self, batch: BatchMarket, opponents: Sequence[Policy] | None, twins: int) -> None:
        super().__init__(batch, opponents)
        self.twins, self.played = twins, 0

    def next_episodes(self) -> NDArray[np.int64]:
        distinct = self.batch.markets // self.twins
        self.played += distinct
        return np.tile(np.arange(self.played - distinct, self.played), self.twins)


class League(TwinSeats):
    """A market's opponents are the fixed ones, copies of the learner as it is now, or copies of one member of a pool.

    The pool holds scripts and snapshots, and those that beat the learner come up most.
    """

    current: NetworkPolicy  # the learner sets it before each rollout

    def __init__(self, batch: BatchMarket, opponents: Sequence[Policy], twins: int, fixed_share: float) -> None:
        super().__init__(batch, opponents, twins)
        self.shares = (1 - fixed_share) * (1 - POOL_SHARE), (1 - fixed_share) * POOL_SHARE, fixed_share
        self.scripts = [ScriptPolicy(name) for name in LEAGUE_SCRIPTS]
        self.snapshots: list[NetworkPolicy] = []
        self.threats = [0.0] * len(self.scripts)  # by member: its profit a task less the learner's, in their markets

    def add(self, snapshot: NetworkPolicy) -> None:
        self.snapshots.append(snapshot)
        self.threats.append(max(self.threats))

    def chances(self) -> NDArray[np.float64]:
        weights = np.exp((np.array(self.threats) - max(self.threats)) / THREAT_SCALE)
        weights[: len(self.scripts)] /= len(self.scripts)
        weights[len(self.scripts) :] *= AGEING ** np.arange(len(self.snapshots))[::-1]
        return weights / weights.sum()

    def arrange(self) -> tuple[Seats, Lineup]:
        """One member serves all the pool's markets at a time, since each further policy slows every step."""
        seats, fixed = super().arrange()
        rng, distinct = np.random.default_rng([self.batch.seed, self.played]), self.batch.markets // self.twins
        self.member = rng.choice(len(self.threats), p=self.chances())
        self.met = np.tile(rng.choice([CURRENT, POOL, FIXED], distinct, p=self.shares), self.twins)
        replaced = (self.met[:, None] != FIXED) & (fixed.seating != EMPTY)
        seating = np.where(replaced, len(fixed.policies) + self.met[:, None], fixed.seating)
        member = [*self.scripts, *self.snapshots][self.member]
        return seats, Lineup(self.batch, [*fixed.policies, self.current, member], seating)

    def reset(self, seed: Seeds = None) -> Observations:
        if self.batch.over:
            self._weigh_threats()
        return super().reset(seed)

    def _weigh_threats(self) -> None:
        scenario = self.batch.scenario
        profits = self.batch.read.profits / (100 * scenario.mean_budget * scenario.tasks)
        own = profits.reshape(-1)[self.seats]
        gaps = (profits.sum(axis=1) - own) / (scenario.bidders - 1) - own
        seen = gaps[self.met == POOL]
        self.threats[self.member] += float((seen - self.threats[self.member]).sum()) / (len(seen) + 400)
