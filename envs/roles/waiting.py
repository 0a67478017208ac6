"""Calling a function within a time limit, on a thread that is used again, since starting one outlasts a quick hook."""

import contextvars
import os
import queue
import threading
from collections.abc import Callable
from typing import Any, NamedTuple


class Ending(NamedTuple):
    returned: Any = None
    raised: BaseException | None = None


_idle: list[queue.SimpleQueue[Any]] = []  # where each thread that has nothing to do waits for a call
if hasattr(os, "register_at_fork"):  # a fork does not copy threads
    os.register_at_fork(after_in_child=_idle.clear)


def call_within(seconds: float, function: Callable[[], Any]) -> Ending | None:
    """None if it has not ended in time. Its thread is then left to it, and never keeps the process alive."""
    try:
        calls = _idle.pop()
    except IndexError:
        threading.Thread(target=_serve, args=[calls := queue.SimpleQueue()], name="bidarena-hook", daemon=True).start()
    endings: queue.SimpleQueue[Ending] = queue.SimpleQueue()
    calls.put((contextvars.copy_context(), function, endings))
    try:
        ending = endings.get(timeout=seconds)
    except BaseException as error:
        calls.put(None)  # the thread ends when the function does
        if isinstance(error, queue.Empty):
            return None
        raise
    _idle.append(calls)
    return ending


def _serve(calls: queue.SimpleQueue[Any]) -> None:
    while call := calls.get():
        _run(*call)
        del call  # an idle thread must not keep a request alive


def _run(context: contextvars.Context, function: Callable[[], Any], endings: queue.SimpleQueue[Ending]) -> None:
    try:
        endings.put(Ending(context.run(function)))
    except BaseException as error:
        endings.put(Ending(raised=error))
