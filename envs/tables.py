"""Turning a scenario into the records that the engine reads."""

import functools
import math
from typing import Any, Literal, NamedTuple, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.engine.rules import RULES, Rules
from bidarena.envs.engine.state import FLAGS, PERSONA, POSTING
from bidarena.envs.listings import ListedTask, Profile
from bidarena.envs.scenario import Scenario

DRAWN = -1


class Tables(NamedTuple):
    rules: NDArray[Any]  # one record
    personas: NDArray[Any]  # one for each seat
    postings: NDArray[Any]  # one for each listed task, or a single one that is all drawn


def make_tables(scenario: Scenario) -> Tables:
    personas = np.full(scenario.bidders, DRAWN, PERSONA)
    personas["marks"] = personas["other_flags"] = 0
    for persona, profile in zip(personas, scenario.profiles, strict=False):
        _fill_persona(persona, profile, scenario.kinds)
    postings = np.full(max(len(scenario.task_list), 1), DRAWN, POSTING)
    for posting, task in zip(postings, scenario.task_list, strict=False):
        _fill_posting(posting, task)
    return Tables(_rules(scenario), personas, postings)


def _rules(scenario: Scenario) -> NDArray[Any]:
    table = np.zeros(1, RULES)
    rules = table[0]
    for name, field in Scenario.model_fields.items():
        if name in Rules.__annotations__:
            value = getattr(scenario, name)
            rules[name] = get_args(field.annotation).index(value) if get_origin(field.annotation) is Literal else value
    scorer = scenario.weighted_scorer
    scorer.fill(rules)
    rules.max_confidence = math.floor(scenario.max_confidence * 1000 + 1e-9) / 1000
    rules.mean_budget = 100 * scenario.mean_budget
    rules.fair_share, rules.rival_share = 1 / scenario.bidders, 1 / (scenario.bidders - 1)
    slopes = scorer.slopes
    if slopes.price:
        rules.confidence_worth, rules.portfolio_worth, rules.flag_worth, rules.eta_worth = (
            np.array([slopes.confidence, slopes.portfolio, slopes.risk_flags, slopes.eta]) / -slopes.price
        )
    rules.forfeit = scenario.bond_rate * _unit_forfeits(scenario.failed_payout)
    return table


@functools.lru_cache(maxsize=16)
def _unit_forfeits(failed_payout: float) -> NDArray[np.float64]:
    """The forfeit at a rate of 1, for each claim in thousandths.

    A bidder with chance p expects to collect 1 − withheld × (1 − p)² of its price, so that is what a unit of claim
    gains it. At claim = p the gain equals (1 − p) × this curve's slope, which makes the true chance the best claim.
    """
    withheld = 1 - failed_payout
    doubts = [max(1000 - claim, 1) / 1000 for claim in range(1001)]
    # Rounded, so that no maths library's last bit shows.
    return np.array([round(-math.log(doubt) - withheld / 2 * (1 - doubt * doubt), 9) for doubt in doubts])


def _fill(record: Any, **values: Any) -> None:
    for name, value in values.items():
        if value is not None:
            record[name] = value


def _cents(dollars: float | None) -> int | None:
    return None if dollars is None else round(dollars * 100)


def _fill_persona(persona: Any, profile: Profile, kinds: int) -> None:
    _fill(persona, cost=_cents(profile.cost), days=profile.days, pace=profile.pace)
    _fill(persona, slots=profile.slots, portfolio=profile.portfolio)
    if profile.skill is not None:
        persona.skills[:kinds] = profile.skill
        persona.skill = math.fsum(profile.skill) / len(profile.skill)
    persona.marks = sum(1 << bit for bit, name in enumerate(FLAGS) if name in profile.risk_flags)
    persona.other_flags = len(set(profile.risk_flags) - set(FLAGS))


def _fill_posting(posting: Any, task: ListedTask) -> None:
    _fill(posting, budget=_cents(task.budget), criteria=len(task.acceptance_criteria) or task.criteria)
    _fill(posting, kind=task.kind, parts=task.parts, difficulty=task.difficulty, high_risk=task.high_risk)
    _fill(posting, days=task.days, deadline=task.deadline_days)
