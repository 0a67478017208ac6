"""What the ledger costs, and that the cost is linear: python benchmarks/ledger_rates.py [--largest]

Each figure is CPU microseconds for one bidder and task of `market`. `--largest` adds 10,000 tasks with 5 and
256 bidders, which takes most of an hour and 5 GB in the temporary folder.
"""

import contextlib
import functools
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import bidarena
from bidarena.cli import main

SIZES = [(2, 12), (5, 12), (50, 12), (256, 12), (256, 120), (5, 1000)]
LARGEST = [(5, 10_000), (256, 10_000)]
BOT = "import bidarena\n\ndef bid(view):\n    return bidarena.Bid(view.break_even * 1.2)\n"


def run(*arguments):
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            assert not stop.code, arguments


def wrapped(ledger, bidders, tasks):
    env = bidarena.LedgerWrapper(bidarena.parallel_env(bidders=bidders, tasks=tasks), ledger)
    env.reset(seed=0)
    actions = dict.fromkeys(env.agents, np.zeros(5, np.float32))
    while env.agents:
        env.step(actions)
    env.close()


def measure(bidders, tasks):
    with tempfile.TemporaryDirectory() as name:
        ledger, other, bot = (Path(name) / file for file in ("game.jsonl", "other.jsonl", "bot.py"))
        bot.write_text(BOT)
        play = functools.partial(run, "play", "--set", f"bidders={bidders}", "--set", f"tasks={tasks}")
        jobs = {
            "play": play,
            "--ledger": lambda: play("--ledger", ledger),
            "replay": lambda: run("replay", ledger),
            "verify": lambda: run("verify", ledger),
            "--resume": lambda: play("--ledger", ledger, "--resume"),
            "function": lambda: play("--ledger", other, "--policies", f"{bot}:bid"),
            "wrapper": lambda: wrapped(other, bidders, tasks),
        }
        figures = {}
        for label, job in jobs.items():
            start = time.process_time()
            job()
            figures[label] = 1e6 * (time.process_time() - start) / (bidders * tasks)
            other.unlink(missing_ok=True)
        figures["bytes"] = ledger.stat().st_size / (bidders * tasks)
    return figures | {"peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


if __name__ == "__main__":
    print(*(f"{label:>9}" for label in ("bidders", "tasks", *measure(5, 2))))  # which also loads the engine
    for size in SIZES + LARGEST * ("--largest" in sys.argv):
        print(*(f"{figure:9,.0f}" for figure in (*size, *measure(*size).values())), flush=True)
