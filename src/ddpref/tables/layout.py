"""Finding the table in a grid of text: its columns, and what is total, footer or empty."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables.cells import BLANKS, SPACES
from ddpref.tables.header import HEAD_ROWS, Row, filled
from ddpref.tables.origin import Array, Origin
from ddpref.tables.totals import total_rows

log = logging.getLogger("ddpref")
MOST_COLUMNS = 20_000
_NOTE = re.compile(
    r"(?i)[#*] |©|```|---|(?:source|notes?):|(?:exported|generated|end of) "
    r"|\(?\d+ (?:rows|records|items)"
)
_UNIT = re.compile(r"[^\d\s]{1,12}|[(\[].{1,20}[)\]]")


def unique_names(names: Iterable[object]) -> tuple[str, ...]:
    """Names as they are shown. Repeated ones are numbered, and a missing one is "column N"."""
    shown = [
        ("" if name is None else str(name)).strip(SPACES) or f"column {position}"
        for position, name in enumerate(names, 1)
    ]
    if len(set(shown)) == len(shown):
        return tuple(shown)
    counts, seen = Counter(shown), Counter[str]()
    for index, name in enumerate(shown):
        while counts[name] > 1 and shown[index] in counts:
            seen[name] += 1
            shown[index] = f"{name} ({seen[name]})"
    return tuple(shown)


def check_width(width: int, name: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Keep the columns "
            "that you need, or store long vectors as one list column in Parquet."
        )


class Body(NamedTuple):
    frame: pl.DataFrame
    origin: Origin
    keep: Array  # which rows of the grid it has
    fields: list[int]  # and which columns


def body(grid: pl.DataFrame, header: Row, origin: Origin) -> Body:
    """The rows below the header, named, without what is empty or is not data."""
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
    if grid.height and _is_units(grid.head(HEAD_ROWS)):
        log.warning("Skipped the units on %s.", origin.where(0))
        keep[0] = False
    if grid.width > 1 and (again := _rows_like(grid, header)).any():
        log.info("%s: skipped %d repeats of the header.", origin.name, again.sum())
        keep &= ~again
    if not keep.all():
        grid, origin = grid.filter(keep), origin.take(np.flatnonzero(keep))
    fields = _fields(grid, header, origin)
    frame = grid[:, fields]
    frame.columns = list(unique_names(header[index] for index in fields))
    return Body(frame, origin, keep, fields)


def _fields(grid: pl.DataFrame, header: Row, origin: Origin) -> list[int]:
    """The columns with a name or with cells. A few cells past the last name are a mistake."""
    named = {index for index, cell in enumerate(header) if filled([cell])}
    fields = []
    for index, column in enumerate(grid.iter_columns()):
        rows = [] if index in named else np.flatnonzero(~_is(column, "")).tolist()
        if rows and index > max(named) and len(rows) < grid.height / 2 and origin.separator:
            raise too_many(origin.where(rows[0]), index + 1, max(named) + 1)
        if rows or index in named:
            fields.append(index)
    return fields


def numeric_cells(grid: pl.DataFrame) -> pl.DataFrame:
    """Whether each cell starts like a number; null where it is blank."""
    text = pl.all().cast(pl.String).str.strip_chars(SPACES)
    return grid.select(pl.when(~text.is_in(BLANKS)).then(text.str.contains(r"^[^\pL\d]{0,3}\d")))


def _is_units(head: pl.DataFrame) -> bool:
    """A first row with a mark such as "kg" or "-" over each column of numbers, and nothing else."""
    first = [str(cell or "").strip() for cell in head.row(0)]
    marked = [index for index, cell in enumerate(first) if cell]
    if head.height < 3 or not marked or not all(_UNIT.fullmatch(first[i]) for i in marked):
        return False
    below = numeric_cells(head.slice(1)[:, marked])
    return (
        len(marked) > 1
        and all(column.all() and column.any() for column in below)
        and (len(marked) < head.width or not set(first) <= {*BLANKS})
    )


def too_many(place: str, cells: int, width: int) -> InputError:
    return InputError(
        f"There are {cells} cells on {place}, but the header has {width}. Put quotes around a cell "
        "that holds the separator, or remove the extra cell. If the columns are parted by another "
        "character, name it with --separator. If notes stand above the header, delete them."
    )


def _is(column: pl.Series, text: str) -> Array:
    if column.dtype != pl.String:
        return (column.is_null() & (not text)).to_numpy()
    return (column.str.strip_chars(SPACES) == text).fill_null(not text).to_numpy()


def _rows_like(grid: pl.DataFrame, row: Row) -> Array:
    """Which rows equal `row`. Each column is asked only about the rows still in question."""
    rows = None
    for column, cell in zip(grid.iter_columns(), row, strict=True):
        same = _is(column if rows is None else column[rows], (cell or "").strip(SPACES))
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
        note = _NOTE.match(cells[0]) or (apart or unlike if len(cells) == 1 else apart and unlike)
        if (few and note) or totals[row]:
            start = row
        elif not few or len(cells) > 1:
            break
    return start
