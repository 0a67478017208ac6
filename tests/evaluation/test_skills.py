import json
import re

import numpy as np
import pytest
from evaluation_bidders import write_bot, write_network
from llm_stub import Stub

import bidarena
from bidarena.envs.scenarios.fields import SKILLS
from bidarena.evaluation.skills import REMOTE_EPISODES
from bidarena.evaluation.statistics import MIN_EPISODES
from bidarena.evaluation.stored.verify import verify_folder
from bidarena.policies.skills import bargaining
from bidarena.web.choices import Choices

TWO = ["reading_rivals", "bargaining"]  # the first has a bound


@pytest.fixture(scope="module")
def result():
    return bidarena.skills(["zero", "floor", "reference"], TWO, {"reading_rivals": 60, "bargaining": 90})


def test_the_floor_scores_exactly_0_and_the_reference_exactly_1_in_every_skill():
    lines = bidarena.skills(["floor", "reference"], episodes=400)["policies"]
    for score, line in enumerate(lines):
        assert list(line["skills"]) == list(SKILLS)
        for found in [line, *line["skills"].values()]:
            assert found["score"] == {"mean": score, "low": score, "high": score}


def test_a_score_places_that_evaluations_profit_between_its_floor_and_reference(result):
    zero = result["policies"][0]
    for name, own in zero["skills"].items():
        lines = bidarena.evaluate("zero", name, episodes=result["skills"][name]["episodes"])["policies"]
        profit = {line["name"]: line["profit"]["mean"] for line in lines if line["baseline"] or line["name"] == "zero"}
        assert [own["profit"]["mean"], own["floor"], own["reference"]] == [
            profit[each] for each in ("zero", "floor", "reference")
        ]
        gap = profit["reference"] - profit["floor"]
        assert own["score"]["mean"] == pytest.approx((profit["zero"] - profit["floor"]) / gap)
        assert own["score"]["low"] < own["score"]["mean"] < own["score"]["high"]
    assert zero["score"]["mean"] == pytest.approx(np.mean([own["score"]["mean"] for own in zero["skills"].values()]))


def test_only_a_skill_with_a_hidden_truth_has_a_bound(result):
    assert result["skills"]["reading_rivals"]["bound_score"]["low"] > 1
    assert result["skills"]["bargaining"]["bound"] is None


def test_the_tables_and_the_page_hold_the_scores(result, tmp_path):
    scores = bidarena.tables(result)["scores"]
    assert list(scores.index) == [*TWO, "overall"]
    assert scores.loc["overall", "zero high"] == result["policies"][0]["score"]["high"]
    assert scores.loc["reading_rivals", "(bound)"] == result["skills"]["reading_rivals"]["bound_score"]["mean"]
    page = bidarena.report(result, tmp_path / "page.html").read_text()
    assert "Skill profile" in page and re.search(
        r"reference scores 1.00 .* leads \w+ by .* \(a real difference\)", page
    )


def test_a_small_sample_gets_no_interval_and_says_why(cli):
    out = cli("skills", "zero", "--only", "reading_rivals", "--episodes", MIN_EPISODES - 1).out
    assert re.search(r"zero scores \S+ ± \? in reading_rivals", out) and "raise --episodes" in out


def test_every_kind_of_policy_is_stored_resumed_and_verified(cli, tmp_path):
    bot, out = write_bot(tmp_path), tmp_path / "run"
    for seed in (0, 1):
        (tmp_path / f"seeds/seed_{seed}").mkdir(parents=True)
        write_network(tmp_path / f"seeds/seed_{seed}/policy.npz", seed)
    command = ["skills", "expert", tmp_path / "seeds", f"{bot}:Moody", "--only", ",".join(TWO), "--episodes", 12]
    first = json.loads(cli(*command, "--out", out, "--json").out)
    assert [len(line["members"]) for line in first["policies"]] == [1, 1, 2]
    for file in [out / "summary.json", *sorted((out / "rows").iterdir())[::2]]:
        file.unlink()
    assert json.loads(cli(*command, "--out", out, "--resume", "--json").out) == first
    assert cli("verify", out, "--policy", f"{bot}:Moody").code == 0
    assert cli("report", out, "--out", tmp_path / "page.html").code == 0
    assert "another run" in cli(*command[:4], "--only", TWO[0], "--episodes", 12, "--out", out, "--resume").err
    first["policies"][0]["skills"]["bargaining"]["floor"] += 0.01
    (out / "summary.json").write_text(json.dumps(first))
    assert cli("verify", out, "--policy", f"{bot}:Moody").code == 1


