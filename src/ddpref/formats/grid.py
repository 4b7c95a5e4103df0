"""What a format gives: cells as they came, with no guess at what they mean."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
from numpy.typing import NDArray

from ddpref.errors import InputError

Array = NDArray[Any]
Raw = Array | pl.Series  # one column's cells
Positions = slice | Array
MOST_COLUMNS = 20_000


class Grid(NamedTuple):
    """Named columns, each fetched when it is first asked for."""

    names: Sequence[object]
    height: int
    fetch: Callable[[int], Raw]
    counted_in: str | None = None  # "line", "row" or "item", where a file numbers them
    places: int | Array = 0  # the first row's number, or every row's
    objects: Callable[[int], list[Any]] | None = None  # a column's own values, in JSON
    faults: Mapping[int, str] = {}  # why a column's cells are missing
    nested: Sequence[str] = ()  # columns such as stats.hp, which repeat a field of another


class Sheet(NamedTuple):
    """Rows of text, which may hold titles and notes beside a header and its table."""

    cells: pl.DataFrame  # null where empty
    counted_in: str
    places: Array
    widths: Array  # how many cells each row was written with
    separator: str | None = None
    faults: Mapping[int, str] = {}


def check_width(width: int, name: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(
            f"{name} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Keep the columns "
            "that you need, or store long vectors as one list column in Parquet."
        )
