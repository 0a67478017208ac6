"""A plain PettingZoo loop: one hand-made bid, and the zero action for everyone else."""

import numpy as np

import bidarena

env = bidarena.parallel_env("market", bidders=3, tasks=6)
observations, infos = env.reset(seed=0)
profits = dict.fromkeys(env.agents, 0.0)
while env.agents:
    actions = {agent: np.zeros(5, np.float32) for agent in env.agents}
    view = env.view("bidder_0")
    actions["bidder_0"] = env.action_for("bidder_0", bidarena.Bid(price=view.break_even * 1.3))
    observations, rewards, terminations, truncations, infos = env.step(actions)
    for agent, reward in rewards.items():
        profits[agent] += reward
for agent, profit in profits.items():
    print(f"{agent} earned {profit:+.3f} budgets")
