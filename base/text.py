"""Making users' and models' text safe to show."""

import json
import re

# Control characters, line separators, lone surrogates and the marks that reorder text
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that cannot move the cursor, colour a terminal or pose as another line."""
    return _UNSAFE.sub(lambda found: " " if found[0] in "\t\n\r" else ascii(found[0])[1:-1], text)


def quoted(text: str) -> str:
    """Someone's words, which cannot close their quotation marks or start a line."""
    return json.dumps(printable(text), ensure_ascii=False)
