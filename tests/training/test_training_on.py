"""Training on from a finished run, and the callback."""

import numpy as np
import pytest
import torch
from playing import clearly_more, play

import bidarena
from bidarena import InputError, make_policy

AT_COST = {"scenario": "sealed_bid", "bidders": 2, "anchor_margin": 0}  # the zero action earns nothing here
SHORT = {**AT_COST, "imitate": None, "steps": 4000}


def test_finished_run_trains_on_and_earns_more(tmp_path):
    options = {**SHORT, "hyperparameters": {"learning_rate": 3e-4}}
    first = bidarena.train(tmp_path, **options)["runs"][0]
    before = play(make_policy(tmp_path), **AT_COST)[0]
    longer = bidarena.train(tmp_path, resume=True, **{**options, "steps": 40_000})["runs"][0]
    assert longer["curve"][: len(first["curve"])] == first["curve"] and longer["curve"][-1]["steps"] >= 40_000
    assert longer["finished"] and longer["earlier"] == [{"steps": 4000, "reached": first["curve"][-1]["steps"]}]
    assert clearly_more(play(make_policy(tmp_path), **AT_COST)[0], before)
    assert bidarena.train(tmp_path, resume=True, imitate=None, **AT_COST)["runs"][0] == longer
    with pytest.raises(InputError, match="steps = 40000, not 4000"):
        bidarena.train(tmp_path, resume=True, **options)


def test_finished_run_without_its_checkpoint_is_not_started_again(tmp_path):
    bidarena.train(tmp_path, **SHORT)
    (tmp_path / "checkpoint.pt").unlink()
    with pytest.raises(InputError, match="--imitate"):
        bidarena.train(tmp_path, resume=True, **{**SHORT, "steps": 8000})


def test_callback_sees_each_check_stops_the_run_and_changes_no_weight(tmp_path):
    checks = []

    def watch(check):
        checks.append(check)
        np.random.random(), torch.rand(1)
        return np.bool_(len(checks) != 2)

    stopped = bidarena.train(tmp_path / "watched", seed=3, callback=watch, **SHORT)["runs"][0]
    assert not stopped["finished"] and len(stopped["curve"]) == 2
    resumed = bidarena.train(tmp_path / "watched", seed=3, callback=watch, resume=True, **SHORT)["runs"][0]
    assert resumed["finished"] and [(each.seed, each.point) for each in checks] == [(3, p) for p in resumed["curve"]]
    bidarena.train(tmp_path / "plain", seed=3, **SHORT)
    assert make_policy(tmp_path / "plain").fingerprint() == make_policy(tmp_path / "watched").fingerprint()
    assert checks[0].policy.fingerprint() != checks[-1].policy.fingerprint()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"callback": [print]}, "give a function"), ({"callback": print, "seed": [0, 1], "workers": 2}, "one worker")],
)
def test_callback_that_cannot_work_is_refused_before_a_folder_is_made(tmp_path, options, complaint):
    with pytest.raises(InputError, match=complaint):
        bidarena.train(tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
