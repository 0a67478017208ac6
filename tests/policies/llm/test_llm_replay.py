"""Stored replies outlive the wording of their prompts, and go only to the policy that gave them."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from llm_games import in_empty_folder  # noqa: F401
from llm_stub import Stub, sensible
from places import V1

import bidarena
from bidarena import InputError, LLMPolicy, make_policy
from bidarena.evaluation.stored.verify import verify_folder
from bidarena.policies.llm import occasions, older
from bidarena.policies.llm.options import digest, same_name
from bidarena.policies.llm.policy import from_record
from bidarena.policies.llm.prompt import Prompter
from bidarena.policies.llm.text_seats import Decision

SWEEP = {"vary": {"reward": ["profit", "win"], "payment": ["first_price", "second_score"]}, "scenario": "sealed_bid"}


@pytest.fixture
def reword(monkeypatch):
    """Once it is called, no first prompt and no retry has a word or a figure of its own left."""
    take_reply = Decision.take_reply

    def hear_anew(decision, reply):
        take_reply(decision, reply)
        decision.prompt = decision.prompt and "Again."

    def apply():
        monkeypatch.setattr(Prompter, "prompt", lambda *_: "Bid.")
        monkeypatch.setattr(Decision, "take_reply", hear_anew)

    return apply


def never(prompt):
    raise AssertionError("a reply was paid for twice")


def bidding(price):
    return lambda prompt: json.dumps({"bid": {"price": price}})


def restless():
    """It never bids the same twice, and every third reply is invalid."""
    numbers = itertools.count()
    return lambda prompt: bidding(300 + number)(prompt) if (number := next(numbers)) % 3 else "?"


def script(function=never, name="llm", **options):
    return LLMPolicy(function, model="script", name=name, **options)


def stored_digest(folder):
    return json.loads(Path(folder, "summary.json").read_text())["digest"]


@pytest.mark.parametrize("reworded", [False, True])
@pytest.mark.parametrize(
    "name", ["results/llm", "results/llm_tournament", "llm/personas", "llm/template", "llm/sweep", "llm/timeout"]
)
def test_version_1_results_replay(name, reworded, reword):
    if reworded:
        reword()
    assert verify_folder(V1 / name)["digest"] == stored_digest(V1 / name)


def test_version_1_replies_are_not_paid_for_again_and_the_rest_join_them(reword):
    def play(policy):
        return bidarena.sweep(policies=policy, episodes=4, bidders=2, **SWEEP)["digest"]

    reword()
    (file,) = shutil.copytree(V1 / "llm/sweep_stopped", Path("run")).glob("replies/*.jsonl")
    lines = [json.loads(line) for line in file.read_text().splitlines()[1:]]
    whole = LLMPolicy(bidding(400), model="script", name="llm")
    whole.record_to(Path("run"))
    assert play(whole) == play(from_record("llm", "run"))
    first_tries = [line for line in lines if "last try" not in line["prompt"]]
    assert len(file.read_text().splitlines()) - 1 - len(lines) == 16 - len(first_tries) < 16


@pytest.mark.parametrize("kept", [slice(0), slice(1), slice(2), slice(3), slice(1, None, 2)])
def test_a_version_1_sweep_resumes_from_any_cell_with_no_call(kept, reword):
    reword()
    files = sorted(shutil.copytree(V1 / "llm/sweep", Path("run")).glob("rows/*"))
    for file in set(files) - set(files[kept]):
        file.unlink()
    result = bidarena.sweep(policies=script(), episodes=3, bidders=2, out="run", resume=True, **SWEEP)
    assert result["digest"] == stored_digest(V1 / "llm/sweep") and verify_folder("run")["verified"]


def test_a_stopped_version_1_sweep_goes_on_and_verifies(reword):
    reword()
    shutil.copytree(V1 / "llm/sweep_stopped", "run")
    bidarena.sweep(policies=script(restless()), episodes=4, bidders=2, out="run", resume=True, **SWEEP)
    assert verify_folder("run")["verified"]


def test_version_1_runs_resume_with_other_options_than_their_names_hold(cli):
    shutil.copytree(V1 / "llm", ".", dirs_exist_ok=True)
    name = json.loads(Path("timeout/manifest.json").read_text())["entrants"][0]
    next(Path("timeout/rows").iterdir()).unlink()
    spec = name.replace("timeout=1,", "max_calls=0,")
    result = bidarena.evaluate(spec, "sealed_bid", episodes=3, baselines=[], out="timeout", resume=True)
    assert (result["digest"], result["policies"][0]["tallies"]["timeout"]) == (stored_digest(V1 / "llm/timeout"), 1)
    bidarena.play("sealed_bid", "llm:function=model.py:reply,max_calls=3", ledger="stopped.jsonl", resume=True)
    assert cli("verify", "timeout").code == cli("verify", "stopped.jsonl").code == 0


def test_a_version_1_folder_refuses_another_prompt_under_the_same_name():
    shutil.copytree(V1 / "llm/sweep", "run")
    for other in (script(persona="Bold."), script(temperature=1)):
        with pytest.raises(InputError, match="another model or prompt"):
            other.record_to(Path("run"))


def test_a_version_1_function_is_known_by_its_file():
    shutil.copytree(V1 / "llm/function", "run")
    shutil.copy(V1 / "llm/model.py", "model.py")
    policy = make_policy("llm:function=model.py:reply,max_calls=0")
    policy.record_to(Path("run"))
    assert bidarena.evaluate(policy, "sealed_bid", episodes=2, baselines=[])["digest"] == stored_digest("run")
    Path("model.py").write_text(Path("model.py").read_text().replace("400", "500"))
    with pytest.raises(InputError, match="another model or prompt"):
        make_policy("llm:function=model.py:reply").record_to(Path("run"))


def test_finding_version_1_replies_takes_work_in_step_with_their_number(monkeypatch, reword):
    bidarena.evaluate(script(restless()), "sealed_bid", episodes=300, baselines=[], out="run")
    (file,) = Path("run/replies").glob("*.jsonl")
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    file.write_text("".join(json.dumps(line | {"occasion": ""} if "key" in line else line) + "\n" for line in lines))
    reword()
    tried = []
    monkeypatch.setattr(older, "digest", lambda *values: tried.append(1) or digest(*values))
    again = bidarena.evaluate(from_record("llm", "run"), "sealed_bid", episodes=300, baselines=[])
    assert again["digest"] == stored_digest("run") and len(lines) <= len(tried) < 3 * len(lines)


@pytest.mark.parametrize("version", [1, 2])
def test_a_shared_record_gives_replies_to_other_words_only_to_a_run_that_may_not_call(version, reword):
    def play(*given, **options):
        policy = script(*given, record="kept.jsonl", **options)
        return bidarena.evaluate(policy, "sealed_bid", episodes=3, baselines=[])["digest"]

    if version == 1:
        shutil.copy(V1 / "replies.jsonl", "kept.jsonl")
    first = play(restless()) if version == 2 else play(max_calls=0)
    reword()
    assert play(max_calls=0) == first
    with pytest.raises(InputError, match="max_calls=0"):
        play(max_calls=0, persona="Bold.")
    assert first != play(bidding(1)) == play() == play(max_calls=0)


def test_new_results_verify_and_resume_after_a_rewording_and_a_new_feature(reword, monkeypatch):
    request = {"episodes": 3, "bidders": 2, "tasks": 2, "out": "run", **SWEEP}
    first = bidarena.sweep(policies=[script(restless())], **request)
    reword()
    monkeypatch.setattr(occasions, "FEATURES", [*occasions.FEATURES, "newer"])
    assert verify_folder("run")["verified"]
    for file in sorted(Path("run/rows").iterdir())[1::2]:
        file.unlink()
    assert bidarena.sweep(policies=[script()], resume=True, **request) == first


@pytest.mark.parametrize("out", [None, "run"])
@pytest.mark.parametrize("options", [{}, {"model": "m"}, {"record": "kept.jsonl"}, {"model": "m", "name": "same"}])
def test_two_functions_from_one_factory_keep_their_own_rows_and_replies(options, out):
    def profits(policies, **run):
        rows = bidarena.evaluate(policies, "sealed_bid", episodes=10, baselines=[], **run)["policies"]
        return {row["profit"]["mean"] for row in rows}

    alone = {profit for price in (30, 90) for profit in profits(LLMPolicy(bidding(price)))}
    assert profits([LLMPolicy(bidding(price), **options) for price in (30, 90)], out=out) == alone and len(alone) == 2
    assert out is None or verify_folder(out)["verified"]


@pytest.mark.parametrize(
    "command", [("eval", "--episodes", 4, "--out", "run"), ("play", "--ledger", "run", "--policies")]
)
def test_options_that_cannot_change_a_reply_may_change_on_resume(cli, command, monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up")
    with Stub() as stub:
        game = ("--scenario", "sealed_bid")
        assert "max_calls=2" in cli(*command, f"{stub.spec},max_calls=2", *game).err
        assert "run" in cli(*command, f"{stub.spec},temperature=1", *game, "--resume").err and len(stub.bodies) == 2
        others = "max_calls=50,timeout=9,concurrency=2,retries=1,key_env=MY_KEY"
        assert cli(*command, f"{stub.spec},{others}", *game, "--resume").code == 0
    assert len(stub.prompts) == len(set(stub.prompts)) and cli("verify", "run").code == 0


def test_a_version_1_name_is_matched_but_for_those_options_and_a_functions_hash():
    spec, server = "llm:model=m,url=http://127.0.0.1:1/v1", {"model": "m", "url": "http://127.0.0.1:1/v1"}
    now = make_policy(f"{spec},Max_Calls=9,persona=Calm, and kind.").name
    assert same_name(f"{spec}, timeout=5,persona=Calm, and kind.,record=a.jsonl", now)
    assert not same_name(f"{spec},persona=Calm", now)
    assert same_name("llm:sensible#01ab23", LLMPolicy(sensible).name)
    assert not same_name(LLMPolicy(sensible, persona="Calm").name, LLMPolicy(sensible).name)
    assert not same_name(LLMPolicy(**server, persona="Calm").name, LLMPolicy(**server).name)
    assert not same_name("bot.py:bid", "bot.py:other")
