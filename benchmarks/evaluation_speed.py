"""How fast evaluation is, rows, digest and statistics included. Prints the table in docs/results.md."""

import json
import subprocess
import sys
import tempfile
import time

import bidarena

SCRIPTS = {"market": "expert,follower,sniper,concession", "sealed_bid": "equilibrium,truthful,markup,random"}
EPISODES = {"market": 5000, "sealed_bid": 100_000}


def rate(run, episodes, clock=time.process_time):
    """Auctions a second of `run(episodes)`, once it has loaded its kernels."""
    run(10)
    started = clock()
    return run(episodes)["auctions"] / (clock() - started)


def eval_rate(episodes=10_000):
    """Auctions a CPU second for every baseline against the standard field."""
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


def suite_seconds(policy="champion"):
    """Wall seconds for the whole command, on one worker."""
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "bidarena", "suite", policy], check=True, capture_output=True)
    return time.perf_counter() - started


def main(policy="champion"):
    print("| What | Measured |\n|---|---|")
    print(f"| `eval` of the baselines, one core | {eval_rate():,.0f} auctions/s |")
    print(f"| The same with `--out` | {stored_eval_rate():,.0f} auctions/s |")
    for scenario in SCRIPTS:
        one, speedup = tournament_rate(scenario), two_worker_speedup(scenario)
        print(f"| A tournament of scripts in `{scenario}` | {one:,.0f} auctions/s; {speedup:.2f} × with two workers |")
    one = function_rate()
    print(f"| A plain Python function | {one:,.0f} auctions/s; {function_rate(2) / one:.2f} × with two workers |")
    for episodes in (100_000, 1_000_000):
        seconds, megabytes = long_run(episodes)
        print(f"| {episodes:,} episodes of one policy | {seconds:.1f} s, {megabytes:.0f} MB |")
    print(f"| The suite for a learned policy, one core | {suite_seconds(policy):.0f} s |")


if __name__ == "__main__":
    main(*sys.argv[1:])
