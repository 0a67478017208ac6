"""Making PPO and A2C learn only from what a bidder decides: no idle steps, and no terms that a step ignores."""

import math
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import RolloutBufferSamples

from bidarena.envs.engine.actions import ACTIONS, CONFIDENCE, PLAN
from bidarena.training.scaling import ASKED, OPENING, TEAM_COST

ROUND_NOISE = 0.8  # added to the log standard deviation in a round, where the actions span much less


class DecisionBuffer(RolloutBuffer):
    """Treats the steps from one decision to the next as a single step, and yields only the decisions.

    `gamma` and `gae_lambda` apply once a task, since the rounds of one negotiation earn their reward together.
    """

    def __init__(self, *arguments: Any, twins: int = 1, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.twins = twins

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: np.ndarray) -> None:
        self.usable = self.observations[:, :, ASKED] > 0
        # What follows each step: the next decision's value and advantage, and the rewards on the way to it.
        value, advantage, reward = np.zeros((3, self.n_envs), np.float32)
        known, ends = np.zeros(self.n_envs, bool), dones.astype(bool)
        for step in reversed(range(self.buffer_size)):
            known |= ends
            value, advantage, reward = value * ~ends, advantage * ~ends, reward * ~ends + self.rewards[step]
            self.advantages[step] = (reward + value - self.values[step] + advantage) * known
            asked = self.usable[step].copy()
            self.usable[step] &= known  # a decision whose sequel the rollout cut off teaches nothing
            known |= asked
            opening = self.observations[step, :, OPENING] > 0
            discount, fade = np.where(opening, self.gamma, 1), np.where(opening, self.gae_lambda, 1)
            value = np.where(asked, discount * self.values[step], value)
            advantage, reward = np.where(asked, discount * fade * self.advantages[step], advantage), reward * ~asked
            ends = self.episode_starts[step] > 0
        self.returns = self.advantages + self.values
        if self.twins > 1:
            self._cancel_luck()

    def _cancel_luck(self) -> None:
        """Twins play the same episode with other noise, so their advantages share its luck but not this action."""
        shape = (self.buffer_size, self.twins, -1)
        usable, own = self.usable.reshape(shape), (self.advantages * self.usable).reshape(shape)
        others = (own.sum(1, keepdims=True) - own) / np.maximum(usable.sum(1, keepdims=True) - usable, 1) * usable
        slope = (own * others).sum() / max((others * others).sum(), 1e-12)
        self.advantages = (own - slope * others).reshape(self.usable.shape).astype(np.float32)

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        rows = np.random.permutation(np.flatnonzero(self.usable))  # Stable-Baselines3 seeds this
        if not len(rows):
            rows = np.arange(2)
        flat: list[Any] = [array.reshape(self.usable.size, -1) for array in (self.observations, self.actions)]
        flat += [array.reshape(-1) for array in (self.values, self.log_probs, self.advantages, self.returns)]
        for some in np.array_split(rows, max(round(len(rows) / batch_size), 1) if batch_size else 1):
            yield RolloutBufferSamples(*(torch.from_numpy(array.take(some, 0)).to(self.device) for array in flat))


class Judgement(NamedTuple):
    means: torch.Tensor
    log_std: torch.Tensor
    counts: torch.Tensor  # 1 for each term that the step reads
    values: torch.Tensor

    def log_likelihood(self, actions: torch.Tensor) -> torch.Tensor:
        """Up to a constant, which cancels in every ratio and gradient."""
        distance = (actions - self.means) * torch.exp(-self.log_std)
        return ((-0.5 * distance * distance - self.log_std) * self.counts).sum(1)


class DecisionPolicy(ActorCriticPolicy):
    """A Gaussian policy whose likelihood leaves out confidence, effort and plan wherever the market ignores them."""

    def judge(self, observations: torch.Tensor) -> Judgement:
        actor, critic = self.mlp_extractor(observations)
        opening = observations[:, OPENING, None]
        counts = torch.ones(len(observations), len(ACTIONS), device=observations.device)
        counts[:, CONFIDENCE:] = opening
        counts[:, PLAN] *= observations[:, TEAM_COST] > 0
        log_std = self.log_std + ROUND_NOISE * (1 - opening)
        return Judgement(self.action_net(actor), log_std, counts, self.value_net(critic))

    def forward(self, obs: torch.Tensor, deterministic: bool = False) -> Any:
        judged = self.judge(obs)
        noise = 0.0 if deterministic else torch.randn_like(judged.means) * judged.log_std.exp()
        actions = judged.means + noise
        return actions, judged.values, judged.log_likelihood(actions)

    def evaluate_actions(self, obs: Any, actions: torch.Tensor) -> Any:
        judged = self.judge(obs)
        entropy = (judged.counts * (judged.log_std + 0.5 * math.log(2 * math.pi * math.e))).sum(1)
        return judged.values, judged.log_likelihood(actions), entropy
