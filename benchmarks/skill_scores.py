"""The figures of docs/skills.md: each skill's scale, and how often a score's 95% interval holds."""

import argparse
import tempfile
import time

import numpy as np
import pyarrow.parquet as pq
from interval_coverage import holds, table

import bidarena
from bidarena.evaluation.gap_shares import GapShare, mean_share
from bidarena.evaluation.skills import REMOTE_EPISODES

SCORED = ["zero", "expert", "champion"]


def scale(result):
    rows = [
        [f"`{name}`", f"{each['episodes']:,}", f"{each['floor']['mean']:.3f}", f"{each['reference']['mean']:.3f}"]
        + [f"{each['bound_score']['mean']:.2f}" if each["bound_score"] else ""]
        + [f"{line['skills'][name]['score']['mean']:z.2f}" for line in result["policies"]]
        for name, each in result["skills"].items()
    ]
    table(["Skill", "Episodes", "Floor", "Reference", "Bound", *(f"`{name}`" for name in SCORED)], rows)


def share(profits):
    own, floor, reference = profits
    return GapShare(own[None], floor[None], floor, reference, len(own))


def coverage(pools, counts, runs, rng):
    """A run draws episodes from each skill's pool, whose scores are thus the truth. Skills share episodes' numbers."""
    truths, size, hits, reaches = [share(pool).value for pool in pools], min(pool.shape[1] for pool in pools), [], []
    for _ in range(runs):
        drawn = rng.integers(size, size=max(counts))
        shares = [share(pool[:, drawn[:count]]) for pool, count in zip(pools, counts, strict=True)]
        found = [mean_share(each) or {"low": None} for each in [*([one] for one in shares), shares]]
        hits.append([holds(claim) for claim in zip(found, [*truths, np.mean(truths)], strict=True)])
        reaches.append([np.nan if each["low"] is None else (each["high"] - each["low"]) / 2 for each in found])
    hits, reaches, cells = np.array(hits, float), np.array(reaches), []
    for part in (slice(-1), -1):
        enough = (given := np.isfinite(hits[:, part])).sum() >= 100
        held = f"{hits[:, part][given].mean():.1%} of ±{np.median(reaches[:, part][given]):.2f}" if enough else ""
        cells += [f"{1 - given.mean():.0%}", held]
    return cells


def main(only, runs, pool):
    bidarena.skills("zero", only, 1)  # loads the engine
    started, result = time.process_time(), bidarena.skills(SCORED, only)
    print(f"{time.process_time() - started:.1f} s of processor time\n")
    scale(result)
    names, rng = list(result["skills"]), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        bidarena.skills("specialist", only, pool, out=folder)
        rows = pq.read_table(f"{folder}/rows", columns=["setting", "policy", "profit"]).to_pydict()
    setting, policy, profit = (np.array(column) for column in rows.values())
    seated = ["specialist", "floor", "reference"]
    pools = [np.array([profit[(setting == name) & (policy == each)] for each in seated]) for name in names]
    sizes = {str(count): [count] * len(names) for count in (10, 200)}
    sizes["An LLM's default"] = [REMOTE_EPISODES[name] for name in names]
    columns = ["Episodes", "A skill: no interval", "Held", "Overall: no interval", "Held"]
    table(columns, [[label, *coverage(pools, counts, runs, rng)] for label, counts in sizes.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only")
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--pool", type=int, default=2000, help="episodes of each skill that the runs draw from")
    main(**vars(parser.parse_args()))
