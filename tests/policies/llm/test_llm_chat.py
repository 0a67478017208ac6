import json
from pathlib import Path

import pytest
from llm_games import in_empty_folder, run  # noqa: F401
from llm_stub import Stub, completion, conversations, sensible

import bidarena
from bidarena import InputError, LLMPolicy, TextMarket
from bidarena.evaluation.stored.verify import verify_folder


def figures(messages):
    lines = [
        line.split("  (")[0] for each in messages if each["role"] == "user" for line in each["content"].split("\n")
    ]
    return dict(line.split(" = ") for line in lines if line.count(" = ") == 1 and not line.startswith("- "))


@pytest.mark.parametrize("scenario", ["market", "agora", "uncertain_market", "shading"])
def test_a_chat_only_grows_and_holds_every_figure_and_outcome_of_the_full_prompt(scenario):
    chats, fulls = (conversations(TextMarket(scenario, "standard", chat=chat, tasks=12)) for chat in (True, False))
    for chat, full in zip(chats, fulls, strict=True):
        assert chat == chats[-1][: len(chat)]
        assert figures(full).items() <= figures(chat).items()
    whole = "\n".join(each["content"] for each in chats[-1])
    history = fulls[-1][0]["content"].split("# Your history\n")[1].split("\nYour profit so far")[0].split("\n")
    assert all(line.split(". ", 1)[1] in whole for line in history) and len(history) > 3
    assert (
        whole.count("# Rules")
        == whole.count("(The task's budget)")
        == whole.count("\nTask 2:") + whole.count("\nTask 2,")
        == 1
    )


def test_an_episode_of_market_takes_at_most_10000_tokens():
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    market = TextMarket("market", "standard", chat=True)
    for seed in range(10):
        chat = conversations(market, seed)[-1]
        chat = [*chat, {"role": "assistant", "content": sensible(chat)}]
        assert 5000 < len(tokenizer.encode(tokenizer.apply_chat_template(chat, tokenize=False))) <= 10_000


def test_a_refused_reply_stays_in_the_chat_and_the_model_is_told():
    market = TextMarket("sealed_bid", "standard", chat=True, tasks=2)
    (agent,) = market.reset(0)
    market.step({agent: ""})
    market.step({agent: "no \ud800"})
    _, silence, retry, words, later = (each["content"] for each in market.messages(agent))
    assert (silence, words) == ("(no reply)", "no ?")
    assert retry.startswith("Your first reply was refused: it held no answer")
    assert later.startswith("That reply was refused too")


def test_a_server_is_sent_the_conversation_and_the_run_verifies():
    with Stub() as stub:
        result = bidarena.evaluate(f"{stub.spec},chat=true", episodes=2, tasks=2, baselines=[], out="run")
    assert max(len(body["messages"]) for body in stub.bodies) == 11
    assert verify_folder("run")["digest"] == result["digest"]
    (record,) = Path("run/replies").glob("*.jsonl")
    assert record.read_text().count("# Rules") == 2  # so that a record grows in step with its replies


def test_thinking_that_a_server_drops_is_not_taken_for_a_cut_prompt():
    def think(prompt):
        return completion(f"<think>{'hm ' * 5000}</think>{sensible(prompt)}")

    with Stub(think) as stub:
        assert run(f"{stub.spec},chat=true").tallies["calls"] == 6


def test_a_resumed_game_opens_a_new_chat_with_its_history():
    heard = []

    def play(**options):
        policy = LLMPolicy(lambda chat: heard.append(chat) or sensible(chat), chat=True, model="m", **options)
        return bidarena.play(
            "sealed_bid", [policy, "standard"], bidders=2, tasks=4, ledger="game.jsonl", resume=bool(heard)
        )

    with pytest.raises(InputError, match="max_calls"):
        play(max_calls=2)
    play()
    assert [len(chat) for chat in heard] == [1, 3, 1, 3]
    assert "# Rules" in (opening := json.dumps(heard[2])) and "Task 2, budget" in opening


def test_a_template_and_a_chat_are_refused_together():
    with pytest.raises(InputError, match="give one of them"):
        LLMPolicy(sensible, chat=True, template="{view}")
