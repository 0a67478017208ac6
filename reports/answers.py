"""The sentences that say who is best, and whether the lead is real."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from scipy.special import stdtrit

from bidarena.evaluation.result_types import ComparedLine, Difference, Summary
from bidarena.evaluation.statistics import ALPHA, with_verdict
from bidarena.reports.sections import label, named
from bidarena.reports.wording import is_real, leads, number

AnyLine = TypeVar("AnyLine", bound=ComparedLine)
UNTESTED = "The named policies are not tested against each other, as they would be in a tournament."


def earns(line: ComparedLine) -> str:
    return f"earns {number(line['profit']['mean'])}"


def foremost(result: Summary, lines: Sequence[AnyLine]) -> AnyLine:
    """The best policy that the user named or, if there is none, the best baseline. `lines` are ranked."""
    return next((line for line in lines if line["name"] in named(result)), lines[0])


def who_is_best(
    result: Summary,
    lines: Sequence[AnyLine],
    best: str | None,
    figure: Callable[[AnyLine], str] = earns,
    form: str = ".3f",
) -> list[str]:
    """The answer, and what qualifies it, where each of the ranked `lines` is compared with the `best` baseline."""
    top, count = foremost(result, lines), sum(line["name"] in named(result) for line in lines)
    opening = f"{label(top)} {figure(top)}" + f", the highest of the {count} named" * (count > 1)
    gaps = {line["name"]: gap for line in lines if line is not top and (gap := line["vs_best_baseline"])}
    if top["name"] == best and gaps:
        rivals = {name: _reversed(gap) for name, gap in gaps.items()}
        return [f"{opening}, is the best baseline, and {ahead_of(rivals, form)}."]
    untested = [UNTESTED] * (count > 1)
    if top["name"] == best or not (gap := top["vs_best_baseline"]):
        return [f"{opening}, with no other baseline to compare it with.", *untested]
    seeds = len(top["members"])
    allowed = _as_best_of(count, gap, seeds if seeds > 1 else result["episodes"])
    if is_real(gap) and not is_real(allowed):
        untested.insert(0, f"The table judges that lead alone, but the highest of {count} tends to be a lucky one.")
    return [f"{opening}, and {leads(f'the best baseline, {best},', allowed, form)}.", *untested]


def ahead_of(gaps: Mapping[str, Difference], form: str = ".3f") -> str:
    """A leader's gap to the nearest rival that it is not clearly ahead of, or else to the nearest. They are ranked."""
    close = [name for name, gap in gaps.items() if gap["verdict"] != "better"]
    name = next(iter(close or gaps))
    more = f"; it is not clearly ahead of {len(close) - 1} more either" * (len(close) > 1)
    return leads(name if close or len(gaps) == 1 else f"the next, {name},", gaps[name], form) + more


def _reversed(gap: Difference) -> Difference:
    low, high = (None if end is None else -end for end in (gap["high"], gap["low"]))
    return with_verdict({"mean": -gap["mean"], "low": low, "high": high})


def _as_best_of(count: int, gap: Difference, sample: int) -> Difference:
    """A lead that was picked as the largest of `count`: its lower bound moves out as Student's does (Bonferroni)."""
    if count < 2 or gap["low"] is None:
        return gap
    alone, picked = stdtrit(sample - 1, [1 - ALPHA / 2, 1 - ALPHA / 2 / count])
    low = gap["mean"] - (gap["mean"] - gap["low"]) * picked / alone
    return with_verdict({"mean": gap["mean"], "low": low, "high": gap["high"]})
