"""Turning a Stable-Baselines3 model into plain weights."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize, unwrap_vec_normalize
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from bidarena.envs import spaces
from bidarena.envs.engine.features import CAP, OBSERVED
from bidarena.policies.network import NetworkPolicy
from bidarena.scoring.errors import InputError
from bidarena.training.scaling import LIMIT, Scaling

ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh"}


def from_sb3(model: Any, normalize: VecNormalize | bool | None = None, name: str = "sb3") -> NetworkPolicy:
    """The policy that acts as `model.predict(observation, deterministic=True)` does, for PPO, A2C, SAC, TD3 or DDPG.

    A `VecNormalize` is found in the model's env. A model loaded from disk has no env, so pass its `VecNormalize`, or
    `normalize=False` if it had none.
    """
    if not hasattr(model, "policy"):
        raise InputError(f"{model!r:.60} is not a Stable-Baselines3 model: load it first, as in PPO.load(path)")
    if normalize is None and model.get_env() is None:
        raise InputError("the model has no env: pass its VecNormalize as normalize=, or normalize=False if it had none")
    wrapper = unwrap_vec_normalize(model.get_env()) if normalize is None else normalize
    policy = export(model, name=name)
    if wrapper is True:
        raise InputError("normalize=True does not say by what: pass the VecNormalize itself")
    if wrapper and wrapper.norm_obs:
        moments: Any = wrapper.obs_rms
        policy.mean, policy.limit = moments.mean.astype(np.float32), float(wrapper.clip_obs)
        policy.scale = (1 / np.sqrt(moments.var + wrapper.epsilon)).astype(np.float32)
    return policy


def export(model: Any, scaling: Scaling | None = None, name: str = "network") -> NetworkPolicy:
    seen, acts = model.observation_space, model.action_space
    if not isinstance(seen, Box) or seen.shape != (len(OBSERVED),) or acts != spaces.action_space():
        raise InputError(f"the model maps {seen!s:.60} to {acts!s:.60}: train it on bidarena's own spaces")
    weights, biases, activations = [], [], []
    for layer in _actor_layers(model.policy):
        if isinstance(layer, nn.Linear):
            weights.append(layer.weight.detach().cpu().numpy().T.astype(np.float32, order="C"))
            biases.append(layer.bias.detach().cpu().numpy().astype(np.float32))
            activations.append("identity")
        elif type(layer) in ACTIVATIONS:
            activations[-1] = ACTIVATIONS[type(layer)]
        else:
            raise InputError(f"the model has a {type(layer).__name__} layer: only Linear, ReLU and Tanh convert")
    mean, scale = scaling or (np.zeros(len(OBSERVED), np.float32), np.ones(len(OBSERVED), np.float32))
    about = {"algorithm": type(model).__name__.lower(), "steps": model.num_timesteps}
    return NetworkPolicy(weights, biases, activations, mean, scale, LIMIT if scaling else CAP, about, name)


def _actor_layers(policy: Any) -> list[nn.Module]:
    if isinstance(policy, ActorCriticPolicy):
        extractor = policy.pi_features_extractor
        layers = [*policy.mlp_extractor.policy_net, policy.action_net, *[nn.Tanh()] * policy.squash_output]
    elif isinstance(policy, SACPolicy):
        if isinstance(policy.actor.mu, nn.Sequential):
            raise InputError("the model is SAC with use_sde and clip_mean, which does not convert: set clip_mean=0")
        extractor, layers = policy.actor.features_extractor, [*policy.actor.latent_pi, policy.actor.mu, nn.Tanh()]
    elif isinstance(policy, TD3Policy):
        extractor, layers = policy.actor.features_extractor, list(policy.actor.mu)
    else:
        raise InputError(f"{type(policy).__name__} does not convert: use MlpPolicy with PPO, A2C, SAC, TD3 or DDPG")
    if type(extractor) is not FlattenExtractor:
        raise InputError(f"the model's {type(extractor).__name__} does not convert: use the default features extractor")
    return layers
