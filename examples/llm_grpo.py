"""Train SmolLM2-135M to bid in `shading` with TRL's GRPO, on the CPU. It needs the `trl` extra.

python examples/llm_grpo.py --dtype bfloat16    # much quicker than float32, on a processor that has that type
"""

import argparse
import tempfile
from collections import Counter

import numpy as np
import scipy.stats
import torch
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer

import bidarena
from bidarena.policies.llm.grpo import TextDecisions
from bidarena.policies.llm.text_market import PENALTY

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
REPLY_TOKENS = 14
# Training time goes with the prompt's length, so this one is short, and the chat template adds no system message.
TEMPLATE = 'Your cost is {cost}. Reply with JSON only, like {"bid": {"price": 100}} or {"bid": {"price": 900}}'
CHAT_TEMPLATE = "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n<|im_start|>assistant{{ '\\n' }}"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=80, help="of training, each on 16 replies")
parser.add_argument("--episodes", type=int, default=30, help="of the tests before and after")
parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16"])
parser.add_argument("--out", help="a folder for the trained LoRA weights")
args = parser.parse_args()


def describe(profits):
    margin = scipy.stats.sem(profits) * scipy.stats.t.ppf(0.975, len(profits) - 1)
    return f"profit {np.mean(profits):.3f} ± {margin:.3f} an episode"


def test(label, model):
    """On the episodes that `evaluate` plays. In `shading`, an episode's rewards without penalties are its profit."""
    decisions = TextDecisions("shading", template=TEMPLATE, stream="evaluation", penalty=0)
    rows, replies, logged = decisions.dataset(args.episodes), [], {}
    for batch in rows.iter(32):
        given = tokenizer.apply_chat_template(batch["prompt"], padding=True, return_tensors="pt")
        tokens = model.eval().generate(**given, do_sample=True, top_k=0, max_new_tokens=REPLY_TOKENS, use_cache=True)
        replies += tokenizer.batch_decode(tokens[:, given["input_ids"].shape[1] :], skip_special_tokens=True)
    profits = decisions.reward(replies, rows["episode"], rows["step"], log_metric=logged.__setitem__)
    valid, by_episode = logged["valid_replies"], np.bincount(rows["episode"], profits, args.episodes)
    reward = np.mean(profits) - PENALTY * (1 - valid)
    print(f"{label}: {valid:.1%} of {len(rows)} replies valid, reward {reward:.3f} a reply, {describe(by_episode)}")
    print(f"  its commonest replies: {Counter(replies).most_common(3)}", flush=True)


def train(model, folder):
    config = GRPOConfig(
        output_dir=folder,
        use_cpu=True,
        bf16=False,
        activation_checkpointing=False,
        max_steps=args.steps,
        per_device_train_batch_size=16,
        num_generations=8,
        max_completion_length=REPLY_TOKENS,
        learning_rate=1e-3,
        scale_rewards="batch",  # scaled by group, a loss of a cent would count as much as a ruinous one
        logging_steps=5,
        save_strategy="no",
        report_to="none",
    )
    lora = LoraConfig(r=8, target_modules=["q_proj", "v_proj", "down_proj"], layers_to_transform=list(range(20, 30)))
    decisions = TextDecisions("shading", template=TEMPLATE)
    rows = decisions.dataset(episodes=100)
    trainer = GRPOTrainer(model, decisions.reward, config, rows, processing_class=tokenizer, peft_config=lora)
    trainer.train()
    if args.out:
        trainer.save_model(args.out)
    return trainer.model


def profit(policy, episodes):
    return bidarena.evaluate(policy, "shading", episodes=episodes, baselines=[])["policies"][0]["profit"]["mean"]


def constant(price):
    return lambda view: bidarena.Bid(price)


set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(NAME, padding_side="left", chat_template=CHAT_TEMPLATE)
model = AutoModelForCausalLM.from_pretrained(NAME, dtype=args.dtype)
# Without this, PyTorch copies the frozen output layer for each prompt of a batch.
model.lm_head.register_forward_pre_hook(lambda _, given: given[0].clone(memory_format=torch.contiguous_format))

test("before", model)
with tempfile.TemporaryDirectory() as folder:
    test("after", train(model, folder))

price = max(range(100, 1000, 50), key=lambda price: profit(constant(price), 500))
for name, policy in {f"always ${price}": constant(price), "floor": "floor", "reference": "reference"}.items():
    print(f"{name}: profit {profit(policy, args.episodes):.3f} in the same episodes")
