"""The same game as text, for those who prompt or train a language model in a loop of their own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from bidarena.base.errors import InputError
from bidarena.base.inputs import Input
from bidarena.envs.batch import BatchMarket
from bidarena.envs.lineup import EMPTY, Lineup, check_fit, rotate_seats
from bidarena.envs.scenario import ScenarioLike, make_scenario
from bidarena.envs.view import View
from bidarena.policies.llm.chat import Messages, as_messages
from bidarena.policies.llm.options import PromptOptions
from bidarena.policies.llm.prompt import Prompter, check_template
from bidarena.policies.llm.reply import Reply
from bidarena.policies.llm.text_seats import Decision, TextSeats
from bidarena.policies.lookup import PolicyLike, make_policies

Prompts = dict[str, str]
PENALTY = 1.0
"""In mean budgets, so that an invalid reply is also worse than doing a usual job for nothing."""


class _Penalty(Input):
    penalty: float = Field(ge=0, le=1000)


def training_prompter(scenario: ScenarioLike, penalty: float, settings: Mapping[str, Any]) -> Prompter:
    """Its prompts state the scenario's reward and the penalty. `settings` are prompt options and scenario fields."""
    given = {key: value for key, value in settings.items() if key in PromptOptions.model_fields}
    options = PromptOptions.parse(given)
    check_template(options.template)
    game = make_scenario(scenario, **{key: value for key, value in settings.items() if key not in given})
    return Prompter(game, options, game.reward, _Penalty.parse({"penalty": penalty}).penalty)


class TextMarket:
    """Prompts out and replies in, by agent, under the rules that an `LLMPolicy` plays by.

    Without `opponents` every seat is yours. With them one is, a seat further in each episode. Other keywords are
    prompt options or override the scenario. Only agents with a decision get a prompt, and none means the end.

    Each invalid reply takes `penalty` off the reward. Otherwise a model whose bids lose money learns to fall silent.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "market",
        opponents: PolicyLike = None,
        *,
        penalty: float = PENALTY,
        **settings: Any,
    ) -> None:
        running = {key: settings.pop(key) for key in ("threads", "stream") if key in settings}
        self._prompter = training_prompter(scenario, penalty, settings)
        self.batch = BatchMarket(self._prompter.scenario, 1, autoreset=False, **running)
        self.opponents = [] if opponents is None else make_policies(opponents)
        if opponents is not None:
            check_fit(len(self.opponents), self.batch.bidders - 1, "opponents")
        self._decisions: dict[str, Decision] = {}
        self.agents: list[str] = []
        self.returns: dict[str, float] = {}
        """Each agent's rewards in this episode, summed."""
        self.invalid_replies: dict[str, int] = {}
        """How many each agent has given in this episode. Their penalties are among its rewards."""

    @property
    def prompts(self) -> Prompts:
        return {agent: each.prompt for agent, each in self._decisions.items() if each.prompt is not None}

    def messages(self, agent: str) -> Messages:
        """What `agent` is to read, for a chat template: its prompt and, in a chat, all that came before."""
        return as_messages(self._waiting(agent).request)

    def schema(self, agent: str) -> dict[str, Any]:
        """The JSON schema of the reply that `agent` owes, for constrained decoding."""
        return self._waiting(agent).form.schema()

    def view(self, agent: str) -> View:
        """The figures behind its prompt."""
        return self._waiting(agent).view

    def reset(self, seed: int | None = None) -> Prompts:
        """Start an episode, and return a prompt for each agent that has a decision."""
        batch = self.batch
        batch.start(seed)
        seats, seating = np.arange(batch.bidders), np.full((1, batch.bidders), EMPTY)
        if self.opponents:
            seats, seating = rotate_seats(batch.scenario.seat_turns(batch.episodes), batch.bidders, len(self.opponents))
        self._lineup, self._text_seats = Lineup(batch, self.opponents, seating), TextSeats(batch, seats, self._prompter)
        self.agents = [f"bidder_{seat}" for seat in seats]
        self.returns = dict.fromkeys(self.agents, 0.0)
        self._paid, self.invalid_replies = dict(self.returns), dict.fromkeys(self.agents, 0)
        self._ask()
        self._run_to_a_decision()
        return self.prompts

    def step(self, replies: Mapping[str, str]) -> tuple[Prompts, dict[str, float], bool, dict[str, dict[str, str]]]:
        """Take a reply to each prompt. Returns the next prompts, rewards since the last step, `done`, and faults.

        An invalid reply gets its one retry as the next prompt, while the market waits.
        """
        self._check(replies)
        faults = {}
        for agent, text in replies.items():
            decision = self._decisions[agent]
            decision.take_reply(Reply(text))
            if len(decision.faults) == len(decision.replies):
                faults[agent] = {"kind": decision.faults[-1].kind, "message": str(decision.faults[-1])}
                self.invalid_replies[agent] += 1
                self.returns[agent] -= self._prompter.penalty
        self._run_to_a_decision()
        rewards = {agent: total - self._paid[agent] for agent, total in self.returns.items()}
        self._paid = dict(self.returns)
        return self.prompts, rewards, self.batch.over, faults

    def _ask(self) -> None:
        self._turn = self._lineup.new_turn()
        decisions = () if self.batch.over else self._text_seats.decisions(self._turn)
        self._decisions = {f"bidder_{decision.seat}": decision for decision in decisions}

    def _run_to_a_decision(self) -> None:
        while not self.prompts and not self.batch.over:
            for decision in self._decisions.values():
                decision.commit(self._turn)
            rewards = self.batch.submit(self._lineup.play(self._turn))[0]
            for agent, reward in zip(self.agents, rewards[self._text_seats.seats].tolist(), strict=True):
                self.returns[agent] += reward
            self._ask()

    def _waiting(self, agent: str) -> Decision:
        if agent not in self._decisions or self._decisions[agent].prompt is None:
            raise InputError(f"{agent!r:.40} has no prompt now: those with one are {list(self.prompts)}")
        return self._decisions[agent]

    def _check(self, replies: Mapping[str, str]) -> None:
        if not self.prompts:
            raise InputError("no episode is under way: call reset() first")
        if not isinstance(replies, Mapping) or replies.keys() != self.prompts.keys():
            raise InputError(f"give a dict with one reply for each of {list(self.prompts)}, and no other")
        for agent, text in replies.items():
            if not isinstance(text, str):
                raise InputError(f"{agent}'s reply is {type(text).__name__}: give the model's text")
