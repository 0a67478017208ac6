"""The prompt for one decision. It is built from the scenario and one bidder's own views, so it holds no secret."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bidarena.base.errors import unknown
from bidarena.base.text import quoted
from bidarena.envs.engine.features import FEATURES
from bidarena.envs.engine.quote import tenths
from bidarena.envs.engine.rules import pack_rules
from bidarena.envs.engine.state import MIN_DAYS, PLANS
from bidarena.envs.scenario import Scenario
from bidarena.envs.view import View
from bidarena.policies.llm.history import History, dollars, free_rivals
from bidarena.policies.llm.options import PromptOptions
from bidarena.policies.llm.reply import ASK_FOR_JSON, Form, Range
from bidarena.policies.llm.rules import describe_rules, describe_seat

TEMPLATE = """{persona}

# Rules
{rules}

# Your history
{history}

# Now
{announcement}
{view}

# Your reply
{answer}"""
"""What stays the same comes first, so that a server can cache it."""

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FACTS = [name for name in FEATURES if not name.endswith("luck")]
_IN_SCENARIOS: dict[str, Callable[[Scenario], object]] = {
    "budget reserve cost break_even price bid_break_even rank counteroffer": lambda s: True,
    "asked opening fast_path round task listed fair_share leading lowest_price": lambda s: False,  # said elsewhere
    "won_last last_price last_profit": lambda s: False,  # in the history
    "last_kind last_bid last_estimate worked_last last_cost_error last_chance_error": lambda s: False,
    "difficulty success_chance": lambda s: s.applies.failure,
    "criteria": lambda s: s.applies.failure or s.criterion_cost,
    "skill": lambda s: s.applies.failure or s.min_skill or s.routing != "auction",
    "deadline_days day_worth eta_days counter_eta_days": lambda s: s.applies.eta,
    "days_needed": lambda s: s.applies.eta or (s.tasks > 1 and s.days[0] < s.days[1]),
    "portfolio track_record risk_flags": lambda s: s.applies.record,
    "reputation rival_reputation": lambda s: s.applies.record and s.weighted_scorer.slopes.price,
    "tasks_left capacity wins losses free_rivals": lambda s: s.tasks > 1,
    "rounds_left": lambda s: s.rounds,
    "kind": lambda s: s.kinds > 1,
    "parts plan": lambda s: s.has_teams,
    "high_risk": lambda s: s.routing != "auction",
    "confidence": lambda s: s.applies.confidence,
    "effort": lambda s: s.applies.effort,
}
_SHOWN_IN = {name: condition for names, condition in _IN_SCENARIOS.items() for name in names.split()}
"""The scenarios in which a prompt shows a feature."""
_IN_VIEWS = {
    "price bid_break_even rank counteroffer eta_days counter_eta_days confidence effort plan": "round",
    "team_cost sequential_chance sequential_days parallel_chance parallel_days": "sequential_days",
    "rival_reputation": "free_rivals",
    "day_worth": "day_worth",
}
_SHOWN_WITH = {name: other for names, other in _IN_VIEWS.items() for name in names.split()}
"""A feature is left out of a prompt while this other one is 0."""


class Fact(NamedTuple):
    figure: str
    meaning: str = ""

    def __str__(self) -> str:
        return f"{self.figure}  ({self.meaning})" if self.meaning else self.figure


def check_template(template: str | None) -> None:
    known = [*_PLACEHOLDER.findall(TEMPLATE), *_FACTS]
    for name in _PLACEHOLDER.findall(template or ""):
        if name not in known:
            raise unknown("placeholder in the template", name, known)


class Prompter:
    def __init__(self, scenario: Scenario, options: PromptOptions, goal: str = "profit", penalty: float = 0) -> None:
        """`goal` is the reward by which the reader is judged, and `penalty` what an invalid reply takes off that."""
        self.scenario, self.options, self.applies, self.penalty = scenario, options, scenario.applies, penalty
        self.rules, packed = describe_rules(scenario, goal), pack_rules(scenario)[0]
        if penalty:
            worth = f"a loss of {dollars(penalty * float(packed.mean_budget) / 100)}"
            cost = worth if goal.endswith("profit") else f"{penalty:g} off your total"
            self.rules += f"\n- Replies. Each invalid reply carries a penalty: it counts as {cost}. Declining is free."
        self._meanings = _meanings(scenario)
        self._shown = _shown(scenario)
        self._tells_lead = scenario.mediator == "lead" and scenario.weighted_scorer.slopes.price
        self._rules_by_seat: dict[int, str] = {}
        self.max_confidence = float(packed.max_confidence)
        self.template = TEMPLATE if options.template is None else options.template.replace("\r\n", "\n")

    def form(self, view: View) -> Form:
        """The terms that matter now, within the limits that the market would otherwise clamp them to."""
        terms: dict[str, Range | Sequence[str] | None] = {
            "price": Range(view.lowest_price, view.price, 2),
            "eta_days": Range(tenths(view.eta_days - 1), view.eta_days, 1) if self.applies.eta else None,
        }
        if view.opening:
            terms = {
                "price": Range(0, view.reserve, 2),
                "eta_days": Range(MIN_DAYS, view.deadline_days, 1) if self.applies.eta else None,
                "confidence": Range(0, self.max_confidence, 3) if self.applies.confidence else None,
                "effort": Range(0, 1, 3) if self.applies.effort else None,
                "plan": (PLANS if view.sequential_days else PLANS[:1]) if self.applies.teams else None,
            }
        talk = self.scenario.talk and self.scenario.rounds > 0
        return Form({name: legal for name, legal in terms.items() if legal}, self.options.candidates, talk)

    def prompt(self, view: View, history: History, form: Form) -> str:
        if (seat := history.seat) not in self._rules_by_seat:
            self._rules_by_seat[seat] = f"{self.rules}\n{describe_seat(self.scenario, seat)}".strip()
        sections = {
            "persona": self.options.persona,
            "rules": self._rules_by_seat[seat],
            "history": history.describe(),
            "announcement": self.announcement(view),
            "view": self._view(view),
            "answer": "\n".join(answer_lines(view, form)),
        }

        def fill(found: re.Match[str]) -> str:
            return sections[found[1]] if found[1] in sections else _fact(view, found[1])

        return _PLACEHOLDER.sub(fill, self.template).strip()

    def announcement(self, view: View, whole: bool = True) -> str:
        stage = "opening bid" if view.opening else f"negotiation round {view.round} of {self.scenario.rounds}"
        lines = [f"Task {view.task + 1} of {self.scenario.tasks}, {stage}{', on the fast path' * view.fast_path}."]
        if whole and (listed := self.scenario.listed_task(view.listed)):
            if listed.title:
                lines.append(f"Title: {quoted(listed.title)}")
            if listed.acceptance_criteria:
                lines.append(f"Acceptance criteria: {', '.join(map(quoted, listed.acceptance_criteria))}")
        return "\n".join(lines)

    def _view(self, view: View) -> str:
        return "\n".join(map(str, self.facts(view).values()))

    def facts(self, view: View) -> dict[str, Fact]:
        s, figures = self.scenario, {}
        for name, shown_with in self._shown.items():
            if shown_with is None or getattr(view, shown_with):
                figures[name] = _fact(view, name)
            if name == "free_rivals" and s.attendance < 1:
                figures["rivals_present"] = str(free_rivals(s, view))
            if name == "counteroffer" and view.round and self._tells_lead:
                figures["price_to_lead"] = dollars(view.counteroffer) if view.counteroffer or view.leading else "none"
        facts = {name: Fact(f"{name} = {figure}", self._meanings[name]) for name, figure in figures.items()}
        if s.talk and view.round:
            facts["message"] = Fact(f"message = {quoted(view.message)}", "What the mediator says to you in this round")
        for place, rival in enumerate(view.rivals, 1):
            record = f", reputation {dollars(rival.reputation)}" * ("reputation" in self._shown)
            name = f"Rival {place}"
            facts[name] = Fact(f"{name}: {'free' if rival.free else 'cannot bid'}, wins {rival.wins}{record}")
        return facts


def _shown(scenario: Scenario) -> dict[str, str | None]:
    """The features that prompts may show, each with any that must not be 0.

    One with no condition is shown unless it is 0 itself, as it is in a scenario that does not use it.
    """
    names = (name for name in _FACTS if name not in _SHOWN_IN or _SHOWN_IN[name](scenario))
    return {name: _SHOWN_WITH.get(name, None if name in _SHOWN_IN else name) for name in names}


def _meanings(scenario: Scenario) -> dict[str, str]:
    """The features' own, except where those speak of what the scenario lacks, or leave a bidder to guess."""
    applies, estimated = scenario.applies, "estimated " * scenario.misjudged
    terms = ["an honest confidence"] * applies.confidence
    terms += [f"an ETA of {1 + scenario.anchor_slack:g} × days_needed"] * applies.eta
    risks = " and the expected losses from failure and lateness" * bool(applies.failure or scenario.late_fee)
    return {name: feature.meaning.split(";")[0] for name, feature in FEATURES.items()} | {
        "cost": f"Own {estimated}cost{', alone' * applies.teams}{', at the default effort' * applies.effort}",
        "break_even": f"The price that covers that cost{risks}" + f", with {' and '.join(terms)}" * bool(terms),
        "success_chance": f"Own {estimated}chance that a delivery passes{', at the default effort' * applies.effort}",
        "free_rivals": "The share of rivals that can bid",
        "rivals_present": "How many rivals that is",
        "counteroffer": "The price that the mediator asks for, which this round allows",
        "price_to_lead": "The price that would lead on your other terms as they stand; it may be out of reach",
    }


