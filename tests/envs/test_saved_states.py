"""Saving and restoring a market, and drawing again what one bidder cannot know of it."""

import pickle

import gymnasium
import numpy as np
import pytest
from playing import random_actions
from scipy import stats

import bidarena
from bidarena import BatchMarket, Bid, InputError
from bidarena.envs.engine.negotiate import mediate
from bidarena.envs.engine.step import game_at, rank
from bidarena.envs.scenarios.fields import BUILT_IN

ZERO = np.zeros(5, np.float32)
MECHANISMS = [
    *({"scenario": name} for name in BUILT_IN),
    *({"award": "thompson"}, {"routing": "auto", "parts": 3}, {"routing": "direct"}, {"scorer": "agora"}),
    *({"scorer": "lowest_price"}, {"scorer": "contract_net", "min_skill": 0.5}, {"bidders": 30}, {"rounds": 4}),
]
every_mechanism = pytest.mark.parametrize("game", MECHANISMS, ids=lambda game: "-".join(map(str, game.values())))


def played(markets, steps, spread=0.0, **game):
    batch = BatchMarket(markets=markets, autoreset=False, **game)
    batch.reset(0)
    for _, actions in zip(range(steps), random_actions(batch), strict=False):
        batch.step(spread * actions)
    return batch


def each_step(markets, spread, **game):
    """A batch at each step of its first four tasks."""
    batch = played(markets, 0, **game)
    for _, actions in zip(range(4 * batch.scenario.steps_per_task), random_actions(batch), strict=False):
        if not batch.over:
            yield batch
            batch.step(spread * actions)


def shown_to(batch, seat):
    seats = np.arange(batch.markets) * batch.bidders + seat
    return batch.observe_seats(seats).tobytes(), batch.views(seats).tolist(), batch.rivals(seats).tolist()


def future(batch, steps=40):
    """All that anyone is shown or paid from now on, under the zero action."""
    seen = [batch.observe().tobytes(), batch.views(np.arange(batch.markets * batch.bidders)).tolist()]
    for _ in range(min(steps, batch.episode_steps - batch.steps)):
        seen += [each.tobytes() for each in batch.step(np.zeros((batch.markets, batch.bidders, 5)))]
    return seen


def redrawn(batch, seed, seat=0, copies=1):
    twin = BatchMarket(batch.scenario, batch.markets * copies, autoreset=False)
    twin.restore(batch.save(), redraw_for=seat, seed=seed)
    return twin


@pytest.mark.parametrize("steps", [0, 1, 2, 16, 36])
def test_restored_env_goes_on_as_the_saved_one_did_however_often(steps):
    def finish(env):
        return [env.step(dict.fromkeys(env.agents, ZERO))[1] for _ in range(36 - steps)], env.state().tolist()

    env, other = bidarena.parallel_env(), bidarena.parallel_env()
    observations = env.reset(seed=0)[0]
    for _ in range(steps):
        observations = env.step(dict.fromkeys(env.agents, ZERO))[0]
    saved, agents, rest = env.save(), env.agents, finish(env)
    for each, state in [(env, saved), (env, saved), (other, pickle.loads(pickle.dumps(saved)))]:
        assert np.array_equal([*each.restore(state)[0].values()], [*observations.values()])
        assert each.agents == agents and finish(each) == rest


@pytest.mark.parametrize(("scenario", "opponents"), [("uncertain_market", "learner"), ("market", "champion")])
def test_gymnasium_env_restores_its_seat_and_its_opponents_memories(scenario, opponents):
    def steps(env, count):
        return [env.step(ZERO)[0].tolist() for _ in range(count)]

    env, other = (gymnasium.make("bidarena/Market-v1", scenario=scenario, opponents=opponents).unwrapped for _ in "ab")
    env.reset(seed=3)
    shown = steps(env, 12)[-1]
    saved, view, rest = env.save(), env.view(), steps(env, 10)
    for each in (env, other, env):
        assert each.restore(saved)[0].tolist() == shown and steps(each, 10) == rest
        assert each.restore(saved, redraw=True)[0].tolist() == shown and each.view() == view
        assert steps(each, 10) != rest


