"""`read`: any source of a pool or an example set, as a table."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.errors import InputError
from ddpref.language import Kind
from ddpref.media import playlists
from ddpref.media.classes import as_classifier
from ddpref.media.copies import rows_in_pool
from ddpref.media.folders import survey, table_of
from ddpref.media.joining import JoinOn, with_joined
from ddpref.media.medium import IMAGES, SONGS, Medium, absolute, is_media, medium_of, paths_of
from ddpref.tables import DateOrder, Mark, Table

log = logging.getLogger("ddpref")


def read(
    source: Any,
    *,
    pool: Table | None = None,
    classes: Any = None,
    join: Any = None,
    join_on: JoinOn = None,
    folder: str | os.PathLike[str] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    dates: DateOrder | None = None,
    decimal: Mark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Table:
    """A file, frame, array, playlist, or folder of images or songs as a table.

    `pool`: the table that `source` is an example set from. Its files, and copies of them, come
    back as its own rows.
    `classes`: a pixel classifier, its file, or a table of boxes. Each class becomes a column.
    `join`: a table of extra columns, matched on the columns that the two share.
    `join_on`: the columns to match on instead; "ours=theirs", or a dict, where headers differ.
    `folder`: where the files are that a table or a playlist names, if not beside it.
    The other options settle what a table's file leaves open; `kinds` overrides what is inferred.
    """
    named = isinstance(source, (str, os.PathLike)) and source != "-"
    path = absolute(source) if named else None

    as_table = partial(
        tables.read,
        dates=dates,
        decimal=decimal,
        separator=separator,
        encoding=encoding,
        sheet=sheet,
    )

    def extended(rows: Table) -> Table:
        if join is None:
            return rows
        # The pool was joined already, and examples that lack the key are found there.
        with nullcontext() if pool is None else suppress(InputError):
            return with_joined(rows, join, join_on)
        return rows

    if join is None and join_on:
        raise InputError("join_on (--join-on) names the keys of a table to join. Give the table.")
    measured = _read_media(path, pool, classes, folder, encoding) if path else None
    table = as_table(source, kinds=kinds) if measured is None else measured
    if classes is not None and measured is None and pool is None and table is not source:
        raise InputError(f"Pixel classes need a folder of images, and {table.name} is a table.")
    if measured is None and (folder or (path and table.has("file"))):
        table = replace(table, folder=absolute(folder or _beside(path or Path())))
    if medium := medium_of(table):
        if table is not source and (kinds := {**medium.kinds, **(kinds or {})}):
            # Only now is it known that the rows are songs. Standard input cannot be read again.
            again = measured is None and (named or not isinstance(source, str))
            typed = as_table(source if again else table.cells(), kinds=kinds)
            table = replace(
                typed, name=table.name, path=table.path, folder=table.folder, skipped=table.skipped
            )
        table = replace(table, id="file", details=table.details.union(medium.details))
        if pool is not None and medium is medium_of(pool):
            return _merged(rows_in_pool(table, pool, medium), pool, table, extended)
    return table if pool is not None and all(map(table.has, pool.columns)) else extended(table)


def _beside(path: Path) -> Path:
    """Where a table's files are: in photos/ for photos.csv, and otherwise beside it."""
    return path.with_suffix("") if path.with_suffix("").is_dir() else path.parent


def _read_media(
    path: Path,
    pool: Table | None,
    classes: Any,
    folder: str | os.PathLike[str] | None,
    encoding: str | None,
) -> Table | None:
    """The table of a folder of media or of a playlist. None for any other path."""

    def measured(files: list[Path], medium: Medium, root: Path) -> Table | None:
        if classes is None:
            return table_of(files, medium, root, None)
        if medium is not IMAGES:
            raise InputError(f"Pixel classes need images, and {path.name} holds songs.")
        boxed = root if pool is None else pool.folder
        return table_of(files, medium, root, as_classifier(classes, boxed))

    if path.is_dir():
        if not (found := survey(path, None if pool is None else medium_of(pool))):
            return None
        table = measured(found[1], found[0], path)
    elif path.suffix.lower() in playlists.SUFFIXES:
        folders = [path.parent, *([absolute(folder)] if folder else [])]
        items = playlists.resolve(path, folders, pool, encoding)
        table = _of_items(items, pool, measured)
    elif is_media(path.name):
        raise InputError(f"{path.name} is one item. Name the folder that holds the whole set.")
    else:
        return None
    if table is None:
        raise InputError(f"None of the files of {path} can be read.")
    return replace(table, name=path.name, path=path)


def _of_items(
    items: Sequence[int | Path],
    pool: Table | None,
    measured: Callable[[list[Path], Medium, Path], Table | None],
) -> Table | None:
    """A playlist's rows of the pool and files outside it, in their order."""
    outside = None
    if files := [item for item in items if isinstance(item, Path)]:
        medium = IMAGES if all(f.suffix.lower() in IMAGES.suffixes for f in files) else SONGS
        outside = measured(files, medium, Path(os.path.commonpath([f.parent for f in files])))
    if pool is None or len(files) == len(items):
        return outside
    unreadable = set(files).difference(paths_of(outside) if outside else ())
    rows = [item if isinstance(item, int) else None for item in items if item not in unreadable]
    return _interleaved(rows, pool, outside)


def _merged(
    rows: Sequence[int | None], pool: Table, examples: Table, extended: Callable[[Table], Table]
) -> Table:
    """The examples, with the pool's rows in place of those that it has."""
    outside = examples.take([at for at, row in enumerate(rows) if row is None])
    if outside.height:
        log.info(
            f"The pool lacks {outside.height:,} of the {len(rows):,} items of {examples.name}."
        )
        outside = extended(outside)
    own = {name: examples.cells()[name] for name in examples.columns if not pool.has(name)}
    merged = _interleaved(rows, pool, outside)
    return replace(merged.with_columns(own) if own else merged, name=examples.name)


def _interleaved(rows: Sequence[int | None], pool: Table, outside: Table | None) -> Table:
    """The pool's `rows`, with the next row of `outside` in place of each None."""
    inside = pool.take([row for row in rows if row is not None])
    if not outside:
        return inside
    # An absolute path cannot be mistaken for the id of another file in the pool.
    outside = outside.with_columns({"file": list(map(str, paths_of(outside)))})
    order = np.argsort([row is None for row in rows], kind="stable").argsort()
    both = tables.concat([inside, outside]).take(order)
    return replace(both, folder=pool.folder, id=pool.id)
