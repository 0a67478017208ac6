"""Small tables of recorded runs."""

import numpy as np
from places import ROOT

EXAMPLE = ROOT / "examples/runs.csv"


def table(passed, cost=0.5, days=1.0, **columns):
    """`passed` is by task, bidder and run."""
    passed = np.atleast_3d(passed)
    task, bidder, _ = np.indices(passed.shape).reshape(3, -1)
    figures = {"passed": passed.astype(bool), "cost_usd": cost, "days": days, **columns}
    names = {"task": [f"t{each}" for each in task], "bidder": [f"b{each}" for each in bidder]}
    return names | {name: np.broadcast_to(value, passed.shape).ravel().tolist() for name, value in figures.items()}


def coins(tasks=30, seed=0):
    return np.random.default_rng(seed).random((tasks, 3, 1)) < 0.6
