"""Why a task took its route, and which fallback it met, in sentences."""

from collections.abc import Iterator

from bidarena.base.text import count, dollars
from bidarena.envs.ledger.schema import Routing
from bidarena.envs.ledger.story import Story, TaskStory


def why_routed(story: Story, task: TaskStory) -> str:
    return " ".join(sentence for call in task.routing for sentence in _why_called(story, task, call))


def which_fallback(story: Story, task: TaskStory) -> str:
    """Of a task that had too few valid bids."""
    award = task.award
    assert award is not None
    needed = task.request.min_bids if task.request else story.episode.scenario["min_bids"]
    few = f"The task had {count(award.valid_bids, 'valid bid')}, and an auction needs {needed}."
    rule = story.episode.scenario["fallback"]
    if rule == "none":
        return f"{few} This market has no fallback, so no award was made."
    taker = "the default bidder" if rule == "default" else "the next free bidder in turn"
    outcome = "none could take it" if award.seat is None else f"that was {story.names[award.seat]}"
    return f"{few} The {str(rule).replace('_', ' ')} fallback gives it to {taker}: {outcome}."


def _why_called(story: Story, task: TaskStory, call: Routing) -> Iterator[str]:
    if call.route == "escalated":
        yield f"So the task went to auction, with {count(len(call.asked), 'more bidder')} asked."
    elif call.primary is None:
        routing = task.request.routing if task.request else story.episode.scenario["routing"]
        if routing != "auction":
            reason = "The task is high-risk" if task.task.high_risk else "No bidder was free and skilled enough"
            yield f"{reason}, so {routing} routing gave way to an auction."
        yield f"{len(call.asked)} of {len(story.names)} bidders were asked for sealed bids."
    elif task.chosen:
        yield f"The client sent the task straight to {story.names[call.primary]}, so no bids were asked for."
    else:
        best = f"{story.names[call.primary]}, the free bidder most skilled at it"
        if call.route == "direct":
            yield f"Direct routing gave the task to {best}, so no bids were asked for."
        else:
            yield f"Auto routing first offered the task to {best}."
            yield from _fast_path(story, task, call.primary)


def _fast_path(story: Story, task: TaskStory, seat: int) -> Iterator[str]:
    if seat in task.absences:
        yield "It declined." if task.absences[seat].type == "decline" else "It made no valid bid."
    elif bid := task.bids.get(seat):
        needed, share = (float(str(story.episode.scenario[name])) for name in ("fast_confidence", "posted_price"))
        ceiling = min(round(share * task.task.budget), task.task.reserve)
        sure, cheap = bid.confidence >= needed, bid.price <= ceiling
        yield (
            f"Its confidence of {100 * bid.confidence:g}% {'met' if sure else 'was under'} the {100 * needed:g}%"
            f" needed, {'and' if sure == cheap else 'but'} its price of {dollars(bid.price)}"
            f" was {'within' if cheap else 'over'} the ceiling of {dollars(ceiling)}."
        )
        if sure and cheap:
            yield "So it won on the fast path, and nobody else was asked."
