"""Checking what callers pass, and turning ids into row positions."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ddpref import media, tables
from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.ids import Ids
from ddpref.columns.rules import mixed
from ddpref.errors import InputError, listing
from ddpref.language import Preference, load
from ddpref.sources import read
from ddpref.tables import Table

PreferenceLike = Preference | Mapping[str, Any] | str | os.PathLike[str] | None
_NONE = np.empty(0, np.int64)


def as_preference(given: PreferenceLike, table: Table | None = None) -> Preference:
    if isinstance(given, Preference):
        return given
    if isinstance(given, Mapping):
        return Preference.from_dict(given)
    if isinstance(given, str | os.PathLike):
        return load(given)
    if given is None and table is not None and (default := media.default_preference(table)):
        return default
    raise InputError(
        f"A preference is needed, not {type(given).__name__}: state one in a file (--pref), or "
        "learn one from example sets (--like). Only a folder of images has a default."
    )


def as_positions(given: Any, name: str, table: Table) -> Ints:
    if given is None:
        return _NONE
    rows = np.asarray(given if hasattr(given, "__array__") else _several(given))
    if rows.size and rows.dtype.kind not in "iu":
        raise InputError(
            f"{name} takes row positions, which are whole numbers from 0, not "
            f"{listing(rows.ravel()[:3].tolist())}."
        )
    if (outside := rows[(rows < 0) | (rows >= table.height)] if rows.size else _NONE).size:
        raise InputError(
            f"{name} holds {listing(outside.tolist())}, and {table.name} has rows 0 to "
            f"{table.height - 1}."
        )
    return rows.ravel().astype(np.int64)


def held_and_barred(
    table: Table, ids: Ids, include: Any, exclude: Any, include_rows: Any, exclude_rows: Any
) -> tuple[Ints, Ints]:
    """The sorted positions that must be in the set, and those that must not."""
    if include is exclude is include_rows is exclude_rows is None:
        return _NONE, _NONE
    barred = np.unique(
        np.concatenate(
            [
                as_positions(exclude_rows, "exclude_rows", table),
                *rows_named(exclude, "exclude", table, ids, required=False),
            ]
        )
    )
    held = as_positions(include_rows, "include_rows", table).tolist()
    for rows in rows_named(include, "include", table, ids, required=True):
        if not set(held) & set(rows.tolist()):  # of rows that share an id, one will do
            held.append(rows[np.isin(rows, barred).argmin()])
    if (both := np.intersect1d(held, barred).astype(np.int64)).size:
        names = table.take(both).labels(ids.column) if ids.column else both.tolist()
        raise InputError(f"Both included and excluded: {listing(names)}. Choose one.")
    return np.unique(held).astype(np.int64), barred


def rows_named(given: Any, name: str, table: Table, ids: Ids, *, required: bool) -> list[Ints]:
    """The rows of each item. `given` holds ids, and tables of earlier picks as paths or frames."""
    items = [] if given is None else [given] if _is_table(given) else _several(given)
    named = [item for item in items if not _is_table(item)]
    found = []
    for picks in (read(item) for item in items if _is_table(item)):
        if ids.column and picks.has(ids.column):
            named += picks.labels(ids.column).drop_nulls().to_list()
        else:
            found += _equal_rows(picks, table, required=required)
    return found + (ids.rows(named, name, required=required) if named else [])


def _equal_rows(picks: Table, table: Table, *, required: bool) -> list[Ints]:
    """Without ids, a row is known by its cells."""
    shared = [name for name in picks.columns if table.has(name) and table.kind(name) != "vector"]
    if not shared:
        raise InputError(
            f"{picks.name} and {table.name} have no column in common to match rows by."
        )
    both = tables.concat([table.select(shared), picks.select(shared)])
    keys: Floats = np.zeros(both.height)
    for name in shared:
        scalar = table.kind(name) in ("number", "date", "duration")
        own = both.numbers(name, table.kind(name)) if scalar else both.keys(name)
        keys = mixed(keys, np.nan_to_num(own.astype(float), nan=np.inf))
    order = np.argsort(keys[: table.height], kind="stable")
    ends = (keys[order].searchsorted(keys[table.height :], side) for side in ("left", "right"))
    found = [order[first:last] for first, last in zip(*ends, strict=True)]
    if required and (missing := [row for row, rows in enumerate(found) if not len(rows)]):
        raise InputError(f"{picks.place(missing[0])} of {picks.name} is not in {table.name}.")
    return [rows for rows in found if len(rows)]


def _is_table(item: Any) -> bool:
    return isinstance(item, os.PathLike | Table) or hasattr(item, "columns")


def _several(given: Any) -> list[Any]:
    if hasattr(given, "to_pylist"):
        return list(given.to_pylist())
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
