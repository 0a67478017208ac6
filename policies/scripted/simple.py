"""The baselines that follow one idea each."""

import math

from bidarena.envs.engine.features import Known
from bidarena.envs.engine.rules import DEFAULT_EFFORT, SECOND_SCORE, Rules
from bidarena.envs.engine.seats import Offer
from bidarena.envs.engine.state import SINGLE
from bidarena.policies.scripted.style import Style, chance_draw, concede, decline, open_at, wobble
from bidarena.scoring.compiled import rare_rule, rule
from bidarena.scoring.formulas import clamp


@rule
def opening_margin(view: Known, style: Style) -> float:
    """The style's margin, which moves with wins and losses where the style says so."""
    drift = style.after_win * view.wins - style.after_loss * view.losses
    return max(style.margin * wobble(style, view.episode_luck) + drift, min(style.margin, style.floor))


@rule
def walk_away(view: Known, style: Style) -> float:
    return view.bid_break_even + style.floor * view.budget


@rule
def concede_with_time(rules: Rules, view: Known, style: Style) -> Offer:
    """Gives up the share (round ÷ rounds) ** exponent of its margin: Boulware above 1, a conceder below."""
    given = (1 - view.rounds_left / rules.rounds) ** style.exponent
    opened = min(view.bid_break_even + opening_margin(view, style) * view.budget, view.reserve)
    return concede(opened - min(given * wobble(style, view.luck), 1.0) * (opened - walk_away(view, style)))


@rule
def follow(view: Known, style: Style) -> Offer:
    """When behind, goes under the counteroffer, if that leaves its floor."""
    if view.leading or view.counteroffer < walk_away(view, style):
        return decline()
    price = view.counteroffer - style.undercut * wobble(style, view.luck) * view.budget
    return concede(max(price, walk_away(view, style)))


@rule
def snipe(view: Known, style: Style) -> Offer:
    """Shows nothing until the last round, then cuts whether ahead or behind."""
    if view.rounds_left:
        return decline()
    price = view.counteroffer - style.undercut * wobble(style, view.luck) * view.budget
    return concede(max(price, walk_away(view, style)))


@rare_rule
def equilibrium(rules: Rules, view: Known) -> Offer:
    """The symmetric equilibrium for costs U(0, budget), with K tasks and one job a bidder in Weber's form."""
    if not view.opening or view.break_even > view.reserve:
        return decline()
    cost, reserve = view.break_even / view.budget, view.reserve / view.budget
    one_job_each = rules.slots == 1 and rules.task_interval == 0
    rivals = max(rules.bidders - 1 - (view.task if one_job_each else 0), 0)
    later_tasks = view.tasks_left - 1 if one_job_each else 0
    if rivals <= later_tasks:  # there is work for everyone who is left
        price = reserve
    elif rules.payment == SECOND_SCORE:
        price = 1 - (rivals - later_tasks) * (1 - cost) / rivals
    elif later_tasks or reserve >= 1:
        price = 1 - (rivals - later_tasks) * (1 - cost) / (rivals + 1)
    else:
        unserved = (1 - reserve) / (1 - cost)
        price = cost + (1 - cost) * (1 - unserved ** (rivals + 1.0)) / (rivals + 1)
    return concede(clamp(price, cost, reserve) * view.budget)


@rare_rule
def freelancer(view: Known) -> Offer:
    """TaskBounty's: a list price and a claim from its portfolio, then most of each cut that is asked."""
    if view.opening:
        claim = clamp(0.6 + 0.4 * view.portfolio - 0.08 * view.risk_flags, 0.35, 0.95)
        eta = min(view.days_needed, view.deadline_days)
        return Offer(min(view.cost / 0.6, view.reserve), eta, claim, DEFAULT_EFFORT, SINGLE)
    price = view.price - (0.6 + 0.4 * chance_draw(view.luck, 1)) * (view.price - view.counteroffer)
    eta = view.counter_eta_days if chance_draw(view.luck, 2) < 0.65 else math.nan
    return Offer(price, eta, math.nan, DEFAULT_EFFORT, SINGLE)


@rule
def open_plainly(rules: Rules, view: Known, style: Style) -> Offer:
    return open_at(rules, view, style, opening_margin(view, style))
