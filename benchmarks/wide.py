"""Every interface at every size, in nanoseconds of CPU for each seat and step. A flat row means linear time.

    python benchmarks/wide.py [SCENARIO ...]

One size changes at a time, from 5 bidders and the scenario's own tasks; batched interfaces from 64 markets.
"""

import sys
import time

import gymnasium
import numpy as np

import bidarena
from bidarena.envs.scenario import BUILT_IN

SECONDS = 0.15
SIZES = {
    "usual": {},
    **{f"{count} bidders": {"bidders": count} for count in (2, 50, 256)},
    "10,000 tasks": {"tasks": 10_000},
    "batch of 1": {"markets": 1},
    "batch of 65,536": {"markets": 65_536},
}


def parallel(scenario):
    env = bidarena.parallel_env(scenario)
    actions = dict.fromkeys(env.possible_agents, np.zeros(5, np.float32))
    return lambda: (env.agents or env.reset(), env.step(actions))


def aec(scenario):
    env, action = bidarena.env(scenario), np.zeros(5, np.float32)

    def step():
        if not env.unwrapped.agents:
            env.reset()
        for _ in env.possible_agents:
            env.last()
            env.step(action)

    return step


def one_seat(scenario):
    env, action = gymnasium.make(bidarena.ENV_ID, scenario=scenario), np.zeros(5, np.float32)
    env.reset()
    return lambda: env.step(action)[2] and env.reset()


def vector(scenario, markets):
    env, actions = gymnasium.make_vec(bidarena.ENV_ID, markets, scenario=scenario), np.zeros((markets, 5), np.float32)
    env.reset()
    return lambda: env.step(actions)[2][0] and env.step(actions)  # the second only resets


def sb3(scenario, markets):
    env, actions = bidarena.sb3_vec_env(scenario, markets), np.zeros((markets, 5), np.float32)
    env.reset()
    return lambda: env.step(actions)


def batch(scenario, markets):
    engine, actions = bidarena.BatchMarket(scenario, markets), np.zeros((markets, scenario.bidders, 5), np.float32)
    engine.reset()
    return lambda: engine.step(actions)


def seated(policy):
    def make(scenario, markets):
        engine = bidarena.BatchMarket(scenario, markets)
        engine.start()
        lineup = bidarena.Lineup(engine, [bidarena.make_policy(policy)])
        return lambda: (lineup.step(), engine.over and engine.start())

    return make


def bid(view):
    return bidarena.Bid(price=view.break_even * 1.3)


def own_scorer(scenario, markets):
    return batch(bidarena.make_scenario(scenario, scorer=lambda bids: -bids.price / bids.budget), markets)


SINGLE = {"Parallel": parallel, "AEC": aec, "Gymnasium": one_seat}
BATCHED = {"Gymnasium vector": vector, "SB3 `VecEnv`": sb3, "`BatchMarket`": batch, "with a user's scorer": own_scorer}
BATCHED |= {
    "with `expert`": seated("expert"),
    "with `specialist`": seated("specialist"),
    "with a function": seated(bid),
}
BATCHED |= {"with a batched function": seated(bidarena.batched(bid))}


def cost(step, seats, task_steps):
    """Whole tasks only, since their steps differ."""
    for _ in range(task_steps if seats < 10**5 else 0):
        step()
    steps, began = 0, time.process_time()
    while (spent := time.process_time() - began) < SECONDS or steps % task_steps:
        step()
        steps += 1
    return spent / steps / seats * 1e9


def main(scenarios):
    for name in scenarios:
        print(f"\n| `{name}` | {' | '.join(SIZES)} |\n{'|---' * (len(SIZES) + 1)}|")
        for label, make in {**SINGLE, **BATCHED}.items():
            cells = []
            for size in SIZES.values():
                markets = size.get("markets", 64 if label in BATCHED else 1)
                scenario = bidarena.make_scenario(name, **{key: size[key] for key in size.keys() - {"markets"}})
                if label in SINGLE and "markets" in size:
                    cells.append("")
                    continue
                step = make(scenario, markets) if label in BATCHED else make(scenario)
                cells.append(f"{float(f'{cost(step, markets * scenario.bidders, scenario.steps_per_task):.2g}'):,.0f}")
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or BUILT_IN)
