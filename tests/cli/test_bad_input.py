"""Odd files, values and terminals get the right result or one clear line."""

import json
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import ROOT

import bidarena
from bidarena import InputError
from bidarena.envs.scenario import BUILT_IN
from bidarena.policies.lookup import NETWORK_FOLDER

BIDS = ROOT / "examples/bids.json"
RUINOUS = {"budget": 1e8, "bidders": 2, "days": 1000, "late_fee": 10, "task_interval": 1000, "rounds": 0}


@pytest.mark.parametrize("command", ["play --scenario", "eval", "verify", "report", "eval --resume --out"])
def test_path_that_the_system_refuses_is_one_line(cli, command):
    code, _, err = cli(*command.split(), "x" * 300)
    assert (code, err.count("\n")) == (2, 1)
    assert "too long" in err


def test_terminal_without_unicode_gets_escapes():
    command = [sys.executable, "-m", "bidarena", "list"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"Capability \xd7 free capacity" in done.stdout


def test_help_explains_arguments_in_plain_text(cli):
    shown = cli("replay", "--help").out
    assert "A ledger." in shown and "\\[" not in shown


def test_empty_scenario_file_is_not_taken_for_the_default(tmp_path):
    (tmp_path / "unsaved.toml").write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        bidarena.make_scenario(tmp_path / "unsaved.toml")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: bidarena.score(json.loads(BIDS.read_text()), seed=1.5), "seed = 1.5"),
        (lambda: bidarena.score(json.loads(BIDS.read_text()), scorer=""), "unknown scorer ''"),
        (lambda: bidarena.evaluate(groups=["expert"]), "groups = "),
        (lambda: bidarena.report(BIDS, tasks=3), "tasks = 3"),
        (lambda: bidarena.make_scenario(zzz=1), "unknown key 'zzz'"),
        (lambda: bidarena.make_policy("champion").save(""), "cannot write"),
        (lambda: gymnasium.make_vec("bidarena/Market-v0", 2, autoreset_mode="same_step"), "'SameStep'"),
    ],
)
def test_wrong_argument_is_named_briefly(call, named, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=named) as refusal:
        call()
    assert len(str(refusal.value)) < 400


def test_scenario_whose_money_could_overflow_is_refused_and_the_usual_rules_never_are():
    with pytest.raises(InputError, match="overflow"):
        bidarena.make_scenario(tasks=100_000, **RUINOUS)
    for name in BUILT_IN:
        assert bidarena.make_scenario(name, budget=1e8, tasks=100_000, bidders=256, rounds=100).episodes_that_fit


def test_fees_add_up_past_64_bits():
    @bidarena.batched
    def hasty(view):
        return bidarena.Bid(price=0 * view.budget, eta_days=0.1)

    options = {"against": hasty, "baselines": [], "tasks": 100, "episodes": 2000, "chunk": 2000}
    line = bidarena.evaluate(hasty, **options, **RUINOUS)["policies"][0]
    fees = line["profit_split"]["late_fees"]
    assert fees * 1e10 * 2000 > 2**63
    assert line["profit"]["mean"] == pytest.approx(-fees, rel=0.01)


@pytest.mark.parametrize("workers", [1, 2])
def test_each_bidder_imports_its_own_neighbour_of_a_shared_name(tmp_path, python, workers):
    for folder, margin in (("a", 1.1), ("b", 2)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "config.py").write_text(f"MARGIN = {margin}\n")
        bot = "import bidarena, config\ndef bid(view): return bidarena.Bid(view.cost * config.MARGIN)\n"
        (tmp_path / folder / "bot.py").write_text(bot)
    code = f"""
import bidarena
def digest(first, second):
    return bidarena.evaluate([first, second], against=second, baselines=[], episodes=8, workers={workers})["digest"]
def fixed(margin):
    return lambda view: bidarena.Bid(view.cost * margin)
print(digest("a/bot.py:bid", "b/bot.py:bid") == digest(fixed(1.1), fixed(2)))
"""
    assert python(code, cwd=tmp_path).strip() == "True"


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("import sys\nsys.exit(0)", "--policies={}"),
        ("def own(view): raise SystemExit(0)", "--policies={}"),
        ("def own(bids): raise SystemExit(0)", "--set=scorer={}"),
    ],
)
def test_users_code_that_exits_is_no_success(cli, tmp_path, source, option):
    (tmp_path / "own.py").write_text(source)
    code, _, err = cli("play", option.format(f"{tmp_path}/own.py:own"))
    assert code == 2
    assert "exit" in err.removeprefix("error:").replace(str(tmp_path), "").lower()


@given(st.lists(st.tuples(st.integers(-600, 300), st.integers(0, 255)), min_size=1, max_size=4))
def test_damaged_policy_file_is_refused_or_plays_the_same(tmp_path, changes):
    content = bytearray((NETWORK_FOLDER / "specialist.npz").read_bytes())
    for place, value in changes:
        content[place] = value
    (tmp_path / "damaged.npz").write_bytes(content)
    try:
        policy = bidarena.make_policy(tmp_path / "damaged.npz")
    except InputError:
        return
    assert policy.fingerprint() == bidarena.make_policy("specialist").fingerprint()


@pytest.mark.parametrize("change", [np.transpose, lambda array: array[:0], lambda array: array + 1j, np.ravel])
def test_policy_file_with_a_wrong_array_is_refused(tmp_path, change):
    arrays = dict(np.load(NETWORK_FOLDER / "specialist.npz"))
    np.savez(tmp_path / "odd.npz", **{**arrays, "weight_0": change(arrays["weight_0"])})
    with pytest.raises(InputError, match="not a policy"):
        bidarena.make_policy(tmp_path / "odd.npz")
