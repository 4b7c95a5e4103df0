"""The one table that every source becomes."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ddpref.errors import InputError, suggest
from ddpref.formats import frames
from ddpref.formats.grid import Array
from ddpref.formats.records import json_safe
from ddpref.formats.series import raw_of
from ddpref.language import Kind, fold
from ddpref.tables import categories, parsing, roles
from ddpref.tables.column import Column, remember
from ddpref.tables.kinds import SCALARS
from ddpref.tables.origin import Origin
from ddpref.tables.retyping import typed
from ddpref.tables.sample import sample_rows
from ddpref.tables.schema import Schema
from ddpref.tables.store import Store
from ddpref.tables.units import Unit, split_header

PART_ROWS = 2**17


class Part(NamedTuple):
    """Consecutive rows of a table. It can be pickled, and loaded by another thread or process."""

    start: int
    height: int
    load: Callable[[], Table]


@lru_cache(64)
def _positions(names: tuple[str, ...]) -> dict[str, int]:
    """Each column by its name and by its folded name; -1 if two then look alike."""
    folded: dict[str, int] = {}
    for index, name in enumerate(names):
        folded[fold(name)] = -1 if fold(name) in folded else index
    return folded | {name: index for index, name in enumerate(names)}


@dataclass(eq=False, repr=False)
class Table:
    """Rows and named columns. Names match regardless of case, outer spaces and Unicode form."""

    _store: Store
    name: str
    path: Path | None = None
    folder: Path | None = None  # what the paths in the `file` column are relative to
    id: str | None = None  # the id column, where it is known rather than guessed
    details: frozenset[str] = frozenset()  # columns that are features only if they are named
    skipped: tuple[tuple[str, str], ...] = ()  # a folder's files that could not be read, and why

    def __post_init__(self) -> None:
        self.columns, self.height = self._store.names, self._store.height
        self._positions = _positions(self.columns)
        self._memo: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._store, *self._about())

    def _about(self) -> tuple[Any, ...]:
        return self.name, self.path, self.folder, self.id, self.details, self.skipped

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {self.height:,} rows, {len(self.columns):,} columns>"

    def __len__(self) -> int:
        return self.height

    def _over(self, store: Store) -> Table:
        return Table(store, *self._about())

    def _index(self, name: str) -> int:
        index = self._positions.get(name)
        if index is None:
            index = self._positions.get(fold(str(name)))
        if index is None:  # "length" finds "Length (ms)"
            stems = tuple(split_header(column)[0] for column in self.columns)
            index = _positions(stems).get(fold(str(name)))
        if index is None and not self.has(f"{name} (2)"):
            hint = suggest(name, self.columns)
            raise InputError(f"There is no column {name!r} in {self.name}. {hint}")
        if index is None or index < 0:
            raise InputError(f"More than one column of {self.name} is named {name!r}. Rename one.")
        return index

    def _column(self, name: str) -> Column:
        return self._store.column(self._index(name))

    @property
    def lazy(self) -> bool:
        """Whether the rows stay on disk, so that a whole column is costly and `parts` is not."""
        return self._store.files is not None

    def cached[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made once for this table and key."""
        return remember(self._memo, key, make)

    def has(self, name: str) -> bool:
        return name in self._positions or fold(str(name)) in self._positions

    def has_fields(self, name: str) -> bool:
        """Whether the column holds objects, which columns such as stats.hp stand in for."""
        column = self._column(name)
        return any(other.startswith(f"{column.name}.") for other in column.origin.nested)

    def find(self, name: str) -> str:
        """The column's own spelling of `name`."""
        return self.columns[self._index(name)]

    def place(self, row: int) -> str:
        """Where a row is in its source, for a message: "line 5", or "row 3" counting from 0."""
        return self._store.column(0).origin.place(row)

    def schema(self, name: str) -> Schema:
        return self._store.schema(self._index(name))

    def kind(self, name: str) -> Kind:
        return self.schema(name).kind

    def unit(self, name: str) -> Unit:
        """The unit that the cells are written in, by their own spelling or by their header."""
        return self.schema(name).unit

    def fault(self, name: str) -> str | None:
        """Why the column cannot be read as its kind, if it cannot. On disk, a sample is tried."""
        table, kind = self.sample() if self.lazy else self, self.kind(name)
        try:
            if kind in SCALARS:
                table.numbers(name, kind)
            elif kind == "vector":
                table.vectors(name)
        except InputError as error:
            return str(error)
        return None

    def sample(self) -> Table:
        """The rows from which kinds are inferred."""
        return self.cached("sample", lambda: self.take(sample_rows(self.height)))

    def alone(self) -> Table:
        """The same cells, judged by themselves and not by the table that they were taken from."""
        return self if self._store.is_array else self._over(self._store.alone())

    def levels(self, name: str) -> tuple[str, ...]:
        """The values in order, if the frame declares one: a Polars enum, or pandas' `ordered`."""
        dtype = self._column(name).sample.dtype
        return tuple(dtype.categories) if isinstance(dtype, pl.Enum) else ()

    def numbers(self, name: str, kind: Kind = "number") -> Array:
        """Floats, NaN where unknown. Durations are seconds, and dates seconds since 1970 UTC."""
        return self._column(name).view(parsing.numbers, kind if kind in SCALARS else "number")

    def matrix(self, names: Sequence[str]) -> Array | None:
        """The caller's own array, if it holds floats row by row and `names` are all its columns."""
        array = self._store.array
        if array is None or array.dtype not in (np.float32, np.float64):
            return None
        return array if array.flags.c_contiguous and tuple(names) == self.columns else None

    def keys(self, name: str) -> Array:
        """Each cell's identity as a category, NaN where unknown. See `keys_of`."""
        return self._column(name).view(categories.keys)

    def tag_keys(self, name: str, *, split: bool = False) -> tuple[Array, Array]:
        """Offsets and keys: row i has `keys[offsets[i]:offsets[i + 1]]`, distinct and sorted.

        `split` parts cells at the mark that they use, even if the column's kind is not tags.
        """
        return self._column(name).view(categories.tag_keys, split)

    def labels(self, name: str) -> pl.Series:
        return self._column(name).labels

    def tags(self, name: str, *, split: bool = False) -> pl.Series:
        return self._column(name).view(categories.tags, split)

    def values(self, name: str, kind: Kind) -> pl.Series:
        """The labels or, for tags, those of all rows end to end. A row with none gives a null."""
        if kind != "tags":
            return self.labels(name)
        return self.tags(name, split=True).explode(empty_as_null=True)

    def vectors(self, name: str) -> Array:
        return self._column(name).view(parsing.vectors)

    def id_column(self) -> str | None:
        """The column that is named or looks like an id, and is unique or nearly so."""
        if self.id and self.has(self.id):
            return self.find(self.id)
        if self._store.is_array:
            return None
        return self.cached("guessed id", lambda: roles.id_column(self._store.columns()))

    def feature_columns(self) -> list[str]:
        """All columns but ids, URLs, and those that are constant or empty."""
        apart = {*self.details, self.id}
        columns = [column for column in self._store.columns() if column.name not in apart]
        return [c.name for c in columns if not self.has_fields(c.name) and roles.is_feature(c)]

    def locate(self, column: str, ids: Iterable[object]) -> list[Array]:
        """For each id, the positions of the rows that have it."""
        return roles.locate(self._column(column), list(ids))

    def take(self, positions: Sequence[int] | Array) -> Table:
        """These rows, typed as the whole table types them."""
        rows = np.array(positions, dtype=np.int64)
        if len(rows) and rows.view(np.uint64).max() >= self.height:  # negative ones too
            raise InputError(f"A position is outside {self.name}, which has {self.height:,} rows.")
        return self._over(self._store.take(rows))

    def select(self, names: Iterable[str]) -> Table:
        indices = list(dict.fromkeys(map(self._index, names)))
        if indices == list(range(len(self.columns))):
            return self
        return self._over(self._store.select(indices))

    def with_columns(self, columns: Mapping[str, Any]) -> Table:
        """The table with these columns added, or put in place of those of the same name."""
        built = dict(zip(self.columns, self._store.columns(), strict=True))
        origin = next(iter(built.values())).origin if built else Origin(self.name)
        for given, values in columns.items():
            name, cells = self.find(given) if self.has(given) else given, raw_of(values)
            if len(cells) != self.height:
                raise InputError(f"Column {name!r} has {len(cells):,} rows, not {self.height:,}.")
            built[name] = Column(name, partial(raw_of, cells), origin)
        return self._over(Store.of_columns(built.values(), self.height))

    def as_given(self) -> Table:
        """Without the columns such as stats.hp, for formats that can hold the nested ones."""
        return self.select(c.name for c in self._store.columns() if c.name not in c.origin.nested)

    def native(self) -> Any:
        """The rows in the type that came in. For a file, a Polars frame."""
        given = self._store.native()
        return self.as_given().typed() if given is None else given

    def native_with(self, name: str, values: Array) -> Any:
        """`native`, with this column added. An array's rows come back as a Polars frame."""
        given = frames.with_column(self._store.native(), name, values)
        return self.with_columns({name: values}).as_given().typed() if given is None else given

    def cells(self) -> pl.DataFrame:
        """The cells as they came."""
        return pl.DataFrame([column.series for column in self._store.columns()])

    def typed(self) -> pl.DataFrame:
        """The cells, with a text file's numbers, dates and booleans typed where nothing is lost."""
        key = self.find(self.id) if self.id and self.has(self.id) else None
        return pl.DataFrame([typed(one, is_id=one.name == key) for one in self._store.columns()])

    def records(self) -> list[dict[str, Any]]:
        """The rows as objects that JSON can hold."""
        table = self.as_given()
        frame = table.typed().with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
        columns = zip(table._store.columns(), frame, strict=True)
        cells = [
            column.objects() if column.objects else series.to_list() for column, series in columns
        ]
        rows = zip(*cells, strict=True)
        return [json_safe(dict(zip(table.columns, row, strict=True))) for row in rows]

    def parts(self, names: Iterable[str]) -> list[Part]:
        """Consecutive slices that cover the table, with these columns."""
        if self.height <= PART_ROWS and not self.lazy:
            return [Part(0, self.height, _Loaded(self, tuple(names)))]
        names = tuple(names)
        return list(self.cached(("parts", names), lambda: self.select(names)._split()))

    def _split(self) -> list[Part]:
        if files := self._store.files:
            return [
                Part(start, height, partial(_load, load, self._about()))
                for start, height, load in self._store.runs_on_disk(files)
            ]
        starts = range(0, self.height, PART_ROWS)
        runs = [slice(start, min(start + PART_ROWS, self.height)) for start in starts]
        tables = [self._over(self._store.take(run)) for run in runs]
        return [
            Part(start, table.height, _Loaded(table, self.columns))
            for start, table in zip(starts, tables, strict=True)
        ]


