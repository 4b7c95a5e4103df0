"""Single values, as people write them, to and from the numbers of a column."""

import datetime as dt
import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.forks import check_polars
from ddpref.formats.grid import Array
from ddpref.formats.series import clock, text_of
from ddpref.language import Kind, fold
from ddpref.tables import numerals, times, units
from ddpref.tables.origin import Mark
from ddpref.tables.units import NO_UNIT, Unit
from ddpref.tables.vocabulary import YES_NO

EXAMPLES = {
    "number": "a number, such as 12.5",
    "duration": "a duration, such as 3:45 or 1:02:03",
    "date": "a date, such as 1999, 1999-08 or 1999-08-17",
    "boolean": "true or false",
}
_DATE_FORMS = (  # a step in seconds, and how much of an ISO date tells such steps apart
    (365 * times.DAY, 4), (28 * times.DAY, 7), (times.DAY, 10), (60, 16),
)  # fmt: skip
_EPOCH = dt.datetime(1970, 1, 1)
_CALENDAR = (
    (dt.datetime.min - _EPOCH).total_seconds(),
    (dt.datetime(9999, 12, 31) - _EPOCH).total_seconds(),
)


def numbers_of(
    values: Sequence[object],
    kind: Kind,
    key: str,
    *,
    end: bool = False,
    unit: Unit = NO_UNIT,
    decimal: Mark = ".",
) -> Array:
    """`values` in the units of `Table.numbers`. With `end`, a partial date is its last instant."""
    wanted = kind if kind in EXAMPLES else "number"
    numbers = [_number(value, wanted, end, unit, decimal) for value in values]
    for value, number in zip(values, numbers, strict=True):
        if math.isnan(number):
            own = f"{unit.currency} {unit.word}".strip()
            needed = f"a number in {own}" if own else EXAMPLES[wanted]
            raise InputError(f"{key} holds {value!r}, where its column needs {needed}.")
    return np.array(numbers, dtype=np.float64)


def _number(value: object, kind: str, end: bool, unit: Unit, decimal: Mark) -> float:
    if isinstance(value, int | float | np.number | np.bool_):
        return _dated(float(value), end) if kind == "date" else float(value)
    text = value.isoformat() if isinstance(value, dt.date) else text_of(value) or ""
    return _parsed(text, kind, end, unit, decimal)


@lru_cache(4096)
def _dated(number: float, end: bool) -> float:
    return float(times.dates_of_numbers(np.array([number]), end=end)[0])


@lru_cache(4096)
def _parsed(text: str, kind: str, end: bool, unit: Unit, decimal: Mark) -> float:
    check_polars()
    cell = numerals.in_ascii(pl.Series("cell", [text.strip()]))
    if kind == "date":
        orders = [times.dates(cell, order, end=end) for order in ("day-first", "month-first")]
        readings = {float(found[0]) for found in orders if not np.isnan(found[0])}
        return readings.pop() if len(readings) == 1 else math.nan
    if kind == "boolean" and fold(text) in YES_NO:
        return YES_NO[fold(text)]
    if kind == "duration" or unit.is_time:
        seconds = float(times.durations(cell)[0])
        if not math.isnan(seconds):
            return seconds if kind == "duration" else seconds / unit.seconds
    return _amount(cell[0], Unit("s") if kind == "duration" else unit, decimal)


def _amount(text: str, unit: Unit, decimal: Mark) -> float:
    """A value such as "2 kg" or "50k" in the column's numbers; NaN if its unit does not convert."""
    spelled = re.fullmatch(r"(.*\d)\s*(\D+)", text)
    if spelled and unit.symbol and units.converted(1, spelled[2], unit.symbol):
        number = _amount(spelled[1], NO_UNIT, decimal)
        return units.converted(number, spelled[2], unit.symbol) or number
    cell = pl.Series("cell", [text.replace("percent", "%")])
    if unit.currency and units.currencies(cell)[0] not in (None, unit.currency):
        return math.nan
    cell = units.without(cell, unit)
    cell = units.without(cell, units.of_numbers(pl.concat([cell, cell]))._replace(word=""))
    readings = [numerals.read(cell, mark)[0] for mark in (decimal, ".", ",")]
    return next((float(number) for number in readings if not np.isnan(number)), math.nan)


def spell(number: float, kind: Kind, unit: Unit = NO_UNIT) -> object:
    """A column's number as a preference would write it: the inverse of `numbers_of`.

    With `unit` it is spelled out, as a rule needs, since a rule has no `unit` of its own.
    """
    number = float(number)
    if not math.isfinite(number):
        return number
    if kind == "duration":
        return clock(number, hours=unit.is_hourly)
    if kind == "date":
        return text_of(_EPOCH + dt.timedelta(seconds=min(max(number, _CALENDAR[0]), _CALENDAR[1])))
    if unit.word == "%":  # in a rule, "5%" is a share of the set
        return f"{number * 100:.15g} percent"
    if unit.symbol:
        return f"{unit.currency}{number:.15g} {unit.word}".strip()
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def seconds_in(unit: Unit, least: float) -> float | None:
    """The seconds in a unit such as ms, if numbers from `least` up are best shown as 3:45."""
    shown_as_clock = unit.is_time and unit.seconds < 1 and least * unit.seconds >= 10
    return unit.seconds if shown_as_clock else None


def rounded(number: float, kind: Kind, step: float) -> str:
    """A number in a column's units, with no more detail than tells it from one a `step` away."""
    if kind == "date":
        size = next((size for least, size in _DATE_FORMS if step >= least), 19)
        return date_of(number).isoformat(" ")[:size]
    digits = -math.floor(math.log10(step) + 1e-9) if step > 0 else 6
    if kind == "duration":
        return str(spell(round(number, max(digits, 0)), kind))
    number = round(number, max(digits, 0) if abs(number) < 1e4 else digits) + 0.0
    return f"{number:,.15g}" if abs(number) >= 1e4 else f"{number:.12g}"  # years take no comma


def date_of(seconds: float) -> dt.datetime:
    return dt.datetime.fromisoformat(str(spell(seconds, "date")))
