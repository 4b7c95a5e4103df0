"""What holds a table's columns. A column is built only when it is first asked for."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import polars as pl

from ddpref.tables.cells import Cells, cells_of
from ddpref.tables.column import Column
from ddpref.tables.layout import unique_names
from ddpref.tables.origin import Array, Origin, Rows

PART_ROWS = 2**17
Pick = Callable[[Rows | None], Any]


class Store:
    """`array` is the caller's own 2-D array, if that is what the table is."""

    array: Array | None = None
    numeric = False  # whether every column is known to be a number
    lazy = False

    def __init__(self, names: tuple[str, ...], height: int, build: Callable[[int], Column]) -> None:
        self.names, self.height, self._build = names, height, build
        self._built: dict[int, Column] = {}

    def column(self, index: int) -> Column:
        return self._built.get(index) or self._built.setdefault(index, self._build(index))

    def plain(self, index: int) -> Array | None:
        """The column if it is an array of floats already, which needs no typing at all."""
        return None

    def columns(self) -> list[Column]:
        return [self.column(index) for index in range(len(self.names))]

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([column.series() for column in self.columns()])

    def take(self, rows: Rows) -> "Store":
        return Taken(self, rows)

    def select(self, indices: Sequence[int]) -> "Store":
        names = tuple(self.names[index] for index in indices)
        return Store(names, self.height, lambda index: self.column(indices[index]))

    def pieces(self) -> list[tuple[int, int, Callable[[], "Store"]]]:
        """The start, height and loader of each run of rows, if they are on disk."""
        raise NotImplementedError

    def native(self, rows: Rows | None = None) -> Any:
        """The rows in the type that a caller gave them in; None if there is no such type."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        if self.array is not None:
            return of_array, (self.array, self.names, self.column(0).origin)
        return of_columns, (self.columns(), self.height)


class Given(Store):
    """Cells that a caller or a file gave. `pick` gives rows in the type that came in."""

    def __init__(
        self,
        names: tuple[str, ...],
        height: int,
        origin: Origin,
        fetch: Callable[[int], Cells],
        pick: Pick | None = None,
        objects: Callable[[int], list[Any]] | None = None,
    ) -> None:
        def build(index: int) -> Column:
            cells, given = partial(self._cells, index), objects and partial(objects, index)
            return Column(names[index], cells, origin, neighbours=self.columns, objects=given)

        super().__init__(names, height, build)
        self._fetch, self._pick, self._kinds = fetch, pick, origin.kinds
        self._fetched: dict[int, Cells] = {}

    def _cells(self, index: int) -> Cells:
        if index not in self._fetched:
            self._fetched[index] = self._fetch(index)
        return self._fetched[index]

    def plain(self, index: int) -> Array | None:
        cells = None if self._kinds else self._cells(index)
        floats = type(cells) is np.ndarray and cells.ndim == 1 and cells.dtype.char in "fd"
        return cast(Array, cells) if floats else None

    def native(self, rows: Rows | None = None) -> Any:
        return self._pick(rows) if self._pick else None


class Taken(Store):
    def __init__(self, parent: Store, rows: Rows) -> None:
        height = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        super().__init__(parent.names, height, lambda index: parent.column(index).take(rows))
        self._parent, self._rows = parent, rows
        if parent.array is not None:
            self.array, self.numeric = parent.array[rows], parent.numeric

    def native(self, rows: Rows | None = None) -> Any:
        own = self._rows
        if rows is not None:
            own = (np.arange(own.start, own.stop) if isinstance(own, slice) else own)[rows]
        return self._parent.native(own)


def of_columns(columns: Iterable[Column], height: int) -> Store:
    listed = list(columns)
    return Store(tuple(column.name for column in listed), height, listed.__getitem__)


def of_frame(frame: pl.DataFrame, origin: Origin, pick: Pick | None = None) -> Store:
    columns = frame.get_columns()

    def fetch(index: int) -> Cells:
        cells = columns[index]
        if type(cells.dtype) is pl.Object:
            return cells_of(cells)
        view = type(cells.dtype) in (pl.Float32, pl.Float64) and cells.n_chunks() == 1
        return cells.to_numpy() if view and not cells.has_nulls() else cells

    return Given(unique_names(frame.columns), frame.height, origin, fetch, pick)


def of_array(array: Array, names: tuple[str, ...], origin: Origin) -> Store:
    def pick(rows: Rows | None) -> Array:
        return array if rows is None else array[rows]

    store = Given(names, len(array), origin, lambda index: array[:, index], pick)
    store.array, store.numeric = array, array.dtype != bool and not origin.kinds
    return store
