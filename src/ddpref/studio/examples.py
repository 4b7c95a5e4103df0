"""The sets that were taught, in the long table that `ddpref learn` reads.

A set from a batch stores the batch. A set from the whole pool stores only its own rows, and the
learner is given the pool.
"""

import hashlib
import logging
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import ddpref
from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.columns.ids import Ids
from ddpref.errors import InputError
from ddpref.language import Preference
from ddpref.learning import example_rows
from ddpref.learning.matching import match
from ddpref.selection.arguments import as_positions, rows_named
from ddpref.sources import read
from ddpref.studio.ledger import Ledger, appended
from ddpref.tables import Table

MOST_ITEMS = 1000  # in a set that is taught or shown


class Example(NamedTuple):
    key: str  # follows the content, since another tab may reuse the label
    label: str
    chosen: list[int]  # those of its rows that the pool holds, by position
    batch: list[int] | None  # what it was picked from; None for the whole pool
    missing: Table  # its chosen rows that the pool no longer holds, as they were saved
    offered: int  # how many rows were saved, chosen or not


class Examples:
    def __init__(self, pool: Table, path: Path | None) -> None:
        self.pool = pool
        self.set_column, self.chosen_column = (_unused(name, pool) for name in ("set", "chosen"))
        self._columns = (self.set_column, self.chosen_column)
        self.path = path or self._default_path()
        if self.path.suffix.lower() != ".csv":
            raise InputError(f"The studio keeps examples in a .csv file, not in {self.path}.")
        if pool.path and self.path.resolve() == pool.path.resolve():
            raise InputError(f"{self.path} is the pool. Name another file with --examples.")
        self._ledger = Ledger(self.path, self._columns)
        self._found: dict[str, Example] = {}
        self._ledger.read()  # so that a file that cannot be added to is refused at the start
        logging.getLogger("ddpref").info("Examples are kept in %s.", self.path)

    def _default_path(self) -> Path:
        """songs.examples.csv for songs.csv, unless another kind of file has that name."""
        beside = (self.pool.path or Path("pool")).absolute()
        for number in count(1):
            path = beside.with_name(f"{beside.stem}.examples{f'-{number}' * (number > 1)}.csv")
            with suppress(InputError):
                stored = Ledger(path, self._columns).read()
                if stored.width == 2 or any(map(self.pool.has, stored.columns)):
                    break
            if number == 100:  # the folder cannot be read, and opening the file will say so
                break
        return path

    def all(self) -> list[Example]:
        """The file's sets, oldest first. Other processes may have changed it."""
        sets = self._sets(self._ledger.read())
        if new := sets.keys() - self._found.keys():
            stored = tables.read(self.path)
            self._found |= {key: self._located(key, sets[key], stored) for key in new}
        return [self._found[key] for key in sets]

    def add(self, chosen: list[int], batch: list[int] | None) -> None:
        shown = np.unique(as_positions(chosen if batch is None else batch, "The set", self.pool))
        if not 2 <= len(set(chosen)) <= len(shown) <= MOST_ITEMS or not set(chosen) <= set(shown):
            raise InputError(f"An example is 2 to {MOST_ITEMS:,} of the items that were shown.")
        if batch is not None and len(set(chosen)) == len(shown):
            raise InputError("Leave out at least one item of the batch, or it shows no choice.")
        rows = self._unambiguous(shown)

        def add(cells: pl.DataFrame) -> pl.DataFrame:
            last = cells[self.set_column].cast(pl.Int64, strict=False).max()
            label = last + 1 if isinstance(last, int) else 1
            marks = np.full(len(shown), label), np.isin(shown, chosen).astype(int)
            return appended(cells, rows.with_columns(dict(zip(self._columns, marks, strict=True))))

        self._ledger.change(add)

    def remove(self, key: str) -> None:
        self._ledger.change(lambda cells: self._without(cells, key))

    def learn(self, but: Example | None = None) -> Preference:
        """What `ddpref learn FILE --pool POOL` learns."""
        if self._ledger.read().is_empty():
            raise InputError("There is no example to learn from. Pick a set and save it.")
        table = read(self.path, pool=self.pool)
        if but is not None:
            table = table.take(np.flatnonzero(~self._in_set(table, but.label)))
        return ddpref.learn(
            table, pool=self.pool, set_column=self.set_column, chosen_column=self.chosen_column
        )

    def taught(self) -> list[int]:
        """The pool's rows that `select --like` would leave out: the chosen, and their twins."""
        if not (rows := {row for one in self.all() for row in one.chosen}):
            return []
        table, (by, mark) = read(self.path, pool=self.pool), self._columns
        twins = example_rows(table, self.pool, set_column=by, chosen_column=mark)
        return sorted(rows.union(twins.tolist()))

    def _sets(self, cells: pl.DataFrame) -> dict[str, str]:
        """Each set's label, by its key."""
        return {
            hashlib.sha256(one.write_csv().encode()).hexdigest()[:16]: one[self.set_column][0]
            for one in cells.drop_nulls(self.set_column).partition_by(self.set_column)
        }

    def _in_set(self, table: Table, label: str) -> Array:
        return np.isin(table.keys(self.set_column), tables.keys_of([label]))

    def _without(self, cells: pl.DataFrame, key: str) -> pl.DataFrame:
        if (label := self._sets(cells).get(key)) is None:
            raise InputError("That example is no longer in the file.")
        return cells.filter(pl.col(self.set_column).ne_missing(label))

    def _unambiguous(self, positions: Array) -> Table:
        """These rows, spelled so that they read the same without the rest of their columns."""
        rows, spelled = self.pool.take(positions), {}
        for name in set(rows.columns) - {self.pool.id_column()}:
            if (kind := rows.kind(name)) in ("number", "date", "duration"):
                with suppress(InputError):  # a broken column matters only to those who use it
                    spelled[name] = [
                        str(tables.spell(number, kind)) if np.isfinite(number) else None
                        for number in rows.numbers(name, kind)
                    ]
        return rows.with_columns(spelled)

    def _located(self, key: str, label: str, table: Table) -> Example:
        own = np.flatnonzero(self._in_set(table, label))
        is_chosen = table.take(own).numbers(self.chosen_column, "boolean") == 1
        rows, taken = np.full(len(own), -1), set[int]()
        for search in (self._unchanged, self._changed):
            left = np.flatnonzero(rows < 0)
            left = left[np.argsort(~is_chosen[left], kind="stable")]
            for at, equal in zip(left, search(table, own[left]) if len(left) else (), strict=True):
                rows[at] = next((row for row in equal[:MOST_ITEMS] if row not in taken), -1)
                taken.add(rows[at])
        held = rows >= 0
        chosen = sorted(rows[held & is_chosen].tolist())
        batch = None if is_chosen.all() else sorted(rows[held].tolist())
        return Example(key, label, chosen, batch, table.take(own[is_chosen & ~held]), len(own))

    def _unchanged(self, table: Table, rows: Ints) -> list[Ints]:
        """For each of these saved rows, the pool's with the same id or else the same cells."""
        ids = Ids(self.pool, None)
        found = rows_named(table.take(rows), "Example", self.pool, ids, required=False)
        if len(found) in (0, len(rows)):
            return found or [rows[:0]] * len(rows)
        # It does not say which it missed, so each half is asked in turn.
        return [one for half in np.array_split(rows, 2) for one in self._unchanged(table, half)]

    def _changed(self, _: Table, rows: Ints) -> list[Ints]:
        """As the learner knows them: a renamed file by its content, an edited row by its title."""
        saved = read(self.path, pool=self.pool).take(rows)
        # A column that the pool gained later is blank in earlier sets.
        saved = saved.select(one.name for one in saved.cells() if one.null_count() < len(one))
        found = match(saved, self.pool, self.pool.id_column(), rows * 0)
        return [np.concatenate(both) for both in zip(*found, strict=True)]


def _unused(name: str, pool: Table) -> str:
    while pool.has(name):
        name = f"example_{name}"
    return name
