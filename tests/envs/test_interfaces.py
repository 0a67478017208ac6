"""Every scenario, through each library's own conformance checks, with warnings as errors."""

import functools

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo
from pettingzoo.test.state_test import state_test
from pettingzoo.utils import parallel_to_aec

import bidarena
from bidarena.envs.scenario import BUILT_IN

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Market-v0 is out of date")
every_scenario = pytest.mark.parametrize("scenario", BUILT_IN)


@every_scenario
def test_pettingzoo_checks_pass(scenario):
    aec, parallel = (functools.partial(make, scenario) for make in (bidarena.env, bidarena.parallel_env))
    zoo.api_test(aec(), num_cycles=250)
    zoo.parallel_api_test(parallel(), num_cycles=250)
    zoo.seed_test(aec, num_cycles=50)
    zoo.parallel_seed_test(parallel)
    state_test(aec(), parallel())
    zoo.render_test(aec)


@every_scenario
def test_gymnasium_check_passes(scenario):
    check_env(gymnasium.make("bidarena:bidarena/Market-v0", scenario=scenario).unwrapped)


@every_scenario
def test_stable_baselines_check_passes(scenario):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(bidarena.ENV_ID, scenario=scenario))
    check_env(bidarena.DiscreteActions(gymnasium.make(bidarena.ENV_ID, scenario=scenario)))


@every_scenario
def test_discrete_actions_pass_pettingzoo_checks(scenario):
    def make():
        return bidarena.DiscreteParallelActions(bidarena.parallel_env(scenario), price=5, effort=3)

    assert make().action_space("bidder_0").n == 5 * 3 + 1
    zoo.parallel_api_test(make(), num_cycles=50)
    zoo.api_test(parallel_to_aec(make()), num_cycles=50)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="PettingZoo has had a registry since 1.27")
def test_both_pettingzoo_ids_are_registered():
    assert pettingzoo.make("parallel", "bidarena/Market-v0", bidders=3).possible_agents[-1] == "bidder_2"
    assert isinstance(pettingzoo.make("aec", "bidarena/Market-v0", scenario="agora"), pettingzoo.AECEnv)


def test_observations_go_into_a_given_array_and_are_otherwise_fresh():
    ours, twin = (bidarena.BatchMarket(markets=3, tasks=1) for _ in range(2))
    room, actions = np.empty((3, 5, 40), np.float32), np.zeros((3, 5, 5))
    assert ours.reset(0, out=room) is room and np.array_equal(room, twin.reset(0))
    for _ in range(4):  # across the end of an episode
        assert ours.step(actions, out=room)[0] is room and np.array_equal(room, twin.step(actions)[0])
    for wrong in (room[:2], room.astype(float), np.empty((3, 5, 80), np.float32)[..., ::2], room.tolist()):
        with pytest.raises(bidarena.InputError, match="out must be"):
            ours.step(actions, out=wrong)
    assert ours.steps == twin.steps
