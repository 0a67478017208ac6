import json

import pytest
from places import ROOT
from playing import digest

import bidarena
from bidarena import InputError, make_scenario
from bidarena.envs.scenario import BUILT_IN, Scenario

EXAMPLE = ROOT / "examples/studio.toml"

# A market with every mechanism on, and another value for each field
BUSY = {"routing": "auto", "high_risk": 0.3, "min_bids": 3, "fallback": "default", "parts": [1, 3], "task_interval": 1}
BUSY |= {"award": "monte_carlo", "common_cost": [0, 0.1]}
OTHER = {
    **{"reward": "win", "scorer": "agora", "weights": {"eta": 1}, "payment": "second_score", "award": "thompson"},
    **{"mediator": "taskbounty", "routing": "auction", "fallback": "round_robin", "reassign": False},
    **{"profiles": [{"skill": 1}] * 5, "task_list": [{"budget": 5}] * 12, "default_bidder": 1, "min_skill": 0.6},
    **{"criteria": 1, "difficulty": 1, "days": 1, "skill": 1, "parts": 2, "partner_skill": 0, "partner_rate": 0},
    **{"criterion_cost": 5, "criterion_days": 1, "usage_noise": 0.5, "ask_cost": 0.1, "kinds": 4, "min_bids": 4},
    **{"partner_slots": 1, "posted_price": 0.9, "max_confidence": 0.5, "penalty_income": True},
    **dict.fromkeys(["kind_spread", "signal_noise", "cost_bias", "skill_bias", "bid_cost", "risk_aversion"], 0.1),
    **{"cost_distribution": [0.2, 0.4], "common_cost": 0.2, "disclosure": "none"},
}
LABELS = {"name", "summary", "base", "known_costs", "own_seat"}  # the last two are tested with what reads them
LABELS |= {"work", "referee", "hook_timeout", "talk"}  # in test_roles.py
LABELS |= {"outcomes"}  # in test_outcomes.py


def outputs(**overrides):
    batch = bidarena.BatchMarket("market", 40, autoreset=False, **{**BUSY, **overrides})
    batch.start(0)
    lineup = bidarena.Lineup(batch, [bidarena.make_policy("random")])
    while not batch.over:
        lineup.step()
    return digest(markets=40, **{**BUSY, **overrides}), batch.read.markets[["value", "bidding_cost", "harm"]].tolist()


def test_every_field_changes_some_output():
    usual, scenario = outputs(), make_scenario(**BUSY)
    for field in Scenario.model_fields.keys() - LABELS:
        value = getattr(scenario, field)
        other = OTHER[field] if field in OTHER else value + 1 if isinstance(value, int) else value / 2
        assert outputs(**{field: other}) != usual, field


@pytest.mark.parametrize("name", [*BUILT_IN, EXAMPLE])
def test_scenario_survives_a_trip_through_json(name):
    scenario = make_scenario(name)
    assert make_scenario(json.loads(json.dumps(scenario.to_dict()))) == scenario


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("bidders", [2, 256])
def test_every_scenario_seats_2_to_256_bidders(name, bidders):
    assert bidarena.BatchMarket(name, bidders=bidders).reset(0).shape[1] == bidders


def test_file_as_people_save_it_gives_the_same_scenario(tmp_path):
    (tmp_path / "a").mkdir()
    clean, typed = tmp_path / "s.toml", tmp_path / "a/s.toml"
    clean.write_text('payment = "second_score"\nrounds = 1\n[[bidders]]\nname = "Zoë"\n[[bidders]]\nname = "工房"\n')
    text = (
        'Payment = "Second-Score "\r\nROUNDS = "1"\r\n[[Bidders]]\r\nName = "Zoë"\r\n[[Bidders]]\r\nname = "工房"\r\n'
    )
    typed.write_bytes(text.encode("utf-8-sig"))
    assert make_scenario(typed) == make_scenario(clean)
    assert make_scenario(clean).bidder_names == ["Zoë", "工房"]


def test_scenario_file_never_runs_code(tmp_path):
    (tmp_path / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "s.toml").write_text(f"scorer = '{tmp_path}/evil.py:f'")
    with pytest.raises(InputError, match="unknown scorer"):
        make_scenario(tmp_path / "s.toml")
    assert not (tmp_path / "ran").exists()


