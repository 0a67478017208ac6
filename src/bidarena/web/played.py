"""One task of a served market, as its events tell it."""

from bidarena.base.text import encodable
from bidarena.envs.engine.carry import Carried, earned_flags
from bidarena.envs.ledger.schema import Event
from bidarena.envs.ledger.story import StoryBuilder
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.narration import narrate

_LEDGERS_OWN = ("episode", "request", "accounts", "client_rating")


class Played:
    """`events` begin with an `episode`, and may stop before the task's end."""

    def __init__(self, scenario: Scenario, events: list[Event]) -> None:
        events = list(map(_encodable, events))
        (builder := StoryBuilder()).add(events)
        self.scenario, self.story, self.task = scenario, builder.story, builder.story.tasks[0]
        assert self.task.request is not None
        self.request, self.id = self.task.request, self.task.request.id
        self.events = [event for event in events if event["type"] not in _LEDGERS_OWN]
        self.narration = {(line.round, line.seat): line for line in narrate(self.story, self.task)}
        self._carried: Carried = next((event["carried"] for event in events if event["type"] == "accounts"), {})

    @property
    def winner(self) -> str | None:
        return self.story.names[self.task.jobs[0].seat] if self.task.jobs else None

    @property
    def accepted(self) -> bool | None:
        """The client's rating."""
        return self.task.client_ratings[-1].accepted if self.task.client_ratings else None

    def risk_flags(self) -> list[list[str]]:
        """By seat."""
        listed = {at: profile.risk_flags for at, profile in enumerate(self.scenario.profiles)}
        return [
            list(dict.fromkeys([*listed.get(at, ()), *earned]))
            for at, earned in zip(self._carried["seated"], earned_flags(self._carried), strict=True)
        ]


def _encodable(event: Event) -> Event:
    """A bidder's note may hold what a JSON answer cannot."""
    return {key: encodable(value) if isinstance(value, str) else value for key, value in event.items()}
