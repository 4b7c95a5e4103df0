"""Any sequence of values as a Polars series, and any series as text."""

import datetime as dt
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables.origin import Array

Cells = Array | pl.Series
_BATCH = 2**16

# No value in any kind of column. "None" and "?" may be categories, so only numbers lose them.
BLANKS = (
    "", "N/A", "n/a", "N/a", "#N/A", "#NA", "#NV", "<NA>", "NA", "n.a.", "N.A.", "NULL", "null",
    "NaN", "nan", "NaT", "\\N", "-", "--", "–", "—",
)  # fmt: skip
NO_NUMBER = (
    r"(?i)^(?:n/?a|n\.[ad]\.?|n/d|nan|null|none|nil|missing|unknown|tb[ad]|k\. ?a\.|\?+|\.+|-+"
    r"|#(?:div/0!|value!|ref!|num!|null!|name\?|wert!))$"
)
SPACES = " \t\r\n\u00a0\u2007\u2009\u202f\u3000\u200b\ufeff"
TRUTHS = {
    **dict.fromkeys(("true", "yes", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "no", "falsch", "faux", "falso"), 0.0),
}
# These mean yes and no only as a pair, or in a column that is known to be boolean.
PAIRS = (("y", "n"), ("t", "f"), ("ja", "nein"), ("oui", "non"))
FLAGS = {
    **TRUTHS,
    **dict.fromkeys(("1", "1.0", "on", "x", "sí", "si", *(yes for yes, _ in PAIRS)), 1.0),
    **dict.fromkeys(("0", "0.0", "off", *(no for _, no in PAIRS)), 0.0),
}


def cells_of(values: Any) -> Cells:
    """Numeric arrays stay as they are, and the rest becomes a series."""
    if type(values) is np.ndarray and values.dtype.kind in "fiub" and values.ndim < 3:
        return values
    if isinstance(values, pl.Series):
        return _from_objects(values.to_list()) if values.dtype == pl.Object else values
    if hasattr(values, "isna") and hasattr(values, "iloc"):
        return _from_pandas(values)
    if isinstance(values, np.ma.MaskedArray):
        return _from_objects(values.tolist())
    if not isinstance(values, np.ndarray):
        if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
            return pl.Series(values)
        return _from_objects(values.tolist() if hasattr(values, "tolist") else list(values))
    if values.dtype.kind in "fiub":
        return np.asarray(values.reshape(len(values), -1) if values.ndim > 2 else values)
    if values.dtype.kind in "Mm" and values.ndim == 1:
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    return _from_objects(values.tolist())