@dataclass(frozen=True)
class _Loaded:
    """The loader of a part that is in memory. Pickled, it carries only the columns asked for."""

    table: Table
    names: tuple[str, ...]

    def __call__(self) -> Table:
        return self.table

    def __reduce__(self) -> tuple[Any, ...]:
        return _Loaded, (self.table.select(self.names), self.names)


def _load(load: Callable[[], Store], about: tuple[Any, ...]) -> Table:
    return Table(load(), *about)


def concat(tables: Iterable[Table]) -> Table:
    """The tables' rows, stacked. Where a table lacks a column, its cells are unknown."""
    tables = list(tables)
    if len(tables) == 1:
        return tables[0]
    names: dict[str, str] = {}
    for table in tables:
        for name in table.columns:
            names.setdefault(fold(name), name)

    def stack(name: str) -> Column:
        pieces = [
            table._column(name)
            if table.has(name)
            else Column(name, partial(pl.Series, name, [None] * table.height), Origin(table.name))
            for table in tables
        ]
        kinds = {key: kind for piece in pieces for key, kind in piece.origin.kinds.items()}
        spelled = any(piece.origin.spelled for piece in pieces)
        nested = frozenset().union(*(piece.origin.nested for piece in pieces))
        return Column.stacked(name, pieces, Origin(title, kinds, spelled=spelled, nested=nested))

    title = " + ".join(list(dict.fromkeys(table.name for table in tables))[:4]) or "the table"
    store = Store.of_columns(map(stack, names.values()), sum(table.height for table in tables))
    folders, ids = {table.folder for table in tables}, {table.id for table in tables}
    return Table(
        store,
        title,
        folder=folders.pop() if len(folders) == 1 else None,
        id=ids.pop() if len(ids) == 1 else None,
        details=frozenset().union(*(table.details for table in tables)),
    )
