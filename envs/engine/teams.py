"""Partners: one specialist for each kind of task, with a public skill, rate and slots. They never bid."""

from bidarena.base.compiled import rare_rule, rule
from bidarena.envs.engine.draws import CLIENT, PARTNER_RATE, PARTNER_SKILL, between, draw, fraction
from bidarena.envs.engine.games import Game
from bidarena.envs.engine.quote import failure_chance
from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.slots import count_busy, occupy, today
from bidarena.envs.engine.state import Market


@rule
def part_kind(rules: Rules, market: Market, part: int) -> int:
    kind = market.kind + part
    return kind - rules.kinds if kind >= rules.kinds else kind


@rule
def partner_draw(market: Market, purpose: int) -> float:
    return fraction(draw(market, market.partners_key if market.partners_key else market.episode_key, CLIENT, purpose))


@rule
def partner_skill(rules: Rules, market: Market, kind: int) -> float:
    return between(rules.partner_skill, partner_draw(market, PARTNER_SKILL + int(kind)))


@rule
def partner_rate(rules: Rules, market: Market, kind: int) -> float:
    return between(rules.partner_rate, partner_draw(market, PARTNER_RATE + int(kind)))


@rule
def partner_load(game: Game, kind: int) -> int:
    rules = game.rules
    return count_busy(game.busy_until[rules.bidders + kind], rules.partner_slots, today(rules, game.market))


@rare_rule
def offer_partners(game: Game) -> None:
    """A team can be planned if the partner for each part after the first has a free slot."""
    rules, market = game.rules, game.market
    market.team_free, market.partners_fee, market.partners_failure = True, 0.0, 0.0
    for part in range(1, market.parts):
        kind = part_kind(rules, market, part)
        market.team_free = market.team_free and partner_load(game, kind) < rules.partner_slots
        market.partners_fee += partner_rate(rules, market, kind) * market.budget / market.parts
        skill = partner_skill(rules, market, kind)
        market.partners_failure += failure_chance(rules, skill, market.difficulty) / market.parts


@rare_rule
def book_partners(game: Game, days: float) -> None:
    rules, market = game.rules, game.market
    for part in range(1, market.parts):
        slots = game.busy_until[rules.bidders + part_kind(rules, market, part)]
        occupy(slots, rules.partner_slots, today(rules, market), days)
