"""The answers of slow hooks in a folder of results, so that neither `--resume` nor `verify` runs one again."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError
from bidarena.envs.roles.hook import Hook
from bidarena.envs.scenario import Scenario
from bidarena.policies.llm.options import digest
from bidarena.policies.llm.record import Record
from bidarena.policies.llm.reply import Reply

_EARLIER_ANSWERS = ("deliverable", "feedback")  # of a request: they can be long, and have lines of their own


class HookRecord:
    """A request holds its episode's luck, so only the very same job, under any policy, shares an answer."""

    def __init__(self, folder: Path) -> None:
        self._record = Record(folder / "replies" / "hooks.jsonl")
        self._record.refresh()

    def attach(self, scenario: Scenario) -> Scenario:
        """For writing: it proves that an answer can be kept, before one is waited for."""
        if not scenario.slow_hooks:
            return scenario
        self._record.create()
        kept = {hook.role.name: dataclasses.replace(hook, keeper=self) for hook in scenario.slow_hooks}
        return scenario.model_copy(update=kept)

    def recall(self, hook: Hook, request: Any) -> Any | None:
        reply = self._record.replies.get(_key(hook, request))
        if reply is None and hook.function is not None:
            return None
        try:
            return hook.role.checked(hook.role.answer(**json.loads(reply.text if reply else "")), request)
        except (TypeError, ValueError, RecursionError):
            raise InputError(f"{self._record.path} lacks an answer of {hook}: it is cut short or altered") from None

    def keep(self, hook: Hook, request: Any, answer: Any) -> None:
        if (key := _key(hook, request)) not in self._record.replies:
            asked = {name: value for name, value in request._asdict().items() if name not in _EARLIER_ANSWERS}
            self._record.add(key, json.dumps(asked), Reply(json.dumps(answer._asdict())), key)


def _key(hook: Hook, request: Any) -> str:
    return digest(hook.role.name, hook.name, request)
