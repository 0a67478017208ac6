"""One task as HTML, for a ledger's page and for the served market alike."""

from collections.abc import Sequence

from markupsafe import Markup

from bidarena.envs.ledger.routes import which_fallback, why_routed
from bidarena.envs.ledger.story import Story, TaskStory
from bidarena.policies.llm.narration import Line
from bidarena.reports import charts
from bidarena.reports.pages.templating import fragment
from bidarena.scoring.entry import POINT

LABELS = {"passed": "good", "redone": "warn", "failed": "bad", "late": "warn", "reassigned": "warn"}
LABELS |= dict.fromkeys(["no award", "fallback", "direct", "fast path", "escalated", "unfinished"], "")
BIDS_DRAWN = 8


def task_html(story: Story, task: TaskStory, narration: Sequence[Line]) -> Markup:
    return fragment(
        "task.html",
        story=story,
        task=task,
        why_routed=why_routed,
        which_fallback=which_fallback,
        colours=seat_colours(story, [score.seat for score in task.ranking]),
        longest_term=max((abs(term) for score in task.ranking for term in score.terms.values()), default=0) or 1,
        chart_of_scores=_scores_by_round(story, task),
        summary=next((line for line in narration if line.role == "referee"), None),
        said={(line.round, line.seat): line.text for line in narration if line.source == "model"},
    )


def seat_colours(story: Story, foremost: Sequence[int]) -> dict[int, str]:
    """A seat keeps its colour throughout, unless there are too many: then only the first of `foremost` have one."""
    seats = range(len(story.names)) if len(story.names) <= charts.COLOURS else foremost[: charts.COLOURS]
    return {seat: charts.colour(index) for index, seat in enumerate(seats)}


def _scores_by_round(story: Story, task: TaskStory) -> charts.Chart | None:
    totals = [
        {score.seat: round(score.total / POINT, 4) for score in each.scores} for each in task.rounds if each.scores
    ]
    if len(totals) < 2:
        return None
    seats, rounds = [score.seat for score in task.ranking[:BIDS_DRAWN]], list(range(len(totals)))
    colours = seat_colours(story, seats)
    series = [
        charts.Series(story.names[seat], colours[seat], rounds, [each[seat] for each in totals]) for seat in seats
    ]
    x = {"label": "Round (0 is the opening bid)", "ticks": rounds[:: len(rounds) // 8 + 1], "tickFormat": "d"}
    return charts.lines(series, x | {"inset": 12}, {"label": "Score"}, height=300)


def outcome(task: TaskStory) -> list[tuple[str, str]]:
    """What stands out about a task: a few of `LABELS`, each with its tone."""
    return [(label, LABELS[label]) for label in _labels(task)]


def _labels(task: TaskStory) -> list[str]:
    if task.award is None or not all(job.payout for job in task.jobs):
        return ["unfinished"]
    labels = ["fallback"] * (task.award.fallback not in (None, "none"))
    labels += [call.route.replace("_", " ") for call in task.routing[-1:] if call.route != "auction"]
    if not task.jobs:
        return ["no award", *labels]
    if any(job.payout and job.payout.late_fee for job in task.jobs):
        labels.append("late")
    labels += ["reassigned"] * (len(task.jobs) > 1)
    dispute = task.jobs[0].dispute
    return ["passed" if dispute is None else "redone" if dispute.redo_passed else "failed", *labels]
