"""An auction beside simpler routes, on recorded runs."""

import json

import numpy as np
import pytest
from run_tables import EXAMPLE, coins, table
from scipy.stats import sem

import bidarena
from bidarena import InputError
from bidarena.evaluation.running.episodes import play_rows
from bidarena.reports.kinds import build_report


def means(result, figure):
    return {line["name"]: line[figure]["mean"] for line in result["routes"] + result["bidders"]}


def specialists(**columns):
    """Each of two bidders passes its own kind of task, and a third, dear one passes both."""
    kind = np.arange(100)[:, None, None] % 2
    passed = np.concatenate([kind == 0, kind == 1, kind >= 0], axis=1)
    return table(passed, np.array([1, 1, 4])[:, None], 0, budget_usd=10, kind=np.where(kind, "a", "b"), **columns)


def test_each_route_gives_what_a_hand_worked_table_says():
    result = bidarena.routes(specialists(), episodes=20)
    net = means(result, "net_value")
    assert (net["oracle"], net["best agent"], net["b0"]) == pytest.approx((15 - 1, 15 - 4, (15 - 11) / 2 - 1))
    assert net["direct routing"] == pytest.approx(15 - 4)  # the generalist's average for the kind is the surer
    assert net["best forecast"] == pytest.approx(15 - 1) and "corrected forecast" not in net
    assert means(result, "paid")["b0"] == pytest.approx(7 * (1 + 0.3) / 2)
    assert means(result, "surplus")["best agent"] == pytest.approx(15 - 7)
    assert means(result, "short_of_oracle")["best agent"] == pytest.approx(3)


def test_correcting_forecasts_sees_through_a_boaster_that_the_best_forecast_trusts():
    net = means(bidarena.routes(specialists(forecast_chance=1), episodes=20), "net_value")
    assert net["best forecast"] == pytest.approx(1) and net["corrected forecast"] == pytest.approx(14)


def test_no_route_but_the_oracle_gains_from_outcomes_that_nothing_foretells():
    net = means(bidarena.routes(table(coins(3000), budget_usd=10), episodes=750, rounds=0), "net_value")
    blind = 0.6 * 15 - 0.4 * 11 - 0.5 - 0.45
    for route in ("direct routing", "best agent", "best forecast", "auction"):
        assert net[route] < blind + 0.6 < 10 < net["oracle"]


@pytest.mark.parametrize("base", ["market", "agora"])
def test_the_auctions_figures_are_the_engines_own_accounts(base):
    """Without a late fee or a bond, which `routes` leaves out of what is paid."""
    passed = np.random.default_rng(0).random((20, 3, 3)) < 0.6
    outcomes = table(passed, np.random.default_rng(1).uniform(1, 3, passed.shape), 1.0)
    outcomes = {name: column[5:] for name, column in outcomes.items()}  # one pair has no run, and one a single run
    fields = {"outcomes": outcomes, "late_fee": 0, "bond": 0, "ask_cost": 0.02, "reassign": False, "late_cost": 0}
    game, expert = bidarena.make_scenario(base, tasks=20, **fields), bidarena.make_policy("expert")
    result, rows = bidarena.routes(scenario=game, episodes=2000), play_rows(game, expert, [expert], range(2000))
    paid = rows["paid_cents"] + rows["bidding_cost_cents"]
    for name, totals in {
        "finished": rows["finished"],
        "paid": paid / 100,
        "surplus": rows["surplus_cents"] / 100,
    }.items():
        assert means(result, name)["auction"] == pytest.approx(totals.mean() / 20, abs=4 * sem(totals) / 20)


def test_more_episodes_of_the_same_tasks_do_not_narrow_the_intervals():
    few, many = (bidarena.routes(EXAMPLE, episodes=episodes)["auction_lead"] for episodes in (30, 300))
    assert many["high"] - many["low"] == pytest.approx(few["high"] - few["low"], rel=0.1)


def test_the_answer_says_who_leads_and_whether_that_is_real():
    report = build_report(bidarena.routes(specialists(forecast_chance=1), policy="truthful", episodes=20))
    assert "trails the best other route, corrected forecast," in report.answer and "a real difference" in report.answer
    small = build_report(bidarena.routes(table(coins(4)), episodes=20))
    assert "episodes" not in " ".join([small.answer, *small.context, *small.footnotes()])
    assert "record more tasks" in " ".join(small.footnotes())


def test_a_stored_result_verifies_makes_a_page_and_shows_a_change(cli, tmp_path):
    folder = tmp_path / "routes"
    result = json.loads(cli("routes", EXAMPLE, "--episodes", 10, "--out", folder, "--json").out)
    assert result == bidarena.routes(EXAMPLE, episodes=10)
    assert cli("verify", folder).code == cli("report", folder, "--out", tmp_path / "page.html").code == 0
    result["routes"][0]["net_value"]["mean"] += 1
    (folder / "summary.json").write_text(json.dumps(result))
    assert cli("verify", folder).code == 1


def test_the_default_bidder_is_the_built_in_beside_a_run_of_its_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "expert").mkdir()
    bidarena.make_policy("champion").save(tmp_path / "expert/policy.npz")
    assert cli("routes", EXAMPLE, "--episodes", 10).code == 0


def test_eval_says_that_its_intervals_hold_only_for_the_tables_tasks():
    report = build_report(bidarena.evaluate(baselines="truthful", episodes=10, outcomes=table(coins())))
    assert "only for the 30 recorded tasks" in " ".join(report.context)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"outcomes": None}, "needs a table"),
        ({"routing": "direct"}, "no auction to compare"),
        ({"bid_cost": 0.1}, "bid_cost would apply to the auction"),
        ({"episodes": 1, "tasks": 5}, "unplayed"),
        ({"policy": bidarena.LLMPolicy(str)}, "call a model"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        bidarena.routes(**{"outcomes": table(coins())} | options)
