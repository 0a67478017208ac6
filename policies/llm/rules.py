"""A scenario's rules in words: the sentences about its fields, and those that belong to no one field."""

import re
from typing import get_args

from bidarena.envs.engine.rules import pack_rules
from bidarena.envs.engine.state import DEFAULT_EFFORT
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.reply import QUOTES_ARE_DATA
from bidarena.policies.llm.sentences import TOLD
from bidarena.policies.llm.telling import Topic, fill
from bidarena.scoring import entry

_GOALS = {
    "profit": "the most total profit",
    "expected_profit": "the most total expected profit",
    "win": "the most awards",
    "score": "the highest total of your bids' scores",
}
_TASKBOUNTY = (
    "Score = {quality:g} × quality − {risk:g} × risk − {price:g} × price/budget − {eta:g} × ETA/HORIZON, where"
    " quality = 0.55 × judged confidence + 0.45 × portfolio − 0.12 × risk_flags and"
    " risk = 0.35 × (1 − judged confidence) + 0.15 × risk_flags, each kept within 0 to 1."
)
_LONGEST = "(the longest ETA among the bids)"
_FORMULAS = {
    entry.MARKET: _TASKBOUNTY.replace("HORIZON", "deadline"),
    entry.TASKBOUNTY: _TASKBOUNTY.replace("HORIZON", _LONGEST),
    entry.LOWEST_PRICE: "Score = − price/budget, so the cheapest bid ranks first.",
    entry.CONTRACT_NET: (
        "Score = {quality:g} × judged confidence × capacity − {price:g} × price/budget − {eta:g} × ETA/"
        + f"{_LONGEST}."
    ),
    entry.AGORA: (
        "Score = 0.7 × calibrated − 0.25 × price/budget − 0.05 × unreliability. Calibrated is judged confidence less"
        " 0.05 until you have done five jobs, and then less its excess over your accepted share of the latest 20 (0.25"
        " at most). Unreliability, 0.3 at most, grows with jobs that failed twice or cost over 125% of their price."
    ),
}
_WEIGHTLESS = re.compile(r" − 0 × (risk|price/budget|ETA/(deadline|\(.*?\)))")
_OPENING = (
    "You are one of {bidders} bidders in a market of {tasks:# task}, awarded one at a time. Your goal is {goal}."
    " A job's profit is what you are paid less what it costs you{free_bids}."
    f" {QUOTES_ARE_DATA}"
)


def describe_rules(scenario: Scenario, goal: str) -> str:
    """`goal` is the reward by which the reader is judged. A rule that cannot apply is left out."""
    applies = scenario.applies
    hidden, effort = ("Your", "effort ") if scenario.verified_effort else ("Effort is hidden, and your", "")
    sentences = [
        ("Bids", 0, "They are sealed and binding, and you may decline."),
        ("Bids", 2, "Confidence is your claimed chance that your first delivery passes." * applies.confidence),
        ("Bids", 3, f"{hidden} figures are for the default {effort}of {DEFAULT_EFFORT:g}." * applies.effort),
        *((told.topic, told.place, told.template(scenario, name)) for name, told in TOLD.items()),
    ]
    sentences.sort(key=lambda sentence: sentence[1])
    lines = [_OPENING]
    for topic in get_args(Topic):
        if said := [text for about, _, text in sentences if about == topic and text]:
            lines.append(" ".join([f"- {topic}.", *said]))
    return fill(
        "\n".join(lines),
        **dict(scenario),
        goal=_GOALS[goal],
        free_bids="; a bid that loses costs nothing" * (not scenario.bid_cost),
        formula=_formula(scenario),
        forfeits=_forfeits(scenario),
        posted=min(scenario.posted_price, scenario.reserve),
    )


def describe_seat(scenario: Scenario, seat: int) -> str:
    """What the rules, which are the same for all, leave a bidder to wonder about itself. It may be nothing."""
    if scenario.own_seat >= 0:
        return f"- You are {'not ' * (seat != scenario.own_seat)}the bidder under test."
    own = scenario.profiles[seat].slots if seat < len(scenario.profiles) else None
    return fill("- You have {slots:# slot}.", slots=own or scenario.slots) * scenario.can_be_busy


def _formula(scenario: Scenario) -> str:
    scorer, slopes = scenario.weighted_scorer, scenario.weighted_scorer.slopes
    if scorer.function is None:
        return _WEIGHTLESS.sub("", _FORMULAS[scorer.formula].format(**dict(scorer.weights)))
    return (
        f"Near a middling bid, the score changes by {slopes.price:g} × price/budget, {slopes.eta:g} × ETA/deadline,"
        f" {slopes.confidence:g} × judged confidence, {slopes.portfolio:g} × portfolio and"
        f" {slopes.risk_flags:g} × risk_flags."
    )


def _forfeits(scenario: Scenario) -> str:
    rules = pack_rules(scenario)[0]
    claims = [claim for claim in (300, 500, 600, 700, 800, 900, 950) if claim < 1000 * rules.max_confidence]
    claims.append(round(1000 * rules.max_confidence))
    return ", ".join(f"{100 * rules.forfeit[claim]:.1f}% at {claim / 1000:g}" for claim in claims)
