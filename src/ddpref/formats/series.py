"""Any sequence of values as a Polars series, and any series as text."""

import datetime as dt
import json
import sys
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats import arrow
from ddpref.formats.forks import check_polars
from ddpref.formats.grid import Raw


def raw_of(values: Any) -> Raw:
    """Numeric arrays stay as they are, and the rest becomes a series."""
    if isinstance(values, np.ndarray) and not isinstance(values, np.ma.MaskedArray):
        return _from_array(values)
    if isinstance(values, pl.Series):
        return _from_polars(values)
    if hasattr(values, "isna") and hasattr(values, "iloc"):
        return _from_pandas(values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        check_polars()
        arrow.accept_zones(getattr(values, "type", ""))
        return _from_polars(pl.Series(values))
    return _from_objects(values.tolist() if hasattr(values, "tolist") else list(values))


def _from_array(array: Any) -> Raw:
    if array.dtype.kind in "fiub":
        if type(array) is not np.ndarray or not array.dtype.isnative:
            array = np.asarray(array, array.dtype.newbyteorder("="))
        return array.reshape(len(array), -1) if array.ndim > 2 else array  # type: ignore[no-any-return]
    if array.dtype.kind in "Mm" and array.ndim == 1:
        return pl.Series(array.astype(f"{array.dtype.kind}8[us]"))
    return _from_objects(array.tolist())


def _from_polars(series: pl.Series) -> Raw:
    dtype = series.dtype
    if dtype in (pl.Float32, pl.Float64) and series.n_chunks() == 1 and not series.has_nulls():
        return series.to_numpy()  # a view
    if dtype == pl.Object:
        return _from_objects(series.to_list())
    converted = arrow.plain(pl.first(), dtype, lambda: series.drop_nulls().head(100))
    return series if converted is None else series.to_frame().select(converted).to_series()


def _from_pandas(column: Any) -> Raw:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _from_array(column.to_numpy())
    check_polars()
    if column.dtype == "category":  # only its levels need converting, and they may be ordered
        levels = pl.Series(raw_of(column.cat.categories.to_series()))
        if column.cat.ordered and levels.dtype == pl.String:
            levels = levels.cast(pl.Enum(levels))
        return levels.gather(pl.Series(column.cat.codes.to_numpy()).replace(-1, None))
    if column.dtype != object and sys.modules.get("pyarrow"):  # pandas loads it if it is there
        arrow.accept_zones(column.dtype)
        with suppress(TypeError):  # Arrow has no sparse columns
            return _from_polars(pl.Series(pl.from_pandas(column)))
    return _from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_objects(values: list[Any]) -> Raw:
    check_polars()
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return _from_texts(values)
    if types == {np.ndarray} and len({np.shape(value) for value in values}) == 1:
        stacked = np.stack(values)
        if stacked.dtype.kind == "f":
            return raw_of(stacked)
    if not types <= {int, float, bool}:
        values = [_plain(value) for value in values]
        types = set(map(type, values)) - {type(None)}
    if types == {list}:
        return _from_lists(values)
    if types in ({float}, {int, float}):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if types == {int} and all(abs(value or 0) < 2**63 for value in values):
        return pl.Series(values, dtype=pl.Int64)
    if len(types) == 1 and types <= {bool, dt.date, dt.datetime, dt.time, dt.timedelta}:
        return pl.Series(values)
    return _from_texts([text_of(value) for value in values])


def _from_texts(texts: list[str | None]) -> pl.Series:
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The cell {error.object!r:.80} holds half a character. Mend it."
        ) from None


def _from_lists(rows: list[list[Any] | None]) -> pl.Series:
    types = {type(item) for row in rows for item in row or ()} - {type(None)}
    if types and types <= {int, float}:
        return pl.Series(rows, dtype=pl.List(pl.Int64 if types == {int} else pl.Float64))
    texts = [row and [text_of(item) for item in row] for row in rows]
    return pl.Series(texts, dtype=pl.List(pl.String))


def _plain(value: Any) -> Any:
    if type(value) is float:
        return value if value == value else None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value.astype(f"{value.dtype.kind}8[us]").item()
    if isinstance(value, np.float32):
        value = float(str(value))  # 0.1, not 0.10000000149
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [item if type(item) in (float, str) else _plain(item) for item in value]
    if type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    if isinstance(value, dt.datetime):
        utc = value.astimezone(dt.UTC) if value.tzinfo else value
        return dt.datetime.combine(utc.date(), utc.time())
    return value


def text_of(value: Any) -> str | None:
    """One value as `as_text` would spell it."""
    if value is None or isinstance(value, str):
        return value
    value = _plain(value)
    if isinstance(value, bool | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    if isinstance(value, list):
        return ";".join(text_of(item) or "" for item in value)
    if isinstance(value, dt.date | dt.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, dt.timedelta):
        return clock(value.total_seconds())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return None if value is None else str(value)


def clock(seconds: float, *, hours: bool = False) -> str:
    """Seconds as 3:45 or 1:02:03."""
    whole, micro = divmod(round(abs(seconds) * 1e6), 10**6)
    hour, minute = divmod(whole // 60, 60)
    text = f"{hour}:{minute:02}" if hour or hours else str(minute)
    fraction = f".{micro:06}".rstrip("0") if micro else ""
    return f"{'-' if seconds < 0 else ''}{text}:{whole % 60:02}{fraction}"


def is_list(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List | pl.Array)


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum | pl.Null)


def inner_type(dtype: pl.DataType) -> Any:
    """The type of a list's items; None for any other type."""
    return dtype.inner if isinstance(dtype, pl.List | pl.Array) else None


def text_lists(series: pl.Series) -> pl.Series | None:
    """A list column with its items as text, if they are simple values."""
    inner = inner_type(series.dtype)
    if inner is None or inner.is_nested() or isinstance(inner, pl.Duration | pl.Binary):
        return None
    return series.cast(pl.List(inner)).cast(pl.List(pl.String))


def as_text(series: pl.Series) -> pl.Series:
    """Cells of any type as text that reads back as the same values."""
    dtype = series.dtype
    if dtype.is_float():
        return series.fill_nan(None).cast(pl.String)
    if (items := text_lists(series)) is not None:
        if inner_type(dtype).is_numeric():
            numbers = items.list.eval(pl.element().fill_null("NaN")).list.join(", ")
            return ("[" + numbers + "]").alias(series.name)
        return items.list.join(";")
    if isinstance(dtype, pl.Datetime):
        zone = "%:z" if dtype.time_zone else ""
        return series.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}").str.strip_suffix("T00:00:00")
    if dtype.is_nested() or isinstance(dtype, pl.Duration | pl.Time | pl.Binary | pl.Object):
        return pl.Series(series.name, [text_of(cell) for cell in series.to_list()], pl.String)
    return series.cast(pl.String)
