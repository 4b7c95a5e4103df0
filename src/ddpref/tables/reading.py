"""Any file, frame or array as a table."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from ddpref.errors import InputError, suggest
from ddpref.language import KINDS, Kind, fold
from ddpref.tables import decoding, delimited, documents, frames, parquet
from ddpref.tables.origin import Mark, Order, Origin
from ddpref.tables.stores import Store, of_frame
from ddpref.tables.table import Table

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
        table = Table(frames.wrap(source, origin), origin.name)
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
        data = decoding.read_bytes(path, origin.name)
    except OSError as error:
        missing = path and isinstance(error, FileNotFoundError) and path.parent.is_dir()
        near = (
            suggest(path.name, (p.name for p in path.parent.iterdir())) if path and missing else ""
        )
        hint = f" {near}" if near.startswith("Did") else ""
        raise InputError(
            f"Cannot read {path or origin.name}: {error.strerror or error}.{hint}"
        ) from None
    if data.startswith(parquet.MAGIC) and data.endswith(parquet.MAGIC):
        with parquet.readable(origin.name):
            return of_frame(pl.read_parquet(data), origin)
    if data.startswith(_WORKBOOKS):
        return documents.read_workbook(data, sheet, origin)
    data = decoding.as_utf8(data, encoding, origin.name)
    suffix = path.suffix.lower() if path else ""
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(rb'[\s\[]*\{\s*"', data):
        return documents.read_json(data, origin)
    return delimited.read_delimited(data, origin)
