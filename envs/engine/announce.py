"""Phase 1. The client posts a task, and each bidder privately learns what the job would mean for it."""

import numpy as np

from bidarena.base.compiled import rare_rule, rule
from bidarena.envs.engine import draws
from bidarena.envs.engine.draws import (
    CLIENT,
    around_one,
    between,
    draw,
    episode_draw,
    fraction,
    task_draw,
    task_key,
    whole_between,
)
from bidarena.envs.engine.enrol import cost_level, given_or
from bidarena.envs.engine.games import Game
from bidarena.envs.engine.quote import break_even, failure_chance, honest_claim, tenths, usual_eta, usual_quote
from bidarena.envs.engine.recorded import look_up, next_listed, pair_at
from bidarena.envs.engine.route import choose_route
from bidarena.envs.engine.rules import PackedProfile, PackedTask, Rules
from bidarena.envs.engine.slots import count_busy, today
from bidarena.envs.engine.state import (
    DISPUTE_FLAG,
    LATE_FLAG,
    MAX_FAILURE,
    NOBODY,
    SINGLE,
    Ability,
    Bidder,
    Market,
    PublicRecord,
    Truth,
)
from bidarena.envs.engine.teams import offer_partners, part_kind
from bidarena.scoring.formulas import clamp

NO_REPUTATION = -4.0  # budgets: stands for the best rival's when no rival is free
LEAST_BIAS = 0.01  # of a cost that is divided by it


@rule
def announce(game: Game) -> None:
    rules, market, bidders = game.rules, game.market, game.bidders
    listed = len(game.listed_tasks)
    if listed > 1:
        market.listed = next_listed(market, listed) if rules.recorded else market.task % listed
    post_task(rules, game.listed_tasks[market.listed], market)
    market.team_free = False
    if market.parts > 1:
        offer_partners(game)
    publish_records(game)
    # Several short loops let the processor overlap one bidder's arithmetic with the next one's.
    for seat in range(len(bidders)):
        size_up(rules, game.profiles[seat], market, bidders[seat], seat)
    for seat in range(len(bidders)):
        if rules.recorded:
            look_up(game.runs[pair_at(rules, market, seat)], bidders[seat])
        else:
            estimate(rules, market, bidders[seat], seat)
        inform(rules, market, bidders[seat])
    if market.former_key:
        keep_estimates(game)
    choose_route(rules, market, bidders)


@rule
def post_task(rules: Rules, listed: PackedTask, market: Market) -> None:
    market.task_key = task_key(market.episode_key, market.task)
    budget = 100 * rules.budget * around_one(rules.budget_spread, task_draw(market, CLIENT, draws.BUDGET))
    market.budget = listed.budget if listed.budget >= 0 else round(budget)
    market.reserve = round(rules.reserve * market.budget)
    market.kind = listed.kind if listed.kind >= 0 else int(rules.kinds * task_draw(market, CLIENT, draws.KIND))
    parts = whole_between(rules.parts, task_draw(market, CLIENT, draws.PARTS))
    market.parts = listed.parts if listed.parts >= 0 else parts
    criteria = whole_between(rules.criteria, task_draw(market, CLIENT, draws.CRITERIA))
    market.criteria = listed.criteria if listed.criteria >= 0 else criteria
    high_risk = task_draw(market, CLIENT, draws.HIGH_RISK) < rules.high_risk
    market.high_risk = listed.high_risk > 0 if listed.high_risk >= 0 else high_risk
    difficulty = between(rules.difficulty, task_draw(market, CLIENT, draws.DIFFICULTY))
    market.difficulty = given_or(listed.difficulty, difficulty)
    market.days = given_or(listed.days, between(rules.days, task_draw(market, CLIENT, draws.DAYS)))
    market.deadline = tenths(given_or(listed.deadline, rules.deadline * market.days))
    if rules.shared_costs:
        market.common_cost = between(rules.common_cost, task_draw(market, CLIENT, draws.COMMON_COST)) * market.budget


