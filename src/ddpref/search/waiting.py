"""Waiting for compiled code, which hears no Ctrl-C and draws no progress bar."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ddpref.progress import track

T = TypeVar("T")


def patiently(job: Callable[[], T], description: str, share_done: Callable[[], float]) -> T:
    """Run `job` on another thread, while this one stays awake."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if wait([result], 0.3).not_done:
        for percent in track(range(100), description, 100):
            while (percent == 99 or share_done() * 100 < percent + 1) and not result.done():
                wait([result], 0.05)
    return result.result()
