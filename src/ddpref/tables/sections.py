"""The tables of a sheet that holds several, and the facts or comments above them."""

import logging
from statistics import median
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.grid import Array, Sheet
from ddpref.language import fold
from ddpref.tables.headers import (
    BELOW,
    COMMENT,
    HEAD_ROWS,
    NUMERIC,
    Row,
    extent,
    filled,
    numbers_named,
)
from ddpref.tables.vocabulary import SPACES

log = logging.getLogger("ddpref")
_SUMMARY_ROWS = 3  # a table of no more rows, beside a longer one, only describes it


class Subtable(NamedTuple):
    start: int  # at its header; for the first, at the top of the sheet
    stop: int
    title: str
    rows: list[Row]  # its first few, but for empty ones and comments


def rows_of(sheet: Sheet, start: int, stop: int) -> list[Row]:
    """Rows as they were written, each with its own number of cells."""
    rows = zip(sheet.cells[start:stop].rows(), sheet.widths[start:stop].tolist(), strict=True)
    return [[(cell or "").strip(SPACES) for cell in row[:width]] for row, width in rows]


def choose_section(sheet: Sheet, name: str, wanted: str) -> tuple[int, int]:
    """The rows of the table that is `wanted`, or of the only one that holds items."""
    sections = _sections(sheet)
    if wanted:
        found = [
            one for n, one in enumerate(sections, 1) if fold(wanted) in (str(n), fold(one.title))
        ]
    else:
        found = [one for one in sections if len(one.rows) - 1 > _SUMMARY_ROWS]
        found = found or [max(reversed(sections), key=lambda one: len(one.rows))]
    if len(found) != 1:
        listed = "; ".join(f"{n} {_described(one, sheet)}" for n, one in enumerate(sections, 1))
        raise InputError(
            f"{name} holds {f'no table {wanted!r}' if wanted else 'several tables'}. Pick one with "
            f"--sheet {'' if sheet.separator else 'SHEET:'}NUMBER: {listed}."
        )
    if found[0].start or len(sections) > 1:
        log.info("%s: read the table %s, and skipped the rest.", name, _described(found[0], sheet))
    return found[0].start, found[0].stop


def _described(section: Subtable, sheet: Sheet) -> str:
    names = ", ".join(next((filled(row) for row in section.rows if len(filled(row)) > 1), []))
    place = f"from {sheet.counted_in} {sheet.places[section.start]}"
    return f"{section.title:.30} {place} ({names:.60})".strip()


def _sections(sheet: Sheet) -> list[Subtable]:
    counts = sheet.cells.select(pl.sum_horizontal(pl.lit(0), pl.all().is_not_null())).to_series()
    starts = [0, *_later_headers(sheet, counts.to_numpy() < 2)]
    sections, title = [], ""
    for start, stop in zip(starts, [*starts[1:], sheet.cells.height], strict=True):
        own, title = title, ""
        if stop < sheet.cells.height and counts[stop - 1] == 1:  # the title of the next table
            stop, title = stop - 1, " ".join(filled(sheet.cells.row(stop - 1)))
        rows = rows_of(sheet, start, min(stop, start + HEAD_ROWS))
        rows = [row for row in rows if any(row) and not COMMENT.match(row[0])]
        sections.append(Subtable(start, stop, own, rows))
    if len(sections) > 1 and _is_preamble(sections[0], sections[1]):
        del sections[0]
    return sections


def _is_preamble(first: Subtable, second: Subtable) -> bool:
    """A title, comments, or facts such as "Serial,1234", above a table that is wider."""
    usual = median([len(filled(row)) for row in first.rows] or [0])
    are_facts = usual == 2 < len(filled(second.rows[0])) and first.stop < HEAD_ROWS
    return usual < 2 or (are_facts and not numbers_named(first.rows[0], first.rows[1:]))


def _later_headers(sheet: Sheet, is_break: Array) -> list[int]:
    """The rows at which a table starts below something else. Empty rows and titles are breaks."""
    head, found = rows_of(sheet, 0, HEAD_ROWS), []
    header: list[str] = []  # of the table so far
    for at in _worded_rows(sheet, is_break):
        row, *below = rows_of(sheet, at, at + 1 + BELOW)
        named = numbers_named(row, [one for one in below if any(one)])
        if named is None or filled(row) == header:
            continue
        above = [one for one in head[:at] if any(one)]
        if above and _starts_table(row, named, above, is_break[at - 1]):
            found.append(at)
        elif header:
            continue
        header = filled(row)
    return found


def _worded_rows(sheet: Sheet, is_break: Array) -> list[int]:
    """The rows with no number that lie near the top, or between a break and a row of numbers."""
    after_break = np.flatnonzero(is_break[:-1] & ~is_break[1:]) + 1
    rows = np.union1d(after_break, np.arange(HEAD_ROWS))
    rows = rows[rows < len(is_break) - 1]
    if not len(rows) or not sheet.cells.width:
        return []
    numeric = pl.all().str.strip_chars(SPACES).str.contains(f"^(?:{NUMERIC.pattern})$")
    both = sheet.cells[np.append(rows, rows + 1)].select(
        pl.any_horizontal(numeric).fill_null(False)
    )
    own, next_row = both.to_series().to_numpy().reshape(2, -1)
    return list(rows[~own & (next_row | (rows < HEAD_ROWS))].tolist())


def _starts_table(row: Row, named: int, above: list[Row], after_break: bool) -> bool:
    """Whether a row that names `named` columns of numbers is no row of the table `above`."""
    widest = max((extent(one) for one in above if not COMMENT.match(one[0])), default=0)
    if not widest:  # but a comment as wide as the table may be its header
        return named > 0 or extent(row) != extent(above[-1])
    if extent(row) > widest:
        return named > 0 or after_break
    return named > 0 and (after_break or (named == extent(row) and len(above) > 1))
