"""Excel and OpenDocument workbooks: in through calamine, and out through XlsxWriter."""

import datetime as dt
import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import ParseError, fromstring

import numpy as np
import polars as pl

from ddpref.errors import InputError, listing, suggest
from ddpref.formats.grid import Sheet
from ddpref.formats.series import as_text, clock, text_of
from ddpref.formats.text import check_size
from ddpref.language import fold

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

log = logging.getLogger("ddpref")
MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_SHEET_CELLS = 100_000_000
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_575, 16_384, 32_767
_DAY_ZERO = {1900: dt.datetime(1899, 12, 31), 1904: dt.datetime(1904, 1, 1)}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FORMULA = re.compile(rb'<c r="([A-Z]+)\d+"([^>]*)><f[^>]*>(?:[^<]*</f>)?(?:<v>([^<]*))?')


def read(data: bytes, sheet: str | None, name: str) -> Sheet:
    import python_calamine as calamine

    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive:
            _check_size(archive, name)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        title = _choose(book, sheet, name)
        number = book.sheet_names.index(title)
        opendocument = (
            archive and "content.xml" in archive.namelist() and archive.read("content.xml")
        )
        loaded = book.get_sheet_by_name(title, load_merged_cells=not opendocument)
        rows = loaded.to_python(skip_empty_area=False)
        merged = list(_spans(opendocument, number)) if opendocument else loaded.merged_cell_ranges
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise InputError(
            f"Cannot read {name} as a workbook ({str(error).splitlines()[0]}). If it is an "
            "archive, unpack it. Otherwise save it again as .xlsx, with no password."
        ) from None
    columns = [_spelled(cells) for cells in zip(*rows, strict=True)]
    for (top, left), (bottom, _) in merged or ():
        for cells in columns[left : left + 1]:
            cells[top : bottom + 1] = cells[top : top + 1] * len(cells[top : bottom + 1])
    frame = pl.DataFrame([pl.Series(str(n), cells, pl.String) for n, cells in enumerate(columns)])
    fault = (
        "holds formulas whose values were never worked out. Open the workbook in a spreadsheet "
        "program, and save it again."
    )
    fields = _uncalculated(archive, number) if archive else ()
    places, widths = np.arange(1, len(rows) + 1), np.full(len(rows), len(columns))
    return Sheet(frame, "row", places, widths, faults=dict.fromkeys(fields, fault))


def _spans(content: bytes, sheet: int) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The top and bottom of cells that are merged in OpenDocument, which calamine does not give."""
    if b"number-rows-spanned" not in content:
        return
    top = 0
    for row in fromstring(content).findall(f".//{_TABLE}table")[sheet].iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            if height := cell.get(f"{_TABLE}number-rows-spanned"):
                yield (top, left), (top + int(height) - 1, left)
            left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _spelled(cells: Sequence[Any]) -> list[str | None]:
    """A column as text. Times keep their hours, so that 0:03:45 is never in doubt."""
    timed = any(isinstance(cell, dt.time) for cell in cells)

    def spell(cell: Any) -> str | None:
        if timed and isinstance(cell, dt.date) and cell.year in _DAY_ZERO:  # a time past 24:00
            cell = dt.datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO[cell.year]
        if isinstance(cell, dt.timedelta):
            return clock(cell.total_seconds(), hours=True)
        return text_of(cell) or None

    return [spell(cell) for cell in cells]


def _field(letters: bytes) -> int:
    """A column's number from 0, for its name such as AB."""
    return sum((code - 64) * 26**place for place, code in enumerate(letters[::-1])) - 1


def _uncalculated(archive: zipfile.ZipFile, sheet: int) -> set[int]:
    """The columns in which a program wrote formulas, and left their values empty or at 0."""
    member = f"xl/worksheets/sheet{sheet + 1}.xml"
    if not {member, "xl/workbook.xml"} <= set(archive.namelist()):
        return set()
    formulas = set(_FORMULA.findall(archive.read(member)))
    pending = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if any(value and not (pending and value == b"0") for _, _, value in formulas):
        return set()
    return {_field(letters) for letters, about, _ in formulas if b't="str"' not in about}


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is unpacked into a full grid, so a small file with one far cell can fill memory."""
    check_size(sum(member.file_size for member in archive.infolist()), name)
    for member in archive.namelist():
        with archive.open(member) as file:
            found = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
        if found and (_field(found[1]) + 1) * int(found[2]) > MOST_SHEET_CELLS:
            raise InputError(
                f"A sheet of {name} reaches to cell {(found[1] + found[2]).decode()}, and the "
                f"limit is {MOST_SHEET_CELLS:,} cells. Delete stray rows and columns, or save it "
                "as CSV."
            )


def _choose(book: CalamineWorkbook, sheet: str | None, file: str) -> str:
    """The sheet of that name, or that number from 1. By default, the first that holds a table."""
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    if sheet is not None:
        found = [name for name in names if fold(name) == fold(sheet)]
        found += [name for number, name in enumerate(names, 1) if str(number) == sheet]
        if not found:
            raise InputError(f"There is no sheet {sheet!r} in {file}. {suggest(sheet, names)}")
        return found[0]
    if len(names) == 1:
        return names[0]
    shown = {one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible}

    def fitness(name: str) -> tuple[bool, int]:
        """Notes are one column wide, and a summary is a few rows."""
        loaded = book.get_sheet_by_name(name, load_merged_cells=False)
        return name in shown, min(loaded.width, 3) * min(loaded.height, 4)

    name = max(names, key=fitness)
    log.info("%s: read sheet %r of %s; --sheet names another.", file, name, listing(names))
    return name


def dumps(frame: pl.DataFrame) -> bytes:
    import xlsxwriter

    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and this "
            f"table has {frame.height:,} and {frame.width:,}. Write .csv or .parquet."
        )
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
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
    return file.getvalue()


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
