"""Extra columns from another table, such as each composer's year of birth."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from ddpref import tables
from ddpref.errors import InputError, listing
from ddpref.language import fold
from ddpref.media.medium import medium_of, names_of
from ddpref.media.paths import FileIndex
from ddpref.tables import Table

log = logging.getLogger("ddpref")

JoinOn = str | Sequence[str] | Mapping[str, str] | None


def with_joined(table: Table, source: Any, on: JoinOn) -> Table:
    """`table` with the columns of `source` that it lacks."""
    extra = tables.read(source)
    # Rows that came from a joined pool have the extra columns already, and those are no key.
    medium = medium_of(table)
    own = medium.columns if medium else set(map(fold, table.columns))
    shared = [name for name in extra.columns if fold(name) in own]
    keys = _key_columns(table, extra, on, shared)
    new = [name for name in extra.columns if name not in (*shared, *keys.values())]
    if not (keys and new):
        raise InputError(
            f"To be joined, {extra.name} needs a column that {table.name} has, such as "
            f"{listing(table.columns, 6)}, and one that it lacks. It has {listing(extra.columns)}. "
            "Name keys whose headers differ with join_on (--join-on OURS=THEIRS)."
        )
    cells, key_names = extra.select(new).typed(), " and ".join(keys.values())
    wanted, offered = _keys(table, extra, keys)
    by = offered.columns
    offered = offered.with_row_index("row").with_columns(cells=cells.to_struct())
    offered = offered.drop_nulls(by).unique([*by, "cells"], keep="first", maintain_order=True)
    if len(clash := offered.filter(pl.len().over(by) > 1).sort(*by, "row")["row"]):
        raise InputError(
            f"In {extra.name}, {extra.place(clash[0])} and {extra.place(clash[1])} have the same "
            f"{key_names}, but differ otherwise. Keep one of them."
        )
    rows = wanted.join(offered.drop("cells"), on=by, how="left", maintain_order="left")["row"]
    if missing := rows.null_count():
        names = table.labels(next(iter(keys))).filter(rows.is_null()).drop_nulls().unique().sort()
        if missing == table.height:
            raise InputError(
                f"No row of {extra.name} has the {key_names} of an item of {table.name}, such as "
                f"{listing(names.head(3))}. Name the columns to match with join_on (--join-on)."
            )
        log.warning(
            f"{extra.name} has no row with the {key_names} of {missing:,} of {table.height:,} "
            f"items, so their {listing(new)} is unknown. {listing(names, 5)}"
        )
    return table.with_columns(cells.select(pl.all().gather(rows)).to_dict())


def _key_columns(table: Table, extra: Table, on: JoinOn, shared: list[str]) -> dict[str, str]:
    """Each key's column in `table`, with its column in `extra`."""
    if not on:
        on = ["file"] if table.has("file") and extra.has("file") else shared
    if not isinstance(on, Mapping):
        names = [on] if isinstance(on, str) else on
        pairs = [[name] if table.has(name) else name.split("=", 1) for name in names]
        on = {pair[0]: pair[-1] for pair in pairs}
    return {table.find(ours): extra.find(theirs) for ours, theirs in on.items()}


def _keys(table: Table, extra: Table, keys: dict[str, str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The keys of both tables' rows, null where unknown. Paths match as a playlist's do."""

    def of(rows: Table, name: str, ours: str) -> pl.Series:
        if fold(ours) != "file":
            return pl.Series(rows.keys(name), nan_to_null=True)
        index = FileIndex(table)
        return pl.Series(map(index.row_like, names_of(rows, name)), dtype=pl.Int64)

    return (
        pl.DataFrame([of(table, ours, ours) for ours in keys]),
        pl.DataFrame([of(extra, theirs, ours) for ours, theirs in keys.items()]),
    )
