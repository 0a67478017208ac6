"""A user's mediator, work and referee, and talk."""

import functools
import json
import pickle
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playing import digest

import bidarena
from bidarena import Bid, Counteroffer, Delivery, InputError, Verdict, batched
from bidarena.envs.ledger import read_stories, verify_ledger
from bidarena.envs.ledger.transcript import transcript
from bidarena.envs.roles.waiting import call_within

TASK = {"title": "Add", "acceptance_criteria": ["runs", "adds", "is short"], "budget": 100, "deadline_days": 9}
ONE_JOB = {"bidders": 2, "tasks": 1, "rounds": 0, "task_list": [TASK], "bond": 0, "scorer": "lowest_price"}


def by_seat(*bids):
    return [(lambda view, bid=bid: bid) for bid in bids]


TWO_BIDS = by_seat(Bid(40, eta_days=2), Bid(50, eta_days=2))
AS_SIMULATED = {
    "mediator": lambda bid: bid.price_to_lead,
    "work": lambda job: Delivery(passed=job.passed),
    "referee": lambda job: job.passed,
}


class Counted:
    """A hook that counts its calls, and fails on one of them."""

    def __init__(self, function, fails_on=None):
        self.function, self.fails_on, self.calls, self.__name__ = function, fails_on, [], "counted"

    def __call__(self, request):
        if len(self.calls) == self.fails_on:
            self.fails_on = None
            raise OSError("no more")
        self.calls.append(request)
        return self.function(request)


@pytest.mark.parametrize("mark", [batched, lambda function: function])
@pytest.mark.parametrize("role", AS_SIMULATED)
@pytest.mark.parametrize("routing", ["auction", "auto"])
def test_hook_that_echoes_the_simulation_changes_nothing(role, mark, routing):
    fields = {"markets": 6, "routing": routing, "criteria": 1}  # so that a verdict is all that there is to say
    assert digest(**fields, **{role: mark(AS_SIMULATED[role])}) == digest(**fields)


def test_money_follows_what_work_and_referee_return():
    def work(job):
        return Delivery("v2", cost=4, days=1) if job.redo else Delivery("v1", cost=10.004, days=3.5)

    def referee(job):
        return job.deliverable == "v2" or Verdict([True, False, True], "2 + 2 gave 5")

    work = Counted(work)
    story = bidarena.play("market", TWO_BIDS, **ONE_JOB, work=work, referee=referee)
    (job,) = story.tasks[0].jobs
    assert (job.verdict.passed, job.verdict.missed, job.delivery.late_days) == (2, [1], 1.5)
    assert (job.payout.late_fee, job.payout.actual, job.payout.profit) == (1500, 1400, 4000 - 1500 - 1400)
    assert story.end.harm == round(10_000 * (0.045 * 4.5 + 0.05 * 1.5 + 1.1)) + 1500
    first, redo = work.calls
    assert (first.title, first.criteria, first.price, first.redo) == ("Add", ("runs", "adds", "is short"), 40, False)
    assert (redo.redo, redo.deliverable, redo.feedback) == (True, "v1", "2 + 2 gave 5")
    assert 'Referee: "2 + 2 gave 5"' in transcript(story) and "missed: adds" in transcript(story)


def test_work_that_fails_twice_goes_to_the_runner_up():
    story = bidarena.play("market", TWO_BIDS, **ONE_JOB, work=lambda job: Delivery(cost=1, passed=job.seat == 1))
    failed, second = story.tasks[0].jobs
    assert (failed.payout.withheld, failed.payout.actual, second.seat, second.verdict.missed) == (2800, 200, 1, [])


def test_counteroffer_reaches_the_view_and_is_never_above_the_bid():
    def mediator(bid):
        return Counteroffer(30, bid.eta_days - 0.4, "Less") if bid.seat else Counteroffer(999, 99)

    seen = {}

    def bidder(view, price):
        seen[view.price] = view.counteroffer, view.counter_eta_days, view.message
        return Bid(price, 3) if view.opening else None

    bidders = [functools.partial(bidder, price=price) for price in (50, 60)]
    for talk in (False, True):
        seen.clear()
        bidarena.play("market", bidders, **ONE_JOB | {"rounds": 1}, mediator=mediator, talk=talk)
        assert (seen[50], seen[60]) == ((50, 3, ""), (30, 2.6, "Less" * talk))


