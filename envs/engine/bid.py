"""Phase 2. Sealed, binding opening bids, and what the scorer believes of each."""

from collections.abc import Sequence

from bidarena.envs.engine import actions
from bidarena.envs.engine.actions import (
    claim_span,
    effort_move,
    move,
    opening_eta_span,
    opening_price_span,
    plan_move,
    price_move,
)
from bidarena.envs.engine.draws import BELIEF, around_one, draw_key, fraction, gamma, subkey
from bidarena.envs.engine.quote import break_even, quote, tenths, thousandths
from bidarena.envs.engine.rules import DETERMINISTIC, THOMPSON, Rules
from bidarena.envs.engine.state import Bidder, Book, Market
from bidarena.scoring.compiled import Key, rare_rule, rule
from bidarena.scoring.formulas import clamp


@rule
def open_bid(rules: Rules, market: Market, bidder: Bidder, action: Sequence[float]) -> None:
    effort, plan = effort_move(action[actions.EFFORT]), plan_move(market, action[actions.PLAN])
    job = quote(rules, market, bidder, effort, plan)
    claim = thousandths(move(claim_span(rules, job), action[actions.CONFIDENCE]))
    eta = tenths(move(opening_eta_span(rules, market, job), action[actions.ETA]))
    floor = break_even(rules, float(market.budget), job, eta, claim)
    price = action[actions.PRICE]
    if price > actions.TOP_PRICE or (price >= 0 and floor > market.reserve):  # the anchor never bids at a loss
        return
    bidder.valid, bidder.price = True, price_move(opening_price_span(rules, market, floor), price)
    bidder.effort, bidder.plan, bidder.confidence, bidder.eta, bidder.bid_break_even = effort, plan, claim, eta, floor


@rule
def believe(rules: Rules, market: Market, bidder: Bidder, book: Book, seat: int) -> None:
    """Set the confidence and the ETA that the scorer sees, from the bid and the public record alone."""
    bidder.judged_confidence = rules.trust * bidder.confidence + (1 - rules.trust) * bidder.track_record
    bidder.judged_eta = bidder.eta
    if rules.award != DETERMINISTIC:
        sample_belief(rules, bidder, book, draw_key(market.task_key, seat, BELIEF))


@rare_rule
def sample_belief(rules: Rules, bidder: Bidder, book: Book, key: Key) -> None:
    if rules.award == THOMPSON:
        # The bidder's quality is drawn from the Beta posterior whose mean is its track record.
        jobs = rules.prior_jobs + book.jobs
        good = gamma(subkey(key, 0), bidder.track_record * jobs)
        bad = gamma(subkey(key, 1), (1 - bidder.track_record) * jobs)
        quality = thousandths(good / max(good + bad, 1e-300))  # rounded, so that no maths library's last bit shows
        bidder.judged_confidence = clamp(bidder.judged_confidence + quality - bidder.track_record, 0.0, 1.0)
        return
    # Monte Carlo: deliveries are simulated at the bidder's record of days taken to days promised, with a redo after
    # each failure. The scorer sees their mean outcome.
    prior = rules.prior_jobs * bidder.eta
    punctuality = (prior + book.days_taken) / (prior + book.days_promised)
    passes, days = 0, 0.0
    for sample in range(rules.samples):
        passed = fraction(subkey(key, 2 * sample)) < bidder.judged_confidence
        passes += int(passed)
        days += around_one(rules.duration_noise, fraction(subkey(key, 2 * sample + 1))) * (
            1.0 if passed else 1 + rules.redo_cost
        )
    bidder.judged_confidence = passes / rules.samples
    bidder.judged_eta = bidder.eta * punctuality * days / rules.samples
