"""Bidders that outlast a batch, for a market that is given its tasks one at a time, each under rules of its own."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidarena.envs.engine.announce import skill_for
from bidarena.envs.engine.games import Games, game_at
from bidarena.envs.engine.settle import rate
from bidarena.envs.engine.state import FLAGS

Carried = dict[str, Any]
"""All that one task leaves to the next, as plain JSON with the engine's names. It is empty before the first task."""


class Roster:
    """Every bidder of a market, as it was drawn. `games` is a batch of one that has just started."""

    def __init__(self, games: Games) -> None:
        self._drawn: Any = game_at(copy.deepcopy(games), 0)
        game = self._drawn
        with np.errstate(over="ignore"):  # hashes wrap around on purpose
            for seat, profile in enumerate(game.profiles):  # so that a skill stays when its bidder changes seats
                for kind in range(game.rules.kinds):
                    truth = game.bidders[seat].truth
                    profile.skills[kind] = skill_for(game.rules, profile, game.market, truth, seat, kind)

    def seat(self, carried: Carried, games: Games, bidders: list[int]) -> None:
        """Put `bidders` at the seats of a batch of one that has just started."""
        kept = self._kept(carried)
        games.profiles[:], games.bidders[0] = self._drawn.profiles[bidders], self._drawn.bidders[bidders]
        games.bidders["record"][0], games.accounts[0] = kept["records"][bidders], kept["accounts"][bidders]
        games.busy_until[0, : len(bidders)] = kept["busy_until"][bidders, : games.busy_until.shape[-1]]
        games.markets["bids_asked"] = games.markets["bidding_cost"] = 0  # starting it has announced a task
        if carried.get("seated") == bidders:
            _fill(_by_seat(games), carried)

    def keep(self, carried: Carried, games: Games, bidders: list[int]) -> Carried:
        """Take them back, as their task has left them."""
        kept = self._kept(carried)
        kept["records"][bidders], kept["accounts"][bidders] = games.bidders["record"][0], games.accounts[0]
        kept["busy_until"][bidders, : games.busy_until.shape[-1]] = games.busy_until[0, : len(bidders)]
        return {"seated": bidders, **_plain(kept | _by_seat(games))}

    def rate(self, carried: Carried, bidder: int, accepted: bool) -> Carried:
        kept = self._kept(carried)
        rate(self._drawn.rules, kept["records"][bidder], kept["accounts"][bidder], accepted)
        return {**carried, **_plain(kept)}

    def standings(self, carried: Carried) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each bidder's `PublicRecord`, and its `Account`."""
        kept = self._kept(carried)
        return kept["records"], kept["accounts"]

    def _kept(self, carried: Carried) -> dict[str, NDArray[Any]]:
        game = self._drawn
        drawn = {"records": game.bidders["record"], "accounts": game.accounts}
        kept = copy.deepcopy(drawn | {"busy_until": game.busy_until[: len(game.bidders)]})
        _fill(kept, carried)
        return kept


def earned_flags(carried: Carried) -> list[list[str]]:
    """Those that each bidder of the latest task had then, by seat."""
    marks = carried["records"]["marks"]
    return [[name for bit, name in enumerate(FLAGS) if marks[each] >> bit & 1] for each in carried["seated"]]


def send_to(games: Games, seat: int) -> None:
    """The client's choice takes the best match's place, in a task that has just been routed directly."""
    games.markets["primary"] = seat


def end_with_this_task(games: Games) -> None:
    """The next task is not posted yet, so it cannot be announced."""
    games.rules["tasks"] = games.markets["task"] + 1


def _by_seat(games: Games) -> dict[str, NDArray[Any]]:
    """What holds only while the same bidders keep their seats."""
    return {
        "last_award": games.markets[["winner", "price_share", "next_turn"]],
        "last_profit": games.bidders["belief"]["last_profit"][0],
        "last_tasks": games.last_tasks[0],
        "partners_busy_until": games.busy_until[0, games.bidders.shape[1] :],
    }


def _plain(arrays: dict[str, NDArray[Any]]) -> Carried:
    return {
        name: _plain(_fields(array)) if array.dtype.names else array.tolist()
        for name, array in arrays.items()
        if array.size
    }


def _fill(arrays: dict[str, NDArray[Any]], values: Carried) -> None:
    """The reverse of `_plain`. A field that `values` lacks is left as it is."""
    for name in arrays.keys() & values.keys():
        if arrays[name].dtype.names:
            _fill(_fields(arrays[name]), values[name])
        else:
            arrays[name][...] = values[name]


def _fields(records: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {name: records[name] for name in records.dtype.names or ()}
