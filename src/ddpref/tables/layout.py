"""Finding the table in a sheet of text: its columns, and what is total, footer or empty."""

import logging
import re

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.grid import Array, Grid, Sheet
from ddpref.tables.cells import CELL, mapped
from ddpref.tables.headers import HEAD_ROWS, Row, filled, find_header
from ddpref.tables.origin import Origin
from ddpref.tables.sections import choose_section, rows_of
from ddpref.tables.totals import total_rows
from ddpref.tables.vocabulary import BLANKS, FOOTNOTE, SPACES

log = logging.getLogger("ddpref")
_UNIT = re.compile(r"[^\d\s]{1,12}|[(\[].{1,20}[)\]]")


def find_table(sheet: Sheet, name: str, wanted: str, plain_text: bool) -> Grid:
    """`wanted` picks one of several tables, by its title or its number from 1."""
    sheet = _rejoined(sheet)
    start, stop = choose_section(sheet, name, wanted)
    first, header = find_header(
        rows_of(sheet, start, min(stop, start + HEAD_ROWS)), name, plain_text
    )
    rows, written = slice(start + first, stop), len(header)
    cells, widths = sheet.cells[rows], sheet.widths[rows]
    origin = Origin(name, counted_in=sheet.counted_in, places=sheet.places[rows])
    header = header + [""] * (cells.width - written)
    keep = _items(cells, header, origin)
    if not keep.all():
        cells, widths, origin = cells.filter(keep), widths[keep], origin.take(np.flatnonzero(keep))
    fields = [n for n, column in enumerate(cells) if header[n] or not _is(column, "").all()]
    if sheet.separator:
        _check_long_rows(cells, fields, header[:written], widths, origin)
        _check_short_rows(cells, [n for n in fields if header[n]], widths, origin)
    faults = {n: sheet.faults[field] for n, field in enumerate(fields) if field in sheet.faults}
    names, fetch = [header[field] for field in fields], cells[:, fields].to_series
    return Grid(names, cells.height, fetch, sheet.counted_in, origin.places, faults=faults)


def _rejoined(sheet: Sheet) -> Sheet:
    """One column of lists, such as rock;pop, if that is what the separator has cut apart.

    Its header is alone on its line. Were that a title, most lines would be parted, and the first
    of them would hold names that do not turn up again as cells.
    """
    rows = [row for row in rows_of(sheet, 0, HEAD_ROWS) if any(row)]
    lists = [set(filled(row)) for row in rows if len(row) > 1]
    if sheet.separator not in (";", "|") or not lists or len(rows[0]) > 1:
        return sheet
    is_rare = (sheet.widths > 1).mean() < 0.5 and len(lists) < len(rows) / 2
    may_be_title = " " in rows[0][0] and len({len(row) for row in rows[1:]}) == 1
    if not is_rare and (may_be_title or not any(lists[0] & later for later in lists[1:])):
        return sheet
    whole = pl.concat_str(pl.all(), separator=sheet.separator, ignore_nulls=True)
    ones = np.ones_like(sheet.widths)
    return sheet._replace(cells=sheet.cells.select(whole), widths=ones, separator=",")


def _items(grid: pl.DataFrame, header: Row, origin: Origin) -> Array:
    """Which rows are not empty, totals, a footer, units or the header again."""
    keep = ~_rows_like(grid, [""] * grid.width)
    totals = total_rows(grid, keep)
    if (footer := _footer(grid, keep, totals)) < grid.height:
        text = " ".join(filled(grid.row(footer)))
        log.warning("Skipped the footer from %s (%.60r).", origin.where(footer), text)
        keep[footer:] = False
    if len(rows := np.flatnonzero(totals & keep)):
        text = " ".join(filled(grid.row(rows[0])))
        log.warning(
            "Skipped subtotals, %d from %s (%.60r).", len(rows), origin.where(rows[0]), text
        )
        keep[rows] = False
    if grid.height and _is_units(grid.head(HEAD_ROWS), header):
        log.warning("Skipped the units on %s.", origin.where(0))
        keep[0] = False
    if len(filled(header)) > 1 and (again := _rows_like(grid, header)).any():
        log.info("%s: skipped %d repeats of the header.", origin.name, again.sum())
        keep &= ~again
    return keep


