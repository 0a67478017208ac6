import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bidarena
from bidarena.evaluation import totals
from bidarena.evaluation.rows import ROW, as_matrix, play_rows, profits
from bidarena.evaluation.statistics import difference_from_best, interval, paired_difference
from bidarena.policies.lookup import make_policies


def covers(found, truth):
    return found["low"] <= truth <= found["high"]


def test_intervals_cover_a_known_profit_95_times_in_100():
    scenario, field = bidarena.make_scenario("sealed_bid"), make_policies("equilibrium")
    runs = profits(play_rows(scenario, field[0], field, np.arange(400_000)), scenario).reshape(800, 500)
    assert np.mean([covers(interval(run), 1 / 30) for run in runs]) == pytest.approx(0.95, abs=0.025)


def test_a_groups_interval_covers_the_method_where_its_episodes_alone_do_not():
    rng = np.random.default_rng(0)
    runs = rng.normal(0, 0.3, (1000, 3, 1)) + rng.normal(0, 1, (1000, 1, 200)) + rng.normal(0, 0.5, (1000, 3, 200))
    assert 0.935 < np.mean([covers(interval(run), 0) for run in runs]) < 0.985
    assert np.mean([covers(interval(run.mean(0)), 0) for run in runs]) < 0.7


def test_equal_policies_are_rarely_told_apart_however_many_pairs_are_compared():
    runs, pairs = np.random.default_rng(0).normal(size=(400, 6, 30)), list(zip(*np.triu_indices(6, 1), strict=True))

    def false_alarms(comparisons):
        gaps = [[paired_difference(run[a], run[b], comparisons) for a, b in pairs] for run in runs]
        return np.mean([any(gap["verdict"] != "not distinguishable" for gap in each) for each in gaps])

    assert false_alarms(len(pairs)) < 0.06
    assert false_alarms(1) > 0.25


def test_the_luckiest_of_equal_baselines_does_not_make_a_policy_look_worse():
    runs = np.random.default_rng(0).normal(size=(400, 11, 30))
    assert np.mean([covers(difference_from_best(own, rivals), 0) for own, *rivals in runs]) > 0.95
    assert np.mean([covers(paired_difference(own, max(rivals, key=np.mean)), 0) for own, *rivals in runs]) < 0.9


def test_one_episode_has_a_mean_and_no_interval():
    assert interval([2.0]) == {"mean": 2, "low": None, "high": None}
    assert difference_from_best([2.0], [[1.0], [0.0]])["verdict"] == "not distinguishable"


def random_rows(episodes):
    rows = np.zeros(episodes, ROW)
    as_matrix(rows)[:] = np.random.default_rng(0).integers(-1000, 1000, as_matrix(rows).shape)
    rows["episode"] = np.arange(episodes)
    return rows


def summed(rows, cuts=()):
    whole = totals.Totals(len(rows))
    for chunk in reversed(np.split(rows, sorted(cuts))):
        whole.add(totals.add_up(chunk, len(rows)))
    return whole


LONG = random_rows(35_003)


@given(st.sets(st.integers(1, len(LONG) - 1), max_size=5))
def test_a_long_runs_blocks_give_the_episodes_mean_and_interval_however_it_is_cut(cuts):
    whole = summed(LONG, cuts)
    found, plain = interval(whole.sample("profit_cents")), interval(LONG["profit_cents"])
    assert len(whole.sample("profit_cents")) <= totals.MAX_BLOCKS
    assert found["mean"] == pytest.approx(plain["mean"])
    assert found["high"] - found["low"] == pytest.approx(plain["high"] - plain["low"], rel=0.03)
    assert whole.checksum == summed(LONG).checksum


@pytest.mark.parametrize("column", ROW.names[1:])
def test_the_checksum_sees_a_cent_moved_from_one_episode_to_another(column):
    rows = random_rows(5)
    before = summed(rows).checksum
    rows[column][1:3] += [1, -1]
    assert summed(rows).checksum != before
