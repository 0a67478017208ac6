"""How often the 95% intervals hold, and how many episodes pairing saves. Prints two tables of docs/evaluation.md."""

import itertools

import numpy as np

import bidarena
from bidarena.evaluation.rows import play_rows, profits
from bidarena.evaluation.statistics import difference_from_best, interval, paired_difference

POOL, RUNS = 50_000, 2000
POLICIES = ["expert", "follower", "sniper", "adaptive", "concession", "follower:margin=0.3", "follower:margin=0.35"]
SAVINGS = [("follower:margin=0.3", "follower:margin=0.35"), ("follower", "sniper"), ("expert", "follower")]


def play(policy):
    scenario, field = bidarena.make_scenario(), [bidarena.make_policy("standard")]
    return profits(play_rows(scenario, bidarena.make_policy(policy), field, np.arange(POOL)), scenario)


def holds(found, truth):
    return found["low"] <= truth <= found["high"]


def coverage(pool, episodes, rng):
    """Each run draws its episodes from the pool, whose means are thus the truth."""
    truth, pairs, hits = pool.mean(1), list(itertools.combinations(range(5), 2)), []
    for _ in range(RUNS):
        run = pool[:, rng.integers(POOL, size=episodes)]
        all_pairs = [holds(paired_difference(run[a], run[b], len(pairs)), truth[a] - truth[b]) for a, b in pairs]
        # A made-up method: each seed's mean is off by a normal draw, as large as one policy's standard error at 2,000.
        grouped = [run[1] + rng.normal(0, pool[1].std() / 2000**0.5, (seeds, 1)) for seeds in (3, 10)]
        hits.append(
            [
                holds(interval(run[1]), truth[1]),
                holds(paired_difference(run[0], run[1]), truth[0] - truth[1]),
                all(all_pairs),
                holds(difference_from_best(run[0], list(run[1:])), truth[0] - truth[1:].max()),
                *(holds(interval(group), truth[1]) for group in grouped),
            ]
        )
    return np.mean(hits, 0)


def main():
    played, rng = {policy: play(policy) for policy in POLICIES}, np.random.default_rng(0)
    print(
        "| Episodes | A profit | A difference | Ten differences at once | Gap to the best of six | 3 seeds | 10 seeds |"
    )
    print("|---|---|---|---|---|---|---|")
    for episodes in (20, 200, 2000):
        shares = coverage(np.array(list(played.values())), episodes, rng)
        print(f"| {episodes:,} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    print("\n| Comparison | Episodes needed without pairing |\n|---|---|")
    for first, second in SAVINGS:
        saving = (played[first].var() + played[second].var()) / (played[first] - played[second]).var()
        print(f"| `{first}` and `{second}` | {saving:.1f} × |")


if __name__ == "__main__":
    main()
