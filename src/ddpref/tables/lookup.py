"""Finding the rows that someone names: by an id, or by what they are called."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from ddpref.tables import items
from ddpref.tables.items import Ints, folded, plain_titles, rows_by_key
from ddpref.tables.naming import glance, is_worded, naming, naming_columns, tells_apart
from ddpref.tables.numerals import CODE
from ddpref.tables.table import Table

_NONE = np.empty(0, np.int64)


def find(pool: Table, names: Sequence[object], id_column: str | None) -> list[Ints]:
    """The rows that each name stands for, by the first way of naming that knows it."""
    found = pool.locate(id_column, names) if id_column else [_NONE] * len(names)
    # A number that a numeric id column lacks is a missing id, and not a value of another column.
    numbered = id_column is not None and not is_worded(pool, id_column)
    left = [at for at, name in enumerate(names) if not (numbered and _is_number(str(name)))]
    ways = _other_ways(pool, id_column)
    while (left := [at for at in left if not len(found[at])]) and (way := next(ways, None)):
        for at, rows in zip(left, way([names[at] for at in left]), strict=True):
            found[at] = rows
    return found


def _is_number(name: str) -> bool:
    return name.isdigit() and not re.match(CODE, name)


def _other_ways(pool: Table, id_column: str | None) -> Iterator[partial[list[Ints]]]:
    """Other ids, then titles, and only then other words: an album may bear a song's title."""
    ids = id_columns(pool, id_column)
    yield from (partial(pool.locate, name) for name in ids if name != id_column)
    yield partial(_by_name, pool)
    yield from (partial(pool.locate, name) for name in _telling_words(pool) if name not in ids)


def id_columns(table: Table, id_column: str | None) -> list[str]:
    """The id column, and then the others that tell rows apart and describe nothing.

    Where rows have no title, the column that they are shown by is among them.
    """

    def others() -> list[str]:
        named = naming(table)
        describing = {*items.other_features(table, named), *named.columns, *table.details}
        rest = [n for n in table.columns if n not in describing and table.kind(n) != "vector"]
        codes = [name for name in rest if tells_apart(table, name)]
        return codes if named.title else codes + naming_columns(table)

    return list(dict.fromkeys(filter(None, [id_column, *table.cached("id columns", others)])))


def _telling_words(pool: Table) -> list[str]:
    few, named = glance(pool), naming(pool).columns
    return [n for n in pool.columns if n not in named and is_worded(few, n) and tells_apart(few, n)]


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
        forms.append(titles.str.replace(r"(.)\([^()]*\)$", "$1"))  # "Dune" for "Dune (Dune, #1)"
        return [pl.select(folded(pl.lit(form))).to_series() for form in forms]

    def holds(part: Table) -> pl.Series:
        tests = [form.is_in(asked.implode()) for form in spellings(part)]
        return pl.select(pl.any_horizontal(tests)).to_series()

    asked = pl.select(folded(pl.lit(pl.Series(list(map(str, names)))))).to_series()
    rows = items.rows_where(pool, named.columns, holds)
    forms = [rows_by_key(asked, form, rows) for form in spellings(pool.take(rows))]
    return [next(filter(len, found), _NONE) for found in zip(*forms, strict=True)]


def known_names(pool: Table, id_column: str | None) -> list[str]:
    """Ids and names from a sample of the pool, among which to look for a near miss."""
    sample, named = pool.sample(), naming(pool)
    columns = [sample.labels(n) for n in {*id_columns(pool, id_column), *_telling_words(pool)}]
    columns += [named.titles(sample)] if named.title else []
    return sorted({cell for column in columns for cell in column.drop_nulls()})
