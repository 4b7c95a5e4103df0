"""Where a table's rows came from, and what the user said about how to read them."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ddpref.errors import InputError
from ddpref.language import Kind

Array = NDArray[Any]
Rows = slice | Array
Mark = Literal[".", ","]
Order = Literal["day-first", "month-first"]


class CellError(InputError):
    """A cell is not of the kind that was asked for. Whoever asked knows what else would do."""

    def __init__(self, fault: str, instead: str = "") -> None:
        super().__init__(fault, instead)
        self.fault, self.instead = fault, instead

    def __str__(self) -> str:
        instead = self.instead and f", or {self.instead}"
        return f"{self.fault} Correct the cell or leave it empty{instead}."


class Origin(NamedTuple):
    name: str = "the table"
    kinds: Mapping[str, Kind] = {}  # by folded column name
    dates: Order | None = None
    decimal: Mark | None = None
    separator: str | None = None  # between the cells of a text file
    spelled: bool = False  # whether the source gives every cell as text, whatever it holds
    unit: str | None = None  # "line" or "row" where a file numbers them; else positions
    places: int | Array = 0  # the first row's number, or every row's

    def place(self, row: int) -> str:
        number = self.places + row if isinstance(self.places, int) else self.places[row]
        return f"{self.unit or 'row'} {number}"

    def where(self, row: int) -> str:
        return f"{self.place(row)}{'' if self.unit else ' (counting from 0)'} of {self.name}"

    def take(self, rows: Rows) -> "Origin":
        if isinstance(self.places, np.ndarray):
            return self._replace(places=self.places[rows])
        return self._replace(places=self.places + (rows.start if isinstance(rows, slice) else rows))


def ask(query: pl.LazyFrame, origin: Origin) -> pl.DataFrame:
    """Run a query over a whole column, which may be on disk, in little memory."""
    try:
        return query.collect(engine="streaming")
    except (pl.exceptions.ComputeError, OSError) as error:
        raise InputError(f"Cannot read {origin.name}: {str(error).splitlines()[0]}") from None
