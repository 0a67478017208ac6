"""Ordering scored bids, and naming the term that lost each one the task."""

from collections.abc import Sequence

from bidarena.scoring.compiled import rare_rule, rule
from bidarena.scoring.entry import MAX_TERMS, Entry

PAIRWISE_LIMIT = 12


@rule
def beats(bid: Entry, other: Entry) -> bool:
    return (bid.total > other.total) | ((bid.total == other.total) & (bid.tiebreak > other.tiebreak))


@rare_rule
def shell_sort(bids: Sequence[Entry], count: int) -> None:
    gap = count
    while gap > 1:
        gap = max(1, gap * 3 // 8)
        for start in range(gap, count):
            seat, place = bids[start].holder, start
            while place >= gap and beats(bids[seat], bids[bids[place - gap].holder]):
                bids[place].holder = bids[place - gap].holder
                place -= gap
            bids[place].holder = seat


@rule
def rank_bids(bids: Sequence[Entry]) -> int:
    """Set each entry's `rank` and `holder`, and return the number of valid bids. No two tiebreaks may be equal."""
    count = 0
    for seat in range(len(bids)):
        bids[seat].rank = 0
        bids[count].holder = seat
        count += int(bids[seat].valid)
    if len(bids) > PAIRWISE_LIMIT:
        shell_sort(bids, count)
        for place in range(count):
            bids[bids[place].holder].rank = place + 1
        return count
    for seat in range(len(bids)):  # among a few, counting has no branches to mispredict and beats any sort
        if bids[seat].valid:
            place = 0
            for other in range(len(bids)):
                place += int(bids[other].valid & beats(bids[other], bids[seat]))
            bids[seat].rank = place + 1
            bids[place].holder = seat
    return count


@rule
def losing_term(bid: Entry, winner: Entry) -> int:
    """The term in which `bid` trails `winner` most."""
    worst, gap = 0, winner.terms[0] - bid.terms[0]
    for term in range(1, MAX_TERMS):
        behind = winner.terms[term] - bid.terms[term]
        worst = term if behind > gap else worst
        gap = max(gap, behind)
    return worst
