"""Phase 3. The mediator sends each bidder its rank and a counteroffer, and the bidder may improve its bid."""

from collections.abc import Sequence

from bidarena.base.compiled import Cents, rare_rule, rule
from bidarena.envs.engine.announce import count_flags
from bidarena.envs.engine.bid import enter, update_break_even
from bidarena.envs.engine.draws import MEDIATOR, task_draw
from bidarena.envs.engine.games import Game
from bidarena.envs.engine.quote import tenths, thousandths
from bidarena.envs.engine.rules import PackedProfile, Rules
from bidarena.envs.engine.state import MIN_DAYS, TIGHT_FLAG, Belief, Bidder, Market, PublicMarket, Terms
from bidarena.scoring.payment import leading_price


@rule
def mediate(rules: Rules, market: Market, bidders: Sequence[Bidder]) -> None:
    """The price that would take the lead. The leader's counteroffer is its own price."""
    leader = bidders[bidders[0].holder]
    for seat in range(len(bidders)):
        bidder, belief = bidders[seat], bidders[seat].belief
        belief.rank = bidder.rank
        if not belief.asked:
            continue
        belief.counteroffer = bidder.price
        if rules.taskbounty_mediator:
            mediate_as_taskbounty(market, belief, seat)
        elif rules.price_slope > 0:
            price = leading_price(rules, bidder, leader, market.budget)
            belief.counteroffer = price if bidder.rank > 1 else bidder.price


@rare_rule
def mediate_as_taskbounty(market: Market, belief: Belief, seat: int) -> None:
    target = 0.92 + 0.03 * task_draw(market, seat, MEDIATOR + market.round)
    belief.counteroffer = min(belief.bid.price, round(target * market.budget))


@rule
def counter_eta(rules: Rules, market: PublicMarket, belief: Belief) -> float:
    """A day less; but TaskBounty's mediator leaves an ETA of up to five days alone."""
    if not (market.round and belief.asked):
        return 0.0
    if rules.taskbounty_mediator and belief.bid.eta <= 5:
        return belief.bid.eta
    return tenths(belief.bid.eta - 1 + belief.tenths_spared * 0.1)


@rule
def lowest_price(rules: Rules, market: PublicMarket, bid: Terms) -> Cents:
    """The least that a standing bid's price can become in one round."""
    return max(bid.price - int(rules.max_concession * market.budget + 1e-6), 0)


@rule
def shortest_eta(bid: Terms) -> float:
    """The same for its ETA."""
    return max(bid.eta - 1, MIN_DAYS)


@rule
def negotiate(game: Game, responses: Sequence[Terms]) -> None:
    """Only the price and the ETA move, and only down."""
    for seat in range(len(game.bidders)):
        bidder, given = game.bidders[seat], responses[seat]
        bid = bidder.belief.bid
        if bidder.belief.asked:
            old = bidder.belief.earlier
            old.price, old.eta, old.rank, old.counteroffer = bid.price, bid.eta, bidder.rank, bidder.belief.counteroffer
            bid.price, bid.eta = (given.price, given.eta) if given.made else (old.price, old.eta)
            if game.rules.taskbounty_mediator:
                charge_for_concessions(game.profiles[seat], bidder, old.price, old.eta)
            update_break_even(game.rules, game.market, bidder.belief)
            enter(game, seat)


@rare_rule
def charge_for_concessions(profile: PackedProfile, bidder: Bidder, old_price: int, old_eta: float) -> None:
    """TaskBounty's mediator takes a concession as a sign of strain."""
    bid = bidder.belief.bid
    strain = 0.02 * (bid.eta < old_eta) + 0.03 * (10 * (old_price - bid.price) > old_price)
    bid.confidence = thousandths(max(bid.confidence - strain, 0.0))
    if bid.eta <= 3:
        bidder.record.marks |= TIGHT_FLAG
        count_flags(profile, bidder.record)
