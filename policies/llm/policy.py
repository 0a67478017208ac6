"""A language model as a policy."""

import functools
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.lineup import Player, Policy, Turn
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.desk import ATTEMPTS, TALLIES, Decision, Desk
from bidarena.policies.llm.model import Model, TextFunction
from bidarena.policies.llm.options import BidderOptions, ModelOptions, PromptOptions, digest
from bidarena.policies.llm.prompt import Prompter, check_template
from bidarena.scoring.errors import InputError
from bidarena.scoring.files import write_json
from bidarena.scoring.inputs import Input, read_json, read_text
from bidarena.scoring.user_code import load_code

REPLIES = "replies"


class _Stored(Input):
    """What replaying a policy needs besides its replies."""

    version: Literal[1]
    name: str
    identity: str = Field(pattern="^[0-9a-f]{64}$")
    prompt: PromptOptions


class LLMPolicy(Policy):
    """`LLMPolicy(model=..., url=...)` calls a server, and `LLMPolicy(function)` any function from text to text."""

    tallies = TALLIES
    remote = True
    """It waits on calls and shares one cap, so it runs in the main process."""

    def __init__(
        self, function: TextFunction | Model | None = None, *, name: str | None = None, **options: Any
    ) -> None:
        given = BidderOptions.parse(options, "llm")
        check_template(given.template)
        self.options = PromptOptions(**given.model_dump(include=set(PromptOptions.model_fields)))
        self.model = function if isinstance(function, Model) else Model(given, function)
        self.name = name or f"llm:{self.model.label}#{digest(self.model.identity, self.options.model_dump())[:6]}"

    @classmethod
    def from_spec(cls, spec: str, options: dict[str, Any]) -> "LLMPolicy":
        """From `llm:key=value,...`, where `function` is `file.py:name` and `template` is a file."""
        if "template" in options:
            options = {**options, "template": read_text(options["template"]).replace("\r\n", "\n")}
        return cls(**{"name": spec, **with_function(options)})

    def fingerprint(self, scenario: Scenario) -> str:
        prompter = Prompter(scenario, self.options)
        return digest(self.model.identity, self.options.model_dump(), prompter.rules, prompter.template)

    def record_to(self, folder: Path) -> None:
        """Keep in `folder` all that `from_record` needs."""
        file = _stored_file(self.name, folder)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {file.parent}: {error.strerror}") from None
        if not file.exists():  # a resume with other options is refused later, and must leave the run as it was
            stored = _Stored(version=1, name=self.name, identity=self.model.identity, prompt=self.options)
            write_json(file, stored.model_dump())
        self.model.record_to(file.parent)

    def plan_calls(self, decisions: int) -> str:
        return self.model.plan(ATTEMPTS * decisions)

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        return functools.partial(self._play, Desk(batch, seats, Prompter(batch.scenario, self.options)))

    def _play(self, desk: Desk, turn: Turn) -> None:
        """Bids are made in seat order, whichever reply came first."""
        for decision in self.model.each(self._decide, desk.decisions(turn)):
            decision.commit(turn)

    def _decide(self, decision: Decision) -> Decision:
        while decision.prompt is not None:
            decision.hear(self.model.ask(decision.prompt, decision.form.schema(), decision.view.luck))
        return decision


def with_function(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "function": load_code(options["function"])} if "function" in options else options


def from_record(spec: str, folder: str | Path) -> LLMPolicy:
    """The policy named `spec`, as it played in `folder`. It opens no other file, runs no code and calls nothing."""
    file = _stored_file(spec, Path(folder))
    if not file.is_file():
        raise InputError(f"{folder} holds no replies of {spec}: its {REPLIES} folder is missing or altered")
    stored = _Stored.parse(read_json(file), str(file))
    model = Model(ModelOptions.parse({}), identity=stored.identity)
    model.record_to(file.parent)
    return LLMPolicy(model, name=spec, **stored.prompt.model_dump())


def _stored_file(name: str, folder: Path) -> Path:
    return Path(folder) / REPLIES / f"policy-{digest(name)[:16]}.json"