def test_one_weight_can_be_set_alone():
    scenario = make_scenario(make_scenario(weights={"eta": 2}), **{"weights.price": 1})
    assert dict(scenario.weighted_scorer.weights) == {"price": 1, "eta": 2, "quality": 1.2, "risk": 1.1}


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        ({"scenario": "markte"}, "did you mean 'market'"),
        ({"scenario": "missing.toml"}, "cannot read missing.toml"),
        ({"biders": 3}, "did you mean 'bidders'"),
        ({"payment": "secnd_score"}, "did you mean 'second_score'"),
        ({"weights.prize": 1}, "did you mean 'price'"),
        ({"budget": -250}, "budget = -250"),
        ({"budget": 1e9}, "less than or equal to 100000000"),
        ({"bidders": 1}, "bidders = 1"),
        ({"bidders": 257}, "bidders = 257"),
        ({"bidders": 2.5}, "bidders = 2.5"),
        ({"bidders": True}, "bidders = True"),
        ({"tasks": 10**9}, "tasks = 1000000000"),
        ({"trust": float("nan")}, "trust = nan"),
        ({"days": [5, 2]}, "low end first"),
        ({"bidders": [{"name": "a"}, {"name": "a "}]}, "duplicate bidder 'a'"),
        ({"bidders": [{"skill": [1, 1]}, {}]}, r"profiles\[0\].skill"),
        ({"tasks": [{"budjet": 1}]}, r"task_list\[0\].*did you mean 'budget'"),
        ({"max_confidence": 1}, "infinite bond"),
        ({"payment": "second_score", "weights": {"price": 0}}, "weighs price"),
        ({"min_bids": 6}, "does not fit 5 bidders"),
        ({"scenario": "contract_net", "weights": {"risk": 5}}, "weights.risk has no effect.*has only price, eta"),
        ({"scorer": "lowest_price", "weights.price": 2}, "has no weights"),
        ({"scorer": lambda bids: bids.confidence, "weights.eta": 2}, "has no weights"),
        ({"scenario": "taskbounty", "cost_base": 0.5}, "sets its own cost"),
        ({"scenario": "taskbounty", "skill": 0.5}, "sets its own skill"),
        ({"scenario": "taskbounty", "days": 1}, "sets its own days"),
        ({"scenario": "taskbounty", "criteria": 9}, "every listed task sets its own criteria"),
        ({"scenario": "taskbounty", "budget_spread": 0.2}, "sets its own budget"),
        ({"bidders": [{"slots": 1}] * 2, "slots": 3}, "sets its own slots"),
        ({"bidders": [{"days": 1, "pace": 2}, {}]}, r"profiles\[0\].pace has no effect"),
        ({"task_interval": 0.04}, "multiple of 0.1"),
        ({"task_interval": 0.25}, "multiple of 0.1"),
        ({"max_confidence": 0.9875}, "multiple of 0.001"),
        ({"tasks": [{"deadline_days": 2.55}]}, r"task_list\[0\].deadline_days = 2.55 would be rounded"),
        ({"reserve": 1e-6}, "under a cent"),
        ({"signal_noise": 0.1}, "signal_noise has no effect without a common_cost"),
        ({"common_cost": [0.5, 0.2]}, "common_cost.*low end first"),
        ({"cost_bias": 1.5}, "cost_bias = 1.5"),
        ({"skill_bias": -0.1}, "skill_bias = -0.1"),
        ({"bid_cost": 2}, "bid_cost = 2"),
        ({"bid_cost": 1e-6}, "bid_cost.*under a cent"),
        ({"risk_aversion": 1}, "risk_aversion = 1"),
        ({"risk_aversion": 0.5, "reward": "win"}, "risk_aversion applies to real profit"),
        ({"attendance": 0}, "attendance = 0"),
        ({"disclosure": "bid"}, "did you mean 'bids'"),
        ({"own_seat": 5}, "own_seat = 5 does not fit"),
        ({"cost_distribution": [0.5, 0.2]}, "cost_distribution.*never fall"),
        ({"cost_distribution": {"family": "beta", "a": 2}}, "cost_distribution.*takes a and b"),
        ({"cost_distribution": {"family": "betta"}}, "did you mean 'beta'"),
        ({"cost_distribution": [0, 1], "cost_base": 0.1}, "cost_base has no effect beside"),
        ({"bidders": [{"cost": 5, "cost_distribution": [0, 1]}, {}]}, r"profiles\[0\].cost_distribution has no"),
        ({"verified_effort": True, "trust": 0.5}, "trust has no effect"),
    ],
)
def test_bad_scenario_is_refused_by_name(overrides, complaint):
    with pytest.raises(InputError, match=complaint):
        make_scenario(**overrides)


def test_a_field_is_taken_wherever_it_still_has_an_effect():
    assert make_scenario("taskbounty", bidders=6, cost_base=0.5).cost_base == 0.5  # the sixth seat is drawn
    heavy = make_scenario(weights={"risk": 5})
    unweighted = make_scenario(heavy, scorer="lowest_price")
    assert make_scenario(unweighted.to_dict()) == unweighted


@pytest.mark.parametrize("vary", [{"samples": [4, 8]}, {"partner_slots": [1, 2]}, {"posted_price": [0.5, 0.6]}])
def test_a_field_whose_mechanism_is_off_cannot_be_varied(vary, tmp_path):
    for compare in (lambda: bidarena.sweep(vary), lambda: bidarena.train(tmp_path, vary=vary)):
        with pytest.raises(InputError, match="has no effect without"):
            compare()
    switches = {"award": "monte_carlo", "parts": 2, "routing": "auto"}
    assert len(bidarena.sweep(vary, episodes=2, **switches)["settings"]) == 2
