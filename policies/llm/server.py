"""Calling an OpenAI-compatible server. What is not the model's own doing stops the run, and is never scored."""

import contextlib
import email.utils
import itertools
import os
import random
import threading
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from bidarena.base.errors import InputError, PolicyError, require_extra
from bidarena.policies.llm.chat import Messages, as_messages
from bidarena.policies.llm.completion import (
    GO_ON,
    CutCheck,
    NoReply,
    error_in,
    explain,
    filtered,
    read_completion,
    value_at,
)
from bidarena.policies.llm.options import ModelOptions
from bidarena.policies.llm.reply import MAX_REPLY, Reply

BACK_OFF, MAX_BACK_OFF = 0.5, 8.0  # seconds before the first repeat, which doubles, and before any
MAX_WAIT = 300.0  # seconds; a server that asks for longer stops the run
SHORTEST_SECRET = 8  # a shorter key is a placeholder, and may well occur in an honest reply


def is_openai(url: str | None) -> bool:
    parts = urlsplit(url or "")
    return (parts.scheme, parts.netloc.lower()) == ("https", "api.openai.com")


def find_key(options: ModelOptions) -> str:
    """`OPENAI_API_KEY` goes to OpenAI alone, unless `key_env` names it."""
    if options.key_env is None and not is_openai(options.url):
        return ""
    key = os.environ.get(options.key_env or "OPENAI_API_KEY", "").strip()
    if not key:  # a name that is not set may be a key, typed in its place
        raise InputError("key_env names a variable that is not set" if options.key_env else "OPENAI_API_KEY is not set")
    if not (key.isascii() and key.isprintable()):
        raise InputError(
            f"the key in {options.key_env or 'OPENAI_API_KEY'} has characters that no key has: set it again"
        )
    return key


def request_body(
    options: ModelOptions, prompt: str | Messages, schema: dict[str, Any], renamed: bool = False
) -> dict[str, Any]:
    """There is no system message, which some chat templates refuse.

    OpenAI's reasoning models refuse `max_tokens` wherever they are served, and Ollama ignores its new name.
    """
    renamed = renamed or is_openai(options.url) or "max_completion_tokens" in (options.extra or {})
    formats = {
        "schema": {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}},
        "json": {"type": "json_object"},
    }
    body = {
        "model": options.model,
        "messages": as_messages(prompt),
        "max_completion_tokens" if renamed else "max_tokens": options.max_tokens,
        "temperature": options.temperature,
        "reasoning_effort": options.reasoning_effort,
        "seed": options.seed,
        "response_format": formats.get(options.format),
        **(options.extra or {}),
    }
    return {name: value for name, value in body.items() if value is not None}


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a `Retry-After` that is a number or a date, or from OpenAI's finer header."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with contextlib.suppress(ValueError):
            if (seconds := float(headers.get(name, "")) * unit) >= 0:
                return seconds
    with contextlib.suppress(ValueError, OverflowError):
        if date := email.utils.parsedate_tz(headers.get("retry-after")):
            return max(email.utils.mktime_tz(date) - time.time(), 0)
    return None


def make_client(options: ModelOptions, key: str) -> Any:
    """It takes headers from `OPENAI_*` variables, which neither another URL nor a redirect may carry elsewhere."""
    require_extra("llm", "openai")
    import openai

    key = key or "none"  # left empty, the client would take one from the environment
    own = {"Authorization": f"Bearer {key}", "Accept": "application/json", "Content-Type": "application/json"}

    class Elsewhere(openai.OpenAI):
        @property
        def default_headers(self) -> dict[str, Any]:
            return {**own, "User-Agent": self.user_agent}

    official = is_openai(options.url)
    return (openai.OpenAI if official else Elsewhere)(
        base_url=options.url,
        api_key=key,
        default_headers=own,
        timeout=options.timeout,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(follow_redirects=not official),
    )