@every_mechanism
@pytest.mark.parametrize("spread", [0.2, 1.0])
def test_bidder_is_shown_the_same_and_the_new_bids_give_its_rank_and_counteroffer(game, spread):
    for batch in each_step(12, spread, **game):
        twin = redrawn(batch, 1, seat=1)
        assert shown_to(twin, 1) == shown_to(batch, 1)
        if twin.read.markets["round"][0] and twin.scenario.mediator != "taskbounty":
            for index in range(twin.markets):  # the rules, run afresh on the bids as they stand
                rank(one := game_at(twin.games, index))
                mediate(one.rules, one.market, one.bidders)
            assert shown_to(twin, 1) == shown_to(batch, 1)


@every_mechanism
def test_two_markets_that_look_alike_to_the_bidder_give_the_same_redraw(game):
    """So nothing in which they differ can leak: that is all the rivals' draws and bids, and all luck."""
    for batch in each_step(4, 0.3, **game):
        alike = redrawn(batch, 1)
        assert future(redrawn(alike, 2), 9) == future(redrawn(batch, 2), 9) != future(alike, 9)


def test_rivals_secret_traits_and_sealed_bids_do_not_reach_a_redraw():
    """The same, on two markets that no redraw has made."""
    futures = []
    for second, third in [(Bid(60, 4, 0.8, effort=0), Bid(240, 4, 0.5)), (Bid(60, 4, 0.8, effort=1), None)]:
        env = bidarena.parallel_env(bidders=3, budget_spread=0)
        env.reset(seed=0)
        env.batch.games.bidders["truth"]["general_skill"][0, 1:] = second.effort
        bids = dict(zip(env.agents, [Bid(150, 4, 0.8), second, third], strict=True))
        env.step({agent: env.action_for(agent, bid) for agent, bid in bids.items()})
        futures.append((shown_to(env.batch, 0), future(redrawn(env.batch, 5)), future(env.batch)))
    (shown, drawn, true), (other_shown, other_drawn, other_true) = futures
    assert shown == other_shown and drawn == other_drawn and true != other_true


def test_the_true_future_cannot_be_told_from_a_redraw():
    batch = played(3000, 4, scenario="uncertain_market")
    hidden = []
    for each in (redrawn(batch, 0), batch):  # the seed of the true episodes, too
        truth, belief = each.read.abilities.copy(), each.read.beliefs["ability"].copy()
        for _ in range(2):
            each.step(np.zeros((3000, 5, 5)))
        own_error = truth["skill"][:, 0] - belief["skill"][:, 0]
        hidden.append([truth["skill"][:, 1], own_error, each.read.markets["budget"], each.read.markets["difficulty"]])
    for drawn, true in zip(*hidden, strict=True):
        assert abs(np.corrcoef(drawn, true)[0, 1]) < 0.1
        assert drawn.std() == pytest.approx(true.std(), rel=0.15)


def test_bidders_own_lasting_estimates_and_the_partners_stay_in_later_tasks():
    batch = played(50, 0, scenario="uncertain_market", kinds=1, cost_noise=0, common_cost=0, signal_noise=0)
    twin = redrawn(batch, 1)
    first = batch.views(seats := np.arange(50) * 5)
    future(twin, 9)
    later = twin.views(seats)
    assert np.allclose(later["skill"], first["skill"]) and (later["budget"] != first["budget"]).all()
    assert np.allclose(later["cost"] / later["budget"], first["cost"] / first["budget"], atol=1e-3)
    teams = played(1, 0, parts=3)
    assert redrawn(redrawn(teams, 1), 2, seat=1).read.partners(0) == teams.read.partners(0)


def test_common_cost_is_drawn_from_its_posterior():
    """Given a signal well inside the range, the cost is uniform within the noise of it."""
    batch = played(1, 0, scenario="winners_curse")
    budget, signal = batch.read.markets["budget"][0], batch.read.beliefs["ability"]["cost"][0, 0]
    assert 0.15 < signal / budget < 0.8
    costs = redrawn(batch, 1, copies=2000).read.abilities["cost"]
    assert np.allclose(costs[:, 0], costs[:, 1])
    assert stats.kstest((costs[:, 0] - signal) / budget, stats.uniform(-0.05, 0.1).cdf).pvalue > 0.001


