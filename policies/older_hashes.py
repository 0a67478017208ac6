"""The hashes that version 1 of the formats gave users' code, so that its runs resume with that code and no other."""

import contextlib
import hashlib
import inspect
from typing import Any

from bidarena.base.errors import InputError
from bidarena.base.inputs import read_text
from bidarena.base.user_code.naming import name_of
from bidarena.envs.lineup import Policy
from bidarena.envs.scenario import Scenario


def file_hashes(code: Any) -> set[str]:
    """Of the file that defines `code`, with either kind of line end. Code without a file had an empty hash."""
    owner = code if inspect.isroutine(code) or inspect.isclass(code) else type(code)
    hashes = set()
    for part in (owner, *vars(owner).values()) if inspect.isclass(owner) else (owner,):
        with contextlib.suppress(TypeError, OSError, InputError):
            text = read_text(inspect.getfile(inspect.unwrap(part))).replace("\r\n", "\n")
            hashes |= {_sha256(text), _sha256(text.replace("\n", "\r\n"))}
    return hashes or {""}


def had_hash(policy: Policy, scenario: Scenario, stored: str) -> bool:
    """A language model's hash covered the prompt's wording, so its name and its recorded replies must vouch for it."""
    if hasattr(policy, "record_to") or stored == policy.fingerprint(scenario):
        return True
    code = getattr(policy, "code", None)
    return code is not None and any(_sha256(f"{each}:{name_of(code)}") == stored for each in file_hashes(code))


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
