"""The sentence that opens a result. Where a case is rare, its differences are written into a real result."""

import copy

import pytest

import bidarena
from bidarena.evaluation.statistics import with_verdict
from bidarena.reports.kinds import build_report

REAL, CHANCE = "(a real difference)", "(which may be chance)"
MARGINS = [f"follower:margin=0.{margin}" for margin in range(20, 32)]


def answer(result):
    return build_report(result).answer


def context(result):
    return " ".join(build_report(result).context)


def gap(mean, reach=0.1):
    return with_verdict({"mean": mean, "low": mean - reach, "high": mean + reach})


def test_one_policy_is_told_its_gap_to_the_best_baseline_and_how_far_to_trust_it():
    result = bidarena.evaluate("truthful", episodes=200, baselines="expert,random")
    own, best, _ = (line["profit"]["mean"] for line in result["policies"])
    assert (
        answer(result) == f"truthful earns {own:.3f}, and trails the best baseline, expert, by {best - own:.3f} {REAL}."
    )
    assert answer(bidarena.evaluate("Expert", episodes=50)).endswith(
        "and ties in these episodes with the best baseline, expert."
    )
    assert "too few episodes" in answer(bidarena.evaluate("expert", episodes=3))
    assert "no other baseline" in answer(bidarena.evaluate("expert", episodes=3, baselines=()))


def test_a_real_gap_is_never_printed_as_zero():
    result = bidarena.evaluate("truthful", episodes=20, baselines="expert")
    result["policies"][0]["vs_best_baseline"] = gap(0.0002, 0.0001)
    assert answer(result).endswith(f"by under 0.001 {REAL}.")


def test_the_best_baseline_is_not_called_clearly_ahead_while_a_named_policy_is_level():
    result = bidarena.evaluate("expert,Expert", episodes=200, baselines="expert,random")
    assert answer(result).endswith("is the best baseline, and ties with Expert.")


@pytest.mark.parametrize(("named", "lead", "verdict"), [(1, 0.11, REAL), (12, 0.11, CHANCE), (12, 0.16, REAL)])
def test_the_best_of_many_needs_a_larger_lead(named, lead, verdict):
    """With 99 degrees of freedom, twelve comparisons take t from 1.98 to 2.93: a reach of 0.1 becomes 0.148."""
    result = bidarena.evaluate(MARGINS[:named], episodes=100, baselines="random")
    for line in result["policies"][:named]:
        line["vs_best_baseline"] = gap(lead)
    assert answer(result).endswith(f"by {lead:.3f} {verdict}.")
    assert ("a lucky one" in context(result)) == (verdict == CHANCE)
    assert ("not tested against each other" in context(result)) == (named > 1)


def test_a_tournament_names_the_rivals_that_its_leader_may_not_be_ahead_of():
    result = bidarena.tournament("random,expert,truthful,freelancer", episodes=200)
    pairs = result["differences"]
    assert answer(result).startswith("expert earns the most")
    assert answer(result).endswith(f"leads the next, {pairs[0]['second']}, by {pairs[0]['mean']:.3f} {REAL}.")
    for pair in pairs[1:3]:
        pair |= gap(0.9, 1)
    assert answer(result).endswith(f"{pairs[1]['second']} by 0.900 {CHANCE}; it is not clearly ahead of 1 more either.")


def test_the_suite_compares_its_best_baseline_with_the_others():
    assert ", is the best baseline, and leads " in answer(bidarena.suite(episodes=12))


@pytest.fixture(scope="module")
def swept():
    return bidarena.sweep({"rounds": [0], "client_value": [1, 1.01, 2]}, episodes=100)


def with_changes(swept, *surpluses):
    """For each setting but the first, the change in surplus before bidders adapt, and after."""
    result = copy.deepcopy(swept)
    for setting, changes in zip(result["settings"][1:], surpluses, strict=True):
        for line, change in zip([setting["policies"][0], setting["adapted"]], changes, strict=True):
            line["vs_first_setting"]["surplus"] = gap(change)
    return result


def test_a_sweep_tells_its_clearest_change_and_counts_the_others(swept):
    opening = "Compared with rounds=0 client_value=1, the setting client_value=2 raises the client's surplus by "
    assert answer(swept).startswith(opening) and answer(swept).endswith(f"{REAL} after.")
    assert "1 real rise and 0 real falls" in context(swept) and "leaves standard's profit unchanged" in context(swept)
    assert "no change to measure" in answer(bidarena.sweep({"rounds": [1]}, episodes=3))


def test_a_change_of_sign_after_adapting_comes_before_any_larger_change(swept):
    assert answer(with_changes(swept, (0.5, -0.3), (9, 9))).endswith(
        f"client_value=1.01 raises the client's surplus by 0.500 {REAL} before bidders adapt, and lowers it by 0.300"
        f" {REAL} after: the effect reverses."
    )


def test_a_change_of_sign_within_the_interval_is_no_reversal(swept):
    result = with_changes(swept, (0.5, -0.05), (0.01, 0.06))
    assert answer(result).endswith(f"and lowers it by 0.050 {CHANCE} after: the effect may not last.")
    assert "none is surely real" in context(result)


def test_a_sweep_leads_with_the_bidder_if_only_its_change_is_real(swept):
    result = with_changes(swept, (0.01, 0.01), (0.01, 0.01))
    result["settings"][2]["adapted"]["vs_first_setting"]["profit"] = gap(-0.2)
    assert f"and lowers a bidder's by 0.200 {REAL}" in answer(result)


def test_a_sweep_says_when_bidders_have_not_reached_an_equilibrium(swept):
    result = copy.deepcopy(swept)
    for setting in result["settings"]:
        setting["adapted"]["deviant_gain"] = gap(0.05)
    assert "not fully adapted" not in context(result)
    result["settings"][2]["adapted"]["deviant_gain"] = gap(0.2)
    assert "under rounds=0 client_value=2, a deviant still gains 0.200" in context(result)
    for setting in result["settings"]:
        del setting["adapted"]
    assert "Bidders did not adapt" in context(result) and "adapt" not in answer(result)
