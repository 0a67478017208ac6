import json

import pytest
from llm_games import steady
from llm_stub import sensible

import bidarena
from bidarena import Bid, InputError
from bidarena.policies.llm.grpo import TextDecisions

pytest.importorskip("datasets")


def bid(price):
    return json.dumps({"bid": {"price": price}})


def test_in_shading_an_episodes_rewards_add_up_to_its_profit():
    decisions = TextDecisions("shading", stream="evaluation")
    rows = decisions.dataset(10)
    rewards = decisions.reward([bid(250)] * len(rows), rows["episode"], rows["step"])
    played = bidarena.evaluate(lambda view: Bid(250), "shading", episodes=10, baselines=[])
    assert sum(rewards) / 10 == pytest.approx(played["policies"][0]["profit"]["mean"], abs=1e-6) and any(rewards)


def test_silence_earns_less_than_a_bid_that_loses_money():
    decisions, logged = TextDecisions("sealed_bid", penalty=1.5), {}
    replies = ["", [{"role": "assistant", "content": bid(0)}], '{"bid": null}', bid(1001)]
    silence, loss, decline, illegal = decisions.reward(replies, [0] * 4, [0] * 4, log_metric=logged.__setitem__)
    assert -1.5 == silence == illegal < loss < decline == 0 and logged == {"valid_replies": 0.5}


def test_an_opening_bid_is_paid_for_what_the_guide_makes_of_it_in_the_rounds():
    def earned(guide):
        decisions = TextDecisions(opponents=steady, guide=guide, tasks=1)
        rows = decisions.dataset(30).filter(lambda row: row["step"] == 0)
        return sum(decisions.reward(list(map(sensible, rows["prompt"])), rows["episode"], rows["step"]))

    assert earned(lambda view: Bid(0)) < 0 < earned(lambda view: None)


def test_what_cannot_be_a_row_is_refused():
    with pytest.raises(InputError, match="leave chat out"):
        TextDecisions(chat=True)
    with pytest.raises(InputError, match="never asked"):
        TextDecisions(routing="direct").dataset(1)
    with pytest.raises(InputError, match="no decision"):
        TextDecisions("sealed_bid").reward([""], [0], [5])


def test_trls_grpo_trainer_learns_to_give_valid_replies(tmp_path):
    """The model is new and tiny, and each of its words is a whole reply."""
    trl = pytest.importorskip("trl")
    import tokenizers
    import transformers

    words = ["<end>", "no", "maybe", "hm", bid(500).replace(" ", "")]
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: n for n, word in enumerate(words)}, "hm"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<end>", pad_token="<end>", chat_template="{{ messages[0].content }}"
    )
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(words), **sizes)).save_pretrained(tmp_path)
    config = trl.GRPOConfig(
        output_dir=str(tmp_path),
        use_cpu=True,
        bf16=False,
        max_steps=12,
        per_device_train_batch_size=32,
        max_completion_length=1,
        learning_rate=0.1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    decisions = TextDecisions("shading", tasks=4)
    trainer = trl.GRPOTrainer(
        str(tmp_path), decisions.reward, config, decisions.dataset(20), processing_class=tokenizer
    )
    trainer.train()
    valid = [line["valid_replies"] for line in trainer.state.log_history if "valid_replies" in line]
    assert valid[0] < 0.5 and valid[-1] > 0.9
