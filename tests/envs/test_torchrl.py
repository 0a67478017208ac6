"""The batched multi-agent env, against TorchRL itself."""

import copy
import itertools
import pickle

import numpy as np
import pytest

import bidarena
from bidarena import InputError
from bidarena.interfaces import torchrl_env

torchrl = pytest.importorskip("torchrl")
ACTION, OBSERVATION = ("bidders", "action"), ("bidders", "observation")


def zeros(step):
    return step.set(ACTION, step[OBSERVATION].new_zeros((*step["bidders"].shape, 5)))


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"infos": True, "discrete": True},
        {"scenario": "uncertain_market", "observation_scale": 3, "action_scale": 0.5},
    ],
)
def test_torchrl_check_passes_and_values_lie_in_their_specs(keywords):
    env = torchrl_env(markets=3, tasks=2, **keywords)
    torchrl.envs.check_env_specs(env)
    for step in env.rollout(6)["next"].unbind(1):
        assert env.observation_spec.is_in(step.select(*env.observation_spec.keys(True, True)))


def test_it_plays_the_engines_episodes_and_keeps_each_last_observation():
    env, twin = torchrl_env(markets=3, tasks=2, infos=True), bidarena.BatchMarket(markets=3, tasks=2, autoreset=False)
    env.set_seed(7)
    rollout, shown = env.rollout(14, break_when_any_done=False), twin.reset(7)
    for step in rollout.unbind(1):
        assert np.array_equal(step[OBSERVATION], shown)
        shown, rewards, done = twin.step(step[ACTION].numpy())
        after = step["next"]
        assert np.array_equal(after[OBSERVATION], shown) and np.array_equal(after["state"], shown.reshape(3, -1))
        assert np.array_equal(after["bidders", "reward"][..., 0], rewards)
        assert np.allclose(after["bidders", "info", "profit"][..., 0], rewards * twin.scenario.mean_budget, atol=1e-2)
        assert np.array_equal(after["terminated"][:, 0], done)
        shown = twin.reset() if done.all() else shown
    assert rollout["next", "done"].sum() == 6


def test_markets_differ_within_a_run_across_seeds_and_without_a_seed():
    firsts = []
    for seed in (0, 1, None, None):
        env = torchrl_env(markets=4)
        if seed is not None:
            env.set_seed(seed)
        firsts += [*env.reset()["state"], *env.reset()["state"]]
    assert len({first.numpy().tobytes() for first in firsts}) == 32


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copy_goes_on_identically_and_no_two_results_share_memory(clone):
    env = torchrl_env(markets=2, infos=True)
    first = env.step(zeros(env.reset()))["next"]
    twin = clone(env)
    ours, theirs = (each.step(zeros(first.clone()))["next"] for each in (env, twin))
    assert (ours == theirs).all()
    arrays = [tensor.numpy() for result in (first, ours) for tensor in result.values(True, True)]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))


def test_nan_and_a_reset_of_some_markets_are_refused():
    env = torchrl_env(markets=2)
    step = zeros(env.reset())
    step[ACTION][1, 2, 0] = np.nan
    with pytest.raises(InputError, match="nan"):
        env.step(step)
    some = step["done"].clone()
    some[0] = True
    with pytest.raises(InputError, match="lockstep"):
        env.reset(step.set("_reset", some))
    assert env.batch.steps == 0


def test_torchrl_reads_the_infos_of_the_pettingzoo_env():
    market = bidarena.parallel_env("sealed_bid", infos=True)
    env = torchrl.envs.PettingZooWrapper(market, seed=0, categorical_actions=False)
    after = env.step(env.reset().update(env.full_action_spec.zero()))["next"]
    assert after["bidder", "info", "won"].sum() == 1
