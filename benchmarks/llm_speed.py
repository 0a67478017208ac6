"""Calls a second against a stub server with 100 ms of latency, one at a time and 32 at once; and our own overhead.

python benchmarks/llm_speed.py
python benchmarks/llm_speed.py tokens    # the length of an episode, by a real tokenizer; it needs `transformers`
"""

import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bidarena import BatchMarket, Lineup, LLMPolicy, TextMarket

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from llm_stub import Stub, conversations, sensible

LATENCY, LIMIT = 0.1, 32


def serve(urls):
    with Stub(latency=LATENCY) as stub:
        urls.put(stub.url)
        time.sleep(3600)


def calls_per_second(policy, markets, tasks, seed=0, clock=time.perf_counter, **overrides):
    batch = BatchMarket("market", markets, tasks=tasks, **overrides)
    batch.start(seed)
    lineup, start = Lineup(batch, [policy]), clock()
    while not batch.over:
        lineup.step()
    return lineup.tallies["calls"].sum() / (clock() - start)


def text_market_rate():
    start = time.process_time()
    return len(conversations(TextMarket(opponents="standard", tasks=1000))) / (time.process_time() - start)


def count_tokens(episodes=50):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", model_max_length=10**6)

    def tokens(messages):
        return len(tokenizer.encode(tokenizer.apply_chat_template(messages, tokenize=False)))

    separate, chats = (
        [conversations(TextMarket(opponents="standard", chat=chat), seed) for seed in range(episodes)]
        for chat in (False, True)
    )
    counts = {
        "separate prompts": [sum(map(tokens, calls)) for calls in separate],
        "the conversation": [tokens([*last, {"role": "assistant", "content": sensible(last)}]) for *_, last in chats],
        "read again at each call": [sum(map(tokens, calls)) for calls in chats],
    }
    for name, each in counts.items():
        print(f"{name:<34}{np.mean(each):9,.0f} tokens an episode, and at most {max(each):,}")


def main():
    urls = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(urls,), daemon=True).start()
    url, rates = urls.get(), {}
    with tempfile.TemporaryDirectory() as folder:
        for limit, markets, tasks in ((1, 1, 2), (LIMIT, 64, 2)):
            options = {"model": "stub", "url": url, "concurrency": limit, "record": Path(folder, f"{limit}.jsonl")}
            policy = LLMPolicy(**options, max_calls=10**6)
            calls_per_second(policy, 1, 1, seed=1, rounds=0)  # imports and the first connection
            rates[limit] = calls_per_second(policy, markets, tasks)
            print(f"{f'server, {limit} at once':<34}{rates[limit]:9,.1f} calls/s")
        print(f"{'speed-up':<34}{rates[LIMIT] / rates[1]:9.1f} ×")
        replayed = calls_per_second(LLMPolicy(**options, max_calls=0), markets, tasks, clock=time.process_time)
        print(f"{'from the record':<34}{replayed:9,.0f} calls per CPU-second")
    for bidders, tasks in ((2, 200), (5, 100), (50, 12), (256, 4), (2, 10_000)):
        policy = LLMPolicy(sensible, max_calls=10**6)
        rate = calls_per_second(policy, 1, tasks, clock=time.process_time, bidders=bidders)
        print(f"{f'function, {bidders} bidders, {tasks:,} tasks':<34}{rate:9,.0f} calls per CPU-second")
    print(f"{'TextMarket':<34}{text_market_rate():9,.0f} replies per CPU-second")


if __name__ == "__main__":
    count_tokens() if "tokens" in sys.argv[1:] else main()
