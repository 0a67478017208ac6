"""The start of an episode: each seat gets its bidder."""

from bidarena.base.compiled import rule
from bidarena.envs.engine.draws import CLIENT, COST_LEVEL, PACE, SEAT_ORDER, SKILL, around_one, between, episode_draw
from bidarena.envs.engine.games import Game
from bidarena.envs.engine.recorded import draw_order
from bidarena.envs.engine.rules import PackedProfile, Rules
from bidarena.envs.engine.state import NOBODY, Market, Truth


@rule
def given_or(given: float, drawn: float) -> float:
    return given if given >= 0 else drawn


@rule
def cost_level(rules: Rules, profile: PackedProfile, skill: float, luck: float) -> float:
    if not profile.steps:
        return rules.cost_base + rules.cost_per_skill * skill + rules.cost_spread * luck
    step = int(luck * profile.steps)
    low, high = profile.quantiles[step], profile.quantiles[step + 1]
    return low + (high - low) * (luck * profile.steps - step)


@rule
def draw_traits(rules: Rules, profile: PackedProfile, market: Market, truth: Truth, seat: int) -> None:
    truth.general_skill = given_or(profile.skill, between(rules.skill, episode_draw(market, seat, SKILL)))
    truth.cost_level = cost_level(rules, profile, truth.general_skill, episode_draw(market, seat, COST_LEVEL))
    truth.pace = given_or(profile.pace, around_one(rules.pace_spread, episode_draw(market, seat, PACE)))


@rule
def enrol(game: Game) -> None:
    """The records are all zeros but for the market's keys."""
    rules, market = game.rules, game.market
    market.winner = market.jobs[0].seat = market.jobs[1].seat = NOBODY
    if rules.recorded:
        draw_order(market, len(game.listed_tasks))
    market.next_turn = int(len(game.bidders) * episode_draw(market, CLIENT, SEAT_ORDER))
    for seat in range(len(game.bidders)):
        record, profile = game.bidders[seat].record, game.profiles[seat]
        draw_traits(rules, profile, market, game.bidders[seat].truth, seat)
        record.slots = profile.slots if profile.slots > 0 else rules.slots
        record.portfolio = given_or(profile.portfolio, rules.portfolio)
        record.track_record = rules.prior_record
        record.capacity = 1.0
