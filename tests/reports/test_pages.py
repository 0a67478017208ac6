"""What `report` writes for a ledger, read as HTML. test_browser.py looks at it in a browser."""

import base64
import json
import re
import zlib
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ledgers import events_in, forge, moody

import bidarena
from bidarena.envs.scenario import BUILT_IN
from bidarena.reports.pages import ledger as ledger_module
from bidarena.reports.pages.templating import money, points


def markup(path):
    """The page without its scripts and styles, and with every task unpacked."""
    html = re.sub(r"<(script|style)>.*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return re.sub(
        r'data-packed="(.*?)">', lambda found: ">" + zlib.decompress(base64.b64decode(found[1])).decode(), html
    )


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def charts_in(html):
    return {title: json.loads(spec) for title, spec in re.findall(r"data-title=\"(.*?)\" data-chart='(.*?)'", html)}


def marks(chart, kind):
    return [mark["options"] for mark in chart["marks"] if mark["kind"] == kind]


def tasks_in(html):
    return html.split('<details class="task"')[1:]


def reported(folder, *arguments, **options):
    story = bidarena.play(*arguments, ledger=folder / "game.jsonl", **options)
    return story, markup(bidarena.report(folder / "game.jsonl", folder / "page.html"))


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_each_task_shows_its_winner_terms_reasons_and_payout(scenario, tmp_path):
    story, html = reported(tmp_path, scenario, seed=3)
    assert (tmp_path / "page.html").stat().st_size < 1_500_000
    for task, shown in zip(story.tasks, map(text_of, tasks_in(html)), strict=True):
        bidding, delivery = shown.split("Delivery what happened")
        if task.award.terms and not task.award.fallback:
            assert f"Winner {story.names[task.award.seat]}" in bidding and "self-reported" in bidding
            assert f"The highest-ranked valid bid under the {story.episode.scorer.name} scorer" in bidding
        for score in task.ranking:
            assert " ".join(f"{name} {points(term, 3)}" for name, term in score.terms.items()) in bidding
        assert all(lost.why in bidding for lost in task.cancellations.values())
        assert all(f"Paid{money(job.payout.paid)}" in delivery for job in task.jobs)
        assert ("Dispute." in delivery) == any(job.dispute for job in task.jobs)
        assert ("Reassigned" in delivery) == (len(task.jobs) == 2)


def test_routing_fallbacks_teams_and_absences_are_told(tmp_path):
    story, html = reported(tmp_path, "agora", [moody, "expert"], tasks=40, bidders=3, rounds=1)
    for words in ("on the fast path", "went to auction", "sealed bids", "high-risk", "A parallel team", "declined"):
        assert words in html
    assert "had its bid rejected" in html and "gave no valid reply: timeout" in html and "naïve ✓" in html
    assert any(task.award.fallback for task in story.tasks)
    for task, shown in zip(story.tasks, tasks_in(html), strict=True):
        assert ("an auction needs 2" in shown) == bool(task.award.fallback or task.award.seat is None)
        assert not (task.award.fallback and "highest-ranked" in shown)


def test_a_late_job_shows_the_eta_that_it_was_judged_by_and_where_that_came_from(tmp_path):
    sources = set()
    for scenario, routing in ("taskbounty", "auction"), ("market", "auction"), ("market", "direct"):
        (folder := tmp_path / f"{scenario}_{routing}").mkdir()
        story, html = reported(folder, scenario, seed=1, tasks=20, routing=routing)
        for task, shown in zip(story.tasks, map(text_of, tasks_in(html)), strict=True):
            late = [job for job in task.jobs if job.delivery.late_days]
            assert shown.count("past its ETA") == len(late)
            for job in late:
                done, bid = job.delivery, task.bids.get(job.seat)
                source = "the market set" if not bid else "it bid" if bid.eta_days == done.eta_days else "it agreed"
                assert (
                    f"{done.days - done.eta_days:.1f} days past its ETA of {done.eta_days:.1f} days, which {source}"
                    in shown
                )
                assert f"The late fee is {money(job.payout.late_fee)}." in shown
                sources.add(source)
    assert len(sources) == 3


