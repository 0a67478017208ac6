"""On a table of recorded runs: what an auction gives the client, beside simpler ways to choose who does each task.

A route is a chance of choosing each bidder for each task. Only the auction's has to be found by playing. What a choice
is worth comes from the table itself, in exact dollars and days and averaged over the runs that might be drawn.
"""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from bidarena.base.errors import InputError
from bidarena.base.inputs import whole_number
from bidarena.envs.batch import BatchMarket
from bidarena.envs.engine.state import NOBODY
from bidarena.envs.lineup import Lineup, Policy
from bidarena.envs.scenario import Scenario, ScenarioLike, make_scenario
from bidarena.envs.scenarios.run_grid import Figures, Grid
from bidarena.envs.seeds import Seed, check_seed
from bidarena.evaluation.result_types import Difference, RoutesResult
from bidarena.evaluation.running.cells import is_remote
from bidarena.evaluation.running.episodes import BATCH_SEATS
from bidarena.evaluation.running.run import MAX_EPISODES
from bidarena.evaluation.statistics import ALPHA, difference_from_best, interval, paired_difference, with_verdict
from bidarena.evaluation.stored.folder import Folder
from bidarena.evaluation.stored.manifest import new_manifest
from bidarena.policies.functions.generators import kept_generators, seed_generators
from bidarena.policies.functions.policy import for_one_run
from bidarena.policies.lookup import BUILT_IN, PolicyLike, make_policy

AUCTION, DIRECT, BEST_AGENT, ORACLE = "auction", "direct routing", "best agent", "oracle"
FORECAST, CORRECTED = "best forecast", "corrected forecast"
STREAM = "evaluation"
AUCTIONS, LEAST_PLAYS = 20_000, 25  # by default: in all, and of each task
RESAMPLES = 20
# Every route gives a task to one bidder at most, and the routers promise no ETA, so the auction does without these too.
LEVEL = {"reassign": False, "late_cost": 0, "penalty_income": False, "bid_cost": 0, "attendance": 1}


class Worth(NamedTuple):
    """What comes of giving each task to each bidder, with any redo."""

    finished: Grid  # the chance
    cost: Grid  # this and the next are dollars
    gain: Grid  # value less harm

    @property
    def net(self) -> Grid:
        return self.gain - self.cost


class Choice(NamedTuple):
    chances: Grid  # a task's add up to less than 1 if it may go to nobody
    prices: Grid  # dollars, × those chances
    asking: Any = 0.0  # dollars that asking for bids or forecasts costs, by task


