"""The library's warnings, kept for the page. In the terminal, each move would repeat them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def collected() -> Iterator[list[str]]:
    """The warnings that this thread logs inside the block."""
    logging.getLogger("ddpref").addFilter(_collect)
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def _collect(record: logging.LogRecord) -> bool:
    if (notes := _notes.get()) is None:
        return True
    if record.levelno >= logging.WARNING and record.getMessage() not in notes:
        notes.append(record.getMessage())
    return False
