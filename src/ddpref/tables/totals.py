"""Rows of totals and averages. An item may be called Total too, so the numbers decide."""

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.tables import numerals, times
from ddpref.tables.cells import tidy
from ddpref.tables.vocabulary import AVERAGE, BLANKS, SPACES, SUBTOTAL, TOTAL

_LABEL = rf"(?i-u)^\s*(?:{SUBTOTAL}|{TOTAL}|{AVERAGE})(?:[\s:]|$)|\s(?:sub)?total:?\s*$"
_DIGITS = r"^\PL{0,3}(?:\pL{1,3}\W{1,2})?\d"
_LABELLED = 3  # a label stands in one of the first columns


def total_rows(grid: pl.DataFrame, filled: Array) -> Array:
    """Which rows sum up others. `filled` tells the rows that are not empty."""
    totals = np.zeros(grid.height, bool)
    rows, labels = _candidates(grid)
    if not len(rows):
        return totals

    def called(words: str) -> Array:
        return labels.str.contains(rf"(?i)^(?:{words})\s*:?$").to_numpy()

    data = filled.copy()
    data[rows] = False
    # For each of these rows, how many of its cells are words, gaps, numbers, and so on.
    words, gaps, numbered, summed, repeated, averaged, beyond = np.zeros((7, len(rows)), np.int64)
    for column in grid:
        cells = tidy(column[rows], BLANKS)
        digits = cells.str.contains(_DIGITS).fill_null(False).to_numpy()
        words += cells.is_not_null().to_numpy() & ~digits
        gaps += cells.is_null().to_numpy() & (not column.filter(data).head(50).has_nulls())
        if digits.any():
            sums, same, means, larger = _compared(column, cells, rows, data)
            numbered, summed, repeated = numbered + digits, summed + sums, repeated + same
            averaged, beyond = averaged + (means & ~sums), beyond + larger
    bare, gapped, mean = words == 1, gaps > 0, called(AVERAGE)  # bare: no word but the label
    last = rows > np.flatnonzero(data).max(initial=-1)
    adds_up = (summed > 0) & (2 * (summed + averaged) >= numbered)
    restates = 2 * repeated > numbered  # the total of a single row
    found = called(SUBTOTAL) & (adds_up | restates | (bare & gapped))
    found |= ~mean & bare & gapped & (adds_up | restates)  # also "Fruit Total"
    found |= mean & bare & last & ((2 * averaged > numbered) | (gapped & (averaged > 0)))
    plain = called(TOTAL) & (bare | (last & (summed == numbered) & (len(rows) == 1)))
    # A last total may no longer add up, if rows were deleted after it was worked out.
    closing = bare & last & gapped
    found |= closing & (
        (called(rf"(?:.*\s)?(?:{TOTAL})") & (beyond > 0)) | (plain & (numbered == 0))
    )
    # Among many complete rows of a brand called Total, a few add up by chance.
    found |= plain & adds_up & (2 * (plain & adds_up).sum() > plain.sum())
    totals[rows[found]] = True
    return totals


def _candidates(grid: pl.DataFrame) -> tuple[Array, pl.Series]:
    """The rows below the first that have a label such as Total, and those labels."""
    texts = grid.get_columns()[:_LABELLED]
    rows = np.empty(0, np.int64)
    if grid.width > 1:
        found = pl.DataFrame(texts).select(pl.any_horizontal(pl.all().str.contains(_LABEL)))
        rows = np.flatnonzero(found.to_series().fill_null(False).to_numpy()[1:]) + 1
    if not len(rows):
        return rows, pl.Series(dtype=pl.String)
    cells = pl.DataFrame([text[rows] for text in texts])
    label = pl.coalesce(pl.when(pl.all().str.contains(_LABEL)).then(pl.all()))
    return rows, cells.select(label.str.strip_chars(SPACES)).to_series()


def _compared(column: pl.Series, cells: pl.Series, rows: Array, data: Array) -> Array:
    """Four tests of `cells` against their section, or against all the rows above.

    Whether each is their sum, the same as their only cell, their mean, or larger than any.
    """
    tests = sums, same, means, larger = np.zeros((4, len(rows)), bool)
    step = 0.1 ** cells.str.extract(r"[.,](\d+)\D*$").str.len_bytes().fill_null(0).to_numpy()
    for values in _readings(column):
        values = np.where(np.isfinite(values), values, np.nan)  # a song may be called Infinity
        known, stated = data & ~np.isnan(values), values[rows]
        larger |= stated > values[known].max(initial=0)
        above = np.array([np.where(known, values, 0).cumsum()[rows], known.cumsum()[rows]])
        for total, count in (above, np.diff(above, prepend=0)):
            # A total is rounded, and so are the cells that were added up.
            slack = np.minimum(step * np.sqrt(count), 0.01 * abs(stated)) + 1e-9
            equal = (abs(total - stated) <= slack) & (stated != 0)
            sums |= equal & (count > 1)
            same |= equal & (count == 1)
            means |= (count > 1) & (abs(total / np.maximum(count, 1) - stated) <= step / 2 + 1e-9)
    return tests


def _readings(column: pl.Series) -> list[Array]:
    """The column's numbers, with either decimal mark and as durations."""
    plain = column.cast(pl.Float64, strict=False)
    if plain.null_count() == column.null_count():
        return [plain.to_numpy()]
    text = tidy(column)
    cell = pl.first().str.replace(r"(\d) ?[\pL°/]+$", "$1")
    numbers = text.to_frame().select(
        point=numerals.parse(cell, "."), comma=numerals.parse(cell, ",")
    )
    clocks = [times.durations(text)] if text.str.contains("[:hms]").any() else []
    return [*(one.to_numpy() for one in numbers), *clocks]