def test_a_ledger_opens_with_who_earned_most_and_claims_no_more(tmp_path):
    story, html = reported(tmp_path, policies=["expert", "sniper"], bidders=2, profiles=[{"name": "a"}, {"name": "b"}])
    first, second = sorted(story.end.bidders, key=lambda each: -each.profit)
    names = ["a (expert)", "b (sniper)"]
    lead = f"{money(first.profit)}, and leads {names[second.seat]} by {money(first.profit - second.profit)}."
    assert f"{names[first.seat]} earned the most, {lead} A ledger does not show whether a lead is real" in text_of(html)
    for each in story.end.bidders:
        each.profit = 100
    assert "the most over 2 episodes, $2.00, and ties with b (sniper)." in ledger_module.who_earned_most([story] * 2)[0]
    first.profit, second.profit = 0, -100
    assert ledger_module.who_earned_most([story])[0].startswith(
        f"No bidder made a profit: {names[first.seat]} did best"
    )
    story.end, story.tasks = None, []
    assert ledger_module.who_earned_most([story]) == ["No bidder earned or lost anything so far."]


def real_game(words):
    """A task with talk, a mediator, real work and a referee, each of whom says `words`. Its redo passes."""
    return {
        "policies": lambda view: bidarena.Bid(view.budget / 2, eta_days=2, message=f"bid {view.round} {words}"),
        "mediator": lambda bid: bidarena.Counteroffer(bid.price - 1, message=f"lower {words}"),
        "work": lambda job: "x" * 20_001 if job.redo else bidarena.Delivery(f"def f():\n\t{words}", 10, 3.5),
        "referee": lambda job: job.redo or bidarena.Verdict((True, False), f"wrong {words}"),
        "task_list": [{"title": "Add", "acceptance_criteria": ["Runs", "Adds"], "budget": 100}],
        **{"talk": True, "tasks": 1, "bidders": 2, "rounds": 1},
    }


def test_messages_and_real_work_are_shown_as_text(tmp_path):
    _, html = reported(tmp_path, **real_game("<b id=x>\x1b\u202e"))
    text, words = text_of(html), "<b id=x>\\x1b\\u202e"
    assert f"From the mediator: lower {words}To the mediator: bid 1 {words}" in text and f"bid 0 {words}" in text
    first, redo = text.split("The work Cost")[1].split("The redo Cost")
    assert all(part in first for part in ("$10.00", "Time3.5 days", "1 of 2 met", f"feedback wrong {words}"))
    assert all(
        part in redo for part in ("simulated Timesimulated", "2 of 2 met", "the first 20,000 of 20,001 characters")
    )
    assert "def f():\n    &lt;b id=x&gt;" in html and "<b id=x>" not in html and "in simulation" not in html


@pytest.mark.parametrize(
    ("hook", "verdict"),
    [
        ({"work": lambda job: bidarena.Delivery(passed=True)}, "passedas the work reported"),
        ({"work": lambda job: bidarena.Delivery(cost=1)}, "simulated"),
        ({"referee": lambda job: True}, "1 of 1 metby the referee"),
    ],
)
def test_real_work_says_who_judged_it(hook, verdict, tmp_path):
    assert f"Timesimulated Verdict{verdict}" in text_of(reported(tmp_path, tasks=1, criteria=1, **hook)[1])


def test_charts_hold_the_ledgers_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger_module, "MAX_POINTS", 4)
    story, html = reported(tmp_path, tasks=11, seed=2)
    drawn, accounts = charts_in(html), story.end.bidders[::-1]
    assert [line["y"][-1] for line in marks(drawn["Profit."], "line")] == [each.profit / 100 for each in accounts]
    assert [line["y"][-1] for line in marks(drawn["Reputation."], "line")] == [each.track_record for each in accounts]
    assert marks(drawn["Profit."], "line")[0]["x"] == [0, 3, 6, 9, 11]
    last, leader = story.tasks[-1], marks(drawn["Scores by round."], "line")[-1]
    totals = [score.total / 1e12 for each in last.rounds for score in each.scores if score.seat == last.award.seat]
    assert leader["y"] == pytest.approx(totals, abs=1e-4)


