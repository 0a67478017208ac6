"""What an earlier release stored opens, verifies, resumes and reports. The files are in tests/fixtures."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from places import V1

import bidarena
from bidarena.base.user_code.loading import load_code
from bidarena.envs import scenario
from bidarena.envs.ledger import read_stories, verify_ledger
from bidarena.policies import lookup
from bidarena.policies.learned.network import load_network

RESULTS = sorted(path.name for path in (V1 / "results").iterdir())
LEDGERS = sorted(path.stem for path in (V1 / "ledgers").iterdir())
CODE = {"eval": ["--policy", "bot.py:bid"], "own_scorer": ["--scorer", "bot.py:scorer"]}

# The calls that wrote them, less whatever is refused today
EVALUATIONS = {
    "eval": lambda **run: bidarena.evaluate("policy.npz,bot.py:bid", episodes=20, tasks=3, baselines="expert", **run),
    "own_scorer": lambda **run: bidarena.evaluate(
        "markup", episodes=6, tasks=2, baselines=[], scorer=load_code("bot.py:scorer"), **run
    ),
    "other_costs": lambda **run: bidarena.evaluate(
        "equilibrium", "sealed_bid", episodes=20, cost_spread=0.3, baselines="truthful", **run
    ),
    "tournament": lambda **run: bidarena.tournament(
        "expert", groups={"cheap": "markup:margin=0.1,markup:margin=0.2"}, episodes=10, tasks=3, **run
    ),
    "suite": lambda **run: bidarena.suite(episodes=3, **run),
    "sweep": lambda **run: bidarena.sweep({"scorer": ["market", "lowest_price"]}, episodes=20, tasks=3, **run),
    "ignored_fields": lambda **run: bidarena.sweep(
        {"cost_base": [0.1, 0.9]}, scenario="taskbounty", episodes=4, scorer="contract_net", **run
    ),
}
GAMES = {
    "market": lambda **run: bidarena.play("market", "expert,policy.npz,bot.py:bid", seed=1, tasks=3, **run),
    "no_award": lambda **run: bidarena.play(seed=2, tasks=4, reserve=0.3, rounds=0, **run),
    "agora": lambda **run: bidarena.play("agora", "expert", seed=3, tasks=4, min_bids=5, **run),
    "own_scorer": lambda **run: bidarena.play(
        "market", "follower", seed=4, tasks=2, scorer=load_code("bot.py:scorer"), **run
    ),
    "other_costs": lambda **run: bidarena.play("sealed_bid", seed=5, cost_spread=0.3, **run),
}
SMALL = {"steps": 4000, "tasks": 3, "hyperparameters": {"net_arch": [8], "envs": 16, "batch_size": 64}}
TRAININGS = {"finished": {}, "stopped": {"against": "standard,bot.py:bid"}, "league": {"mode": "league"}}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(V1, tmp_path / "v1"))


def stored(name, file="summary.json"):
    return json.loads((V1 / "results" / name / file).read_text())


def interrupt(name):
    Path("results", name, "summary.json").unlink()
    for file in sorted(Path("results", name, "rows").iterdir())[1::2]:
        file.unlink()
    return Path("results", name)


def edit_the_bot():
    Path("bot.py").write_text(Path("bot.py").read_text().replace("0.2", "0.3"))


def test_each_newer_field_says_what_older_files_were_played_with():
    assert (
        scenario.Scenario().to_dict().keys() - stored("eval", "manifest.json")["scenario"].keys()
        == scenario.BEFORE.keys()
    )


@pytest.mark.parametrize("name", RESULTS)
def test_results_verify_and_report(cli, name):
    ran = cli("verify", f"results/{name}", *CODE.get(name, []), "--json")
    assert (ran.code, json.loads(ran.out)["faults"], json.loads(ran.out)["digest"]) == (0, [], stored(name)["digest"])
    assert cli("report", f"results/{name}").code == 0


def test_a_figure_that_is_now_worked_out_another_way_is_a_note_and_any_other_a_fault(cli):
    ran = cli("verify", "results/other_costs")
    assert (ran.code, "Student's" in ran.out, "surplus" in ran.out) == (0, True, True)
    summary = stored("other_costs")
    summary["policies"][0]["client"]["surplus"]["mean"] += 0.01
    Path("results/other_costs/summary.json").write_text(json.dumps(summary))
    assert cli("verify", "results/other_costs").code == 1


def test_older_results_verify_with_other_line_ends_and_not_with_another_bot(cli):
    Path("moved.py").write_bytes(Path("bot.py").read_bytes().replace(b"\n", b"\r\n"))
    assert cli("verify", "results/eval", "--policy", "moved.py:bid").code == 0
    edit_the_bot()
    assert cli("verify", "results/eval", "--policy", "bot.py:bid").code == 1


@pytest.mark.parametrize("name", EVALUATIONS)
def test_results_resume_to_the_same_digest_and_then_verify(cli, name):
    result = EVALUATIONS[name](out=interrupt(name), resume=True)
    assert (result["digest"], result["manifest"]) == (stored(name)["digest"], stored(name, "manifest.json"))
    assert cli("verify", f"results/{name}", *CODE.get(name, [])).code == 0


def test_older_files_refuse_to_resume_with_another_bot_or_a_newer_field():
    with pytest.raises(bidarena.InputError, match="day_cost was 0"):
        EVALUATIONS["eval"](out="results/eval", resume=True, day_cost=0.5)
    edit_the_bot()
    with pytest.raises(bidarena.InputError, match="hash was"):
        EVALUATIONS["eval"](out="results/eval", resume=True)
    with pytest.raises(bidarena.InputError, match="has changed"):
        GAMES["market"](ledger="ledgers/market.jsonl", resume=True)
    with pytest.raises(bidarena.InputError, match="fingerprints"):
        bidarena.train("trained/stopped", resume=True, **SMALL, **TRAININGS["stopped"])


@pytest.mark.parametrize("name", LEDGERS)
def test_ledgers_verify_replay_and_report(cli, name):
    for command in (["verify", *CODE["own_scorer"] * (name == "own_scorer")], ["replay"], ["report"]):
        assert cli(*command, f"ledgers/{name}.jsonl").code == 0


def test_an_older_ledgers_task_with_no_award_is_read_as_no_fallback():
    (story,) = read_stories("ledgers/no_award.jsonl")
    assert (story.end.awards, story.end.fallbacks, story.tasks[0].award.fallback) == (0, 0, None)


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("share", [0.6, 0.99])
def test_a_cut_ledger_resumes_to_the_bytes_that_its_release_wrote(name, share):
    file = Path(f"ledgers/{name}.jsonl")
    whole = file.read_bytes()
    file.write_bytes(whole[: int(share * len(whole))])
    story = GAMES[name](ledger=file, resume=True)
    assert file.read_bytes() == whole
    assert story.end.bidders == read_stories(file)[0].end.bidders


def test_a_wrappers_ledger_goes_on_with_newer_episodes():
    first_seeds = [story.episode.seed for story in read_stories("ledgers/wrapper.jsonl")]
    env = bidarena.LedgerWrapper(bidarena.parallel_env(tasks=1, bidders=2), "ledgers/wrapper.jsonl", resume=True)
    for seed, steps in ((0, 3), (None, 1), (7, 3), (8, 3)):
        env.reset(seed=seed)
        for _ in range(steps):
            env.step(dict.fromkeys(env.agents, (0, 0, 0, 0, 0)))
    env.close()
    assert verify_ledger("ledgers/wrapper.jsonl")[::2] == (True, 4, None) and first_seeds == [0, 0, 7]


@pytest.mark.parametrize("name", TRAININGS)
def test_runs_resume_report_and_play(cli, name):
    before = json.loads(Path("trained", name, "run.json").read_text())["curve"]
    (run,) = bidarena.train(f"trained/{name}", resume=True, **SMALL, **TRAININGS[name])["runs"]
    assert run["finished"] and run["curve"][: len(before)] == before and run["curve"][-1]["steps"] >= 4000
    assert bidarena.train(f"trained/{name}", resume=True, **SMALL, **TRAININGS[name])["runs"] == [run]
    assert cli("report", f"trained/{name}").code == cli("eval", f"trained/{name}", "--episodes", 3).code == 0


def test_a_policy_gathers_its_features_by_name():
    whole, observations = load_network("policy.npz"), bidarena.BatchMarket(markets=9).reset(0)
    used = np.flatnonzero(whole.scale)[::-1]
    assert 0 < len(used) < len(whole.features)
    fewer = load_network("policy.npz")
    fewer.features, fewer.mean, fewer.scale = [whole.features[at] for at in used], whole.mean[used], whole.scale[used]
    fewer.weights[0] = whole.weights[0][used]
    fewer.save("fewer.npz")
    assert np.allclose(load_network("fewer.npz").predict(observations), whole.predict(observations), atol=1e-6)


def test_what_the_first_champion_played_verifies_and_resumes_with_it(cli, monkeypatch):
    def runs(**options):
        return (
            bidarena.evaluate("champion", episodes=20, tasks=3, baselines=[], out="results/old", **options)["digest"],
            bidarena.play("market", "champion,expert,champion", tasks=3, ledger="old.jsonl", **options).end,
            bidarena.train("trained/old", against="champion", imitate="champion", **SMALL, **options),
        )

    shutil.copy(lookup.NETWORK_FOLDER / "specialist.npz", "champion.npz")
    with monkeypatch.context() as then:
        then.setattr(lookup, "NETWORK_FOLDER", Path())
        before = runs()
    assert cli("verify", "results/old").code == cli("verify", "old.jsonl").code == 0
    interrupt("old"), Path("old.jsonl").write_bytes(Path("old.jsonl").read_bytes()[:-2000])
    assert runs(resume=True) == before
    assert bidarena.evaluate("champion", episodes=20, tasks=3, baselines=[])["digest"] != before[0]
