"""A column's cells as numbers or vectors, or a message that names the cell at fault."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.language import Kind
from ddpref.tables import numerals, times, units
from ddpref.tables.cells import FLAGS, NO_NUMBER, SPACES, as_text, blank, by_distinct, floats
from ddpref.tables.kinds import CELL, SAMPLE_ROWS, SCALARS, of_type
from ddpref.tables.origin import Array, CellError, Mark, Order, ask
from ddpref.tables.values import EXAMPLES

if TYPE_CHECKING:
    from ddpref.tables.column import Column

log = logging.getLogger("ddpref")
Votes = Callable[[pl.Expr], list[pl.Expr]]
_MONEY_OR_SHARE = f"{numerals.CURRENCY}|%"
_POINT = r"^-?0\.|\.(?:\d\d?|\d{4,})$"  # a point that cannot be grouping thousands


def _winner(column: "Column", votes: Votes, cells: pl.LazyFrame | None = None) -> Any:
    """The spelling that most of the cells show, or most of the sample."""
    cells = column.known().to_frame("cell").lazy() if cells is None else cells
    text = cells.select(CELL.cast(pl.String).str.strip_chars(SPACES))
    counts = ask(text.select(votes(CELL)), column.origin).row(0, named=True)
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _spelling(column: "Column", votes: Votes, kind: Kind, doubtful: str) -> Any:
    """What the column's own cells show or, where they could be read either way, its neighbours'."""
    shows = column.known().str.contains(doubtful).any()
    if found := shows and _winner(column, votes):
        return found
    if not shows and len(column.sample()) < SAMPLE_ROWS:
        return None
    open_cells = column.lazy().filter(CELL.cast(pl.String).str.contains(doubtful))
    if ask(open_cells.head(1), column.origin).is_empty():
        return None
    if found := _winner(column, votes, open_cells):
        return found
    others = [
        other for other in column.neighbours() if other.is_textual() and other.inferred() == kind
    ]
    shown = {_winner(other, votes) for other in others} - {None}
    return shown.pop() if len(shown) == 1 else None


def decimal_mark(column: "Column") -> Mark | None:
    """None if nothing shows whether 1,234 and 1.234 are near one or near a thousand."""
    origin = column.origin
    if not column.is_textual():
        return "."
    if not origin.decimal and column.plain() and column.known().str.contains(_POINT).any():
        return "."
    if origin.decimal or not column.known().str.contains(r"^\W*(?:[A-Z]{1,3}|kr|zł)?\W*\d").any():
        return origin.decimal or "."
    found: Mark | None = _spelling(column, numerals.votes, "number", r"\d[.,]|[.,]\d")
    if found or origin.separator == ";":
        return found
    return "." if origin.separator == "," or not column.known().str.contains(",").any() else None


def date_order(column: "Column") -> Order | None:
    if not column.is_textual():
        return None
    if column.origin.dates or not column.known().str.contains(r"\d[-/.] ?\d\d?[-/.]").any():
        return column.origin.dates
    found: Order | None = _spelling(column, times.votes, "date", r"^\D*\d\d?[-/.] ?\d\d?[-/.]")
    dotted = column.known().str.contains(r"^\d\d?\. ?\d\d?\.").any()  # never month first
    return found or ("day-first" if dotted else None)


def numbers(column: "Column", kind: Kind) -> Array:
    cells = column.cells()
    if isinstance(cells, np.ndarray) and cells.ndim == 1:
        plain = cells if cells.dtype in (np.float32, np.float64) else cells.astype(np.float64)
        return _plain(column, plain, kind)
    series = column.series()
    own = of_type(series.dtype)
    if own in ("number", "boolean"):
        return _plain(column, floats(series), kind)
    if own and kind in (own, "number"):
        return times.native_seconds(series)
    if kind == "number" and column.kind() in SCALARS[1:]:
        return column.numbers(column.kind())
    if kind == "number" and column.inferred() in SCALARS[1:]:
        return column.numbers(column.inferred())
    return from_text(column, kind)


def _plain(column: "Column", values: Array, kind: Kind) -> Array:
    if kind != "date":
        return values
    values = np.where(values == 0, np.nan, values)  # the year 0 stands for none
    seconds = times.dates_of_numbers(values)
    _check(column, np.isnan(seconds) & ~np.isnan(values), kind)
    return seconds


def from_text(column: "Column", kind: Kind) -> Array:
    """Most numbers need no more than a cast, so only the other cells are looked at closely."""
    series = column.series()
    mark = column.decimal() if kind == "number" and series.dtype == pl.String else None
    if not mark or column.unit().word == "%":
        return _closely(column, kind)
    values = _cast(series, mark)
    if values.null_count() > series.null_count():
        rest = (values.is_null() & series.is_not_null()).arg_true().to_numpy().astype(np.int64)
        values = values.scatter(rest, _closely(column.take(rest), kind))
    return floats(values)


def _cast(text: pl.Series, mark: Mark) -> pl.Series:
    if mark == ",":
        text = blank(text, text.str.contains(".", literal=True)).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _closely(column: "Column", kind: Kind) -> Array:
    text = column.labels()
    text = blank(text, text.str.contains(NO_NUMBER))
    if kind == "number":
        _check_currency(column, text)
        text = units.without(text, column.unit())
    if kind == "date":
        text = blank(text, text.str.contains(r"^0+(?:-00-00(?: 00:00:00)?)?$"))
    values, other = _readings(column, text, kind)
    if other is not None:
        differ = (values != other) & ~(np.isnan(values) & np.isnan(other))
        if differ.any():
            _refuse_doubt(column, int(differ.argmax()), kind)
    _check(column, np.isnan(values) & text.is_not_null().to_numpy(), kind)
    return values


def _readings(column: "Column", text: pl.Series, kind: Kind) -> tuple[Array, Array | None]:
    """The values, NaN where there is none, and a second reading if the spelling is in doubt."""
    if kind == "boolean":
        flags = text.str.to_lowercase().replace_strict(FLAGS, default=None, return_dtype=pl.Float64)
        return flags.to_numpy(), None
    if kind == "date":
        return _dates(column, text)
    mark = column.decimal()
    values = _numerals(text, mark or ".")
    unit = column.unit()
    if kind == "duration":
        _check_bare(column, unit.mixed & (abs(values) > 0), "min", "s")
        spelled = by_distinct(times.durations, text)
        return np.where(np.isnan(values), spelled, values * unit.seconds), None
    other = None if mark else _numerals(text, ",")
    if unit.word != "%":
        return values, other
    bare = ~text.str.contains("%", literal=True).fill_null(True).to_numpy()
    _check_bare(column, bare & (values != 0) & (abs(values) < 1), "%")  # 0.5% or 50%
    hundreds = np.where(bare, 100, 1)
    return values / hundreds, None if other is None else other / hundreds


def _check_bare(column: "Column", doubtful: Array, *words: str) -> None:
    if doubtful.any():
        raise InputError(
            f"{cell_at(column, int(doubtful.argmax()))} with no unit, and its other cells do not "
            f"settle which is meant. Write the number with its unit, such as {' or '.join(words)}."
        )


def _check_currency(column: "Column", text: pl.Series) -> None:
    unit = column.unit()
    own = pl.escape_regex(unit.currency or unit.word)
    if not text.str.contains(f"[^0-9.,() +{own}-]").any():
        return
    signs = units.currencies(text)
    usual = unit.currency or signs.drop_nulls().first()
    if usual and (other := signs.ne_missing(usual) & text.str.contains(_MONEY_OR_SHARE)).any():
        raise InputError(
            f"{cell_at(column, other.arg_true()[0])}, among amounts in {usual!s}. Convert the "
            "column to one currency."
        )


def _dates(column: "Column", text: pl.Series) -> tuple[Array, Array | None]:
    if column.inferred() == "number":
        return times.dates_of_numbers(_numerals(text, column.decimal() or ".")), None
    if not column.whole and text.str.contains(times.SHORT_YEAR).any():
        log.warning("Column %r has two-digit years, taken as 1950 to 2049.", column.name)
    order = column.order()
    values = by_distinct(partial(times.dates, order=order or "day-first"), text)
    if order or not text.str.contains(times.EITHER_ORDER).any():
        return values, None
    return values, by_distinct(partial(times.dates, order="month-first"), text)


def _numerals(text: pl.Series, mark: Mark) -> Array:
    values = _cast(text, mark)
    rest = (values.is_null() & text.is_not_null()).arg_true()
    if len(rest):
        parsed = text.gather(rest).to_frame("cell").select(numerals.parse(CELL, mark))
        values = values.scatter(rest, parsed.to_series())
    return values.to_numpy()


def cell_at(column: "Column", row: int) -> str:
    shown = as_text(column.series()[row : row + 1]).item()
    return f"Column {column.name!r} holds {shown!r:.80} on {column.origin.where(row)}"


def _refuse_doubt(column: "Column", row: int, kind: Kind) -> NoReturn:
    if kind == "date":
        raise InputError(
            f"{cell_at(column, row)}, and no date there shows whether the day or the month comes "
            "first. Say which: --dates day-first or --dates month-first (in Python, dates=)."
        )
    raise InputError(
        f"{cell_at(column, row)}, and no number there shows whether that mark starts the "
        "decimals or groups the thousands. Name the decimal mark: --decimal . or --decimal , (in "
        "Python, decimal=)."
    )


def _check(column: "Column", bad: Array, kind: Kind) -> None:
    if not bad.any():
        return
    row, others = int(bad.argmax()), int(bad.sum()) - 1
    more = f" The same goes for {others:,} more of its cells." if others else ""
    spelling = ""
    if column.is_textual():
        text = column.labels()[row] or ""
        if kind == "number" and ("," in text or "." in text) and not any(map(str.isalpha, text)):
            spelling = f" The decimal mark was taken to be {column.decimal()!r} (--decimal)."
        elif kind == "date" and column.order():
            spelling = f" Dates were taken to be {column.order()} (--dates)."
    fault = f"{cell_at(column, row)}, where it needs {EXAMPLES[kind]}.{more}{spelling}"
    raise CellError(fault, f'read the column another way: --kind "{column.name}=category"')


def respelled(column: "Column") -> pl.Series:
    """The labels, with numbers and dates in one spelling, so that keys agree across files."""
    text = column.labels()
    kind = column.inferred()
    if kind == "number" and column.is_textual() and (mark := column.decimal()):
        if mark == "." and not text.str.contains(r"[^\d.-]|^0\d").any():
            return text
        spelled = pl.Series(_numerals(text, mark)).fill_nan(None).cast(pl.String)
        return text.zip_with(
            spelled.is_null() | text.str.contains(numerals.CODE).fill_null(True), spelled
        )
    if kind == "date" and (column.order() or not column.is_textual()):
        seconds = partial(times.dates, order=column.order() or "day-first")
        micros = pl.Series(by_distinct(seconds, text) * 1e6).fill_nan(None)
        spelled = as_text(micros.round().cast(pl.Int64).cast(pl.Datetime("us")))
        return text.zip_with(
            spelled.is_null() | (text.str.len_bytes() < 6).fill_null(True), spelled
        )
    return text
