"""The whole state of a batch of markets, and of one market in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bidarena.base.compiled import pasted_rule
from bidarena.envs.engine.recorded import PackedRuns, pack_runs
from bidarena.envs.engine.rules import PackedProfile, PackedTask, Rules, pack_profiles, pack_rules, pack_tasks
from bidarena.envs.engine.state import ACCOUNT, BIDDER, LAST_TASK, MARKET, Account, Bidder, LastTask, Market
from bidarena.envs.scenario import Scenario


class Games(NamedTuple):
    """Arrays of what `Game` holds. Only the engine reads them: other code passes them on whole, or uses `Readout`."""

    rules: NDArray[Any]
    profiles: NDArray[Any]
    listed_tasks: NDArray[Any]
    runs: NDArray[Any]
    markets: NDArray[Any]
    bidders: NDArray[Any]
    accounts: NDArray[Any]
    busy_until: NDArray[np.int32]
    last_tasks: NDArray[Any]


class Game(NamedTuple):
    rules: Rules
    profiles: Sequence[PackedProfile]
    listed_tasks: Sequence[PackedTask]
    runs: Sequence[PackedRuns]  # empty without `outcomes`
    market: Market
    bidders: Sequence[Bidder]
    accounts: Sequence[Account]
    busy_until: NDArray[np.int32]  # (bidders and then partners, slots): the tenth of a day at which each slot frees
    last_tasks: Sequence[LastTask]  # by seat; empty unless the scenario shows them


def new_games(scenario: Scenario, markets: int) -> Games:
    seats, partners = (markets, scenario.bidders), scenario.kinds * scenario.has_teams
    slots = max(
        scenario.slots, scenario.partner_slots * bool(partners), *(each.slots or 0 for each in scenario.profiles)
    )
    return Games(
        *(
            pack_rules(scenario),
            pack_profiles(scenario),
            pack_tasks(scenario.listed_tasks),
            pack_runs(scenario.outcomes),
        ),
        *(np.zeros(markets, MARKET), np.zeros(seats, BIDDER), np.zeros(seats, ACCOUNT)),
        np.zeros((markets, scenario.bidders + partners, slots), np.int32),
        np.zeros((markets, scenario.bidders * scenario.shows_last_task), LAST_TASK),
    )


def changing(games: Games) -> list[NDArray[np.uint8]]:
    """The memory of all that play changes, with a row for each market."""
    arrays = games.markets, games.bidders, games.accounts, games.busy_until, games.last_tasks
    return [
        np.frombuffer(records, np.uint8).reshape(len(records), records.nbytes // len(records)) for records in arrays
    ]


def clear(games: Games) -> None:
    for memory in changing(games):
        memory.fill(0)


@pasted_rule
def game_at(games: Games, index: int) -> Game:
    return Game(
        games.rules[0],
        games.profiles,  # type: ignore[arg-type]
        games.listed_tasks,  # type: ignore[arg-type]
        games.runs,  # type: ignore[arg-type]
        games.markets[index],
        games.bidders[index],
        games.accounts[index],
        games.busy_until[index],
        games.last_tasks[index],
    )
