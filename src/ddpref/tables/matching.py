"""Finding in a pool the rows of another table, such as examples or earlier picks."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from ddpref.tables import items
from ddpref.tables.items import Clues, Floats, Ints, cell_matrix, rows_by_key
from ddpref.tables.lookup import id_columns
from ddpref.tables.naming import Naming, glance, is_worded, naming
from ddpref.tables.table import Table

_NONE = np.empty(0, np.int64)
_MOST_CELLS = 0.6  # a few cells of a row may have changed since the table was saved
_COINCIDENCE = 1e-3  # the chance that a row's cells equal those of some unrelated row


def match(table: Table, pool: Table, id_column: str | None, sets: Ints | None = None) -> Matches:
    """The pool's rows for each row of `table`.

    Rows with no id or title may be equal and yet be different items. Each then matches all of its
    equals or, if `sets` numbers the set of each row, one that no other row of that set has taken.
    """
    return Matches(table, pool, id_column, sets)


class Matches:
    """For each row of a table, rows of the pool. Each way of matching runs when it is asked for."""

    def __init__(self, table: Table, pool: Table, id_column: str | None, sets: Ints | None) -> None:
        self._table, self._pool, self._id_column, self._sets = table, pool, id_column, sets
        self._naming = _naming_like(table, pool)
        features = items.other_features(pool, self._naming)
        self._shared = [name for name in features if table.has(name) and name != id_column]

    def best(self) -> list[Ints]:
        """Those with the row's id or, if there are none, those most like it in their cells."""
        return [own if len(own) else self._closest[at] for at, own in enumerate(self.by_id)]

    def first(self) -> Ints:
        """The one that stands for each row; -1 if none does."""
        return np.array([rows[0] if len(rows) else -1 for rows in self.best()], np.int64)

    def every(self, rows: Ints) -> Ints:
        """All that match any of these rows, sorted."""
        found = [one[row] for one in (self.by_id, self.by_cells) for row in rows]
        return np.unique(np.concatenate([_NONE, *found]))

    @cached_property
    def by_id(self) -> list[Ints]:
        return self._located or [_NONE] * self._table.height

    @cached_property
    def by_cells(self) -> list[Ints]:
        table, pool, shared = self._table, self._pool, self._shared
        if self._naming.title:
            return _by_title(table, pool, self._naming, shared)
        sample = cell_matrix(glance(pool), shared, pool)
        chances = dict(zip(shared, map(_collision, sample.T), strict=True))
        telling = np.prod(list(chances.values())) * pool.height < _COINCIDENCE
        if not shared or (self._located and not telling):
            return [_NONE] * table.height
        equal = _by_cells(table, pool, sorted(shared, key=chances.__getitem__))
        return equal if telling or self._sets is None else _one_each(equal, self._sets)

    @cached_property
    def _closest(self) -> list[Ints]:
        """Of the editions of a title, those that share the most cells with the row."""
        found, pool = self.by_cells, self._pool
        if not self._naming.title or all(len(rows) < 2 for rows in found):
            return found
        every = np.unique(np.concatenate(found))
        ours, theirs = (cell_matrix(t, self._shared, pool) for t in (self._table, pool.take(every)))
        equal = [
            (theirs[every.searchsorted(rows)] == own).sum(1)
            for rows, own in zip(found, ours, strict=True)
        ]
        return [rows[n == n.max(initial=0)] for rows, n in zip(found, equal, strict=True)]

    @cached_property
    def _located(self) -> list[Ints] | None:
        """None if the table has no ids, or only numbers that mean something else in the pool."""
        found = None
        for ours, theirs in self._id_pairs():
            ids = self._table.labels(ours)
            rows = self._pool.locate(theirs, ids.to_list())
            if any(map(len, rows)):
                if not self._are_its_own_numbers(ids, rows):
                    return rows
            elif ours == self._id_column:  # ids of the pool's kind, for items that it lacks
                found = rows
        return found

    def _id_pairs(self) -> Iterable[tuple[str, str]]:
        """Columns of the table and of the pool that may hold the same ids, the likeliest first."""
        table, theirs = self._table, id_columns(self._pool, self._id_column)
        yield from ((name, name) for name in theirs if table.has(name))
        # Under another header, only words count: two numberings would match by accident.
        ours = table.columns[0] if len(table.columns) == 1 else table.id_column()
        if ours and is_worded(table, ours):
            yield from ((ours, name) for name in theirs if name != ours)

    def _are_its_own_numbers(self, ids: pl.Series, rows: list[Ints]) -> bool:
        """Whether the ids are the table's own numbering, and lead to other items in the pool."""
        numbers, pool, shared = ids.cast(pl.Int64, strict=False), self._pool, self._shared
        if numbers.null_count() > ids.null_count():
            return False
        found = np.flatnonzero([len(one) for one in rows])
        ours, theirs = self._table.take(found), pool.take([rows[at][0] for at in found])
        if self._naming.title:
            alike = Clues.of(ours, self._naming).agree(Clues.of(theirs, naming(pool)))
            return bool(alike.mean() < 0.5) and (
                not shared or _disagree(ours, theirs, shared, pool)
            )
        steps = np.diff(numbers.to_numpy())
        steps = steps if self._sets is None else steps[np.diff(self._sets) == 0]
        counts_rows = (steps == 1).sum() > 0.7 * len(steps)
        return counts_rows and len(shared) > 1 and _disagree(ours, theirs, shared, pool)