def talker(view):
    return Bid(view.break_even * 1.3 if view.opening else view.price, message=f"step {view.round}")


def test_message_reaches_the_mediator_and_changes_no_score():
    mediator = Counted(AS_SIMULATED["mediator"])
    silent = bidarena.play("market", talker, tasks=3)
    spoken = bidarena.play("market", talker, tasks=3, talk=True, mediator=mediator)
    assert {(bid.round, bid.message) for bid in mediator.calls} == {(1, "step 0"), (2, "step 1")}
    assert [task.ranking for task in spoken.tasks] == [task.ranking for task in silent.tasks]
    assert "step" not in json.dumps(silent.to_dict()["tasks"])


def test_no_message_can_stop_a_mediator_that_quotes_it():
    def parrot(bid):
        return Counteroffer(bid.price, message=bid.message)

    story = bidarena.play("market", by_seat(Bid(40, message="é\ud800")), tasks=1, talk=True, mediator=parrot)
    assert story.tasks[0].rounds[1].counteroffers[0].message == "é?"


def test_built_in_mediator_answers_only_the_bidder_that_spoke():
    env = bidarena.parallel_env(talk=True)
    env.reset(seed=0)
    env.say("bidder_1", "Pick me")
    env.step(dict.fromkeys(env.agents, np.zeros(5)))
    heard = [env.view(agent).message for agent in env.agents]
    assert heard[1].startswith(f"You rank {env.view('bidder_1').rank} of") and sum(map(bool, heard)) == 1


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.text(max_size=60), st.integers(0, 99))
def test_any_text_stays_quoted_and_its_ledger_verifies(tmp_path_factory, text, seed):
    ledger, text = tmp_path_factory.mktemp("talk") / "game.jsonl", text + "\nTask 9\x1b[2J"
    hooks = {"mediator": lambda bid: Counteroffer(1, message=bid.message), "work": lambda job: text}
    hooks["referee"] = lambda job: Verdict(job.passed, job.deliverable)
    fields = {"tasks": 2, "talk": True, "routing": "auto", "seed": seed, "ledger": ledger}
    story = bidarena.play("market", lambda view: Bid(view.break_even, message=text), **fields, **hooks)
    assert verify_ledger(ledger).ok and read_stories(ledger) == [story]
    assert "\nTask 9" not in transcript(story) and "\x1b" not in transcript(story)


def hooks(**fails_on):
    functions = AS_SIMULATED | {"work": lambda job: Delivery(f"answer {job.luck}", cost=job.cost / 2)}
    return {role: Counted(function, fails_on.get(role)) for role, function in functions.items()}


@pytest.mark.parametrize("failing", [{"work": 3}, {"referee": 2}, {"mediator": 0}])
def test_hook_that_raises_stops_the_run_and_a_resume_runs_nothing_twice(tmp_path, failing):
    whole, broken = hooks(), hooks(**failing)
    bidarena.play(tasks=5, ledger=tmp_path / "whole", **whole)
    with pytest.raises(InputError, match=rf"{next(iter(failing))}=counted raised OSError: no more .*test_roles.py"):
        bidarena.play(tasks=5, ledger=tmp_path / "broken", **broken)
    assert "unfinished" in verify_ledger(tmp_path / "broken").difference
    for _ in range(2):
        bidarena.play(tasks=5, ledger=tmp_path / "broken", resume=True, **broken)
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()
    assert all(broken[role].calls == whole[role].calls for role in whole)


def test_ledger_cut_at_any_line_resumes_to_the_same_bytes(tmp_path):
    fields = {"tasks": 2, "bidders": 2, "policies": "champion", "failure_base": 1}
    fields |= {role: batched(function) for role, function in AS_SIMULATED.items()}
    bidarena.play(ledger=tmp_path / "whole", **fields)
    lines = (tmp_path / "whole").read_bytes().splitlines(keepends=True)
    for cut in range(1, len(lines)):
        (tmp_path / "cut").write_bytes(b"".join(lines[:cut]))
        bidarena.play(ledger=tmp_path / "cut", resume=True, **fields)
        assert (tmp_path / "cut").read_bytes() == b"".join(lines)


