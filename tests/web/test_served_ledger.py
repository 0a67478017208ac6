"""A served market with a ledger: after any stop it goes on as an unbroken twin does."""

import contextlib
import json
import threading

import pytest
from ledgers import events_in, forge

import bidarena
from bidarena.envs.ledger import read_stories, verify_ledger
from bidarena.envs.ledger.served.keeping import KeptMarket
from bidarena.envs.ledger.served.market import Market

pytest.importorskip("fastapi", reason="needs the web extra")
import httpx
from servers import CRITERIA, TASK, client_of, post, rate, serving

PAIR = {"slow_safe": "champion", "cheap_risky": "expert"}
VARIED = [
    {"seed": 3},
    {"weights": {"price": 2}, "routing": "auto"},
    {"bidders": PAIR, "rounds": 1},
    {"bidders": PAIR, "direct_to": "cheap_risky"},
    {"scorer": "agora", "deadline_days": 0.1},
    {"new_market": True, "seed": 9},
    {"tasks_left": 2},
    {"high_risk": True, "seed": 1},
]


def play(client, first=0, last=8):
    """Posts varied tasks, and rates some of them twice."""
    for number in range(first, last):
        answer = post(client, title=f"Job {number}", **VARIED[number % len(VARIED)])
        for accepted in [[], [False], [False, True]][number % 3] if answer["winner"] else []:
            assert rate(client, answer, accepted).status_code == 200


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with client_of(ledger=(path := tmp_path_factory.mktemp("served") / "market.jsonl")) as client:
        play(client)
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "market.jsonl"


def test_a_restart_after_every_task_changes_neither_the_file_nor_the_page(unbroken, path):
    page = None
    for number in range(len(VARIED)):
        with client_of(ledger=path) as client:
            assert page in (None, client.get("/").text)
            play(client, number, number + 1)
            page = client.get("/").text
    assert path.read_bytes() == unbroken.read_bytes() and "is kept in <code>market.jsonl" in page


def test_a_killed_server_has_all_that_it_answered_and_goes_on_as_its_twin_does(path, tmp_path):
    answers = []
    for delay in (0, 0.004, 0.011):
        with serving("--ledger", path) as server, contextlib.suppress(httpx.TransportError):
            while (reply := server.client.get(f"/tasks/{len(answers) + 1}")).is_success:
                answers.append(reply.json())  # committed, and never answered
            answers.append(post(server.client, title=f"Job {len(answers)}"))
            threading.Timer(delay, server.process.kill).start()
            while True:
                answers.append(post(server.client, title=f"Job {len(answers)}"))
    with client_of(ledger=path) as client, client_of(ledger=tmp_path / "twin") as twin:
        kept = client.app.state.shared.kept.market.tasks
        expected = [post(twin, title=f"Job {number}") for number in range(kept)]
        assert kept - len(answers) in (0, 1) and answers == expected[: len(answers)]
        assert post(client) == post(twin)
    assert path.read_bytes() == (tmp_path / "twin").read_bytes()


def test_a_file_cut_off_anywhere_keeps_its_whole_commits_and_no_more(unbroken, path):
    whole, market, ends, commits = unbroken.read_bytes(), Market.new(bidarena.make_scenario("taskbounty"), 42), [0], [0]
    for line in whole.splitlines(keepends=True):
        ends.append(ends[-1] + len(line))
        commits += [ends[-1]] * (json.loads(line)["type"] in ("accounts", "client_rating"))
    for cut in sorted({*ends[::7], *(max(end - short, 9) for end in commits for short in (0, 1, 2, 90))}):
        path.write_bytes(whole[:cut])
        KeptMarket(market, path).close()
        assert path.read_bytes() == whole[: max(end for end in commits if end <= cut + 1)]


