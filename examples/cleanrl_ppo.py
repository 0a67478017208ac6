"""PPO in one file, in the style of CleanRL, on Gymnasium's vector env. It needs only torch."""

import gymnasium
import torch
from torch import nn

ENVS, STEPS, UPDATES, EPOCHS, MINIBATCHES = 256, 36, 60, 2, 8
GAMMA, LAMBDA, CLIP, LEARNING_RATE = 1.0, 0.8, 0.2, 1.5e-3

torch.manual_seed(0)
torch.set_num_threads(1)
envs = gymnasium.make_vec("bidarena:bidarena/Market-v1", ENVS, autoreset_mode="SameStep")
(features,), (terms,) = envs.single_observation_space.shape, envs.single_action_space.shape


def network(outputs):
    layers = nn.Sequential(nn.Linear(features, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))
    for parameter in layers[-1].parameters():
        nn.init.zeros_(parameter)  # so that the policy starts at the zero action, which is a sensible bid
    return layers


actor, critic, log_std = network(terms), network(1), nn.Parameter(torch.full((terms,), -0.7))
parameters = [*actor.parameters(), *critic.parameters(), log_std]
optimizer = torch.optim.Adam(parameters, LEARNING_RATE, eps=1e-5)


def policy(observations):
    return torch.distributions.Normal(actor(observations), log_std.exp(), validate_args=False)


@torch.no_grad()
def profit():
    """Dollars an episode, without exploration, on episodes that training never meets."""
    test = gymnasium.make_vec("bidarena:bidarena/Market-v1", 4000, infos=True)
    (observations, _), done, dollars = test.reset(seed=1), [False], 0.0
    while not done[0]:  # all markets end together
        observations, _, done, _, infos = test.step(actor(torch.from_numpy(observations)).numpy())
        dollars += infos["profit"].mean()
    return dollars


before, observation = profit(), torch.from_numpy(envs.reset(seed=0)[0])
for update in range(UPDATES):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / UPDATES)
    with torch.no_grad():
        rollout = []
        for _ in range(STEPS):
            action = (choice := policy(observation)).sample()
            following, reward, done = map(torch.from_numpy, envs.step(action.numpy())[:3])
            rollout.append((observation, action, choice.log_prob(action).sum(1), reward.float(), ~done))
            observation = following
        observations, actions, log_probs, rewards, going_on = map(torch.stack, zip(*rollout, strict=True))
        values = critic(torch.cat([observations, observation[None]]))[..., 0]
        advantages = rewards + GAMMA * going_on * values[1:] - values[:-1]
        for step in reversed(range(STEPS - 1)):
            advantages[step] += GAMMA * LAMBDA * going_on[step] * advantages[step + 1]
        batch = [
            each.flatten(0, 1) for each in (observations, actions, log_probs, advantages, advantages + values[:-1])
        ]

    for _ in range(EPOCHS):
        for rows in torch.randperm(ENVS * STEPS).chunk(MINIBATCHES):
            seen, action, log_prob, advantage, target = (each[rows] for each in batch)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            ratio = (policy(seen).log_prob(action).sum(1) - log_prob).exp()
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
            optimizer.zero_grad()
            (0.5 * (critic(seen)[:, 0] - target).square().mean() - gain).backward()
            nn.utils.clip_grad_norm_(parameters, 0.5)
            optimizer.step()

after = profit()
print(f"profit an episode: ${before:.0f} before training, ${after:.0f} after")
assert after > 1.1 * before
