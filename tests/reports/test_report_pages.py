"""The pages of results and of training runs."""

import json
import shutil

import numpy as np
import pytest
from test_pages import charts_in, marks, markup, text_of

import bidarena
from bidarena.envs.engine.features import OBSERVED
from bidarena.policies.learned.network import NetworkPolicy
from bidarena.policies.scripted.auction import has_known_equilibrium

ENTRANTS = ["truthful", "expert", "overclaimer"]
PLAY = {
    "evaluation": lambda **options: bidarena.evaluate("markup:margin=2", baselines=ENTRANTS, **options),
    "tournament": lambda **options: bidarena.tournament(ENTRANTS, **options),
    "suite": lambda **options: bidarena.suite(**options),
    "sweep": lambda **options: bidarena.sweep({"rounds": [0, 2]}, ENTRANTS[:2], **options),
}


def results(kind, folder, episodes=20):
    result = PLAY[kind](episodes=episodes, out=folder / kind)
    return result, markup(bidarena.report(folder / kind, folder / f"{kind}.html"))


def make_run(folder, scenario="sealed_bid", rise=0.1, **fields):
    """A run whose policy always takes the zero action."""
    folder.mkdir(parents=True)
    curve = [
        {"steps": 1000 * check, "seconds": check, "profit": rise * check, "win_rate": 0.2, "late_rate": 0.1}
        | {"profit_low": rise * check - 0.01, "profit_high": rise * check + 0.01, "calibration_error": 0.0}
        for check in range(3)
    ]
    settings = {"scenario": bidarena.make_scenario(scenario).to_dict(), "mode": "fixed", "algorithm": "ppo", "seed": 0}
    settings |= {"steps": 2000, "opponents": ["standard"], "hyperparameters": {}}
    record = {"format": "bidarena-run", "version": 1, "settings": settings, "curve": curve, "best": curve[-1]}
    record |= {"baselines": {"markup": 0.05, "expert": 0.15}, "finished": True, **fields}
    (folder / "run.json").write_text(json.dumps(record))
    zeros = np.zeros((len(OBSERVED), 5), np.float32)
    NetworkPolicy([zeros], [zeros[0]], ["identity"], zeros[:, 0].copy(), zeros[:, 0] + 1, 10).save(
        folder / "policy.npz"
    )
    return folder


def page_of(source, folder):
    return markup(bidarena.report(source, folder / "page.html"))


@pytest.mark.parametrize("episodes", [1, 20])
@pytest.mark.parametrize("kind", PLAY)
def test_results_show_their_intervals_and_manifest(kind, episodes, tmp_path):
    result, html = results(kind, tmp_path, episodes)
    assert result["digest"] in html and all(each["hash"] in html for each in result["manifest"]["policies"])
    figure = "score" if kind == "suite" else "profit"
    if kind == "sweep":
        profits = [setting["policies"][-1]["profit"] for setting in result["settings"]]
    else:
        profits = sorted((line[figure] for line in result["policies"]), key=lambda profit: -profit["mean"])
    (whiskers,) = marks(charts_in(html)[f"{figure.title()}."], "ruleY")
    assert list(zip(whiskers["x1"], whiskers["x2"], strict=True)) == [(each["low"], each["high"]) for each in profits]
    assert ("too small for an interval" in html) == ("± ?" in html) == any(each["low"] is None for each in profits)


def test_a_tournaments_charts_hold_its_figures(tmp_path):
    result, html = results("tournament", tmp_path)
    drawn, lines = charts_in(html), result["policies"]
    (cells,), names = marks(drawn["Cross-play."], "cell"), result["cross_play"]["names"]
    for row, column, title in zip(cells["y"], cells["x"], cells["title"], strict=True):
        assert title.startswith(
            f"{names[row]}, {names[column]}: {result['cross_play']['profit'][row][column]['mean']:.3f}"
        )
    (bars,) = marks(drawn["Profit by cause."], "barX")
    assert np.bincount(bars["y"], bars["x"]) == pytest.approx([line["profit"]["mean"] for line in lines])
    claimed, passed = marks(drawn["Calibration."], "dot")
    assert (claimed["x"], passed["x"]) == tuple(
        [line["calibration"][key] for line in lines] for key in ("claimed", "passed")
    )


def test_an_adapted_sweep_draws_each_setting_before_and_after(tmp_path):
    result, html = results("sweep", tmp_path)
    before, after = marks(charts_in(html)["Surplus, before and after."], "dot")
    assert before["x"] == [each["policies"][0]["client"]["surplus"]["mean"] for each in result["settings"]]
    assert after["x"] == [each["adapted"]["client"]["surplus"]["mean"] for each in result["settings"]]


def test_a_results_page_needs_only_the_summary_and_the_manifest(tmp_path, cli):
    _, html = results("evaluation", tmp_path)
    folder, out = tmp_path / "evaluation", tmp_path / "page.html"
    shutil.rmtree(folder / "rows")
    assert page_of(folder, tmp_path) == html
    for damaged in ("[]", '{"policies": [{"profit": {"mean": "high"}}]}', '{"policies": []}'):
        (folder / "summary.json").write_text(damaged)
        assert "summary.json is not as bidarena wrote it" in cli("report", folder, "--out", out).err
    (folder / "summary.json").unlink()
    assert "--resume" in cli("report", folder, "--out", out).err


