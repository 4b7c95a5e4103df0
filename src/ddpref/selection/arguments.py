"""Checking what callers pass, and turning ids into row positions."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ddpref import media
from ddpref.columns.ids import Ids
from ddpref.errors import InputError, listing
from ddpref.language import Preference, load
from ddpref.language.amending import for_pool
from ddpref.sources import read
from ddpref.tables import Table, as_utf8
from ddpref.tables.items import Ints, item_keys, with_copies
from ddpref.tables.matching import match
from ddpref.tables.naming import labels, naming_columns

log = logging.getLogger("ddpref")

PreferenceLike = Preference | Mapping[str, Any] | str | os.PathLike[str] | None
_NONE = np.empty(0, np.int64)


def as_preference(given: PreferenceLike, table: Table | None = None) -> Preference:
    """As it applies to the pool `table`, if there is one."""
    if isinstance(given, Mapping):
        given = Preference.from_dict(given)
    elif isinstance(given, str | os.PathLike):
        given = load(given)
    if isinstance(given, Preference):
        return given if table is None else for_pool(_bound(given, table), table.height)
    if given is None and table is not None and (default := media.default_preference(table)):
        return default
    raise InputError(
        "A preference is needed: state one (--high COLUMN, --pref FILE), learn one from example "
        "sets (--like), or give rules alone."
        if given is None
        else f"A preference is a Preference, a dict or a path, not {type(given).__name__}."
    )


def _bound(preference: Preference, table: Table) -> Preference:
    """A history's header for its items may not be the catalogue's, so the names tell the column."""
    old = preference.id_column
    if old is None or old not in preference.features or table.has(old):
        return preference
    feature = preference.features[old]
    names = [*(getattr(feature.quality, "values", None) or ()), *(feature.affinity or ())]
    columns = {table.id_column(), *naming_columns(table)} - preference.features.keys()
    held = {c: sum(map(len, table.locate(c, names))) for c in table.columns if c in columns}
    if 2 * max(held.values(), default=0) <= min(len(set(names)), table.height):  # a few are chance
        return preference
    new = max(held, key=held.__getitem__)
    log.info("%s has no column %r. Took %r, which names the same items.", table.name, old, new)
    features = {new if name == old else name: one for name, one in preference.features.items()}
    return preference.replace(features=features, id_column=new)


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
    table: Table,
    ids: Ids,
    include: Any,
    exclude: Any,
    include_rows: Any,
    exclude_rows: Any,
    copies: bool = False,
) -> tuple[Ints, Ints]:
    """The sorted positions that must be in the set, and those that must not.

    An excluded item takes its copies along, unless `copies` allows them or they are included.
    A position stands for its own row alone.
    """
    if include is exclude is include_rows is exclude_rows is None:
        return _NONE, _NONE
    excluded = np.concatenate([_NONE, *rows_named(exclude, "exclude", table, ids, required=False)])
    barred = np.union1d(excluded, as_positions(exclude_rows, "exclude_rows", table))
    held = as_positions(include_rows, "include_rows", table).tolist()
    for rows in rows_named(include, "include", table, ids, required=True):
        if not set(held) & set(rows.tolist()):  # of an item's rows, one will do
            held.append(rows[np.isin(rows, barred).argmin()])
    if (both := np.intersect1d(held, barred).astype(np.int64)).size:
        names = table.take(both).labels(ids.column) if ids.column else both.tolist()
        raise InputError(f"Both included and excluded: {listing(names)}. Choose one.")
    if not copies and len(excluded):
        others = np.setdiff1d(with_copies(table, excluded, ids.column), np.append(barred, held))
        if len(others):
            log.info(
                f"Also left out the copies of excluded items ({len(others):,}), such as "
                f"{labels(table, others[:1].tolist())[0]!r}. copies=True (--copies) allows them."
            )
            barred = np.union1d(barred, others)
    return np.unique(held).astype(np.int64), barred


def rows_named(given: Any, name: str, table: Table, ids: Ids, *, required: bool) -> list[Ints]:
    """The rows of each item. `given` holds ids, names, and earlier picks as paths or frames.

    If they are `required`, each must be one item that the table holds.
    """
    items = [] if given is None else [given] if _is_table(given) else _several(given)
    items = [one for item in items for one in _unlisted(item, table)]
    found = []
    for picks in (read(item) for item in items if _is_table(item)):
        found += _rows_of_picks(picks, name, table, ids, required=required)
    if named := [item for item in items if not _is_table(item)]:
        own = ids.rows(named, name, required=required)
        for one, rows in zip(named, own, strict=True) if required else ():
            _check_one_item(one, rows, name, table, ids)
        found += own
    return found


def _unlisted(item: Any, table: Table) -> list[Any]:
    """The ids or names in a .txt file that has one a line and no header. Anything else stays."""
    if not (isinstance(item, Path) and item.suffix.lower() == ".txt" and item.is_file()):
        return [item]
    text = as_utf8(item.read_bytes(), None, item.name).decode("utf-8-sig")
    inside = f"{table.folder}{os.sep}" if table.folder else ""  # a folder's files have whole paths
    lines = [line.strip().removeprefix(inside) for line in text.splitlines() if line.strip()]
    first = lines[0] if lines else ""
    has_header = "\t" in first or any(
        table.has(cell.strip('"')) for cell in re.split("[,;]", first)
    )
    return [item] if has_header else lines


def _rows_of_picks(
    picks: Table, name: str, table: Table, ids: Ids, *, required: bool
) -> list[Ints]:
    found = match(picks, table, ids.column).best()
    if missing := [row for row, rows in enumerate(found) if not len(rows)]:
        if len(missing) == picks.height and not any(map(table.has, picks.columns)):
            raise InputError(
                f"{picks.name} and {table.name} have no column in common to match rows by."
            )
        message = (
            f"{name}: {table.name} has no {listing(labels(picks, missing), 5)}, of the "
            f"{picks.height:,} in {picks.name}."
        )
        if required:
            raise InputError(message)
        log.warning(message)
    return [rows for rows in found if len(rows)]


def _check_one_item(given: object, rows: Ints, name: str, table: Table, ids: Ids) -> None:
    """Refuse a title that several items share. Rows that share an id may stand for each other."""
    if len(rows) > 1 and not (ids.column and len(table.locate(ids.column, [given])[0])):
        items = np.unique(item_keys(table, rows, ids.column))
        if len(items) > 1:
            choices = labels(table, items.tolist())
            if ids.column:
                shown = zip(choices, table.take(items).labels(ids.column), strict=True)
                choices = [f"{label} ({own})" for label, own in shown]
            raise InputError(
                f"{name}: {given!r} may be {listing(choices, 5)}. Give its whole name or its id."
            )


def _is_table(item: Any) -> bool:
    return isinstance(item, os.PathLike | Table) or hasattr(item, "columns")


def _several(given: Any) -> list[Any]:
    if hasattr(given, "to_pylist"):
        return list(given.to_pylist())
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
