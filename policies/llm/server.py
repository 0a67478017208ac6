"""Calling an OpenAI-compatible server. What is not the model's own doing stops the run, and is never scored."""

import os
import threading
from typing import Any
from urllib.parse import urlsplit

from bidarena.policies.llm.options import ModelOptions
from bidarena.policies.llm.record import MAX_TOKENS
from bidarena.policies.llm.reply import MAX_REPLY, Reply
from bidarena.scoring.errors import InputError, PolicyError, require_extra

PATIENCE = 2  # timeouts in a row that count against the model; one more means that the server is down
SHORTEST_SECRET = 8  # a shorter key is a placeholder, and may well occur in an honest reply
GO_ON = "Replies so far are recorded: run the same command again, with --resume if it has --out or --ledger"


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


def request_body(options: ModelOptions, prompt: str, schema: dict[str, Any]) -> dict[str, Any]:
    """One user message, which every chat template takes. OpenAI's reasoning models refuse `max_tokens`."""
    formats = {
        "schema": {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}},
        "json": {"type": "json_object"},
    }
    body = {
        "model": options.model,
        "messages": [{"role": "user", "content": prompt}],
        "max_completion_tokens" if is_openai(options.url) else "max_tokens": options.max_tokens,
        "temperature": options.temperature,
        "reasoning_effort": options.reasoning_effort,
        "response_format": formats.get(options.format),
    }
    return {name: value for name, value in body.items() if value is not None}


class Server:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self._key = find_key(options)
        self._client: Any = None
        self._connecting = threading.Lock()
        self._patience = 0  # none until the server has answered once

    def __call__(self, prompt: str, schema: dict[str, Any]) -> Reply:
        with self._connecting:
            self._client = self._client or self._connect()
        import openai

        try:
            # `post` skips the typed request and response models, which cost more time than the rest of a call.
            answer = self._client.post(
                "/chat/completions", body=request_body(self.options, prompt, schema), cast_to=object
            )
        except openai.APITimeoutError:
            self._patience -= 1
            if self._patience >= 0:
                return Reply("", "timeout")
            raise self._stop(
                f"gave no reply in {self.options.timeout:g} s: raise timeout or lower concurrency. {GO_ON}"
            ) from None
        except openai.APIStatusError as error:
            raise self._refused(error.status_code, error.body) from None
        except openai.APIConnectionError:
            raise self._stop(f"dropped the connection. {GO_ON}") from None
        except (ValueError, RecursionError):
            answer = None
        self._patience = PATIENCE
        return self._read(answer)

    def _connect(self) -> Any:
        require_extra("llm", "openai")
        import openai

        options = self.options
        key = self._key or "none"  # left empty, the client would take one from the environment
        client = openai.OpenAI(
            base_url=options.url,
            api_key=key,
            default_headers={"Authorization": f"Bearer {key}"},
            timeout=options.timeout,
            max_retries=options.retries,
        )
        if not is_openai(options.url):
            client.organization = client.project = None
        try:
            listing = client.get("/models", cast_to=object, options={"max_retries": 0, "timeout": 20})
            served = [str(model["id"]) for model in listing["data"]]  # type: ignore[index]
        except openai.APIConnectionError:
            raise self._stop("cannot be reached: check the url, and that the server is running") from None
        except (openai.APIStatusError, LookupError, TypeError, ValueError):
            return client  # not every server lists its models, and the first call will show what is wrong
        # A server of one model, as llama.cpp is, answers to any name.
        if len(served) == 1 and str(options.model).lower() not in served[0].lower():
            raise self._stop(f"serves only {self._redact(served[0])!r:.200}: name that model")
        return client

    def _read(self, answer: Any) -> Reply:
        try:
            choice = answer["choices"][0]
            message, finish = choice["message"], choice.get("finish_reason")
            text = message.get("content") or ""
            if not isinstance(text, str):  # parts, of which thinking is one
                text = "".join(part["text"] for part in text if part["type"] == "text")
            text = self._redact(text)[: MAX_REPLY + 1]
        except (LookupError, TypeError, AttributeError):
            raise self._stop(
                "did not answer with a chat completion: check the url, which usually ends in /v1"
            ) from None
        if finish in ("error", "abort"):
            raise self._stop(f"broke off a reply. {GO_ON}")
        refused = message.get("refusal") or finish == "content_filter"
        usage = answer["usage"] if isinstance(answer.get("usage"), dict) else {}
        counts = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
        tokens = [count if type(count) is int and 0 <= count <= MAX_TOKENS else None for count in counts]
        return Reply(text, "refusal" if refused else "cut_off" if finish == "length" else "", *tokens)

    def _refused(self, status: int, body: Any) -> PolicyError:
        if status in (401, 403):  # the server's words are left out, since they may quote part of the key
            remedy = "check the key" if self._key else "put its key in a variable, and add key_env=VARIABLE"
            return self._stop(f"refused access ({status}): {remedy}")
        said = self._redact(str(body.get("message", body) if isinstance(body, dict) else body))[:300]
        if status == 404:
            remedy = "Check the model, and the url, which usually ends in /v1"
        elif status in (408, 409, 429) or status >= 500:
            remedy = GO_ON
        else:
            remedy = "Check the model and max_tokens; for a server without JSON schemas, add format=text"
        return self._stop(f"answered {status}: {said!r}. {remedy}")

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text

    def _stop(self, what: str) -> PolicyError:
        return PolicyError(f"model {self.options.model} at {self.options.url} {what}")
