"""A result's figures as text, the same in a terminal and on a page."""

from collections.abc import Mapping, Sequence
from typing import Any

Line = Mapping[str, Any]


def number(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, f"z{form}" if form.startswith(".") else f"+z{form[1:]}")


def estimate(interval: Line, form: str = ".3f") -> str:
    """`0.412 ± 0.018`, for an interval with the mean in its middle."""
    mean = number(interval["mean"], form)
    return (
        mean if interval["low"] is None else f"{mean} ± {number(interval['high'] - interval['mean'], form.lstrip('+'))}"
    )


def gap(interval: Line) -> str:
    """`+0.05 (+0.01, +0.10)`, for one that leans."""
    mean, low, high = (number(interval[key], "+.3f") for key in ("mean", "low", "high"))
    return mean if interval["low"] is None else f"{mean} ({low}, {high})"


def label(line: Line) -> str:
    return f"{line['name']} ({len(line['members'])} seeds)" if len(line["members"]) > 1 else str(line["name"])


def ranked(lines: Sequence[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: -line["profit"]["mean"])


def client_figures(line: Line) -> dict[str, str]:
    client = line["client"]
    return {
        "surplus": estimate(client["surplus"]),
        "success": number(client["success_rate"]["mean"], ".1%"),
        "late": number(client["late_rate"], ".1%"),
        "efficiency": number(client["efficiency"], ".1%"),
        "concentration": number(client["concentration"]),
    }