@rule
def publish_records(game: Game) -> None:
    market, free, top_seat, top, second = game.market, 0, NOBODY, NO_REPUTATION, NO_REPUTATION
    for seat in range(len(game.bidders)):
        record = game.bidders[seat].record
        update_record(game, record, seat)
        reputation = record.reputation if record.free else NO_REPUTATION
        free += int(record.free)
        top_seat = seat if reputation > top else top_seat
        top, second = max(top, reputation), max(second, min(top, reputation))
    market.free_bidders, market.top_seat, market.top_reputation, market.second_reputation = free, top_seat, top, second


@rule
def update_record(game: Game, record: PublicRecord, seat: int) -> None:
    """Slots free and flags lapse as time passes."""
    rules, market, profile = game.rules, game.market, game.profiles[seat]
    record.marks = profile.marks
    if record.engaged:
        account = game.accounts[seat]
        record.load = count_busy(game.busy_until[seat], record.slots, today(rules, market))
        record.capacity = 1 - record.load / record.slots
        late, disputed = market.task < account.late_flag_until, market.task < account.dispute_flag_until
        record.marks |= LATE_FLAG * late + DISPUTE_FLAG * disputed
        record.engaged = (record.load > 0) | late | disputed
    record.free = record.load < record.slots
    if rules.attendance < 1:
        record.free &= task_draw(market, seat, draws.ATTENDANCE) < rules.attendance
    if rules.recorded:
        record.free &= game.runs[pair_at(rules, market, seat)].count > 0
    count_flags(profile, record)
    record.reputation = (
        rules.confidence_worth * (1 - rules.trust) * (record.track_record - rules.prior_record)
        + rules.portfolio_worth * (record.portfolio - rules.portfolio)
        + rules.flag_worth * record.risk_flags
    )


@rule
def count_flags(profile: PackedProfile, record: PublicRecord) -> None:
    marks = record.marks
    record.risk_flags = profile.other_flags + (marks & 1) + (marks >> 1 & 1) + (marks >> 2 & 1)


@rule
def skill_for(rules: Rules, profile: PackedProfile, market: Market, truth: Truth, seat: int, kind: int) -> float:
    offset = around_one(rules.skill_spread, episode_draw(market, seat, draws.KIND_SKILL + int(kind))) - 1
    return given_or(profile.skills[kind], clamp(truth.general_skill + offset, 0.0, 1.0))


@rule
def size_up(rules: Rules, profile: PackedProfile, market: Market, bidder: Bidder, seat: int) -> None:
    """What the task would truly take of the bidder."""
    truth, ability = bidder.truth, bidder.truth.ability
    skill = skill_for(rules, profile, market, truth, seat, market.kind)
    ability.lead_failure = ability.failure = failure_chance(rules, skill, market.difficulty)
    if market.parts > 1:
        for part in range(1, market.parts):
            skill += skill_for(rules, profile, market, truth, seat, part_kind(rules, market, part))
        skill /= market.parts
        ability.failure = failure_chance(rules, skill, market.difficulty)
    ability.skill = skill
    if rules.fresh_costs:
        truth.cost_level = cost_level(rules, profile, truth.general_skill, task_draw(market, seat, draws.COST_LEVEL))
    cost = given_or(profile.cost, truth.cost_level * market.budget) + 100 * rules.criterion_cost * market.criteria
    luck = draw(market, market.task_key, seat, draws.COST)
    ability.cost = cost * around_one(rules.cost_noise, fraction(luck))
    if rules.shared_costs:
        size = around_one(rules.kind_spread, episode_draw(market, CLIENT, draws.KIND_SIZE + int(market.kind)))
        ability.cost = ability.cost * size + market.common_cost
    # The draw's lowest 24 bits, too fine to move a cost, decide ties. The seat only keeps two from ever being equal.
    bidder.tiebreak = (int(np.int64(luck & np.uint64(0xFFFFFF))) << 8) + seat
    days = given_or(profile.days, market.days * truth.pace) + int(rules.criterion_days * market.criteria)
    ability.days = tenths(days * (1 + rules.load_slowdown * bidder.record.load))


