"""What a server's answer means: the model's reply, or trouble that is not the model's doing."""

import re
from typing import Any

from bidarena.policies.llm.record import MAX_TOKENS
from bidarena.policies.llm.reply import Reply

GO_ON = "Replies so far are recorded: run the same command again, with --resume if it has --out or --ledger"
SHORTEN = (
    "Raise the server's context length (OLLAMA_CONTEXT_LENGTH, --ctx-size, --max-model-len), or leave chat off and"
    " lower history"
)
FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_WORD = re.compile(r"\w\S{0,11}")  # cut to length, for scripts that have no spaces


class NoReply(Exception):
    """No reply came. `transient` says that the same request may yet get one."""

    def __init__(self, what: str, transient: bool = False, back_off: bool = True) -> None:
        super().__init__(what)
        self.transient, self.back_off = transient, back_off


def value_at(value: Any, *path: str | int) -> Any:
    """The value at `path` in a server's JSON, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def error_in(answer: Any) -> Any:
    """OpenRouter sends its 200 before the model runs, so a later error comes in the body or in the choice."""
    error = value_at(answer, "error") or value_at(answer, "choices", 0, "error")
    return answer if value_at(answer, "object") == "error" else error


def filtered(error: Any) -> bool:
    """A content filter turned the prompt down. OpenRouter's has no code of its own, and lists its reasons."""
    return value_at(error, "code") in FILTER_CODES or any(
        value_at(error, "metadata", key) for key in ("reasons", "flagged_input")
    )


def explain(status: int, error: Any, said: str, has_key: bool) -> NoReply:
    """`said` is the server's message, without the key."""
    add_key = "put its key in a variable, and add key_env=VARIABLE"
    if status == 401:
        return NoReply(f"refused access (401): {'check the key' if has_key else add_key}")
    transient = status in (200, 408, 409, 429) or status >= 500
    if status == 402 or "insufficient_quota" in (value_at(error, "code"), value_at(error, "type")):
        transient, remedy = False, f"The account is out of credit: add some. {GO_ON}"
    elif status == 403:
        remedy = "Check that the account may use this model from here" + f", or {add_key}" * (not has_key)
    elif status == 404:
        remedy = "Check the model, and the url, which usually ends in /v1"
    elif re.search(r"context[ _](length|size|window)", f"{said} {value_at(error, 'code')}"):
        remedy = f"{SHORTEN} or max_tokens"
    elif transient:
        remedy = GO_ON
    else:
        remedy = "Check the model, max_tokens and extra; for a server without JSON schemas, add format=text"
    return NoReply(f"answered {'an error' if status == 200 else status}: {said[:300]!r}. {remedy}", transient)


def read_completion(answer: Any) -> Reply:
    message, finish = (value_at(answer, "choices", 0, key) for key in ("message", "finish_reason"))
    tokens = [_count(value_at(answer, "usage", key)) for key in ("prompt_tokens", "completion_tokens")]
    text = value_at(message, "content") or ""
    if isinstance(text, list):  # parts, of which thinking is one
        text = "".join(str(value_at(part, "text") or "") for part in text if value_at(part, "type") == "text")
    if value_at(message, "refusal") or finish == "content_filter":
        return Reply(text if isinstance(text, str) else "", "refusal", *tokens)
    if finish in ("error", "abort"):
        raise NoReply(f"broke off a reply. {GO_ON}", True)
    if not isinstance(message, dict) or not isinstance(text, str):
        raise NoReply(f"did not answer with a chat completion: check the url, which usually ends in /v1. {GO_ON}", True)
    # Even a model that says nothing reads the prompt, and has a reason to stop.
    if not text.strip() and (not finish or (finish != "length" and tokens[0] == 0 and not tokens[1])):
        raise NoReply(f"answered without running the model. {GO_ON}", True)
    return Reply(text, "cut_off" if finish == "length" else "", *tokens)


class CutCheck:
    """Ollama drops part of a prompt that is over its context length, and only the count of tokens shows it."""

    def __init__(self) -> None:
        self._most = (0, 0)  # the tokens and characters of the longest prompt that was read

    def __call__(self, prompt: str, answer: Any) -> None:
        usage = value_at(answer, "usage")
        if not (tokens := _count(value_at(usage, "prompt_tokens"))):
            return
        cached = [value_at(usage, "prompt_tokens_details", "cached_tokens"), value_at(answer, "timings", "cache_n")]
        cached += [value_at(usage, f"cache_{use}_input_tokens") for use in ("read", "creation")]
        # A word takes a token or more in any language, and some servers leave cached ones out of the count.
        too_few = tokens + sum(_count(each) or 0 for each in cached) < 0.8 * len(_WORD.findall(prompt))
        # A smaller cut shows as a count that stays at a round context length while the prompts grow.
        most, length = self._most
        stalled = (
            (tokens + 1) % 512 < 7 and 511 <= tokens <= most and len(prompt) > max(1, 1.1 * tokens / most) * length
        )
        if too_few or stalled:
            raise NoReply(f"read only {tokens:,} tokens of a prompt of {len(prompt):,} characters. {SHORTEN}")
        if tokens > most:
            self._most = (tokens, len(prompt))


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value <= MAX_TOKENS else None
