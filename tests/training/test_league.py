import numpy as np
import pytest
import torch
from playing import clearly_more, play

import bidarena
from bidarena import InputError, make_policy
from bidarena.envs.engine.features import OBSERVED
from bidarena.training.learner import Learner
from bidarena.training.opponents import CURRENT, FIXED, POOL, League
from bidarena.training.scaling import ASKED
from bidarena.training.settings import Settings, make_recipe


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def league_of(markets, fixed_share):
    batch = bidarena.BatchMarket("market", markets, autoreset=False)
    league = League(batch, [make_policy("standard")], twins=1, fixed_share=fixed_share)
    league.current = make_policy("specialist")
    return league


def learner_in(*variants, mode="league"):
    settings = Settings(scenario=variants[0].to_dict(), mode=mode, algorithm="ppo", seed=0, steps=10**6)
    recipe = make_recipe(settings, True, {"envs": 480}).model_dump(exclude_none=True)
    return Learner(settings.model_copy(update={"hyperparameters": recipe}), variants, [make_policy("standard")], "cpu")


def test_each_market_seats_the_opponents_that_it_is_said_to_meet():
    league = league_of(2000, fixed_share=0.6)
    league.reset(0)
    names = np.array([policy.name for policy in league.lineup.policies])
    rivals = names[league.lineup.seating[league.lineup.seating >= 0].reshape(2000, -1)]
    for met, name in {FIXED: "standard", CURRENT: "specialist", POOL: league.scripts[league.member].name}.items():
        assert set(rivals[league.met == met].flat) == {name}
    assert np.bincount(league.met) / 2000 == pytest.approx([0.34, 0.06, 0.6], abs=0.03)


def test_the_pool_meets_most_often_those_who_beat_the_learner():
    league = league_of(600, fixed_share=0.01)
    for seed in (0, *[None] * 24):
        league.reset(seed)
        while not league.batch.over:
            league.step(np.tile([0.5, 0, 0, 0, 0], (600, 1)))
    chances = dict(zip([script.name for script in league.scripts], league.chances(), strict=True))
    assert max(chances, key=chances.get) == "expert"
    assert chances["expert"] > 1.5 * chances["markup"]


def test_the_critic_is_told_whom_it_meets_and_the_actor_is_not():
    learner = learner_in(bidarena.make_scenario())
    learner.renew_copies()
    inputs, (league,), network = torch.from_numpy(learner.env.reset()), learner.leagues, learner.model.policy
    untold = inputs.clone()
    untold[:, ASKED] = 1
    assert np.array_equal(inputs[:, ASKED], 1 + league.met) and len(set(league.met)) == 3
    assert not torch.equal(network.predict_values(inputs), network.predict_values(untold))
    assert torch.equal(network.means(inputs), network.means(untold))


def test_the_learners_copies_keep_up_with_it():
    learner, seen = learner_in(bidarena.make_scenario()), []
    learner.learn(3 * learner.stride, lambda: seen.append((learner.leagues[0].current, learner.policy())))
    copies, own = ([policy.fingerprint() for policy in each] for each in zip(*seen, strict=True))
    assert copies == own and len(set(own)) == 3


@pytest.mark.parametrize(("mode", "seats"), [("league", [360, 56, 56]), ("fixed", [160] * 3)])
def test_only_a_league_gives_its_own_scenario_more_seats_than_the_variants(mode, seats):
    variants = [bidarena.make_scenario(bidders=count) for count in (6, 4, 8)]
    assert [part.count for part in learner_in(*variants, mode=mode).env.parts] == seats


def test_a_fixed_share_is_refused_outside_a_league(tmp_path):
    with pytest.raises(InputError, match="does not apply to --mode fixed"):
        bidarena.train(tmp_path, hyperparameters={"fixed_share": 0.5})


def earned(policy, against, episodes=3000):
    return play(policy, against, reward="expected_profit", episodes=episodes)[0]


def test_the_specialist_beats_expert_against_the_standard_opponents():
    assert clearly_more(earned("specialist", "standard", 6000), earned("expert", "standard", 6000))


def test_the_champion_is_a_plain_network_that_earns_within_two_percent_of_expert():
    champion = make_policy("champion")
    assert (tuple(champion.features), champion.memory) == (OBSERVED, None)
    assert earned(champion, "standard", 20_000).mean() > 0.98 * earned("expert", "standard", 20_000).mean()


def test_no_baseline_gains_among_champions_as_zero_does_among_specialists():
    assert clearly_more(earned("zero", "specialist"), earned("specialist", "specialist"))
    own = earned("champion", "champion").mean()
    assert all(earned(each, "champion").mean() < own for each in ("zero", "keen", "expert", "specialist"))
