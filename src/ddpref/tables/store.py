"""A table's columns and where their cells are. A column is built when it is first asked for."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from ddpref.formats import frames
from ddpref.formats.grid import Array, Grid, Positions
from ddpref.formats.parquet import Files
from ddpref.tables.column import Column, detached
from ddpref.tables.headers import unique_names
from ddpref.tables.origin import Origin
from ddpref.tables.sample import Sample, sample_rows
from ddpref.tables.schema import Schema

Run = tuple[int, int, Callable[[], "Store"]]  # a start, a height, and how to load those rows


@dataclass(eq=False)
class Store:
    names: tuple[str, ...]
    height: int
    build: Callable[[int], Column]
    given: Any = None  # the caller's own object
    rows: Positions | None = None  # which of its rows these are, if not all
    files: Files | None = None  # if the rows stay on disk
    _built: dict[int, Column] = field(default_factory=dict, init=False)

    @classmethod
    def of_columns(cls, columns: Iterable[Column], height: int) -> Store:
        listed = list(columns)
        return cls(tuple(column.name for column in listed), height, listed.__getitem__)

    @classmethod
    def of_grid(cls, grid: Grid, origin: Origin, given: Any = None) -> Store:
        names = unique_names(grid.names)
        if grid.counted_in:
            origin = origin._replace(counted_in=grid.counted_in, places=grid.places)
        origin = _with_notes(origin, grid, names)

        def build(index: int) -> Column:
            column = Column(names[index], partial(grid.fetch, index), origin)
            column.neighbours = store.columns
            column.objects = grid.objects and cache(partial(grid.objects, index))
            return column

        store = cls(names, grid.height, build, given)
        return store

    @classmethod
    def of_files(cls, files: Files, origin: Origin) -> Store:
        names, drawn = unique_names(files.names), files.take(sample_rows(files.height))
        origin = _with_notes(origin, files, names)

        def build(index: int) -> Column:
            def scan() -> pl.LazyFrame:
                return files.scan(index).select(cell=pl.first())

            name, draw = names[index], lambda: pl.Series(drawn.fetch(index))
            sample = Sample(name, origin, files.types[index], draw, scan, neighbours)
            return Column(name, lambda: origin.collect(scan()).to_series(), origin, sample)

        def neighbours() -> list[Sample]:
            return [column.sample for column in store.columns()]

        store = cls(names, files.height, build, files=files)
        return store

    def __reduce__(self) -> tuple[Any, ...]:
        if (array := self.array) is not None:
            return _of_array, (array, self.column(0).origin)
        return Store.of_columns, (self.columns(), self.height)

    def column(self, index: int) -> Column:
        return self._built.get(index) or self._built.setdefault(index, self.build(index))

    def schema(self, index: int) -> Schema:
        """An array's columns are all alike, so a wide one need not build each."""
        alike = self.is_array and not self.column(0).origin.kinds
        return self.column(0 if alike else index).schema

    def columns(self) -> list[Column]:
        return [self.column(index) for index in range(len(self.names))]

    def native(self) -> Any:
        """The rows in the type that a caller gave them in; None if there is no such type."""
        if self.given is None or self.rows is None:
            return self.given
        return frames.pick(self.given, self.rows)

    @cached_property
    def is_array(self) -> bool:
        """Whether the caller gave a 2-D array of numbers."""
        given = self.given
        return type(given) is np.ndarray and given.ndim == 2 and given.dtype.kind in "fiub"

    @property
    def array(self) -> Array | None:
        return self.native() if self.is_array else None

    def select(self, indices: Sequence[int]) -> Store:
        names = tuple(self.names[index] for index in indices)
        files = self.files and self.files.select(indices)
        return Store(names, self.height, lambda index: self.column(indices[index]), files=files)

    def take(self, rows: Positions) -> Store:
        height = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        fetch = self.files and self.files.take(np.r_[rows]).fetch

        def build(index: int) -> Column:
            return self.column(index).take(rows, partial(fetch, index) if fetch else None)

        in_given = rows if self.rows is None else np.r_[self.rows][rows]
        return Store(self.names, height, build, self.given, in_given)

    def alone(self) -> Store:
        def build(index: int) -> Column:
            column = self.column(index)
            return Column(column.name, lambda: column.raw, column.origin)

        return Store(self.names, self.height, build)

    def runs_on_disk(self, files: Files) -> Iterator[Run]:
        """Consecutive rows that any process can load, since each carries the schemas."""
        schemas = {column.name: column.schema for column in self.columns()}
        origin, starts = self.column(0).origin, files.starts()
        for start, stop in pairwise([*starts, self.height]):
            load = partial(_load, files.between(start, stop), start, stop, origin, schemas)
            yield start, stop - start, load


def _with_notes(origin: Origin, source: Grid | Files, names: tuple[str, ...]) -> Origin:
    """With what the format found out about some columns."""
    if not (source.faults or source.nested):
        return origin
    faults = {names[index]: fault for index, fault in source.faults.items()}
    for name, fault in faults.items():
        logging.getLogger("ddpref").warning("Column %r of %s %s", name, origin.name, fault)
    return origin._replace(faults=faults, nested=frozenset(source.nested))


def _of_array(array: Array, origin: Origin) -> Store:
    return Store.of_grid(frames.read(array, origin.name)[0], origin, array)


def _load(files: Files, start: int, stop: int, origin: Origin, schemas: dict[str, Schema]) -> Store:
    frame, origin = files.read(start, stop).rechunk(), origin.take(slice(start, stop))
    pairs = zip(schemas.items(), frame, strict=True)
    columns = [detached(name, cells, origin, schema) for (name, schema), cells in pairs]
    return Store.of_columns(columns, stop - start)
