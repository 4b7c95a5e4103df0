"""A column's cells as categories or tags, and as the keys by which those are compared."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.formats.series import as_text, is_list, is_text, text_lists
from ddpref.tables import numerals, times
from ddpref.tables.cells import by_distinct, distinct_rows
from ddpref.tables.column import Column, detached, gather
from ddpref.tables.keys import list_keys, number_keys, text_keys
from ddpref.tables.lists import Splitter
from ddpref.tables.vocabulary import SPACES

_SHORT = 2000  # rows
_WHOLE = Splitter("")


def keys(column: Column) -> Array:
    if column.pieces:
        return np.concatenate([piece.view(keys) for piece in column.pieces])
    raw = column.raw
    if isinstance(raw, np.ndarray) and raw.ndim == 1:
        return number_keys(raw)
    series = column.series
    if series.dtype.is_float() or (series.dtype.is_integer() and not series.has_nulls()):
        return number_keys(series.to_numpy())
    found: Array = _by_distinct_cells(column, lambda few: text_keys(_respelled(few)))
    return found


def tag_keys(column: Column, split: bool) -> tuple[Array, Array]:
    if not _splits(column, split):
        own = column.view(keys)
        known = ~np.isnan(own)
        return np.append(0, known.cumsum()), own[known]
    found: tuple[Array, Array] = _by_distinct_cells(column, lambda few: list_keys(tags(few, split)))
    return found


def tags(column: Column, split: bool) -> pl.Series:
    """Each cell's distinct values, or null if it has none."""
    parts = _parts(column, column.schema.splitter if _splits(column, split) else _WHOLE)
    tag = pl.element().str.strip_chars(SPACES).str.normalize("NFC")
    parts = parts.list.eval(tag.filter(tag != "").unique(maintain_order=True))
    filled = pl.when(pl.first().list.len() > 0).then(pl.first())
    return parts.to_frame().select(filled).to_series()


def _splits(column: Column, split: bool) -> bool:
    if isinstance(column.raw, np.ndarray):
        return False
    dtype = column.series.dtype
    return is_list(dtype) or (is_text(dtype) and (split or column.schema.kind == "tags"))


def _parts(column: Column, splitter: Splitter) -> pl.Series:
    """A list's items, or the parts of a text. A piece that holds lists keeps its own marks."""
    if not column.pieces:
        items = text_lists(column.series)
        return splitter.split(column.labels) if items is None else items

    def of(piece: Column) -> Splitter:
        own = piece.schema.splitter
        listed = piece.schema.inferred == "tags" and not own.joined
        return own._replace(joined=splitter.joined) if listed and splitter.marks else splitter

    return pl.concat([_parts(piece, of(piece)) for piece in column.pieces])


def _by_distinct_cells(column: Column, make: Callable[[Column], Any]) -> Any:
    """A long column repeats itself, so each distinct cell is worked out once."""
    series = column.series
    if len(series) <= _SHORT or column.pieces or series.dtype.is_nested():
        return make(column)
    firsts, codes = distinct_rows(series)
    return gather(make(detached(column.name, series[firsts], column.origin, column.schema)), codes)


def _respelled(column: Column) -> pl.Series:
    """The labels, with numbers and dates in one spelling, so that keys agree across files."""
    text = column.labels
    kind = column.schema.inferred
    if kind == "number" and is_text(column.series.dtype) and (mark := column.schema.decimal):
        if mark == "." and not text.str.contains(r"[^\d.-]|^0\d").any():
            return text
        spelled = pl.Series(numerals.read(text, mark)).fill_nan(None).cast(pl.String)
        return text.zip_with(
            spelled.is_null() | text.str.contains(numerals.CODE).fill_null(True), spelled
        )
    if kind == "date" and (column.schema.order or not is_text(column.series.dtype)):
        seconds = partial(times.dates, order=column.schema.order or "day-first")
        micros = pl.Series(by_distinct(seconds, text) * 1e6).fill_nan(None)
        spelled = as_text(micros.round().cast(pl.Int64).cast(pl.Datetime("us")))
        return text.zip_with(
            spelled.is_null() | (text.str.len_bytes() < 6).fill_null(True), spelled
        )
    return text
