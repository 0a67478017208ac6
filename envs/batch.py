"""The engine itself: many markets, stepped together. Every other interface only reshapes this one."""

import copy
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bidarena.base.compiled import all_finite
from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import whole_number
from bidarena.envs.engine import hooked
from bidarena.envs.engine import seats as by_seat
from bidarena.envs.engine import step as engine
from bidarena.envs.engine.actions import ACTIONS
from bidarena.envs.engine.draws import STREAMS
from bidarena.envs.engine.features import OBSERVED, RIVAL_VIEW, VIEW, observed_in
from bidarena.envs.engine.games import changing, clear, new_games
from bidarena.envs.engine.readout import Readout
from bidarena.envs.engine.redraw import redraw_markets
from bidarena.envs.engine.state import TERMS
from bidarena.envs.roles.delivering import Deliveries
from bidarena.envs.roles.mediating import Mediation
from bidarena.envs.saved import Saved, check_redraw, copied_messages, count_copies
from bidarena.envs.scenario import ScenarioLike, make_scenario
from bidarena.envs.seeds import Seed, Seeds, Series

MAX_SEATS = 2**24
MAX_THREADS = 256
SEATS_PER_THREAD = 4096  # a smaller share takes less time than waking a thread does

Observations = NDArray[np.float32]
Rewards = NDArray[np.float32]
BidTerms = NDArray[Any]
"""The `Terms` of each seat's answer, by its number across the batch."""
Seats = NDArray[np.int64]
"""Seats across a batch, each numbered market × bidders + seat."""


class Watcher(Protocol):
    """Looks on at a batch, as the ledger and the renderers do. It may be a `Keeper` of the hooks' answers too."""

    def started(self, batch: "BatchMarket") -> None:
        """An episode has begun, and its first task is announced."""

    def decided(self, batch: "BatchMarket") -> None:
        """The step's bids are in and ranked. On a task's last step it is awarded and settled too."""

    def moved_on(self, batch: "BatchMarket") -> None:
        """The clock has advanced: counteroffers are out, the next task is announced, or the episode is over."""


