"""The market that all clients share. Tasks and ratings take turns; reading it, and narrating, wait for neither."""

import threading

from bidarena.envs.ledger.schema import Event
from bidarena.envs.ledger.served.keeping import KeptMarket
from bidarena.envs.ledger.served.market import Market
from bidarena.envs.ledger.served.posted import PostedTask
from bidarena.envs.ledger.served.request import RatingRequest, TaskRequest
from bidarena.web.choices import Choices
from bidarena.web.played import Played
from bidarena.web.rewording import Rewording

REWORDINGS_KEPT = 1000


class SharedMarket:
    def __init__(self, kept: KeptMarket, choices: Choices) -> None:
        self.kept, self.choices, self._turn = kept, choices, threading.Lock()
        self.under_way: list[Event] = []  # of a task that is not committed yet
        self.rewordings: dict[str, Rewording] = {}  # by the task's id

    def post(self, request: TaskRequest) -> Played:
        """After an error the market is as it was."""
        policies, narrator = self.choices.seat(request), self.choices.narrator(request)
        with self._turn:
            events = self.under_way = []
            try:
                with self.kept.trusted():
                    task = PostedTask(self.kept.market, request)
                task.play(policies, events.extend)
                played = self.played(events)  # first, so that nothing is kept that cannot be read
                self.kept.commit(events)
            finally:
                self.under_way = []
            if narrator is not None:
                self.rewordings[played.id] = Rewording(narrator, played)
                if len(self.rewordings) > REWORDINGS_KEPT:
                    del self.rewordings[next(iter(self.rewordings))]
        return played

    def rate(self, rating: RatingRequest) -> Market:
        with self._turn:
            self.kept.commit(self.kept.market.rating(rating))
            return self.kept.market

    def task(self, number: int) -> Played:
        """Counted from 1, with a model's words as far as they have come."""
        played = self.played(self.kept.task(number - 1))
        if rewording := self.rewordings.get(played.id):
            rewording.put_into(played)
        return played

    def played(self, events: list[Event]) -> Played:
        """Events that open no episode belong to the latest."""
        market = self.kept.market
        return Played(market.scenario, [market.episode] * (events[0]["type"] != "episode") + events)
