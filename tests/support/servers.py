"""Shared by the tests and the benchmark of the served market: one in this process, and one in its own on loopback."""

import contextlib
import re
import subprocess
import sys
from typing import NamedTuple

import httpx
from fastapi.testclient import TestClient

from bidarena.web import make_app

CRITERIA = ["Creates a task", "Lists the tasks", "Refuses bad input", "Has passing tests"]
TASK = {"title": "Build a small task API", "acceptance_criteria": CRITERIA, "budget_usd": 250}


class Server(NamedTuple):
    process: subprocess.Popen
    address: str
    client: httpx.Client


@contextlib.contextmanager
def serving(*options, port=0):
    """Runs `bidarena serve`, by default on a free port."""
    command = [sys.executable, "-m", "bidarena", "serve", "--port", str(port), *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://[\d.:]+", process.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                yield Server(process, address, client)
        finally:
            process.kill()


def client_of(*arguments, **options):
    """As a context manager, it lets go of its ledger at the end."""
    return TestClient(make_app(*arguments, **options), base_url="http://127.0.0.1:8000")


def post(client, **fields):
    reply = client.post("/run-ui", json=TASK | fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


def rate(client, answer, accepted):
    return client.post("/rate", json={"task_id": answer["task"]["id"], "accepted": accepted})
