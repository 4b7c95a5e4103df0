"""Tables whose cells stay in their file until some rows or a column are asked for."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
import polars as pl

from ddpref.tables.column import Column, remember
from ddpref.tables.kinds import sample_rows
from ddpref.tables.origin import Array, Origin, Rows, ask
from ddpref.tables.stores import Store

_TOGETHER = 32  # columns that are fetched in one go


class Source(Protocol):
    """A file that can give a column or some rows. Columns go by their number in it."""

    def dtype(self, field: int) -> pl.DataType: ...
    def scan(self, field: int) -> pl.LazyFrame: ...
    def gather(self, fields: Sequence[int], rows: Array) -> list[pl.Series]: ...


class Stored(Store):
    """`fields` gives each column's number in the source."""

    def __init__(self, source: Source, fields: dict[str, int], height: int, origin: Origin) -> None:
        super().__init__(tuple(fields), height, partial(StoredColumn, self))
        self.source, self.fields, self.origin = source, list(fields.values()), origin
        self._sample = self.fetcher(sample_rows(height))

    def hold(self, index: int, cells: pl.Series) -> None:
        """Keep a column whose cells are in memory already."""
        self._built[index] = Column(
            self.names[index], lambda: cells, self.origin, neighbours=self.columns
        )

    def fetcher(self, rows: Array) -> "Fetcher":
        return Fetcher(self.source, self.fields, rows)

    def select(self, indices: Sequence[int]) -> Store:
        fields = {self.names[index]: self.fields[index] for index in indices}
        store = type(self)(self.source, fields, self.height, self.origin)
        store._built = {new: self.column(old) for new, old in enumerate(indices)}
        return store

    def take(self, rows: Rows) -> Store:
        at = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        fetch, origin = self.fetcher(at), self.origin.take(rows)

        def build(index: int) -> Column:
            whole, view = self.column(index), None if self.lazy else rows
            if not isinstance(whole, StoredColumn):
                return whole.take(rows)
            return Column(whole.name, partial(fetch, index), origin, whole=whole, rows=view)

        return Store(self.names, len(at), build)


class Fetcher:
    """Some rows of any column. Narrow columns come several at once, which saves trips."""

    def __init__(self, source: Source, fields: list[int], rows: Array) -> None:
        self._source, self._fields, self._rows = source, fields, rows
        self._memo: dict[Any, Any] = {}

    def __call__(self, index: int) -> pl.Series:
        field, first = self._fields[index], index - index % _TOGETHER
        near = self._fields[first : first + _TOGETHER]
        narrow = [other for other in near if not self._source.dtype(other).is_nested()]
        group = tuple(narrow) if field in narrow else (field,)
        fetched = remember(self._memo, group, lambda: self._source.gather(group, self._rows))
        return fetched[group.index(field)]


class StoredColumn(Column):
    def __init__(self, store: Stored, index: int) -> None:
        super().__init__(store.names[index], self._read, store.origin, neighbours=store.columns)
        self._store, self._index = store, index

    def _read(self) -> pl.Series:
        return ask(self.lazy(), self.origin)["cell"]

    def lazy(self) -> pl.LazyFrame:
        return self._store.source.scan(self._store.fields[self._index]).select(cell=pl.first())

    def empty(self) -> pl.Series:
        return pl.Series(dtype=self._store.source.dtype(self._store.fields[self._index]))

    def sample(self) -> pl.Series:
        return self._store._sample(self._index)

    def take(self, rows: Rows) -> Column:
        if ("cells",) in self.memo and not self._store.lazy:
            return super().take(rows)
        return self._store.select([self._index]).take(rows).column(0)
