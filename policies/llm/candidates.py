"""Choosing among the bids that a model proposes, from what the bidder itself knows."""

from collections.abc import Sequence

import numpy as np

from bidarena.envs.batch import BatchMarket
from bidarena.envs.engine.bid import believe
from bidarena.envs.engine.quote import break_even, honest_claim, quote, usual_eta
from bidarena.envs.engine.rules import DETERMINISTIC
from bidarena.envs.view import Bid, to_offer


def pick(batch: BatchMarket, seat: int, bids: Sequence[Bid]) -> Bid | None:
    """The best-scoring of the bids that at least break even on their own terms; on a tie, the one with most margin."""
    index, place = divmod(seat, batch.bidders)
    rules, market = batch.tables.rules.copy()[0], batch.market_records[index]
    rules.award = DETERMINISTIC  # a sampled belief is the client's secret
    entries = np.repeat(batch.bidder_records[index, place : place + 1], len(bids))
    opening, margins = not market.round, []
    for entry, bid in zip(entries, bids, strict=True):
        if opening:
            entry.effort, entry.plan = bid.effort, to_offer(bid).plan
        job = quote(rules, market, entry, entry.effort, entry.plan)
        if opening:
            entry.eta = usual_eta(rules, job.days, market.deadline)
            entry.confidence = honest_claim(rules, job.chance) if bid.confidence is None else bid.confidence
        entry.price, entry.eta = round(bid.price * 100), bid.eta_days or entry.eta
        believe(rules, market, entry, batch.books[index, place], place)
        margins.append(entry.price - round(break_even(rules, float(market.budget), job, entry.eta, entry.confidence)))
        entry.valid = margins[-1] >= 0
    covering = entries["valid"].nonzero()[0].tolist()
    if not covering:
        return None
    batch.scenario.weighted_scorer.apply(entries, market.budget, market.deadline)
    return bids[max(covering, key=lambda row: (entries[row].total, margins[row]))]