def test_a_run_does_not_verify_once_any_of_its_skills_has_a_new_version(tmp_path, monkeypatch):
    bidarena.skills("zero", TWO, 3, out=tmp_path / "run")
    monkeypatch.setattr(bargaining, "SKILL", bargaining.SKILL._replace(version=1000))
    assert any("hash" in fault for fault in verify_folder(tmp_path / "run")["faults"])


def test_batched_and_observing_functions_score_as_the_policies_that_they_copy():
    def margin(view):
        return bidarena.Bid(price=np.minimum(view.break_even * 1.5, view.reserve))

    zeros = bidarena.on_observations(lambda observations: np.zeros((len(observations), 5)))
    lines = bidarena.skills([lambda view: margin(view), bidarena.batched(margin), "zero", zeros], TWO, 12)["policies"]
    assert lines[0]["skills"] == lines[1]["skills"] != lines[2]["skills"] == lines[3]["skills"]


def test_workers_and_the_order_of_skills_change_nothing(result):
    counts = {name: scale["episodes"] for name, scale in result["skills"].items()}
    assert bidarena.skills(["zero", "floor", "reference"], TWO[::-1], counts, workers=2, chunk=25) == result


def test_an_llm_run_says_its_cost_and_verifies_without_the_server(cli, tmp_path):
    with Stub() as stub:
        ran = cli("skills", stub.spec, "--only", ",".join(TWO), "--episodes", 1, "--out", tmp_path / "run")
    decisions, tokens = (
        int(re.search(rf"([\d,]+) {of}", ran.err)[1].replace(",", "")) for of in ("decisions", "tokens")
    )
    assert f"at most {2 * decisions} calls" in ran.err and decisions / 2 < len(stub.prompts) <= decisions
    assert tokens * 3.5 / decisions == pytest.approx(np.mean([len(each) for each in stub.prompts]), rel=0.3)
    assert f"{len(stub.prompts)} calls" in ran.out
    assert cli("verify", tmp_path / "run").code == 0


def test_an_llm_gets_few_decisions_and_yet_enough_episodes_for_an_interval():
    assert sum(count * bidarena.make_scenario(name).episode_steps for name, count in REMOTE_EPISODES.items()) < 7000
    assert bidarena.skills("zero", episodes=REMOTE_EPISODES)["policies"][0]["score"]["low"] is not None
    silent = bidarena.LLMPolicy(lambda prompt: '{"note": "", "bid": null}')
    assert bidarena.skills(silent, "bargaining")["episodes"] == REMOTE_EPISODES["bargaining"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"only": "shadng"}, "shading"),
        ({"only": ""}, "skill"),
        ({"bidders": 3}, "bidders cannot change"),
        ({"episodes": 0}, "episodes"),
        ({"only": "bargaining", "episodes": {"shading": 5}}, "skill in episodes"),
    ],
)
def test_bad_requests_are_refused_by_name(asked, message):
    with pytest.raises(bidarena.InputError, match=message):
        bidarena.skills("zero", **asked)


def test_an_evaluation_and_a_game_keep_the_first_policy_at_the_scenarios_own_seat():
    profiles = [{"cost": 100}, {"cost": 900}]
    request = {"scenario": "sealed_bid", "against": "truthful", "baselines": [], "episodes": 4, "profiles": profiles}
    wins = [bidarena.evaluate("truthful", own_seat=seat, **request)["policies"][0]["win_rate"] for seat in (0, 1, -1)]
    assert wins == [1, 0, 0.5]
    assert bidarena.play("sealed_bid", "zero,truthful", bidders=2, own_seat=1).policies == ["truthful", "zero"]


def test_two_policies_that_never_bid_in_one_skill_can_still_be_compared():
    def never(view):
        return None

    def only_bargains(view):
        return bidarena.Bid(price=(view.budget + view.cost) / 2) if view.opening and view.rounds_left else None

    (lead,) = bidarena.skills([never, only_bargains], TWO, 60)["differences"]
    assert (lead["first"], lead["verdict"]) == ("only_bargains", "better")


def test_the_list_names_the_skills_and_the_web_app_offers_a_floor_only_in_one(cli):
    assert list(json.loads(cli("list", "--json").out)["skills"]) == list(SKILLS)
    plain, skilled = (Choices(bidarena.make_scenario(name), (), ()).policies for name in ("market", "bargaining"))
    assert "zero" in plain and skilled.keys() - plain.keys() == {"floor", "reference"}