def _fact(view: View, name: str) -> str:
    """A view's counteroffer can be lower than one round allows, and a prompt never asks for an illegal price."""
    value: Any = max(view.counteroffer, view.lowest_price) if name == "counteroffer" else getattr(view, name)
    unit = FEATURES[name].unit
    if unit == "dollars":
        return dollars(value)
    if unit == "flag":
        return "yes" if value else "no"
    return str(value) if unit == "count" else f"{round(value, 3):g}"


def answer_lines(view: View, form: Form) -> list[str]:
    bid = "{" + ", ".join(f'"{name}": ...' for name in form.terms) + "}"
    otherwise = "decline" if view.opening else "keep your standing bid"
    lines, texts = [ASK_FOR_JSON], ", ".join(f'"{key}": "..."' for key in form.texts)
    if form.candidates == 1:
        lines += [f'{{{texts}, "bid": {bid}}}', f'To {otherwise}, give "bid": null.']
    else:
        lines += [
            f'{{{texts}, "bids": [{bid}, ...]}}',
            f"Propose up to {form.candidates} bids. Of those that at least break even, the one with the highest score"
            f' is made. To {otherwise}, give "bids": [].',
        ]
    lines.append("note: your reason, in one short sentence that no rival sees")
    lines += ["message: what you say to the mediator, if anything"] * form.talk
    return [*lines, *form.limits(), "The price is in dollars. Numbers are rounded to the decimals shown."]
