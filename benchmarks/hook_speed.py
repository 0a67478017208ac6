"""What a hook leaves of `BatchMarket`'s rate: `market` on one thread, with the zero action at every seat.

python benchmarks/hook_speed.py
"""

import time

import numpy as np

import bidarena
from bidarena import Delivery, batched

HOOKS = {
    "mediator": lambda bid: (bid.price + bid.price_to_lead) / 2,
    "work": lambda job: Delivery(cost=0.9 * job.cost, passed=job.luck % 5 > 0),
    "referee": lambda job: job.passed | (job.luck % 10 == 0),
}
SIZES, REPEATS = (64, 1024, 16_384), 5


def rate(markets, **fields):
    """Agent-steps a second of processor time, in the best of a few episodes."""
    batch, seconds = bidarena.BatchMarket("market", markets, threads=1, **fields), []
    actions, out = np.zeros((markets, batch.bidders, 5), np.float32), batch.reset(0)
    for _ in range(REPEATS):
        began = time.process_time()
        for _ in range(batch.episode_steps):
            batch.step(actions, out)
        seconds.append(time.process_time() - began)
    return markets * batch.bidders * batch.episode_steps / min(seconds)


def main():
    settings = {f"Batched `{role}`": {role: batched(function)} for role, function in HOOKS.items()}
    settings["All three, batched"] = {role: batched(function) for role, function in HOOKS.items()}
    settings["`talk`"] = {"talk": True}
    print("| | " + " | ".join(f"{size:,} markets" for size in SIZES) + " |\n|---" + "|---" * len(SIZES) + "|")
    print("| No hook, agent-steps a second | " + " | ".join(f"{rate(size):,.0f}" for size in SIZES) + " |")
    for name, fields in settings.items():
        print(f"| {name} | " + " | ".join(f"{rate(size, **fields) / rate(size):.2f}" for size in SIZES) + " |")
    for role, function in HOOKS.items():
        print(f"| Plain `{role}` | {rate(SIZES[0], **{role: function}) / rate(SIZES[0]):.3f} | | |")


if __name__ == "__main__":
    main()
