"""How often the 95% intervals of `routes` hold the truth, on made-up tables of ninety tasks.

python benchmarks/route_coverage.py [TABLES]

The truth is the mean over all the tables, so it includes the luck of the averages by which a route chooses.
"""

import runpy
import sys
from pathlib import Path

import numpy as np

import bidarena

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/make_runs.py"))
ALIKE = {f"twin_{each}": ((1.0, 1.0, 1.0), 1.0, 8, 0.0) for each in range(6)}
WORLDS = {"The example's agents": (EXAMPLE["AGENTS"], True), "Six agents alike, no forecasts": (ALIKE, False)}


def coverage(intervals):
    """Of `intervals` by table and route: the least of any one route, and the share of tables in which all hold."""
    means, low, high = (
        np.array([[each[end] for each in row] for row in intervals], float) for end in ("mean", "low", "high")
    )
    holds = ~((low > means.mean(0)) | (high < means.mean(0)))
    return holds.mean(0).min(), holds.all(1).mean()


def main(tables=300):
    print("| | Net value | Short of oracle | All of the auction's leads at once | Opening verdict is wrong |")
    print("|---" * 5 + "|")
    for name, (agents, forecasts) in WORLDS.items():
        results = []
        for seed in range(tables):
            runs = EXAMPLE["make_runs"](seed, agents=agents)
            runs = {column: values for column, values in runs.items() if forecasts or "forecast" not in column}
            results.append(bidarena.routes(runs, episodes=20, budget=10))
        net, short, leads = (
            [[line[figure] for line in each["routes"][:-1] if line[figure]] for each in results]
            for figure in ("net_value", "short_of_oracle", "auction_lead")
        )
        lead = np.mean([[each["mean"] for each in row] for row in leads], axis=0).min()
        wrong = np.mean([each["auction_lead"]["verdict"] == ("worse" if lead > 0 else "better") for each in results])
        print(
            f"| {name} | {coverage(net)[0]:.0%} | {coverage(short)[0]:.0%} | {coverage(leads)[1]:.0%} | {wrong:.1%} |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
