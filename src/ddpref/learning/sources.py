"""Reading example sets, in any form that `learn` takes, as one table with two marks a row."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.errors import InputError
from ddpref.sources import read
from ddpref.tables import Table
from ddpref.tables.cells import TRUTHS

log = logging.getLogger("ddpref")

_YES = ["1", "1.0", "t", "y", "x", "✓", "✔", "ja", "oui", *filter(TRUTHS.get, TRUTHS)]
_NO = ["0", "0.0", "f", "n", "-", "nein", "non", *(word for word in TRUTHS if word not in _YES)]


@dataclass(frozen=True)
class Marked:
    table: Table  # without the columns that held the marks
    sets: Ints  # numbered from 0, in the order in which they first appear
    chosen: Array


def read_examples(
    examples: Any,
    pool: Table | None,
    id_column: str | None,
    set_column: str | None,
    chosen_column: str | None,
) -> Marked:
    sources = list(examples) if _is_several(examples) else [examples]
    if not sources:
        raise InputError("There are no example sets to learn from. Give at least one.")
    parts = []
    for table in (_read(source, pool, id_column) for source in sources):
        if table.height:
            parts.append(_marked(table, pool, set_column, chosen_column))
        else:
            log.warning("Skipped %s, which has no rows.", table.name)
    if not any(part.chosen.any() for part in parts):
        raise InputError(
            "The examples hold no chosen row, so there is nothing to learn from. Give sets that "
            "have rows, and in a `chosen` column mark the picked ones with 1."
        )
    firsts = np.cumsum([0] + [part.sets.max() + 1 for part in parts])
    return Marked(
        tables.concat(part.table for part in parts),
        np.concatenate([part.sets + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.chosen for part in parts]),
    )


def _is_several(examples: Any) -> bool:
    """Not a list of records, which is one table."""
    if not isinstance(examples, list | tuple):
        return hasattr(examples, "__next__") and not hasattr(examples, "read")
    return not (
        examples
        and isinstance(examples[0], dict)
        and any(np.isscalar(cell) for cell in examples[0].values())
    )


def _read(source: Any, pool: Table | None, id_column: str | None) -> Table:
    """A flat list names the pool's items by id."""
    flat = isinstance(source, list | tuple | set) or getattr(source, "ndim", 0) == 1
    if not (flat and all(isinstance(one, str | int | np.integer) for one in source)):
        table = read(source, pool=pool)
        first, *rest = table.columns or ("",)
        if rest or not (table.path and first and pool and id_column) or pool.has(first):
            return table
        # A file with an id a line, the first of which may have been taken for a header.
        source = [first] if len(pool.locate(id_column, [first])[0]) else []
        source += table.labels(first).drop_nulls().to_list()
    if pool is None or id_column is None:
        raise InputError(
            "An example set that is a list of ids needs a pool with an id column (`pool`, "
            "`id_column`). Otherwise give each set as a table."
        )
    ids = sorted(map(str, source)) if isinstance(source, set) else list(map(str, source))
    return replace(tables.read({id_column: pl.Series(ids, dtype=pl.String)}), name="the ids")


def _marked(
    table: Table, pool: Table | None, set_column: str | None, chosen_column: str | None
) -> Marked:
    def find(stated: str | None, usual: str) -> str | None:
        if stated:
            return table.find(stated)
        # A catalogue's own column of that name describes its items: a card's set, say.
        return table.find(usual) if table.has(usual) and not (pool and pool.has(usual)) else None

    by, mark = find(set_column, "set"), find(chosen_column, "chosen")
    if by and by == mark:
        raise InputError(f"Column {by!r} cannot both name the sets and mark the chosen rows.")
    if not (rest := [name for name in table.columns if name not in (by, mark)]):
        raise InputError(f"{table.name} has no column that describes or names its items.")
    sets = _sets(table, by) if by else np.zeros(table.height, np.int64)
    chosen = _chosen(table, mark) if mark else np.ones(table.height, bool)
    return Marked(table.select(rest), sets, chosen)


def _sets(table: Table, name: str) -> Ints:
    keys = table.keys(name)
    if np.isnan(keys).any():
        raise InputError(
            f"Column {name!r} is blank in {table.place(int(np.isnan(keys).argmax()))} of "
            f"{table.name}. Name the set of every row."
        )
    _, first, number = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[number]


def is_marking(table: Table, name: str) -> bool:
    """Whether a column could be `chosen`, with some rows picked and some not."""
    marks = _marks(table, name)
    return bool(marks.is_in([*_YES, *_NO]).all()) and marks.is_in(_YES).n_unique() == 2


def _marks(table: Table, name: str) -> pl.Series:
    return table.labels(name).str.to_lowercase().fill_null("0")


def _chosen(table: Table, name: str) -> Array:
    marks = _marks(table, name)
    if (odd := ~marks.is_in([*_YES, *_NO])).any():
        row = int(odd.to_numpy().argmax())
        raise InputError(
            f"Column {name!r} holds {table.labels(name)[row]!r} in {table.place(row)} of "
            f"{table.name}. Mark a chosen row with 1, true, yes or x, and any other with 0, false, "
            "no or a blank."
        )
    return marks.is_in(_YES).to_numpy()
