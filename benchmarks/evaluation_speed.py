"""How fast evaluation is, rows, digest and statistics included. Prints the table in docs/results.md."""

import dataclasses
import json
import subprocess
import sys
import tempfile
import time

import numpy as np

import bidarena
from bidarena.evaluation.empirical_game import symmetric_equilibrium

SCRIPTS = {"market": "expert,follower,sniper,concession", "sealed_bid": "equilibrium,truthful,markup,random"}
EPISODES = {"market": 5000, "sealed_bid": 100_000}


def rate(run, episodes, clock=time.process_time):
    """Auctions a second of `run(episodes)`, once it has loaded its kernels."""
    run(10)
    started = clock()
    return run(episodes)["auctions"] / (clock() - started)


def eval_rate(episodes=10_000):
    """Auctions a CPU second for every baseline against the standard opponents."""
    return rate(lambda count: bidarena.evaluate(episodes=count), episodes)


def stored_eval_rate(episodes=10_000):
    def run(count):
        with tempfile.TemporaryDirectory() as folder:
            return bidarena.evaluate(episodes=count, out=folder)

    return rate(run, episodes)


def tournament_rate(scenario="market", workers=1, clock=time.process_time):
    def run(count):
        return bidarena.tournament(SCRIPTS[scenario], scenario, count, workers=workers)

    return rate(run, EPISODES[scenario], clock)


def two_worker_speedup(scenario="market"):
    """By the wall clock, for a tournament of scripts."""
    return tournament_rate(scenario, 2, time.perf_counter) / tournament_rate(scenario, 1, time.perf_counter)


def bid(view):
    return bidarena.Bid(price=min(view.break_even * 1.3, view.budget))


def lower_bid(view):
    return bidarena.Bid(price=min(view.break_even * 1.2, view.budget))


def function_tournament_rate(episodes=2000):
    return rate(lambda count: bidarena.tournament([bid, lower_bid], "market", count), episodes)


def network_tournament_rate(episodes=10_000):
    """`specialist` and a twin that clips its inputs a little sooner, so that the two are not one entrant."""
    specialist = bidarena.make_policy("specialist")
    twin = dataclasses.replace(specialist, name="twin", limit=specialist.limit - 1)
    return rate(lambda count: bidarena.tournament([specialist, twin], "market", count), episodes)


def equilibrium_seconds(entrants=35):
    """The longest search, in CPU seconds, over tournaments of near-equal scripts with episodes too few to rank them."""
    scripts = [f"markup:margin={0.1 + 0.01 * step:.2f}" for step in range(entrants)]

    def seconds(seed):
        cells = bidarena.tournament(scripts, "sealed_bid", 20, seed)["cross_play"]["profit"]
        payoffs = np.array([[cell["mean"] for cell in row] for row in cells]).T
        started = time.process_time()
        symmetric_equilibrium(lambda profiles: payoffs[np.array(profiles)].mean(1), entrants, 4)
        return time.process_time() - started

    return max(map(seconds, range(4)))


def function_rate(workers=1, episodes=80_000):
    """Auctions a second by the wall clock for a plain Python function, with the start of the workers."""
    return rate(
        lambda count: bidarena.evaluate(bid, episodes=count, baselines=(), workers=workers), episodes, time.perf_counter
    )


def long_run(episodes=1_000_000, baselines=()):
    """CPU seconds and peak megabytes, imports included, for `episodes` of `expert` in a process of its own (Linux)."""
    code = f"""
import json, time, bidarena
bidarena.evaluate("expert", episodes=10, baselines=())
started = time.process_time()
bidarena.evaluate("expert", episodes={episodes}, baselines={baselines!r})
peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) / 1e3  # ru_maxrss counts the parent
print(json.dumps([time.process_time() - started, peak]))
"""
    return json.loads(subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE).stdout)


def suite_seconds(policy="specialist"):
    """Wall seconds for the whole command, on one worker."""
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "bidarena", "suite", policy], check=True, capture_output=True)
    return time.perf_counter() - started


def main(policy="specialist"):
    print("| What | Measured |\n|---|---|")
    print(f"| `eval` of the baselines, one core | {eval_rate():,.0f} auctions/s |")
    print(f"| The same with `--out` | {stored_eval_rate():,.0f} auctions/s |")
    for scenario in SCRIPTS:
        one, speedup = tournament_rate(scenario), two_worker_speedup(scenario)
        print(f"| A tournament of scripts in `{scenario}` | {one:,.0f} auctions/s; {speedup:.2f} × with two workers |")
    print(f"| A tournament of two networks | {network_tournament_rate():,.0f} auctions/s |")
    print(f"| A tournament of two plain Python functions | {function_tournament_rate():,.0f} auctions/s |")
    print(f"| The equilibrium of a tournament of 35 entrants | {equilibrium_seconds():.1f} s |")
    one = function_rate()
    print(f"| A plain Python function | {one:,.0f} auctions/s; {function_rate(2) / one:.2f} × with two workers |")
    for episodes in (100_000, 1_000_000):
        seconds, megabytes = long_run(episodes)
        print(f"| {episodes:,} episodes of one policy | {seconds:.1f} s, {megabytes:.0f} MB |")
    print(f"| The suite for a learned policy, one core | {suite_seconds(policy):.0f} s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
