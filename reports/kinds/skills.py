from collections.abc import Sequence
from typing import Literal

from bidarena.evaluation.result_types import Interval, SkillsLine, SkillsResult
from bidarena.reports import charts, sections
from bidarena.reports.lanes import lanes
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.wording import estimate, leads, number

OVERALL, FORM = "overall", ".2f"
LIMITS = -1, 2  # of the chart's axis, so that one far score does not squeeze the others
ENDS: tuple[Literal["floor", "reference", "bound"], ...] = ("floor", "reference", "bound")
AXIS = "Score: 0 is the floor and 1 the reference"
METHOD = (
    "A score of 0 is the floor, the best policy that lacks the skill, and 1 is the reference, which has it."
    " All meet the same episodes, from seed {seed}. Intervals are 95%."
)
BOUND = "The bound is the score of a bidder that is told the hidden truth."
NO_SCALE = "A score also needs the reference to lead the floor in these episodes, and its interval needs a clear lead."


def build(result: SkillsResult) -> Report:
    lines, scales = sorted(result["policies"], key=lambda line: -_mean(line["score"])), result["skills"]
    names, several = [*scales, *[OVERALL] * (len(scales) > 1)], len(lines) > 1
    scores = [[line["skills"][name]["score"] if name in scales else line["score"] for name in names] for line in lines]
    bounds = [scales[name]["bound_score"] if name in scales else None for name in names]
    labels = [_row(line, {}).label for line in lines]
    columns = {label: [Figure(score, FORM) for score in own] for label, own in zip(labels, scores, strict=True)}
    if any(bounds):
        columns["(bound)"] = [Figure(bound and bound["mean"], FORM, "") for bound in bounds]
    rows = [Row(name, {label: cells[at] for label, cells in columns.items()}) for at, name in enumerate(names)]
    drawn = dict(zip(labels[: charts.COLOURS], scores, strict=False))
    profile = lanes(names, drawn, AXIS, FORM, LIMITS, {"Bound": bounds} if any(bounds) else {})
    profile["marks"].insert(0, charts.mark("ruleX", x=[0, 1], stroke=charts.MUTED, strokeDasharray="4 3"))
    title = "Skill profile" + f", of the best {len(drawn)}" * (len(drawn) < len(lines))
    parts = [Section("Scores", Table("scores", "skill", rows), [BOUND] * any(bounds), {f"{title}.": profile})]

    gaps = {pair["first"]: pair for pair in result["differences"]}
    board = [
        _row(line, {"score": Figure(line["score"], FORM), "lead over next": Figure(gaps.get(line["name"]), "+.2f", "")})
        for line in lines
    ]
    parts.append(Section("Leaderboard", Table("leaderboard", "policy", board), detail=not several))
    profits = [
        Row(
            name,
            {"episodes": Figure(scale["episodes"], ",.0f")}
            | {f"({end})": Figure(_mean(scale[end]) if scale[end] else None, absent="") for end in ENDS}
            | {
                label: Figure(line["skills"][name]["profit"]["mean"]) for label, line in zip(labels, lines, strict=True)
            },
        )
        for name, scale in scales.items()
    ]
    questions = [Row(name, {"question": scale["question"]}) for name, scale in scales.items()]
    parts.append(Section(sections.PROFIT, Table("profits", "skill", profits), detail=True))
    parts.append(Section("What each skill asks", Table("questions", "skill", questions), detail=True))

    title = "Skills" if len(scales) > 1 else f"The skill {names[0]}"
    report = sections.summarise(result, title, _answer(result, lines), parts, lines)  # type: ignore[arg-type]
    unscaled = any(score is None or score["low"] is None for own in scores for score in own)
    return report._replace(method=METHOD.format(seed=result["seed"]), notes=[*[NO_SCALE] * unscaled, *report.notes])


def _mean(score: Interval | None) -> float:
    return score["mean"] if score else 0


def _row(line: SkillsLine, cells: dict[str, Figure]) -> Row:
    return Row(line["name"], cells, len(line["members"]))


def _answer(result: SkillsResult, lines: Sequence[SkillsLine]) -> list[str]:
    top, count = lines[0], len(result["skills"])
    if top["score"] is None:
        return ["There is no score: in so few episodes a reference earned no more than its floor, so raise --episodes."]
    (least, low), *_, (most, high) = 2 * sorted(top["skills"].items(), key=lambda pair: _mean(pair[1]["score"]))
    answer = f"{_row(top, {}).label} scores {estimate(top['score'], FORM)}"
    answer += f" over {count} skills" if count > 1 else f" in {least}"
    answer += f", the highest of the {len(lines)}" * (len(lines) > 2)
    for lead in result["differences"][:1]:
        answer += f", and {leads(lead['second'], lead, FORM)}"
    worst, best = (number(_mean(each["score"]), FORM) for each in (low, high))
    return [f"{answer}.", *[f"Its scores run from {worst} in {least} to {best} in {most}."] * (worst != best)]
