"""What the experiments share: the learners that they compare, and running them quietly."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from ddpref.errors import InputError, suggest
from ddpref.language import Preference, fold
from ddpref.learning import Examples, learn
from ddpref.progress import tracker

Learner = Callable[[Examples], Preference]

ALPHAS = tuple(step / 10 for step in range(11))
LEARNERS: dict[str, Learner] = {
    "choice": partial(learn, method="choice"),
    "kde": partial(learn, method="kde", measure="skew", rules=False),
    "literal": partial(learn, method="kde", measure="skew", rules=False, pull=0),
}

# A filter rather than a level, so that other threads go on being heard.
_quiet = ContextVar("quiet", default=False)
logging.getLogger("ddpref").addFilter(lambda record: not _quiet.get())


@contextmanager
def quietly() -> Iterator[None]:
    """Without the notes and progress bars that every fold and pool would repeat."""
    hushed, hidden = _quiet.set(True), tracker.set(None)
    try:
        yield
    finally:
        _quiet.reset(hushed)
        tracker.reset(hidden)


def tasks_among(wanted: Sequence[str] | None, known: Sequence[str]) -> list[str]:
    spellings = {fold(name): name for name in known}
    names = [wanted] if isinstance(wanted, str) else list(wanted or known)
    for name in names:
        if fold(str(name)) not in spellings:
            raise InputError(f"There is no task {name!r}. {suggest(name, known)}")
    return list(dict.fromkeys(spellings[fold(str(name))] for name in names))
