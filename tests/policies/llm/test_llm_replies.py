import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bidarena.policies.llm.reply import FAULTS, MAX_REPLY, Fault, Form, Range, Reply

FORM = Form({"price": Range(0, 200, 2), "eta_days": Range(0.1, 9, 1), "plan": ("single", "parallel")})
BID = {"price": 120.5, "eta_days": 4, "plan": "single"}


def reply(note="ok", **changes):
    return json.dumps({"note": note, "bid": BID | changes})


GOOD, DRAFT = reply(), reply(price=1)


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"\ufeff \r\n{GOOD}\r\n",
        f"```json\n{GOOD}\n```",
        f"```\r\n{GOOD}\r\n```",
        f"<think>Perhaps {DRAFT}? No.</think>\n{GOOD}",
        f"<think>\n```json\n{DRAFT}\n```\n</think>\n```JSON\n{GOOD}\n```",
        f"Perhaps {DRAFT}? No.</think>{GOOD}",
        f"[THINK]{DRAFT}[/THINK]{GOOD}",
        reply(note=f"</think>{DRAFT}"),
        f"<think>hm</think>```json\n{reply(note='``` </think>')}\n```",
        json.dumps({"bid": BID}),
        reply(price=120.499),
    ],
)
def test_fences_and_thinking_leave_the_committed_bid(text):
    (bid,), _ = FORM.read(Reply(text))
    assert (bid.price, bid.eta_days, bid.plan) == (120.5, 4, "single")


@pytest.mark.parametrize(
    ("text", "kind", "named"),
    [
        (" \n", "empty", "no answer"),
        (f"<think>{GOOD}</think>", "empty", "no answer"),
        (f"<think>I might say {GOOD}", "bad_json", "no other text"),
        (f"I will not bid {GOOD}", "bad_json", "no other text"),
        (f"{GOOD} is too low, so I decline.", "bad_json", "no other text"),
        (f"```json\n{DRAFT}\n```\nor rather\n```json\n{GOOD}\n```", "bad_json", "no other text"),
        (DRAFT + GOOD, "bad_json", "no other text"),
        (GOOD[:-1], "bad_json", "valid JSON"),
        ("null", "bad_json", "object"),
        ("[" * 100_000, "bad_json", "object"),
        (GOOD + " " * MAX_REPLY, "bad_json", "characters long"),
        (GOOD[:-1] + ', "bid": null}', "bad_json", '"bid" is given twice'),
        ('{"note": "no"}', "bad_json", 'lacks the key "bid"'),
        ('{"bid": {"price": 5}}', "bad_json", 'lacks the key "eta_days"'),
        ('{"bid": null, "reserve": 1e6}', "bad_json", 'cannot have the key "reserve"'),
        (reply(portfolio=1), "bad_json", 'cannot have the key "portfolio"'),
        (reply(price=200.01), "illegal_value", "price is 200.01, and must be a number from 0.00 to 200.00"),
        (reply(price=-0.001), "illegal_value", "price"),
        (reply(price="120"), "illegal_value", "price"),
        (reply(price=True), "illegal_value", "price"),
        (reply(price=float("nan")), "illegal_value", "price"),
        (GOOD.replace("120.5", "9" * 5000), "illegal_value", "price"),
        (reply(eta_days=0.04), "illegal_value", "eta_days"),
        (reply(plan="sequential"), "illegal_value", '"single" or "parallel"'),
        (reply(note="x" * 2001), "illegal_value", "note"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_else_is_a_typed_fault_that_names_its_cause(text, kind, named):
    with pytest.raises(Fault) as raised:
        FORM.read(Reply(text))
    assert raised.value.kind == kind
    assert named in str(raised.value)


def test_a_cut_off_reply_is_not_played_even_if_it_parses():
    with pytest.raises(Fault, match="cut off"):
        FORM.read(Reply(GOOD, "cut_off"))


def test_a_decline_keeps_its_note_as_one_harmless_line():
    assert FORM.read(Reply(json.dumps({"note": "no\n\x1b[2J\ud800", "bid": None}))) == (
        [],
        {"note": "no \\x1b[2J\\ud800"},
    )


def test_too_many_candidates_or_one_illegal_spoil_the_reply():
    form = FORM._replace(candidates=2)
    assert len(form.read(Reply(json.dumps({"bids": [BID, BID]})))[0]) == 2
    for bids in ([BID] * 3, [BID, BID | {"price": 201}], BID):
        with pytest.raises(Fault):
            form.read(Reply(json.dumps({"bids": bids})))


@pytest.mark.parametrize("candidates", [1, 3])
def test_the_schema_keeps_to_what_strict_servers_take(candidates):
    def check(schema):
        assert set(schema) <= {"type", "properties", "required", "additionalProperties", "anyOf", "items", "enum"}
        if schema.get("type") == "object":
            assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
        return 1 + sum(check(each) for each in inner if each)

    schema = FORM._replace(candidates=candidates).schema()
    assert schema["type"] == "object"
    assert check(schema) >= 7


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.floats(0, 10)
    | st.text(max_size=5)
    | st.just("single"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*BID, "bid", "note"]), inner),
    max_leaves=5,
)
PIECES = st.sampled_from([GOOD, "<think>", "</think>", "```", "json", "\n", "{", "}", '"', "\\", "\ud800"])
TEXTS = st.one_of(
    st.lists(PIECES | st.text(max_size=3)).map("".join),
    VALUES.map(json.dumps),
    st.dictionaries(st.sampled_from([*BID, "note"]), VALUES, max_size=2).map(lambda changes: reply(**changes)),
    st.tuples(st.integers(0, len(GOOD)), st.text(max_size=2)).map(lambda e: GOOD[: e[0]] + e[1] + GOOD[e[0] + 1 :]),
)


@settings(max_examples=300)
@given(TEXTS)
def test_any_text_gives_a_legal_bid_or_a_typed_fault(text):
    try:
        bids, texts = FORM.read(Reply(text))
        note = texts["note"]
    except Fault as fault:
        assert fault.kind in FAULTS
        assert str(fault).isascii() and len(str(fault)) < 200
    else:
        assert note.encode() is not None and "\n" not in note
        assert all(0 <= bid.price <= 200 and 0.1 <= bid.eta_days <= 9 for bid in bids)
