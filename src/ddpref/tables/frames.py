"""A caller's frame, array, dict or list as a table, with no copy and no work up front."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables.cells import Cells, cells_of
from ddpref.tables.documents import of_records
from ddpref.tables.layout import unique_names
from ddpref.tables.origin import Array, Origin, Rows
from ddpref.tables.stores import Given, Pick, Store, of_array, of_frame


def wrap(source: Any, origin: Origin) -> Store:
    if isinstance(source, np.ndarray):
        return _of_array(source, origin)
    if isinstance(source, Mapping):
        return _of_dict(source, origin)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return of_frame(source, origin, _picker(source))
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _of_pandas(source, origin)
    if isinstance(source, list | tuple):
        return _of_rows(source, origin)
    if hasattr(source, "__arrow_c_stream__") and len(getattr(source, "shape", (0, 0))) == 2:
        frame = pl.DataFrame(source)
        return of_frame(frame, origin, _picker(source if hasattr(source, "take") else frame))
    if hasattr(source, "__array__"):
        return _of_array(np.asarray(source), origin)
    raise InputError(
        f"Cannot read a {type(source).__name__} as a table. Give a path, a pandas, Polars or Arrow "
        "frame, a dict of columns, a list of dicts or a 2-D array."
    )


def _picker(source: Any) -> Pick:
    return lambda rows: source if rows is None else _pick(source, rows)


def _pick(source: Any, rows: Rows) -> Any:
    if isinstance(source, (np.ndarray, pl.Series, pl.DataFrame)):
        return source[rows]
    if isinstance(source, Mapping):
        return {name: _pick(cells, rows) for name, cells in source.items()}
    if hasattr(source, "iloc"):
        return source.iloc[rows]
    if isinstance(rows, slice):
        return source[rows]
    return source.take(rows) if hasattr(source, "take") else [source[row] for row in rows.tolist()]


def _of_columns(names: Any, columns: Sequence[Any], origin: Origin, source: Any) -> Store:
    height = len(columns[0]) if columns else 0
    return Given(
        unique_names(names), height, origin, lambda i: cells_of(columns[i]), _picker(source)
    )


def _of_pandas(frame: Any, origin: Origin) -> Store:
    """An index with a name is a column too, so that it can hold the ids."""
    names = frame.columns.tolist()
    levels = [name for name in frame.index.names if name is not None and name not in names]

    # Asking pandas for a column is slow, so a small frame of floats gives all of them at once.
    small = frame.size <= 2**17 and set(frame.dtypes.tolist()) == {np.dtype(float)}
    block = frame.to_numpy() if small else None

    def fetch(index: int) -> Cells:
        if index < len(names) and block is not None:
            return cells_of(block[:, index])
        if index < len(names):
            return cells_of(frame.iloc[:, index])
        return cells_of(frame.index.get_level_values(levels[index - len(names)]).to_series())

    return Given(unique_names(names + levels), len(frame), origin, fetch, _picker(frame))


@lru_cache(16)
def _numbered(width: int) -> tuple[str, ...]:
    return tuple(map(str, range(width)))


def _of_array(array: Array, origin: Origin) -> Store:
    if array.dtype.names and array.ndim == 1:
        return _of_columns(
            array.dtype.names, [array[name] for name in array.dtype.names], origin, array
        )
    if array.ndim != 2:
        raise InputError(
            "An array needs a row for each item and a column for each feature, not the shape "
            f"{array.shape}. For one feature, pass array[:, None]."
        )
    names = _numbered(array.shape[1])
    if array.dtype.kind in "fiub" and not isinstance(array, np.ma.MaskedArray):
        return of_array(np.asarray(array), names, origin)
    return _of_columns(names, list(array.T), origin, array)


def _length(cells: Any) -> int:
    """-1 for what is no sequence of cells."""
    try:
        return (
            len(cells)
            if type(cells) is np.ndarray or not isinstance(cells, str | bytes | set | Mapping)
            else -1
        )
    except TypeError:
        return -1


def _of_dict(columns: Mapping[Any, Any], origin: Origin) -> Store:
    heights = set(map(_length, columns.values()))
    if -1 in heights:
        raise InputError("A dict needs a list or an array for each column: {'tempo': [90, 120]}.")
    if len(heights) > 1:
        lengths = ", ".join(f"{name!r} has {len(cells):,}" for name, cells in columns.items())
        raise InputError(f"Every column needs the same number of rows, but {lengths}.")
    return _of_columns(columns, list(columns.values()), origin, columns)


def _of_rows(rows: Sequence[Any], origin: Origin) -> Store:
    if not rows or hasattr(rows[0], "keys"):
        return of_records(rows, origin, _picker(rows))
    widths = set(map(_length, rows))
    if len(widths) > 1 or -1 in widths:
        raise InputError("A list needs a dict for each row, or lists of one length.")
    names = getattr(rows[0], "_fields", None) or _numbered(widths.pop())
    return _of_columns(names, list(zip(*rows, strict=True)), origin, rows)
