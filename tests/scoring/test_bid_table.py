import contextlib
import csv
import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from places import ROOT

from bidarena import InputError, score
from bidarena.scoring.scorer import SCORERS

EXAMPLE = ROOT / "examples/bids.csv"
PRICES = "task,budget_usd,bidder,price_usd"


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    path = tmp_path_factory.mktemp("bids") / "bids.csv"

    def write(*lines):
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


def hurried(bids):
    """One term, with a threshold, and with each bid measured against the others of its auction."""
    lateness = bids.eta_days / bids.eta_days.mean(axis=1, keepdims=True)
    return -0.7 * bids.price / bids.budget - lateness + np.where(bids.confidence > 0.5, 0.25, 0)


shares = st.sampled_from([0, 0.35, 0.8, 1])
jobs = st.fixed_dictionaries({"accepted": st.booleans(), "failed": st.booleans()})
bids = st.fixed_dictionaries(
    {
        "price_usd": st.sampled_from([0, 30, 50, 99.99, 250]),
        "eta_days": st.sampled_from([1, 2.5, 20]),
        "confidence": shares,
        "portfolio_score": shares,
        "capacity": shares,
        "risk_flags": st.lists(st.sampled_from(["late", "new"]), max_size=3),
        "history": st.lists(jobs, max_size=7),
    }
)
tasks = st.fixed_dictionaries(
    {"budget_usd": st.sampled_from([100, 7e9]), "deadline_days": st.just(10)},
    optional={"reserve_usd": st.just(90), "min_price_usd": st.just(40)},
)


