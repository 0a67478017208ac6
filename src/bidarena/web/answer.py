"""A played task in the shape that TaskBounty's clients read."""

from typing import Any

from bidarena.base.text import count, days, dollars
from bidarena.envs.ledger import schema
from bidarena.scoring.entry import POINT
from bidarena.web.played import Played

DAY = 86_400
_SUMMARIES = {
    "task": "The client posts the task.",
    "routing": "The market calls for bids.",
    "decline": "{name} declines.",
    "rejection": "{name}'s bid is rejected: {reason}.",
    "failure": "{name} gives no valid reply: {reason}.",
    "scores": "The valid bids are ranked.",
    "mediation": "The mediator answers {name}.",
    "response": "{name} stands at {offer}.",
    "award": "{name} gets the task.",
    "no_award": "No award is made.",
    "cancellations": "The other bids are cancelled.",
    "work": "{name} hands in its work.",
    "check": "The referee checks {name}'s work.",
    "delivery": "{name} delivers after {days} days.",
    "verdict": "The work meets {passed} of the criteria.",
    "dispute": "{name} redoes the work.",
    "payout": "{name} is paid.",
    "rating": "{name}'s public record is updated.",
    "reassignment": "The task goes to the runner-up, {name}.",
}


def answer(played: Played) -> dict[str, Any]:
    """The fields of `shapes.Answer`."""
    task, names = played.task, played.story.names
    posted, flags = task.task, played.risk_flags()
    return {
        "task": {
            "id": played.id,
            "title": posted.title,
            "budgetUsd": posted.budget / 100,
            "acceptanceCriteria": posted.acceptance_criteria,
        },
        "weights": played.request.weights,
        "winner": _winner(played),
        "referee": _referee(played),
        "bids": [_bid(played, score, flags[score.seat]) for score in task.ranking],
        "events": [_event(played, seq, event) for seq, event in enumerate(played.events, 1)],
        "scoreHistory": [
            {**_points(score), "round": each.number, "freelancerId": names[score.seat]}
            for each in task.rounds
            for score in each.scores
        ],
    }


def _points(score: schema.Score) -> dict[str, float]:
    return {name: value / POINT for name, value in (*score.terms.items(), ("total", score.total))}


def _winner(played: Played) -> dict[str, Any] | None:
    award = played.task.award
    if award is None or award.seat is None:
        return None
    score = next((score for score in played.task.ranking if score.seat == award.seat), None)
    if award.fallback or score is None:
        unbid = "Chosen by the client" if played.task.chosen else "Chosen without bids"
        highlights = [f"Chosen by the {award.fallback} fallback" if award.fallback else unbid]
    else:
        highlights = [f"The highest-ranked of {count(award.valid_bids, 'valid bid')} under the {award.scorer} scorer"]
    highlights.append(f"Awarded at {dollars(award.price)}")
    if score is not None:
        highlights += [f"ETA of {days(score.eta_days)}", f"Self-reported confidence of {score.confidence:.0%}"]
    return {"freelancerId": played.winner, "totalScore": score and score.total / POINT, "highlights": highlights}


def _referee(played: Played) -> dict[str, Any]:
    jobs, summary = played.task.jobs, played.narration[None, None]
    missed = jobs[0].verdict.missed if jobs and jobs[0].verdict else []
    return {
        "summary": summary.text,
        "source": summary.source,
        "passed": not missed if jobs else None,
        "missedCriteria": list(map(played.task.criterion, missed)),
        "disputed": any(job.dispute for job in jobs),
        "paidUsd": sum(job.payout.paid for job in jobs if job.payout) / 100,
    }


def _bid(played: Played, score: schema.Score, flags: list[str]) -> dict[str, Any]:
    seat, name = score.seat, played.story.names[score.seat]
    return {
        "freelancerId": name,
        "priceUsd": score.price / 100,
        "etaDays": score.eta_days,
        "confidence": score.confidence,
        "judgedConfidence": score.judged_confidence,
        "portfolioScore": played.task.bidders[seat].portfolio,
        "riskFlags": flags,
        "notes": played.task.bids[seat].note or played.narration[0, seat].text,
        "score": _points(score),
        "rank": score.rank,
        "isWinner": name == played.winner,
    }


def _event(played: Played, seq: int, event: schema.Event) -> dict[str, Any]:
    kind, seat, names = event["type"], event.get("seat"), played.story.names
    round = 0 if kind in ("bid", "decline", "rejection", "failure") else event.get("round")
    if kind == "bid":
        summary = f"{names[event['seat']]}: {played.narration[0, seat].text}"
    elif kind == "counteroffers":
        told = event["bidders"]["seat"]
        summary = " ".join(f"To {names[each]}: {played.narration[round, each].text}" for each in told)
    else:
        offer = f"{dollars(event['price'])} in {days(event['eta_days'])}" if kind == "response" else ""
        words = _SUMMARIES.get(kind, f"{schema.EVENTS[kind].when}.")
        summary = words.format(**event, name="" if seat is None else names[seat], offer=offer)
    return {
        "run_id": played.id,
        "seq": seq,
        "type": kind,
        "ts": event["task"] * played.scenario.task_interval * DAY,
        "round": round,
        "summary": summary,
        "data": {name: value for name, value in event.items() if name != "type"},
    }
