"""Filling the templates. Text is escaped, and a page's own policy lets only its own scripts run."""

import base64
import contextlib
import functools
import hashlib
import importlib.metadata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from bidarena.base.errors import InputError
from bidarena.base.text import count, days, dollars, printable
from bidarena.scoring.entry import POINT

HERE = Path(__file__).parent
SIGNATURE = '<!doctype html>\n<html lang="en" data-generator="bidarena">'
"""How every page begins, which is how `report` knows that it may replace a file."""


def figure(value: float | None, form: str = "z.3f") -> str:
    return "–" if value is None else format(value, form).replace("-", "−")


def money(cents: int) -> str:
    return dollars(cents).replace("-", "−")


def points(score: int, digits: int = 4) -> str:
    return figure(score / POINT, f"z.{digits}f")


def percent(share: float | None, digits: int = 0) -> str:
    return figure(share, f".{digits}%")


def words(name: str) -> str:
    return name.replace("_", " ")


def printable_lines(text: str) -> Markup:
    return Markup("\n").join(map(printable, text.expandtabs(4).splitlines()))


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str and not value.isprintable() else value


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(HERE / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {each.__name__: each for each in (figure, money, points, percent, words, days, printable_lines)}
_templates.filters["counted"] = count
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def fragment(template: str, /, **values: Any) -> Markup:
    return Markup(_templates.get_template(template).render(values))


def page(template: str, /, *, served: bool = False, **values: Any) -> str:
    """A whole file. Only a page that is `served` may send a request, and only to its own server."""
    return SIGNATURE + str(fragment(template, **_assets(served), **values))


@functools.cache
def _assets(served: bool) -> dict[str, Any]:
    def read(*names: str) -> str:
        return "\n".join((HERE / "static" / name).read_text("utf-8") for name in names)

    script = f"/*\n{read('vendor/LICENSES.txt')}*/\n"
    script += read("vendor/d3.min.js", "vendor/plot.umd.min.js", "page.js", *["market.js"] * served)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:"
    return {
        "script": Markup(script),
        "style": Markup(read("page.css", *["market.css"] * served)),
        "content_policy": policy + "; base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * served,
        "version": importlib.metadata.version("bidarena"),
    }


@contextlib.contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """A stored file may hold anything. What cannot be drawn is reported as a fault of that file."""
    try:
        yield
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, jinja2.UndefinedError) as error:
        cause = f"{type(error).__name__}: {error!s:.80}"
        raise InputError(f"{path} is not as bidarena wrote it ({cause}): restore it, or run it again") from None