@given(
    st.lists(st.tuples(tasks, st.lists(bids, min_size=1, max_size=4)), min_size=1, max_size=4),
    st.sampled_from([*SCORERS, hurried]),
    st.sampled_from(["first_price", "second_score"]),
    st.randoms(),
)
def test_each_auction_of_a_table_is_decided_as_its_own_document_is(write, auctions, scorer, payment, random):
    rows, expected = [], {}
    for index, (task, own) in enumerate(auctions):
        own = [{"freelancer_id": f"b{seat}", **bid} for seat, bid in enumerate(own)]
        name = f"lot {index}"
        expected[name] = {"task": name, **score({"task": task, "bids": own, "payment": payment}, scorer, 3)}
        for bid in own:
            lists = {"risk_flags": ";".join(bid["risk_flags"]), "history": json.dumps(bid["history"])}
            rows.append({"task": name, "payment": payment, **task, **bid, **lists})
    random.shuffle(rows)
    with write().open("w", newline="") as file:
        writer = csv.DictWriter(file, sorted({name for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    order = dict.fromkeys(row["task"] for row in rows)
    assert score(file.name, scorer, 3) == {"auctions": [expected[name] for name in order]}


def test_lowest_price_needs_only_the_prices(write):
    (auction,) = score(write("task,bidder,price_usd", "a,x,80", "a,y,60"), "lowest_price")["auctions"]
    assert (auction["winner"], auction["paid_usd"], auction["scores"]["y"]["total"]) == ("y", 60, -0.75)


def test_a_bid_under_the_lowest_valid_price_neither_wins_nor_sets_the_price(write):
    path = write(f"{PRICES},min_price_usd", "a,100,low,69.99,70", "a,,edge,70,", "a,,high,85,")
    (auction,) = score(path, "lowest_price", payment="second_score")["auctions"]
    assert (auction["winner"], auction["paid_usd"]) == ("edge", 85)
    assert auction["rejected"] == {"low": "the price is under the lowest valid price"}


@given(st.integers(10**10 + 1, 10**14), st.floats(0, 0.99), st.sampled_from([*SCORERS.keys() - {"agora"}, hurried]))
def test_one_cent_decides_the_award_and_the_payment_of_any_budget(write, budget, share, scorer):
    cents = round(budget * share)
    rows = [f"a,{budget / 100:.2f},b{more},{(cents + more) / 100:.2f},9,3,0.8,0.7,1" for more in (2, 0, 1)]
    path = write(f"{PRICES},deadline_days,eta_days,confidence,portfolio_score,capacity", *rows)
    for seed in range(2):
        (auction,) = score(path, scorer, seed, payment="second_score")["auctions"]
        assert [each["bidder"] for each in auction["ranking"]] == ["b0", "b1", "b2"]
        assert auction["paid_usd"] == (cents + 1) / 100
        assert auction["ranking"][1]["lost_on"] != "tie"


def test_second_score_on_a_vast_budget_is_the_formulas_price_to_the_cent(write):
    budget, header = 987_654_321_098, f"{PRICES},eta_days,confidence,portfolio_score"
    path = write(header, f"a,{budget},x,400000000000,4,0.8,0.7", "a,,y,500000000000.01,4,0.7,0.7")
    cents = 50_000_000_000_001 + math.floor(100 * budget * Fraction("0.1045") / Fraction("0.9"))
    assert score(path, payment="second_score")["auctions"][0]["paid_usd"] == cents / 100


def test_settings_come_from_columns_unless_they_are_overridden(write):
    header = f"{PRICES},eta_days,confidence,capacity,scorer,weights.price,payment"
    path = write(header, "a,100,x,10,1,0.5,1,Contract Net,2,second_score", "a,100,y,90,1,0.9,1,,,")
    (auction,) = score(path)["auctions"]
    assert (auction["scorer"], auction["winner"], auction["paid_usd"]) == ("contract_net", "x", 70)
    assert score(path, payment="first_price")["auctions"][0]["paid_usd"] == 10


@pytest.mark.parametrize(
    ("cell", "flags"), [("", 0), ("0", 0), ("None", 0), ("[]", 0), ("2.0", 2), ("a; b|A", 2), ("['a', 'b']", 2)]
)
def test_risk_flags_are_names_or_their_number(write, cell, flags):
    path = write(f"{PRICES},risk_flags", f'a,100,x,10,"{cell}"')
    assert score(path, lambda bids: bids.risk_flags)["auctions"][0]["scores"]["x"]["total"] == flags


@pytest.mark.parametrize(
    ("lines", "scorer", "complaint"),
    [
        ([PRICES, "a,9,x,1"], None, "no column eta_days, and the taskbounty scorer needs it"),
        ([f"{PRICES},eta_days", "a,9,x,1,1"], hurried, "no column confidence, and the hurried scorer needs it"),
        ([f"{PRICES},confidence", "a,9,x,1,1", "a,9,y,1,"], "agora", "row 3, column confidence: it is blank"),
        ([f"{PRICES},confidence", "a,9,x,1,1", "b,,y,1,1"], "agora", "row 3, column budget_usd: it is blank in all"),
        ([PRICES, "a,9,x,1", "b,8,x,1", "a,8,y,1"], "lowest_price", "row 4, column budget_usd: it differs from row 2"),
        ([PRICES, "a,9,x,1", "a,9,X,2"], "lowest_price", "row 3, column bidder: 'X' has bid on this task in row 2"),
        ([PRICES, "a,9,x,1", "Total,9,,1"], "lowest_price", "row 3, column bidder: it is blank"),
        (["task,bidder,price_usd,payment", "a,x,1,second_score"], "lowest_price", "no column budget_usd"),
        ([PRICES, "a,2e12,x,1"], "lowest_price", "from 0.01 to 1,000,000,000,000"),
        ([PRICES, "a,1,x,1e9"], "lowest_price", "task 'a': a price is too many times the budget"),
        ([f"{PRICES},min_price_usd,reserve_usd", "a,9,x,1,5,4"], "lowest_price", "task 'a': min_price_usd is over"),
        ([f"{PRICES},scorer", "a,9,x,1,agora", "b,9,x,1,market"], None, "row 3.*one value for the file"),
        ([f"{PRICES},scorer", "a,9,x,1,examples/my_scorer.py:in_a_hurry"], None, "unknown scorer"),
        ([f"{PRICES},history", "a,9,x,1,good"], "lowest_price", "row 2, column history.*JSON list"),
        ([f"{PRICES},risk_flags", "a,9,x,1,0.5"], "lowest_price", "row 2, column risk_flags"),
    ],
)
def test_a_bad_table_is_refused_with_the_place_and_the_cause(write, lines, scorer, complaint):
    with pytest.raises(InputError, match=complaint):
        score(write(*lines), scorer)


PIECES = [*',;"\n .-09', "", "1e12", "0.01", "0,0", "1e-9", "[{}]", "history", "seed", "weights.price", "reserve_usd"]


@given(
    st.lists(st.tuples(st.integers(0, 76), st.sampled_from(PIECES)), max_size=4),
    st.sampled_from([*SCORERS, hurried]),
    st.sampled_from(["first_price", "second_score"]),
)
def test_a_damaged_table_is_ranked_or_refused_and_never_crashes(write, edits, scorer, payment):
    cells = [line.split(",") for line in EXAMPLE.read_text().splitlines()]
    for place, piece in edits:
        cells[place // 11][place % 11] = piece
    with contextlib.suppress(InputError):
        json.dumps(score(write(*map(",".join, cells)), scorer, payment=payment), allow_nan=False)


def test_the_command_prints_what_the_function_returns(cli):
    auctions = json.loads(cli("score", EXAMPLE, "--json").out)["auctions"]
    assert auctions == score(EXAMPLE)["auctions"]
    same = json.loads(cli("score", EXAMPLE.with_suffix(".json"), "--json").out)
    assert auctions[0] == {"task": "Migrate the billing tables", **same}


def test_the_ranking_has_a_row_for_each_bid_and_names_stay_text(cli, write, tmp_path):
    path = write(f"{PRICES},reserve_usd,colour", "=1+1,100,over,95,90,red", "=1+1,,@x,80,,", "=1+1,,007,60.01,,")
    ran = cli("score", path, "--scorer", "lowest_price", "--out", tmp_path / "ranking.csv")
    assert ran.err == "Columns not used: colour\n"
    with (tmp_path / "ranking.csv").open(encoding="utf-8-sig") as file:
        assert [row[:-1] for row in csv.reader(file)] == [
            ["task", "rank", "bidder", "price_usd", "paid_usd", "price_score", "total_score", "lost_on"],
            ["'=1+1", "1", "'007", "60.01", "60.01", "-0.6001", "-0.6001", ""],
            ["'=1+1", "2", "'@x", "80.0", "", "-0.8", "-0.8", "price"],
            ["'=1+1", "", "over", "95.0", "", "", "", "rejected"],
        ]


def test_the_ranking_never_replaces_the_bids(cli, write):
    path = write(PRICES, "a,9,x,1")
    assert cli("score", path, "--scorer", "lowest_price", "--out", path).code == 2
    assert path.read_text().startswith(PRICES)


def test_many_auctions_fit_a_screen_and_one_can_be_picked(cli, write):
    rows = (f"lot {lot},1e12,[b]{lot % 2},999999999999.99" for lot in range(1001))
    command = ("score", write(PRICES, *rows), "--scorer", "lowest_price")
    out = cli(*command).out
    assert len(out.splitlines()) < 40
    assert "Awarded 1,001 of 1,001 tasks" in out and "$1,000,999,999,999,989.99 in all" in out
    assert cli(*command, "--task", "lot 777").out.startswith("Task: lot 777\nWinner: [b]1,")
    assert "did you mean 'lot 777'" in cli(*command, "--task", "lot777").err
