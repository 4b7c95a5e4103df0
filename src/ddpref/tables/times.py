"""Dates as seconds since 1970 in UTC, and durations as seconds, from their usual spellings."""

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.tables.origin import DateOrder
from ddpref.tables.vocabulary import MONTHS

DAY = 86_400
_MONTHS = {
    name: number for number, names in enumerate(MONTHS, 1) for name in (names[:3], *names.split())
}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_TIME = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d(?:[.,]\d+)?))?\s?(?:(?P<half>[ap])\.?m\.?)?"
_ZONE = r"\s?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zh>\d\d?):?(?P<zm>\d\d)?)?"
_MONTH = "|".join(_MONTHS)
# A group's first letter is its role: year, month, day, name of month, or a and b in either order.
_DAYS = (
    r"(?P<y1>\d{4})(?:[-/.](?P<m1>\d\d?)(?:[-/.:](?P<d1>\d\d?))?)?",
    r"(?P<y2>\d{4}):?(?P<m2>\d\d):?(?P<d2>\d\d)",
    r"(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)[-/.] ?(?P<y3>\d{4}|\d\d)",
    r"(?P<m4>\d\d?)[-/.](?P<y4>\d{4})",
    rf"(?:(?P<d5>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?)?(?P<n5>{_MONTH})[-/., ]*(?P<y5>\d{{4}})",
    rf"(?P<d6>\d\d?)[-/ ]?(?P<n6>{_MONTH})[-/ ]?(?P<y6>\d\d)",
    rf"(?P<n7>{_MONTH})[-. ]+(?P<d7>\d\d?)(?:st|nd|rd|th)?[-, ]+(?P<y7>\d{{4}})",
)
_ROLES = ("y", "m", "d", "n", "a", "b", "H", "M", "S", "zh", "zm")
_CLOCK = rf"(?:(?:t|,?\s+(?:at )?){_TIME}{_ZONE})?$"
_DATE = rf"^(?:{'|'.join(_DAYS)}){_CLOCK}"
_ISO = rf"^{_DAYS[0]}{_CLOCK}"
EITHER_ORDER = r"^(?:\pL+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d"
SHORT_YEAR = r"^\d\d?[-/. ]+\w+[-/. ]+\d\d(?: |$)"
_DURATION = (
    r"^(?P<minus>-)?(?:(?P<days>\d+) days?,? )?(?P<a>\d+):(?P<b>[0-5]\d)(?::(?P<c>[0-5]\d))?"
    r"(?P<rest>[.,]\d+)?\s?(?:(?P<half>[ap])\.?m\.?)?$"
)
_UNITS = {
    "d(?:ays?)?": DAY,
    "h(?:rs?|ours?)?": 3600,
    "m(?:ins?|inutes?)?": 60,
    "s(?:ecs?|econds?)?": 1,
}
_WORDED = "^p?" + "".join(rf"t?(?:(\d+(?:\.\d+)?) ?{unit} ?)?" for unit in _UNITS) + "$"


