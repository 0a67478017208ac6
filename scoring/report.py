"""The decision report: each valid bid's terms, its rank and why it lost."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bidarena.scoring.entry import POINT
from bidarena.scoring.ranking import losing_term
from bidarena.scoring.scorer import Scorer


class RankedBid(NamedTuple):
    """The scorer's word on one bid. Scores are integers, `POINT` to the point."""

    seat: int
    rank: int
    terms: dict[str, int]
    total: int
    lost_on: str | None  # the term in which it trails the winner most, "tie", or None for the winner
    behind: int  # the winner's total less its own

    def in_points(self) -> dict[str, float]:
        return {name: value / POINT for name, value in (*self.terms.items(), ("total", self.total))}


def decision_report(scorer: Scorer, bids: Any) -> list[RankedBid]:
    """The verdicts on one task's ranked entries, best first."""
    verdicts, winner = [], bids[bids[0].holder]
    for place in range(sum(bid.valid for bid in bids)):
        bid = bids[seat := int(bids[place].holder)]
        behind = int(winner.total - bid.total)
        lost_on = None if place == 0 else scorer.terms[losing_term(bid, winner)] if behind else "tie"
        terms = dict(zip(scorer.terms, map(int, bid.terms), strict=False))
        verdicts.append(RankedBid(seat, place + 1, terms, int(bid.total), lost_on, behind))
    return verdicts


def why_lost(verdict: RankedBid, report: Sequence[RankedBid]) -> str:
    """One sentence; empty for the winner."""
    if verdict.lost_on is None:
        return ""
    if verdict.lost_on == "tie":
        return "tied with the winner and lost the tie-break"
    gap = (report[0].terms[verdict.lost_on] - verdict.terms[verdict.lost_on]) / POINT
    return f"{verdict.behind / POINT:.4f} behind; trails most on {verdict.lost_on}, by {gap:.4f}"
