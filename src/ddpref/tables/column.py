"""One column: its cells as they came, its schema, and the typed views that were made of it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from threading import Lock
from typing import Any, cast

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.forks import check_polars
from ddpref.formats.grid import Array, Positions, Raw
from ddpref.formats.series import as_text
from ddpref.tables import schema as schemas
from ddpref.tables.cells import tidy
from ddpref.tables.origin import Origin
from ddpref.tables.sample import SAMPLE_ROWS, Sample, sample_rows
from ddpref.tables.schema import Schema


def remember[T](memo: dict[Any, Any], key: Hashable, make: Callable[[], T]) -> T:
    """A lock for each key lets threads share the work without waiting on other work."""
    if key not in memo:
        with memo.setdefault((Lock, key), Lock()):
            if key not in memo:
                memo[key] = make()
    return cast(T, memo[key])


class Column:
    """Nothing is fetched, inferred or parsed until it is asked for, and then only once."""

    whole: Column | None = None  # the column that these rows were taken from
    rows: Positions | None = None  # where they are in it, unless it is on disk
    pieces: Sequence[Column] = ()  # if it joins several tables, each with its own spelling
    objects: Callable[[], list[Any]] | None = None  # a JSON file's values, of any type
    neighbours: Callable[[], Iterable[Column]] | None = None

    def __init__(
        self, name: str, fetch: Callable[[], Raw], origin: Origin, on_disk: Sample | None = None
    ) -> None:
        """A column that stays on disk brings its own sample."""
        self.name, self.origin, self.on_disk, self._fetch = name, origin, on_disk, fetch
        self._memo: dict[Any, Any] = {}

    @classmethod
    def stacked(cls, name: str, pieces: Sequence[Column], origin: Origin) -> Column:
        column = cls(name, partial(_stacked, pieces), origin)
        column.pieces = pieces
        return column

    def take(self, rows: Positions, fetch: Callable[[], Raw] | None = None) -> Column:
        """Some rows, under this column's schema. `fetch` reads them if the column is on disk."""
        taken = Column(self.name, fetch or partial(self._raw_at, rows), self.origin.take(rows))
        taken.whole, taken.rows = self, None if fetch else rows
        if objects := self.objects:
            taken.objects = lambda: list(map(objects().__getitem__, np.r_[rows].tolist()))
        return taken

    def _raw_at(self, rows: Positions) -> Raw:
        return self.raw[rows] if isinstance(self.raw, np.ndarray) else self.series[rows]

    def __reduce__(self) -> tuple[Any, ...]:
        if self.pieces:
            return Column.stacked, (self.name, self.pieces, self.origin)
        if self.root.pieces:
            return Column.take, (self.whole, self.rows)
        return detached, (self.name, self.raw, self.origin, self.schema)

    @property
    def root(self) -> Column:
        return self.whole.root if self.whole else self

    @property
    def raw(self) -> Raw:
        return remember(self._memo, "raw", self._fetch)

    @property
    def array(self) -> Array | None:
        """The cells if they came as a NumPy array. Asking reads nothing from disk."""
        raw = None if self.on_disk else self.raw
        return raw if isinstance(raw, np.ndarray) else None

    @property
    def series(self) -> pl.Series:
        check_polars()
        return remember(self._memo, "series", lambda: pl.Series(self.name, self.raw))

    @property
    def labels(self) -> pl.Series:
        """The cells as tidy text, null where unknown."""
        series = self.series
        return remember(self._memo, "labels", lambda: tidy(series, self.blanks))

    @property
    def blanks(self) -> tuple[str, ...]:
        """As in the schema, which takes far longer to infer."""
        root = self.root
        return root.schema.blanks if "schema" in root._memo else root.sample.blanks

    @property
    def sample(self) -> Sample:
        check_polars()
        return self.on_disk or remember(self._memo, "sample", self._sample)

    def _sample(self) -> Sample:
        series = self.series
        return Sample(
            self.name,
            self.origin,
            series.dtype,
            lambda: series[sample_rows(len(series))] if len(series) > SAMPLE_ROWS else series,
            series.to_frame("cell").lazy,
            lambda: (other.sample for other in (self.neighbours or tuple)()),
        )

    @property
    def schema(self) -> Schema:
        return remember(self._memo, "schema", self._infer)

    def _infer(self) -> Schema:
        if self.whole:
            return self.whole.schema
        if self.pieces and not self.series.dtype.is_numeric():
            filled = [one for one in self.pieces if len(one.root.sample.known)]
            return schemas.of_pieces(self.sample, [one.schema for one in filled])
        if (array := self.array) is not None:
            return schemas.of_array(self.name, array, self.origin)
        return schemas.infer(self.sample)

    def view[T](self, make: Callable[..., T], *args: Hashable) -> T:
        """`make(column, *args)`: an array, offsets with an array, or a series, by row."""
        key = (make, *args)
        return cast(T, remember(self._memo, key, partial(self._make, key)))

    def _make(self, key: tuple[Any, ...]) -> Any:
        if fault := self.origin.faults.get(self.name):
            raise InputError(f"Column {self.name!r} of {self.origin.name} {fault}")
        whole, rows, (make, *args) = self.whole, self.rows, key
        if whole is None or rows is None:
            return make(self, *args)
        # A few rows of a long column are parsed by themselves, unless all of it has been.
        few = not isinstance(rows, slice) and len(whole.raw) > max(SAMPLE_ROWS, 2 * len(rows))
        if few and key not in whole._memo and not self.root.pieces:
            return make(self, *args)
        return gather(whole.view(make, *args), rows)


def detached(name: str, raw: Raw, origin: Origin, schema: Schema) -> Column:
    """Some cells of a column whose schema was inferred elsewhere."""
    column = Column(name, lambda: raw, origin)
    column._memo["schema"] = schema
    return column


def gather(view: Any, rows: Positions) -> Any:
    if not isinstance(view, tuple):
        return view[rows]
    offsets, keys = view
    starts, counts = offsets[:-1][rows], offsets[1:][rows] - offsets[:-1][rows]
    taken = np.append(0, counts.cumsum())
    return taken, keys[np.repeat(starts - taken[:-1], counts) + np.arange(taken[-1])]


def _stacked(pieces: Sequence[Column]) -> pl.Series:
    series = [piece.series for piece in pieces]
    types = {part.dtype for part in series} - {pl.Null()}
    if len(types) == 1:
        return pl.concat([part.cast(*types) for part in series])
    if all(dtype.is_numeric() for dtype in types):
        frames = [part.to_frame("cell") for part in series]
        return pl.concat(frames, how="vertical_relaxed")["cell"]
    return pl.concat([as_text(part) for part in series])