def _lower(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace(_WEEKDAY, "")


def is_date(text: pl.Expr) -> pl.Expr:
    return _lower(text).str.contains(_DATE)


def is_duration(text: pl.Expr) -> pl.Expr:
    """A lone "5m" or "90s" may be metres or a decade, so it does not count."""
    lower = text.str.to_lowercase()
    worded = lower.str.contains(_WORDED) & lower.str.contains(
        r"\d.*[a-z] ?\d|\d ?(?:h|mi|se|da)|^pt\d"
    )
    return lower.str.contains(_DURATION) | worded


def votes(text: pl.Expr) -> list[pl.Expr]:
    """How many cells can only have the day first, and how many only the month."""
    a, b = (text.str.extract(EITHER_ORDER, n).cast(pl.Int32, strict=False) for n in (1, 2))
    return [
        ((a > 12) & (b <= 12)).sum().alias("day-first"),
        ((b > 12) & (a <= 12)).sum().alias("month-first"),
    ]


def dates(text: pl.Series, order: DateOrder, *, end: bool = False) -> Array:
    """The first instant of each date, or its last; NaN where a cell is no date."""
    lower = text.to_frame("text").select(_lower(pl.col("text"))).to_series()
    found = lower.str.extract_groups(_ISO if lower.str.contains(_ISO).all() else _DATE)
    parts = found.struct.unnest()

    numbers = parts.select(_field(role, parts.columns) for role in _ROLES)

    def field(role: str) -> Array:
        return numbers[role].to_numpy()

    first, second = (field(role) for role in ("ab" if order == "day-first" else "ba"))
    year, day = field("y"), np.fmax(field("d"), first)
    month = np.fmax(np.fmax(field("m"), field("n")), second)
    if "y3" in parts.columns:
        short = parts.select(pl.coalesce("y3", "y6").str.len_chars().eq_missing(2)).to_series()
        year = year + short.to_numpy() * np.where(year < 50, 2000, 1900)
    start, stop = _span(year, np.nan_to_num(month), np.nan_to_num(day))
    hour, minute, second = _hours(field("H"), parts["half"]), field("M"), np.nan_to_num(field("S"))
    zone = np.nan_to_num(field("zh")) * 3600 + np.nan_to_num(field("zm")) * 60
    zone = np.where(parts["sign"].eq_missing("-").to_numpy(), -zone, zone)
    time = np.where((hour <= 24) & (minute < 60) & (second < 61), hour * 3600 + minute * 60, np.nan)
    return np.where(np.isnan(hour), stop - 1e-3 if end else start, start + time + second - zone)


def _field(role: str, groups: list[str]) -> pl.Expr:
    """The number in whichever group of that role matched."""
    named = [name for name in groups if name.rstrip("1234567") == role]
    cell = pl.coalesce(named or pl.repeat(None, pl.len(), dtype=pl.String))
    if role == "n":
        cell = cell.replace_strict(_MONTHS, default=None)
    elif role == "S":
        cell = cell.str.replace(",", ".")
    return cell.cast(pl.Float64, strict=False).alias(role)


def _hours(hour: Array, half: pl.Series) -> Array:
    afternoon = half.eq_missing("p").to_numpy()
    return np.where(half.is_null().to_numpy(), hour, hour % 12 + 12 * afternoon)


def _span(year: Array, month: Array, day: Array) -> tuple[Array, Array]:
    """When a year, month or day starts and stops. A month or day of 0 is not given."""

    def seconds(months: Array) -> Array:
        return np.nan_to_num(months).astype(np.int64).astype("M8[M]").astype("M8[s]").astype(float)

    months = (year - 1970) * 12 + np.maximum(month - 1, 0)
    start = seconds(months) + np.maximum(day - 1, 0) * DAY
    limit = seconds(months + np.where(month == 0, 12, 1))
    real = (year >= 1) & (month <= 12) & (start < limit) & ((month > 0) | (day == 0))
    return np.where(real, start, np.nan), np.where(real, np.where(day, start + DAY, limit), np.nan)


def dates_of_numbers(numbers: Array, *, end: bool = False) -> Array:
    """By its size, a number is a year, a spreadsheet's day, 19990817, or Unix (milli)seconds."""
    x = np.where(np.isfinite(numbers), numbers, np.nan).astype(np.float64)
    packed = (x >= 1e7) & (x < 3e7)
    year = np.where(packed, x // 10_000, np.where(x < 10_000, np.floor(x), np.nan))
    start, stop = _span(year, np.where(packed, x // 100 % 100, 0), np.where(packed, x % 100, 0))
    whole = np.where(x % 1, start + x % 1 * (stop - start), stop - 1e-3 if end else start)
    return np.select(
        [np.isinf(numbers), packed | (abs(x) < 1e4), (x > 0) & (x < 1e5), abs(x) < 1e11],
        [numbers, whole, (x - 25_569) * DAY, x],
        x / 1000,
    )


def durations(text: pl.Series, *, hourly: bool = False) -> Array:
    """3:45 is minutes and seconds, unless `hourly` or am or pm follows. NaN for no duration."""
    lower = text.str.to_lowercase()
    parts = lower.str.extract_groups(_DURATION).struct.unnest()
    days, a, b, c, rest = (
        parts[name].str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
        for name in ("days", "a", "b", "c", "rest")
    )
    has_hours = hourly | ~np.isnan(c) | parts["half"].is_not_null().to_numpy()
    seconds = np.where(has_hours, _hours(a, parts["half"]) * 3600 + b * 60, a * 60 + b)
    seconds = seconds + np.nan_to_num(c) + np.nan_to_num(rest) + np.nan_to_num(days) * DAY
    seconds = np.where(parts["minus"].is_null().to_numpy(), seconds, -seconds)
    if np.isnan(seconds).sum() > text.null_count():
        amounts = lower.str.extract_groups(_WORDED).struct.unnest().cast(pl.Float64, strict=False)
        counts = amounts.to_numpy()
        worded = np.nan_to_num(counts) @ np.array(list(_UNITS.values()))
        seconds = np.where(np.isnan(counts).all(axis=1), seconds, worded)
    return np.asarray(seconds)


def native_seconds(series: pl.Series) -> Array:
    """A date, datetime, duration or time column in seconds."""
    if isinstance(series.dtype, pl.Date):
        return (series.to_physical().cast(pl.Float64) * DAY).to_numpy()
    per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}[getattr(series.dtype, "time_unit", "ns")]
    ticks = series.to_physical()
    whole, rest = (
        part.cast(pl.Float64).to_numpy() for part in (ticks // per_second, ticks % per_second)
    )
    return np.asarray(whole + rest / per_second)
