"""Finding in a pool the rows of another table, and the items that someone names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.tables import items
from ddpref.tables.items import Clues, Floats, Ints, cell_matrix, folded, plain_titles
from ddpref.tables.naming import Naming, glance, is_worded, naming, naming_columns, tells_apart
from ddpref.tables.table import Table

_NONE = np.empty(0, np.int64)
_COINCIDENCE = 1e-3  # the chance that a row's cells equal those of some unrelated row


class Matches(NamedTuple):
    """For each row of a table, rows of the pool."""

    by_id: list[Ints]
    by_cells: list[Ints]

    def best(self) -> list[Ints]:
        """Those with the row's id or, if there are none, those that hold what it holds."""
        return [own if len(own) else others for own, others in zip(*self, strict=True)]

    def first(self) -> Ints:
        """The one that stands for each row; -1 if none does."""
        return np.array([rows[0] if len(rows) else -1 for rows in self.best()], np.int64)

    def every(self, rows: Ints) -> Ints:
        """All that match any of these rows, sorted."""
        return np.unique(np.concatenate([_NONE, *(found[row] for found in self for row in rows)]))


def match(table: Table, pool: Table, id_column: str | None, sets: Ints | None = None) -> Matches:
    """The pool's rows for each row of `table`, such as examples or earlier picks.

    Rows with no id or title may be equal and yet be different items. Each then matches all of its
    equals or, if `sets` numbers the set of each row, one that no other row of that set has taken.
    """
    nowhere, own = [_NONE] * table.height, _naming_like(table, pool)
    shared = [n for n in items.other_features(pool, own) if table.has(n) and n != id_column]
    located = _by_id(table, pool, id_column, own, shared, sets)
    by_id = nowhere if located is None else located
    if own.title:
        return Matches(by_id, _by_title(table, pool, own, shared))
    sample = cell_matrix(glance(pool), shared, pool)
    chances = dict(zip(shared, map(_collision, sample.T), strict=True))
    telling = np.prod(list(chances.values())) * pool.height < _COINCIDENCE
    if not shared or (located is not None and not telling):
        return Matches(by_id, nowhere)
    equal = _by_cells(table, pool, sorted(shared, key=chances.__getitem__))
    return Matches(by_id, equal if telling or sets is None else _one_each(equal, sets))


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


def id_columns(table: Table, id_column: str | None) -> list[str]:
    """The id column, and then the others that tell rows apart by a code or by words."""

    def others() -> list[str]:
        named = naming(table)
        # Numbers name items only if they describe nothing, as a serial number does.
        describing = {*items.other_features(table, named), *table.details}
        codes = [n for n in table.columns if is_worded(table, n) or n not in describing]
        return [name for name in codes if name not in named.columns and tells_apart(table, name)]

    first = [id_column] if id_column else []
    return first + [name for name in table.cached("id columns", others) if name != id_column]


def _by_id(
    table: Table,
    pool: Table,
    id_column: str | None,
    own: Naming,
    shared: list[str],
    sets: Ints | None,
) -> list[Ints] | None:
    """None if the table has no ids, or only numbers that mean something else in the pool."""
    found = None
    for ours, theirs in _id_pairs(table, pool, id_column, shared):
        ids = table.labels(ours)
        rows = pool.locate(theirs, ids.to_list())
        if not any(map(len, rows)):
            found = rows if theirs == id_column and table.has(theirs) else found
        elif not _misleading(ids, rows, table, pool, own, shared, sets):
            return rows
    return found


def _id_pairs(
    table: Table, pool: Table, id_column: str | None, shared: list[str]
) -> Iterable[tuple[str, str]]:
    """Columns of the table and of the pool that may hold the same ids, the likeliest first."""
    if id_column and table.has(id_column):
        yield id_column, id_column
    theirs = id_columns(pool, id_column)
    yield from ((n, n) for n in theirs if table.has(n) and n != id_column and n not in shared)
    # Under another header, only words count: two numberings would match by accident.
    ours = table.columns[0] if len(table.columns) == 1 else table.id_column()
    if ours and is_worded(table, ours):
        yield from ((ours, name) for name in theirs)


