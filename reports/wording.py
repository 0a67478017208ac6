"""A result's figures as text, the same in a terminal and on a page."""

from bidarena.evaluation.result_types import Difference, Interval


def number(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, f"+z{form[1:]}" if form.startswith("+") else f"z{form}")


def estimate(interval: Interval, form: str = ".3f") -> str:
    """`0.412 ± 0.018`; as a `gap` if the interval leans, and `0.412 ± ?` if there is none."""
    mean, low, high = interval["mean"], interval["low"], interval["high"]
    if low is None or high is None:
        return f"{number(mean, form)} ± ?"
    below, above = (number(abs(end - mean), form.lstrip("+")) for end in (low, high))
    return f"{number(mean, form)} ± {above}" if below == above else gap(interval, form)


def gap(interval: Interval, form: str = "+.3f") -> str:
    """`+0.05 (+0.01, +0.10)`, for one that leans."""
    mean, low, high = (number(value, form) for value in (interval["mean"], interval["low"], interval["high"]))
    return estimate(interval, form) if interval["low"] is None else f"{mean} ({low}, {high})"


def is_real(difference: Difference) -> bool:
    return difference["verdict"] in ("better", "worse")


def judged(difference: Difference, form: str = ".3f") -> str:
    """The size of a difference, with how far to trust it."""
    size = number(abs(difference["mean"]), form)
    if difference["mean"] and not float(size):
        size = f"under {size[:-1]}1"
    if difference["low"] is None:
        return f"{size} (too few episodes to tell if that is real)"
    return f"{size} ({'a real difference' if is_real(difference) else 'which may be chance'})"


def leads(rival: str, difference: Difference, form: str = ".3f") -> str:
    """`leads expert by 0.020 (which may be chance)`, or trails it, or ties with it."""
    if not difference["mean"]:
        return f"ties{_here(difference)} with {rival.removesuffix(',')}"
    return f"{'leads' if difference['mean'] > 0 else 'trails'} {rival} by {judged(difference, form)}"


def moves(what: str, difference: Difference) -> str:
    if not difference["mean"]:
        return f"leaves {what} unchanged{_here(difference)}"
    return f"{'raises' if difference['mean'] > 0 else 'lowers'} {what} by {judged(difference)}"


def _here(difference: Difference) -> str:
    """A difference of zero holds in other episodes too only if its interval is zero."""
    return "" if difference["low"] == difference["high"] == 0 else " in these episodes"
