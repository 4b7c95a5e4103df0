"""The errors that ddpref raises, and the wording that they share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, NamedTuple


class Error(Exception):
    """The base of every error that ddpref raises on purpose."""


class InputError(Error, ValueError):
    """A table, a preference or an argument cannot be used as it is."""


class Remedy(NamedTuple):
    """One change that would end a conflict."""

    text: str  # such as "Allow 2 per artist"
    rule: int | None = None  # the place, among the preference's rules, of one to change
    replacement: Any = None  # the `Rule` to put there; None drops it
    k: int | None = None
    rows: tuple[int, ...] = ()  # included rows to let go
    sets: int | None = None  # for a split


class InfeasibleError(Error):
    """No set obeys the rules.

    `conflict` words a smallest group of rules that cannot hold together, and `relaxations` the
    least change to any one of them that would end the conflict. `rules` and `remedies` are the
    same as data. `rows` are the included rows that take part, and `causes` plain reasons.
    """

    def __init__(
        self,
        message: str,
        conflict: Sequence[str] = (),
        relaxations: Sequence[str] = (),
        *,
        rules: Sequence[int] = (),
        rows: Sequence[int] = (),
        causes: Sequence[str] = (),
        remedies: Sequence[Remedy] = (),
    ) -> None:
        super().__init__(message)
        self.conflict, self.relaxations = tuple(conflict), tuple(relaxations)
        self.rules, self.rows = tuple(rules), tuple(rows)
        self.causes, self.remedies = tuple(causes), tuple(remedies)


class UndecidedError(Error):
    """The solver reached its limit before it found a set or proved that there is none."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, quoted, for a message."""
    quoted = [repr(item) for item in items]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggest(word: object, valid: Iterable[str]) -> str:
    """A sentence with the near miss for `word` or, if there is none, the valid words."""
    spellings = {name.casefold(): name for name in valid if name != str(word)}
    typed = str(word).casefold()
    close = get_close_matches(typed, spellings, n=1)
    close = close or [name for name in spellings if len(typed) > 2 and typed in name]
    if close:
        return f"Did you mean {spellings[close[0]]!r}?"
    return f"Choose from {listing(spellings.values())}."


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of an optional part into the command that installs it."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the {extra!r} extra. In your copy of ddpref, run: "
            f'pip install ".[{extra}]"'
        ) from error
