"""The search for a script's parameters: gradient ascent by simultaneous perturbation (Spall, 1992).

A generation is one batch. Each of its episodes is played twice, with every parameter moved up or down at random and
then the opposite way, and the centre moves toward the sides that earned more. The arithmetic gives the same bits on
every machine, so that a stored sweep verifies anywhere.
"""

import hashlib
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.lineup import Lineup, Player, Policy
from bidarena.envs.scenario import Scenario
from bidarena.envs.seeds import Seed
from bidarena.evaluation.running.opponents import Opponents
from bidarena.policies.scripted.auction import NO_CURVES
from bidarena.policies.scripted.catalog import PARAMETERS, SCRIPTS, ScriptPolicy, player_of, step_of

NEAR, FAR = {0.7: 80, 0.35: 130}, {2.0: 50, 1.0: 30, 0.35: 40}
CLIMBS = (NEAR, FAR, {0.1: 25}, {0.03: 15})
"""Each has generations for some widths of perturbation, in parameters' steps. A wide one can leave a local peak, and a
narrow one gets close to where profit drops at once."""
RATE = 6.0  # perturbations that the centre moves, if one parameter alone decides the profit
MOST_NOISE = 0.35  # perturbations that chance alone moves it by; few pairs lower the rate to keep to this
TRIALS = 8  # generations that compare a climb's end with its start
MIN_PAIRS, MAX_PAIRS = 4, 4096  # in a generation; beyond these the number of generations changes instead

Values = NDArray[np.float64]
"""The tuned parameters of a script along the last axis, in the catalog's order."""


class Candidates(Policy):
    """A script with one row of values for all its seats, or a row for each."""

    def __init__(self, script: ScriptPolicy, scenario: Scenario, values: Values) -> None:
        self.name, self.styles = script.name, np.repeat(script.styles(scenario), len(values))
        for name, column in zip(SCRIPTS[script.script].tuned, values.T, strict=True):
            self.styles[name] = column

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        return player_of(self.styles[:, None], NO_CURVES, seats)

    def fingerprint(self, scenario: Scenario) -> str:
        return hashlib.sha256(self.styles.tobytes()).hexdigest()


class Search:
    """Plays about `steps` agent-steps, and calls `advance` with those of each generation.

    Without `opponents` the other seats play the centre, which then comes to rest at a symmetric equilibrium.
    """

    def __init__(
        self,
        script: ScriptPolicy,
        scenario: Scenario,
        opponents: Opponents | None,
        steps: int,
        seed: Seed,
        advance: Callable[[float], None],
    ) -> None:
        scenario.check_simulated("tuning")
        reward = "expected_profit" if scenario.has_expected_profit else "profit"
        scenario = scenario.model_copy(update={"reward": reward})
        self._script, self._opponents, self._seed, self._advance = script, opponents, seed, advance
        self._names = SCRIPTS[script.script].tuned
        self._low, self._high = np.array([(PARAMETERS[name].low, PARAMETERS[name].high) for name in self._names]).T
        self._step = np.array([step_of(script.script, name) for name in self._names])
        self._climbs = CLIMBS if opponents else (NEAR,)
        generations = sum(sum(climb.values()) + TRIALS for climb in self._climbs) + len(self._names)
        pairs = steps / (2 * generations * scenario.episode_steps * scenario.bidders)
        self._pairs = min(max(int(pairs), MIN_PAIRS), MAX_PAIRS)
        self._share = pairs / self._pairs  # of the usual generations
        self._batch = BatchMarket(scenario, 2 * self._pairs, threads=1, stream="tuning")
        self._bits = np.random.PCG64(int.from_bytes(hashlib.sha256(str(seed).encode()).digest()))
        self._played = 0

    def run(self) -> ScriptPolicy:
        """The script at the best values found."""
        style = self._script.styles(self._batch.scenario)[0]
        start = best = np.array([style[name] for name in self._names])
        defaults = np.array([PARAMETERS[name].default for name in self._names], float)
        if self._opponents and (defaults != start).any() and self._earns_more(defaults, start):
            best = defaults  # a price that never wins has no slope to climb
        for climb in self._climbs:
            found = best
            for width, generations in climb.items():
                found = self._ascend(found, width * self._step, math.ceil(generations * self._share))
            if self._opponents is None or self._earns_more(found, best):
                best = found
        for one in np.eye(len(best), dtype=bool):  # a parameter without effect has only drifted
            undone = np.where(one, start, best)
            if self._share >= 1 and not self._lead(best, undone, best).any():
                best = undone
        return self._script.with_parameters(dict(zip(self._names, best.tolist(), strict=True)))

    def _ascend(self, centre: Values, reach: Values, generations: int) -> Values:
        """Returns the mean of the later centres, which averages out the episodes' noise."""
        centres, rate = [], min(RATE, MOST_NOISE * math.sqrt(self._pairs))
        for _ in range(generations):
            moves = np.where(self._bits.random_raw((self._pairs, len(centre))) & np.uint64(1), reach, -reach)
            leads = self._lead(centre + moves, centre - moves, centre)
            if spread := math.sqrt(math.fsum(leads * leads) / self._pairs):
                slope = np.array([math.fsum(column * leads) for column in moves.T]) / (self._pairs * spread)
                centre = (centre + rate * slope).clip(self._low, self._high)
            centres.append(centre)
        later = np.array(centres[generations // 2 :])
        return np.array([round(math.fsum(column) / len(later), 3) for column in later.T])

    def _earns_more(self, first: Values, second: Values) -> bool:
        trials = range(math.ceil(TRIALS * self._share))
        return math.fsum(lead for _ in trials for lead in self._lead(first, second, second)) > 0

    def _lead(self, first: Values, second: Values, centre: Values) -> Values:
        """What `first` earns over `second` in each of some new episodes."""
        batch, pairs = self._batch, self._pairs
        batch.start(self._seed, np.tile(np.arange(pairs) + self._played, 2))
        self._played += pairs
        values = np.vstack([np.broadcast_to(side, (pairs, len(centre))) for side in (first, second)])
        candidates = Candidates(self._script, batch.scenario, values.clip(self._low, self._high))
        others = self._opponents or Opponents.of([Candidates(self._script, batch.scenario, centre[None])])
        own, seating = others.seat(batch)
        seating.reshape(-1)[own] = len(others.policies)
        lineup, earned = Lineup(batch, [*others.policies, candidates], seating), np.zeros(2 * pairs)
        while not batch.over:
            earned += lineup.step().reshape(-1)[own]
        self._advance(batch.markets * batch.bidders * batch.episode_steps)
        return earned[:pairs] - earned[pairs:]
