"""A task's story as said by its bidders, mediator and referee. It only reads a story, so it decides nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from bidarena.base.text import days, dollars, printable
from bidarena.envs.ledger.schema import Job
from bidarena.envs.ledger.story import Story, TaskStory
from bidarena.scoring.entry import POINT


class Line(NamedTuple):
    role: str  # bidder, mediator or referee
    round: int | None  # None for the referee
    seat: int | None  # who speaks a bid note, or whom the mediator addresses
    text: str
    source: str = "template"  # or model, or stand_in: the template, in place of a model's line
    why: str = ""  # why it stands in


def narrate(story: Story, task: TaskStory) -> list[Line]:
    """From templates. A bidder's line holds only its bid, and the mediator's only what that bidder is told."""
    lines = []
    for seat, bid in task.bids.items():
        team = f" with a {bid.plan} team" * (bid.plan != "single")
        terms = f"{dollars(bid.price)} in {days(bid.eta_days)}{team}"
        lines.append(Line("bidder", 0, seat, f"I can do this for {terms}, at a confidence of {bid.confidence:g}."))
    for each in task.rounds:
        for seat, offer in each.counteroffers.items():
            asked = f"I ask for {dollars(offer.price)} and {days(offer.eta_days)}"
            text = f"In round {each.number} you rank {offer.rank}. {asked}."
            lines.append(Line("mediator", each.number, seat, text))
    if task.award is not None:
        summary = [*_award(story, task), *(part for job in task.jobs for part in _work(story, task, job))]
        lines.append(Line("referee", None, None, printable(" ".join(summary))))
    return lines


def _award(story: Story, task: TaskStory) -> Iterator[str]:
    award = task.award
    assert award is not None
    if award.seat is None:
        yield "No award is made."
        return
    wins = f"{story.names[award.seat]} gets the task at {dollars(award.price)}"
    if award.fallback or not award.terms:
        yield f"{wins}, {'by the fallback rule' if award.fallback else 'without an auction'}."
        return
    best, *others = task.ranking
    yield f"{wins}, with a score of {best.total / POINT:.4f}."
    if others and (lost := task.cancellations.get(others[0].seat)):
        yield f"Next is {story.names[lost.seat]}: {lost.why}."


def _work(story: Story, task: TaskStory, job: Job) -> Iterator[str]:
    name = story.names[job.seat]
    if job is not task.jobs[0]:
        yield f"The task goes to {name} at {dollars(job.price)}."
    if job.delivery and job.verdict:
        late = f", {days(job.delivery.late_days)} late" * (job.delivery.late_days > 0)
        met = f"{job.verdict.passed} of {task.task.criteria} criteria"
        yield f"The work takes {days(job.delivery.days)}{late}, and meets {met}."
    if job.dispute and job.dispute.redone is not False:
        yield f"The redo {'passes' if job.dispute.redo_passed else 'fails'}."
    if payout := job.payout:
        cuts = {"withheld": payout.withheld, "in late fees": payout.late_fee, "of bond": payout.bond}
        after = " and ".join(f"{dollars(cents)} {what}" for what, cents in cuts.items() if cents)
        paid = f"{name} {'owes' if payout.paid < 0 else 'is paid'} {dollars(abs(payout.paid))}"
        yield f"{paid}, after {after}." if after else f"{paid}."
