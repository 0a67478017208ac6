from bidarena.envs.scenario import stored_scenario
from bidarena.evaluation.result_types import EvaluationResult
from bidarena.policies.scripted.auction import has_known_equilibrium
from bidarena.reports import sections
from bidarena.reports.answers import who_is_best
from bidarena.reports.model import Report
from bidarena.scoring.scorer import SCORERS


def build(result: EvaluationResult) -> Report:
    lines, best = sections.ranked(result["policies"]), result["best_baseline"]
    gaps = [sections.less_best(line, best) for line in lines]
    parts = [sections.leaderboard(lines, gaps), *sections.causes(lines), sections.clients(lines)]
    title = f"{result['scenario']} against {', '.join(result['against'])}"
    report = sections.summarise(result, title, who_is_best(result, lines, best), parts, lines)
    return report._replace(notes=[*report.notes, *_misnamed(result)])


def _misnamed(result: EvaluationResult) -> list[str]:
    """A changed sealed auction keeps the `equilibrium` script, as a baseline and as its standard opponents."""
    fields = result["manifest"]["scenario"]
    if fields["base"] not in ("sealed_bid", "sequential"):
        return []
    if fields["scorer"] in SCORERS and has_known_equilibrium(stored_scenario(fields)):
        return []
    return ["The equilibrium script, which the standard opponents play, is no known equilibrium of this scenario."]