def _naming_like(table: Table, pool: Table) -> Naming:
    """The columns of `table` that stand for the pool's title and maker, under any header."""
    theirs = naming(pool)
    if not theirs.title:
        return Naming()
    own, lone = naming(table), len(table.columns) == 1 and not pool.has(table.columns[0])
    own = Naming(table.columns) if lone and is_worded(table, table.columns[0]) else own
    title = theirs.title if all(map(table.has, theirs.title)) else own.title
    maker = theirs.maker if not theirs.maker or table.has(theirs.maker) else own.maker
    return Naming(title, maker) if title else Naming()


def _disagree(ours: Table, theirs: Table, names: list[str], pool: Table) -> bool:
    """Whether two tables hold other items, row by row: nearly every column differs."""
    own, other = (cell_matrix(table, names, pool) for table in (ours, theirs))
    known = ~np.isnan(own + other)
    # Any two rows agree now and then, so a column that mostly does is held to chance's rate.
    chance = np.array([_collision(column) for column in other.T]).clip(max=0.9)
    same = (own == other).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return bool(known.any() and np.mean((same < (1 + chance) / 2)[known.any(axis=0)]) > 0.6)


def _collision(values: Floats) -> float:
    """The chance that two rows have the same value."""
    counts = np.unique(values, return_counts=True)[1]
    pairs = len(values) * (len(values) - 1.0)
    return max(float(counts @ (counts - 1)), 0.02) / pairs if pairs else 1.0


def _by_title(table: Table, pool: Table, own: Naming, shared: list[str]) -> list[Ints]:
    ours = Clues.of(table, own)
    rows = items.namesakes(pool, ours.titles)
    found = pool.take(rows)
    both = ours.stacked(Clues.of(found, naming(pool)))

    def cells() -> Floats:
        if not shared:  # a list of titles means any item of that title
            return np.zeros((len(both.titles), 1))
        matrix = np.concatenate([cell_matrix(one, shared, pool) for one in (table, found)])
        return matrix[:, _about_the_item(matrix, both.titles, table.height)]

    keys = items.components(len(both.titles), items.title_links(both, cells, _MOST_CELLS))
    return rows_by_key(keys[: table.height].tolist(), keys[table.height :].tolist(), rows)


def _about_the_item(cells: Floats, titles: pl.Series, height: int) -> list[bool]:
    """Which columns namesakes mostly share between two tables, unlike the date of an export.

    The first `height` rows are one table's, and the rest the other's.
    """
    codes = titles.rank("dense").fill_null(0).to_numpy()
    named = np.isin(codes[:height], codes[height:])
    pairs = (codes + 1j * column for column in cells.T)  # one value for a title and a cell
    return [bool(2 * np.isin(one[:height], one[height:]).sum() >= named.sum()) for one in pairs]


def _by_cells(table: Table, pool: Table, names: list[str]) -> list[Ints]:
    """The rows that are equal in every column. `names` has the most telling one first."""

    def cells(rows: Table, columns: list[str]) -> Floats:
        return np.nan_to_num(cell_matrix(rows, columns, pool), nan=np.inf) + 0.0

    own = cells(table, names)
    rows = items.rows_where(
        pool, names[:1], lambda part: pl.Series(np.isin(cells(part, names[:1])[:, 0], own[:, 0]))
    )
    other = cells(pool.take(rows), names)
    near = np.all([np.isin(other[:, f], own[:, f]) for f in range(len(names))], axis=0)
    return rows_by_key(map(bytes, own), map(bytes, other[near]), rows[near])


def _one_each(equal: list[Ints], sets: Ints) -> list[Ints]:
    """Of each row's equals, the next that its set has not taken."""
    used: dict[tuple[int, int], int] = defaultdict(int)
    found = []
    for rows, number in zip(equal, sets.tolist(), strict=True):
        key = (number, int(rows[0]) if len(rows) else -1)
        found.append(rows[used[key] : used[key] + 1])
        used[key] += 1
    return found