def routes(
    outcomes: str | Path | Mapping[str, Sequence[Any]] | None = None,
    scenario: ScenarioLike = "market",
    policy: PolicyLike = f"{BUILT_IN}expert",
    episodes: int | None = None,
    seed: Seed = 0,
    *,
    out: str | Path | None = None,
    progress: Callable[[float, float], None] | None = None,
    **overrides: Any,
) -> RoutesResult:
    """Compare an auction with other ways to hand out tasks, on your agents' recorded runs.

    Returns what `bidarena routes --json` prints. Money is dollars a task, and intervals are over tasks.
    `outcomes` is a CSV file or its columns, unless `scenario` has them. In the auction `policy` bids for every bidder.
    """
    game = _levelled(make_scenario(scenario, **overrides, **({} if outcomes is None else {"outcomes": outcomes})))
    bidder, grid = for_one_run(make_policy(policy)), game.outcomes.grid
    if is_remote(bidder) or game.slow_hooks:
        raise InputError("routes would call a model many thousands of times: put its forecasts in the table instead")
    usual = -(-max(AUCTIONS, LEAST_PLAYS * len(grid.tasks)) // game.tasks)
    manifest = new_manifest(
        game,
        [],
        [bidder],
        kind="routes",
        episodes=whole_number("episodes", usual if episodes is None else episodes, 1, MAX_EPISODES),
        seed=check_seed(seed),
        stream=STREAM,
        entrants=[bidder.name],
    )
    auction, digest = _play_auction(game, bidder, manifest.episodes, manifest.seed, progress)
    result = {"kind": manifest.kind, "scenario": game.name, "episodes": manifest.episodes, "seed": manifest.seed}
    result |= {"digest": digest, "auctions": manifest.episodes * game.tasks, "tasks": len(grid.tasks)}
    result |= {**_compare(game, auction), "manifest": manifest.to_dict()}
    if out is not None:
        with (folder := Folder(out)).writing(manifest, {bidder.name: bidder}, resuming=False):
            folder.finish(result)
    return cast(RoutesResult, result)


def _levelled(scenario: Scenario) -> Scenario:
    if not scenario.outcomes:
        raise InputError("routes needs a table of recorded runs: name its CSV file")
    if scenario.routing == "direct":
        raise InputError("with routing = direct there is no auction to compare: drop routing")
    usual = make_scenario(scenario.base)
    for name, value in LEVEL.items():
        if getattr(scenario, name) not in (value, getattr(usual, name)):
            raise InputError(f"{name} would apply to the auction and to no other route: drop it")
    return make_scenario(scenario, **LEVEL)


def _play_auction(
    scenario: Scenario, policy: Policy, episodes: int, seed: Seed, progress: Callable[[float, float], None] | None
) -> tuple[Choice, str]:
    """Returns a digest of its awards too."""
    grid, size = scenario.outcomes.grid, BATCH_SEATS // scenario.bidders
    wins, prices, asking = totals = np.zeros((3, len(grid.tasks), scenario.bidders + 1), np.int64)  # last is nobody
    with kept_generators():
        seed_generators(STREAM, seed, 0)
        for first in range(0, episodes, size):
            batch = BatchMarket(scenario, min(size, episodes - first), threads=1, stream=STREAM)
            batch.start(seed, first + np.arange(batch.markets))
            lineup, markets, spent = Lineup(batch, [policy]), batch.read.markets, np.zeros(1, np.int64)
            for task in range(scenario.tasks):
                for _ in range(scenario.steps_per_task - 1):
                    lineup.step()
                before = markets[["listed", "bidding_cost"]].copy()  # the last step announces the next task
                lineup.step()
                for total, amount in ((wins, 1), (prices, markets["price"]), (asking, before["bidding_cost"] - spent)):
                    np.add.at(total, (before["listed"], markets["winner"]), amount)
                spent = before["bidding_cost"]
                if progress is not None:
                    progress(first + batch.markets * (task + 1) / scenario.tasks, episodes)
    if not (plays := wins.sum(1, keepdims=True)).all():
        raise InputError(f"{episodes:,} episodes left some of the table's tasks unplayed: raise --episodes")
    choice = Choice(wins[:, :NOBODY] / plays, prices[:, :NOBODY] / plays / 100, (asking / plays).sum(1) / 100)
    return choice, hashlib.sha256(totals.astype("<i8").tobytes()).hexdigest()


def _compare(scenario: Scenario, auction: Choice) -> dict[str, Any]:
    grid, worth = scenario.outcomes.grid, _true_worth(scenario)
    choices = {AUCTION: auction, **_routers(scenario, worth.net)}
    by_route = {name: _by_task(scenario, worth, choice) for name, choice in choices.items()}
    nets = {name: figures["net_value"] for name, figures in by_route.items()}
    rivals = [name for name in nets if name not in (AUCTION, ORACLE)]

    def line(name: str, figures: dict[str, NDArray[Any]]) -> dict[str, Any]:
        figures = figures | {"short_of_oracle": nets[ORACLE] - figures["net_value"]}
        return {"name": name, **{key: interval(values) for key, values in figures.items()}, "auction_lead": None}

    lines = [line(name, figures) for name, figures in by_route.items()]
    luck, best = _luck_of_choice(scenario, worth.net), max(rivals, key=lambda name: nets[name].mean())
    for each in lines:
        if (name := each["name"]) in rivals:
            lead = paired_difference(nets[AUCTION], nets[name], len(rivals))
            each["auction_lead"] = _widened(lead, luck[name], len(rivals))
    alone = (np.where((grid.runs > 0) & own, 1.0, np.nan) for own in np.eye(scenario.bidders, dtype=bool))
    return {
        "routes": lines,
        "best_rival": best,
        "auction_lead": _widened(difference_from_best(nets[AUCTION], [nets[name] for name in rivals]), luck[best], 1),
        "bidders": [
            line(name, _by_task(scenario, worth, _highest(scenario, own)))
            for name, own in zip(grid.bidders, alone, strict=True)
        ],
    }


def _routers(scenario: Scenario, net: Grid, weights: Any = 1.0) -> dict[str, Choice]:
    """Only the oracle sees `net` for the task at hand. `weights` are the tasks' in the routers' averages."""
    outcomes, grid, told = scenario.outcomes, scenario.outcomes.grid, scenario.outcomes.grid.told
    again = scenario.redo_share * (1 - told.chance)  # as a bidder reckons: a redo is like the first run
    forecast = _worth(scenario, told, Figures(*(again * each for each in told))).net
    by_forecast = {FORECAST: forecast}
    asking: Any = 0.0
    if outcomes.forecast_chance or outcomes.forecast_cost_usd or outcomes.forecast_days:
        by_forecast[CORRECTED] = forecast + grid.held_out_money(net - forecast, weights=weights)
        asking = scenario.ask_cost * _budgets(scenario)[:, 0] * np.count_nonzero(grid.runs, axis=1)
    return {
        DIRECT: _highest(scenario, grid.held_out(grid.true.chance, weights=weights)),
        BEST_AGENT: _highest(scenario, grid.held_out_money(net, by_kind=False, weights=weights)),
        **{name: _highest(scenario, each, least=0)._replace(asking=asking) for name, each in by_forecast.items()},
        ORACLE: _highest(scenario, net, least=0),
    }


def _luck_of_choice(scenario: Scenario, net: Grid) -> dict[str, float]:
    """The spread of each router's net value, had its averages come from other such tasks (the Bayesian bootstrap).

    One unlucky average misroutes many tasks at once, which the spread between tasks does not show.
    """
    means: dict[str, list[float]] = {}
    for weights in -np.log1p(-np.random.default_rng(0).random((RESAMPLES, len(net), 1))):
        for name, choice in _routers(scenario, net, weights).items():
            means.setdefault(name, []).append(np.nansum(choice.chances * net) / len(net))
    return {name: float(np.std(each, ddof=1)) for name, each in means.items()}


def _widened(lead: Difference, spread: float, comparisons: int) -> Difference:
    if lead["low"] is None or lead["high"] is None:
        return lead
    mean, more = lead["mean"], ndtri(1 - ALPHA / 2 / comparisons) * spread
    below, above = (math.hypot(end - mean, more) for end in (lead["low"], lead["high"]))
    return with_verdict({"mean": mean, "low": mean - below, "high": mean + above})


def _highest(scenario: Scenario, scores: Grid, least: float = -np.inf) -> Choice:
    """At the posted price. Ties share the task, and it goes to nobody if no score reaches `least`."""
    best = np.fmax(np.fmax.reduce(scores, axis=1, keepdims=True), least)
    chosen = np.isclose(scores, best, rtol=1e-12, atol=0)
    chances = chosen / np.maximum(chosen.sum(1, keepdims=True), 1)
    return Choice(chances, chances * min(scenario.posted_price, scenario.reserve) * _budgets(scenario))


def _true_worth(scenario: Scenario) -> Worth:
    outcomes, grid = scenario.outcomes, scenario.outcomes.grid
    runs, failed = grid.runs.ravel()[grid.pair], ~np.array(outcomes.passed)

    def in_redo(own: Sequence[float]) -> Grid:
        """After a run that failed comes the mean of the pair's other runs."""
        return grid.mean(failed * (np.bincount(grid.pair, own)[grid.pair] - own) / np.maximum(runs - 1, 1))

    return _worth(scenario, grid.true, Figures(*map(in_redo, (outcomes.passed, outcomes.cost_usd, outcomes.days))))


def _worth(scenario: Scenario, first: Figures, redo: Figures) -> Worth:
    """`redo` is what redos add to the first run's figures, on average."""
    finished, cost, days = np.add(first, redo)
    harm = scenario.day_cost * days + scenario.failure_cost * (1 - first.chance)
    return Worth(finished, cost, (scenario.client_value * finished - harm) * _budgets(scenario))


def _by_task(scenario: Scenario, worth: Worth, choice: Choice) -> dict[str, NDArray[np.float64]]:
    finished, cost, gain = (np.nansum(choice.chances * each, axis=1) for each in worth)
    paid = np.nansum(choice.prices * (1 - (1 - scenario.failed_payout) * (1 - worth.finished)), axis=1) + choice.asking
    cost += choice.asking
    return {"finished": finished, "cost": cost, "paid": paid, "surplus": gain - paid, "net_value": gain - cost}


def _budgets(scenario: Scenario) -> Grid:
    grid = scenario.outcomes.grid
    return np.broadcast_to(grid.budgets or scenario.budget, len(grid.tasks))[:, None]
