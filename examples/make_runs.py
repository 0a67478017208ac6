"""Writes runs.csv: six made-up coding agents on ninety made-up tasks. Nothing in it was measured.

python examples/make_runs.py > examples/runs.csv
"""

import csv
import sys

import numpy as np

KINDS = ("bug", "feature", "refactor")
AGENTS = {  # its strength at each kind, its usual cost in dollars and minutes, and how far it overrates itself
    "fake_large": ((2.2, 2.2, 2.2), 2.40, 14, 0.0),
    "fake_medium": ((1.4, 1.4, 1.4), 0.90, 8, 0.3),
    "fake_small": ((0.2, 0.2, 0.2), 0.15, 3, 0.0),
    "fake_debugger": ((2.6, 0.4, 0.6), 0.70, 7, 0.0),
    "fake_builder": ((0.5, 2.5, 0.8), 0.80, 9, 0.0),
    "fake_boaster": ((0.4, 0.4, 0.4), 0.40, 5, 2.0),
}


def make_runs(seed=0, tasks=90, agents=AGENTS):
    """The table's columns, with two runs of each task by each agent."""
    rng, rows = np.random.default_rng(seed), []
    for task in range(tasks):
        kind, hardness = task % len(KINDS), rng.normal(0, 1)
        for name, (strengths, dollars, minutes, conceit) in agents.items():
            odds, size = strengths[kind] - hardness + rng.normal(0, 1), np.exp(0.3 * hardness)
            chance, claim = 1 / (1 + np.exp([-odds, -odds - conceit - rng.normal(0, 0.8)]))
            forecasts = round(claim, 2), round(dollars * size * rng.lognormal(0, 0.2), 3)
            for length in size * rng.lognormal(0, 0.3, 2):
                run = bool(rng.random() < chance), round(dollars * length, 3), round(minutes * length / 1440, 4)
                rows.append((f"task_{task + 1:02}", KINDS[kind], name, *run, *forecasts))
    names = ("task", "kind", "bidder", "passed", "cost_usd", "days", "forecast_chance", "forecast_cost_usd")
    return dict(zip(names, zip(*rows, strict=True), strict=True))


if __name__ == "__main__":
    columns = make_runs()
    csv.writer(sys.stdout, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
