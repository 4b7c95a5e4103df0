"""A table to a file or to text, with its cells as they came."""

import datetime as dt
import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from ddpref.errors import InputError, listing
from ddpref.files import whole_file
from ddpref.tables import numerals, times
from ddpref.tables.cells import as_text, is_list, is_text
from ddpref.tables.delimited import FORMULA
from ddpref.tables.table import Table

_SEPARATORS = {"csv": ",", "tsv": "\t"}
FORMATS = ("csv", "tsv", "xlsx", "parquet", "jsonl")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_575, 16_384, 32_767


def write(table: Table, path: str | os.PathLike[str]) -> None:
    """Write the table, whole or not at all, in the format that the suffix names."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        suffixes = listing(f".{name}" for name in FORMATS)
        raise InputError(f"Cannot tell a format from {path}. End it in one of {suffixes}.")
    with whole_file(path) as draft:
        if format == "parquet":
            table.typed().write_parquet(draft)
        elif format == "xlsx":
            _write_workbook(table, draft)
        else:
            draft.write_bytes(dumps(table, format).encode())


def dumps(table: Table, format: str) -> str:
    """The table as csv, tsv or jsonl."""
    if format == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in table.records())
    if format not in _SEPARATORS:
        raise InputError(f"Cannot print a table as {format!r}. Choose from 'csv', 'tsv', 'jsonl'.")
    cells = table.cells()
    frame = pl.DataFrame(
        [
            _guard(as_text(column)) if is_text(column) or is_list(column) else as_text(column)
            for column in cells
        ]
    )
    frame.columns = _guard(pl.Series(cells.columns, dtype=pl.String)).to_list()
    return frame.write_csv(separator=_SEPARATORS[format])


def _guard(text: pl.Series) -> pl.Series:
    """An apostrophe before what a spreadsheet would run. Negative numbers and a dash are safe."""
    cell = pl.first()
    safe = (
        numerals.is_number(cell) & ~cell.str.contains(r"^\+|(?i:inf)")
        | times.is_duration(cell)
        | cell.is_in(["-", "--"])
    )
    guarded = pl.when(cell.str.contains(FORMULA) & ~safe).then("'" + cell).otherwise(cell)
    return text.to_frame().select(guarded.alias(text.name)).to_series()


def _write_workbook(table: Table, path: Path) -> None:
    import xlsxwriter

    frame = table.typed()
    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and this "
            f"table has {frame.height:,} and {frame.width:,}. Write .csv or .parquet."
        )
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        for index, column in enumerate(frame):
            sheet.write_string(0, index, column.name, bold)
            for row, cell in enumerate(_sheet_cells(column), 1):
                if isinstance(cell, str):
                    sheet.write_string(row, index, cell)
                elif cell is not None:
                    sheet.write(row, index, cell, day if isinstance(cell, dt.date) else None)
        sheet.freeze_panes(1, 0)
        sheet.autofit()


def _sheet_cells(column: pl.Series) -> list[Any]:
    """What a sheet cannot hold as a number, a date or a boolean is text."""
    text = as_text(column)
    if (text.str.len_chars() > _SHEET_TEXT).any():
        raise InputError(
            f"An Excel cell holds {_SHEET_TEXT:,} characters, and column {column.name!r} has a "
            "longer one. Write .csv or .parquet."
        )
    if column.dtype.is_numeric() and not text.str.contains(r"^-?(?:\d{16}|inf)").any():
        return text.cast(pl.Float64).to_list()
    dated = column.dtype == pl.Date and (column.dt.year() > 1900).all()
    return (column if dated or column.dtype == pl.Boolean else text).to_list()
