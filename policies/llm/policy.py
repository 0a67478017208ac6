"""A language model as a policy."""

import functools
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bidarena.base.errors import InputError
from bidarena.base.files import write_json
from bidarena.base.inputs import Input, read_json, read_text
from bidarena.base.user_code.loading import load_code
from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.lineup import Player, Policy, Turn
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.model import Model, TextFunction
from bidarena.policies.llm.occasions import Facts, Occasions
from bidarena.policies.llm.options import BidderOptions, ModelOptions, PromptOptions, digest, plain_name
from bidarena.policies.llm.prompt import Prompter, check_template
from bidarena.policies.llm.text_seats import ATTEMPTS, TALLIES, Decision, TextSeats

REPLIES = "replies"


class _Stored(Input):
    """What replaying a policy needs besides its replies."""

    version: Literal[1, 2]
    name: str
    identity: str = Field(pattern="^[0-9a-f]{64}$")
    prompt: PromptOptions
    facts: Facts = Field(default_factory=Facts)


class LLMPolicy(Policy):
    """`LLMPolicy(model=..., url=...)` calls a server, and `LLMPolicy(function)` any function from text to text.

    With `chat=True`, a function is given the conversation as a list of messages.
    """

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
        self.code, self._facts = self.model.function, Facts()
        mark = digest(self.model.identity, self.options.model_dump())[: 8 if self.model.unnamed else 6]
        self.name = name or f"llm:{self.model.label}#{mark}"

    @classmethod
    def from_spec(cls, spec: str, options: dict[str, Any]) -> "LLMPolicy":
        """From `llm:key=value,...`, where `function` is `file.py:name` and `template` is a file."""
        if "template" in options:
            options = {**options, "template": read_text(options["template"]).replace("\r\n", "\n")}
        return cls(**{"name": plain_name(spec), **with_function(options)})

    def fingerprint(self, scenario: Scenario) -> str:
        """It leaves out bidarena's own wording, which a replay does not need."""
        return digest(self.model.identity, self.options.model_dump())

    def record_to(self, folder: Path) -> None:
        """Keep in `folder` all that `from_record` needs."""
        file = _stored_file(self.name, folder)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {file.parent}: {error.strerror}") from None
        now = _Stored(version=2, name=self.name, identity=self.model.identity, prompt=self.options)
        stored = _Stored.parse(read_json(file), str(file)) if file.exists() else now
        older = self.model.older_identities() if stored.version == 1 else []
        if stored.prompt != now.prompt or stored.identity not in (now.identity, *older):
            raise InputError(f"{folder} holds {self.name} with another model or prompt: restore it, or change --out")
        if "facts" not in stored.model_fields_set:
            write_json(file, stored.model_dump())
        self._open(stored, file.parent)

    def _open(self, stored: _Stored, folder: Path) -> None:
        self.model.identity, self._facts = stored.identity, stored.facts
        self.model.record_to(folder)

    @property
    def replays_in_order(self) -> bool:
        """Version 1 replies to two scenarios differ only by their order, so a resume must play stored episodes too."""
        return self.model.has_older_replies

    def plan_calls(self, decisions: int) -> str:
        return self.model.plan(ATTEMPTS * decisions, self.name)

    def join(self, batch: BatchMarket, seats: Seats) -> Player:
        text_seats = TextSeats(batch, seats, Prompter(batch.scenario, self.options))
        occasions = Occasions(text_seats, self.name, self._facts) if self.model.records else None
        return functools.partial(self._play, text_seats, occasions)

    def _play(self, text_seats: TextSeats, occasions: Occasions | None, turn: Turn) -> None:
        """Bids are made in seat order, whichever reply came first."""
        for decision in self.model.each(functools.partial(self._decide, occasions), text_seats.decisions(turn)):
            decision.commit(turn)

    def _decide(self, occasions: Occasions | None, decision: Decision) -> Decision:
        while decision.prompt is not None:
            question = occasions.question(decision) if occasions else None
            decision.take_reply(self.model.ask(decision.request, decision.form.schema(), decision.view.luck, question))
        return decision


def with_function(options: dict[str, Any]) -> dict[str, Any]:
    return {**options, "function": load_code(options["function"])} if "function" in options else options


def from_record(spec: str, folder: str | Path) -> LLMPolicy:
    """The policy named `spec`, as it played in `folder`. It opens no other file, runs no code and calls nothing."""
    files = (_stored_file(name, Path(folder)) for name in (spec, plain_name(spec)))
    if (file := next(filter(Path.is_file, files), None)) is None:
        raise InputError(f"{folder} holds no replies of {spec}: its {REPLIES} folder is missing or altered")
    stored = _Stored.parse(read_json(file), str(file))
    model = Model(ModelOptions.parse({}), identity=stored.identity)
    policy = LLMPolicy(model, name=stored.name, **stored.prompt.model_dump())
    policy._open(stored, file.parent)
    return policy


def _stored_file(name: str, folder: Path) -> Path:
    return Path(folder) / REPLIES / f"policy-{digest(name)[:16]}.json"
