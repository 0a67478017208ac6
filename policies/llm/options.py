"""What a user can set. A spec is stored as typed, so no option holds a key, and no error repeats one that might."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from bidarena.base.errors import InputError
from bidarena.base.inputs import Input, spelling

MAX_CANDIDATES = 16
RUNNING = ("key_env", "timeout", "retries", "concurrency", "max_calls", "record")
"""The options that cannot change a reply. They are no part of a policy's name or hash, so a resume may change them."""


class PromptOptions(Input):
    persona: str = Field("", max_length=20_000, description="Opens the prompt")
    template: str | None = Field(None, max_length=200_000, description="Replaces the prompt; in a spec, a file")
    history: int = Field(20, ge=1, le=1000, description="Earlier tasks that the prompt lists")
    candidates: int = Field(1, ge=1, le=MAX_CANDIDATES, description="Bids that a reply may propose")
    # Left out of a dump unless it is on, so that the names and hashes of stored policies hold.
    chat: bool = Field(False, exclude_if=lambda on: not on, description="Plays an episode as one conversation")

    @model_validator(mode="after")
    def _check_chat(self) -> Self:
        if self.chat and self.template is not None:
            raise InputError("a template writes every prompt in full, and a chat only what is new: give one of them")
        return self


class ModelOptions(Input):
    model: str | None = Field(None, min_length=1, max_length=500, description="The model's name on the server")
    url: str | None = Field(None, description="The server's base URL, which usually ends in `/v1`")
    key_env: str | None = Field(None, description="The environment variable that holds the key")
    temperature: float | None = Field(None, ge=0, le=2, description="Sent only if given")
    reasoning_effort: str | None = Field(None, max_length=20, description="Sent only if given")
    seed: int | None = Field(None, ge=-(2**63), lt=2**63, description="Sent only if given")
    extra: dict[str, Any] | None = Field(None, description="More fields for the request's body, as a JSON object")
    max_tokens: int = Field(4096, ge=1, le=1_000_000, description="The longest reply, thinking included")
    format: Literal["schema", "json", "text"] = Field("schema", description="What the server is asked to enforce")
    timeout: float = Field(300, gt=0, le=86_400, description="Seconds to wait for one reply")
    retries: int = Field(4, ge=0, le=20, description="Repeats, with back-off, after an outage or a timeout")
    concurrency: int | None = Field(None, ge=1, le=512, description="Calls at once: 8 to a server, 1 to a function")
    max_calls: int = Field(2000, ge=0, description="New calls that one run may make")
    record: Path | None = Field(None, description="The file that keeps the replies")

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if re.search("[@?#]", url):
            raise InputError("it is stored with results, so it takes no login or query: name a key by key_env=VARIABLE")
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not url.isprintable() or " " in url:
            raise InputError("write it in full, such as http://localhost:11434/v1")
        return url.rstrip("/")

    @field_validator("key_env")
    @classmethod
    def _check_key_env(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", name):
            raise InputError("give the name of an environment variable in capitals, such as MY_KEY, and never the key")
        return name

    @field_validator("extra", mode="before")
    @classmethod
    def _read_extra(cls, given: Any) -> Any:
        try:
            extra = json.loads(given) if isinstance(given, str) else {} if given is None else given
            extra = json.loads(json.dumps(extra, allow_nan=False))
        except (ValueError, TypeError, RecursionError):
            extra = None
        if not isinstance(extra, dict):
            raise InputError("""give a JSON object, in single quotes for a shell: 'extra={"top_p": 0.9}'""")
        if taken := sorted(extra.keys() & {"model", "messages", "stream", "n"}):
            raise InputError(f"bidarena decides the field {taken[0]}: leave it out")
        return extra or None

    def deciding(self) -> dict[str, Any]:
        """The options that decide what the model replies. A newer one counts only if given, so old records match."""
        first = self.model_dump(include={"model", "url", "temperature", "reasoning_effort", "max_tokens", "format"})
        return first | self.model_dump(include={"seed", "extra"}, exclude_none=True)


class BidderOptions(ModelOptions, PromptOptions):
    """Both kinds at once, so that a misspelt name is matched against them all."""


def names_model(spec: object) -> bool:
    return isinstance(spec, str) and spelling(spec.partition(":")[0]) == "llm"


def plain_name(spec: str) -> str:
    """`spec` as typed, less the options that cannot change a reply."""
    if not names_model(spec):
        return spec
    head, colon, tail = spec.partition(":")
    pairs = re.split(r",(?=\s*\w+\s*=)", tail)
    return head + colon + ",".join(pair for pair in pairs if spelling(pair.partition("=")[0]) not in RUNNING)


def same_name(stored: str, now: str) -> bool:
    """Whether the policy called `now` is the one that a results folder or a ledger calls `stored`.

    Version 1 files hold a spec with all its options, and mark a function by six digits of a hash that is not today's.
    """
    unmarked = re.subn(r"(^llm:.*)#[0-9a-f]{8}\b", r"\1#", now)
    return plain_name(stored) == plain_name(now) or unmarked == (re.sub(r"#[0-9a-f]{6}\b", "#", stored), 1)


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
