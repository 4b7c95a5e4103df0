"""Finding the table in a grid of text: its header, and what is title, footer or empty."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables.cells import SPACES
from ddpref.tables.origin import Array, Origin

log = logging.getLogger("ddpref")
HEAD_ROWS = 60
MOST_COLUMNS = 20_000
Row = Sequence[str | None]
_TOTAL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|mean)\s*:?")
_NOTE = re.compile(
    r"(?i)[#*©(]|(?:total|source|notes?|exported|generated|printed|end of)\b|\d+ \w+"
)
_NUMERIC = re.compile(r"[-+]?\d[\d.,:/-]*")


def _filled(row: Row) -> list[str]:
    return [cell.strip(SPACES) for cell in row if cell and cell.strip(SPACES)]


def header_row(head: Sequence[Row], name: str) -> int:
    """The first row that is about as full as those below it. What lies above it is a title."""
    counts = [len(_filled(row)) for row in head]
    used = [index for index, count in enumerate(counts) if count]
    if not used:
        raise InputError(f"{name} is empty. It needs a header row, then a row for each item.")
    usual = max(Counter(counts[index] for index in used).items(), key=lambda item: item[::-1])[0]
    for index in used[:-1]:
        cells = _filled(head[index])
        apart = not counts[index + 1] and len(cells) < usual - 1
        title = (
            len(cells) <= usual / 2 or apart or (cells[0].startswith("# ") and len(cells) < usual)
        )
        if usual == 2 and not (head[index][0] or "").strip() and counts[index + 1]:
            title = False  # an unnamed index, and one column
        if not title:
            break
    else:
        index = used[0] if usual < 2 or len(used) < 2 else used[-1]
    if (
        index != used[0]
        and all(map(_NUMERIC.fullmatch, _filled(head[index])))
        and counts[index - 1]
    ):
        return used[0]
    if index != used[0]:
        log.info("%s: skipped the title above the header (%.60r).", name, _filled(head[used[0]])[0])
    return index


def unique_names(names: Iterable[object]) -> tuple[str, ...]:
    """Names as they are shown. A repeated one is numbered, and a missing one is "column N"."""
    seen: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = base = ("" if given is None else str(given)).strip(SPACES) or f"column {position}"
        copy = 1
        while name in seen:
            name = f"{base} ({(copy := copy + 1)})"
        seen[name] = None
    return tuple(seen)


def check_width(width: int, name: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Keep the columns "
            "that you need, or store long vectors as one list column in Parquet."
        )


def body(
    grid: pl.DataFrame, header: Row, places: Array, origin: Origin
) -> tuple[pl.DataFrame, Origin]:
    """The rows below the header, named, without empty rows, repeated headers and a footer."""
    header = [*header, *[None] * (grid.width - len(header))]
    keep = ~_rows_like(grid, [""] * grid.width)
    footer = _footer(grid, keep)
    if footer < grid.height:
        text = " ".join(_filled(grid.row(footer)))
        place = origin._replace(places=places).where(footer)
        log.warning("Skipped the footer from %s (%.60r).", place, text)
        keep[footer:] = False
    if grid.width > 1 and (again := _rows_like(grid, header)).any():
        log.info("%s: skipped %d repeats of the header.", origin.name, again.sum())
        keep &= ~again
    if not keep.all():
        grid, places = grid.filter(keep), places[keep]
    origin = origin._replace(places=places)
    named = [index for index, cell in enumerate(header) if _filled([cell])]
    used = []
    for index, column in enumerate(grid.iter_columns()):
        if index in named or len(rows := _is(column, "").not_().arg_true()):
            used.append(index)
            if index > named[-1] and len(rows) < grid.height / 2:
                raise too_many(origin.where(rows[0]), index + 1, named[-1] + 1)
    names = unique_names(header[index] for index in used)
    return pl.DataFrame(
        [grid[:, i].alias(name) for i, name in zip(used, names, strict=True)]
    ), origin


def too_many(place: str, cells: int, width: int) -> InputError:
    return InputError(
        f"There are {cells} cells on {place}, but the header has {width}. Put quotes around a cell "
        "that holds the separator, or remove the extra cell. If the columns are parted by another "
        "character, name it with --separator."
    )


def _is(column: pl.Series, text: str) -> pl.Series:
    return column.fill_null("").str.strip_chars(SPACES) == text


def _rows_like(grid: pl.DataFrame, row: Row) -> Array:
    """Which rows equal `row`. Each column is asked only about the rows still in question."""
    rows = None
    for column, cell in zip(grid.iter_columns(), row, strict=True):
        same = _is(column if rows is None else column[rows], (cell or "").strip(SPACES)).to_numpy()
        rows = np.flatnonzero(same) if rows is None else rows[same]
        if not len(rows):
            break
    like = np.zeros(grid.height, bool)
    like[rows] = True
    return like


def _footer(grid: pl.DataFrame, filled: Array) -> int:
    """Where the totals and notes below the table start."""
    start, rows = grid.height, np.flatnonzero(filled)[1:][-10:].tolist()
    for row in reversed(rows if grid.width > 1 else []):
        cells = _filled(grid.row(row))
        lone = len(cells) == 1 and bool(_filled(grid.row(row)[:1]))
        total = _TOTAL.fullmatch(cells[0]) and all(map(_NUMERIC.search, cells[1:]))
        if total or (lone and (_NOTE.match(cells[0]) or not filled[row - 1])):
            start = row
        elif not lone:
            break
    return start
