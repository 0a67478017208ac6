"""How results and errors refer to a user's code."""

import traceback
from typing import Any


def name_of(code: Any) -> str:
    """A function's or a class's own name, or else that of the object's class."""
    return getattr(code, "__name__", type(code).__name__)


def what_it_raised(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
