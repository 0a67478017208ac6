"""Ranking a user's own tasks and bids: what `bidarena score` does."""

import contextlib
import gc
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, overload

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import read_json
from bidarena.base.tables import text
from bidarena.scoring import bid_table
from bidarena.scoring.auction import ScoreResult
from bidarena.scoring.document import Document
from bidarena.scoring.scorer import ScoreFunction

Source = Mapping[str, Any] | str | Path


class AuctionResult(ScoreResult):
    task: str


class TableResult(TypedDict):
    auctions: list[AuctionResult]


class Scored(NamedTuple):
    result: ScoreResult | TableResult
    ignored_columns: list[str]


@overload
def score(
    document: Mapping[str, Any],
    scorer: str | ScoreFunction | None = None,
    seed: int | None = None,
    *,
    payment: str | None = None,
    out: str | Path | None = None,
) -> ScoreResult: ...
@overload
def score(
    document: str | Path,
    scorer: str | ScoreFunction | None = None,
    seed: int | None = None,
    *,
    payment: str | None = None,
    out: str | Path | None = None,
) -> TableResult: ...
def score(
    document: Source,
    scorer: str | ScoreFunction | None = None,
    seed: int | None = None,
    *,
    payment: str | None = None,
    out: str | Path | None = None,
) -> ScoreResult | TableResult:
    """Rank the bids of one auction, given as a dict, or of many, given as the path of a CSV.

    `scorer`, `seed` (for ties) and `payment` override the document's own. `out` names a CSV to write the ranking to.
    """
    return score_source(document, scorer, seed, payment, out).result


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Searching a large table's objects for cycles, of which they have none, would add a third to the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_no_collection()
def score_source(
    source: Source,
    scorer: str | ScoreFunction | None,
    seed: int | None,
    payment: str | None,
    out: str | Path | None,
    task: str | None = None,
) -> Scored:
    """With `task`, only that one is ranked."""
    path, table = Path(source) if isinstance(source, str | Path) else None, None
    if out is not None and (Path(out).suffix.lower() != ".csv" or (path and path.resolve() == Path(out).resolve())):
        raise InputError(f"cannot write the ranking to {out}: name a .csv file other than that of the bids")
    if path and path.suffix.lower() in bid_table.SUFFIXES:
        table = bid_table.read_bids(path)
        rules = bid_table.settings_of(table).rules(scorer, seed=seed, payment=payment)
        auctions = bid_table.auctions_of(table, rules)
    else:
        document = Document.parse(read_json(path) if path else source)
        rules = document.rules(scorer, seed=seed, payment=payment)
        auctions = [document.auction(rules)]
    if task is not None:
        named = {text(auction.task): auction for auction in auctions}
        if text(task) not in named:
            raise unknown("task", task, named)
        auctions = [named[text(task)]]
    results = rules.decide(auctions)
    if out is not None:
        bid_table.write_ranking(Path(out), rules.scorer, auctions, results)
    if table is None:
        return Scored(results[0], [])
    titled: list[AuctionResult] = [
        {"task": each.task, **result} for each, result in zip(auctions, results, strict=True)
    ]
    return Scored({"auctions": titled}, table.ignored)
