"""Infos, discrete actions and views, through each interface."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from pettingzoo import test as zoo

import bidarena
from bidarena import Bid, InputError

V0, V1 = bidarena.ENV_ID, "bidarena/Market-v1"
NOTHING = {"won": 0, "jobs": 0, "passed": 0, "late": 0, "price": 0.0, "cost": 0.0, "penalties": 0.0, "profit": 0.0}
SURE = {"bidders": [{"cost": 100, "days": 3}] * 2, "cost_noise": 0, "budget_spread": 0}


def step_with(env, **bids):
    return env.step({agent: env.action_for(agent, bids.get(agent)) for agent in env.agents})


def same(ours, theirs):
    """Whether two vector infos have the same keys, types and values."""
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and all(same(ours[key], theirs[key]) for key in ours)
    return ours.dtype == theirs.dtype and np.array_equal(list(ours), list(theirs))


def test_info_of_a_hand_worked_job():
    """The work takes 3 days of the 1 promised, and each late day costs a tenth of the budget of $1,000."""
    env = bidarena.parallel_env("sealed_bid", infos=True, late_fee=0.1, deadline=5, **SURE)
    assert env.reset(seed=0)[1] == dict.fromkeys(env.agents, NOTHING)
    infos = step_with(env, bidder_0=Bid(700, 1), bidder_1=Bid(800))[-1]
    counts = {"won": 1, "jobs": 1, "passed": 1, "late": 1}
    assert infos["bidder_0"] == {**counts, "price": 700, "cost": 100, "penalties": 200, "profit": 400}
    assert infos["bidder_1"] == NOTHING


@pytest.mark.parametrize("scenario", ["market", "uncertain_market", "agora"])
def test_infos_keep_one_schema_and_agree_with_the_rewards_and_views(scenario):
    env, rng, seen = bidarena.parallel_env(scenario, infos=True, tasks=60), np.random.default_rng(0), []
    env.reset(seed=1)
    while env.agents:
        wins = {agent: env.view(agent).wins for agent in env.agents}
        _, rewards, _, _, infos = env.step({agent: rng.uniform(-0.6, 0.6, 5) for agent in env.agents})
        for agent, info in infos.items():
            assert [(key, type(info[key])) for key in info] == [(key, type(NOTHING[key])) for key in NOTHING]
            assert info["profit"] == pytest.approx(info["price"] - info["cost"] - info["penalties"])
            assert info["profit"] == pytest.approx(rewards[agent] * env.scenario.mean_budget, abs=1e-3)
            assert info["won"] == env.view(agent).wins - wins[agent]
        seen += infos.values()
    assert any(info["jobs"] > info["passed"] for info in seen) and any(info["passed"] for info in seen)


@pytest.mark.parametrize("disclosure", ["none", "price", "bids"])
def test_losers_info_says_nothing_of_the_winner(disclosure):
    for cost, bid in [(100, Bid(300)), (600, Bid(500, 0.1))]:
        bidders = [{"cost": 100}, {"cost": cost}]
        env = bidarena.parallel_env("sealed_bid", infos=True, disclosure=disclosure, bidders=bidders, tasks=2)
        env.reset(seed=0)
        infos = step_with(env, bidder_0=Bid(900), bidder_1=bid)[-1]
        assert (infos["bidder_0"], infos["bidder_1"]["price"]) == (NOTHING, bid.price)


def test_info_covers_the_steps_that_were_skipped():
    env = gymnasium.make(V1, infos=True, expected_reward=False, reward_scale=1, slots=1)
    assert env.reset(seed=0)[1] == NOTHING
    steps = [env.step(np.zeros(5, np.float32))]
    while not steps[-1][2]:
        steps.append(env.step(np.zeros(5, np.float32)))
    assert len(steps) < 36 and sum(step[4]["won"] for step in steps) == env.unwrapped.view().wins > 0
    budget = env.unwrapped.scenario.mean_budget
    assert [step[4]["profit"] for step in steps] == pytest.approx([step[1] * budget for step in steps], abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_libraries_checks_pass_with_infos_and_discrete_actions():
    zoo.api_test(bidarena.env(infos=True), num_cycles=50)
    zoo.parallel_api_test(bidarena.parallel_env(infos=True), num_cycles=50)
    check_env(gymnasium.make(V1, infos=True, discrete=True).unwrapped)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_vector_env_with_infos_and_discrete_actions_matches_sync_and_the_wrapper(mode):
    game, levels = {"tasks": 2, "infos": True, "skip_idle": False}, {"price": 5, "effort": 3}
    ours = gymnasium.make_vec(V1, 3, autoreset_mode=mode, discrete=levels, **game)
    wrappers = [lambda env: bidarena.DiscreteActions(env, **levels)]
    sync = gymnasium.make_vec(V1, 3, "sync", {"autoreset_mode": mode}, wrappers, **game)
    assert ours.action_space == sync.action_space
    assert all(map(same, ours.reset(seed=[4, 5, 6]), sync.reset(seed=[4, 5, 6])))
    ours.action_space.seed(0)
    kept = []
    for _ in range(22):
        actions = ours.action_space.sample()
        kept.append((ours.step(actions), sync.step(actions)))
    assert all(all(map(same, *pair)) for pair in kept)  # at the end, so that a reused array would show
    assert any(step[-1].get("final_info", step[-1])["won"].any() for step, _ in kept)


def test_sb3_env_has_infos_and_discrete_actions_up_to_its_last_step():
    env = bidarena.sb3_vec_env("sealed_bid", 2, opponents=None, infos=True, discrete={"price": 3}, bidders=2)
    env.reset()
    _, rewards, dones, infos = env.step(np.array([3, 1, 0, 2]))
    assert dones.all() and [info["won"] for info in infos] == [0, 1, 1, 0]
    assert [info["profit"] / 1000 for info in infos] == pytest.approx(rewards, abs=1e-6)
    assert infos[0].keys() == {*NOTHING, "terminal_observation", "TimeLimit.truncated", "episode"}


@pytest.mark.parametrize("id", [V0, V1])
def test_last_discrete_action_declines_whatever_the_scale(id):
    for env in (bidarena.DiscreteActions(gymnasium.make(id)), gymnasium.make(id, discrete=True)):
        for action, bids in [(10, True), (11, False)]:
            env.reset(seed=0)
            env.step(action)
            assert (env.unwrapped.view().price > 0) == bids


@pytest.mark.parametrize("actions", [[0, 12], [-1, 0], [0.0, 1.0], [0, np.nan], [0], [[0, 1], [0]], None, "ab"])
def test_bad_discrete_actions_are_named_and_change_nothing(actions):
    env = gymnasium.make_vec(V0, 2, discrete=True)
    env.reset(seed=0)
    with pytest.raises(InputError, match="give whole numbers from 0 to 11"):
        env.step(actions)
    assert env.batch.steps == 0


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: bidarena.DiscreteActions(gymnasium.make_vec(V1, 2)), "the keyword `discrete`"),
        (lambda: gymnasium.make_vec(V1, 2, discrete={"prize": 3}), "did you mean 'price'"),
        (lambda: gymnasium.make_vec(V1, 2, discrete=11), "discrete"),
        (lambda: bidarena.parallel_env(infos="all"), "infos"),
        (lambda: gymnasium.make(V1).unwrapped.view(), "call reset"),
        (lambda: gymnasium.make(V1, discrete=True).unwrapped.action_for(None), "without `discrete`"),
    ],
)
def test_misuse_is_refused(make, complaint):
    with pytest.raises(InputError, match=complaint):
        make()


def test_gymnasium_and_aec_give_the_view_and_the_action_for_a_bid_as_parallel_does():
    parallel, aec, seat = bidarena.parallel_env(), bidarena.env(), gymnasium.make(V1, seat=0)
    for episode in range(30):
        for env in (parallel, aec, seat):
            env.reset(seed=episode)
        assert aec.view("bidder_0") == seat.view() == parallel.view("bidder_0")
        bid = Bid(round(seat.view().budget * (episode + 1) / 30, 2), 2.5, 0.613, 0.25)
        seat.step(seat.action_for(bid))
        for agent in aec.agents:
            aec.step(aec.action_for(agent, bid))
        for view in (seat.view(), aec.view("bidder_3")):
            assert (view.price, view.eta_days, view.confidence, view.effort) == bid[:4]
