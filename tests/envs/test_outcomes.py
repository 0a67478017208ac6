"""Markets that play a table of recorded runs."""

import json
import shutil

import numpy as np
import pytest
from places import ROOT
from run_tables import EXAMPLE, coins, table

import bidarena
from bidarena import InputError, make_scenario


def whole_table(outcomes):
    return {"outcomes": outcomes, "tasks": len(set(outcomes["task"]))}


def played(outcomes, markets=200, policy="truthful", **fields):
    """Each `Market` as each task ends, by task and episode."""
    batch = bidarena.BatchMarket("market", markets, autoreset=False, rounds=0, **whole_table(outcomes) | fields)
    batch.start(0)
    lineup, ended = bidarena.Lineup(batch, [bidarena.make_policy(policy)]), []
    while not batch.over:
        listed = batch.read.markets["listed"].copy()
        lineup.step()
        ended.append(batch.read.markets.copy())
        ended[-1]["listed"] = listed
    return np.array(ended)


def openings(outcomes, **fields):
    """The bidders' views and the first choice of direct routing, by task, in a market where nothing has happened."""
    batch, seen = bidarena.BatchMarket("market", **whole_table(outcomes) | fields), {}
    batch.start(0)
    for task in range(batch.scenario.tasks):
        batch.skip_to([task])
        views = batch.views(np.arange(batch.bidders))
        seen[batch.scenario.listed_task(views["listed"][0]).title] = views, batch.read.markets["primary"][0]
    return seen


def test_the_table_sets_the_bidders_tasks_and_kinds():
    scenario = make_scenario(outcomes=EXAMPLE)
    assert (scenario.bidders, scenario.tasks, scenario.kinds, scenario.budget) == (6, 45, 3, 10)
    assert scenario.bidder_names[0] == "fake_large" and not scenario.has_expected_profit
    assert make_scenario(json.loads(json.dumps(scenario.to_dict()))) == scenario
    assert make_scenario(outcomes=table(coins(250))).tasks == 100
    assert make_scenario("taskbounty", outcomes=table(coins()), budget=7).bidder_names == ["b0", "b1", "b2"]


def test_the_example_table_is_what_its_script_writes(python):
    assert python(f"import runpy; runpy.run_path({str(ROOT / 'examples/make_runs.py')!r}, None, '__main__')") == (
        EXAMPLE.read_text()
    )


