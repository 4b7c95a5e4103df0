"""A column's cells as numbers or vectors, or a message that names the cell at fault."""

import logging
from functools import partial

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.grid import Array
from ddpref.formats.series import as_text, inner_type, is_list, is_text
from ddpref.language import Kind
from ddpref.tables import numerals, times, units
from ddpref.tables.cells import blank, by_distinct, floats
from ddpref.tables.column import Column
from ddpref.tables.kinds import SCALARS, of_type
from ddpref.tables.schema import COORDINATE
from ddpref.tables.values import EXAMPLES
from ddpref.tables.vocabulary import CURRENCY, NO_NUMBER, YES_NO

log = logging.getLogger("ddpref")


class CellError(InputError):
    """A cell is not of the kind that was asked for. Whoever asked knows what else would do."""

    def __init__(self, fault: str, instead: str = "") -> None:
        super().__init__(fault, instead)
        self.fault, self.instead = fault, instead

    def __str__(self) -> str:
        instead = self.instead and f", or {self.instead}"
        return f"{self.fault} Correct the cell or leave it empty{instead}."


def numbers(column: Column, kind: Kind) -> Array:
    """Asked for plain numbers, a column of dates, durations or booleans gives its own."""
    raw = None if column.pieces else column.raw
    if isinstance(raw, np.ndarray) and raw.ndim == 1:
        return _plain(column, raw if raw.dtype.char in "fd" else raw.astype(np.float64), kind)
    if kind == "number":
        own = [one for one in (column.schema.kind, column.schema.inferred) if one in SCALARS[1:]]
        kind = own[0] if own else kind
    if column.pieces:
        return _stacked(column, kind)
    typed = of_type(column.series.dtype)
    if typed in ("number", "boolean"):
        return _plain(column, floats(column.series), kind)
    return times.native_seconds(column.series) if typed == kind else from_text(column, kind)


def _stacked(column: Column, kind: Kind) -> Array:
    """Each piece is read in its own spelling, and one with no unit has that of the others."""
    own = [piece.schema.unit for piece in column.pieces]
    files = {unit.symbol: one.origin.name for unit, one in zip(own, column.pieces, strict=True)}
    if kind == "number" and len(found := [f"{u} in {file}" for u, file in files.items() if u]) > 1:
        raise InputError(
            f"Column {column.name!r} is in {' and in '.join(found)}. Convert it to one unit."
        )
    seconds = column.schema.unit.seconds if kind == "duration" else 1
    bare = [one.schema.inferred == "number" and not one.schema.unit.symbol for one in column.pieces]
    pairs = zip(column.pieces, bare, strict=True)
    return np.concatenate([one.view(numbers, kind) * (seconds if b else 1) for one, b in pairs])


def _plain(column: Column, values: Array, kind: Kind) -> Array:
    if kind == "duration" and column.schema.unit.seconds != 1:
        return values.astype(np.float64) * column.schema.unit.seconds
    if kind != "date":
        return values
    values = np.where(values == 0, np.nan, values)  # the year 0 stands for none
    seconds = times.dates_of_numbers(values)
    _check(column, np.isnan(seconds) & ~np.isnan(values), kind)
    return seconds


def from_text(column: Column, kind: Kind) -> Array:
    """Most numbers need no more than a cast, so only the other cells are looked at closely."""
    series = column.series
    mark = column.schema.decimal if kind == "number" and series.dtype == pl.String else None
    if not mark or column.schema.unit.word == "%":
        return _closely(column, kind)
    values = numerals.cast(series, mark)
    if values.null_count() > series.null_count():
        rest = (values.is_null() & series.is_not_null()).arg_true().to_numpy().astype(np.int64)
        values = values.scatter(rest, _closely(column.take(rest), kind))
    return floats(values)


def _closely(column: Column, kind: Kind) -> Array:
    text = column.labels
    text = numerals.in_ascii(blank(text, text.str.contains(NO_NUMBER)))
    if kind == "number":
        _check_currency(column, text)
        text = units.without(text, column.schema.unit)
    if kind == "date":
        text = blank(text, text.str.contains(r"^0+(?:-00-00(?: 00:00:00)?)?$"))
    values, other = _readings(column, text, kind)
    if other is not None:
        differ = (values != other) & ~(np.isnan(values) & np.isnan(other))
        if differ.any():
            raise _doubt(column, int(differ.argmax()), kind)
    bad = np.isnan(values) & text.is_not_null().to_numpy()
    if kind == "number" and bad.any():
        _check_units(column, bad)
    _check(column, bad, kind)
    return values


def _readings(column: Column, text: pl.Series, kind: Kind) -> tuple[Array, Array | None]:
    """The values, NaN where there is none, and a second reading if the spelling is in doubt."""
    if kind == "boolean":
        flags = text.str.to_lowercase().replace_strict(
            YES_NO, default=None, return_dtype=pl.Float64
        )
        return flags.to_numpy(), None
    if kind == "date":
        return _dates(column, text)
    mark = column.schema.decimal
    values = numerals.read(text, mark or ".")
    unit = column.schema.unit
    if kind == "duration":
        _check_bare(
            column, (unit.clock == "mixed" and not unit.word) & (abs(values) > 0), "min", "s"
        )
        spelled = by_distinct(partial(times.durations, hourly=unit.is_hourly), text)
        return np.where(np.isnan(values), spelled, values * unit.seconds), None
    other = None if mark else numerals.read(text, ",")
    if unit.word != "%":
        return values, other
    bare = ~text.str.contains("%", literal=True).fill_null(True).to_numpy()
    _check_bare(column, bare & (values != 0) & (abs(values) < 1), "%")  # 0.5% or 50%
    hundreds = np.where(bare, 100, 1)
    return values / hundreds, None if other is None else other / hundreds


