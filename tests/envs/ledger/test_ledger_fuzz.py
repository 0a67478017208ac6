"""Whatever a ledger holds, its readers give a result or a named error."""

import contextlib
import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ledgers import events_in, forge, moody
from run_tables import coins, table

import bidarena
from bidarena.envs.ledger import read_stories, verify_ledger
from bidarena.envs.ledger.transcript import transcript

DROP = object()
ODD = [
    DROP,
    None,
    True,
    -1,
    0,
    1,
    7,
    2**62,
    10**400,
    0.5,
    1e18,
    1e308,
    float("nan"),
    "",
    "tie",
    "\x1b[2J\ud800",
    [],
    {},
]
ODD += [[0], [[]], {"seat": []}, "episode", "task", "award", "reassignment", "scores", "end", "stop", "payout"]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "game.jsonl"
    bidarena.play("agora", ["truthful", moody], bidders=3, tasks=3, rounds=1, failure_base=1, ledger=path)
    return path


def places(value, path=()):
    """Of every value in some events."""
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, item in items for place in [(*path, key), *places(item, (*path, key))]]


def changed(events, place, value):
    events = holder = copy.deepcopy(events)
    for key in place[:-1]:
        holder = holder[key]
    if value is DROP:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return events


def read_every_way(path):
    with contextlib.suppress(bidarena.InputError):
        for story in read_stories(path):
            assert "\x1b" not in transcript(story).encode().decode()
            json.dumps(story.to_dict(), allow_nan=False)
    with contextlib.suppress(bidarena.InputError):
        return verify_ledger(path).ok


@settings(max_examples=150)
@given(data=st.data())
def test_any_value_under_sound_hashes_is_read_or_refused(sound, data):
    events = events_in(sound)
    place = data.draw(st.sampled_from([place for place in places(events) if len(place) > 1]))
    read_every_way(forge(sound.with_name("forged"), changed(events, place, data.draw(st.sampled_from(ODD)))))


@pytest.fixture(scope="module")
def with_inputs(tmp_path_factory):
    """Two ledgers, each with the keys or the kinds of event that hold a user's other inputs."""
    folder = tmp_path_factory.mktemp("inputs")
    hooks = {
        "work": lambda job: bidarena.Delivery("done", cost=3.5, days=1),
        "referee": lambda job: bidarena.Verdict(job.redo, "again"),
        "mediator": lambda bid: bidarena.Counteroffer(bid.price, 1, "lower"),
    }
    game = {"policies": lambda view: bidarena.Bid(view.reserve, message="hello"), "tasks": 1, "rounds": 1, "talk": True}
    bidarena.play(ledger=folder / "hooks", bidders=2, **game, **hooks)
    bidarena.play(ledger=folder / "runs", outcomes=table(coins(2), kind="a", budget_usd=9, forecast_chance=0.5), **game)
    return {folder / "hooks": {"work", "check", "mediation", "message"}, folder / "runs": {"outcomes"}}


@settings(max_examples=100)
@given(data=st.data())
def test_any_hooks_answer_message_or_recorded_run_is_read_or_refused(with_inputs, data):
    events = events_in(path := data.draw(st.sampled_from(list(with_inputs))))
    inputs = [each for each in places(events) if each[1:] and with_inputs[path] & {*each, events[each[0]]["type"]}]
    forged = changed(events, data.draw(st.sampled_from(inputs)), data.draw(st.sampled_from(ODD)))
    read_every_way(forge(path.with_name("forged"), forged))


@pytest.mark.parametrize("value", [float("nan"), json.loads("[" * 400 + "]" * 400)])
def test_a_setting_that_json_output_could_not_hold_is_refused(sound, value):
    with pytest.raises(bidarena.InputError, match="line 1: scenario"):
        read_stories(forge(sound.with_name("forged"), changed(events_in(sound), (0, "scenario", "name"), value)))


@given(data=st.data())
def test_lines_out_of_order_never_verify(sound, data):
    events = events_in(sound)
    moved = copy.copy(events)
    moved.insert(data.draw(st.integers(0, len(events))), data.draw(st.sampled_from(events)))
    del moved[data.draw(st.integers(0, len(events)))]
    assert bool(read_every_way(forge(sound.with_name("moved"), moved))) == (moved == events)


@given(data=st.data(), junk=st.binary(min_size=1, max_size=9).filter(bytes.strip), cut=st.integers(0, 200))
def test_damaged_bytes_never_verify(sound, data, junk, cut):
    content, damaged = sound.read_bytes(), sound.with_name("damaged")
    at = data.draw(st.integers(0, len(content)))
    damaged.write_bytes(content[:at] + junk + content[at + cut :])
    assert bool(read_every_way(damaged)) == (damaged.read_bytes() == content)


@pytest.mark.parametrize(
    "content", [b"", b"\n", b"hello", b"\0" * 99, b'{"a": 1}\n', "{}".encode("utf-16"), b"[" * 9999]
)
def test_a_file_that_is_no_ledger_gets_one_line(cli, tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    ran = cli("replay", tmp_path / "file")
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cli("verify", tmp_path / "file").code in (1, 2)
