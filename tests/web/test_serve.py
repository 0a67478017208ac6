import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bidarena
from bidarena.envs.scenario import BUILT_IN
from bidarena.policies.llm.narrator import Narrator

pytest.importorskip("fastapi", reason="needs the web extra")
from servers import CRITERIA, TASK, client_of, post, rate


@pytest.fixture(scope="module")
def client():
    return client_of()


def bid_of(answer, name):
    return next(bid for bid in answer["bids"] if bid["freelancerId"] == name)


def test_the_demo_has_taskbountys_shape_and_figures(client):
    answer = client.post("/demo/run-ui?seed=42&rounds=2").json()
    assert list(answer) == ["task", "weights", "winner", "referee", "bids", "events", "scoreHistory"]
    assert set(answer["task"]) == {"id", "title", "budgetUsd", "acceptanceCriteria"}
    assert set(answer["winner"]) == {"freelancerId", "totalScore", "highlights"}
    assert set(answer["events"][0]) == {"run_id", "seq", "type", "ts", "round", "summary", "data"}
    assert set(answer["scoreHistory"][0]) == {"round", "freelancerId", "total", "price", "eta", "quality", "risk"}
    assert answer["weights"] == {"price": 0.9, "eta": 0.35, "quality": 1.2, "risk": 1.1}
    opening = [each["total"] for each in answer["scoreHistory"] if each["round"] == 0]
    assert opening == pytest.approx([-0.0455, -0.0574, -0.0784, -0.4134, -0.9119], abs=1e-4)
    assert [(bid["rank"], bid["isWinner"]) for bid in answer["bids"]] == [(rank, rank == 1) for rank in range(1, 6)]
    assert answer["winner"]["freelancerId"] == "premium" and len(answer["scoreHistory"]) == 15


def test_the_demo_repeats_whatever_was_posted_between(client):
    first = client.post("/demo/run-ui?seed=1").json()
    post(client)
    assert client.post("/demo/run-ui?seed=1").json() == first
    assert client.post("/demo/run-ui?seed=2").json()["bids"] != first["bids"]


def test_the_bids_answered_score_the_same_by_themselves(client):
    answer = post(client, weights={"price": 3, "risk": 0.2}, new_market=True)
    names = {"freelancer_id": "freelancerId", "price_usd": "priceUsd", "eta_days": "etaDays"}
    names |= {"confidence": "confidence", "portfolio_score": "portfolioScore", "risk_flags": "riskFlags"}
    bids = [{ours: bid[theirs] for ours, theirs in names.items()} for bid in answer["bids"]]
    scored = bidarena.score({"task": {"title": "T", "budget_usd": 250}, "weights": answer["weights"], "bids": bids})
    assert answer["weights"]["price"] == 3 and answer["winner"]["freelancerId"] != "premium"
    assert [bid["score"]["total"] for bid in answer["bids"]] == pytest.approx(
        [scored["scores"][bid["freelancer_id"]]["total"] for bid in bids]
    )


@pytest.mark.parametrize("scenario", BUILT_IN)
def test_tasks_posted_in_a_row_go_as_one_episode_does(scenario, tmp_path):
    game = bidarena.make_scenario(scenario)
    task = dict(game.listed_task(0) or {}) | {"title": TASK["title"], "acceptance_criteria": CRITERIA}
    task |= {"budget": 250, "high_risk": False}
    bidarena.play(game, "freelancer", seed=5, task_list=[task], tasks=8, ledger=tmp_path / "game.jsonl")
    expected = [json.loads(line) for line in (tmp_path / "game.jsonl").read_text().splitlines()][1:-1]
    client, bidders = client_of(game), dict.fromkeys(game.bidder_names, "freelancer")
    events = [event for _ in range(8) for event in post(client, seed=5, bidders=bidders)["events"]]
    assert [{"type": event["type"], **event["data"]} for event in events] == [
        {key: value for key, value in event.items() if key != "hash"} for event in expected
    ]
    assert "Task 8" in client.get("/").text


def test_bidders_are_told_that_a_task_is_the_last_only_if_the_client_says_so():
    def watch(view):
        told[view.task] = view.tasks_left
        return bidarena.Bid(view.budget)

    told, client = {}, client_of(bidarena.make_scenario("taskbounty", task_interval=30), policies=[watch])
    for left in (None, None, 2, 1, None):
        post(client, bidders={"premium": "watch", "slow_safe": "expert"}, tasks_left=left)
    assert list(told.values()) == [100_000, 99_999, 2, 1, 99_996]


