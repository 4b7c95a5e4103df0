"""A caller's frame, array, dict or list, with no copy and no work up front."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats import arrow, records
from ddpref.formats.forks import check_polars
from ddpref.formats.grid import Array, Grid, Positions, Raw
from ddpref.formats.series import raw_of


def read(source: Any, name: str) -> tuple[Grid, Any]:
    """The cells, and the object from which `pick` takes rows to give back."""
    if isinstance(source, np.ndarray):
        return _of_array(source), source
    if isinstance(source, Mapping):
        return _of_dict(source), source
    if isinstance(source, list | tuple):
        return _of_rows(source, name), source
    if isinstance(source, pl.DataFrame):
        nested = arrow.nested_fields(source.schema)
        whole = source.with_columns(**nested) if nested else source
        return of_columns(whole.columns, whole.get_columns())._replace(nested=list(nested)), source
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _of_pandas(source), source
    is_arrow = hasattr(source, "__arrow_c_stream__") and len(getattr(source, "shape", "..")) == 2
    if is_arrow or isinstance(source, pl.LazyFrame):
        check_polars()
        arrow.accept_zones(source.schema if is_arrow and hasattr(source, "schema") else "")
        frame = source.collect() if isinstance(source, pl.LazyFrame) else pl.DataFrame(source)
        return read(frame, name)[0], source if hasattr(source, "take") else frame
    if hasattr(source, "__array__"):
        return read(np.asarray(source), name)
    raise InputError(
        f"Cannot read a {type(source).__name__} as a table. Give a path, a pandas, Polars or Arrow "
        "frame, a dict of columns, a list of dicts or a 2-D array."
    )


def pick(source: Any, rows: Positions) -> Any:
    """Some rows of a caller's object, in its own type."""
    if isinstance(source, pl.Series | pl.DataFrame):
        check_polars()
        return source[rows]
    if isinstance(source, Mapping):
        return {name: pick(cells, rows) for name, cells in source.items()}
    if hasattr(source, "iloc"):
        return source.iloc[rows]
    if isinstance(source, np.ndarray) or isinstance(rows, slice):
        return source[rows]
    return source.take(rows) if hasattr(source, "take") else [source[row] for row in rows.tolist()]


def with_column(source: Any, name: str, values: Array) -> Any:
    """A caller's object with this column set, or None if its type has no named columns."""
    if isinstance(source, pl.DataFrame):
        return source.with_columns(pl.Series(name, values))
    if isinstance(source, Mapping):
        return {**source, name: values.tolist()}
    if hasattr(source, "assign"):
        return source.assign(**{name: values})
    if hasattr(source, "append_column"):
        others = [other for other in source.column_names if other != name]
        return source.select(others).append_column(name, [values])
    if isinstance(source, list) and all(isinstance(row, Mapping) for row in source):
        return [{**row, name: value} for row, value in zip(source, values.tolist(), strict=True)]
    return None


def of_columns(names: Sequence[object], columns: Sequence[Any]) -> Grid:
    return Grid(names, len(columns[0]) if columns else 0, lambda field: raw_of(columns[field]))


def _of_pandas(frame: Any) -> Grid:
    """An index with a name is a column too, so that it can hold the ids."""
    names = frame.columns.tolist()
    levels = [name for name in frame.index.names if name is not None and name not in names]

    # Asking pandas for a column is slow, so a small frame of floats gives all of them at once.
    small = frame.size <= 2**17 and set(frame.dtypes.tolist()) == {np.dtype(float)}
    block = frame.to_numpy() if small else None

    def fetch(field: int) -> Raw:
        if field >= len(names):
            return raw_of(frame.index.get_level_values(levels[field - len(names)]).to_series())
        return raw_of(frame.iloc[:, field] if block is None else block[:, field])

    return Grid(names + levels, len(frame), fetch)


def _of_array(array: Any) -> Grid:
    if array.dtype.names and array.ndim == 1:
        return of_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim != 2:
        raise InputError(
            "An array needs a row for each item and a column for each feature, not the shape "
            f"{array.shape}. For one feature, pass array[:, None]."
        )
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    return Grid(range(array.shape[1]), len(array), lambda field: raw_of(array[:, field]))


def _length(cells: Any) -> int:
    """-1 for what is no sequence of cells."""
    try:
        return -1 if isinstance(cells, str | bytes | set | dict) else len(cells)
    except TypeError:
        return -1


def _of_dict(columns: Mapping[Any, Any]) -> Grid:
    heights = set(map(_length, columns.values()))
    if -1 in heights:
        raise InputError("A dict needs a list or an array for each column: {'tempo': [90, 120]}.")
    if len(heights) > 1:
        lengths = ", ".join(f"{name!r} has {len(cells):,}" for name, cells in columns.items())
        raise InputError(f"Every column needs the same number of rows, but {lengths}.")
    return of_columns(list(columns), list(columns.values()))


def _of_rows(rows: Sequence[Any], name: str) -> Grid:
    if not rows or hasattr(rows[0], "keys"):
        return records.of_rows(rows, name)._replace(objects=None)
    widths = set(map(_length, rows))
    if len(widths) > 1 or -1 in widths:
        raise InputError("A list needs a dict for each row, or lists of one length.")
    names = getattr(rows[0], "_fields", None) or range(widths.pop())
    return of_columns(names, list(zip(*rows, strict=True)))