class Server:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self._key = find_key(options)
        self._client: Any = None
        self._connecting = threading.Lock()
        self._check_cut = CutCheck()
        self._renamed = False  # it has asked for `max_completion_tokens`
        self._quiet_until = 0.0  # a wait that it asks of one call holds for all

    def __call__(self, prompt: str | Messages, schema: dict[str, Any]) -> Reply:
        with self._connecting:
            self._client = self._client or self._connect()
        for repeat in itertools.count():
            if (wait := self._quiet_until - time.monotonic()) > 0:
                time.sleep(wait)
            try:
                reply = self._try(prompt, schema)
                break
            except NoReply as no_reply:
                if not no_reply.transient or repeat == self.options.retries:
                    raise self._stop(str(no_reply)) from None
                if no_reply.back_off:
                    time.sleep(min(BACK_OFF * 2**repeat, MAX_BACK_OFF) * random.SystemRandom().uniform(0.75, 1))
        return reply._replace(text=self._redact(reply.text)[: MAX_REPLY + 1])

    def _try(self, prompt: str | Messages, schema: dict[str, Any]) -> Reply:
        body = request_body(self.options, prompt, schema, renamed := self._renamed)
        response, answer = self._post(body), None
        with contextlib.suppress(ValueError, RecursionError):
            answer = response.json()
        status, error = response.status_code, error_in(answer)
        try:
            if response.is_success and not error:
                reply = read_completion(answer)
                if reply.fault != "refusal":
                    # A chat template may drop the thinking in earlier replies, so only the prompts are sure to be read.
                    asked = [each["content"] for each in as_messages(prompt) if each["role"] == "user"]
                    self._check_cut("\n".join(asked), answer)
                return reply
            if filtered(error):
                return Reply("", "refusal")
            if response.is_success:
                status = code if (code := value_at(error, "code")) in (401, 402, 403) else 200
            said = self._redact_parts(str(value_at(error, "message") or error or response.text))
            if "max_tokens" in body and not renamed and _wants_new_name(error, said):
                self._renamed = True
                return self._try(prompt, schema)
            raise explain(status, error, said, bool(self._key))
        except NoReply as no_reply:
            wait = asked_wait(response.headers)
            # OpenRouter's 402 gives a wait when the credit is only held by calls under way.
            if wait is None or not (no_reply.transient or (status == 402 and "retry-after" in response.headers)):
                raise
            if wait > MAX_WAIT:
                raise NoReply(f"asks for a wait of {wait:,.0f} s, and {no_reply}") from None
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
            raise NoReply(str(no_reply), True, back_off=False) from None

    def _post(self, body: dict[str, Any]) -> Any:
        import openai

        try:
            # `post` skips the typed request and response models, which cost more time than the rest of a call.
            options = {"headers": {"X-Stainless-Raw-Response": "true"}}
            return self._client.post("/chat/completions", body=body, cast_to=object, options=options).http_response
        except openai.APIStatusError as error:
            return error.response
        except openai.APITimeoutError:
            remedy = f"raise timeout or lower concurrency. {GO_ON}"
            raise NoReply(f"gave no reply in {self.options.timeout:g} s: {remedy}", True) from None
        except openai.APIConnectionError:
            raise NoReply(f"dropped the connection. {GO_ON}", True) from None

    def _connect(self) -> Any:
        client = make_client(self.options, self._key)
        import openai

        try:
            listing = client.get("/models", cast_to=object, options={"timeout": 20})
            served = [str(model["id"]) for model in listing["data"]]
        except openai.APIConnectionError:
            raise self._stop("cannot be reached: check the url, and that the server is running") from None
        except (openai.APIStatusError, LookupError, TypeError, ValueError):
            return client  # not every server lists its models, and the first call will show what is wrong
        # A server of one model, as llama.cpp is, answers to any name.
        if len(served) == 1 and str(self.options.model).lower() not in served[0].lower():
            raise self._stop(f"serves only {self._redact(served[0])!r:.200}: name that model")
        return client

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text

    def _redact_parts(self, text: str) -> str:
        """An error may quote the key's start or its end."""
        ends = (self._key[:6], self._key[-4:]) if len(self._key) >= SHORTEST_SECRET else ()
        return " ".join("[key]" if any(end in word for end in ends) else word for word in self._redact(text).split())

    def _stop(self, what: str) -> PolicyError:
        return PolicyError(f"model {self.options.model} at {self.options.url} {what}")


def _wants_new_name(error: Any, said: str) -> bool:
    refused = (value_at(error, "param"), value_at(error, "code")) == ("max_tokens", "unsupported_parameter")
    return refused or ("max_completion_tokens" in said and "too large" not in said)
