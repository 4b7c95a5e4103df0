"""Any file, frame or array as a table."""

import os
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ddpref.errors import InputError, suggest
from ddpref.language import KINDS, Kind, fold
from ddpref.tables import delimited, documents, parquet
from ddpref.tables.cells import cells_of
from ddpref.tables.layout import unique_names
from ddpref.tables.origin import Mark, Order, Origin, Rows
from ddpref.tables.stores import Given, Store, of_array
from ddpref.tables.table import Table

MOST_BYTES = 4 * 2**30
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_NO_OPTIONS = Origin()


def read(
    source: Any,
    *,
    kinds: Mapping[str, Kind] | None = None,
    dates: Order | None = None,
    decimal: Mark | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Table:
    """A path ("-" is standard input), frame, dict of columns, list of rows or array as a table.

    The options settle what a file leaves open, and `kinds` overrides what is inferred.
    """
    if isinstance(source, Table):
        return source
    origin = _NO_OPTIONS
    if kinds or dates or decimal or separator:
        origin = _options(kinds or {}, dates, decimal, separator)
    if isinstance(source, str | os.PathLike):
        path = None if source == "-" else Path(source).expanduser()
        origin = origin._replace(name=(path.name or str(path)) if path else "standard input")
        table = Table(_open(path, origin, encoding, sheet), origin.name, path)
    else:
        table = Table(_wrap(source, origin), origin.name)
    for name in kinds or ():
        table.find(name)
    return table


def _options(
    kinds: Mapping[str, Kind], dates: Order | None, decimal: Mark | None, separator: str | None
) -> Origin:
    given: list[tuple[str, object, tuple[str, ...]]] = [
        ("dates", dates, ("day-first", "month-first")),
        ("decimal", decimal, (".", ",")),
        *((f"The kind of {name!r}", kind, KINDS) for name, kind in kinds.items()),
    ]
    for option, value, valid in given:
        if value is not None and value not in valid:
            raise InputError(f"{option} cannot be {value!r}. {suggest(value, valid)}")
    separator = separator and _SEPARATORS.get(separator, separator)
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(f"separator cannot be {separator!r}. Give one character, or 'tab'.")
    folded = {fold(str(name)): kind for name, kind in kinds.items()}
    return Origin(kinds=folded, dates=dates, decimal=decimal, separator=separator)


def _open(
    path: Path | None, origin: Origin, encoding: str | None, sheet: str | int | None
) -> Store:
    try:
        if path and (files := parquet.files_at(path)):
            return parquet.open_files(files, path, origin)
        data = _bytes(path, origin.name)
    except OSError as error:
        missing = path and isinstance(error, FileNotFoundError) and path.parent.is_dir()
        near = suggest(path.name, os.listdir(path.parent)) if path and missing else ""
        hint = f" {near}" if near.startswith("Did") else ""
        raise InputError(
            f"Cannot read {path or origin.name}: {error.strerror or error}.{hint}"
        ) from None
    if data.startswith(parquet.MAGIC) and data.endswith(parquet.MAGIC):
        with parquet.readable(origin.name):
            frame = pl.read_parquet(data)
    elif data.startswith(_WORKBOOKS):
        frame, origin = documents.read_workbook(data, sheet, origin)
    else:
        data = delimited.as_utf8(data, encoding, origin.name)
        suffix = path.suffix.lower() if path else ""
        if suffix in (".jsonl", ".ndjson", ".json") or data[:99].lstrip(b"[ \r\n").startswith(
            b'{"'
        ):
            frame, origin = documents.read_json(data, origin)
        else:
            frame, origin = delimited.read_delimited(data, origin)
    if not frame.width:
        raise InputError(f"{origin.name} is empty. It needs a row for each item.")
    return Given(unique_names(frame.columns), frame.height, origin, frame.get_columns().__getitem__)


def _bytes(path: Path | None, name: str) -> bytes:
    if path and path.is_file():
        data = path.read_bytes() if path.stat().st_size <= MOST_BYTES else None
    else:
        with path.open("rb") if path else open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            data = stream.read(MOST_BYTES + 1)
    if data is None or len(data) > MOST_BYTES:
        raise InputError(
            f"{name} is larger than {MOST_BYTES / 2**30:g} GiB, the limit for a file that is read "
            "into memory. Save it as Parquet, which is streamed."
        )
    return data


@lru_cache(16)
def _numbered(width: int) -> tuple[str, ...]:
    return tuple(map(str, range(width)))


def _wrap(source: Any, origin: Origin) -> Store:
    if isinstance(source, np.ndarray):
        return _of_array(source, origin)
    if isinstance(source, Mapping):
        return _of_dict(source, origin)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return _of_frame(source, origin, lambda rows: source if rows is None else source[rows])
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return Given(
            unique_names(source.columns.tolist()),
            len(source),
            origin,
            lambda index: cells_of(source.iloc[:, index]),
            lambda rows: source if rows is None else source.iloc[rows],
        )
    if isinstance(source, list | tuple):
        return _of_rows(source, origin)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "take"):
        everything = np.arange(len(source))
        return _of_frame(
            pl.DataFrame(source),
            origin,
            lambda rows: source if rows is None else source.take(everything[rows]),
        )
    if hasattr(source, "__arrow_c_stream__"):
        return _wrap(pl.DataFrame(source), origin)
    if hasattr(source, "__array__"):
        return _of_array(np.asarray(source), origin)
    raise InputError(
        f"Cannot read a {type(source).__name__} as a table. Give a path, a pandas, Polars or Arrow "
        "frame, a dict of columns, a list of dicts or a 2-D array."
    )


