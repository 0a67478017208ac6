"""Text to show: users' and models' words made safe, and figures with their units."""

import json
import re

# Control characters, line separators, lone surrogates and the marks that reorder text
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that cannot move the cursor, colour a terminal or pose as another line."""
    return _UNSAFE.sub(lambda found: " " if found[0] in "\t\n\r" else ascii(found[0])[1:-1], text)


def encodable(text: str) -> str:
    """Half of a surrogate pair, which UTF-8 cannot hold, becomes a question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def quoted(text: str) -> str:
    """Someone's words, which cannot close their quotation marks or start a line."""
    return json.dumps(printable(text), ensure_ascii=False)


def dollars(cents: int) -> str:
    return f"{'-' * (cents < 0)}${abs(cents) // 100:,}.{abs(cents) % 100:02}"


def days(number: float) -> str:
    return f"{number:.1f} days"


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
