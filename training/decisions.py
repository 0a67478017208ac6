"""Making PPO and A2C learn only from what a bidder decides: no idle steps, and no terms that a step ignores."""

import math
from collections.abc import Generator
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from stable_baselines3.common.vec_env import VecEnv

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


class DecisionPolicy(ActorCriticPolicy):
    """A Gaussian policy whose likelihood leaves out confidence, effort and plan wherever the market ignores them."""

    reads: torch.Tensor  # 1 for each term that a kind of step reads
    widening: torch.Tensor  # of the log standard deviation
    highest: torch.Tensor  # of each of the actor's inputs: an `asked` over 1 is meant for the critic alone

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        # A row for each kind of step: a round, an opening bid, and an opening bid that could hire a team.
        reads = torch.ones(3, len(ACTIONS))
        reads[0, CONFIDENCE:], reads[1, PLAN] = 0, 0
        self.register_buffer("reads", reads, persistent=False)
        self.register_buffer("widening", torch.tensor([[ROUND_NOISE], [0], [0]]), persistent=False)
        highest = torch.where(torch.arange(self.features_dim) == ASKED, 1, torch.inf)
        self.register_buffer("highest", highest, persistent=False)

    def kinds(self, inputs: torch.Tensor) -> torch.Tensor:
        """Each step's row of `reads`."""
        return inputs[:, OPENING].long() * (1 + (inputs[:, TEAM_COST] > 0))

    def means(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.action_net(self.mlp_extractor.policy_net(inputs.minimum(self.highest)))

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self.value_net(self.mlp_extractor.value_net(obs))

    def forward(self, obs: torch.Tensor, deterministic: bool = False) -> Any:
        kinds, means, log_std = self.kinds(obs), self.means(obs), self.log_std + self.widening
        noise = torch.randn_like(means) * log_std.exp().index_select(0, kinds) * (not deterministic)
        return means + noise, self.predict_values(obs), self._log_likelihood(noise, kinds, log_std)

    def evaluate_actions(self, obs: Any, actions: torch.Tensor) -> Any:
        kinds, log_std = self.kinds(obs), self.log_std + self.widening
        entropy = (self.reads * (log_std + 0.5 * math.log(2 * math.pi * math.e))).sum(1).index_select(0, kinds)
        return self.predict_values(obs), self._log_likelihood(actions - self.means(obs), kinds, log_std), entropy

    def _log_likelihood(self, noise: torch.Tensor, kinds: torch.Tensor, log_std: torch.Tensor) -> torch.Tensor:
        """Up to a constant, which cancels in every ratio and gradient. One product gives it for every kind of step."""
        precisions, offsets = self.reads * torch.exp(-2 * log_std), (self.reads * log_std).sum(1)
        return torch.addmm(-offsets[:, None], -0.5 * precisions, (noise * noise).T).gather(0, kinds[None])[0]


class WholeRollouts(OnPolicyAlgorithm):
    """Collects rollouts without Stable-Baselines3's Python loops over the envs, since no episode here is truncated."""

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        buffer = rollout_buffer
        callback.on_rollout_start()
        for step in range(n_rollout_steps):
            buffer.observations[step], buffer.episode_starts[step] = self._last_obs, self._last_episode_starts
            with torch.inference_mode():
                chosen = self.policy(torch.as_tensor(buffer.observations[step], device=self.device))
            actions, values, buffer.log_probs[step] = (each.cpu().numpy() for each in chosen)
            buffer.actions[step], buffer.values[step] = actions, values[:, 0]
            self._last_obs, buffer.rewards[step], ended, _ = env.step(actions.clip(-1, 1))  # type: ignore[assignment]
            self._last_episode_starts = ended
        self.num_timesteps += n_rollout_steps * env.num_envs
        buffer.compute_returns_and_advantage(torch.empty(0), ended)  # `DecisionBuffer` needs no last values
        return True


class PPO(WholeRollouts, sb3.PPO):
    pass


class A2C(WholeRollouts, sb3.A2C):
    pass
