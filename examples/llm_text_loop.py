"""The game as text, in a loop of your own: what a trainer needs of each episode is its transcript and its return."""

from llm_function import reply

import bidarena

market = bidarena.TextMarket("market", opponents="standard")
for episode in range(3):
    prompts, transcript = market.reset(seed=None if episode else 0), []
    while prompts:
        replies = {agent: reply(prompt) for agent, prompt in prompts.items()}
        transcript += [(prompts[agent], replies[agent]) for agent in prompts]
        prompts, rewards, done, faults = market.step(replies)
    (agent,) = market.agents
    print(f"episode {episode}: {agent} earned {market.returns[agent]:.3f} budgets in {len(transcript)} replies")
