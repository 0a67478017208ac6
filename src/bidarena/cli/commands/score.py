import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from bidarena.base.text import dollars, printable
from bidarena.cli.options import JsonOption, load_function
from bidarena.cli.terminal import print_json, print_table, quiet_stdout, say

IN_FULL = 3  # more auctions than this get a summary
LISTED = 10  # tasks and winners in a summary
RANKED = 100  # bids shown of one auction


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV with a row for each bid, or JSON with one task and its bids.")
    ],
    scorer: Annotated[
        str | None, typer.Option(metavar="NAME", help="A built-in scorer or FILE.py:NAME, in place of the file's.")
    ] = None,
    payment: Annotated[
        str | None, typer.Option(metavar="RULE", help="first_price or second_score, in place of the file's.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Decides ties, in place of the file's.")] = None,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="Rank only this task's bids.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the ranking, a row for each bid.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Rank your own tasks and bids."""
    from pydantic_core import to_json

    from bidarena.scoring.score import score_source

    with quiet_stdout():
        scored = score_source(file, load_function(scorer), seed, payment, out, task)
    result: Any = scored.result
    if scored.ignored_columns:
        print(printable(f"Columns not used: {', '.join(scored.ignored_columns):.300}"), file=sys.stderr)
    if as_json:
        # `print_json` would take longer over many auctions than all the rest.
        return (
            print(to_json(result, indent=2, ensure_ascii=True).decode()) if "auctions" in result else print_json(result)
        )
    if "auctions" not in result:
        _show_auction(result)
    elif len(result["auctions"]) > IN_FULL:
        _show_summary(result["auctions"])
    else:
        for index, auction in enumerate(result["auctions"]):
            if index:
                say()
            say(f"Task: {auction['task']}", "bold")
            _show_auction(auction)
    if out:
        say(f"Wrote the ranking to {out}")


def _show_auction(result: Any) -> None:
    if result["winner"] is None:
        say("No valid bid, so no award.", "bold")
    else:
        say(f"Winner: {result['winner']}, the highest-ranked valid bid under the {result['scorer']} scorer", "bold")
        say(f"Paid ${result['paid_usd']:,.2f} ({result['payment']})")
        scores, terms = result["scores"], list(result["scores"][result["winner"]])
        rows = [
            [row["rank"], row["bidder"], *(f"{value:.4f}" for value in scores[row["bidder"]].values()), row["why"]]
            for row in result["ranking"][:RANKED]
        ]
        say()
        print_table(["rank", "bidder", *terms, "why it lost"], rows, (1, len(terms) + 2))
    for name, fault in list(result["rejected"].items())[:RANKED]:
        say(f"Rejected {name}: {fault}")
    if max(len(result["rejected"]), len(result["ranking"])) > RANKED:
        say(f"Only the first {RANKED} valid and rejected bids are shown; --out FILE.csv writes them all.")


def _show_summary(auctions: list[Any]) -> None:
    bids = Counter(bidder for each in auctions for bidder in (*each["scores"], *each["rejected"]))
    wins, cents = Counter[str](), Counter[str]()
    for each in auctions:
        if each["winner"] is not None:
            wins[each["winner"]] += 1
            cents[each["winner"]] += round(each["paid_usd"] * 100)
    rejected, first = sum(len(each["rejected"]) for each in auctions), auctions[0]
    say(f"Awarded {wins.total():,} of {len(auctions):,} tasks under the {first['scorer']} scorer", "bold")
    say(f"Paid {dollars(cents.total())} in all ({first['payment']}); rejected {rejected:,} of {bids.total():,} bids")
    tasks = [_task_row(each) for each in auctions[:LISTED]]
    _show_first(
        ["task", "winner", "paid", "bids", "rejected", "runner-up", "lost on"], tasks, len(auctions), (0, 1, 5, 6)
    )
    if wins:
        winners = [
            [name, f"{bids[name]:,}", f"{won:,}", dollars(cents[name])] for name, won in wins.most_common(LISTED)
        ]
        _show_first(["winner", "bids", "won", "paid"], winners, len(wins), (0,))
    say()
    say("--task NAME shows one task's ranking, and --out FILE.csv writes them all.")


def _task_row(auction: Any) -> list[Any]:
    paid = "" if auction["winner"] is None else f"${auction['paid_usd']:,.2f}"
    ranking, rejected = auction["ranking"], len(auction["rejected"])
    second = (ranking[1]["bidder"], ranking[1]["lost_on"]) if ranking[1:] else ("", "")
    return [auction["task"], auction["winner"] or "(no valid bid)", paid, len(ranking) + rejected, rejected, *second]


def _show_first(columns: list[str], rows: list[list[Any]], count: int, text_columns: tuple[int, ...]) -> None:
    say()
    print_table(columns, rows, text_columns)
    if count > len(rows):
        say(f"and {count - len(rows):,} more")
