"""Many auctions as a CSV with a row for each bid, and their ranking as another."""

import dataclasses
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bidarena.base import tables
from bidarena.base.errors import InputError
from bidarena.base.inputs import first_repeat
from bidarena.base.tables import Number, Table
from bidarena.scoring import document, entry
from bidarena.scoring.auction import Auction, Rules, ScoreResult
from bidarena.scoring.document import PastJob, Settings, count_flags, count_history, stated_bid
from bidarena.scoring.scorer import Bids, Scorer, Weights

SUFFIXES = (".csv", ".tsv", *tables.WORKBOOKS)
_NO_FLAG = ("none", "no", "false", "n/a", "na", "null", "-")


def _flags(cell: str) -> int:
    """Names with `;`, `,` or `|` between them, or their number."""
    if re.fullmatch(r"[-+]?[\d.,]+", cell):
        if not re.fullmatch(r"\d{1,3}([.,]0+)?", cell):
            raise InputError("give the flags' names, or their number from 0 to 999")
        return int(re.split("[.,]", cell)[0])
    names = (name.strip("[]'\" ") for name in re.split("[;,|\n]", cell))
    return min(count_flags(name for name in names if name.lower() not in _NO_FLAG), document.MAX_FLAGS)


def _history(cell: str) -> tuple[int, ...]:
    try:
        jobs = json.loads(cell)
    except (ValueError, RecursionError):
        jobs = None
    if not isinstance(jobs, list):
        raise InputError('give a JSON list of past jobs, such as [{"accepted": true}, {"failed": true}]')
    return count_history([PastJob.parse(job) for job in jobs])


_DOLLARS, _SHARE = Number(0, document.MOST_DOLLARS, tables.DOLLARS), Number(0, 1)
_DAYS = Number(document.LEAST_DAYS, document.MOST_DAYS, tables.DAYS)
_OF_BID: dict[str, tables.Kind] = {  # in the order of `stated_bid`'s arguments
    "bidder": tables.text,
    "price_usd": _DOLLARS,
    "eta_days": _DAYS,
    "confidence": _SHARE,
    "portfolio_score": _SHARE,
    "capacity": _SHARE,
    "risk_flags": _flags,
    "history": _history,
}
_OF_TASK = {
    "budget_usd": dataclasses.replace(_DOLLARS, low=document.LEAST_BUDGET),
    "reserve_usd": _DOLLARS,
    "min_price_usd": _DOLLARS,
    "deadline_days": _DAYS,
}
_SETTINGS = dict.fromkeys(("scorer", "payment", "seed"), tables.text)
_WEIGHTS = {f"weights_{name}": Number(0, 1000) for name in Weights.model_fields}


def read_bids(path: str | Path) -> Table:
    kinds = {"task": tables.label, **_OF_BID, **_OF_TASK, **_SETTINGS, **_WEIGHTS}
    return tables.read_table(path, kinds, ("task", "bidder", "price_usd"), {"freelancer_id": "bidder"})


def settings_of(table: Table) -> Settings:
    everywhere = range(len(table.rows))
    given = {name: _one_value(table, name, everywhere, "file") for name in table.columns.keys() & _SETTINGS}
    weights = {name: _one_value(table, f"weights_{name}", everywhere, "file") for name in Weights.model_fields}
    return Settings.parse({name: value for name, value in given.items() if value} | {"weights": weights}, table.path)


def auctions_of(table: Table, rules: Rules) -> list[Auction]:
    """In the order in which the tasks first appear. A task's rows need not be together."""
    needs, why = _needs(rules.scorer), f"the {rules.scorer.name} scorer needs it (lowest_price does not)"
    if not needs and rules.payment == "second_score":
        needs, why = ["budget_usd"], "second_score pays a lone bid the budget"
    for name in needs:
        if name in _OF_BID or name not in table.columns:
            table.require(name, why)
    bids, rows_of = list(map(stated_bid, *(table[name] for name in _OF_BID))), defaultdict(list)
    for row, task in enumerate(table["task"]):
        rows_of[task].append(row)
    alike = {bidder: tables.folded(bidder) for bidder in set(table["bidder"])}
    bidders, auctions = [alike[bidder] for bidder in table["bidder"]], []
    for task, rows in rows_of.items():
        if len(rows) > document.MAX_BIDS:
            raise table.error(rows[document.MAX_BIDS], "task", f"a task takes up to {document.MAX_BIDS:,} bids")
        if len(set(names := [bidders[row] for row in rows])) < len(rows):
            twice = first_repeat(names)
            first, again, *_ = (row for row in rows if bidders[row] == twice)
            complaint = f"{bids[again].bidder!r:.60} has bid on this task in row {table.rows[first]} too: keep one bid"
            raise table.error(again, "bidder", complaint)
        terms = {name: _one_value(table, name, rows, "task") for name in _OF_TASK}
        for name in needs:
            if name in terms and terms[name] is None:
                raise table.error(rows[0], name, f"it is blank in all of this task's rows, and {why}: fill one")
        own = [bids[row] for row in rows]
        if terms["budget_usd"] is None:  # under `lowest_price` it only scales the scores
            terms["budget_usd"] = max(document.LEAST_BUDGET, *(bid.price_usd for bid in own))
        auctions.append(Auction(task, own, **terms))
    return auctions


def write_ranking(path: Path, scorer: Scorer, auctions: Sequence[Auction], results: Sequence[ScoreResult]) -> None:
    """A row for each bid: a task's valid bids from the best down, and then its rejected ones."""

    def rows() -> Iterator[list[Any]]:
        for auction, result in zip(auctions, results, strict=True):
            task, price = auction.task, {bid.bidder: bid.price / 100 for bid in auction.bids}
            for each in result["ranking"]:
                bidder, paid = each["bidder"], result["paid_usd"] if each["rank"] == 1 else None
                scores = result["scores"][bidder].values()
                yield [task, each["rank"], bidder, price[bidder], paid, *scores, each["lost_on"], each["why"]]
            for bidder, fault in result["rejected"].items():
                yield [task, None, bidder, price[bidder], None, *[None] * len(terms), "rejected", fault]

    terms = [f"{term}_score" for term in (*scorer.terms, "total")]
    tables.write_csv(path, ["task", "rank", "bidder", "price_usd", "paid_usd", *terms, "lost_on", "why"], rows())


def _one_value(table: Table, name: str, rows: Sequence[int], whole: str) -> Any:
    """What these rows agree on. Some may be blank, as under a merged cell."""
    column, first = table.columns.get(name), None
    if column is None:
        return None
    for row in rows:
        if column[row] is None:
            continue
        if first is None:
            first = row
        elif column[row] != column[first]:
            raise table.error(row, name, f"it differs from row {table.rows[first]}: give one value for the {whole}")
    return None if first is None else column[first]


def _needs(scorer: Scorer) -> list[str]:
    """The columns that a scorer reads, beside the price. A user's function is watched while it scores a few bids."""
    if (function := scorer.function) is None:
        return [] if scorer.formula == entry.LOWEST_PRICE else ["budget_usd", *document.NEEDS[scorer.formula]]
    read = set()

    class Watched(Bids):
        def __getattribute__(self, name: str) -> Any:
            read.add("portfolio_score" if name == "portfolio" else name)
            return super().__getattribute__(name)

    _ = dataclasses.replace(scorer, function=lambda bids: function(Watched(*bids))).slopes
    optional = ("deadline_days", "eta_days", "confidence", "portfolio_score", "capacity")
    return ["budget_usd", *(name for name in optional if name in read)]
