"""Workbooks and JSON Lines."""

import json
import logging
from typing import Any

import numpy as np
import polars as pl

from ddpref.errors import InputError, listing, suggest
from ddpref.language import fold
from ddpref.tables import layout
from ddpref.tables.cells import cells_of
from ddpref.tables.origin import Origin

log = logging.getLogger("ddpref")


def read_workbook(
    data: bytes, sheet: str | int | None, origin: Origin
) -> tuple[pl.DataFrame, Origin]:
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        for name in _sheets(book.sheet_names, sheet, origin.name):
            grid = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            if grid.height:
                break
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"Cannot read {origin.name} as a workbook: {cause}. Save it again."
        ) from None
    if sheet is None and len(book.sheet_names) > 1:
        log.info(
            "%s: read sheet %r of %s; --sheet names another.",
            origin.name,
            name,
            listing(book.sheet_names),
        )
    top = layout.header_row(grid.head(layout.HEAD_ROWS).rows(), origin.name)
    rows = grid.slice(top + 1).select(
        pl.all()
        .str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        .str.replace(r"^1899-12-3[01] ", "")
    )
    places = np.arange(rows.height) + top + 2
    return layout.body(rows, grid.row(top), places, origin._replace(unit="row"))


def _sheets(names: list[str], sheet: str | int | None, book: str) -> list[str]:
    """A sheet goes by its name, or by its number from 1."""
    if sheet is None:
        return names
    found = [name for name in names if fold(name) == fold(str(sheet))]
    found = found or [name for number, name in enumerate(names, 1) if str(number) == str(sheet)]
    if not found:
        raise InputError(f"There is no sheet {sheet!r} in {book}. {suggest(sheet, names)}")
    return found


def read_json(data: bytes, origin: Origin) -> tuple[pl.DataFrame, Origin]:
    """One object a line, or one list of objects."""
    listed = data.lstrip().startswith(b"[")
    rows: list[Any] = []
    places: list[int] = []
    for line, text in enumerate([data] if listed else data.splitlines(), 1):
        try:
            found = [json.loads(text)] if text.strip() else []
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {line + getattr(error, 'lineno', 1) - 1} of {origin.name} is not valid JSON "
                f"({getattr(error, 'msg', 'too deep or too long')}). Write one whole object on each line."
            ) from None
        rows += found[0] if listed else found
        places += [line] * len(found)
    origin = (
        origin._replace(unit="item", places=1)
        if listed
        else origin._replace(unit="line", places=np.array(places))
    )
    columns = columns_of_records(rows, origin)
    names = layout.unique_names(columns)
    frame = pl.DataFrame(
        [
            pl.Series(name, cells_of(cells))
            for name, cells in zip(names, columns.values(), strict=True)
        ]
    )
    return frame, origin


def columns_of_records(rows: Any, origin: Origin) -> dict[Any, list[Any]]:
    names: dict[Any, None] = {}
    for position, row in enumerate(rows):
        if not hasattr(row, "keys"):
            raise InputError(
                f"Found {row!r:.60} on {origin.where(position)}, where a row needs named cells."
            )
        names.update(dict.fromkeys(row.keys()))
    layout.check_width(len(names), origin.name)
    return {name: [row.get(name) for row in rows] for name in names}
