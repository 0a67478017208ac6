"""A learner's seats in a batch of markets, with policies in the other seats. Each library's env reshapes it."""

import copy
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike, NDArray

from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.envs.adapters import spaces
from bidarena.envs.adapters.discrete import action_table, rows_of
from bidarena.envs.adapters.infos import Columns, Infos
from bidarena.envs.adapters.options import PLAIN, Options
from bidarena.envs.batch import BatchMarket, Observations, Rewards, Seats, as_actions
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.lineup import EMPTY, Lineup, Policy, check_fit, rotate_seats
from bidarena.envs.saved import Saved
from bidarena.envs.seeds import Seed, Seeds


class LearnerSeats:
    """One seat in each market, which moves on by one each episode unless `seat` fixes it; with no opponents, all."""

    def __init__(
        self, batch: BatchMarket, opponents: Sequence[Policy] | None, seat: int | None = None, options: Options = PLAIN
    ) -> None:
        if opponents is not None:
            check_fit(len(opponents), batch.bidders - 1, "opponents")
        self.batch, self.opponents, self.options = batch, opponents, options
        self.seat = None if seat is None else whole_number("seat", seat, 0, batch.bidders - 1)
        self.count = batch.markets * (batch.bidders if opponents is None else 1)
        self._centre, self._scale = spaces.observation_scaling(batch.features, options)
        self._action_scale = np.array(options.action_scale, np.float32)
        self.table = None if options.discrete is None else action_table(options.discrete, batch.scenario)
        self.observation_space = spaces.observation_space(batch.features, options)  # of one seat, as is the next
        self.action_space: Any = spaces.action_space(options) if self.table is None else Discrete(len(self.table))
        self.infos: Columns = {}  # of the last reset or step; empty unless the options ask for them

    def arrange(self) -> tuple[Seats, Lineup]:
        """The learner's seats and the opponents', for the episodes that have just started."""
        batch = self.batch
        if self.opponents is None:
            return np.arange(self.count), Lineup(batch, [], np.full((batch.markets, batch.bidders), EMPTY))
        episodes = batch.episodes + _first_turns(batch.seed) if self.options.seeded_seat else batch.episodes
        turns = batch.scenario.seat_turns(episodes) if self.seat is None else np.full(batch.markets, self.seat)
        seats, seating = rotate_seats(turns, batch.bidders, len(self.opponents))
        return seats, Lineup(batch, self.opponents, seating)

    def next_episodes(self) -> NDArray[np.int64] | None:
        """None plays the seed's episodes in order."""
        return None

    def reset(self, seed: Seeds = None) -> Observations:
        self.batch.start(seed, self.next_episodes())
        self.seats, self.lineup = self.arrange()
        while self._idle() and self.batch.steps + 1 < self.batch.episode_steps:  # only a step can end an episode
            self.lineup.step()
        return self._begin()

    def save(self) -> Saved:
        saved = self.batch.save()
        lineup = _moved(self.lineup, self.batch.episodes, object(), saved.episodes)
        return saved._replace(seated=(self.seats, lineup))

    def restore(self, saved: Saved, redraw: bool, seed: Seed | None) -> Observations:
        """For one market. After a redraw the opponents are other bidders, and so remember nothing."""
        if not isinstance(saved, Saved) or saved.seated is None:
            raise InputError(f"{type(saved).__name__} holds no seat: pass what save() of a Gymnasium env returned")
        seats, lineup = saved.seated
        self.batch.restore(saved, redraw_for=int(seats[0]) if redraw else None, seed=seed)
        self.seats = seats
        if redraw:
            self.lineup = Lineup(self.batch, lineup.policies, lineup.seating)
        else:
            self.lineup = _moved(lineup, saved.episodes, self.batch, self.batch.episodes)
        return self._begin()

    def step(self, actions: ArrayLike) -> tuple[Observations, Rewards]:
        self.batch.check_running()
        own = self._unscaled(actions) if self.table is None else rows_of(self.table, actions, self.count)
        infos = Infos(self.batch, self.seats) if self.options.infos else None
        turn = self.lineup.new_turn()
        turn.act(self.seats, own)
        rewards = self.batch.submit(self.lineup.play(turn))
        while self._idle() and not self.batch.over:
            rewards += self.lineup.step()
        if infos:
            self.infos = infos.columns()
        return self._observe(), rewards.reshape(-1)[self.seats] * self.options.reward_scale

    def _begin(self) -> Observations:
        if self.options.infos:
            self.infos = Infos(self.batch, self.seats).columns()
        return self._observe()

    def _unscaled(self, actions: ArrayLike) -> NDArray[Any]:
        own = as_actions(actions, (self.count, len(ACTIONS)))
        if not np.isfinite(own).all():  # before any opponent with memory sees the step
            row, term = np.argwhere(~np.isfinite(own))[0]
            remedy = "give numbers from -{0:g} to {0:g}".format(1 / self._action_scale[term])
            raise InputError(f"the {ACTIONS[term]} action of env {row} is {own[row, term]}: {remedy}")
        return own * self._action_scale

    def _idle(self) -> bool:
        """Markets run in lockstep, so a step is skipped only if the learner has a decision in none."""
        return self.options.skip_idle and not self.batch.read.beliefs["asked"].flat[self.seats].any()

    def _observe(self) -> Observations:
        observations = self.batch.observe_seats(self.seats)
        if self.options.observation_scale is not None:
            observations -= self._centre
            observations *= self._scale
        return observations


def _moved(lineup: Lineup, joined: NDArray[np.int64], batch: Any, episodes: NDArray[np.int64]) -> Lineup:
    """A copy of the players with their memories, which have joined `episodes` of `batch` in place of their own."""
    shared = {id(policy): policy for policy in lineup.policies}
    return copy.deepcopy(lineup, {**shared, id(lineup.batch): batch, id(joined): episodes})


def _first_turns(seed: Seed | list[Seed]) -> NDArray[np.int64]:
    """A hash, so that the seat gives nothing of a secret seed away."""
    seeds = seed if isinstance(seed, list) else [seed]
    return np.array([int.from_bytes(hashlib.sha256(f"seat:{each}".encode()).digest()[:4], "big") for each in seeds])
