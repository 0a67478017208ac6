"""Results that hooks took part in."""

import re

import numpy as np
import pytest

import bidarena
from bidarena import Delivery, InputError, batched
from bidarena.evaluation import adaptation
from bidarena.evaluation.stored.verify import verify_folder


def soft(bid):
    return bid.price


@batched
def hard(bids):
    return bids.lowest_price


def test_real_work_is_run_once_across_a_failure_a_resume_and_verify(tmp_path):
    jobs, stop_at = [], [25]

    def agent(job):
        if len(jobs) == stop_at[0]:
            raise TimeoutError
        jobs.append(job)
        return Delivery(passed=bool(np.random.default_rng().random() < 0.7))

    request = {"baselines": ["markup"], "episodes": 3, "work": agent, "out": tmp_path / "out"}
    with pytest.raises(InputError, match="work=agent raised TimeoutError"):
        bidarena.evaluate("expert", **request)
    stop_at[0] = -1
    bidarena.evaluate("expert", resume=True, hook_timeout=900, **request)
    count = len(jobs)
    assert verify_folder(tmp_path / "out")["verified"] and len(set(jobs)) == len(jobs) == count > 25

    record = tmp_path / "out/replies/hooks.jsonl"
    record.write_text("".join(record.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="lacks an answer of work=agent"):
        verify_folder(tmp_path / "out")


def test_a_deliverable_is_stored_once_however_often_it_is_read(tmp_path):
    hooks = {"work": lambda job: "" if job.redo else f"draft {job.luck}", "referee": lambda job: job.redo}
    bidarena.evaluate("expert", baselines=["expert"], episodes=2, tasks=1, out=tmp_path, **hooks)
    drafts = re.findall(r"draft \d+", (tmp_path / "replies/hooks.jsonl").read_text())
    assert len(drafts) == len(set(drafts)) > 0 and verify_folder(tmp_path)["verified"]


def test_two_hooks_of_one_name_are_not_taken_for_one_given_twice():
    with pytest.raises(InputError, match="name of its own"):
        bidarena.sweep({"referee": [lambda job: True, lambda job: False]})


def test_sweep_compares_mediators_and_verifies_with_their_code(tmp_path):
    request = {"against": "follower:undercut=0", "episodes": 60, "adapt": False, "out": tmp_path, "workers": 2}
    result = bidarena.sweep({"mediator": [soft, "lead", hard]}, "follower:undercut=0", **request)
    names = [setting["name"] for setting in result["settings"]]
    assert names == ["mediator=function:soft", "mediator=lead", "mediator=function:hard"]
    paid = [setting["policies"][0]["client"]["paid"]["mean"] for setting in result["settings"]]
    assert paid[0] > paid[2]
    with pytest.raises(InputError, match=r"mediator=soft .* --hook"):
        verify_folder(tmp_path)
    assert verify_folder(tmp_path, hooks=[soft, hard])["verified"]


def test_hooks_of_one_name_in_two_roles_are_told_apart(tmp_path):
    hooks = {"mediator": batched(lambda bids: bids.lowest_price), "referee": batched(lambda jobs: jobs.luck % 2 == 0)}
    bidarena.evaluate(baselines="follower", episodes=3, out=tmp_path, **hooks)
    assert verify_folder(tmp_path, hooks=list(hooks.values()))["verified"]


@pytest.mark.parametrize(("mediator", "share"), [(hard, 1), (soft, 20)])
def test_every_setting_of_a_sweep_is_tuned_alike(monkeypatch, mediator, share):
    searched = []

    def fit(start, scenario, opponents, steps, *_):
        searched.append(steps)
        return start, start

    monkeypatch.setattr(adaptation, "fit", fit)
    bidarena.sweep({"mediator": ["lead", mediator]}, episodes=2, tasks=1)
    assert searched == [max(adaptation.STEPS // share, 1)] * 2


@pytest.mark.parametrize(
    "search",
    [
        lambda out, **fields: bidarena.tune("expert", **fields),
        lambda out, **fields: bidarena.exploit("expert", **fields),
        bidarena.train,
    ],
)
def test_searches_refuse_real_work_before_running_any(tmp_path, search):
    with pytest.raises(InputError, match="millions of times"):
        search(tmp_path / "run", referee=lambda job: 1 / 0)


def test_training_says_that_it_cannot_vary_a_hook(cli):
    ran = cli("train", "--vary", "mediator=lead,mine.py:bluff")
    assert ran.code == 2 and "--vary mediator takes only built-in names" in ran.err