@rule
def estimate(rules: Rules, market: Market, bidder: Bidder, seat: int) -> None:
    """The one way from truth to belief."""
    true, believed = bidder.truth.ability, bidder.belief.ability
    believed.skill, believed.cost, believed.days = true.skill, true.cost, true.days
    believed.failure, believed.lead_failure = true.failure, true.lead_failure
    if rules.misjudged:
        misjudge(rules, market, believed, seat)


@rule
def inform(rules: Rules, market: Market, bidder: Bidder) -> None:
    """What follows from the bidder's belief in its ability. It has no bid yet."""
    belief = bidder.belief
    job = usual_quote(rules, market, belief.ability)
    eta = usual_eta(rules, job.days, market.deadline)
    belief.cost, belief.chance = job.cost, job.chance
    belief.break_even = break_even(rules, float(market.budget), job, eta, honest_claim(rules, job.chance))
    belief.eligible = bidder.record.free & (bidder.truth.ability.skill >= rules.min_skill)

    bid = belief.bid
    bidder.valid, bid.made, bid.plan = False, False, SINGLE
    bidder.price = bid.price = belief.counteroffer = belief.rank = 0
    bidder.judged_eta = bidder.judged_confidence = bid.eta = bid.confidence = bid.effort = belief.bid_break_even = 0.0


@rule
def misjudge(rules: Rules, market: Market, ability: Ability, seat: int) -> None:
    """A noisy signal stands in for the common cost, and lasting biases shift the rest."""
    own = max(ability.cost - market.common_cost, 0.0)
    ability.cost = max(
        own * cost_bias(rules, market, seat) + market.common_cost + signal_error(rules, market, seat), 0.0
    )
    if rules.skill_bias:
        shift_skill(rules, market, ability, skill_bias(rules, market, seat))


@rule
def cost_bias(rules: Rules, market: Market, seat: int) -> float:
    return around_one(rules.cost_bias, episode_draw(market, seat, draws.COST_BIAS + int(market.kind)))


@rule
def skill_bias(rules: Rules, market: Market, seat: int) -> float:
    return rules.skill_bias * (2 * episode_draw(market, seat, draws.SKILL_BIAS + int(market.kind)) - 1)


@rule
def signal_error(rules: Rules, market: Market, seat: int) -> float:
    return rules.signal_noise * (2 * task_draw(market, seat, draws.SIGNAL) - 1) * market.budget


@rule
def shift_skill(rules: Rules, market: Market, ability: Ability, shift: float) -> None:
    ability.skill, before = clamp(ability.skill + shift, 0.0, 1.0), ability.failure
    ability.failure = failure_chance(rules, ability.skill, market.difficulty)
    ability.lead_failure = clamp(ability.lead_failure + (ability.failure - before), 0.0, MAX_FAILURE)


# Where `redraw` has given a market new draws, one bidder's estimates of itself go on as they would have.


@rare_rule
def keep_estimates(game: Game) -> None:
    rules, market, seat = game.rules, game.market, int(game.market.kept_seat)
    estimate_as_before(game)
    infer_truth(rules, market, game.bidders[seat], seat)
    inform(rules, market, game.bidders[seat])


@rare_rule
def estimate_as_before(game: Game) -> None:
    """With the lasting draws of the former episode, and the new luck of this task."""
    rules, market, seat = game.rules, game.market, int(game.market.kept_seat)
    key, market.episode_key = market.episode_key, market.former_key
    size_up(rules, game.profiles[seat], market, game.bidders[seat], seat)
    estimate(rules, market, game.bidders[seat], seat)
    market.episode_key = key


@rare_rule
def infer_truth(rules: Rules, market: Market, bidder: Bidder, seat: int) -> None:
    """`misjudge` backwards, so that the truth depends on the belief and on new errors alone."""
    true, believed = bidder.truth.ability, bidder.belief.ability
    true.skill, true.cost = believed.skill, believed.cost
    true.failure, true.lead_failure = believed.failure, believed.lead_failure
    if rules.misjudged:
        own = max(believed.cost - market.common_cost - signal_error(rules, market, seat), 0.0)
        true.cost = own / max(cost_bias(rules, market, seat), LEAST_BIAS) + market.common_cost
    if rules.skill_bias:
        shift_skill(rules, market, true, -skill_bias(rules, market, seat))