def test_a_scenario_file_finds_its_table_beside_it_and_keeps_its_own_settings(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    (tmp_path / "mine.toml").write_text('outcomes = "runs.csv"\nbudget = 30\n')
    assert make_scenario(tmp_path / "mine.toml").outcomes == make_scenario(outcomes=EXAMPLE).outcomes
    swapped = make_scenario(tmp_path / "mine.toml", outcomes=table(coins()))
    assert (swapped.name, swapped.budget, swapped.tasks, swapped.bidders) == ("mine", 30, 15, 3)


@pytest.mark.parametrize(("tasks", "least_orders"), [(2, 2), (3, 3), (30, 100), (31, 50)])
def test_each_episode_plays_every_task_once_in_an_order_of_its_own(tasks, least_orders):
    orders = played(table(coins(tasks)))["listed"].T
    assert (np.sort(orders) == np.arange(tasks)).all()
    assert len({tuple(order) for order in orders}) >= least_orders


def test_ledger_and_prompt_name_the_task_whose_run_is_delivered():
    passed, cents = coins(12), np.arange(36).reshape(12, 3, 1) + 10
    outcomes = table(passed, cents / 100, budget_usd=100 + np.arange(12)[:, None, None])
    story = bidarena.play("market", "truthful", outcomes=outcomes, seed=3)
    for task in story.tasks:
        number = int(task.task.title[1:])
        assert task.task.budget == 100 * (100 + number) and task.jobs
        for job in task.jobs:
            assert (job.delivery.cost, job.verdict.passed) == (cents[number, job.seat, 0], passed[number, job.seat, 0])
    prompts = []

    def model(prompt):
        prompts.append(str(prompt))
        return '{"note": "", "bid": null}'

    bidarena.play("market", [bidarena.LLMPolicy(model), "truthful", "truthful"], outcomes=outcomes, seed=3)
    for prompt, task in zip(prompts, story.tasks, strict=True):
        assert f'"{task.task.title}"' in prompt and "There is no redo" in prompt and "slot" not in prompt.split("#")[1]


def test_a_redo_is_another_run_at_its_full_cost_and_days():
    outcomes = table(np.tile([0, 1], (4, 2, 1)), cost=[1.0, 3.0], days=[1.0, 2.0], budget_usd=50)
    jobs = played(outcomes)["jobs"][..., 0]
    failed = jobs[jobs["passed"] == 0]
    assert jobs["finished"].all() and 0.4 < failed.size / jobs.size < 0.6
    assert set(failed[["cost", "redo_cost", "all_days", "redone"]].tolist()) == {(100, 300, 3.0, True)}
    assert set(jobs[jobs["passed"] == 1][["cost", "redo_cost", "all_days"]].tolist()) == {(300, 0, 2.0)}


def test_a_single_run_has_no_redo_and_break_even_allows_for_that():
    passed = np.repeat(np.arange(20) % 2, 2).reshape(20, 2, 1)
    outcomes = table(passed, cost=10, budget_usd=100, forecast_chance=0.5)
    jobs = played(outcomes, duration_noise=0, reassign=False)["jobs"][..., 0]
    assert (jobs["finished"] == jobs["passed"]).all() and not jobs["redone"].any() and not jobs["redo_cost"].any()
    assert abs(jobs["profit"].mean()) <= 1 < jobs["profit"].std()


def test_the_transcript_says_that_there_is_no_redo(cli, tmp_path):
    (tmp_path / "runs.csv").write_text("task,bidder,passed,cost_usd,days,forecast_chance\na,x,no,1,1,1\nb,y,no,1,1,1\n")
    said = cli("play", "--set", f"outcomes={tmp_path / 'runs.csv'}").out
    assert "so no redo" in said and "failed too" not in said


@pytest.mark.parametrize("fields", [{}, {"routing": "direct"}, {"min_bids": 3, "fallback": "round_robin"}])
def test_a_bidder_with_no_run_of_a_task_never_gets_it(fields):
    whole = table(np.ones((10, 3)), cost=np.array([0.1, 1, 1])[:, None])
    outcomes = {name: column[1:] for name, column in whole.items()}  # the cheapest, b0, has no run of t0
    scenario, markets = make_scenario(outcomes=outcomes), played(outcomes, **fields)
    at_t0 = markets["listed"] == scenario.outcomes.grid.tasks.index("t0")
    won = markets["winner"] == scenario.bidder_names.index("b0")
    assert won.any() and not won[at_t0].any() and (markets["winner"] >= 0).all()


def test_costs_under_a_cent_add_up_and_minutes_are_a_tenth_of_a_day():
    jobs = played(table(np.ones((30, 2)), cost=0.003, days=0.002))["jobs"][..., 0]
    assert jobs["cost"].mean() == pytest.approx(0.3, abs=0.02)
    assert (jobs["days"] == 0.1).all() and not jobs["late_days"].any()


def test_a_bidder_is_told_its_forecasts_where_it_has_any():
    outcomes = table(np.ones((6, 2)), forecast_chance=0.35, forecast_cost_usd=0.8)
    outcomes["forecast_chance"][0] = None
    views = {task: views for task, (views, _) in openings(outcomes).items()}
    assert views["t0"]["success_chance"].tolist() == pytest.approx([1, 0.35])
    assert views["t1"]["cost"].tolist() == [0.8, 0.8]


@pytest.mark.parametrize("task", range(0, 30, 6))
def test_changing_a_tasks_outcomes_leaves_its_views_and_its_routing_the_same(task):
    passed, kind = coins(), np.array(["a", "b"] * 15)[:, None, None]
    cost, days = np.random.default_rng(1).uniform(0.8, 1.2, (2, 30, 3, 1))
    before = openings(table(passed, cost, 1.5 * days, kind=kind), routing="auto")
    passed[task], cost[task], days[task] = ~passed[task], 40, 30
    after = openings(table(passed, cost, 1.5 * days, kind=kind), routing="auto")
    same = {
        name for name, (views, first) in after.items() if (views == before[name][0]).all() and first == before[name][1]
    }
    assert f"t{task}" in same and len(same) == 15  # its own half, while the other half learns from it


def test_an_episode_of_half_the_table_tells_nothing_of_any_task_that_it_plays():
    passed = coins()
    before = openings(table(passed), tasks=15)
    played_tasks = [int(name[1:]) for name in before]
    passed[played_tasks] = ~passed[played_tasks]
    after = openings(table(passed), tasks=15)
    assert len(before) == 15 and all((after[name][0] == views).all() for name, (views, _) in before.items())


def test_over_a_whole_table_a_decoder_is_right_little_more_often_than_a_coin():
    """It has seen every task's view, and bets that it passed wherever it is told less than usual."""

    def right(told, passed):
        return np.mean((told < told.mean(0)) == passed)

    halves, all_others = [], []
    for seed in range(40):
        grid = make_scenario(outcomes=table(np.random.default_rng(seed).random((90, 6)) < 0.5)).outcomes.grid
        passed = grid.true.chance
        halves.append(right(grid.told.chance, passed))
        all_others.append(right((passed.sum(0) - passed) / 89, passed))
    assert np.mean(all_others) == 1 and np.mean(halves) < 0.56


def test_a_ledger_and_results_verify_and_resume_without_the_file(cli, tmp_path):
    file, ledger, folder = tmp_path / "runs.csv", tmp_path / "game.jsonl", tmp_path / "results"
    shutil.copy(EXAMPLE, file)
    play, evaluate = ["play", "--ledger", ledger], ["eval", "--episodes", 10, "--out", folder]
    for command in (play, evaluate):
        assert cli(*command, "--set", "tasks=5", "--set", f"outcomes={file}").code == 0
    file.unlink()
    whole = ledger.read_bytes()
    ledger.write_bytes(whole[:-2000])
    (folder / "summary.json").unlink()
    for command, kept in ((play, ledger), (evaluate, folder)):
        assert cli(*command, "--set", "tasks=5", "--resume").code == 0
        assert cli("verify", kept).code == 0
    assert ledger.read_bytes() == whole


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        *(({name: 0.5}, f"{name} cannot be set beside") for name in ("effort_cost", "redo_cost", "days", "cost_bias")),
        *(({name: 0.5}, f"{name} has no effect beside") for name in ("skill", "failure_base", "cost_base")),
        *(({name: 2}, f"{name} cannot be set beside") for name in ("bidders", "parts", "kinds")),
        *(({name: len}, f"{name} cannot be set beside") for name in ("work", "referee")),
        ({"bidders": [{"name": "a"}] * 3}, "profiles cannot be set"),
        ({"tasks": 31}, "outcomes has 30"),
        ({"slots": 1}, "nobody is busy"),
        ({"reward": "expected_profit"}, "use profit with outcomes"),
        ({"scenario": "shading"}, "tests a skill"),
        ({"outcomes": table(coins(), budget_usd=5), "budget": 6}, "budget cannot be set"),
        ({"outcomes": table(coins(), deadline_days=5), "deadline": 6}, "deadline has no effect"),
        ({"outcomes": table(coins(), budget_usd=[[5], [6], [5]])}, "task 't0' has the budget_usd 5.0 and 6.0"),
        ({"outcomes": table(coins()) | {"budget_usd": [5] + [None] * 89}}, "has no budget_usd"),
        ({"outcomes": table(coins()) | {"days": [1]}}, "days has 1 values for 90 runs"),
        ({"outcomes": table(coins(1))}, "it has 1 task"),
        ({"outcomes": table(coins(), cost=-1)}, r"cost_usd\[0\] = -1"),
        ({"outcomes": "missing.csv"}, "cannot read missing.csv"),
    ],
)
def test_what_the_table_contradicts_or_makes_idle_is_refused_by_name(fields, complaint):
    with pytest.raises(InputError, match=complaint):
        make_scenario(**{"outcomes": table(coins())} | fields)


def test_a_file_of_too_many_runs_is_refused_before_its_cells_are_read(tmp_path):
    (tmp_path / "runs.csv").write_text("task,bidder,passed,cost_usd,days\n" + "t,b,perhaps,1,1\n" * 50_001)
    with pytest.raises(InputError, match="over the limit of 50,000 rows"):
        make_scenario(outcomes=tmp_path / "runs.csv")


def test_a_sweep_cannot_vary_the_table():
    with pytest.raises(InputError, match="outcomes cannot be varied"):
        bidarena.sweep({"outcomes": [str(EXAMPLE)]})
