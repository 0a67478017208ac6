"""Job slots, for bidders and for partners."""

from bidarena.envs.engine.rules import Rules
from bidarena.envs.engine.state import Market
from bidarena.scoring.compiled import rule


@rule
def today(rules: Rules, market: Market) -> int:
    """In tenths of a day."""
    return market.task * round(rules.task_interval * 10)


@rule
def count_busy(busy_until: list[int], first: int, slots: int, now: int) -> int:
    busy = 0
    for slot in range(first, first + slots):
        busy += int(busy_until[slot] > now)
    return busy


@rule
def occupy(busy_until: list[int], first: int, slots: int, now: int, days: float) -> None:
    earliest = first
    for slot in range(first, first + slots):
        earliest = slot if busy_until[slot] < busy_until[earliest] else earliest
    busy_until[earliest] = min(now + round(days * 10), 2**31 - 1)
