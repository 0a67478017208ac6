import copy
import json
import pickle

import numpy as np
import pytest
from ledgers import moody

import bidarena
from bidarena.base.text import dollars
from bidarena.envs.ledger.events import Recorder
from bidarena.envs.ledger.story import StoryBuilder
from bidarena.envs.ledger.transcript import transcript
from bidarena.envs.scenario import BUILT_IN

HOSTILE = "\x1b[2J\r\nWinner  me [bold]\u202e"


def zeros(env):
    return dict.fromkeys(env.agents, np.zeros(5))


def test_play_shows_the_winner_the_ranked_bids_the_negotiation_the_verdict_and_the_payout(cli):
    out, (task,) = cli("play", "--scenario", "taskbounty").out, bidarena.play("taskbounty").tasks
    assert f"Winner    premium at {dollars(task.award.price)}" in out
    assert f"Profit    {dollars(task.jobs[0].payout.profit)}" in out
    for score in task.ranking:
        assert f"{score.total / 1e12:.4f}" in out
    for offer in task.rounds[2].counteroffers.values():
        assert f"#{offer.rank}  {dollars(offer.price)}" in out
    assert f"{task.jobs[0].verdict.passed} of 4 criteria met" in out


def test_the_command_and_the_function_tell_the_same_story(cli):
    story = bidarena.play("agora", "markup:margin=0.1,effort=0.6,expert", seed=3, tasks=4)
    options = ["--scenario=agora", "--policies=markup:margin=0.1,effort=0.6,expert", "--seed=3", "--set=tasks=4"]
    assert json.loads(cli("play", *options, "--json").out) == json.loads(json.dumps(story.to_dict()))
    assert cli("play", *options).out == transcript(story)
    assert story.policies[:3] == ["markup:margin=0.1,effort=0.6", "expert", "markup:margin=0.1,effort=0.6"]


def test_a_bidders_profit_is_the_reward_that_the_engine_gives_it():
    batch = bidarena.BatchMarket(autoreset=False)
    lineup = bidarena.Lineup(batch, [bidarena.make_policy("standard")])
    batch.start(4)
    rewards = sum(lineup.step()[0] for _ in range(batch.episode_steps))
    profits = [each.profit / 100 / batch.scenario.mean_budget for each in bidarena.play(seed=4).end.bidders]
    assert profits == pytest.approx(rewards, abs=1e-5)


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_a_transcript_fits_80_columns(scenario):
    assert max(map(len, transcript(bidarena.play(scenario, "standard,random")).splitlines())) <= 80


def test_a_large_field_is_cut_to_its_leaders():
    lines = transcript(bidarena.play("sealed_bid", bidders=256)).partition("Closing")[0].splitlines()
    assert len(lines) < 40
    assert lines.count("    and 246 more") == 2


def test_names_titles_and_notes_stay_text(tmp_path):
    listed = {"task_list": [{"title": HOSTILE, "acceptance_criteria": [HOSTILE]}], "profiles": [{"name": HOSTILE}, {}]}
    note = HOSTILE * 9 + "\ud800"
    story = bidarena.play("sealed_bid", lambda view: bidarena.Bid(9, note=note), ledger=tmp_path / "a", **listed)
    assert story.tasks[0].bids[0].note == note
    assert all(line.isprintable() and not line.startswith("Winner") for line in transcript(story).split("\n"))
    assert (tmp_path / "a").read_text("ascii").replace("\n", "").isprintable()


def test_remarks_go_under_each_bid_counteroffer_and_verdict():
    text = transcript(bidarena.play("taskbounty"), lambda story, task, part: [type(part).__name__])
    assert [text.count(f"> {kind}\n") for kind in ("OpeningBid", "Counteroffer", "Verdict")] == [5, 10, 1]


@pytest.mark.parametrize(
    ("body", "cause"), [("1 / 0", "ZeroDivisionError"), ("'cheap'", "not a bid"), ("bidarena.Bid(-1)", "price is -1")]
)
def test_a_policy_that_raises_or_returns_nonsense_stops_the_run_by_name(cli, tmp_path, body, cause):
    (tmp_path / "bot.py").write_text(f"import bidarena\ndef bid(view):\n    print('hi')\n    return {body}\n")
    ran = cli("play", "--policies", f"expert,{tmp_path}/bot.py:bid", "--json", "--ledger", tmp_path / "game.jsonl")
    assert (ran.code, ran.out) == (2, "")
    assert "bot.py:bid" in ran.err
    assert cause in ran.err


def test_a_declared_failure_is_recorded_and_the_auction_goes_on():
    story = bidarena.play("sealed_bid", ["truthful", lambda view: bidarena.NoBid("late", "timeout")], bidders=2)
    absence = story.tasks[0].absences[1]
    assert (absence.type, absence.reason, absence.note, story.tasks[0].award.seat) == ("failure", "timeout", "late", 0)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--policies=exprt"], "expert"),
        (["--set=bidders=2", "--policies=expert,random,markup"], "3 policies for 2 seats"),
        (["--set=budget=-1"], "budget"),
        ([f"--seed={2**129}"], "seed"),
    ],
)
def test_bad_input_is_named_and_makes_no_ledger(cli, tmp_path, options, named):
    ran = cli("play", *options, "--ledger", tmp_path / "game.jsonl")
    assert (ran.code, ran.out, list(tmp_path.iterdir())) == (2, "", [])
    assert named in ran.err


def test_a_ledger_that_cannot_be_opened_is_named(cli, tmp_path):
    assert "--ledger FILE" in cli("play", "--resume").err
    assert "No such file" in cli("play", "--ledger", tmp_path / "missing" / "game.jsonl").err
    assert "directory" in cli("play", "--ledger", tmp_path).err
    assert "No such file" in cli("replay", tmp_path / "missing").err


def test_a_teller_hears_each_task_and_need_not_keep_them():
    heard = []
    story = bidarena.play("market", moody, teller=StoryBuilder(lambda story, task: heard.append(task), keep=1))
    assert heard == bidarena.play("market", moody).tasks
    assert story.tasks == heard[-1:]


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_human_rendering_prints_the_transcript_once(scenario, capsys):
    env = bidarena.parallel_env(scenario, tasks=5, render_mode="human")
    for _ in range(2):
        teller = StoryBuilder()
        Recorder(env.batch, teller.add)
        env.reset(seed=0)
        while env.agents:
            env.step(zeros(env))
            assert env.render() is None
        assert capsys.readouterr().out == transcript(teller.story)


def test_ansi_rendering_is_bounded_and_goes_on_alike_in_a_copy():
    env = bidarena.parallel_env(tasks=20, render_mode="ansi")
    with pytest.raises(bidarena.InputError, match="reset"):
        env.render()
    env.reset(seed=0)
    for _ in range(31):
        env.step(zeros(env))
    frames = []
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        for _ in range(2):
            each.step(zeros(each))
        frames.append(each.render())
    assert len(set(frames)) == 1
    assert [line for line in frames[0].splitlines() if line.startswith("Task")] == ["Task 11 of 20", "Task 12 of 20"]
    assert len(env.renderer.builder.story.tasks) == 2
