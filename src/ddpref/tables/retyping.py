"""A column in the type that it spells, for output, where that loses nothing."""

import re
from contextlib import suppress

import polars as pl

from ddpref.errors import InputError
from ddpref.tables import parsing
from ddpref.tables.column import Column
from ddpref.tables.kinds import SCALARS
from ddpref.tables.roles import is_headed_as_id
from ddpref.tables.vocabulary import VERSION

# Leading zeros, signs, units, more digits than a float keeps, and codes such as 2310009E13.
_MORE_THAN_A_NUMBER = r"^-?0\d|^\+|^-?\d{16}|[^\d\s.,'’eE+-]|^\d+E\d+$"


def typed(column: Column, *, is_id: bool = False) -> pl.Series:
    series = column.series
    if column.objects:
        return _nested(series, column.objects())
    if series.dtype != pl.String or not column.origin.spelled:
        return series
    kind, found = column.schema.kind, None
    if kind not in SCALARS or kind != column.schema.inferred:
        return series
    text = column.labels
    if kind == "number":
        found = _numbers(column, is_id)
    elif kind == "boolean" and text.str.contains("^(?i:true|false)$").all():
        found = text.str.to_lowercase() == "true"
    elif kind == "date" and text.str.contains(r"^\d{4}-\d\d-\d\d$").all():
        found = text.str.to_date("%Y-%m-%d", strict=False)
    lost = found is None or found.null_count() > text.null_count()
    return series if found is None or lost else found.alias(column.name)


def _nested(series: pl.Series, given: list[object]) -> pl.Series:
    """JSON objects as structs, if Polars gives them back unchanged. Parquet has no empty struct."""
    if series.dtype in (pl.String, pl.List(pl.String)) and any(map(_is_nested, given)):
        with suppress(pl.exceptions.PolarsError, TypeError, ValueError, OverflowError):
            rows = [{series.name: cell} for cell in given]
            nested = pl.from_dicts(rows, infer_schema_length=None).to_series()
            if nested.to_list() == given and "Struct({})" not in str(nested.dtype):
                return nested
    return series


def _is_nested(cell: object) -> bool:
    return isinstance(cell, dict) or (
        isinstance(cell, list) and any(isinstance(item, dict | list) for item in cell)
    )


def _numbers(column: Column, is_id: bool) -> pl.Series | None:
    """None where the spelling says more than the number. The whole column's sample has a say."""
    root = column.root
    text = pl.concat([column.labels.drop_nulls(), root.sample.known]).unique()
    text = text.filter(~text.str.contains(r"^[-+]?(?i:inf(?:inity)?)$"))
    if text.str.contains(_MORE_THAN_A_NUMBER).any():
        return None
    # A whole number is written back digit for digit, but 2301.10290 and 1.10 are not.
    names = is_id or is_headed_as_id(column.name) or re.search(VERSION, column.name)
    if not text.str.contains(r"^-?\d+$").all() and (names or _merges(column, text)):
        return None
    try:
        values = (
            column.view(parsing.numbers, "number")
            if root.pieces
            else parsing.from_text(column, "number")
        )
    except InputError:
        return None
    numbers = pl.Series(values, nan_to_null=True)
    whole = (
        not text.str.contains(f"[{column.schema.decimal or '.'}eE]").any()
        and (numbers % 1 == 0).all()
    )
    return numbers.cast(pl.Int64, strict=False) if whole else numbers


def _merges(column: Column, text: pl.Series) -> bool:
    """Whether two of these distinct cells, such as 1.1 and 1.10, are one number."""
    if column.schema.decimal == ",":
        text = text.filter(~text.str.contains(".", literal=True)).str.replace(",", ".")
    numbers = text.cast(pl.Float64, strict=False).drop_nulls()
    numbers = numbers.filter(numbers % 1 != 0)  # programs write 5 beside 5.0
    return numbers.n_unique() < len(numbers)