def test_a_task_whose_last_line_is_torn_is_played_again_to_the_same_bytes(unbroken, path):
    with client_of(ledger=path) as client:
        play(client, 0, 7)
    path.write_bytes(path.read_bytes()[:-500])
    assert "serve it again" in verify_ledger(path).difference and len(read_stories(path)[-1].tasks) == 2
    with client_of(ledger=path) as client:
        play(client, 6)
    assert path.read_bytes() == unbroken.read_bytes()


def test_replay_verify_and_report_read_the_file_while_it_is_served(unbroken, cli, tmp_path):
    with client_of(ledger=unbroken):
        replayed, verified = cli("replay", unbroken), cli("verify", unbroken)
        assert cli("report", unbroken, "--out", tmp_path / "page.html").code == replayed.code == verified.code == 0
    page, lines = (tmp_path / "page.html").read_text(), len(events_in(unbroken))
    assert all(f"Job {number}" in shown for number in range(len(VARIED)) for shown in (replayed.out, page))
    assert "cheap_risky is the client's choice" in replayed.out and "the client rejects" in replayed.out
    assert "The client rejected this work" in page and "unfinished" not in replayed.out
    assert f"all {lines} lines" in verified.out


def test_a_report_counts_each_bidders_profit_once_however_the_rules_change(path, tmp_path):
    with client_of(ledger=path) as client:
        for scorer in ("taskbounty", "market"):
            assert post(client, scorer=scorer, direct_to="cheap_risky")
    profit = sum(event["profit"] for event in events_in(path) if event["type"] == "payout")
    assert [story.end.bidders[4].profit for story in read_stories(path)][-1] == profit > 0
    assert f", ${profit / 100:.2f}, and leads" in bidarena.report(path, tmp_path / "page.html").read_text()


@pytest.mark.parametrize("scenario", ["agora", "uncertain_market"])
def test_the_accounts_are_those_of_an_episode_of_the_same_tasks(scenario, path):
    task = {"title": TASK["title"], "acceptance_criteria": CRITERIA, "budget": 250, "high_risk": False}
    story = bidarena.play(scenario, "expert", seed=5, task_list=[task], tasks=6)
    for left in range(6, 0, -1):
        with client_of(scenario, ledger=path, seed=5) as client:
            post(client, tasks_left=left, bidders=dict.fromkeys(story.names, "expert"))
    assert read_stories(path)[-1].end == story.end and verify_ledger(path).ok


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("request", lambda event: event["body"].update(budget_usd=300)),
        ("request", lambda event: event["body"].update(scorer="rules.py:score")),
        ("request", lambda event: event.update(trust=0.5)),
        ("accounts", lambda event: event["carried"]["accounts"].update(jobs=[9] * 5)),
        ("client_rating", lambda event: event.update(accepted=True)),
    ],
)
def test_verify_finds_a_forged_request_state_or_rating(kind, change, unbroken, path):
    events = events_in(unbroken)
    change(events[at := [event["type"] for event in events].index(kind)])
    forge(path, events)
    assert verify_ledger(path).line in (at, at + 1)  # a task's line comes before its request


@pytest.mark.parametrize(
    "change",
    [
        lambda event: event["carried"]["records"].update(slots=[30_000] * 5),  # the engine would write out of bounds
        lambda event: event["carried"]["records"].update(losses=[1e308] * 5),
        lambda event: event["carried"]["records"].update(portfolio=None),
        lambda event: event["carried"]["records"].update(portfolio=[1e308] * 5),
        lambda event: event["carried"]["last_award"].update(winner=[99]),
        lambda event: event.update(ratings="many"),
    ],
)
def test_a_restart_refuses_a_forged_state_that_it_could_not_play_on(change, unbroken, path):
    events = events_in(unbroken)
    change(next(event for event in reversed(events) if event["type"] == "accounts"))
    with pytest.raises(bidarena.InputError, match=r"line \d+"):
        client_of(ledger=forge(path, events))


def test_a_forged_earlier_task_is_named_when_it_is_asked_for(unbroken, path):
    events = events_in(unbroken)
    [event for event in events if event["type"] == "accounts"][-2].update(bidders=True)
    with client_of(ledger=forge(path, events)) as client:
        for reply in map(client.get, ["/", "/result", "/tasks/2"]):
            assert reply.status_code == 502 and "`bidarena verify` names the line" in reply.text


