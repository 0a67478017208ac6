"""Keyed randomness: each draw is a hash of (seed, stream, episode, task, bidder, purpose), and of nothing else.

That hash is quick, and can be run backwards. Under a secret seed each draw also goes through one that cannot.
"""

import math

import numpy as np

from bidarena.base.compiled import Key, rare_rule, rule
from bidarena.envs.engine.state import Market

STREAMS = ("play", "train", "validation", "evaluation", "tuning", "suite")

# Purposes. Those drawn once for each kind, round or sample start a block of their own.
(
    SKILL, COST_LEVEL, PACE, SEAT_ORDER, POLICY, OPPONENT,
    BUDGET, KIND, PARTS, CRITERIA, DIFFICULTY, DAYS, HIGH_RISK,
    COST, DURATION, USAGE, REFEREE, MISSED, REDO, JUDGEMENT,
    COMMON_COST, SIGNAL, ATTENDANCE, WORK, FIRST_LISTED, STRIDE,
) = range(26)  # fmt: skip
KIND_SKILL, PARTNER_SKILL, PARTNER_RATE, MEDIATOR, POLICY_STEP = 32, 64, 96, 128, 256
KIND_SIZE, COST_BIAS, SKILL_BIAS = 40, 48, 56
CLIENT = 256  # stands for the bidder in draws that belong to none

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@rule
def subkey(key: Key, index: int) -> Key:
    """Output number `index` of the SplitMix64 generator seeded with `key`."""
    mixed = key + (np.uint64(index) + np.uint64(1)) * _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * _FIRST
    mixed = (mixed ^ (mixed >> np.uint64(27))) * _SECOND
    return mixed ^ (mixed >> np.uint64(31))


@rule
def rotate(word: Key, places: int) -> Key:
    return (word << np.uint64(places)) | (word >> np.uint64(64 - places))


@rare_rule
def sip_hash(low: Key, high: Key, word: Key) -> Key:
    """SipHash-2-4 (Aumasson and Bernstein) of one word, under the 128-bit key whose halves are `low` and `high`."""
    a, b = low ^ np.uint64(0x736F6D6570736575), high ^ np.uint64(0x646F72616E646F6D)
    c, d = low ^ np.uint64(0x6C7967656E657261), high ^ np.uint64(0x7465646279746573)
    for stage in range(3):  # the word, its length in bytes, and the finish
        block = word if stage == 0 else np.uint64(8 << 56 if stage == 1 else 0)
        c, d = c ^ np.uint64(0xFF if stage == 2 else 0), d ^ block
        for _ in range(4 if stage == 2 else 2):
            a, c = a + b, c + d
            b, d = rotate(b, 13) ^ a, rotate(d, 16) ^ c
            a, c = rotate(a, 32) + d, c + b
            b, d = rotate(b, 17) ^ c, rotate(d, 21) ^ a
            c = rotate(c, 32)
        a ^= block
    return a ^ b ^ c ^ d


@rule
def draw(market: Market, key: Key, bidder: int, purpose: int) -> Key:
    drawn = subkey(key, (purpose * 512 + int(bidder)) * 2)  # even, where `task_key` is odd
    return sip_hash(market.secret_low, market.secret_high, drawn) if market.secret_low else drawn


@rule
def task_key(episode_key: Key, task: int) -> Key:
    return subkey(episode_key, task * 2 + 1)


@rule
def bits(key: Key) -> int:
    """53 random bits."""
    return int(np.int64(key >> np.uint64(11)))


@rule
def fraction(key: Key) -> float:
    return bits(key) * 2.0**-53


@rule
def episode_draw(market: Market, bidder: int, purpose: int) -> float:
    """U(0, 1), the same throughout the episode."""
    return fraction(draw(market, market.episode_key, bidder, purpose))


@rule
def task_draw(market: Market, bidder: int, purpose: int) -> float:
    """U(0, 1), the same throughout the task."""
    return fraction(draw(market, market.task_key, bidder, purpose))


@rule
def between(limits: list[float], share: float) -> float:
    return limits[0] + (limits[1] - limits[0]) * share


@rule
def whole_between(limits: list[float], share: float) -> int:
    return int(limits[0] + (limits[1] - limits[0] + 1) * share)


@rule
def around_one(spread: float, share: float) -> float:
    return 1 + spread * (2 * share - 1)


@rare_rule
def gamma(key: Key, shape: float) -> float:
    """Marsaglia and Tsang's method, drawn at shape + 1 and scaled down so that it holds for any shape."""
    centre = shape + 2 / 3
    index = 0
    while True:
        radius = math.sqrt(-2 * math.log(1 - fraction(subkey(key, index + 1))))
        normal = radius * math.cos(2 * math.pi * fraction(subkey(key, index + 2)))
        root = 1 + normal / math.sqrt(9 * centre)
        cube = root * root * root
        if cube > 0:
            bound = normal * normal / 2 + centre * (1 - cube + math.log(cube))
            if math.log(1 - fraction(subkey(key, index + 3))) < bound:
                return centre * cube * math.exp(math.log(1 - fraction(subkey(key, 0))) / shape)
        index += 3
