from collections.abc import Sequence
from typing import cast

from bidarena.evaluation.result_types import ComparedTraining, TrainingResult, TrainingRun
from bidarena.reports import sections
from bidarena.reports.kinds import evaluation
from bidarena.reports.model import Figure, Report, Row, Section, Table
from bidarena.reports.wording import number

UNTESTED = "Those episodes also chose the policy, so its profit leans high: evaluate it to learn if a gap is real."


def build(result: TrainingResult) -> Report:
    """The command adds an evaluation to the runs, and the function does not."""
    forms = {"steps": ",.0f", "seconds": ",.0f"}
    rows = [
        Row(
            run["out"],
            {key: Figure(run["curve"][-1][key] if run["curve"] else None, form) for key, form in forms.items()},
        )
        for run in result["runs"]
    ]
    runs = Section("Runs", Table("runs", "folder", rows), ["A run's folder names its policy."])
    if "policies" not in result:
        answer, *context = _best_run(result["runs"])
        return Report("Training", answer, "", [runs], context=context)
    report = evaluation.build(compared := cast(ComparedTraining, result))
    return report._replace(sections=[*report.sections, *_soft_and_keen(compared), runs])


def one_game(runs: Sequence[TrainingRun]) -> bool:
    games = [(run["settings"]["scenario"], run["settings"]["opponents"]) for run in runs]
    return all(game == games[0] for game in games)


def _best_run(runs: Sequence[TrainingRun]) -> list[str]:
    kept = [(run["best"]["profit"] or 0, run) for run in runs if run["best"]]
    if not kept:
        return ["No policy has been checked yet, so there is nothing to compare."]
    if not one_game(runs):
        return [f"These {len(runs)} runs differ in their scenario or opponents, so their profits cannot be ranked."]
    profit, top = max(kept, key=lambda pair: pair[0])
    answer = f"{top['out']} earns {number(profit)} on its validation episodes"
    answer += f", the highest of the {len(kept)} runs" * (len(kept) > 1)
    if baselines := top["baselines"]:
        best = max(baselines, key=baselines.__getitem__)
        answer += f", against {number(baselines[best])} for the best baseline, {best}"
    return [f"{answer}.", UNTESTED, *["Training is unfinished."] * (not all(run["finished"] for run in runs))]


def _soft_and_keen(result: ComparedTraining) -> list[Section]:
    if "against_keen" not in result:
        return []
    profits = {line["name"]: line["profit"] for line in result["policies"]}
    rows = [
        sections.row(line, {"standard": Figure(profits.get(line["name"])), "keen": Figure(line["profit"])})
        for line in result["against_keen"]["policies"]
    ]
    advice = "The standard opponents leave wide margins, and keen ones bid at an equilibrium."
    if result["runs"][0]["settings"]["mode"] == "fixed":
        advice += " This run met only the first. `--mode league` trains against both soft and keen opponents."
    return [Section("Profit against soft and keen opponents", Table("opponents", "policy", rows), [advice])]