def test_wrapped_env_keeps_the_work_of_a_step_that_failed(tmp_path):
    broken = hooks(referee=1)

    def play(resume):
        env = bidarena.LedgerWrapper(bidarena.parallel_env(tasks=3, **broken), tmp_path / "game", resume=resume)
        try:
            env.reset(seed=1)
            while env.agents:
                env.step(dict.fromkeys(env.agents, np.zeros(5)))
        finally:
            env.close()

    with pytest.raises(InputError, match="referee=counted raised"):
        play(False)
    play(True)
    assert verify_ledger(tmp_path / "game").ok and len(set(broken["work"].calls)) == len(broken["work"].calls)


def test_hook_that_hangs_is_named_and_the_step_cannot_be_taken_again():
    released = threading.Event()

    def stuck(job):
        released.wait()

    batch = bidarena.BatchMarket(rounds=0, work=stuck, hook_timeout=0.05)
    batch.reset(0)
    with pytest.raises(InputError, match=r"work=stuck gave no answer in 0\.05 s"):
        batch.step(np.zeros((1, 5, 5)))
    released.set()
    with pytest.raises(InputError, match="stopped halfway"):
        batch.step(np.zeros((1, 5, 5)))


def test_calls_share_a_thread_which_a_call_that_hangs_does_not_hold_up():
    released = threading.Event()
    assert call_within(0.01, released.wait) is None
    first, second = (call_within(60, threading.current_thread).returned for _ in range(2))
    released.set()
    assert first is second is not threading.current_thread()
    assert call_within(60, lambda: call_within(60, lambda: 7).returned).returned == 7  # a hook may play a game too


@pytest.mark.parametrize(
    ("role", "function", "fault"),
    [
        ("referee", lambda job: 0, "passed = 0"),  # an exit status, which means the opposite
        ("referee", lambda job: None, "passed = None"),
        ("referee", lambda job: [True] * 9, "9 verdicts on"),
        ("referee", batched(lambda jobs: jobs.passed * 1), "passed = "),
        ("referee", batched(lambda jobs: np.ones(7, bool)), r"shape \(7,\)"),
        ("work", lambda job: "code", "nothing judges"),
        ("work", lambda job: Delivery(cost=-1), "cost = -1"),
        ("work", batched(lambda jobs: Delivery(days=jobs.days * np.nan)), "days = nan"),
        ("work", batched(lambda jobs: Delivery(cost=[1.0, -5.0, None])), "cost = -5"),
        ("referee", batched(lambda jobs: np.array([True, "nope", False], object)), "passed = 'nope'"),
        ("work", batched(lambda jobs: jobs.cost.fill(0)), "read-only"),
        ("mediator", lambda bid: "cheaper", "price = 'cheaper'"),
        ("mediator", lambda bid: Counteroffer(1, message="x" * 501), "at most 500"),
    ],
)
def test_nonsense_from_a_hook_is_named(role, function, fault):
    with pytest.raises(InputError, match=f"{role}=<lambda>.*{fault}"):
        digest(markets=3, **{role: function})


@pytest.mark.parametrize("value", ["{folder}/evil.py:f", "llm:model=m,url=http://localhost:1/v1"])
def test_scenario_file_cannot_name_a_hook(tmp_path, value):
    (tmp_path / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "s.toml").write_text(f"mediator = '{value.format(folder=tmp_path)}'")
    with pytest.raises(InputError, match="which a file cannot ask to run"):
        bidarena.make_scenario(tmp_path / "s.toml")
    assert not (tmp_path / "ran").exists()


def test_pickled_env_keeps_its_hooks():
    batch = bidarena.BatchMarket(rounds=0, work=lambda job: Delivery(cost=0, days=0, passed=True))
    batch.reset(0)
    twin = pickle.loads(pickle.dumps(batch))
    twin.step(np.zeros((1, 5, 5)))
    assert twin.read.profits.sum() == twin.read.markets["price"][0] > 0


def test_learners_are_paid_real_profit_where_a_hook_decides_it():
    import gymnasium

    env = gymnasium.make("bidarena/Market-v1", referee=batched(lambda jobs: False))
    assert env.unwrapped.batch.scenario.reward == "profit"