def test_a_crowd_keeps_every_bid_and_draws_the_best(tmp_path):
    story, html = reported(tmp_path, bidders=40, tasks=4)
    assert html.count('<summary class="bid">') == sum(len(task.ranking) for task in story.tasks)
    richest = max(story.end.bidders, key=lambda each: each.profit)
    names = [key["name"] for key in charts_in(html)["Profit."]["legend"]]
    assert len(names) == 16 and names[0] == story.names[richest.seat]


def test_a_ledger_cut_at_any_line_is_shown_as_far_as_it_goes(tmp_path):
    bidarena.play("agora", tasks=2, rounds=1, bidders=3, ledger=tmp_path / "whole.jsonl")
    lines = (tmp_path / "whole.jsonl").read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines)):
        (tmp_path / "cut.jsonl").write_bytes(b"".join(lines[:kept]))
        html = markup(bidarena.report(tmp_path / "cut.jsonl", tmp_path / "page.html"))
        assert "stops before the end" in html
        assert len(tasks_in(html)) == sum(line.startswith(b'{"type":"task"') for line in lines[:kept])


def test_every_episode_of_a_ledger_is_shown(tmp_path):
    env = bidarena.LedgerWrapper(bidarena.parallel_env(tasks=2), tmp_path / "many.jsonl")
    for seed in (7, 8, 9):
        env.reset(seed=seed)
        while env.agents:
            env.step({agent: [0] * 5 for agent in env.agents})
    env.close()
    html = markup(bidarena.report(tmp_path / "many.jsonl", tmp_path / "page.html"))
    assert re.findall(r"seed (\d), episode", html) == ["7", "8", "9"] and len(tasks_in(html)) == 6


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    path = tmp_path_factory.mktemp("game") / "game.jsonl"
    bidarena.play(tasks=4, ledger=path)
    return path


@settings(max_examples=60)
@given(data=st.data())
def test_a_forged_ledger_gives_a_page_or_a_named_error(game, data):
    events = events_in(game)
    event = data.draw(st.sampled_from(events))
    if data.draw(st.booleans()):
        events.remove(event)
    else:
        event[data.draw(st.sampled_from(list(event)))] = data.draw(
            st.sampled_from([0, 4, 99, 2**62, None, "<b id=x>", []])
        )
    try:
        page = bidarena.report(forge(game.with_name("forged.jsonl"), events), game.with_name("forged.html"))
    except bidarena.InputError as error:
        assert "forged.jsonl" in str(error) or "--tasks" in str(error)
    else:
        assert "<b id=x>" not in markup(page)


def test_the_same_ledger_gives_the_same_page_which_may_be_replaced(game, tmp_path, cli):
    out = tmp_path / "page.html"
    first = bidarena.report(game, out).read_bytes()
    ran = cli("report", game, "--out", out, "--json")
    assert json.loads(ran.out) == {"out": str(out), "bytes": len(first)} and out.read_bytes() == first


def test_no_other_file_is_replaced(game, tmp_path, cli):
    (mine := tmp_path / "mine.html").write_text("<!doctype html>\n<p>Mine</p>")
    for out in (mine, game, tmp_path):
        before = out.is_file() and out.read_bytes()
        ran = cli("report", game, "--out", out)
        assert ran.code == 2 and "not a page that bidarena wrote" in ran.err
        assert before == (out.is_file() and out.read_bytes())


def test_a_ledger_past_the_limit_is_refused_with_a_range_that_fits(game, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(ledger_module, "MAX_SHOWN", 12)
    out = tmp_path / "page.html"
    assert "--tasks 1-2" in cli("report", game, "--out", out).err and not out.exists()
    assert cli("report", game, "--out", out, "--tasks", "3-4").code == 0
    assert re.findall(r"<b>Task (\d)</b>", markup(out)) == ["3", "4"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.jsonl"], "missing.jsonl"),
        (["."], "holds no results"),
        (["GAME", "GAME"], "holds no training run"),
        (["GAME", "--tasks", "all"], "FIRST-LAST"),
        (["GAME", "--tasks", "3-2"], "the last task = 2"),
        (["GAME", "--tasks", "9"], "no task 9"),
        ([".", "--tasks", "1"], "for one ledger"),
        (["GAME", "--out", "nowhere/page.html"], "make the folder"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(arguments, words, game, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli("report", *(game if each == "GAME" else each for each in arguments))
    assert ran.code == 2 and words in ran.err and not list(tmp_path.iterdir())
