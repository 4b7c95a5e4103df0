"""Workbooks and JSON Lines."""

import datetime as dt
import io
import json
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ddpref.errors import InputError, listing, suggest
from ddpref.language import fold
from ddpref.tables import layout
from ddpref.tables.cells import Cells, cells_of, clock
from ddpref.tables.decoding import check_size
from ddpref.tables.header import HEAD_ROWS, find_header
from ddpref.tables.origin import Origin
from ddpref.tables.stores import Given, Pick, Store, of_frame

if TYPE_CHECKING:
    from fastexcel import ExcelReader

log = logging.getLogger("ddpref")
MOST_SHEET_CELLS = 100_000_000


def read_workbook(data: bytes, sheet: str | int | None, origin: Origin) -> Store:
    import fastexcel

    try:
        _check_size(data, origin.name)
        book = fastexcel.read_excel(data)
        name = _choose(book, sheet, origin.name)
        grid, numbers = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
            for dtype in ("string", "float")
        )
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"Cannot read {origin.name} as a workbook ({cause}). Save it again."
        ) from None
    grid = pl.DataFrame([_sheet_text(*pair) for pair in zip(grid, numbers, strict=True)])
    first, header = find_header(grid.head(HEAD_ROWS).rows(), origin.name)
    origin = origin._replace(unit="row", spelled=True, places=first + 1)
    body = layout.body(grid.slice(first), [*header, *[None] * (grid.width - len(header))], origin)
    return of_frame(body.frame, body.origin)


def _sheet_text(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The reader rounds numbers to nine places as it spells them, and gives every time a date."""
    spelled = text.cast(pl.Float64, strict=False)
    rounded = ((spelled != numbers) & spelled.is_not_null()).fill_null(False)
    text = numbers.cast(pl.String).zip_with(rounded, text).alias(text.name)
    days = text.str.extract(r"^(\d{4}-\d\d-\d\d) \d\d:").drop_nulls()
    if len(days) and (days < "1901").all():
        return pl.Series(text.name, [cell and _elapsed(cell) for cell in text], pl.String)
    return text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")


def _elapsed(cell: str) -> str:
    """A sheet counts time from the end of 1899, and believes in a 29 February 1900."""
    if not re.fullmatch(r"(1899|1900)-\d\d-\d\d [\d:.]+", cell):
        return cell
    start = dt.datetime(1899, 12, 31 if "1899-12-31" <= cell < "1900-03" else 30)
    seconds = (dt.datetime.fromisoformat(cell) - start).total_seconds()
    return clock(seconds) if seconds >= 3600 else cell[11:]


def _check_size(data: bytes, name: str) -> None:
    """A sheet is unpacked into a full grid, so a small file with one far cell can fill memory."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), name)
        for member in archive.namelist():
            with archive.open(member) as file:
                found = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
            width = (
                sum((code - 64) * 26**n for n, code in enumerate(found[1][::-1])) if found else 0
            )
            if found and width * int(found[2]) > MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} reaches to cell {(found[1] + found[2]).decode()}, and the "
                    f"limit is {MOST_SHEET_CELLS:,} cells. Delete stray rows and columns, or save "
                    "it as CSV."
                )


def _choose(book: "ExcelReader", sheet: str | int | None, file: str) -> str:
    """The sheet of that name, or that number from 1. By default, the first that holds a table."""
    names = book.sheet_names
    if sheet is not None:
        found = [name for name in names if fold(name) == fold(str(sheet))]
        found += [name for number, name in enumerate(names, 1) if str(number) == str(sheet)]
        if not found:
            raise InputError(f"There is no sheet {sheet!r} in {file}. {suggest(sheet, names)}")
        return found[0]
    if len(names) == 1:
        return names[0]

    def fitness(name: str) -> tuple[bool, int]:
        """Notes are one column wide, and a summary is a few rows."""
        loaded = book.load_sheet(name, header_row=None, dtypes="string")
        return loaded.visible == "visible", min(loaded.width, 3) * min(loaded.height, 4)

    name = max(names, key=fitness)
    log.info("%s: read sheet %r of %s; --sheet names another.", file, name, listing(names))
    return name


def read_json(data: bytes, origin: Origin) -> Store:
    """One object a line, or one list of objects."""
    listed = data.lstrip().startswith(b"[")
    rows: list[Any] = []
    places: list[int] = []
    for line, text in enumerate([data] if listed else data.splitlines(), 1):
        try:
            found = [json.loads(text)] if text.strip() else []
        except (ValueError, RecursionError) as error:
            line += getattr(error, "lineno", 1) - 1
            raise InputError(
                f"Cannot read line {line} of {origin.name} as JSON "
                f"({getattr(error, 'msg', 'too deep or long')}). Write a whole object on each line."
            ) from None
        rows += found[0] if listed else found
        places += [line] * len(found)
    origin = (
        origin._replace(unit="item", places=1)
        if listed
        else origin._replace(unit="line", places=np.array(places))
    )
    if not any(rows):
        raise InputError(f"{origin.name} is empty. It needs an object for each item.")
    return of_records(rows, origin)


def of_records(rows: Sequence[Any], origin: Origin, pick: Pick | None = None) -> Store:
    """Rows that are dicts. A key that a row lacks is an unknown cell."""
    names: dict[Any, None] = {}
    for position, row in enumerate(rows):
        if not hasattr(row, "keys"):
            raise InputError(
                f"Found {row!r:.60} on {origin.where(position)}, where a row needs named cells."
            )
        names.update(dict.fromkeys(row.keys()))
    layout.check_width(len(names), origin.name)
    keys = list(names)

    def objects(index: int) -> list[Any]:
        return [row.get(keys[index]) for row in rows]

    def fetch(index: int) -> Cells:
        return cells_of(objects(index))

    shown = layout.unique_names(keys)
    return Given(shown, len(rows), origin, fetch, pick, None if pick else objects)
