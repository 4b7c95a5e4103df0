"""Any file, frame or array as a table."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ddpref.errors import InputError, suggest
from ddpref.formats import delimited, frames
from ddpref.formats.forks import check_polars
from ddpref.formats.grid import Grid, Sheet
from ddpref.formats.loading import load
from ddpref.formats.text import as_utf8, read_bytes
from ddpref.language import KINDS, Kind, fold
from ddpref.tables.layout import find_table
from ddpref.tables.origin import DateOrder, Mark, Origin
from ddpref.tables.store import Store
from ddpref.tables.table import Table

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_NO_OPTIONS = Origin()


def read(
    source: Any,
    *,
    kinds: Mapping[str, Kind] | None = None,
    dates: DateOrder | None = None,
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
        path, name = _named(source)
        store = _open(
            path, origin._replace(name=name), encoding, "" if sheet is None else str(sheet)
        )
        table = Table(store, name, path)
    else:
        grid, given = frames.read(source, origin.name)
        table = Table(Store.of_grid(grid, origin, given), origin.name)
    if kinds:  # a name may be spelled loosely, and only now are the columns known
        origin.kinds.update({fold(table.find(name)): kind for name, kind in kinds.items()})
    return table


def lines(
    source: str | os.PathLike[str],
    encoding: str | None = None,
    separator: str | None = None,
    most: int | None = None,
) -> list[list[str]]:
    """The filled cells of a text file's first `most` lines, for lines that make no table."""
    check_polars()
    path, name = _named(source)
    text = as_utf8(read_bytes(path, name), encoding, name)
    return delimited.read_lists(text, _options({}, None, None, separator).separator, name, most)


def _named(source: str | os.PathLike[str]) -> tuple[Path | None, str]:
    if source == "-":
        return None, "standard input"
    path = Path(source).expanduser()
    return path, path.name or str(path)


def _options(
    kinds: Mapping[str, Kind], dates: DateOrder | None, decimal: Mark | None, separator: str | None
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
    return Origin(kinds={}, dates=dates, decimal=decimal, separator=separator)


def _open(path: Path | None, origin: Origin, encoding: str | None, wanted: str) -> Store:
    """`wanted` names a workbook's sheet, a table of a text file, or both as "sheet:table"."""
    sheet, _, table = wanted.partition(":")
    cells = load(
        path, origin.name, separator=origin.separator, encoding=encoding, sheet=sheet or None
    )
    if isinstance(cells, Sheet):
        plain_text = path is not None and path.suffix.lower() == ".txt"
        grid = find_table(cells, origin.name, wanted if cells.separator else table, plain_text)
        return Store.of_grid(grid, origin._replace(separator=cells.separator, spelled=True))
    return (
        Store.of_grid(cells, origin) if isinstance(cells, Grid) else Store.of_files(cells, origin)
    )
