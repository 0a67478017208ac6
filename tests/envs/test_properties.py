"""What holds for any scenario and any actions."""

import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import bidarena
from bidarena.envs.adapters import spaces
from bidarena.envs.scenario import BUILT_IN, Scenario
from bidarena.policies.scripted.catalog import BASELINES
from bidarena.scoring.scorer import SCORERS

SCHEMA = Scenario.model_json_schema()["properties"]


def _values(field):
    """Any value within a plain field's stated limits, its ends included."""
    schema = SCHEMA[field]
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema.get("type") == "number":
        low, high = schema.get("minimum", 0.001), schema["maximum"]
        return st.sampled_from([low, high]) | st.floats(low, high)
    return st.booleans() if schema.get("type") == "boolean" else None


PLAIN = {field: values for field in Scenario.model_fields if field != "base" and (values := _values(field)) is not None}
SIZES = {
    "bidders": st.sampled_from([2, 3, 5, 13, 256]),
    "tasks": st.integers(1, 8),
    "rounds": st.integers(0, 3),
    "scorer": st.sampled_from(list(SCORERS)),
    "parts": st.sampled_from([1, [1, 3]]),
    "slots": st.integers(1, 10),
    "days": st.sampled_from([0.1, [1, 9], 1000]),
    "common_cost": st.sampled_from([0, [0, 0.5]]),
    "min_bids": st.integers(1, 2),
}


@st.composite
def scenarios(draw):
    fields = draw(st.lists(st.sampled_from(sorted(PLAIN)), max_size=12, unique=True))
    overrides = {field: draw(values) for field, values in {**{name: PLAIN[name] for name in fields}, **SIZES}.items()}
    try:
        return bidarena.make_scenario(draw(st.sampled_from(BUILT_IN)), **overrides)
    except bidarena.InputError:
        return bidarena.make_scenario(**{field: overrides[field] for field in SIZES})


@settings(max_examples=250)
@given(scenarios(), st.integers(0, 2**64), st.sampled_from([None, 1e30, *BASELINES]))
def test_money_balances_and_observations_stay_in_their_space(scenario, seed, driver):
    batch = bidarena.BatchMarket(scenario, 4, autoreset=False, reward="profit", risk_aversion=0)
    rng, space = np.random.default_rng(seed), spaces.observation_space(batch.features)
    lineup = bidarena.Lineup(batch, [bidarena.make_policy(driver)]) if isinstance(driver, str) else None
    observations, earned = batch.reset(seed), 0
    while True:
        assert ((space.low <= observations) & (observations <= space.high)).all()
        if batch.over:
            break
        actions = lineup.act() if lineup else rng.uniform(-1, 1, (4, scenario.bidders, 5)) * (driver or 1)
        observations, rewards, _ = batch.step(actions)
        assert np.isfinite(rewards).all()
        earned += rewards.astype(float)
        for job in batch.read.markets["jobs"][batch.read.markets["jobs"]["seat"] >= 0]:
            assert min(job.price, job.cost, job.bond, job.late_fee, job.payout) >= 0
    books, markets = batch.read.accounts, batch.read.markets
    profit = books["price"] - books["cost"] - books["late_fees"] - books["bonds"] - books["disputes"]
    fees = markets["paid"] - markets["actual"] - profit.sum(axis=1)
    assert (fees >= 0).all() if scenario.bid_cost else not fees.any()
    turnover = books["price"] + books["cost"] + books["late_fees"] + books["bonds"] + 1
    assert (np.abs(earned * scenario.mean_budget * 100 - profit) <= 1e-5 * turnover).all()
    assert (batch.read.records["wins"].sum(axis=1) == markets["awards"]).all()


@given(scenarios(), st.integers(0, 100))
def test_tasks_and_costs_do_not_depend_on_actions_or_the_batch(scenario, seed):
    seen = []
    for markets, price in ((2, -1), (3, 1)):
        batch = bidarena.BatchMarket(scenario, markets)
        batch.start(seed, [5] * markets)
        while batch.steps < (scenario.tasks - 1) * scenario.steps_per_task:
            batch.advance(np.tile([price, 0, 0, 0, 0], (markets, scenario.bidders, 1)))
        seen.append(batch.views(np.arange(scenario.bidders))[["budget", "cost", "success_chance", "luck"]].tolist())
    assert seen[0] == seen[1]


def test_money_times_a_thousand_leaves_observations_the_same():
    small, large = (bidarena.BatchMarket("market", 20, budget=budget) for budget in (2500, 2_500_000))
    assert np.allclose(small.reset(0), large.reset(0), atol=1e-4)
    for actions in np.random.default_rng(0).uniform(-1, 1, (9, 20, 5, 5)):
        assert np.allclose(small.step(actions)[0], large.step(actions)[0], atol=1e-4)


def test_small_games_play_to_the_same_bytes_before_anything_is_compiled(python):
    games = []

    @settings(max_examples=60)
    @given(scenarios(), st.sampled_from([*BASELINES, "champion", "held_out"]))
    def draw(scenario, policy):
        if scenario.bidders * scenario.episode_steps <= 150:
            games.append((scenario.to_dict(), f"{policy},standard"))

    draw()
    bidarena.play(tasks=100, policies="champion,standard")  # from here on, this process has the compiled code
    code = f"print(json.dumps([bidarena.play(*game, seed=1).to_dict() for game in {games!r}]))"
    stories = python(
        "import json, sys, bidarena\n" + "exec(sys.stdin.read())\nassert 'numba' not in sys.modules", input=code
    )
    assert len(games) > 20
    assert json.loads(stories) == json.loads(json.dumps([bidarena.play(*game, seed=1).to_dict() for game in games]))
