"""What a step did for a bidder. It is the change in the bidder's own account, so it holds nothing of any rival."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bidarena.base.compiled import kernel
from bidarena.envs.batch import BatchMarket, Seats
from bidarena.envs.engine.settle import net_profit

COUNTS, MONEY = ("won", "jobs", "passed", "late"), ("price", "cost", "penalties", "profit")
KEYS = COUNTS + MONEY

Columns = dict[str, NDArray[Any]]
"""Each key of an info, with a value for each seat: whole numbers for the counts, and dollars for the money."""


class Infos:
    """Make one before a step, and read it after. Read at once, it gives the zeros of a reset."""

    def __init__(self, batch: BatchMarket, seats: Seats) -> None:
        self._accounts = batch.read.accounts, batch.read.records, seats
        self._before = self._totals()

    def columns(self) -> Columns:
        change = self._totals() - self._before
        return dict(zip(KEYS, (*change[: len(COUNTS)], *change[len(COUNTS) :] / 100), strict=True))

    def _totals(self) -> NDArray[np.int64]:
        _fill_totals(*self._accounts, totals := np.empty((len(KEYS), len(self._accounts[-1])), np.int64))
        return totals


def by_seat(columns: Columns) -> list[dict[str, Any]]:
    rows = zip(*[column.tolist() for column in columns.values()], strict=True)
    return [dict(zip(columns, row)) for row in rows]  # noqa: B905  the keyword would slow each seat


@kernel
def _fill_totals(accounts: Any, records: Any, seats: Any, totals: Any) -> None:
    for row in range(len(seats)):
        market, seat = divmod(seats[row], accounts.shape[1])
        account, out = accounts[market, seat], totals[:, row]
        out[0], out[1], out[2], out[3] = (
            records[market, seat].wins,
            account.jobs,
            account.passed_jobs,
            account.late_jobs,
        )
        out[4], out[5], out[7] = account.price, account.cost, net_profit(account)
        out[6] = account.late_fees + account.bonds + account.disputes