def _misleading(
    ids: pl.Series,
    rows: list[Ints],
    table: Table,
    pool: Table,
    own: Naming,
    shared: list[str],
    sets: Ints | None,
) -> bool:
    """Whether the ids are the table's own numbering, and lead to other items in the pool."""
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.null_count() > ids.null_count():
        return False
    found = np.flatnonzero([len(one) for one in rows])
    ours, theirs = table.take(found), pool.take(np.array([rows[at][0] for at in found]))
    if own.title:
        named_alike = Clues.of(ours, own).agree(Clues.of(theirs, naming(pool))).mean() >= 0.5
        return not named_alike and (not shared or _disagree(ours, theirs, shared, pool))
    steps = np.diff(numbers.to_numpy())
    steps = steps if sets is None else steps[np.diff(sets) == 0]
    counts_rows = (steps == 1).sum() > 0.7 * len(steps)
    return counts_rows and len(shared) > 1 and _disagree(ours, theirs, shared, pool)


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

    keys = items.components(len(both.titles), items.title_links(both, cells))
    return _rows_by_key(keys[: table.height].tolist(), keys[table.height :].tolist(), rows)


def _about_the_item(cells: Floats, titles: pl.Series, height: int) -> list[bool]:
    """Which columns namesakes mostly share between two tables, unlike the date of an export.

    The first `height` rows are one table's, and the rest the other's.
    """
    codes = titles.rank("dense").fill_null(0).to_numpy()
    named = np.isin(codes[:height], codes[height:])
    pairs = (codes + 1j * column for column in cells.T)  # one value for a title and a cell
    return [2 * np.isin(one[:height], one[height:]).sum() >= named.sum() for one in pairs]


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
    return _rows_by_key(map(bytes, own), map(bytes, other[near]), rows[near])


def _rows_by_key(wanted: Iterable[object], keys: Iterable[object], rows: Ints) -> list[Ints]:
    """For each wanted key, those of `rows` that have it."""
    groups = defaultdict(list)
    for key, row in zip(keys, rows.tolist(), strict=True):
        groups[key].append(row)
    arrays = {key: np.array(found, np.int64) for key, found in groups.items()}
    return [arrays.get(key, _NONE) for key in wanted]


def _one_each(equal: list[Ints], sets: Ints) -> list[Ints]:
    """Of each row's equals, the next that its set has not taken."""
    used: dict[tuple[int, int], int] = defaultdict(int)
    found = []
    for rows, number in zip(equal, sets.tolist(), strict=True):
        key = (number, int(rows[0]) if len(rows) else -1)
        found.append(rows[used[key] : used[key] + 1])
        used[key] += 1
    return found


def find(pool: Table, names: Sequence[object], id_column: str | None) -> list[Ints]:
    """The rows that each name stands for: by its id, another id-like column, or its title."""
    found = pool.locate(id_column, names) if id_column else [_NONE] * len(names)
    if all(map(len, found)):
        return found
    # A number that a numeric id column lacks is a missing id, and not a value of another column.
    numbered = id_column is not None and not is_worded(pool, id_column)
    open_to = [not (numbered and str(name).isdigit()) for name in names]
    others = [name for name in id_columns(pool, id_column) if name != id_column]
    for column in [*others, None]:
        left = [at for at, rows in enumerate(found) if open_to[at] and not len(rows)]
        if asked := [names[at] for at in left]:
            rows = pool.locate(column, asked) if column else _by_name(pool, asked)
            for at, own in zip(left, rows, strict=True):
                found[at] = own
    return found


def _by_name(pool: Table, names: Sequence[object]) -> list[Ints]:
    """By a title alone or with its maker, as `labels` shows it; failing that, by any edition."""
    named = naming(pool)
    if not named.title:
        return [_NONE] * len(names)

    def spellings(rows: Table) -> list[pl.Series]:
        titles = named.titles(rows)
        forms = [titles, plain_titles(titles)]
        if named.maker:
            forms += [form + " " + rows.labels(named.maker) for form in forms]
        return [pl.select(folded(pl.lit(form))).to_series() for form in forms]

    def holds(part: Table) -> pl.Series:
        tests = [form.is_in(asked.implode()) for form in spellings(part)]
        return pl.select(pl.any_horizontal(tests)).to_series()

    asked = pl.select(folded(pl.lit(pl.Series(list(map(str, names)))))).to_series()
    rows = items.rows_where(pool, named.columns, holds)
    forms = [_rows_by_key(asked, form, rows) for form in spellings(pool.take(rows))]
    return [next(filter(len, found), _NONE) for found in zip(*forms, strict=True)]


def known_names(pool: Table, id_column: str | None) -> list[str]:
    """Ids and names from a sample of the pool, among which to look for a near miss."""
    sample, named = pool.sample(), naming(pool)
    columns = [sample.labels(n) for n in {*id_columns(pool, id_column), *naming_columns(pool)}]
    columns += [named.titles(sample)] if named.title else []
    return sorted({cell for column in columns for cell in column.drop_nulls()})
