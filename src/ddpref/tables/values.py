"""Single values, as a preference writes them, to and from the numbers of a column."""

import datetime as dt
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.language import Kind, fold
from ddpref.tables import times, units
from ddpref.tables.cells import FLAGS, clock, text_of
from ddpref.tables.origin import Array
from ddpref.tables.units import NO_UNIT, Unit

EXAMPLES = {
    "number": "a number, such as 12.5",
    "duration": "a duration, such as 3:45 or 1:02:03",
    "date": "a date, such as 1999, 1999-08 or 1999-08-17",
    "boolean": "true or false",
}
_EPOCH = dt.datetime(1970, 1, 1)
_CALENDAR = (
    (dt.datetime.min - _EPOCH).total_seconds(),
    (dt.datetime(9999, 12, 31) - _EPOCH).total_seconds(),
)


def numbers_of(
    values: Sequence[object], kind: Kind, key: str, *, end: bool = False, unit: Unit = NO_UNIT
) -> Array:
    """`values` in the units of `Table.numbers`. With `end`, a partial date is its last instant."""
    wanted = kind if kind in EXAMPLES else "number"
    numbers = [_number(value, wanted, end, unit) for value in values]
    for value, number in zip(values, numbers, strict=True):
        if math.isnan(number):
            own = f"{unit.currency} {unit.word}".strip()
            needed = f"a number in {own}" if own else EXAMPLES[wanted]
            raise InputError(f"{key} holds {value!r}, where its column needs {needed}.")
    return np.array(numbers, dtype=np.float64)


def _number(value: object, kind: str, end: bool, unit: Unit) -> float:
    if isinstance(value, int | float | np.number | np.bool_):
        return _dated(float(value), end) if kind == "date" else float(value)
    return _parsed(
        value.isoformat() if isinstance(value, dt.date) else text_of(value) or "", kind, end, unit
    )


@lru_cache(4096)
def _dated(number: float, end: bool) -> float:
    return float(times.dates_of_numbers(np.array([number]), end=end)[0])


@lru_cache(4096)
def _parsed(text: str, kind: str, end: bool, unit: Unit) -> float:
    cell = pl.Series("cell", [text.strip()])
    if kind == "date":
        orders = [times.dates(cell, order, end=end) for order in ("day-first", "month-first")]
        readings = {float(found[0]) for found in orders if not np.isnan(found[0])}
        return readings.pop() if len(readings) == 1 else math.nan
    if kind == "boolean" and fold(text) in FLAGS:
        return FLAGS[fold(text)]
    if kind == "duration" and not math.isnan(seconds := float(times.durations(cell)[0])):
        return seconds
    number = units.number_of(text.strip(), unit)
    return math.nan if number is None else number


def spell(number: float, kind: Kind) -> object:
    """A column's number as a preference would write it: the inverse of `numbers_of`."""
    number = float(number)
    if not math.isfinite(number):
        return number
    if kind == "duration":
        return clock(number)
    if kind == "date":
        return text_of(_EPOCH + dt.timedelta(seconds=min(max(number, _CALENDAR[0]), _CALENDAR[1])))
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