def _of_frame(frame: pl.DataFrame, origin: Origin, pick: Any) -> Store:
    return Given(unique_names(frame.columns), frame.height, origin, frame.to_series, pick)


def _of_array(array: np.ndarray[Any, Any], origin: Origin) -> Store:
    def pick(rows: Rows | None) -> Any:
        return array if rows is None else array[rows]

    if array.dtype.names and array.ndim == 1:
        fields = array.dtype.names
        return Given(
            unique_names(fields),
            len(array),
            origin,
            lambda index: cells_of(array[fields[index]]),
            pick,
        )
    if array.ndim != 2:
        raise InputError(
            f"An array needs a row for each item and a column for each feature, not the shape "
            f"{array.shape}. For one feature, pass array[:, None]."
        )
    names = _numbered(array.shape[1])
    if array.dtype.kind in "fiub" and not isinstance(array, np.ma.MaskedArray):
        return of_array(np.asarray(array), names, origin)
    return Given(names, len(array), origin, lambda index: cells_of(array[:, index]), pick)


def _of_dict(columns: Mapping[Any, Any], origin: Origin) -> Store:
    values = list(columns.values())
    try:
        heights = {-1 if isinstance(cells, str | Mapping) else len(cells) for cells in values}
    except TypeError:
        heights = {-1}
    if -1 in heights:
        raise InputError("A dict needs a list or an array for each column: {'tempo': [90, 120]}.")
    if len(heights) > 1:
        lengths = ", ".join(f"{name!r} has {len(cells):,}" for name, cells in columns.items())
        raise InputError(f"Every column needs the same number of rows, but {lengths}.")

    def pick(rows: Rows | None) -> Any:
        return (
            columns
            if rows is None
            else {name: _pick(cells, rows) for name, cells in columns.items()}
        )

    return Given(
        unique_names(columns),
        max(heights, default=0),
        origin,
        lambda index: cells_of(values[index]),
        pick,
    )


def _of_rows(records: Any, origin: Origin) -> Store:
    if records and not hasattr(records[0], "keys"):
        if (
            len(
                {len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in records}
                | {np.size(records[0])}
            )
            > 1
        ):
            raise InputError("A list needs a dict for each row, or lists of one length.")
        columns: Any = dict(enumerate(zip(*records, strict=True)))
    else:
        columns = documents.columns_of_records(records, origin)
    values = list(columns.values())
    return Given(
        unique_names(columns),
        len(records),
        origin,
        lambda index: cells_of(values[index]),
        lambda rows: records if rows is None else _pick(records, rows),
    )


def _pick(cells: Any, rows: Rows) -> Any:
    if isinstance(cells, np.ndarray | pl.Series):
        return cells[rows]
    if hasattr(cells, "iloc"):
        return cells.iloc[rows]
    return cells[rows] if isinstance(rows, slice) else [cells[row] for row in rows.tolist()]
