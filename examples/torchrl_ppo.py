"""Another library, through the PettingZoo API alone: TorchRL trains one PPO policy for both seats of an auction.

Needs `pip install torchrl`. The bidders start at a margin of 0.02 and learn to ask for more.
"""

import torch
from tensordict.nn import InteractionType, TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import IndependentNormal, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import bidarena

torch.manual_seed(0)
torch.set_num_threads(1)
market = bidarena.parallel_env("sealed_bid", bidders=2, anchor_margin=0.02)
env = PettingZooWrapper(market, group_map={"bidders": market.possible_agents}, seed=0, categorical_actions=False)
features = market.observation_space("bidder_0").shape[0]
observation, action, value = (("bidders", name) for name in ("observation", "action", "value"))


class Actor(torch.nn.Linear):
    def forward(self, observations):
        means = 0.1 * super().forward(observations)
        return means, torch.full_like(means, 0.2)


parameters = {"loc": ("bidders", "loc"), "scale": ("bidders", "scale")}
actor = ProbabilisticActor(
    TensorDictModule(Actor(features, 5), [observation], list(parameters.values())),
    in_keys=parameters,
    out_keys=[action],
    distribution_class=IndependentNormal,
    return_log_prob=True,
    default_interaction_type=InteractionType.RANDOM,
)
critic = TensorDictModule(torch.nn.Linear(features, 1), [observation], [value])
loss = ClipPPOLoss(actor, critic, entropy_bonus=False)
loss.set_keys(action=action, value=value, sample_log_prob=("bidders", "action_log_prob"))
optimizer = torch.optim.Adam(loss.parameters(), 0.02)

profits = []
for _ in range(16):
    with torch.no_grad():
        batch = env.rollout(200, actor, break_when_any_done=False)
        reward = batch["next", "bidders", "reward"]  # an episode is one step, so the reward is the return
        advantage = reward - reward.mean()
        batch["value_target"], batch["advantage"] = reward, advantage / advantage.std()
    for _ in range(6):
        terms = loss(batch)
        optimizer.zero_grad()
        (terms["loss_objective"] + terms["loss_critic"]).backward()
        optimizer.step()
    profits.append(reward.mean().item())
print(f"profit a bidder: {profits[0]:.3f} at first, {profits[-1]:.3f} at the end; the equilibrium's is 0.167")
assert profits[-1] > 2 * profits[0]
