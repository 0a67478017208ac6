"""Tacit collusion, after Banchio and Skrzypacz (2022), "Artificial Intelligence and Auction Design".

Two Q-learners with equal costs (zero) bid on a grid of prices, in 32 markets at once. They settle on high prices under
first-price payment and low ones under second-price. The order is robust; the level moves with the learning settings.
"""

import numpy as np

import bidarena

MARKETS, TASKS = 32, 60_000
PRICES = np.arange(1, 20) * 50.0  # of a $1,000 budget
RATE, DISCOUNT, EXPLORATION, COOLING = 0.1, 0.97, 0.05, 0.0001


def settled_price(payment):
    batch = bidarena.BatchMarket("sealed_bid", MARKETS, bidders=2, tasks=TASKS, cost_spread=0, payment=payment)
    batch.start(seed=0)
    seats, rng = np.arange(2 * MARKETS), np.random.default_rng(0)
    offers = np.tile([0, np.nan, np.nan, 0.5, 0], (len(seats), 1))  # price, ETA, confidence, effort, plan
    values = np.full((len(seats), len(PRICES)), 1 / (1 - DISCOUNT))  # optimistic
    paid = []
    for task in range(TASKS):
        explores = rng.random(len(seats)) < EXPLORATION * np.exp(-COOLING * task)
        choices = np.where(explores, rng.integers(len(PRICES), size=len(seats)), values.argmax(axis=1))
        offers[:, 0] = PRICES[choices]
        rewards = batch.advance(batch.encode(seats, offers)[0].reshape(MARKETS, 2, 5))
        target = rewards.reshape(-1) + DISCOUNT * values.max(axis=1)
        values[seats, choices] += RATE * (target - values[seats, choices])
        paid.append(rewards.sum() / MARKETS)
    return np.mean(paid[-1000:])


prices = {payment: settled_price(payment) for payment in ("first_price", "second_score")}
for payment, price in prices.items():
    print(f"{payment:12} settles at {price:.2f} of the budget")
assert prices["first_price"] > prices["second_score"]
