import pytest

from bidarena.base.errors import InputError
from bidarena.envs.engine.features import FEATURES
from bidarena.envs.scenario import Scenario, make_scenario
from bidarena.envs.view import View
from bidarena.policies.llm import prompt
from bidarena.policies.llm.history import History
from bidarena.policies.llm.options import PromptOptions
from bidarena.policies.llm.rules import describe_rules
from bidarena.policies.llm.sentences import TOLD
from bidarena.policies.llm.telling import Told

SCHEMA = Scenario.model_json_schema(mode="serialization")["properties"]
BASES = [make_scenario(name) for name in ("market", "sealed_bid", "agora")] + [make_scenario(award="monte_carlo")]
OTHER_VALUES = {"scorer": ["agora"], "weights": [{"price": 0.5}], "parts": [(1, 2)], "referee": [len]}

# Another sentence gives these
ELSEWHERE = [
    "bidders", "tasks", "cost_base", "weights", "max_confidence", "reassign", "grace_days", "posted_price",
    "fast_confidence", "referee",
]  # fmt: skip
# Bidders need not know these, or their views show what comes of them
UNTOLD = [
    "name", "summary", "base", "reward", "profiles", "task_list", "budget", "budget_spread", "kinds", "criteria",
    "difficulty", "deadline", "client_value", "day_cost", "late_cost", "failure_cost", "penalty_income", "reserve",
    "skill", "skill_spread", "cost_per_skill", "cost_noise", "known_costs", "criterion_cost", "criterion_days",
    "pace_spread", "failure_per_skill", "failure_per_difficulty", "anchor_margin", "anchor_cut", "anchor_slack",
    "prior_record", "prior_jobs", "portfolio", "high_risk", "ask_cost", "default_bidder", "partner_skill",
    "partner_rate", "partner_slots", "handover_gain", "handover_delay", "parallel_overhead", "risk_aversion",
    "hindsight", "own_seat", "hook_timeout",
]  # fmt: skip


def rules_change_with(name):
    for base in BASES:
        for value in OTHER_VALUES.get(name) or SCHEMA[name].get("enum") or [False, 0.01, 0.5, 2, 3]:
            try:
                changed = Scenario.parse(base.to_dict() | {name: value})
            except InputError:
                continue
            if describe_rules(changed, "profit") != describe_rules(base, "profit"):
                return True
    return False


def test_every_field_is_told_or_says_that_bidders_need_not_know_it():
    assert sorted([*TOLD, *ELSEWHERE, *UNTOLD]) == sorted(Scenario.model_fields)


@pytest.mark.parametrize("name", ELSEWHERE)
def test_field_told_elsewhere_changes_the_rules(name):
    assert rules_change_with(name)


def test_declared_sentence_ends_its_topic_unless_its_field_is_zero(monkeypatch):
    monkeypatch.setitem(TOLD, "ask_cost", Told("Bids", "A bid costs {ask_cost:%} for {rounds:# round}."))
    assert "by 30%. A bid costs 2.5% for 2 rounds.\n" in describe_rules(make_scenario(ask_cost=0.025), "profit")
    assert "A bid costs" not in describe_rules(make_scenario(), "profit")


@pytest.mark.parametrize("cost", [0.0, 3.0])
def test_feature_with_no_condition_is_shown_unless_it_is_zero(monkeypatch, cost):
    monkeypatch.delitem(prompt._SHOWN_IN, "cost")
    prompter = prompt.Prompter(make_scenario(), PromptOptions())
    view = View(**dict.fromkeys(FEATURES, 1) | {"cost": cost})
    text = prompter.prompt(view, History(prompter.scenario, 1), prompter.form(view))
    assert ("\ncost = $" in text) == bool(cost)
