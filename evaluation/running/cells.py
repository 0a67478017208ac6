"""A run's unit of work. A cell is one policy against one set of opponents, in one scenario."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bidarena.base.user_code.shared_state import SharedState
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.evaluation.running.episodes import Rows, play_rows
from bidarena.evaluation.running.opponents import Opponents
from bidarena.policies.functions.generators import Generators, kept_generators, seed_generators
from bidarena.policies.functions.policy import audited
from bidarena.policies.learned.network import NetworkPolicy
from bidarena.policies.scripted.catalog import ScriptPolicy
from bidarena.policies.skills.skill import Bound

OnStep = Callable[[float], None] | None


def is_remote(policy: Policy) -> bool:
    """It calls a server, and counts its calls in this process."""
    return bool(getattr(policy, "remote", False))


def hashes_kept(scenario: Scenario) -> contextlib.ExitStack:
    """What a user's scorer or hook changes in its own variables, until this closes, does not count as another one."""
    stack = contextlib.ExitStack()
    for function in scenario.user_code:
        stack.callback(SharedState(function).leave_out_of_hashes)
    return stack


class Cell(NamedTuple):
    number: int
    setting: str  # the suite's case, the sweep's values or the skill; otherwise the scenario's name
    scenario: Scenario
    policy: Policy
    opponents: Opponents
    episodes: int
    seed: int | str
    stream: str
    stored_tallies: tuple[str, ...] | None  # those of the whole run, if its rows are stored

    @property
    def policies(self) -> list[Policy]:
        return [self.policy, *self.opponents.policies]

    @property
    def remote(self) -> bool:
        return any(map(is_remote, self.policies)) or bool(self.scenario.slow_hooks)

    @property
    def compiled(self) -> bool:
        """No user's Python runs in it, so it is quick, and threads can share it."""
        return self._built_in and not self.scenario.hooks

    @property
    def _built_in(self) -> bool:
        """Its bidders and its scorer are."""
        bidders = all(type(policy) in (ScriptPolicy, NetworkPolicy, Bound) for policy in self.policies)
        return bidders and self.scenario.scorer.function is None

    @property
    def weight(self) -> int:
        """Roughly how long an episode takes, so that progress does not race through the scripts and then stall."""
        quick = self._built_in and all(hook.batched for hook in self.scenario.hooks)
        return 100_000 if self.remote else 1 if quick else 20

    def play(self, episodes: range, on_step: OnStep = None) -> Rows:
        if self.compiled:
            return self._play(episodes, on_step)
        with kept_generators() as before, hashes_kept(self.scenario):

            def watch(done: float) -> None:
                if not self.remote and Generators.now() != before:  # calls to a model are never made twice
                    raise _DrewGlobally
                if on_step is not None:
                    on_step(done)

            with contextlib.suppress(_DrewGlobally), audited(self.policies, seeded=False):
                return self._play(episodes, watch)
            with audited(self.policies, seeded=True):
                return np.concatenate([self._play_seeded(episode, on_step) for episode in episodes])

    def _play(self, episodes: range, on_step: OnStep) -> Rows:
        numbers = np.arange(episodes.start, episodes.stop)
        return play_rows(self.scenario, self.policy, self.opponents, numbers, self.seed, self.stream, on_step)

    def _play_seeded(self, episode: int, on_step: OnStep) -> Rows:
        """Code that draws from a global generator repeats only if each episode is seeded and played alone."""
        seed_generators(self.stream, self.seed, episode)
        return self._play(range(episode, episode + 1), on_step)


class _DrewGlobally(Exception):
    pass