def after_rating(client, *ratings, tasks=1, **fields):
    for task in range(tasks):
        answer = post(client, new_market=task == 0, **fields)
        for accepted in ratings:
            assert rate(client, answer, accepted).status_code == 200
    return post(client, **fields)


def test_a_rating_calibrates_the_next_claim_and_can_be_changed(client):
    unrated, accepted, rejected = (bid_of(after_rating(client, *each), "premium") for each in ([], [True], [False]))
    assert unrated["judgedConfidence"] == unrated["confidence"] == rejected["confidence"]
    assert (
        accepted["judgedConfidence"] > rejected["judgedConfidence"]
        and accepted["score"]["total"] > rejected["score"]["total"]
    )
    assert bid_of(after_rating(client, True, False, False), "premium") == rejected


def test_ratings_feed_agoras_own_calibration():
    client = client_of(bidarena.make_scenario("taskbounty", task_interval=30))
    pair = {"premium": "freelancer", "cheap_risky": "freelancer"}
    good, bad = (
        bid_of(after_rating(client, each, tasks=5, scorer="agora", bidders=pair), "premium") for each in (True, False)
    )
    assert good["score"]["confidence"] - bad["score"]["confidence"] == pytest.approx(0.7 * 0.25)


def test_only_the_latest_award_can_be_rated():
    client = client_of(bidarena.make_scenario("taskbounty", min_skill=1))
    old, new = post(client), post(client)
    assert new["winner"] is None and new["bids"] == [] and "No award" in client.get("/result").text
    for answer, words in ((old, "latest"), (new, "no award")):
        (fault,) = rate(client, answer, True).json()["detail"]
        assert fault["loc"] == ["body", "task_id"] and words in fault["msg"]


def test_the_same_task_in_a_new_market_is_another_task_to_rate(client):
    old, new = post(client, new_market=True), post(client, new_market=True)
    assert old["bids"] == new["bids"]
    assert (rate(client, old, False).status_code, rate(client, new, False).status_code) == (422, 200)


def test_an_earlier_task_is_read_as_it_was_answered():
    client, pair = client_of(), {"slow_safe": "expert", "cheap_risky": "expert"}
    answers = [post(client, **fields) for fields in ({}, {"bidders": pair}, {"bidders": pair}, {"scorer": "agora"})]
    rate(client, answers[-1], False)
    assert [client.get(f"/tasks/{number}").json() for number in (1, 2, 3, 4)] == answers
    assert {client.get(f"/tasks/{number}").status_code for number in (0, 5)} == {404}


def test_a_chosen_bidder_gets_the_task_at_the_posted_price_while_it_has_a_slot():
    client = client_of()
    for _ in range(2):
        answer = post(client, direct_to="slow_safe")
        assert (answer["winner"]["freelancerId"], answer["bids"]) == ("slow_safe", [])
        assert answer["winner"]["highlights"] == ["Chosen by the client", "Awarded at $175.00"]
    assert "The client sent the task straight to slow_safe" in client.get("/").text
    (fault,) = client.post("/run-ui", json=TASK | {"direct_to": "slow_safe"}).json()["detail"]
    assert fault["loc"] == ["body", "direct_to"] and "no free slot" in fault["msg"]


@pytest.mark.parametrize(
    ("bid", "fallback", "fields", "words"),
    [
        ((175, 0.8), "none", {}, ["80% met the 80% needed, and its price of $175.00 was within", "on the fast path"]),
        ((175, 0.799), "none", {}, ["79.9% was under the 80% needed, but", "with 1 more bidder asked"]),
        ((176, 0.9), "none", {}, ["but its price of $176.00 was over the ceiling of $175.00", "went to auction"]),
        ((175, 0.8), "none", {"high_risk": True}, ["high-risk, so auto routing gave way to an auction"]),
        ((0, 0), "none", {}, ["It declined.", "had 0 valid bids, and an auction needs 1", "has no fallback"]),
        ((0, 0), "default", {}, ["default fallback gives it to the default bidder: that was premium"]),
        ((0, 0), "round_robin", {}, ["round robin fallback gives it to the next free bidder in turn: that was"]),
    ],
)
def test_the_page_says_why_auto_chose_its_route_and_which_fallback_was_taken(bid, fallback, fields, words):
    def fixed(view):
        return bidarena.Bid(bid[0], confidence=bid[1]) if bid[0] else None

    client = client_of(bidarena.make_scenario("taskbounty", fallback=fallback), policies=[fixed])
    post(client, routing="auto", bidders={"premium": "fixed", "slow_safe": "fixed"}, **fields)
    page = client.get("/").text
    assert [each for each in words if each not in page] == []


