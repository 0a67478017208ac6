"""How long pages take to write, open and serve: python benchmarks/page_speed.py [--largest | --serve]

Figures are wall-clock, and need chromium on PATH, playwright and the web extra. `--largest` adds 10,000 tasks.
`--serve` measures the served market instead.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bidarena
from bidarena.envs.ledger.served.request import TaskRequest

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from browsing import chromium
from servers import TASK, client_of, serving

SIZES = [(5, 12), (2, 12), (50, 12), (256, 12), (5, 1000)]


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def measure_ledger(browser, folder, bidders, tasks):
    ledger, out = folder / f"{bidders}-{tasks}.jsonl", folder / "page.html"
    bidarena.play(bidders=bidders, tasks=tasks, ledger=ledger)
    command = [sys.executable, "-m", "bidarena", "report", ledger, "--out", out]
    writing = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    page = browser.new_page()
    opening = seconds(lambda: (page.goto(out.as_uri()), page.wait_for_selector(".chart svg")))
    unfolding = page.evaluate("""async () => {
        const task = document.querySelector(".task:last-child"), start = performance.now();
        task.scrollIntoView();
        task.open = true;
        while (!task.querySelector(".chart svg")) await new Promise(requestAnimationFrame);
        return performance.now() - start;
    }""")
    page.close()
    megabytes = out.stat().st_size / 1e6
    print(f"| {bidders} | {tasks:,} | {writing:.1f} s | {megabytes:.2f} MB | {opening:.2f} s | {unfolding:.0f} ms |")


def measure_server(label, *options):
    with serving(*options) as server:
        first, *rest = (1000 * seconds(server.client.post, "/run-ui", json=TASK) for _ in range(101))
        assert server.client.get("/tasks/101").is_success
    slowest = f"the slowest took {max(rest):.0f} ms, and the first {first:.0f}"
    print(f"/run-ui, {label}: median {statistics.median(rest):.1f} ms of 100; {slowest}")


def measure_restart(ledger, tasks):
    with client_of(ledger=ledger) as client:
        for _ in range(tasks):
            client.app.state.shared.post(TaskRequest.model_validate(TASK))
    start = time.perf_counter()
    with serving("--ledger", ledger) as server:
        assert server.client.get(f"/tasks/{tasks}").is_success
        spent = time.perf_counter() - start
    print(f"A restart on {tasks:,} tasks, {ledger.stat().st_size / 1e6:.0f} MB: {spent:.1f} s to its first answer")


def measure_serving(folder):
    measure_server("five bidders")
    measure_server("five bidders and a ledger", "--ledger", folder / "five.jsonl")
    measure_server(
        "256 bidders and a ledger", "--ledger", folder / "256.jsonl", "--scenario=market", "--set=bidders=256"
    )
    measure_restart(folder / "long.jsonl", 10_000)


def measure_frames():
    env, spent = bidarena.parallel_env(render_mode="rgb_array"), []
    env.reset(seed=0)
    while env.agents:
        env.step({agent: [0] * 5 for agent in env.agents})
        spent.append(1000 * seconds(env.render))
    print(f"A frame: median {statistics.median(spent):.1f} ms")


def measure_pages(folder):
    print("| Bidders | Tasks | `report` | File | Opens in | A task unfolds in |\n|---|---|---|---|---|---|")
    with chromium() as running:
        for size in SIZES + [(5, 10_000)] * ("--largest" in sys.argv):
            measure_ledger(running, folder, *size)
    measure_frames()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        (measure_serving if "--serve" in sys.argv else measure_pages)(Path(name))
