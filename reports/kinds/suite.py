from collections.abc import Sequence

from bidarena.evaluation.result_types import Interval, SuiteCase, SuiteLine, SuiteResult
from bidarena.reports import charts, sections
from bidarena.reports.answers import foremost, who_is_best
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.wording import estimate, number

FORM = ".2f"
SCORE = "Share of the best known reply's profit"
CONCEDES = "Gain of the best challenger, in mean budgets"
MEANINGS = (
    "The score is the mean, over the cases, of profit as a share of the best known reply's. It can pass 1.",
    "A policy concedes the money that the best of some fixed challengers gains over it among its own copies.",
)


def build(result: SuiteResult) -> Report:
    version, best, cases = result["suite"]["version"], result["best_baseline"], result["cases"]
    own, names = sections.named(result), [case["name"] for case in cases]
    if version == 1:
        lines = sections.ranked(result["policies"])
        parts = [sections.leaderboard(lines, [sections.less_best(line, best) for line in lines])]
        answer = who_is_best(result, lines, best)
    else:
        lines = sorted(result["policies"], key=lambda line: -line["score"]["mean"])
        parts, answer = _scores(result, lines), _answer(result, lines)
    grid = []
    for line in lines:
        played = [next(each for each in case["policies"] if each["name"] == line["name"]) for case in cases]
        grid.append([each["profit"] for each in played])
        if line["name"] in own:
            rows = [
                Row(case["name"], {"profit": Figure(each["profit"]), "best baseline": rival, **gap})
                for case, each in zip(cases, played, strict=True)
                for rival in [case["best_baseline"]]
                for gap in [sections.less_best(each, rival)]
            ]
            by_case = Table("cases", "case", rows, line["name"])
            parts.append(Section(f"{sections.label(line)}, case by case", by_case, detail=version > 1))
    table, chart = (
        sections.means("profit_by_case", lines, names, grid),
        {"Profit by case.": _heat_map(lines, names, grid)},
    )
    parts.append(Section("Every policy's profit in every case", table, charts=chart, detail=True))
    parts.append(Section("What each case is", Table("about_cases", "case", list(map(_about, cases))), detail=True))
    first, where = sections.ranked(cases[0]["policies"]), f" ({names[0]} case)"
    parts += [*sections.causes(first, where), sections.clients(first, where)]
    title = f"Suite version {version}, the mean of {len(cases)} cases"
    report = sections.summarise(result, title, answer, parts, lines)
    changed = ["This is not the standard result: the episodes or the seed differ."] * (not result["suite"]["standard"])
    return report._replace(notes=[*changed, *report.notes])


def _about(case: SuiteCase) -> Row:
    changes = [f"{key}={to}" for key, to in case["changes"].items()]
    scenario = " with ".join([case.get("scenario", "market"), *changes])
    opponents = case["against"].replace(",", ", ")
    return Row(case["name"], {"summary": case["summary"], "scenario": scenario, "opponents": opponents})


def _answer(result: SuiteResult, lines: Sequence[SuiteLine]) -> list[str]:
    def scores(line: SuiteLine) -> str:
        return f"scores {estimate(line['score'], FORM)}"

    top, (answer, *context) = foremost(result, lines), who_is_best(result, lines, result["best_baseline"], scores, FORM)
    worst = (
        f"It scores least, {number(top['scores'][top['worst_case']]['mean'], FORM)}, in the {top['worst_case']} case."
    )
    return [answer, worst, *context]


def _scores(result: SuiteResult, lines: Sequence[SuiteLine]) -> list[Section]:
    labels, names = list(map(sections.label, lines)), [case["name"] for case in result["cases"]]
    board, copies = [], []
    for line in lines:
        gap = None if line["name"] == result["best_baseline"] else line["vs_best_baseline"]
        among = line["among_copies"]
        cells = {
            "score": Figure(line["score"], FORM),
            "worst case": Figure(line["scores"][line["worst_case"]]["mean"], FORM),
            "concedes": Figure(among["concedes"]["mean"] if among else None, FORM),
            "less best baseline": Figure(gap, "+.2f", "best baseline"),
        }
        board.append(sections.row(line, cells))
        if among:
            figures = {"profit": Figure(among["profit"]), "concedes": Figure(among["concedes"])}
            copies.append(sections.row(line, {**figures, "challenger": among["challenger"]}))
    overall = {"Score.": sections.standings(lines, [line["score"] for line in lines], SCORE)}
    conceded = {index: among["concedes"] for index, line in enumerate(lines) if (among := line["among_copies"])}
    concessions = sections.standings([lines[index] for index in conceded], list(conceded.values()), CONCEDES)
    rows = [
        Row(
            case["name"],
            {
                label: Figure(line["scores"][case["name"]]["mean"], FORM)
                for label, line in zip(labels, lines, strict=True)
            },
        )
        for case in result["cases"]
    ]
    by_case = {"Score by case.": _heat_map(lines, names, [[line["scores"][name] for name in names] for line in lines])}
    replies = [
        Row(case["name"], {"profit": Figure(case["best_reply"]["profit"]), "method": case["best_reply"]["method"]})
        for case in result["cases"]
    ]
    return [
        Section("Leaderboard", Table("leaderboard", "policy", board), MEANINGS, overall),
        Section("Scores by case", Table("scores", "case", rows, folded=True), charts=by_case),
        Section(
            "Among each policy's own copies", Table("copies", "policy", copies), (), {"Conceded.": concessions}, True
        ),
        Section("The best known replies, which score 1", Table("best_replies", "case", replies), detail=True),
    ]


def _heat_map(lines: Sequence[SuiteLine], cases: Sequence[str], grid: Sequence[Sequence[Interval]]) -> charts.Chart:
    return charts.heat_map(list(map(sections.label, lines)), cases, grid, "Case")
