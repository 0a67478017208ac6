"""Three ways to write a bidder. Try `bidarena eval examples/my_bot.py:bid examples/my_bot.py:Learner`."""

import numpy as np

import bidarena


def bid(view):
    """Open over break-even, then go under each counteroffer that still pays."""
    if view.opening:
        return bidarena.Bid(price=min(view.break_even + 0.25 * view.budget, view.reserve))
    return bidarena.Bid(price=max(view.counteroffer - 0.04 * view.budget, view.bid_break_even))


class Learner:
    """Each seat gets a new instance for each episode. Memory changes in `observe`, which sees every step."""

    def __init__(self):
        self.margin = 0.15

    def observe(self, view):
        if view.opening and view.task:
            self.margin *= 1.3 if view.won_last else 0.9

    def bid(self, view):
        return bidarena.Bid(price=min(view.break_even + self.margin * view.budget, view.reserve))


@bidarena.batched
def fast_bid(view):
    """The first bidder again, with arrays in place of numbers."""
    opening = np.minimum(view.break_even + 0.25 * view.budget, view.reserve)
    later = np.maximum(view.counteroffer - 0.04 * view.budget, view.bid_break_even)
    return bidarena.Bid(price=np.where(view.opening, opening, later))


if __name__ == "__main__":
    for line in bidarena.evaluate([bid, Learner, fast_bid], episodes=200, baselines=["expert"])["policies"]:
        print(f"{line['name']:10} {line['profit']['mean']:.3f}")
