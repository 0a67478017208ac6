"""Two mediators, written for arrays so that a sweep of them is quick.

bidarena sweep --vary mediator=lead,examples/my_mediator.py:bluff,examples/my_mediator.py:silent
"""

import numpy as np

import bidarena


@bidarena.batched
def bluff(bids):
    """Asks everyone, the leader too, for 5% of the budget less than it takes to lead."""
    return np.maximum(bids.price_to_lead - 0.05 * bids.budget, 0)


@bidarena.batched
def silent(bids):
    """Gives nothing away: each bidder hears only its rank and its own price."""
    return bids.price
