"""A market between two tasks. Only events move it on, so one that is read from a ledger is the one that wrote it."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bidarena.base.errors import InputError
from bidarena.envs.batch import BatchMarket
from bidarena.envs.engine.carry import Carried, Roster
from bidarena.envs.engine.state import NOBODY
from bidarena.envs.ledger.events import DIGITS
from bidarena.envs.ledger.schema import EVENTS, Event
from bidarena.envs.ledger.served.request import FieldError, RatingRequest
from bidarena.envs.scenario import Scenario
from bidarena.scoring.scorer import SCORERS, Scorer

LEAST_TRUST = Scenario.model_fields["trust"].default


@dataclass(frozen=True)
class Market:
    scenario: Scenario
    default_seed: int  # of a task that names none
    seed: int  # of the first task, which drew the bidders
    roster: Roster
    carried: Carried = field(default_factory=dict)

    # The latest of each of these events; empty before the first
    episode: Event = field(default_factory=dict)
    request: Event = field(default_factory=dict)
    accounts: Event = field(default_factory=dict)

    winner: int | None = None  # of the latest task, by its seat there
    accepted: bool | None = None  # the client's rating of that task

    @classmethod
    def new(cls, scenario: Scenario, default_seed: int, seed: int | None = None) -> Self:
        if scenario.outcomes:
            raise InputError("a served market takes new tasks, and outcomes has runs only of its own: drop outcomes")
        batch = BatchMarket(scenario, threads=1)
        batch.start(default_seed if seed is None else seed)
        return cls(scenario, default_seed, batch.seed, Roster(batch.games))

    @property
    def tasks(self) -> int:
        return self.accounts["task"] + 1 if self.accounts else 0

    @property
    def ratings(self) -> int:
        """How many tasks the client has rated."""
        return int(self.accounts.get("ratings", 0)) + (self.accepted is not None)

    @property
    def winner_name(self) -> str:
        return str(self.episode["bidders"][self.winner])

    @property
    def history(self) -> str:
        """It changes with every task and rating."""
        return f"{self.request['id']} {self.accepted}" if self.request else ""

    @property
    def scorers(self) -> dict[str, Scorer]:
        return {**SCORERS, self.scenario.scorer.name: self.scenario.scorer}

    @functools.cached_property
    def standings(self) -> dict[str, tuple[Any, Any]]:
        """Each bidder's `PublicRecord` and `Account`, by its name."""
        return dict(
            zip(self.scenario.bidder_names, zip(*self.roster.standings(self.carried), strict=True), strict=True)
        )

    def check(self) -> None:
        """Of a market that was read from a file. Compiled code indexes by some of this, and checks no bounds."""
        (records, accounts), (drawn, _) = self.roster.standings(self.carried), self.roster.standings({})
        if not np.array_equal(records["slots"], drawn["slots"]):
            raise ValueError("its bidders have other slots")
        if self.carried["last_award"]["winner"] != [NOBODY if self.winner is None else self.winner]:
            raise ValueError("another bidder won")
        if self.winner not in (None, *range(len(self.carried["seated"]))):
            raise ValueError("its winner has no seat")
        if not 0 <= self.accounts["ratings"] <= self.tasks:
            raise ValueError("it counts ratings of tasks that it has not had")
        figures = [each[name] for each in (records, accounts) for name in each.dtype.names or ()]
        if not (np.abs(figures) <= 2.0**63).all():
            raise ValueError("a figure is too large, or no number")

    def trust(self, scorer: str, ratings: int | None = None) -> float:
        """Each rating shifts weight from claims to track records. Agora's scorer reads the ratings by itself."""
        if self.scorers[scorer] is SCORERS["agora"]:
            return self.scenario.trust
        prior, ratings = self.scenario.prior_jobs, self.ratings if ratings is None else ratings
        return min(self.scenario.trust, max(prior / (prior + ratings), LEAST_TRUST))

    def rating(self, given: RatingRequest) -> list[Event]:
        """The event of a rating, or none if the award has that rating already."""
        if given.task_id != self.request.get("id"):
            raise FieldError(("task_id",), "only the latest task can be rated")
        if self.winner is None:
            raise FieldError(("task_id",), "that task has no award to rate")
        record, _ = self._rated(given.accepted).standings[self.winner_name]
        rating = EVENTS["client_rating"].fields.build(
            given, task=self.tasks - 1, seat=self.winner, track_record=round(float(record.track_record), DIGITS)
        )
        return [rating] * (given.accepted is not self.accepted)

    def after(self, events: list[Event]) -> Self:
        """What a whole task or a rating leaves. Of the tasks before, it needs only their latest `episode`."""
        market = self
        for event in events:
            match event["type"]:
                case "episode":
                    if event["seed"] != market.seed:
                        market = self.new(self.scenario, self.default_seed, event["seed"])
                    market = replace(market, episode=event)
                case "request":
                    market = replace(market, request=event, accepted=None)
                case "award" | "no_award":
                    market = replace(market, winner=event["seat"])
                case "accounts":
                    market = replace(market, accounts=event, carried=event["carried"])
                case "client_rating":
                    market = market._rated(event["accepted"])
        return market

    def _rated(self, accepted: bool) -> Self:
        bidder = self.carried["seated"][self.winner]
        return replace(self, accepted=accepted, carried=self.roster.rate(self.carried, bidder, accepted))
