"""A scorer of your own. Try `bidarena play --set scorer=examples/my_scorer.py:in_a_hurry`."""

import bidarena


def in_a_hurry(bids):
    """Arrays in, named terms out. The price must enter as a constant × price ÷ budget."""
    return {
        "price": -bids.price / bids.budget,
        "speed": -1.5 * (bids.eta_days / bids.deadline_days) ** 2,
        "trust": bids.confidence - 0.2 * bids.risk_flags,
    }


if __name__ == "__main__":
    for scorer in ("market", in_a_hurry):
        expert = bidarena.evaluate("expert", scorer=scorer, episodes=500, baselines=[])["policies"][0]
        print(f"{getattr(scorer, '__name__', scorer):10} expert is late on {expert['late_rate']:.0%} of its jobs")
