"""How long `bidarena score` takes over a CSV of five bids a task: python benchmarks/score_speed.py [TASKS]

Each figure is the least of three runs of the whole command, start-up included, in seconds of CPU and on the clock.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

OWN_SCORER = f"{Path(__file__).parents[1]}/examples/my_scorer.py:in_a_hurry"


def write_bids(path, tasks):
    """Budgets run from $1,000 to $10 billion, and nearly every price is different."""
    rng = np.random.default_rng(0)
    lines = ["task,budget_usd,deadline_days,bidder,price_usd,eta_days,confidence,portfolio_score,capacity"]
    for task in range(tasks):
        budget = round(10 ** rng.uniform(3, 10))
        for bidder in rng.choice(200, 5, replace=False):
            price, eta = budget * rng.uniform(0.5, 1), rng.uniform(1, 31)
            shares = ",".join(f"{share:.3f}" for share in rng.uniform(0.3, 1, 3))
            lines.append(f"lot {task},{budget},30,firm {bidder},{price:.2f},{eta:.1f},{shares}")
    path.write_text("\n".join(lines))


def seconds(*arguments):
    def clocks():
        return np.array([sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()])

    start = clocks()
    subprocess.run([sys.executable, "-m", "bidarena", "score", *arguments], check=True, stdout=subprocess.DEVNULL)
    return clocks() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_bids(bids := Path(folder, "bids.csv"), int(sys.argv[1]) if sys.argv[1:] else 10_000)
        for name, options in {
            "summary": [],
            "--json": ["--json"],
            "--out": ["--out", Path(folder, "ranking.csv")],
            "--json, second_score": ["--json", "--payment", "second_score"],
            "--json, a user's scorer": ["--json", "--scorer", OWN_SCORER],
        }.items():
            cpu, clock = np.min([seconds(bids, *options) for _ in range(3)], axis=0)
            print(f"{name:25} {cpu:.2f} s of CPU, {clock:.2f} s on the clock")
