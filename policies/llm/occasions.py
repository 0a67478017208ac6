"""What a decision asks, apart from any wording, so that its reply can be found after the prompt has changed."""

from collections import deque
from typing import NamedTuple

from pydantic import Field

from bidarena.base.inputs import Input
from bidarena.envs.engine.features import FEATURES
from bidarena.envs.scenario import Scenario
from bidarena.envs.view import View
from bidarena.policies.llm.options import digest
from bidarena.policies.llm.prompt import Prompter
from bidarena.policies.llm.text_seats import Decision, TextSeats


class Facts(Input):
    """The names that an occasion covers. A folder stores them, so that a later field or feature changes none."""

    scenario: list[str] = Field(default_factory=lambda: list(Scenario.model_fields))
    view: list[str] = Field(default_factory=lambda: list(FEATURES))


class Past:
    """One seat's episode so far."""

    def __init__(self, start: str, tasks: int) -> None:
        self.digest = start  # of the policy, the scenario and every view
        self.tasks: deque[View] = deque(maxlen=tasks)  # the last view of each
        self.rounds: list[View] = []  # of the task under way
        self.profit = 0.0


class Question(NamedTuple):
    occasion: str
    decision: Decision
    past: Past
    prompter: Prompter


class Occasions:
    def __init__(self, text_seats: TextSeats, name: str, facts: Facts) -> None:
        self._prompter, self._names = text_seats.prompter, facts.view
        fields, options = text_seats.prompter.scenario.to_dict(), text_seats.prompter.options
        start = digest(name, options.model_dump(), [fields.get(field) for field in facts.scenario])
        self._pasts = {seat: Past(start, options.history) for seat in text_seats.histories}
        text_seats.listeners.append(self._add_view)

    def question(self, decision: Decision) -> Question:
        past = self._pasts[decision.seat]
        return Question(f"{self._after(past, decision.view)}/{len(decision.replies)}", decision, past, self._prompter)

    def _add_view(self, seat: int, view: View) -> None:
        past = self._pasts[seat]
        past.digest = self._after(past, view)
        if view.rounds_left and not view.fast_path:
            past.rounds.append(view)
        elif not view.fast_path:
            past.tasks.append(view)
            past.rounds, past.profit = [], past.profit + view.last_profit

    def _after(self, past: Past, view: View) -> str:
        facts = [*(getattr(view, name, None) for name in self._names), *view.rivals, *filter(None, [view.message])]
        return digest(past.digest, facts)
