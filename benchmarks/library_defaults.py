"""What Stable-Baselines3 learns on the one-seat env with no option set, as a share of `expert`'s profit.

    python benchmarks/library_defaults.py [ALGORITHM ...] [--steps N] [--seeds N ...] [--env ID]

The last model of each run is converted by `from_sb3`. It, the zero action and `expert` play the same evaluation
episodes against `standard`, and are paid real profit.
"""

import argparse
import time

import gymnasium
import numpy as np
import stable_baselines3 as sb3
import torch

import bidarena

STEPS = {"PPO": 200_000, "A2C": 30_000, "SAC": 50_000}
EPISODES = 20_000


def profit(policy):
    return bidarena.evaluate(policy, baselines=[], episodes=EPISODES, workers=1)["policies"][0]["profit"]["mean"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithms", nargs="*", default=list(STEPS))
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--env", default="bidarena/Market-v1")
    given = parser.parse_args()
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)  # quicker, and changes no number
    expert, zero = profit("expert"), profit(bidarena.on_observations(lambda seen: np.zeros((len(seen), 5))))
    print(f"`expert` earns {expert:.3f}, and the zero action {zero:.3f} ({zero / expert:.1%}).\n")
    print("| Algorithm | Steps | Seed | Profit | Share of `expert` | CPU seconds |\n|---|---|---|---|---|---|")
    for name in given.algorithms:
        for seed in given.seeds:
            steps, began = given.steps or STEPS[name], time.process_time()
            model = getattr(sb3, name)("MlpPolicy", gymnasium.make(given.env), seed=seed).learn(steps)
            seconds, earned = time.process_time() - began, profit(bidarena.from_sb3(model))
            print(f"| {name} | {steps:,} | {seed} | {earned:.3f} | {earned / expert:.1%} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