def test_seeds_are_drawn_together_against_the_baselines(tmp_path):
    runs = [make_run(tmp_path / "runs" / f"seed_{seed}", rise=seed / 100) for seed in (2, 10)]
    html = page_of(tmp_path / "runs", tmp_path)
    curves = charts_in(html)["Learning curves."]
    assert [line["y"] for line in marks(curves, "line")] == [[0, 0.1, 0.2], [0, 0.02, 0.04]]
    assert marks(curves, "ruleY")[0]["y"] == [0.15, 0.05] and marks(curves, "text")[0]["text"] == ["expert", "markup"]
    assert page_of(runs, tmp_path) == html
    answer = "seed_10 earns 0.200 on its validation episodes, the highest of the 2 runs, against 0.150 for the best"
    assert answer in html and "leans high" in html


def test_no_colour_is_given_to_two_runs(tmp_path):
    for seed in range(18):
        (make_run(tmp_path / "runs" / f"seed_{seed}") / "policy.npz").unlink()
    legend = charts_in(page_of(tmp_path / "runs", tmp_path))["Tasks won."]["legend"]
    assert len({key["colour"] for key in legend}) == len(legend) == 17 and legend[-1]["name"] == "2 more"


def test_a_check_without_an_interval_leaves_a_break_in_the_band_and_says_why(tmp_path):
    run = make_run(tmp_path / "run")
    assert "too small" not in page_of(run, tmp_path)
    record = json.loads((run / "run.json").read_text())
    for point in (record["curve"][1], record["best"]):
        point |= {"profit_low": None, "profit_high": None}
    (run / "run.json").write_text(json.dumps(record))
    html = page_of(run, tmp_path)
    (band,) = marks(charts_in(html)["Learning curves."], "areaY")
    assert [low is None for low in band["y1"]] == [False, True, False]
    assert "too small" in html and "too few episodes" in html


def test_runs_of_different_games_share_no_baseline(tmp_path):
    html = page_of([make_run(tmp_path / "a"), make_run(tmp_path / "b", "market")], tmp_path)
    drawn = charts_in(html)
    assert not marks(drawn["Learning curves."], "ruleY") and "cannot be ranked" in html
    assert ["Equilibrium" in str(drawn[f"Bids of {name}."]["legend"]) for name in "ab"] == [True, False]


@pytest.mark.parametrize(("scenario", "tasks"), [("sealed_bid", 1), ("sequential", 3)])
def test_the_equilibrium_drawn_is_the_known_one(scenario, tasks, tmp_path):
    chart = charts_in(page_of(make_run(tmp_path / "run", scenario), tmp_path))["Bids of run."]
    lines = marks(chart, "line")[1:]
    assert len(lines) == len(marks(chart, "dot")) == tasks
    for number, line in enumerate(lines, 1):
        assert line["y"] == pytest.approx(1 - (5 - tasks) * (1 - np.array(line["x"])) / (5 - number + 1), abs=1e-3)


def test_the_learned_bids_are_the_policys_own(tmp_path):
    (dots,) = marks(charts_in(page_of(make_run(tmp_path / "run"), tmp_path))["Bids of run."], "dot")
    env = bidarena.LedgerWrapper(bidarena.parallel_env("sealed_bid"), tmp_path / "zeros.jsonl")
    env.reset(seed=0)
    env.step({agent: [0] * 5 for agent in env.agents})
    env.close()
    bids = [
        event
        for event in map(json.loads, (tmp_path / "zeros.jsonl").read_text().splitlines())
        if event["type"] == "bid"
    ]
    drawn = np.interp([bid["cost"] / 1e5 for bid in bids], dots["x"], dots["y"])
    assert len(bids) == 5 and drawn == pytest.approx([bid["price"] / 1e5 for bid in bids], abs=5e-3)


def test_no_equilibrium_is_claimed_once_its_conditions_are_changed():
    assert has_known_equilibrium(bidarena.make_scenario("sealed_bid", bidders=3, payment="second_score"))
    assert not any(
        has_known_equilibrium(bidarena.make_scenario("sealed_bid", **change))
        for change in ({"cost_spread": 0.5, "known_costs": False}, {"rounds": 1}, {"tasks": 4})
    )


def test_a_run_that_has_only_begun_has_a_page(tmp_path):
    run = make_run(tmp_path / "runs" / "seed_1", curve=[], best=None, baselines={}, finished=False)
    (run / "policy.npz").unlink()
    make_run(tmp_path / "runs" / "seed_0")
    for source in (run, run.parent):
        assert "unfinished" in (text := text_of(page_of(source, tmp_path))) and "saved no policy yet" in text


def test_a_run_whose_policy_is_damaged_keeps_its_curves(tmp_path):
    (make_run(tmp_path / "run") / "policy.npz").write_bytes(b"cut")
    html = page_of(tmp_path / "run", tmp_path)
    assert "policy.npz is not a policy" in html and "Learning curves." in charts_in(html)


def test_a_runs_own_scorer_is_never_loaded(tmp_path):
    record = json.loads((make_run(tmp_path / "run") / "run.json").read_text())
    (tmp_path / "rules.py").write_text("raise SystemExit('it ran')")
    record["settings"]["scenario"]["scorer"] = f"{tmp_path}/rules.py:score"
    (tmp_path / "run" / "run.json").write_text(json.dumps(record))
    assert "a report runs no code" in page_of(tmp_path / "run", tmp_path)


@pytest.mark.parametrize(
    ("fields", "words"), [({"version": 99}, "upgrade"), ({"curve": [{"profit": 1}]}, "run.json is not as")]
)
def test_a_damaged_or_newer_run_is_named(fields, words, tmp_path):
    with pytest.raises(bidarena.InputError, match=words):
        page_of(make_run(tmp_path / "run", **fields), tmp_path)
