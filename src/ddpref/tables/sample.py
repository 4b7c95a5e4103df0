"""The cells by which a column is judged, so that judging a long column costs little."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.formats.series import as_text, is_text
from ddpref.tables.cells import CELL, tidy
from ddpref.tables.numerals import PLAIN
from ddpref.tables.origin import Origin
from ddpref.tables.vocabulary import BLANKS, SPACES

_RUNS, _RUN = 8, 1250
SAMPLE_ROWS = _RUNS * _RUN
TEXT = CELL.cast(pl.String).str.strip_chars(SPACES)


def sample_rows(height: int) -> Array:
    """A few runs of rows, spread evenly. They depend on the height alone, not on any partition."""
    if height <= SAMPLE_ROWS:
        return np.arange(height)
    starts = np.linspace(0, height - _RUN, _RUNS).astype(np.int64)
    return (starts[:, None] + np.arange(_RUN)).ravel()


@dataclass(eq=False)
class Sample:
    """Some of a column's cells, and a way to search all of them for what those leave open."""

    name: str
    origin: Origin
    dtype: pl.DataType
    draw: Callable[[], pl.Series]
    scan: Callable[[], pl.LazyFrame]  # the whole column, as CELL
    neighbours: Callable[[], Iterable[Sample]] = tuple  # of the file's other columns
    spellings: dict[str, str | None] = field(default_factory=dict)  # that it shows, by kind

    @cached_property
    def cells(self) -> pl.Series:
        return self.draw()

    @property
    def is_text(self) -> bool:
        return is_text(self.dtype)

    @property
    def is_whole(self) -> bool:
        return len(self.cells) < SAMPLE_ROWS

    @cached_property
    def is_plain(self) -> bool:
        """Whether the cells are text that spells plain numbers, which spares most questions."""
        if self.dtype != pl.String:
            return False
        return self.cells.null_count() < len(self.cells) and self.cells.str.contains(PLAIN).all()

    @cached_property
    def blanks(self) -> tuple[str, ...]:
        """What marks an unknown cell. Among two-letter codes, NA is Namibia or North America."""
        if not self.is_text:
            return ("",)
        if self.is_plain or not (as_text(self.cells) == "NA").any():
            return BLANKS
        text = tidy(self.cells, BLANKS).drop_nulls()
        are_codes = text.str.contains("^[A-Z]{2,5}$").all() and text.str.len_bytes().min() == 2
        return tuple(word for word in BLANKS if not (are_codes and word == "NA"))

    @cached_property
    def known(self) -> pl.Series:
        """The known cells, as text. In a sparse column, the first that there are."""
        if self.is_plain:
            return self.cells.drop_nulls()
        known = tidy(self.cells, self.blanks).drop_nulls()
        if known.is_empty() and self.is_text:
            return tidy(self.search(~TEXT.is_in(self.blanks), 1000))
        return known

    def search(self, test: pl.Expr, most: int) -> pl.Series:
        """The first cells of the whole column that pass."""
        return self.origin.collect(self.scan().filter(test).head(most)).to_series()
