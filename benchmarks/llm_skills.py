"""The skills of SmolLM2-135M-Instruct, run in this process so that one CPU core is enough. It needs `transformers`.

python benchmarks/llm_skills.py [FOLDER]    # a folder keeps the replies, and lets a stopped run go on
"""

import os
import sys
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import bidarena
from bidarena.envs.scenarios.fields import SKILLS

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
EPISODES = dict.fromkeys(SKILLS, 10) | {"shading": 20, "patience": 80}
TEMPLATE = (
    "{rules}\n\n{answer}\n\n{announcement}\nfree_rivals = {free_rivals}\ndays_needed = {days_needed}\ncost = {cost}"
)
START = '{"note": "...", "bid": {"price": '


class PriceWriter:
    """Begins the reply, and has the model write its likeliest price in whole dollars, of up to four digits."""

    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        self.model = AutoModelForCausalLM.from_pretrained(NAME, dtype="bfloat16")
        self.digits = self.tokenizer.convert_tokens_to_ids(list("0123456789"))
        self.cache, self.cached = DynamicCache(), []

    def __call__(self, prompt):
        messages = [{"role": "user", "content": prompt}]
        text = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        tokens, price = self.tokenizer.encode(text + START), ""
        while len(price) < 4 and price != "0":
            logits = self.next_logits(tokens)
            if price and int(logits.argmax()) not in self.digits:
                break
            digit = int(logits[self.digits].argmax())
            tokens, price = [*tokens, self.digits[digit]], price + str(digit)
        return START + price + "}}"

    @torch.inference_mode()
    def next_logits(self, tokens):
        """Only what follows the start that it shares with the last call is read again."""
        shared = len(os.path.commonprefix([self.cached, tokens[:-1]]))  # noqa: RUF071
        if dropped := len(self.cached) - shared:
            self.cache.crop(-dropped)
        self.cached = tokens
        return self.model(torch.tensor([tokens[shared:]]), cache=self.cache, logits_to_keep=1).logits[0, -1]


def figure(interval, decimals):
    if interval is None:
        return "none"
    ends = "" if interval["low"] is None else f" ({interval['low']:.{decimals}f} to {interval['high']:.{decimals}f})"
    return f"{interval['mean']:.{decimals}f}{ends}"


def main():
    out = sys.argv[1] if sys.argv[1:] else None
    policy = bidarena.LLMPolicy(PriceWriter(), model=NAME, template=TEMPLATE, max_calls=10_000)
    (line,) = bidarena.skills(policy, episodes=EPISODES, out=out, resume=bool(out and os.path.exists(out)))["policies"]
    print("| Skill | Episodes | Profit | Floor | Reference | Score |\n| --- | --- | --- | --- | --- | --- |")
    for name, own in line["skills"].items():
        ends = f"{own['floor']:.2f} | {own['reference']:.2f}"
        print(f"| `{name}` | {EPISODES[name]} | {figure(own['profit'], 2)} | {ends} | {figure(own['score'], 1)} |")
    print(f"overall {figure(line['score'], 1)}; {line['tallies']}; {time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    main()
