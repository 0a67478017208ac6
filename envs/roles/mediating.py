"""A round's counteroffers from a user's mediator, and the messages that bidders and the mediator exchange."""

from collections.abc import Sequence

import numpy as np

from bidarena.base.errors import InputError
from bidarena.base.text import encodable
from bidarena.envs.engine import hooked
from bidarena.envs.engine.games import Games
from bidarena.envs.engine.readout import Readout
from bidarena.envs.roles.exchanges import MAX_MESSAGE, StandingBid
from bidarena.envs.roles.hook import Hook, Keeper, as_numbers, where_given
from bidarena.envs.scenario import Scenario


class Mediation:
    """Messages are kept by seat across the batch, outside the engine, so that no score can depend on one."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self._names = scenario, np.array(scenario.bidder_names, object)
        self.from_bidders: dict[int, str] = {}  # since the last round began
        self.to_bidders: dict[int, str] = {}  # in this round

    def say(self, seat: int, message: str) -> None:
        if not isinstance(message, str) or len(message) > MAX_MESSAGE:
            raise InputError(f"a bid's message is {message!r:.40}: give text of at most {MAX_MESSAGE} characters")
        if message and self.scenario.talk:
            self.from_bidders[seat] = encodable(message)

    def forget(self) -> None:
        self.from_bidders, self.to_bidders = {}, {}

    def open_round(self, games: Games, keepers: Sequence[Keeper]) -> None:
        """The built-in mediators answer only those who spoke."""
        mediator, heard = self.scenario.mediator, self.from_bidders
        self.forget()
        if not (isinstance(mediator, Hook) or heard):
            return
        bids = np.empty(Readout(games).records.size, hooked.STANDING)
        bids = bids[: hooked.describe_bids(games, bids)]
        if not isinstance(mediator, Hook):
            spoke = bids[np.isin(bids["number"], list(heard))][["number", "rank", "bids"]]
            self.to_bidders = {number: _answer(*standing) for number, *standing in spoke.tolist()}
        elif len(bids):
            said = [heard.get(number, "") for number in bids["number"].tolist()] if heard else ""
            texts = {"bidder": self._names[bids["seat"]], "message": np.broadcast_to(np.array(said, object), len(bids))}
            requests = StandingBid._make(texts[name] if name in texts else bids[name] for name in StandingBid._fields)
            numbers = bids["number"].copy()
            offers = mediator.ask(requests, self.scenario.hook_timeout, keepers)
            hooked.take_counteroffers(games, numbers, *map(as_numbers, (offers.price, offers.eta_days)))
            worded = where_given(offers.message)
            self.to_bidders = dict(zip(numbers[worded].tolist(), offers.message[worded].tolist(), strict=True))


def _answer(rank: int, bids: int) -> str:
    return f"You rank {rank} of {bids}. Words do not move that, and better terms can."
