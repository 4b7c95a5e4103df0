"""Waiting for compiled code, which hears no Ctrl-C and draws no progress bar."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from ddpref.progress import track


def patiently[T](job: Callable[[], T], description: str, share_done: Callable[[], float]) -> T:
    """Run `job` on another thread, while this one stays awake."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)

    # Wait on the thread, not the future: Ctrl-C can leave a future locked, and the thread stuck.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(0.3)
    if thread.is_alive():
        for percent in track(range(100), description, 100):
            while (percent == 99 or share_done() * 100 < percent + 1) and thread.is_alive():
                thread.join(0.05)
    return result.result()
