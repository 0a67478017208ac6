"""Shared by the LLM tests and benchmark: an OpenAI-compatible server on loopback, and a bidder that reads prompts."""

import contextlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def fact(prompt, name):
    """The latest that was said."""
    return float(re.findall(rf"^{name} = (\S+)", prompt, re.MULTILINE)[-1].replace("$", ""))


def limits(prompt):
    found = re.findall(r"^(\w+): a number from (\S+) to (\S+)$", prompt, re.MULTILINE)
    return {name: (float(low), float(high)) for name, low, high in found}


def sensible(prompt):
    """Opens at break-even plus a fifth, then follows the counteroffer while it pays. It knows only the prompt."""
    if not isinstance(prompt, str):
        prompt = "\n".join(each["content"] for each in prompt if each["role"] == "user")
    now = re.split(r"^Task \d+ of \d+, ", prompt, flags=re.MULTILINE)[-1]
    legal = limits(now)
    if now.startswith("opening bid"):
        wanted = {"price": lambda: round(1.2 * fact(prompt, "break_even"), 2), "effort": lambda: 0.6}
        wanted |= {"eta_days": lambda: fact(prompt, "days_needed") + 1, "confidence": lambda: 0.7}
    else:
        wanted = {"price": lambda: max(fact(prompt, "counteroffer"), fact(prompt, "bid_break_even"))}
        wanted |= {"eta_days": lambda: fact(prompt, "eta_days")}
    bid = {name: min(max(wanted[name](), low), high) for name, (low, high) in legal.items()}
    if "\nplan: " in now:
        bid["plan"] = "parallel" if re.search('or "parallel"$', now, re.MULTILINE) else "single"
    return json.dumps({"note": "Fair price.", "bid": bid})


def conversations(market, seed=0):
    """What the one agent of a `TextMarket` is to read at each decision of an episode that `sensible` plays."""
    prompts, read = market.reset(seed), []
    while prompts:
        (agent,) = prompts
        read.append(market.messages(agent))
        assert read[-1][-1] == {"role": "user", "content": prompts[agent]}
        prompts, *_ = market.step({agent: sensible(read[-1])})
    return read


def completion(text, finish="stop", usage=True, **message):
    body = {"choices": [{"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}]}
    usage = {"prompt_tokens": 3000, "completion_tokens": 10} if usage is True else usage
    return 200, body | ({"usage": usage} if usage else {})


class Stub(ThreadingHTTPServer):
    """`answer(prompt or conversation)` gives the reply's text, or a status, a body and perhaps headers."""

    request_queue_size = 256

    def __init__(self, answer=sensible, latency=0.0, models=("stub", "other")):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.latency, self.models = answer, latency, models
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.spec = f"llm:model=stub,url={self.url}"
        self.bodies, self.headers = [], []
        self.running = self.most_at_once = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [body["messages"][0]["content"] for body in self.bodies]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.headers.append(str(self.headers))
        self._send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        stub, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with stub.lock:
            stub.bodies.append(body)
            stub.headers.append(str(self.headers))
            stub.running += 1
            stub.most_at_once = max(stub.most_at_once, stub.running)
        time.sleep(stub.latency)
        answer = stub.answer(body["messages"] if len(body["messages"]) > 1 else body["messages"][0]["content"])
        with stub.lock:
            stub.running -= 1
        self._send(*(completion(answer) if isinstance(answer, str) else answer))

    def _send(self, status, body, headers=(("Retry-After-Ms", "1"),)):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):  # the client may have given up
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            for name, value in dict(headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
