"""A column's cells as the rows of a matrix."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables.cells import inner_type, is_list
from ddpref.tables.kinds import CELL
from ddpref.tables.origin import Array, ask
from ddpref.tables.parsing import cell_at

if TYPE_CHECKING:
    from ddpref.tables.column import Column


def vectors(column: "Column") -> Array:
    cells = column.cells()
    if isinstance(cells, np.ndarray):
        return (cells if cells.ndim > 1 else cells[:, None]).astype(np.float32, copy=False)
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float32).to_numpy()[:, None]
    if isinstance(cells.dtype, pl.Array) and cells.dtype.inner.is_numeric():
        return cells.cast(pl.Array(pl.Float32, cells.dtype.size)).to_numpy()
    lists = _number_lists(column)
    lengths = lists.list.len().fill_null(0).to_numpy()
    known = lengths > 0
    width = column.width()
    if (odd := known & (lengths != width)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{cell_at(column, row)}: {lengths[row]} numbers, where its other vectors have "
            f"{width}. Give every row as many, or leave the cell empty."
        )
    found = lists.filter(known).explode().to_numpy()[: known.sum() * width].reshape(-1, width)
    if known.all():
        return found
    matrix = np.full((len(known), width), np.nan, np.float32)
    matrix[known] = found
    return matrix


_BETWEEN = r"[^\s,;\[\]()]+"


def width(column: "Column") -> int:
    """How many numbers most of the column's vectors hold."""
    sample = column.sample()
    if isinstance(sample.dtype, pl.List):
        lengths = sample.list.len()
        if not lengths.sum():
            found = column.lazy().select(CELL.list.len()).filter(CELL > 0).head(1000)
            lengths = ask(found, column.origin)["cell"]
    else:
        lengths = column.known().head(1000).str.count_matches(_BETWEEN)
    return max(min(lengths.filter(lengths > 0).mode().to_list(), default=1), 1)


def _number_lists(column: "Column") -> pl.Series:
    series = column.series()
    if is_list(series) and inner_type(series).is_numeric():
        return series.cast(pl.List(pl.Float32))
    texts = column.labels().str.replace_all("null", "nan", literal=True).str.extract_all(_BETWEEN)
    lists = texts.list.eval(pl.element().cast(pl.Float32, strict=False))
    bad = lists.list.drop_nulls().list.len() < lists.list.len()
    if bad.any():
        raise InputError(
            f"{cell_at(column, bad.arg_true()[0])}, where it needs a vector, such as [0.1, 0.2]. "
            f'Correct the cell, or read the column another way: --kind "{column.name}=text".'
        )
    return lists