def test_a_served_skill_has_no_more_tasks_than_its_reference_plans_for():
    client = client_of(game := bidarena.make_scenario("reputation", tasks=2))
    task = TASK | {"bidders": dict.fromkeys(game.bidder_names, "reference")}
    replies = [client.post("/run-ui", json=task) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 422] and "has had its 2 tasks" in replies[2].text


def test_a_bidder_keeps_its_record_and_skill_while_others_come_and_go():
    client = client_of(bidarena.make_scenario(kinds=1))

    def standings(*seats):
        answer = post(client, bidders={f"bidder_{seat}": "markup:margin=0.1" for seat in seats})
        return answer, answer["events"][0]["data"]["bidders"]

    first, before = standings(3, 4)
    standings(0, 1)
    _, after = standings(0, 1, 2, 3, 4)
    winner = int(first["winner"]["freelancerId"][-1])
    assert after["skill"][3:] == before["skill"] and after["track_record"][winner] != after["track_record"][2] == 0.75


def test_routing_the_high_risk_mark_and_rounds_take_effect(client):
    direct = post(client, routing="direct", new_market=True)
    assert direct["bids"] == [] and (direct["winner"]["freelancerId"], direct["winner"]["totalScore"]) == (
        "premium",
        None,
    )
    forced = post(client, routing="direct", high_risk=True, rounds=4, scorer="lowest_price", new_market=True)
    assert forced["winner"]["freelancerId"] == "cheap_risky" and forced["scoreHistory"][-1]["round"] == 4


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"title": " "}, ["title"]),
        ({"title": "\ud800"}, ["title"]),
        ({"acceptance_criteria": []}, ["acceptance_criteria"]),
        ({"acceptance_criteria": ["Fine", 3]}, ["acceptance_criteria", 1]),
        ({"budget_usd": 0}, ["budget_usd"]),
        ({"budget_usd": float("nan")}, ["budget_usd"]),
        ({"weights": {"price": -1}}, ["weights", "price"]),
        ({"weights": {"speed": 1}}, ["weights"]),
        ({"scorer": "contract_net", "weights": {"risk": 1}}, ["weights"]),
        ({"deadline_days": 3.14}, ["deadline_days"]),
        ({"tasks_left": 0}, ["tasks_left"]),
        ({"scorer": "rules.py:score"}, ["scorer"]),
        ({"rounds": 101}, ["rounds"]),
        ({"seed": -1}, ["seed"]),
        ({"routing": "any"}, ["routing"]),
        ({"direct_to": "nobody"}, ["direct_to"]),
        ({"direct_to": "premium", "high_risk": True}, ["direct_to"]),
        ({"direct_to": "premium", "routing": "auto"}, ["direct_to"]),
        ({"direct_to": "premium", "bidders": {"slow_safe": "expert", "fast_good": "expert"}}, ["direct_to"]),
        ({"bidders": {"premium": "expert"}}, ["bidders"]),
        ({"bidders": {"premium": "expert", "nobody": "expert"}}, ["bidders", "nobody"]),
        ({"bidders": {"premium": "expert", "slow_safe": "markup:margin=9"}}, ["bidders", "slow_safe"]),
        ({"use_llm": True, "model": "other"}, ["model"]),
        ({"budget": 250}, ["budget"]),
    ],
)
def test_bad_input_gets_a_422_that_names_the_field_and_changes_nothing(fields, place, client):
    before = client.get("/result").text
    body = json.dumps(TASK | {"new_market": True} | fields)
    reply = client.post("/run-ui", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422 and reply.json()["detail"][0]["loc"] == ["body", *place]
    assert client.get("/result").text == before


def test_a_bad_query_is_named(client):
    assert client.post("/demo/run-ui?rounds=-1").json()["detail"][0]["loc"] == ["query", "rounds"]


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.floats(0, 1e8)
    | st.text(max_size=3)
    | st.sampled_from(["auto", "agora"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["price", "premium", "slow_safe"]), inner)
    ),
    max_leaves=3,
)


@given(
    field=st.sampled_from([*TASK, "deadline_days", "weights", "scorer", "seed", "rounds", "routing", "bidders"]),
    value=VALUES,
)
def test_any_value_is_played_or_refused_by_name(client, field, value):
    reply = client.post("/run-ui", json=TASK | {field: value})
    assert reply.status_code == 200 or reply.json()["detail"][0]["loc"][1] == field
    assert client.get("/result").status_code == 200


