"""Two bidders deliver small Python functions, and the referee really runs them.

    python examples/real_work.py

`quick` is cheap and hands in its first draft. `careful` costs more and thinks of the edge cases. Their code is written
out below so that the example needs no model: replace the body of `work` with a call to your own agent.
"""

import subprocess
import sys

import bidarena
from bidarena import Delivery, Verdict
from bidarena.envs.ledger.transcript import transcript

# For each task: its checks, which are also its acceptance criteria, and then the quick and the careful solution
TASKS = {
    "double(x)": (
        ["double(4) == 8", "double(-1) == -2"],
        "def double(x): return 2 * x",
        "def double(x): return x + x",
    ),
    "mean(xs), or 0 of nothing": (
        ["mean([1, 3]) == 2", "mean([]) == 0"],
        "def mean(xs): return sum(xs) / len(xs)",
        "def mean(xs): return sum(xs) / len(xs) if xs else 0",
    ),
    "is_leap(year)": (
        ["is_leap(2024)", "not is_leap(1900)", "is_leap(2000)"],
        "def is_leap(year): return year % 4 == 0",
        "def is_leap(year): return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)",
    ),
}


def work(job):
    _, quick, careful = TASKS[job.title]
    return Delivery(quick, cost=10, days=1) if job.bidder == "quick" else Delivery(careful, cost=35, days=2)


def referee(job):
    """Each check runs in a process of its own. That is no sandbox: use a container for code that you do not trust."""
    passed, complaints = [], []
    for check in job.criteria:
        program = f"{job.deliverable}\nassert {check}"
        try:
            ran = subprocess.run([sys.executable, "-I", "-c", program], capture_output=True, text=True, timeout=30)
            fault = (ran.stderr.splitlines() or ["it exited"])[-1] if ran.returncode else ""
        except subprocess.TimeoutExpired:
            fault = "it took too long"
        passed.append(not fault)
        complaints += [f"{check}: {fault}"] * bool(fault)
    return Verdict(passed, "; ".join(complaints))


if __name__ == "__main__":
    story = bidarena.play(
        "market",
        "truthful",
        bidders=[
            {"name": "quick", "cost": 10, "days": 1, "skill": 0.9},
            {"name": "careful", "cost": 35, "days": 2, "skill": 0.9},
        ],
        tasks=[{"title": title, "acceptance_criteria": checks, "budget": 100} for title, (checks, *_) in TASKS.items()],
        rounds=0,
        cost_noise=0,
        effort_cost=0,
        work=work,
        referee=referee,
    )
    print(transcript(story))
