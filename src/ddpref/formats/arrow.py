"""Arrow's rarer types as plain ones, in Parquet files and in frames alike."""

import json
import os
import re
from collections.abc import Callable, Mapping

import polars as pl

_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12, "A": 12}  # by the frequency of a pandas period


def accept_zones(types: object) -> None:
    """Polars panics at a zone such as +05:30, unless the environment says not to.

    That setting holds for the whole process, so it is made only if `types` mention such a zone.
    """
    if re.search(r"[+-]\d\d:\d\d", str(types)):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def nested_fields(schema: Mapping[str, pl.DataType]) -> dict[str, pl.Expr]:
    """The fields of struct columns, under names such as stats.hp."""
    found = {}

    def visit(name: str, cell: pl.Expr, dtype: object) -> None:
        if isinstance(dtype, pl.Struct):
            for key, inner in dtype:
                visit(f"{name}.{key}", cell.struct.field(key), inner)
        elif name not in schema:
            found[name] = cell.alias(name)

    for name, dtype in schema.items():
        if isinstance(dtype, pl.Struct):
            visit(name, pl.col(name), dtype)
    return found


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
