import json
import shutil

import numpy as np
import pytest
from llm_stub import Stub
from places import V1

import bidarena
from bidarena.evaluation import suite
from bidarena.evaluation.running.episodes import play_rows, profits
from bidarena.evaluation.suite_cases import (
    CASES,
    CHALLENGERS,
    best_replies,
    own_policies,
    stored_policy,
)
from bidarena.policies.lookup import NETWORK_FOLDER

FROZEN = {
    1: json.loads((V1 / "suite.json").read_text()),
    2: {
        "version": 2,
        "episodes": 5000,
        "digest_of_20": "1d772034e6968f73ed238f6bd2e4b64ebfcc3825ee44c36cf90198a922074087",
    },
}
POLICY = "follower:margin=0.3"


def frozen(**options):
    result = bidarena.suite(episodes=20, **options)
    return {"version": result["suite"]["version"], "episodes": suite.EPISODES, "digest_of_20": result["digest"]}


@pytest.fixture(scope="module")
def result():
    return bidarena.suite(POLICY, episodes=50)


def case_of(result, name):
    return next(case for case in result["cases"] if case["name"] == name)


@pytest.mark.parametrize("version", CASES)
def test_each_version_is_frozen(version):
    assert frozen(version=version) == FROZEN[version], "a change to what the suite measures needs a new version"


def test_a_new_champion_does_not_change_the_suite(monkeypatch, tmp_path):
    before = bidarena.make_policy("champion").fingerprint()
    shutil.copy(NETWORK_FOLDER / "specialist.npz", tmp_path), shutil.copy(V1 / "policy.npz", tmp_path / "champion.npz")
    monkeypatch.setattr("bidarena.policies.lookup.NETWORK_FOLDER", tmp_path)
    assert bidarena.make_policy("champion").fingerprint() != before and frozen() == FROZEN[2]


def test_version_1_gives_the_mean_profit_of_cases_that_all_differ():
    result = bidarena.suite(POLICY, episodes=50, version=1)
    means = [case["policies"][0]["profit"]["mean"] for case in result["cases"]]
    assert len(set(means)) == 6 and "score" not in result["policies"][0]
    assert result["policies"][0]["profit"]["mean"] == pytest.approx(np.mean(means))


def test_the_score_is_the_mean_share_of_the_best_replies_profits(result):
    line, cases = result["policies"][0], result["cases"]
    shares = {case["name"]: case["policies"][0]["profit"]["mean"] / case["best_reply"]["profit"] for case in cases}
    assert {name: score["mean"] for name, score in line["scores"].items()} == pytest.approx(shares)
    assert len(set(shares.values())) == 9 and line["worst_case"] == min(shares, key=shares.get)
    assert line["score"]["mean"] == pytest.approx(np.mean(list(shares.values())))
    best = max(each["score"]["mean"] for each in result["policies"] if each["baseline"])
    assert line["vs_best_baseline"]["mean"] == pytest.approx(line["score"]["mean"] - best)


@pytest.mark.parametrize("name", CASES[2])
def test_a_best_reply_earns_the_profit_that_scores_1(name):
    case, reply = CASES[2][name], best_replies()[name]
    policy, opponents = stored_policy(reply["policy"], "reply"), own_policies(case.against, name)
    rows = play_rows(case.rules(), policy, opponents, np.arange(suite.EPISODES), suite.SEED, suite.STREAM)
    assert profits(rows, case.rules()).mean() == pytest.approx(reply["profit"], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("soft", {}),
        ("learned", {"against": "specialist"}),
        ("uncertain", {"scenario": "uncertain_market"}),
        ("crowded", {"against": own_policies(CASES[2]["crowded"].against, "crowded"), "bidders": 10}),
    ],
)
def test_a_case_is_that_evaluation_on_the_suites_own_stream(result, name, options):
    request = {"policies": POLICY, "episodes": 50, "baselines": [], **options}
    profit = case_of(result, name)["policies"][0]["profit"]
    assert profit == bidarena.evaluate(stream="suite", **request)["policies"][0]["profit"]
    assert profit != bidarena.evaluate(**request)["policies"][0]["profit"]


def test_a_tuned_baseline_is_the_built_in_script_until_the_rules_shift():
    result = bidarena.suite("expert", episodes=300)
    soft, shifted = (
        {line["name"]: line["profit"] for line in case_of(result, name)["policies"]} for name in ("soft", "speed_first")
    )
    assert soft["tuned_expert"] == soft["expert"] and shifted["tuned_expert"]["mean"] > shifted["expert"]["high"]


def test_a_policy_concedes_what_the_best_challenger_gains_among_its_copies(result):
    found = bidarena.evaluate(POLICY, against=POLICY, baselines=own_policies(CHALLENGERS), episodes=50, stream="suite")
    own, among = found["policies"][0], result["policies"][0]["among_copies"]
    assert (among["profit"], among["challenger"]) == (own["profit"], found["best_baseline"])
    lead = own["vs_best_baseline"]
    assert among["concedes"] == {"mean": -lead["mean"], "low": -lead["high"], "high": -lead["low"]}


def test_the_specialist_concedes_far_more_than_the_equilibrium(result):
    concedes = {line["name"]: line["among_copies"]["concedes"]["mean"] for line in result["policies"]}
    assert concedes["specialist"] > concedes["tuned_keen"] + 0.3


def test_a_group_scores_the_mean_of_its_seeds_and_verifies(cli, tmp_path):
    seeds = ["markup:margin=0.1", "markup:margin=0.2"]
    first, second, both = bidarena.suite(seeds, 3, groups={"both": seeds}, out=tmp_path)["policies"][:3]
    assert both["score"]["mean"] == pytest.approx((first["score"]["mean"] + second["score"]["mean"]) / 2)
    assert cli("verify", tmp_path).code == 0


def test_a_language_model_is_not_asked_to_play_its_own_copies():
    with Stub() as stub:
        result = bidarena.suite(stub.spec, episodes=1)
    assert [line["among_copies"] is None for line in result["policies"]] == [True, False, False, False, False]
    assert np.isnan(bidarena.tables(result)["leaderboard"].loc[stub.spec, "concedes"])


@pytest.mark.parametrize("version", CASES)
def test_a_run_resumes_and_verifies_as_its_own_version(cli, tmp_path, version):
    first = json.loads(cli("suite", "--version", version, "--episodes", 2, "--out", tmp_path, "--json").out)
    shutil.rmtree(tmp_path / "rows")
    assert bidarena.suite(episodes=2, out=tmp_path, resume=True) == first
    assert first["suite"]["version"] == version and cli("verify", tmp_path).code == 0
    with pytest.raises(bidarena.InputError, match="holds another run"):
        bidarena.suite(episodes=2, version=3 - version, out=tmp_path, resume=True)


def test_only_the_default_episodes_and_seed_are_standard(cli, monkeypatch):
    monkeypatch.setattr(suite, "EPISODES", 5)
    assert json.loads(cli("suite", "--json").out)["suite"] == {"version": 2, "standard": True}
    assert "not the standard" in cli("suite", "expert", "--seed", 1, "--why").out
    assert not bidarena.suite(episodes=6)["suite"]["standard"]


@pytest.mark.parametrize("key", ["bidders", "Bidders", "weights.price", "scenario"])
def test_its_rules_cannot_be_overridden(key):
    with pytest.raises(bidarena.InputError, match="frozen"):
        bidarena.suite(**{key: 3})


@pytest.mark.parametrize("version", [0, 3, "newest"])
def test_an_unknown_version_is_refused(version):
    with pytest.raises(bidarena.InputError, match="version"):
        bidarena.suite(version=version)