def _from_pandas(column: Any) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return cells_of(column.to_numpy())
    if getattr(column.dtype, "tz", None) is not None:
        return pl.Series(cells_of(column.dt.tz_convert(None))).dt.replace_time_zone("UTC")
    if hasattr(column, "cat"):
        codes = pl.Series(column.cat.codes.to_numpy())
        levels = pl.Series(cells_of(column.cat.categories.to_series()))
        if column.cat.ordered and levels.dtype == pl.String:
            levels = levels.cast(pl.Enum(levels))
        return levels.gather(blank(codes, codes < 0))
    if hasattr(column.dtype, "pyarrow_dtype") or getattr(column.dtype, "storage", "") == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    if column.dtype.kind in "fiub" and hasattr(column.dtype, "numpy_dtype"):
        values = pl.Series(column.to_numpy(column.dtype.numpy_dtype, na_value=0))
        return blank(values, pl.Series(column.isna().to_numpy()))
    return _from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_objects(values: list[Any]) -> Cells:
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return _from_texts(values)
    if types == {int, float} or types == {float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if types == {np.ndarray} and len({np.shape(value) for value in values}) == 1:
        stacked = np.stack(values)
        if stacked.dtype.kind == "f":
            return cells_of(stacked)
    if types not in ({int}, {bool}):
        values = [_plain(value) for value in values]
        types = set(map(type, values)) - {type(None)}
    if types == {list}:
        return _from_lists(values)
    if types == {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if types == {int} and all(abs(value or 0) < 2**63 for value in values):
        return pl.Series(values, dtype=pl.Int64)
    if len(types) == 1 and types <= {float, bool, dt.date, dt.datetime, dt.time, dt.timedelta}:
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


def clock(seconds: float) -> str:
    """Seconds as 3:45 or 1:02:03."""
    whole, micro = divmod(round(abs(seconds) * 1e6), 10**6)
    hours, minutes = divmod(whole // 60, 60)
    text = f"{hours}:{minutes:02}" if hours else str(minutes)
    fraction = f".{micro:06}".rstrip("0") if micro else ""
    return f"{'-' if seconds < 0 else ''}{text}:{whole % 60:02}{fraction}"


def floats(series: pl.Series) -> Array:
    """Numbers with NaN for null. NumPy joins chunks several times faster than Polars does."""
    if series.dtype not in (pl.Float32, pl.Float64):
        series = series.cast(pl.Float64)
    if series.n_chunks() == 1:
        return series.to_numpy()
    return np.concatenate([chunk.to_numpy() for chunk in series.get_chunks()])


def inner_type(series: pl.Series) -> Any:
    """The type of a list column's items; None for any other column."""
    return series.dtype.inner if isinstance(series.dtype, pl.List | pl.Array) else None


def text_lists(series: pl.Series) -> pl.Series | None:
    """A list column with its items as text, if they are simple values."""
    inner = inner_type(series)
    if inner is None or inner.is_nested() or isinstance(inner, pl.Duration | pl.Binary):
        return None
    return series.cast(pl.List(inner)).cast(pl.List(pl.String))


def is_list(series: pl.Series) -> bool:
    return isinstance(series.dtype, pl.List | pl.Array)


def is_text(series: pl.Series) -> bool:
    return isinstance(series.dtype, pl.String | pl.Categorical | pl.Enum | pl.Binary | pl.Null)


def as_text(series: pl.Series) -> pl.Series:
    """Cells of any type as text that reads back as the same values."""
    dtype = series.dtype
    if dtype.is_float():
        return series.fill_nan(None).cast(pl.String)
    if (items := text_lists(series)) is not None:
        if inner_type(series).is_numeric():
            return "[" + items.list.eval(pl.element().fill_null("NaN")).list.join(", ") + "]"
        return items.list.join(";")
    if isinstance(dtype, pl.Datetime):
        zone = "%:z" if dtype.time_zone else ""
        return series.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{zone}").str.strip_suffix("T00:00:00")
    if dtype.is_nested() or isinstance(dtype, pl.Duration | pl.Time | pl.Binary | pl.Object):
        return pl.Series(series.name, [text_of(cell) for cell in series.to_list()], pl.String)
    return series.cast(pl.String)


def tidy(series: pl.Series, blanks: tuple[str, ...] = ("",)) -> pl.Series:
    """Text without outer spaces, in one Unicode form, and null where it is blank."""
    cells, text = as_text(series), pl.first().str.strip_chars(SPACES)
    if len(cells) < _BATCH // 16 or (cells.str.len_bytes() != cells.str.len_chars()).any():
        text = text.str.normalize("NFC")  # slow, and long columns of ASCII are spared it
    if series.dtype.is_float():
        text = text.str.strip_suffix(".0")
    cells = cells.to_frame().select(text).to_series()
    return blank(cells, cells.is_in(blanks))


def distinct_rows(cells: pl.Series) -> tuple[Array, Array]:
    """The first row of each distinct cell, and for every row which of those it equals."""
    hashes = cells.hash()  # far quicker to group than text, and 64 bits do not collide in a column
    firsts = hashes.arg_unique()
    if cells.is_empty():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    codes = hashes.replace_strict(hashes.gather(firsts), pl.int_range(len(firsts), eager=True))
    return firsts.to_numpy().astype(np.int64), codes.to_numpy()


def by_distinct(convert: Callable[[pl.Series], Array], text: pl.Series) -> Array:
    """A float for each cell, worked out once for each distinct text, a batch at a time."""
    if len(text) <= 64:
        return convert(text)
    firsts, codes = distinct_rows(text)
    batches = (text[firsts[start : start + _BATCH]] for start in range(0, len(firsts), _BATCH))
    return np.concatenate([convert(batch) for batch in batches], dtype=np.float64)[codes]


def blank(series: pl.Series, where: pl.Series) -> pl.Series:
    return series.set(where.fill_null(False), None) if where.any() else series
