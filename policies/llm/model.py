"""A model behind its record and its cap: no question is paid for twice, and none past the limit."""

import re
import threading
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from bidarena.base.errors import InputError, PolicyError
from bidarena.base.user_code.loading import code_hash
from bidarena.base.user_code.naming import name_of
from bidarena.policies.llm.chat import Messages, as_messages
from bidarena.policies.llm.completion import GO_ON
from bidarena.policies.llm.occasions import Question
from bidarena.policies.llm.older import OlderReplies
from bidarena.policies.llm.options import ModelOptions, digest
from bidarena.policies.llm.record import Record
from bidarena.policies.llm.reply import MAX_REPLY, Reply
from bidarena.policies.llm.server import Server
from bidarena.policies.older_hashes import file_hashes

DEFAULT_FOLDER = Path("llm-replies")
SERVER_CONCURRENCY = 8

TextFunction = Callable[[str], str] | Callable[[Messages], str]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Model:
    """A server, a text-to-text function, or with `identity` alone, only what a record holds of one."""

    _starting: ClassVar[weakref.WeakKeyDictionary["Model", str]] = weakref.WeakKeyDictionary()
    """The functions of the run that is about to start, with their policies' names."""

    def __init__(self, options: ModelOptions, function: TextFunction | None = None, identity: str = "") -> None:
        self.options, self.function, self.replay_only = options, function, bool(identity)
        if function is not None and (options.url or not callable(function)):
            raise InputError("give either a url or a function from text to text")
        if function is None and not identity and not (options.model and options.url):
            raise InputError("name a model and its server, as in llm:model=llama3.2,url=http://localhost:11434/v1")
        self.label = options.model or name_of(function)
        self._code = "" if function is None else code_hash(function)
        self.unnamed = function is not None and not options.model
        self.identity = identity or digest(options.deciding(), [self.label, self._code] if self.unnamed else None)
        self._apart = ""  # tells it from another function with the same identity
        self.concurrency = options.concurrency or (SERVER_CONCURRENCY if options.url else 1)
        self.calls = 0
        self._call = Server(options) if function is None else self._call_function
        self._counting = threading.Lock()
        self._asking: dict[str, threading.Lock] = {}

        # A function without a name has no record by default: nothing would tell it from itself after more training.
        self._named = [Record(options.record)] if options.record else []
        stem = re.sub(r"[^\w.-]+", "_", self.label, flags=re.ASCII)[-60:]
        default = [Record(DEFAULT_FOLDER / f"{stem}-{self.identity[:12]}.jsonl")] if options.model else []
        self.records = self._named or default
        self._writable = False
        # Replies to another wording are taken only from the run's own folder, or by a run that may make no call.
        self._own = self.records[0] if self.records and not options.max_calls else None
        self._in_folder = False
        self._older: OlderReplies | None = None

    def __deepcopy__(self, memo: Any) -> Self:
        """Copies of a game share one record and one cap."""
        return self

    def record_to(self, folder: Path) -> None:
        """Keep every reply that is used in `folder`, in place of the default record."""
        self._own, self._older = Record(folder / f"{self.identity[:32]}.jsonl"), None
        self.records, self._writable, self._in_folder = [self._own, *self._named], False, True

    def older_identities(self) -> list[str]:
        """Version 1 knew a function without a model's name by the file that defined it."""
        hashes = file_hashes(self.function) if self.unnamed else ()
        return [digest(self.options.deciding(), [self.label, each]) for each in hashes]

    @property
    def has_older_replies(self) -> bool:
        return bool(self._own and self._own.older)

    def plan(self, most: int, name: str = "") -> str:
        """Start a run of at most `most` calls, and say what it may cost."""
        self.calls = 0
        if self.function is not None:
            self._starting[self] = name
            twins = {model: name for model, name in self._starting.items() if model.identity == self.identity}
            if any(model.function != self.function for model in twins):
                for model, called in twins.items():
                    model._apart = digest(model._code, called)
        if self.replay_only:
            return f"No model is called: its replies come from {self.records[0].path}"
        line = f"{self.label}: at most {most:,} calls, {self.concurrency} at once; max_calls={self.options.max_calls}"
        if most > self.options.max_calls:
            line += " may stop the run early, and it can then be resumed"
        for record in self.records:
            record.refresh()
            reused = f", whose {len(record.replies):,} are reused" if record.replies else ""
            reused += " in whatever words they were asked for" * bool(reused and record is self._own)
            line += f"; replies go to {record.path}{reused}"
        return line

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Run `work`, which may `ask`, on several items at once, and yield the results in order.

        After an error or Ctrl-C no more is started, and the calls under way are still recorded.
        """
        self._asking = {}
        self._starting.clear()
        for record in self.records:
            record.refresh()
        if self._own and self._own.older and self._older is None:
            self._older = OlderReplies(self._own, self.identity)
        if self.concurrency == 1:
            yield from map(work, items)
            return
        errors: list[Exception] = []

        def guarded(item: Item) -> Result:
            if errors:
                raise errors[0]
            try:
                return work(item)
            except Exception as error:
                errors.append(error)
                raise

        with ThreadPoolExecutor(self.concurrency, "bidarena-llm") as pool:
            yield from pool.map(guarded, items)

    def ask(
        self, prompt: str | Messages, schema: dict[str, Any], luck: int = 0, question: Question | None = None
    ) -> Reply:
        """`luck` tells apart equal prompts that deserve replies of their own, such as those of two episodes.

        `question` is what was asked, apart from its wording.
        """
        if not self.records:
            return self._counted_call(prompt, schema)
        key = digest(self.identity + self._apart, prompt, schema, luck)
        occasion = digest(self.identity, question.occasion) if question else key
        with self._asking.setdefault(key, threading.Lock()):  # one episode may be played in two markets at once
            reply = next((record.replies[key] for record in self.records if key in record.replies), None)
            if (self._in_folder or reply is None) and (played := self._played(occasion, question, schema)):
                return played
            if self.replay_only and reply is None:
                path = self.records[0].path
                raise InputError(f"{path} lacks a reply that the run needs: it is cut short or altered")
            if reply is not None and (self.replay_only or not (self._in_folder or self.options.max_calls)):
                return reply
            lacking = [each for each in self.records if each is self._own or each.lacks(key, occasion)]
            with self._counting:
                if lacking and not self._writable:
                    for record in self.records:
                        record.create()
                    self._writable = True
            reply = reply or self._counted_call(prompt, schema)
            for record in reversed(lacking):
                reply = record.add(key, as_messages(prompt)[-1]["content"], reply, occasion)
            return reply

    def _counted_call(self, prompt: str | Messages, schema: dict[str, Any]) -> Reply:
        with self._counting:
            if self.calls >= self.options.max_calls:
                raise self._capped()
            self.calls += 1
        return self._call(prompt, schema)

    def _played(self, occasion: str, question: Question | None, schema: dict[str, Any]) -> Reply | None:
        """The reply that this decision had before, in whatever words it was put."""
        if self._own and occasion in self._own.occasions:
            return self._own.occasions[occasion]
        return self._older.find(question, schema, self.replay_only) if self._older and question else None

    def _capped(self) -> InputError:
        remedy = f". {GO_ON}, for as many more; or raise max_calls" if self.records else ": raise it"
        return InputError(f"{self.label} reached max_calls={self.options.max_calls}{remedy}")

    def _call_function(self, prompt: Any, schema: dict[str, Any]) -> Reply:
        assert self.function is not None
        try:
            text = self.function(prompt)
        except Exception as error:  # its message is left out, since a client's may quote a key
            place = traceback.extract_tb(error.__traceback__)[:2][-1]
            cause = f"{type(error).__name__} ({place.filename}, line {place.lineno})"
            raise PolicyError(f"function {self.label} raised {cause}") from error
        if not isinstance(text, str):
            raise PolicyError(f"function {self.label} returned {type(text).__name__}: return the reply as text")
        return Reply(text[: MAX_REPLY + 1])
