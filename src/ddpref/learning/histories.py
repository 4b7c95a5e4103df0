"""Reading example sets, in any form that they come in, as one table with two marks a row."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.errors import InputError
from ddpref.learning.order_lines import (
    GLIMPSE,
    are_items,
    baskets_of,
    item_column,
    key_column,
    keyed,
    says_yes,
    set_columns,
    set_keys,
)
from ddpref.media import playlists
from ddpref.media.folders import walk
from ddpref.media.medium import is_media
from ddpref.sources import read
from ddpref.tables import Table

log = logging.getLogger("ddpref")

_OWN_SET = "example set"  # the header under which baskets are laid out as lines
_MOST_TITLES = 3  # lines
_NUMBER = re.compile(r"[-+\d.,e ]+")
_TEXT = (".csv", ".tsv", ".txt", ".dat", ".basket")
_SET_FILES = (*_TEXT, *playlists.SUFFIXES, ".xlsx", ".xls", ".ods", ".json", ".jsonl")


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
    alone = len(sources) == 1
    for listed, run in groupby(sources, _is_list_of_names):
        if listed:
            parts.append(_of_baskets(list(run), pool, key))
            continue
        for table in (table for source in run for table in read_sets(source, pool)):
            if table.height:
                parts.append(_marked(table, pool, key, set_column, chosen_column, alone=alone))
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


def is_own_pool(examples: Any, pool: Table) -> bool:
    """Whether the pool is the history itself, and so tells nothing more about the items."""
    source = examples[0] if isinstance(examples, list | tuple) and len(examples) == 1 else examples
    if path := source if isinstance(source, str | os.PathLike) else getattr(source, "path", None):
        return Path(path).is_file() and pool.path is not None and pool.path.samefile(path)
    # Reading a stream would use it up.
    if pool.path or hasattr(source, "__next__") or _is_several(source) or _is_list_of_names(source):
        return False
    return (table := read(source)).height == pool.height and table.cells().equals(pool.cells())


def read_sets(source: Any, pool: Table | None = None, **options: Any) -> list[Table]:
    """The tables of one source of examples. `options` are those of `read`.

    A folder of playlists or of tables gives one for each file.
    """
    if not isinstance(source, str | os.PathLike):
        return [read(source, pool=pool, **options)]
    path = Path(source).expanduser()
    if path.is_dir() and (files := _set_files(path, pool)):
        return [table for file in files for table in read_sets(file, pool, **options)]
    if path.suffix.lower() in _TEXT and path.is_file():
        pool = None if pool is not None and is_own_pool(path, pool) else pool
        lines = partial(_lines, path, options.get("encoding"), options.get("separator"))
        if (start := _first_basket(glimpse := lines(GLIMPSE), pool)) is not None:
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
    return list(filter(None, tables.lines(path, encoding, separator, most)))


def _first_basket(lines: list[list[str]], pool: Table | None) -> int | None:
    """The first line of a file that lists nothing but items: a set a line, or an item a line.

    None for a table, whose header names no item. Lone cells above the items are their titles.
    """
    for start, line in enumerate(lines[: _MOST_TITLES + 1]):
        rest = lines[start + 1 :]
        if pool is not None:
            lists_items = not any(map(pool.has, line)) and all(
                are_items(own, pool) for own in (line, chain(*rest or [line]))
            )
        else:  # in a table of numbers with no header, the numbers may recur too
            plain = len(set(map(len, lines))) > 1 or not any(map(_NUMBER.fullmatch, line))
            later = {cell.casefold() for cell in chain(*rest)}
            recur = 2 * sum(cell.casefold() in later for cell in line) >= len(line)
            lists_items = plain and recur and max(map(len, rest)) > 1
        if lists_items:
            return start
        if len(line) > 1 or (pool is not None and pool.has(line[0]) and max(map(len, lines)) == 1):
            break
    return None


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
    return Marked(keyed(table, "item", pool, key), sets, np.ones(len(sets), bool))


def _marked(
    table: Table,
    pool: Table | None,
    key: str | None,
    set_column: str | None,
    chosen_column: str | None,
    *,
    alone: bool = False,
) -> Marked:
    """`alone` tells that the table is all the examples that there are."""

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
    item = item_column(table.select(rest), pool, key)
    baskets = [] if mark else baskets_of(table.select(rest), item, pool, whole=alone and not by)
    if baskets:
        log.info("Took each row of %s as one set.", table.name)
        return _marked(replace(_long(baskets), name=table.name), pool, key, None, None)
    names = [by] if by else set_columns(table.select(rest), item, pool, marked=bool(mark))
    sets = _sets(table, names) if names else np.zeros(table.height, np.int64)
    chosen = _chosen(table, mark) if mark else np.ones(table.height, bool)
    table = table.select(name for name in rest if name not in names)
    return Marked(keyed(table, item, pool, key) if item else table, sets, chosen)


def _sets(table: Table, names: list[str]) -> Ints:
    keys = set_keys(table, names)
    if np.isnan(keys).any():
        raise InputError(
            f"Column {names[0]!r} is blank in {table.place(int(np.isnan(keys).argmax()))} of "
            f"{table.name}. Name the set of every row."
        )
    _, first, number = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[number]


def _chosen(table: Table, name: str) -> Array:
    try:
        return says_yes(table, name)
    except tables.CellError as error:
        raise InputError(
            f"{error.fault} Mark a chosen row with 1, true, yes or x, and any other with 0, false, "
            "no or a blank."
        ) from None