def _check_long_rows(
    grid: pl.DataFrame, fields: list[int], header: Row, widths: Array, origin: Origin
) -> None:
    """A cell just past the last name was pushed there, unless the header has room for a note."""
    past = max((n + 1 for n, name in enumerate(header) if name), default=0)
    if past not in fields:
        return
    cells = grid[:, [past]]
    rows = np.flatnonzero(~_is(cells.to_series(), ""))
    is_column, is_note = len(rows) >= grid.height / 2, not _numeric_cells(cells).to_series().any()
    if widths[rows].max() > len(header) or not (is_column or is_note):
        row = rows[(widths[rows] > len(header)).argmax()]
        raise InputError(
            f"There are {max(widths[row], past + 1)} cells on {origin.where(row)}, but the header "
            f"has {past}. Put quotes around a cell that holds the separator, or remove the extra "
            "cell. If the columns are parted by another character, name it with --separator. If "
            "notes stand above the header, delete them."
        )


def _check_short_rows(grid: pl.DataFrame, named: list[int], widths: Array, origin: Origin) -> None:
    """Some writers leave out a row's last, empty cells. One missing elsewhere shifts the rest."""
    width = max(named, default=0) + 1
    if not len(short := np.flatnonzero(widths < width)):
        return
    numeric = _numeric_cells(grid[:, :width])
    usual = numeric.filter(widths >= width).mean().to_numpy()[0]
    shifted = (abs(numeric[short].cast(pl.Float64).to_numpy() - usual) > 0.9).any(axis=1)
    if len(short) == 1 or grid[:, width - 1].filter(widths >= width).has_nulls():
        last = widths[short] - 1  # it may belong one column on
        shifted |= (usual[last] > 0.9) & (usual[last + 1] > 0.9)
    row = int(short[shifted.argmax()])
    problem = f"There are {widths[row]} cells on {origin.where(row)}, but the header has {width}"
    if shifted.any():
        raise InputError(
            f"{problem}, and it is not clear which is missing. Add a separator for each empty cell."
        )
    log.warning("%s. In %d such rows, the last cells count as unknown.", problem, len(short))


def _numeric_cells(grid: pl.DataFrame) -> pl.DataFrame:
    """Whether each cell starts like a number; null where it is blank."""
    text = pl.all().str.strip_chars(SPACES)
    return grid.select(pl.when(~text.is_in(BLANKS)).then(text.str.contains(r"^[^\pL\d]{0,3}\d")))


def _is_units(head: pl.DataFrame, header: Row) -> bool:
    """A first row with a mark such as "kg" or "-" over each column of numbers, and nothing else."""
    first = [str(cell or "").strip() for cell in head.row(0)]
    marked = [index for index, cell in enumerate(first) if cell not in ("", header[index])]
    if head.height < 3 or not marked or not all(_UNIT.fullmatch(first[i]) for i in marked):
        return False
    below = _numeric_cells(head.slice(1)[:, marked])
    return (
        len(marked) > 1
        and all(column.all() and column.any() for column in below)
        and (len(marked) < head.width or not set(first) <= {*BLANKS})
    )


def _is(column: pl.Series, text: str) -> Array:
    return mapped(column, CELL.fill_null("").str.strip_chars(SPACES) == text).to_numpy()


def _rows_like(grid: pl.DataFrame, row: Row) -> Array:
    """Which rows equal `row`. Each column is asked only about the rows still in question."""
    rows = None
    for column, cell in zip(grid.iter_columns(), row, strict=True):
        same = _is(column if rows is None else column[rows], cell)
        rows = np.flatnonzero(same) if rows is None else rows[same]
        if not len(rows):
            break
    like = np.zeros(grid.height, bool)
    like[rows] = True
    return like


def _footer(grid: pl.DataFrame, used: Array, totals: Array) -> int:
    """Where the totals and notes below the table start."""
    start, rows = grid.height, np.flatnonzero(used)[1:][-10:].tolist()
    spaced = any(
        " " in cell for cell in filled(grid[:HEAD_ROWS, 0].to_list())[: max(used.sum() - 3, 2)]
    )
    double_spaced = used.sum() * 1.5 < len(used) and len(used) > 6
    for row in reversed(rows if grid.width > 1 else []):
        cells = filled(grid.row(row))
        few = len(cells) <= grid.width / 2 and bool(filled(grid.row(row)[:1]))
        apart, unlike = not used[row - 1] and not double_spaced, " " in cells[0] and not spaced
        note = re.match(FOOTNOTE, cells[0]) or (
            apart or unlike if len(cells) == 1 else apart and unlike
        )
        if (few and note) or totals[row]:
            start = row
        elif not few or len(cells) > 1:
            break
    return start