def test_a_note_that_utf8_cannot_hold_does_not_lose_the_answer(path):
    def broken(view):
        return bidarena.Bid(view.reserve / 2, note="half \ud800")

    with client_of(policies=[broken], ledger=path) as client:
        assert "half ?" in json.dumps(post(client, bidders=PAIR | {"slow_safe": "broken"}))


def test_a_users_scorer_and_bidder_are_kept_too(path):
    def cheapest(bids):
        return -bids.price / bids.budget

    def terse(view):
        return bidarena.Bid(100, note="Mine")

    with client_of(bidarena.make_scenario(scorer=cheapest), [terse], ledger=path) as client:
        for scorer in ("agora", None):
            post(client, scorer=scorer, bidders={"bidder_1": "terse", "bidder_3": "expert", "bidder_4": "terse"})
    assert verify_ledger(path, cheapest).ok


def test_a_hook_is_called_once_for_each_job_and_never_by_a_restart_or_by_verify(path):
    def build(job):
        built.append(job.title)
        return bidarena.Delivery("Here it is", days=1, passed=True)

    built = []
    for title in ("First", "Second"):
        with client_of(bidarena.make_scenario("taskbounty", work=build), ledger=path) as client:
            post(client, title=title)
    assert verify_ledger(path).ok and built == ["First", "Second"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--scenario", "agora"], "its name is 'taskbounty', not 'agora'"),
        (["--set", "late_fee=0.2"], "its late_fee is 0.1, not 0.2"),
        (["--seed", "7"], "its seed is 42, not 7"),
    ],
)
def test_other_settings_are_refused_by_name_and_even_a_torn_line_stays(options, words, unbroken, path, cli):
    path.write_bytes(before := unbroken.read_bytes()[:-40])
    ran = cli("serve", "--ledger", path, "--port", 0, *options)
    assert (ran.code, ran.err.count("\n"), path.read_bytes()) == (2, 1, before) and words in ran.err


def test_a_second_server_a_damaged_ledger_and_another_kind_of_file_are_refused_and_lose_nothing(unbroken, path, cli):
    def refusal(ledger):
        before, ran = ledger.read_bytes(), cli("serve", "--ledger", ledger, "--port", 0)
        assert (ran.code, ledger.read_bytes()) == (2, before)
        return ran.err

    with client_of(ledger=unbroken):
        assert "is being written by another run" in refusal(unbroken)
    bidarena.play("taskbounty", ledger=path)
    assert "the ledger of a game" in refusal(path)
    path.write_bytes(unbroken.read_bytes().replace(b"Job 0", b"Job 9", 1))
    assert "line 2: its hash does not match" in refusal(path)
    path.write_text("My notes")
    assert "is not a ledger" in refusal(path)


def test_a_full_disk_refuses_the_task_or_rating_and_the_market_goes_on_once_there_is_room(unbroken, path):
    resource = pytest.importorskip("resource")
    with serving("--ledger", path) as server:
        play(server.client, 0, 1)
        before, page, latest = path.read_bytes(), server.client.get("/").text, server.client.get("/tasks/1").json()
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (len(before) + 50, limits[1]))
        for reply in (server.client.post("/run-ui", json=TASK), rate(server.client, latest, False)):
            assert reply.status_code == 507 and f"cannot write {path}" in reply.json()["detail"]
        assert (path.read_bytes(), server.client.get("/").text) == (before, page)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        play(server.client, 1)
    assert path.read_bytes() == unbroken.read_bytes()


def test_nothing_is_answered_as_kept_while_the_ledger_is_gone(path):
    with client_of(ledger=path) as client:
        moved = path.rename(path.with_name("moved"))
        assert client.post("/run-ui", json=TASK).status_code == 507
        moved.rename(path)
        assert post(client)["events"][0]["data"]["task"] == 0
