"""A bidder learns of its rivals only their public records, its rank, its counteroffer and the award."""

import numpy as np
import pytest

import bidarena
from bidarena import Bid

MECHANISMS = [{}, {"award": "thompson"}, {"award": "monte_carlo"}, {"parts": 3}, {"scorer": "agora"}]


def seen_by_bidder_0(rival, rival_bid, overrides, leader=Bid(100, 4, 0.8)):  # noqa: B008
    """Everything that it is told up to the award of a task that the third bidder wins."""
    env = bidarena.parallel_env(bidders=[{}, rival, {}], budget_spread=0, **overrides)
    observations, infos = env.reset(seed=3)
    seen = [(observations["bidder_0"].tolist(), infos["bidder_0"], env.view("bidder_0"))]
    for _ in range(3):
        bids = {"bidder_0": Bid(180, 4, 0.8), "bidder_1": rival_bid, "bidder_2": leader}
        observations, rewards, _, _, infos = env.step({agent: env.action_for(agent, bids[agent]) for agent in bids})
        seen.append((observations["bidder_0"].tolist(), infos["bidder_0"], env.view("bidder_0"), rewards["bidder_0"]))
    assert env.view("bidder_2").won_last
    return seen


@pytest.mark.parametrize("overrides", MECHANISMS)
@pytest.mark.parametrize(
    ("rival", "rival_bid"),
    [
        ({"skill": 0.9, "cost": 50}, Bid(240, 4, 0.5)),
        ({"skill": 0.3, "cost": 20, "pace": 3}, Bid(240, 4, 0.5)),
        ({"skill": 0.3, "cost": 50}, Bid(240, 4, 0.5, effort=1, plan="parallel")),
        ({"skill": 0.3, "cost": 50}, Bid(250, 5, 0.4)),
    ],
)
def test_rivals_secrets_and_losing_bid_do_not_reach_me(overrides, rival, rival_bid):
    usual = seen_by_bidder_0({"skill": 0.3, "cost": 50}, Bid(240, 4, 0.5), overrides)
    assert seen_by_bidder_0(rival, rival_bid, overrides) == usual


def test_a_disclosure_does_reach_me():
    assert seen_by_bidder_0({}, None, {}) != seen_by_bidder_0({}, None, {}, leader=Bid(101, 4, 0.8))


def test_leader_is_not_told_the_size_of_its_lead():
    seen = []
    for price in (150, 240):
        env = bidarena.parallel_env(bidders=2, budget_spread=0)
        env.reset(seed=0)
        bids = {"bidder_0": Bid(50), "bidder_1": Bid(price)}
        seen.append(env.step({agent: env.action_for(agent, bids[agent]) for agent in bids})[0]["bidder_0"])
    assert np.array_equal(*seen)


def test_aec_agent_does_not_see_an_earlier_agents_bid():
    seen = []
    for price in (-1, 0.5):
        env = bidarena.env()
        env.reset(seed=0)
        env.step([price, 0, 0, 0, 0])
        seen.append(env.last()[0])
    assert np.array_equal(*seen)
