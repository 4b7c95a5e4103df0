"""How long work tells a face where it stands. The library itself draws nothing."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]

tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track[T](steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    """Yield `steps`, by way of the face's progress bar if one is set."""
    show = tracker.get()
    return steps if show is None else show(steps, description, total)