class BatchMarket:
    """`markets` games in lockstep. Market i first plays episode i of the seed's stream, then i + markets, and so on.

    `threads` defaults to the processors available; results never depend on it. With `autoreset`, the step that ends an
    episode returns the next one's first observation. Without, it returns the last, and `reset` goes on.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "market",
        markets: int = 1,
        *,
        threads: int | None = None,
        autoreset: bool = True,
        stream: str = "play",
        **overrides: Any,
    ) -> None:
        self.scenario = make_scenario(scenario, **overrides)
        self.bidders = self.scenario.bidders
        self.markets = whole_number("markets", markets, 1, MAX_SEATS // self.bidders)
        if stream not in STREAMS:
            raise unknown("stream", stream, STREAMS)
        self.stream, self.autoreset = stream, autoreset
        threads = whole_number(
            "threads", min(processors(), MAX_THREADS) if threads is None else threads, 1, MAX_THREADS
        )
        self.threads = max(1, min(threads, self.markets * self.bidders // SEATS_PER_THREAD))
        self.episode_steps = self.scenario.episode_steps
        self.features = observed_in(self.scenario)  # the names along an observation
        self.watchers: list[Watcher] = []

        self._series = Series(self.markets, stream)
        self.episodes = np.empty(0, np.int64)  # the number of the episode that each market is playing
        self.steps = 0  # taken in this episode
        self._user_scorer = self.scenario.scorer if self.scenario.scorer.function else None
        self.mediation = Mediation(self.scenario)
        self.interrupted = False  # a hook failed in the middle of a step
        self._deliveries = Deliveries(self.scenario) if self.scenario.real_work else None
        self._engine_alone = not (self._user_scorer or self.scenario.hooks or self.scenario.talk)
        self._shape = (self.markets, self.bidders)
        self._actions_shape = (*self._shape, len(ACTIONS))
        self.games = new_games(self.scenario, self.markets)

    @property
    def read(self) -> Readout:
        """The markets' whole state, by name and for the experimenter."""
        return Readout(self.games)

    @property
    def seed(self) -> Any:
        """Of the episodes under way, or a list with each market's. It replays them, even if none was given."""
        seeds = self._series.seeds
        return seeds[0] if len(seeds) == 1 else seeds or None

    @property
    def over(self) -> bool:
        return self.steps == self.episode_steps

    def reset(self, seed: Seeds = None, out: Observations | None = None) -> Observations:
        """Start the seed's first episodes or, without a seed, the next ones."""
        observations = self._room(out)
        self.start(seed)
        return self.observe(observations)

    def start(self, seed: Seeds = None, episodes: Sequence[int] | NDArray[np.int64] | None = None) -> None:
        """`reset`, without the observations. `episodes` picks them by number."""
        self.episodes = self._series.advance(seed, episodes)
        clear(self.games)
        self.mediation.forget()
        self.interrupted = False
        self._run(engine.enrol_markets, self._series.keys, self.episodes)
        self.skip_to(_FIRST_TASK)
        for watcher in self.watchers:
            watcher.started(self)

    def skip_to(self, tasks: ArrayLike) -> None:
        """Announce the task of that number, by market in turn, to the bidders as they stand."""
        tasks = np.asarray(tasks, np.int64)
        self._run(engine.announce_markets, tasks)
        self.steps = int(tasks[0]) * self.scenario.steps_per_task

    def step(
        self, actions: ArrayLike, out: Observations | None = None
    ) -> tuple[Observations, Rewards, NDArray[np.bool_]]:
        """Take actions of shape (markets, bidders, 5). Returns observations, rewards and `done`.

        The arrays are fresh, unless `out` is given for the observations to be written into.
        """
        observations = self._room(out)
        if self.autoreset and self.steps + 1 == self.episode_steps:
            rewards = self.advance(actions)
            return self.reset(None, observations), rewards, np.ones(self.markets, bool)
        rewards = self.advance(actions, observations)
        return observations, rewards, np.full(self.markets, self.over)

    def advance(self, actions: ArrayLike, observations: Observations | None = None) -> Rewards:
        """`step` without autoreset, which writes observations only into an array that it is given."""
        checked = self._checked(actions)
        if self._engine_alone and not self.watchers:
            rewards = np.zeros(self._shape, np.float32)
            self._run(by_seat.step_by_actions, checked, _NOWHERE if observations is None else observations, rewards)
            self.steps += 1
            return rewards
        self._run(by_seat.decode_markets, checked, bids := self.no_bids().reshape(self._shape))
        rewards = self.submit(bids)
        if observations is not None:
            self.observe(observations)
        return rewards

    def submit(self, bids: BidTerms) -> Rewards:
        """Take a step with bids, as a `Lineup` makes them, in place of actions."""
        self.check_running()
        bids, rewards = bids.reshape(self._shape), np.zeros(self._shape, np.float32)
        if self._engine_alone and not self.watchers:
            self._run(engine.step_markets, bids, rewards)
            self.steps += 1
            return rewards
        self._take_bids(bids)
        keepers: list[Any] = [watcher for watcher in self.watchers if hasattr(watcher, "keep")]
        steps_left = -(self.steps + 1) % self.scenario.steps_per_task  # in this task
        self.interrupted = True
        if self._deliveries and not steps_left:
            self._run(hooked.award_markets)
            self._deliveries.carry_out(self.games, keepers)
            self._run(hooked.wind_up_markets, rewards)
        else:
            self._run(engine.decide_markets, rewards)
        for watcher in self.watchers:
            watcher.decided(self)
        self._run(engine.move_markets_on)
        if not steps_left:
            self.mediation.forget()
        elif steps_left <= self.scenario.rounds:
            self.mediation.open_round(self.games, keepers)
        self.steps, self.interrupted = self.steps + 1, False
        for watcher in self.watchers:
            watcher.moved_on(self)
        return rewards

    def save(self) -> Saved:
        """A copy of every market as it stands, for `restore`."""
        self.check_started()
        if self.interrupted:
            self.check_running()
        messages = self.mediation.from_bidders.copy(), self.mediation.to_bidders.copy()
        return Saved(self.scenario, self.steps, self.episodes.copy(), [*map(np.copy, changing(self.games))], messages)

    def restore(self, saved: Saved, *, redraw_for: int | None = None, seed: Seed | None = None) -> Observations:
        """Go back to `saved`. If it holds fewer markets than this batch, each fills as many in a row.

        With `redraw_for`, what the bidder in that seat cannot know is drawn again in each market, from `seed`.
        """
        copies = count_copies(saved, self.scenario, self.markets)
        if self.watchers:
            raise InputError("a ledger or a render follows one history: restore into an env that has neither")
        memory = [np.repeat(stored, copies, axis=0) for stored in saved.memory]
        if redraw_for is not None:
            self._redraw(memory, check_redraw(saved, redraw_for), seed)
        elif seed is not None:
            raise InputError("a seed has no effect unless the hidden part is drawn again: ask for that, or drop it")
        else:
            self._load(memory)
        self.steps, self.episodes, self.interrupted = saved.steps, np.repeat(saved.episodes, copies), False
        self.mediation.from_bidders, self.mediation.to_bidders = (
            copied_messages(each, self.bidders, copies, redraw_for) for each in saved.messages
        )
        return self.observe()

    def _load(self, memory: list[NDArray[np.uint8]]) -> None:
        for own, given in zip(changing(self.games), memory, strict=True):
            own[:] = given

    def _redraw(self, memory: list[NDArray[np.uint8]], seat: int, seed: Seed | None) -> None:
        (series := Series(1, "redraw")).advance(seed, None)
        before = [*map(np.copy, changing(self.games))]
        self._load(memory)
        self._run(redraw_markets, seat, series.keys[0, 0], found := np.zeros(self.markets, bool))
        if not found.all():
            self._load(before)
            cause = f"no rivals were found that would give bidder_{seat} the rank and counteroffer that it has"
            raise InputError(f"{cause}: restore without a redraw, or save at a task's first step")

    def preview(self, bids: BidTerms) -> "BatchMarket":
        """A copy that has taken `bids`, and has decided nothing. It gives their exact terms before the step."""
        twin = copy.copy(self)
        twin.games = self.games._replace(bidders=self.games.bidders.copy())
        twin._run(engine.take_bids_in_markets, bids.reshape(self._shape))
        return twin

    def no_bids(self) -> BidTerms:
        return np.zeros(self.markets * self.bidders, TERMS)

    def observe(self, out: Observations | None = None) -> Observations:
        """The present observations, of shape (markets, bidders, features)."""
        self.check_started()
        self._run(by_seat.observe_markets, observations := self._room(out))
        return observations

    def observe_seats(self, seats: Seats, width: int | None = None) -> Observations:
        """With a `width`, that many of `every_observed()`. Those that this scenario does not show are 0."""
        shown = len(OBSERVED) if width == len(OBSERVED) else len(self.features)
        by_seat.observe_seats(self.games, seats, observations := np.empty((len(seats), shown), np.float32))
        if width in (None, shown):
            return observations
        resized = np.zeros((len(seats), width), np.float32)
        resized[:, :shown] = observations[:, :width]
        return resized

    def rivals(self, seats: Seats) -> NDArray[Any]:
        """For each of `seats`, a record of each rival from the next seat on; none unless the scenario shows them."""
        rivals = np.zeros((len(seats), (self.bidders - 1) * self.scenario.shows_rivals), RIVAL_VIEW)
        if rivals.size:
            by_seat.describe_rivals(self.games, seats, rivals)
        return rivals

    def views(self, seats: Seats) -> NDArray[Any]:
        """What each of `seats` knows, as records in dollars and days."""
        self.check_started()
        words = np.zeros((len(seats), VIEW.itemsize // 8))
        by_seat.describe_seats(self.games, seats, views := np.frombuffer(words, VIEW), words)
        return views

    def encode(self, seats: Seats, offers: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int8]]:
        """The actions that make `offers` (rows of an `Offer`'s five terms) to the cent, and each one's rejection."""
        by_seat.take_offers(self.games, seats, offers, bids := self.no_bids(), faults := np.empty(len(seats), np.int8))
        return self.actions_for(seats, bids), faults

    def actions_for(self, seats: Seats, bids: BidTerms) -> NDArray[np.float64]:
        by_seat.find_actions(self.games, seats, bids, actions := np.empty((len(seats), len(ACTIONS))))
        return actions

    def _room(self, out: Observations | None) -> Observations:
        shape = (*self._shape, len(self.features))
        if out is None:
            return np.empty(shape, np.float32)
        if not (isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, np.float32) and out.flags.carray):
            raise InputError(f"out must be a writable, C-contiguous float32 array of shape {shape}")
        return out

    def _run(self, kernel: Callable[..., None], *arguments: Any) -> None:
        """Run one of the engine's entry points on every market."""
        if self.threads == 1:
            kernel(self.games, 0, self.markets, *arguments)
            return
        edges = [self.markets * thread // self.threads for thread in range(self.threads + 1)]
        own, *others = itertools.pairwise(edges)
        running = [_pool(os.getpid()).submit(kernel, self.games, *share, *arguments) for share in others]
        kernel(self.games, *own, *arguments)
        for share in running:
            share.result()

    def _take_bids(self, bids: BidTerms) -> None:
        if self._user_scorer is None:
            self._run(engine.take_bids_in_markets, bids)
            return
        memory = np.frombuffer(self.games.bidders, np.uint8)
        before = memory.copy()
        self._run(engine.take_bids_in_markets, bids)
        try:
            self._user_scorer.call(self.games.bidders, self.games.markets["budget"], self.games.markets["deadline"])
        except BaseException:
            memory[:] = before
            raise

    def check_started(self) -> None:
        if not len(self.episodes):
            raise InputError("no episode has started: call reset() first")

    def check_running(self) -> None:
        if self.steps == self.episode_steps or self.interrupted or not len(self.episodes):
            self.check_started()
            if self.interrupted:
                raise InputError("the last step stopped halfway: call reset(), or resume the episode from its ledger")
            raise InputError("step after the end of the episode: call reset() first")

    def _checked(self, actions: Any) -> NDArray[Any]:
        self.check_running()
        checked = as_actions(actions, self._actions_shape)
        if not all_finite(checked):
            market, seat, term = np.argwhere(~np.isfinite(checked))[0]
            place = f" in market {market}" if self.markets > 1 else ""
            value = checked[market, seat, term]
            raise InputError(f"bidder_{seat}'s {ACTIONS[term]} action{place} is {value}: give numbers from -1 to 1")
        return checked


def as_actions(actions: ArrayLike, shape: tuple[int, ...], name: str = "actions") -> NDArray[Any]:
    if type(actions) is np.ndarray and actions.shape == shape and actions.dtype in _FLOATS and actions.flags.carray:
        return actions
    try:
        narrow = isinstance(actions, np.ndarray) and actions.dtype == np.float32
        array = np.ascontiguousarray(actions, np.float32 if narrow else np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers of shape {shape}: {error}") from None
    if array.shape != shape:
        raise InputError(f"{name} of shape {np.shape(actions)}: give shape {shape}, ending in {', '.join(ACTIONS)}")
    return array if array.flags.writeable else array.copy()  # a read-only array would compile the engine again


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork does not copy threads."""
    return ThreadPoolExecutor(MAX_THREADS, "bidarena")


_FLOATS = {np.dtype(np.float32), np.dtype(np.float64)}
_NOWHERE, _FIRST_TASK = np.empty((0, 0, len(OBSERVED)), np.float32), np.zeros(1, np.int64)