@pytest.mark.parametrize("steps", [0, 1, 2, 14])
def test_redraws_foretell_the_chance_of_winning_against_rivals_like_the_model(steps):
    batch = played(6000, steps)
    twin, won, ranks = redrawn(batch, 1), [], batch.read.beliefs["rank"][:, 0].clip(0, 2)
    for each in (batch, twin):
        future(each, 3 - steps % 3)
        won.append(each.read.markets["winner"] == 0)
    for place in np.unique(ranks):
        assert won[1][ranks == place].mean() == pytest.approx(won[0][ranks == place].mean(), abs=0.04)


def test_copies_differ_repeat_with_the_seed_and_do_not_depend_on_the_batch():
    batch = played(1, 4)
    many, few = redrawn(batch, 1, copies=2000), redrawn(batch, 1, copies=3)
    assert len({row.tobytes() for row in many.observe()}) == 2000
    assert np.array_equal(many.observe()[:3], few.observe())
    assert future(redrawn(batch, None)) != future(redrawn(batch, None))


def test_only_the_bidders_own_messages_survive_a_redraw():
    env = bidarena.parallel_env(talk=True)
    env.reset(seed=0)
    env.say("bidder_0", "mine"), env.say("bidder_1", "theirs")
    many = BatchMarket(env.scenario, 2)
    many.restore(env.save())
    assert many.mediation.from_bidders == {0: "mine", 1: "theirs", 5: "mine", 6: "theirs"}
    many.restore(env.save(), redraw_for=1)
    assert many.mediation.from_bidders == {1: "theirs", 6: "theirs"}


@pytest.mark.parametrize(
    ("saved", "keywords", "complaint"),
    [
        (lambda: "state", {}, "not a saved state"),
        (lambda: BatchMarket().save(), {}, "call reset"),
        (lambda: played(1, 0, tasks=3).save(), {}, "another scenario"),
        (lambda: played(3, 0).save(), {}, "3 saved markets cannot fill 2"),
        (lambda: played(1, 0).save(), {"seed": 1}, "no effect"),
        (lambda: played(1, 0).save(), {"redraw_for": 5}, "redraw_for = 5"),
        (lambda: played(1, 0).save(), {"redraw_for": 0, "seed": -1}, "seed = -1"),
        (lambda: played(1, 36).save(), {"redraw_for": 0}, "is over"),
    ],
)
def test_bad_restore_is_named_and_changes_nothing(saved, keywords, complaint):
    batch = played(2, 4)
    with pytest.raises(InputError, match=complaint):
        batch.restore(saved(), **keywords)
    assert future(batch) == future(played(2, 4))


def test_what_cannot_be_restored_or_drawn_again_is_refused():
    rendered, seat = (
        bidarena.parallel_env(render_mode="ansi"),
        gymnasium.make("bidarena/Market-v1", expected_reward=False),
    )
    with pytest.raises(InputError, match="one history"):
        rendered.restore(played(1, 0).save())
    with pytest.raises(InputError, match="holds no seat"):
        seat.unwrapped.restore(played(1, 0).save())
    with pytest.raises(InputError, match="first step"):
        redrawn(played(1, 1, scorer=lambda bids: -bids.price / bids.budget), 0)
    batch = played(1, 1)
    batch.games.bidders["belief"]["rank"][0, 0] = 6  # of five
    impossible, before = batch.save(), batch.reset(1)
    with pytest.raises(InputError, match="no rivals were found"):
        batch.restore(impossible, redraw_for=0)
    assert np.array_equal(batch.observe(), before)


def test_recorded_outcomes_restore_but_are_not_drawn_again(tmp_path):
    rows = [f"{task},{bidder},true,{task + 1},1" for task in range(3) for bidder in "ab"]
    (table := tmp_path / "runs.csv").write_text("\n".join(["task,bidder,passed,cost_usd,days", *rows]))
    batch, other = (played(1, steps, outcomes=str(table)) for steps in (1, 0))
    with pytest.raises(InputError, match="recorded outcomes"):
        redrawn(batch, 0)
    other.restore(batch.save())
    assert future(other) == future(batch)
