"""Polars' threads do not survive a fork, and a child that waits for them waits for ever."""

import multiprocessing
import os
from functools import cache
from threading import Event, Thread

import polars as pl

from ddpref.errors import Error

_IMPORTED_BY = os.getpid()
_TIMEOUT = 2.0  # seconds, for a query that takes milliseconds


def check_polars() -> None:
    """Raise if this is a child process in which Polars would hang."""
    process = os.getpid()
    is_child = process != _IMPORTED_BY or multiprocessing.parent_process() is not None
    if is_child and not _answer(process).is_set():
        raise Error(
            "This process was forked after Polars had started, and Polars would hang in it. Start "
            'it with multiprocessing.get_context("spawn"). A forked process can still select from '
            "a NumPy array."
        )


@cache
def _answer(process: int) -> Event:
    """Polars does not say whether a parent started its threads, so each child asks it once."""
    answered = Event()

    def ask() -> None:
        for engine in ("in-memory", "streaming"):
            pl.scan_csv(b"a\n1\n2\n").group_by("a").len().collect(engine=engine)
        answered.set()

    Thread(target=ask, daemon=True).start()
    answered.wait(_TIMEOUT)
    return answered
