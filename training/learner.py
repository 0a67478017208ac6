"""A Stable-Baselines3 model built from a recipe, which learns one stretch at a time."""

import functools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC, TD3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import VectorizedActionNoise

from bidarena.envs.adapters.options import Options
from bidarena.envs.batch import BatchMarket
from bidarena.envs.engine.actions import ACTIONS, PRICE
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario
from bidarena.policies.learned.network import NetworkPolicy
from bidarena.policies.scripted.catalog import ScriptPolicy
from bidarena.training.decisions import A2C, PPO, DecisionBuffer, DecisionPolicy
from bidarena.training.export import export
from bidarena.training.learner_env import LearnerEnv
from bidarena.training.opponents import League, TwinSeats
from bidarena.training.scaling import measure_scaling
from bidarena.training.settings import OWN_FIELDS, UNLINKED_TASKS, Recipe, Settings
from bidarena.training.soap import Soap
from bidarena.training.validation import Validation

MODELS: dict[str, Any] = {"ppo": PPO, "a2c": A2C, "sac": SAC, "td3": TD3}
OPTIMIZERS: dict[str, dict[str, Any]] = {
    "adam": {"optimizer_class": torch.optim.Adam, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
    "soap": {"optimizer_class": Soap},
}
USUAL_EPISODE, LONGEST_ROLLOUT = 36, 400  # steps
SCORE_A_STEP = 0.02  # budgets
MAX_SEATS = 100_000
OWN_SHARE = Fraction(3, 4)  # of a league's seats, for the scenario itself beside its variants
RELEASED_FIXED_SHARE = 0.2  # of a league whose stored recipe names none
CRITIC_ALONE, ACTOR_RATE = 0.2, 0.2  # SAC and TD3: the share of the run, and of the learning rate
TARGET_NOISE = 0.05  # TD3's usual 0.2 would value far worse bids than the actor makes


class Learner:
    def __init__(
        self, settings: Settings, variants: Sequence[Scenario], opponents: Sequence[Policy], device: str
    ) -> None:
        self.settings, self.recipe = settings, Recipe.parse(settings.hyperparameters)
        recipe, self.on_policy = self.recipe, settings.algorithm in ("ppo", "a2c")
        self.scaling = measure_scaling(variants, settings.memory)
        rollout = min(max(each.episode_steps for each in variants), LONGEST_ROLLOUT) if self.on_policy else 1
        shares = _shares(len(variants), settings.mode)
        parts = [self._seats_for(each, opponents, rollout, share) for each, share in zip(variants, shares, strict=True)]
        weights = [_weight(each) if settings.skills else 1 for each in variants]
        self.env = LearnerEnv(parts, weights, self.scaling, settings.seed, tells_critic=self.on_policy)
        self.leagues = [part for part in parts if isinstance(part, League)]
        self.stride = rollout * self.env.num_envs  # steps from one update to the next

        options = recipe.model_dump(exclude=set(OWN_FIELDS), exclude_none=True)
        options["learning_rate"] = self._learning_rate
        activation = {"relu": functools.partial(torch.nn.ReLU, inplace=True), "tanh": torch.nn.Tanh}[recipe.activation]
        network: dict[str, Any] = {"net_arch": list(recipe.net_arch), "activation_fn": activation}
        network |= OPTIMIZERS[recipe.optimizer]
        if self.on_policy:
            options |= {"n_steps": rollout, "normalize_advantage": True, "rollout_buffer_class": DecisionBuffer}
            options["rollout_buffer_kwargs"] = {"twins": self.env.twins}
            network["net_arch"] = {"pi": list(recipe.net_arch), "vf": list(recipe.critic_arch or recipe.net_arch)}
            network["log_std_init"] = math.log(recipe.noise or 1)
            if recipe.batch_size:
                options["batch_size"] = self.stride  # divides a rollout, which spares a warning; see below
        else:
            options |= {"learning_starts": 0, "buffer_size": max(min(options["buffer_size"], settings.steps), 1000)}
        policy = DecisionPolicy if self.on_policy else "MlpPolicy"
        self.model = MODELS[settings.algorithm](policy, self.env, policy_kwargs=network, device=device, **options)
        self.model.set_logger(Logger(None, []))
        if self.on_policy:
            self.model.batch_size = recipe.batch_size  # `DecisionBuffer` makes even batches of about this size
            if settings.skills:
                discounts = [0 if each.base in UNLINKED_TASKS else recipe.gamma for each in variants]
                self.model.rollout_buffer.gamma = self.env.by_seat(discounts)
            self.model.policy.log_std.requires_grad_(not recipe.final_noise)
            self.model.policy.action_net.bias.data[PRICE] = recipe.start_price or 0
        else:
            self.model._update_info_buffer = lambda *_: None  # a Python loop over those empty infos
            _start_at_the_anchors(self.model)
            self.model.actor.optimizer.register_step_pre_hook(self._hold_actor_back)
            if settings.algorithm == "td3":
                self.model.target_policy_noise = TARGET_NOISE
            self.model.action_noise = _Noise(recipe.noise, self.env.num_envs) if recipe.noise else None

    def _seats_for(self, scenario: Scenario, opponents: Sequence[Policy], rollout: int, share: Fraction) -> TwinSeats:
        scenario = Options(expected_reward=self.recipe.expected_reward).rewarding(scenario)
        settings, twins = self.settings, self.recipe.twins or 1
        envs = self.recipe.envs * (USUAL_EPISODE if self.on_policy else 1) // rollout
        envs = int(share * min(envs, settings.steps // (8 * rollout)))  # a short run still gets several updates
        markets = min(envs // (scenario.bidders if settings.mode == "self_play" else 1), MAX_SEATS // scenario.bidders)
        batch = BatchMarket(scenario, max(markets // twins, 1) * twins, threads=1, autoreset=False, stream="train")
        if settings.mode == "league":
            return League(batch, opponents, twins, self.recipe.fixed_share or RELEASED_FIXED_SHARE)
        return TwinSeats(batch, None if settings.mode == "self_play" else opponents, twins)

    def _learning_rate(self, _: float) -> float:
        recipe = self.recipe
        rise = min(self.done / recipe.warm_up, 1) if recipe.warm_up else 1
        return recipe.learning_rate * rise * (1 - (1 - recipe.final_rate) * self.done)

    def _hold_actor_back(self, optimizer: torch.optim.Optimizer, *_: Any) -> None:
        """An actor that follows an untrained critic soon stops bidding, and then sees no more awards to learn from."""
        optimizer.param_groups[0]["lr"] = self.model.lr_schedule(1) * ACTOR_RATE * (self.done > CRITIC_ALONE)

    @property
    def done(self) -> float:
        """The share of the run that is behind it."""
        return min(self.model.num_timesteps / self.settings.steps, 1.0) if hasattr(self, "model") else 0.0

    def learn(self, until: int, on_step: Callable[[], None]) -> None:
        """Each stretch starts new episodes and reseeds, so a resumed run goes on just as an unbroken one does."""
        model = self.model
        seed_generators(self.settings.seed, model.num_timesteps + 1)
        self.env.begin(model.num_timesteps)
        self.renew_copies()
        model._last_obs = None
        model.learn(until - model.num_timesteps, _Hook(self, on_step), log_interval=None, reset_num_timesteps=False)

    def renew_copies(self) -> None:
        """Give each league the learner as it is now, for the episodes that start next."""
        if self.leagues:
            current = self.policy()
            for league in self.leagues:
                league.current = current

    def set_noise(self) -> None:
        start, end = self.recipe.noise, self.recipe.final_noise
        if start and end:
            self.model.policy.log_std.data.fill_(math.log(start) + math.log(end / start) * self.done)

    def policy(self, name: str = "learner") -> NetworkPolicy:
        return export(self.model, self.scaling, name)


def _shares(parts: int, mode: str) -> list[Fraction]:
    """Of the seats, for the scenario and each variant. An equilibrium needs far more steps than a good reply does."""
    if mode != "league" or parts == 1:
        return [Fraction(1, parts)] * parts
    return [OWN_SHARE, *[(1 - OWN_SHARE) / (parts - 1)] * (parts - 1)]


def _weight(skill: Scenario) -> float:
    """What a skill's rewards are multiplied by, so that a point of score is worth as much for each step in all."""
    profits = Validation(skill, [ScriptPolicy("standard")], 10**7).baselines
    return SCORE_A_STEP * skill.episode_steps / (profits["reference"] - profits["floor"])


def seed_generators(seed: int, step: int) -> None:
    """Stable-Baselines3 draws from the global generators."""
    state = int(np.random.SeedSequence([seed, step]).generate_state(1)[0])
    np.random.seed(state)
    torch.manual_seed(state)


def _start_at_the_anchors(model: Any) -> None:
    """SAC and TD3 start with wide or arbitrary actions, most of which are ruinous bids."""
    actor: Any = model.actor
    with torch.no_grad():
        last = actor.mu if isinstance(model, SAC) else actor.mu[-2]
        last.weight *= 0.01
        last.bias.zero_()
        if isinstance(model, SAC):
            actor.log_std.weight *= 0.01
            actor.log_std.bias.fill_(-2.0)
        else:
            model.actor_target.load_state_dict(actor.state_dict())


class _Noise(VectorizedActionNoise):
    """Gaussian, drawn for all envs at once."""

    def __init__(self, deviation: float, envs: int) -> None:
        self.deviation, self.shape = deviation, (envs, len(ACTIONS))

    def __call__(self) -> np.ndarray:
        return np.random.normal(0, self.deviation, self.shape)

    def reset(self, indices: Any = None) -> None:
        """It has no state."""


class _Hook(BaseCallback):
    def __init__(self, learner: Learner, on_step: Callable[[], None]) -> None:
        super().__init__()
        self.learner, self.report = learner, on_step

    def _on_rollout_start(self) -> None:
        self.learner.set_noise()
        self.learner.renew_copies()
        self.report()

    def _on_step(self) -> bool:
        return True