def test_a_policy_is_a_path_only_if_it_was_named_at_start_up(client, tmp_path):
    bot, ran = tmp_path / "bot.py", tmp_path / "ran"
    bot.write_text(f"import bidarena\nopen({str(ran)!r}, 'w').close()\ndef bid(view):\n    return bidarena.Bid(7)\n")
    for name in (
        f"{bot}:bid",
        str(tmp_path),
        "llm",
        f"llm:function={bot}:bid",
        f"expert,{bot}:bid",
        f"markup:{bot}:bid",
    ):
        reply = client.post("/run-ui", json=TASK | {"bidders": {"premium": name, "slow_safe": "expert"}})
        assert reply.json()["detail"][0]["loc"] == ["body", "bidders", "premium"] and not ran.exists()
    answer = post(client_of(policies=[f"{bot}:bid"]), bidders={"premium": f"{bot}:bid", "slow_safe": "expert"})
    assert bid_of(answer, "premium")["priceUsd"] == 7


def test_a_policy_that_fails_leaves_the_market_as_it_was():
    def broken(view):
        return bidarena.Bid(100 / (1 - view.round))

    client, twin = client_of(policies=[broken]), client_of()
    assert post(client) == post(twin)
    reply = client.post("/run-ui", json=TASK | {"bidders": {"steady_mid": "broken", "slow_safe": "expert"}})
    assert reply.status_code == 502 and "broken" in reply.json()["detail"]
    assert post(client) == post(twin)


def test_a_model_rewords_and_decides_nothing(client):
    def poet(prompt):
        return json.dumps({"text": "<i>Pick me</i>"})

    voiced = client_of(narrators=[Narrator(poet)])
    plain, spoken = post(client, use_llm=True, new_market=True), post(voiced, use_llm=True, model="poet")
    assert (plain["referee"]["source"], spoken["referee"]["source"]) == ("template", "model")
    assert spoken["bids"][0]["notes"] == "<i>Pick me</i>" and spoken["scoreHistory"] == plain["scoreHistory"]
    assert "&lt;i&gt;Pick me" in voiced.get("/result").text
    assert post(voiced)["referee"]["source"] == "template"
    assert voiced.post("/run-ui", json=TASK | {"use_llm": True, "model": "other"}).status_code == 422


def test_a_narrator_that_hangs_holds_up_only_the_request_that_waits_for_its_words():
    def silent(prompt):
        called.set()
        assert released.wait(60)
        return json.dumps({"text": "At last"})

    called, released = threading.Event(), threading.Event()
    client = client_of(narrators=[Narrator(silent)])
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(post, client, use_llm=True)
        assert called.wait(60)
        assert "has written 0 of 16 lines" in client.get("/").text
        hasty = client.post("/run-ui?wait=false", json=TASK | {"use_llm": True}).json()
        assert hasty["referee"]["source"] == "template" and rate(client, hasty, True).status_code == 200
        assert not waiting.done()
        released.set()
        assert waiting.result()["referee"]["summary"] == "At last"


def test_templates_stand_in_for_a_narrator_that_is_silent_past_its_timeout():
    released = threading.Event()
    client = client_of(narrators=[Narrator(lambda prompt: str(released.wait(60)), timeout=0.05)])
    assert post(client, use_llm=True)["referee"]["source"] == "stand_in"
    assert "did not answer in time" in client.get("/").text
    released.set()


def test_tasks_posted_at_once_take_turns():
    client = client_of()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: post(client), range(12)))
    assert sorted(answer["events"][0]["data"]["task"] for answer in answers) == list(range(12))


def test_an_oversized_request_is_refused_with_or_without_its_length(client):
    body = json.dumps(TASK | {"title": "x" * 300_000}).encode()
    for content in (body, iter([body[:200_000], body[200_000:]])):
        assert client.post("/run-ui", content=content, headers={"Content-Type": "application/json"}).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "Listed.example"}, 200),
        ({"Host": "other.example:8000", "Origin": "http://other.example:8000"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_sites_and_names_are_refused(headers, status):
    assert client_of(hosts=["listed.example"]).post("/run-ui", json=TASK, headers=headers).status_code == status


def test_the_docs_list_every_route_and_field(client):
    api, docs = client.get("/openapi.json").json(), client.get("/docs").text
    assert set(api["paths"]) == {"/run-ui", "/tasks/{number}", "/demo/run-ui", "/rate"}
    assert all(
        f"<code>{name}</code>" in docs
        for shape in api["components"]["schemas"].values()
        for name in shape["properties"]
    )


def test_a_busy_port_is_one_line(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = cli("serve", "--port", taken.getsockname()[1])
    assert ran.code == 2 and "cannot listen on 127.0.0.1" in ran.err
