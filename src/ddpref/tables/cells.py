"""Small steps on a series of cells, which the rest of the package shares."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.formats.series import as_text
from ddpref.tables.vocabulary import SPACES

CELL = pl.col("cell")
_BATCH = 2**16


def mapped(series: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of CELL for each cell. As a query it runs on every core."""
    query = series.to_frame("cell").lazy().select(expression)
    return query.collect(engine="streaming").to_series()


def floats(series: pl.Series) -> Array:
    """Numbers with NaN for null. NumPy joins chunks several times faster than Polars does."""
    if series.dtype not in (pl.Float32, pl.Float64):
        series = series.cast(pl.Float64)
    if series.n_chunks() == 1:
        return series.to_numpy()
    return np.concatenate([chunk.to_numpy() for chunk in series.get_chunks()])


def tidy(series: pl.Series, blanks: tuple[str, ...] = ("",)) -> pl.Series:
    """Text without outer spaces, in one Unicode form, and null where it is blank."""
    cells, text = as_text(series), pl.first().str.strip_chars(SPACES)
    if len(cells) < 4096 or (cells.str.len_bytes() != cells.str.len_chars()).any():
        text = text.str.normalize("NFC")  # slow, and long columns of ASCII are spared it
    if series.dtype.is_float():
        text = text.str.strip_suffix(".0")
    cells = cells.to_frame().select(text).to_series()
    return blank(cells, cells.is_in(blanks))


def may_hold(text: pl.Expr, words: Iterable[str]) -> pl.Expr:
    """A quick test that spares most cells a slow comparison. Any but plain ASCII pass it."""
    wanted = pl.lit(pl.Series(list(set(words)), dtype=pl.String)).implode()
    is_ascii = text.str.len_bytes() == text.str.len_chars()
    return (text.str.contains_any(wanted, ascii_case_insensitive=True) | ~is_ascii).fill_null(False)


def distinct_rows(cells: pl.Series) -> tuple[Array, Array]:
    """The first row of each distinct cell, and for every row which of those it equals."""
    hashes = cells.hash()  # far quicker to group than text, and 64 bits do not collide in a column
    firsts = hashes.arg_unique()
    if cells.is_empty():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    codes = hashes.replace_strict(hashes.gather(firsts), pl.int_range(len(firsts), eager=True))
    return firsts.to_numpy().astype(np.int64), codes.to_numpy()


def by_distinct(convert: Callable[[pl.Series], Array], text: pl.Series) -> Array:
    """A float for each cell, worked out once for each distinct text, and a batch at a time."""
    if len(text) <= 64:
        return convert(text)
    firsts, codes = distinct_rows(text)
    batches = (text[firsts[start : start + _BATCH]] for start in range(0, len(firsts), _BATCH))
    return np.concatenate([convert(batch) for batch in batches], dtype=np.float64)[codes]


def blank(series: pl.Series, where: pl.Series) -> pl.Series:
    return series.set(where.fill_null(False), None) if where.any() else series
