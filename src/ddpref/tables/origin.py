"""Where a table's rows came from, and what the user said about how to read them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.grid import Array, Positions
from ddpref.language import Kind

Mark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]


class Origin(NamedTuple):
    name: str = "the table"
    kinds: dict[str, Kind] = {}  # noqa: RUF012  # by folded column name
    dates: DateOrder | None = None
    decimal: Mark | None = None
    separator: str | None = None  # between the cells of a text file
    spelled: bool = False  # whether the source gives every cell as text, whatever it holds
    counted_in: str | None = None  # "line" or "row" where a file numbers them; else positions
    places: int | Array = 0  # the first row's number, or every row's
    faults: Mapping[str, str] = {}  # why a column's cells are missing, by its name
    nested: frozenset[str] = (
        frozenset()
    )  # columns such as stats.hp, which repeat a field of another

    def place(self, row: int) -> str:
        number = self.places + row if isinstance(self.places, int) else self.places[row]
        return f"{self.counted_in or 'row'} {number}"

    def where(self, row: int) -> str:
        return f"{self.place(row)}{'' if self.counted_in else ' (counting from 0)'} of {self.name}"

    def take(self, rows: Positions) -> Origin:
        if isinstance(self.places, np.ndarray):
            return self._replace(places=self.places[rows])
        return self._replace(places=self.places + (rows.start if isinstance(rows, slice) else rows))

    def collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        """Run a query over a whole column, which may be on disk, in little memory."""
        try:
            return query.collect(engine="streaming")
        except (pl.exceptions.ComputeError, OSError) as error:
            raise InputError(f"Cannot read {self.name}: {str(error).splitlines()[0]}") from None
