"""The sets that were taught, in the long table that `ddpref learn` reads.

A set from a batch stores the batch. A set from the whole pool stores only its own rows, and the
learner is given the pool.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from ddpref import tables
from ddpref.errors import InputError
from ddpref.language import Preference
from ddpref.learning import like_examples
from ddpref.sources import read
from ddpref.studio.ledger import Ledger, as_cells, from_csv, inserted
from ddpref.studio.logged import collected
from ddpref.tables import Table
from ddpref.tables.items import Ints
from ddpref.tables.matching import match

MOST_ITEMS = 1000  # in a set that is taught or shown


class Example(NamedTuple):
    key: str  # follows the content, since a label may be used again
    label: str
    chosen: list[int]  # those of its rows that the pool holds, by position
    batch: list[int] | None  # what it was picked from; None for the whole pool
    missing: Table  # its chosen rows that the pool no longer holds, as they were saved
    offered: int  # how many rows were saved, chosen or not


class StoredSet(msgspec.Struct, frozen=True):
    """A set as the file holds it."""

    label: str
    start: int = 0  # the place of its first row
    rows: str | None = None  # as CSV; None if the file has no such set


class Lesson(NamedTuple):
    preference: Preference | None  # None if there is nothing to learn
    taught: list[int]  # the pool's rows that are the sets' items, copies too
    notes: list[str]


class Examples:
    def __init__(self, pool: Table, path: Path) -> None:
        if path.suffix.lower() != ".csv":
            raise InputError(f"The studio keeps examples in a .csv file, not in {path}.")
        if pool.path and path.resolve() == pool.path.resolve():
            raise InputError(f"{path} is the pool. Name another file with --examples.")
        self.pool, self.path = pool, path
        self.set_column, self.chosen_column = marking_columns(pool)
        self._ledger = Ledger(path, (self.set_column, self.chosen_column))
        self._cells: pl.DataFrame | None = None
        self._found: dict[str, Example] = {}
        self._lessons: dict[tuple[str, ...], Lesson] = {}

    def all(self) -> list[Example]:
        """The file's sets, oldest first. Other programs may have changed it."""
        if (cells := self._ledger.read()) is not self._cells:
            sets = {
                digest(one.write_csv()): one[self.set_column][0]
                for one in cells.drop_nulls(self.set_column).partition_by(self.set_column)
            }
            if new := sets.keys() - self._found.keys():
                saved, resolved = tables.read(self.path), read(self.path, pool=self.pool)
                self._found |= {key: self._located(key, sets[key], saved, resolved) for key in new}
            self._cells, self._found = cells, {key: self._found[key] for key in sets}
        return list(self._found.values())

    def new_set(self, chosen: list[int], batch: list[int] | None) -> StoredSet:
        """These rows as the file's next set."""
        shown = sorted(chosen if batch is None else batch)
        if not 2 <= len(chosen) <= MOST_ITEMS:
            raise InputError(f"An example is 2 to {MOST_ITEMS:,} items.")
        if batch is not None and len(chosen) == len(batch):
            raise InputError("Leave out at least one item of the batch, or it shows no choice.")
        cells = self._ledger.read()
        last = (
            cells[self.set_column].cast(pl.Float64, strict=False).cast(pl.Int64, strict=False).max()
        )
        label = str(last + 1 if isinstance(last, int) else 1)
        rows = self.pool.take(shown)
        rows.id = self.pool.id_column()  # a few rows could be taken to have another
        marks = {
            self.set_column: pl.lit(label),
            self.chosen_column: pl.lit(pl.Series(np.isin(shown, chosen).astype(int))),
        }
        return StoredSet(label, cells.height, as_cells(rows).with_columns(**marks).write_csv())

    def stored(self, label: str) -> StoredSet:
        cells = self._ledger.read()
        if not len(own := cells[self.set_column].eq_missing(label).arg_true()):
            return StoredSet(label)
        return StoredSet(label, own[0], cells[own].write_csv())

    def put(self, new: StoredSet) -> StoredSet:
        """Write a set in the place of the one with its label, and return that one."""
        old = self.stored(new.label)
        cells = self._ledger.read().filter(pl.col(self.set_column).ne_missing(new.label))
        if new.rows is not None:
            cells = inserted(cells, from_csv(new.rows.encode()), new.start)
        self._ledger.write(cells)
        return old

    def lesson(self, but: Example | None = None) -> Lesson:
        """What `ddpref learn FILE --pool POOL` learns, from all the sets or from all but one."""
        sets = [one for one in self.all() if but is None or one.key != but.key]
        if (keys := tuple(one.key for one in sets)) not in self._lessons:
            self._lessons[keys] = self._learn(sets) if sets else Lesson(None, [], [])
        return self._lessons[keys]

    def _learn(self, sets: list[Example]) -> Lesson:
        by, mark = self.set_column, self.chosen_column
        with collected() as notes:
            try:
                table = read(self.path, pool=self.pool)
                table = table.take(self._rows_of(table, [one.label for one in sets]))
                like = like_examples(
                    table, self.pool, keep_examples=False, set_column=by, chosen_column=mark
                )
            except InputError as error:
                return Lesson(None, [], [f"Nothing could be learned. {error}"])
        return Lesson(like.preference, sorted(like.left_out.tolist()), notes)

    def _rows_of(self, table: Table, labels: list[str]) -> Ints:
        return np.flatnonzero(np.isin(table.keys(self.set_column), tables.keys_of(labels)))

    def _located(self, key: str, label: str, table: Table, resolved: Table) -> Example:
        """In `resolved`, the file's renamed pictures and songs have their present names."""
        own = self._rows_of(table, [label])
        saved, found = table.take(own), resolved.take(own)
        is_chosen = saved.numbers(self.chosen_column, "boolean") == 1
        # A column that the pool gained later is blank in earlier sets.
        filled = found.select(one.name for one in found.cells() if one.null_count() < len(one))
        equals = match(filled, self.pool, self.pool.id_column()).best()
        rows, taken = np.full(saved.height, -1), set[int]()
        for at in np.argsort(~is_chosen, kind="stable"):
            rows[at] = next((row for row in equals[at][:MOST_ITEMS] if row not in taken), -1)
            taken.add(rows[at])
        held = rows >= 0
        chosen = sorted(rows[held & is_chosen].tolist())
        batch = None if is_chosen.all() else sorted(rows[held].tolist())
        missing = saved.take(np.flatnonzero(is_chosen & ~held))
        return Example(key, label, chosen, batch, missing, saved.height)


def marking_columns(pool: Table) -> tuple[str, str]:
    """The names of `set` and `chosen`, kept apart from the pool's own columns."""

    def unused(name: str) -> str:
        return unused(f"example_{name}") if pool.has(name) else name

    return unused("set"), unused("chosen")


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:16]
