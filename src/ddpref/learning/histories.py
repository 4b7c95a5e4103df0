"""Reading example sets, in any form that they come in, as one table with two marks a row."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.errors import InputError, listing
from ddpref.media import playlists
from ddpref.media.folders import walk
from ddpref.media.medium import is_media
from ddpref.sources import read
from ddpref.tables import Table
from ddpref.tables.lookup import find
from ddpref.tables.naming import naming, naming_columns

log = logging.getLogger("ddpref")

_SET = re.compile(
    r"(?i)(order|basket|cart|transaction|invoice|receipt|ticket|session|playlist)"
    r"[\W_]*(id|no|number|name)?"
)
_OWN_SET = "example set"  # the header under which baskets are laid out as lines
_ITEM = re.compile(
    r"(?i)(item|product|article|sku|basket$)s?[\W_]*(id|no|code|name|description)?s?"
)
_NUMBER = re.compile(r"[-+\d.,e ]+")
_TEXT = (".csv", ".tsv", ".txt", ".dat", ".basket")
_SET_FILES = (*_TEXT, *playlists.SUFFIXES, ".xlsx", ".xls", ".ods", ".json", ".jsonl")
_GLIMPSE = 200  # lines or values, from which a file's form is judged
_NAMESAKES = 0.05  # the share of the names in a catalogue that may be taken already
RECURRING = 0.1  # items recur if this share of the picks were picked before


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
    key, parts = None if pool is None else key_column(pool, id_column), []
    for listed, run in groupby(sources, _is_list_of_names):
        if listed:
            parts.append(_of_baskets(list(run), pool, key))
            continue
        for table in (table for source in run for table in read_sets(source, pool)):
            if table.height:
                parts.append(_marked(table, pool, key, set_column, chosen_column))
            else:
                log.warning("Skipped %s, which has no rows.", table.name)
    parts = [part for part in parts if len(part.sets)]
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


def key_column(table: Table, id_column: str | None) -> str | None:
    """The column by which a preference can name an item: the id, or else a name of its own."""
    if id_column:
        return id_column
    first = next(iter(naming_columns(table)), None)
    return first if first and repeats(table.sample().keys(first)) < _NAMESAKES else None


def repeats(values: Array) -> float:
    """The share of the values that equal an earlier one."""
    return 1 - len(np.unique(values, equal_nan=False)) / len(values)


def read_sets(source: Any, pool: Table | None = None, **options: Any) -> list[Table]:
    """The tables of one source of examples. `options` are those of `read`.

    A folder of playlists or of tables gives one for each file.
    """
    if not isinstance(source, str | os.PathLike):
        return [read(source, pool=pool, **options)]
    path = Path(source).expanduser()
    if os.path.isdir(path) and (files := _set_files(path, pool)):  # noqa: PTH112
        return [table for file in files for table in read_sets(file, pool, **options)]
    if path.suffix.lower() in _TEXT and os.path.isfile(path):  # noqa: PTH113
        lines = partial(_lines, path, options.get("encoding"), options.get("separator"))
        if (start := _first_basket(glimpse := lines(_GLIMPSE), pool)) is not None:
            baskets = lines(None)[start:]
            if max(map(len, glimpse)) == 1:
                baskets = [[item for line in baskets for item in line]]
            return [replace(_long(baskets), name=path.name, path=path)]
    return [read(source, pool=pool, **options)]


def _set_files(folder: Path, pool: Table | None) -> list[Path]:
    """Empty for a folder of images or songs, which is one set unless it is the pool itself."""
    files = walk(folder)
    own = [path.resolve() for path in (pool.path, pool.folder) if path] if pool else []
    if any(is_media(file.name) or file.suffix == ".parquet" for file in files):
        listed = [file for file in files if file.suffix.lower() in playlists.SUFFIXES]
        return listed if folder.resolve() in own else []
    return [f for f in files if f.suffix.lower() in _SET_FILES and f.resolve() not in own]


def _lines(
    path: Path, encoding: str | None, separator: str | None, most: int | None
) -> list[list[str]]:
    """Without the blank cells with which a spreadsheet pads short lines."""
    lines = tables.lines(path, encoding, separator, most=most)
    return [own for line in lines if (own := [cell for cell in line if cell.strip()])]


def _first_basket(lines: list[list[str]], pool: Table | None) -> int | None:
    """The first line of a file that lists nothing but items: a set a line, or an item a line.

    None for a table, whose header names no item. One cell above the items is their header.
    """
    for start, line in enumerate(lines[:2]):
        rest = lines[start + 1 :]
        if pool is not None:
            lists_items = not any(map(pool.has, line)) and _known_share(line, pool) >= 0.5
        else:  # in a table of numbers with no header, the numbers may recur too
            plain = len(set(map(len, lines))) > 1 or not any(map(_NUMBER.fullmatch, line))
            recur = np.isin(line, [cell for other in rest for cell in other]).mean() >= 0.5
            lists_items = plain and bool(recur) and max(map(len, rest)) > 1
        if lists_items:
            return start
        if len(line) > 1 or (pool is not None and pool.has(line[0]) and max(map(len, lines)) == 1):
            break
    return None


def _known_share(names: Iterable[str], pool: Table) -> float:
    some = list(dict.fromkeys(names))[:_GLIMPSE]
    return float(np.mean([len(rows) > 0 for rows in find(pool, some, pool.id_column())] or [False]))


def _long(baskets: Sequence[Sequence[str]]) -> Table:
    sets = np.repeat(np.arange(len(baskets)), list(map(len, baskets)))
    items = pl.Series([item.strip() for basket in baskets for item in basket], dtype=pl.String)
    return tables.read({_OWN_SET: sets, "item": items}, kinds={"item": "category"})


def _is_several(examples: Any) -> bool:
    """Not a list of records, which is one table."""
    if not isinstance(examples, list | tuple):
        return hasattr(examples, "__next__") and not hasattr(examples, "read")
    return not (
        examples
        and isinstance(examples[0], dict)
        and any(np.isscalar(cell) for cell in examples[0].values())
    )


def _is_list_of_names(source: Any) -> bool:
    flat = isinstance(source, list | tuple | set) or getattr(source, "ndim", 0) == 1
    return flat and all(isinstance(one, str | int | np.integer) for one in source)


def _of_baskets(baskets: list[Any], pool: Table | None, key: str | None) -> Marked:
    """Sets that are lists of ids or names."""
    if (pool is not None and key is None) or (pool is None and len(baskets) < 2):
        raise InputError(
            "An example set that is a list of ids needs a pool with an id column (`pool`, "
            "`id_column`). Otherwise give each set as a table."
        )
    names = [
        sorted(map(str, one)) if isinstance(one, set) else list(map(str, one)) for one in baskets
    ]
    table = replace(_long([one for one in names if one]), name="the ids")
    sets = table.numbers(_OWN_SET).astype(np.int64)
    table = table.select(["item"])
    return Marked(_keyed(table, "item", pool, key), sets, np.ones(len(sets), bool))


def _marked(
    table: Table,
    pool: Table | None,
    key: str | None,
    set_column: str | None,
    chosen_column: str | None,
) -> Marked:
    def marking(stated: str | None, usual: str) -> str | None:
        if stated:
            return table.find(stated)
        # A catalogue's own column of that name describes its items: a card's set, say.
        return table.find(usual) if table.has(usual) and not (pool and pool.has(usual)) else None

    by = _OWN_SET if table.has(_OWN_SET) else marking(set_column, "set")
    mark = marking(chosen_column, "chosen")
    if by and by == mark:
        raise InputError(f"Column {by!r} cannot both name the sets and mark the chosen rows.")
    if not (rest := [name for name in table.columns if name not in (by, mark)]):
        raise InputError(f"{table.name} has no column that describes or names its items.")
    item = _item_column(table.select(rest), pool, key)
    if item and not mark and _holds_baskets(table, item, pool):
        baskets = table.tags(item, split=True).drop_nulls().to_list()
        return _marked(replace(_long(baskets), name=table.name), pool, key, None, None)
    by = by or _set_column(table, item, pool, marked=bool(mark))
    sets = _sets(table, by) if by else np.zeros(table.height, np.int64)
    chosen = _chosen(table, mark) if mark else np.ones(table.height, bool)
    table = table.select(name for name in rest if name != by)
    return Marked(_keyed(table, item, pool, key) if item else table, sets, chosen)


def _item_column(table: Table, pool: Table | None, key: str | None) -> str | None:
    """The column that says which item a row is about, under whatever header."""
    headed = [name for name in table.columns if _ITEM.fullmatch(name)]
    others = [name for name in table.columns if not _SET.fullmatch(name)]
    headed = [name for name in headed if name in others] or headed  # "basket" may be either
    if pool is None:
        ids = [table.id_column(), *naming(table).title[:1], *others[: len(others) == 1]]
        return next((name for name in (*headed, *ids) if name in (*headed, *others)), None)
    if key is None or (table.has(key) and not headed):
        return key and table.find(key)
    candidates = headed or ([] if any(map(pool.has, table.columns)) else others)

    def lists_items(name: str) -> bool:
        cells = table.take(range(min(table.height, _GLIMPSE)))
        readings = cells.labels(name), cells.tags(name, split=True).explode()
        return any(_known_share(one.drop_nulls(), pool) >= 0.5 for one in readings)

    found = [name for name in candidates if not pool.has(name) and lists_items(name)]
    if len(found) > 1 and not headed:
        raise InputError(
            f"Which column of {table.name} names the items: {listing(found)}? Call it {key!r}, as "
            "the pool does, or name the other as `set_column` (--set-column)."
        )
    return found[0] if found else table.find(key) if table.has(key) else None


def _holds_baskets(table: Table, item: str, pool: Table | None) -> bool:
    if pool is None:
        return table.kind(item) == "tags" and bool(_ITEM.fullmatch(item))
    cells = table.take(range(min(table.height, _GLIMPSE)))
    parts = cells.tags(item, split=True)
    several = parts.list.len() > 1
    if not several.any() or _known_share(cells.labels(item).filter(several), pool) >= 0.5:
        return False
    return _known_share(parts.filter(several).explode(), pool) >= 0.5


def _set_column(table: Table, item: str | None, pool: Table | None, *, marked: bool) -> str | None:
    """The column that parts order lines into orders. Without one, the table is one set."""
    if item is None or (pool is None and repeats(table.keys(item)) < RECURRING):
        return None
    items = table.keys(item)

    def parts_the_lines(name: str) -> bool:
        if name == item or (pool and pool.has(name)) or table.kind(name) == "vector":
            return False
        keys = table.keys(name)
        return 1 < len(np.unique(keys)) < len(keys) and repeats(keys + 1j * items) < RECURRING

    headed = [name for name in table.columns if _SET.fullmatch(name)]
    if found := list(filter(parts_the_lines, headed)):
        return max(found, key=lambda name: len(np.unique(table.keys(name))))
    if marked or repeats(items) < RECURRING:
        return None
    if len(found := list(filter(parts_the_lines, table.columns))) > 1:
        raise InputError(
            f"Items repeat in {table.name}, so it holds several sets. Which column tells them "
            f"apart: {listing(found)}? Give it as `set_column` (--set-column)."
        )
    if found:
        log.info("Took each value of %r in %s as one set.", found[0], table.name)
    return next(iter(found), None)


def _keyed(table: Table, item: str, pool: Table | None, key: str | None) -> Table:
    """The table with its items named as the pool names them."""
    if pool is None:
        return replace(table, id=item) if _ITEM.fullmatch(item) else table
    if key is None or pool.has(item):
        return table
    cells = table.labels(item)
    names = cells.drop_nulls().unique(maintain_order=True)
    rows = np.array([own[0] if len(own) else -1 for own in find(pool, names.to_list(), key)], int)
    keys = names.clone().scatter(np.flatnonzero(rows >= 0), pool.take(rows[rows >= 0]).labels(key))
    keyed = table.with_columns({key: cells.replace(names, keys)})
    return keyed.select(name for name in keyed.columns if name != item)


def _sets(table: Table, name: str) -> Ints:
    keys = table.keys(name)
    if np.isnan(keys).any():
        raise InputError(
            f"Column {name!r} is blank in {table.place(int(np.isnan(keys).argmax()))} of "
            f"{table.name}. Name the set of every row."
        )
    _, first, number = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[number]


def _chosen(table: Table, name: str) -> Array:
    try:
        return np.asarray(table.numbers(name, "boolean") == 1)
    except tables.CellError as error:
        raise InputError(
            f"{error.fault} Mark a chosen row with 1, true, yes or x, and any other with 0, false, "
            "no or a blank."
        ) from None
