"""Extra columns from another table, such as each composer's year of birth."""

import logging
from typing import Any

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.errors import InputError, listing
from ddpref.language import fold
from ddpref.media.matching import Library
from ddpref.media.medium import medium_of, names_of
from ddpref.tables import Table

log = logging.getLogger("ddpref")


def joined(table: Table, source: Any) -> Table:
    """`table` with the other columns of `source`, matched on `file` or on all that they share."""
    extra = tables.read(source)
    # Rows that came from a joined pool have the extra columns already, and those are no key.
    medium = medium_of(table)
    keys = medium.columns if medium else set(map(fold, table.columns))
    shared = [name for name in extra.columns if fold(name) in keys]
    new = [name for name in extra.columns if name not in shared]
    if not (shared and new):
        raise InputError(
            f"To be joined, {extra.name} needs a column that {table.name} has, such as "
            f"{listing(table.columns, 6)}, and one that it lacks. It has {listing(extra.columns)}."
        )
    if table.has("file") and extra.has("file"):
        shared, library = ["file"], Library(table)
        wanted: list[Any] = [library.row_like(name) for name in names_of(table)]
        offered: list[Any] = [library.row_like(name) for name in names_of(extra)]
    else:
        wanted, offered = _keys(table, shared), _keys(extra, shared)
    cells, found = extra.select(new).typed(), dict[Any, int]()
    for row, key in enumerate(offered):
        if key is not None and cells.row(found.setdefault(key, row)) != cells.row(row):
            raise InputError(
                f"In {extra.name}, {extra.place(found[key])} and {extra.place(row)} have the same "
                f"{' and '.join(shared)}, but differ otherwise. Keep one of them."
            )
    rows = pl.Series([found.get(key) for key in wanted], dtype=pl.UInt32)
    if missing := rows.null_count():
        names = table.labels(shared[0]).filter(rows.is_null()).drop_nulls().unique().sort()
        log.warning(
            f"{extra.name} has no row with the {' and '.join(shared)} of {missing:,} of "
            f"{table.height:,} items, so their {listing(new)} is unknown. {listing(names, 5)}"
        )
    return table.with_columns(cells.select(pl.all().gather(rows)).to_dict())


def _keys(table: Table, names: list[str]) -> list[tuple[float, ...] | None]:
    keys = np.column_stack([table.keys(name) for name in names])
    return [None if np.isnan(key).any() else tuple(key) for key in keys]
