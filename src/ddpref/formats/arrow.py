"""Arrow's rarer types as plain ones, in Parquet files and in frames alike."""

import json
import os
from collections.abc import Callable

import polars as pl

# Polars knows zones by name only, and without this it panics at one such as +05:30.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12, "A": 12}  # by the frequency of a pandas period


def plain(cell: pl.Expr, dtype: pl.DataType, head: Callable[[], pl.Series]) -> pl.Expr | None:
    """How to convert a column, or None if it needs nothing. `head` gives its first known cells."""
    if isinstance(dtype, pl.Extension):
        stored = cell.ext.storage()
        if dtype.ext_name() == "pandas.period":
            return _period(stored, json.loads(dtype.ext_metadata() or "{}").get("freq", ""))
        return stored.cast(pl.Boolean) if dtype.ext_name() == "arrow.bool8" else stored
    if isinstance(dtype, pl.Datetime) and (dtype.time_zone or "").startswith(("+", "-")):
        return cell.to_physical().cast(pl.Datetime(dtype.time_unit, "UTC"))
    if isinstance(dtype, pl.Binary) and _are_uuids(head().to_list()):
        digits = cell.bin.encode("hex")
        return digits.str.replace(r"^(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    return None


def _period(count: pl.Expr, frequency: str) -> pl.Expr:
    """The first day of a year, quarter, month or day. Other periods stay counts."""
    if months := _MONTHS_IN.get(frequency.removesuffix("-DEC")):
        return pl.date(1970 + count * months // 12, count * months % 12 + 1, 1)
    return count.cast(pl.Date) if frequency == "D" else count


def _are_uuids(cells: list[bytes]) -> bool:
    """Polars drops the mark of a UUID, which leaves 16 bytes that are no text."""
    is_text = all(cell.isascii() and cell.decode().isprintable() for cell in cells)
    return {len(cell) for cell in cells} == {16} and not is_text