def _check_bare(column: Column, doubtful: Array, *words: str) -> None:
    if doubtful.any():
        raise InputError(
            f"{_cell_at(column, int(doubtful.argmax()))} with no unit, and its other cells do not "
            f"settle which is meant. Write the number with its unit, such as {' or '.join(words)}."
        )


def _check_currency(column: Column, text: pl.Series) -> None:
    unit = column.schema.unit
    own = pl.escape_regex(unit.currency or unit.word)
    if not text.str.contains(f"[^0-9.,() +{own}-]").any():
        return
    signs = units.currencies(text)
    usual = unit.currency or signs.drop_nulls().first()
    if usual and (other := signs.ne_missing(usual) & text.str.contains(f"{CURRENCY}|%")).any():
        raise InputError(
            f"{_cell_at(column, other.arg_true()[0])}, among amounts in {usual!s}. Convert the "
            "column to one currency."
        )


def _check_units(column: Column, bad: Array) -> None:
    row, own = int(bad.argmax()), column.schema.unit.word
    if odd := units.known_units_in(column.labels[row : row + 1]):
        usual = [own] if own else units.known_units_in(column.labels)
        if others := [word for word in usual if word not in odd]:
            raise InputError(
                f"{_cell_at(column, row)}, among amounts in {' and '.join(others)}. Convert the "
                "column to one unit."
            )


def _dates(column: Column, text: pl.Series) -> tuple[Array, Array | None]:
    if column.schema.inferred == "number":
        return times.dates_of_numbers(numerals.read(text, column.schema.decimal or ".")), None
    if not column.whole and text.str.contains(times.SHORT_YEAR).any():
        log.warning("Column %r has two-digit years, taken as 1950 to 2049.", column.name)
    order = column.schema.order
    values = by_distinct(partial(times.dates, order=order or "day-first"), text)
    if order or not text.str.contains(times.EITHER_ORDER).any():
        return values, None
    return values, by_distinct(partial(times.dates, order="month-first"), text)


def _cell_at(column: Column, row: int) -> str:
    shown = as_text(column.series[row : row + 1]).item()
    return f"Column {column.name!r} holds {shown!r:.80} on {column.origin.where(row)}"


def _doubt(column: Column, row: int, kind: Kind) -> InputError:
    if kind == "date":
        return InputError(
            f"{_cell_at(column, row)}, and no date there shows whether the day or the month comes "
            "first. Say which: --dates day-first or --dates month-first (in Python, dates=)."
        )
    return InputError(
        f"{_cell_at(column, row)}, and no number there shows whether that mark starts the "
        "decimals or groups the thousands. Name the decimal mark: --decimal . or --decimal , (in "
        "Python, decimal=)."
    )


def _check(column: Column, bad: Array, kind: Kind) -> None:
    if not bad.any():
        return
    row, others = int(bad.argmax()), int(bad.sum()) - 1
    more = f" The same goes for {others:,} more of its cells." if others else ""
    spelling = ""
    if is_text(column.series.dtype):
        text = column.labels[row] or ""
        if kind == "number" and ("," in text or "." in text) and not any(map(str.isalpha, text)):
            spelling = f" The decimal mark was taken to be {column.schema.decimal!r} (--decimal)."
        elif kind == "date" and column.schema.order:
            spelling = f" Dates were taken to be {column.schema.order} (--dates)."
    fault = f"{_cell_at(column, row)}, where it needs {EXAMPLES[kind]}.{more}{spelling}"
    raise CellError(fault, f'read the column another way: --kind "{column.name}=category"')


def vectors(column: Column) -> Array:
    cells = column.raw
    if isinstance(cells, np.ndarray):
        return (cells if cells.ndim > 1 else cells[:, None]).astype(np.float32, copy=False)
    cells = column.series
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float32).to_numpy()[:, None]
    if isinstance(cells.dtype, pl.Array) and cells.dtype.inner.is_numeric():
        return cells.cast(pl.Array(pl.Float32, cells.dtype.size)).to_numpy()
    lists = _number_lists(column)
    lengths = lists.list.len().fill_null(0).to_numpy()
    known = lengths > 0
    width = (
        column.schema.width if column.schema.inferred == "vector" else int(lengths.max(initial=1))
    )
    if (odd := known & (lengths != width)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{_cell_at(column, row)}: {lengths[row]} numbers, where its other vectors have "
            f"{width}. Give every row as many, or leave the cell empty."
        )
    found = lists.filter(known).explode().to_numpy()[: known.sum() * width].reshape(-1, width)
    if known.all():
        return found
    matrix = np.full((len(known), width), np.nan, np.float32)
    matrix[known] = found
    return matrix


def _number_lists(column: Column) -> pl.Series:
    series = column.series
    if is_list(series.dtype) and inner_type(series.dtype).is_numeric():
        return series.cast(pl.List(pl.Float32))
    texts = column.labels.str.replace_all("null", "nan", literal=True).str.extract_all(COORDINATE)
    lists = texts.list.eval(pl.element().cast(pl.Float32, strict=False))
    bad = lists.list.drop_nulls().list.len() < lists.list.len()
    if bad.any():
        raise InputError(
            f"{_cell_at(column, bad.arg_true()[0])}, where it needs a vector, such as [0.1, 0.2]. "
            f'Correct the cell, or read the column another way: --kind "{column.name}=text".'
        )
    return lists
