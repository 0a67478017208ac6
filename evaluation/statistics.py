"""95% intervals and paired differences. The unit is the episode.

A sample is an array with a value for each episode, or with a row of them for each training seed of one method.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

ALPHA = 0.05
BETTER, WORSE, UNCLEAR = "better", "worse", "not distinguishable"

Interval = dict[str, Any]
"""`mean`, `low` and `high`. The bounds are None for a single episode. A difference also has a `verdict`."""


def interval(values: ArrayLike) -> Interval:
    """Student's interval for the mean. With several seeds it covers the choice of seed too."""
    sample = np.atleast_2d(values)
    return _interval(sample.mean(0), [sample], 1)


def paired_difference(first: ArrayLike, second: ArrayLike, comparisons: int = 1) -> Interval:
    """`first` less `second` on the same episodes. That many such intervals all hold at once (Bonferroni)."""
    samples = [np.atleast_2d(first), np.atleast_2d(second)]
    return _judged(_interval(samples[0].mean(0) - samples[1].mean(0), samples, comparisons))


def difference_from_best(values: ArrayLike, rivals: Sequence[ArrayLike]) -> Interval:
    """`values` less whichever of `rivals` is truly best, which need not be the one that looks best.

    That gap is the least of the gaps to each. It lies below the least lower bound only if the true best's own bound
    fails, so that side needs no correction; it lies above the least upper bound if any fails, so that side does.
    """
    plain = [paired_difference(values, rival) for rival in rivals]
    gap = {"mean": min(each["mean"] for each in plain), "low": None, "high": None}
    if plain[0]["low"] is not None:
        gap["low"] = min(each["low"] for each in plain)
        gap["high"] = min(paired_difference(values, rival, len(rivals))["high"] for rival in rivals)
    return _judged(gap)


def _interval(by_episode: NDArray[np.float64], samples: Sequence[NDArray[Any]], comparisons: int) -> Interval:
    mean = float(by_episode.mean())
    if len(by_episode) < 2:
        return {"mean": mean, "low": None, "high": None}
    # Each source of noise keeps its own t quantile (Banerjee). Pooled degrees of freedom cover too little at 3 seeds.
    sources = [by_episode, *(sample.mean(1) for sample in samples if len(sample) > 1)]
    level = 1 - ALPHA / 2 / max(comparisons, 1)
    half = math.sqrt(sum(stdtrit(len(each) - 1, level) ** 2 * each.var(ddof=1) / len(each) for each in sources))
    return {"mean": mean, "low": mean - half, "high": mean + half}


def _judged(difference: Interval) -> Interval:
    low, high = difference["low"] or 0, difference["high"] or 0
    return {**difference, "verdict": BETTER if low > 0 else WORSE if high < 0 else UNCLEAR}
