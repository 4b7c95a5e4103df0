"""One column: its cells as they came, and every typed view of them, each made once."""

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from ddpref.language import Kind, fold
from ddpref.tables import kinds, parsing
from ddpref.tables.cells import BLANKS, SPACES, Cells, as_text, is_list, is_text, tidy
from ddpref.tables.keys import number_keys, ragged, text_keys
from ddpref.tables.origin import Array, Mark, Order, Origin, Rows

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])
_TRAITS: list[str] = []


def remember(memo: dict[Any, Any], key: Hashable, make: Callable[[], T]) -> T:
    """A lock for each key lets threads share the work without waiting on other work."""
    if key not in memo:
        with memo.setdefault((Lock, key), Lock()):
            if key not in memo:
                memo[key] = make()
    return cast(T, memo[key])


def once(method: Method) -> Method:
    @wraps(method)
    def remembered(self: "Column", *args: Any) -> Any:
        return remember(self.memo, (method.__name__, *args), lambda: method(self, *args))

    return cast(Method, remembered)


def trait(method: Method) -> Method:
    """A fact about the whole column, which some of its rows never decide for themselves."""
    _TRAITS.append(method.__name__)

    @wraps(method)
    def inherited(self: "Column") -> Any:
        return getattr(self.whole, method.__name__)() if self.whole else method(self)

    return cast(Method, once(inherited))


def per_row(method: Method) -> Method:
    """An array that a view of some rows gathers from the whole column's."""

    @wraps(method)
    def gathered(self: "Column", *args: Any) -> Any:
        if self.rows is None:
            return method(self, *args)
        return _gather(getattr(self.whole, method.__name__)(*args), self.rows)

    return cast(Method, once(gathered))


def _gather(whole: Any, rows: Rows) -> Any:
    if not isinstance(whole, tuple):
        return whole[rows]
    offsets, keys = whole
    starts, counts = offsets[:-1][rows], offsets[1:][rows] - offsets[:-1][rows]
    taken = np.append(0, counts.cumsum())
    return taken, keys[np.repeat(starts - taken[:-1], counts) + np.arange(taken[-1])]


class Column:
    """`whole` is the column that these rows were taken from; `rows` is set if it is in memory."""

    def __init__(
        self,
        name: str,
        fetch: Callable[[], Cells],
        origin: Origin,
        *,
        whole: "Column | None" = None,
        rows: Rows | None = None,
        neighbours: Callable[[], Iterable["Column"]] = tuple,
    ) -> None:
        self.name, self.origin, self.whole, self.rows = name, origin, whole, rows
        self.neighbours, self._fetch = neighbours, fetch
        self.memo: dict[tuple[Any, ...], Any] = {}

    def take(self, rows: Rows) -> "Column":
        origin = self.origin.take(rows)
        return Column(self.name, lambda: self.cells()[rows], origin, whole=self, rows=rows)

    def traits(self) -> dict[tuple[Any, ...], Any]:
        """All that another process needs to type some of these cells as the whole column would."""
        if self.is_textual():
            return {(name,): getattr(self, name)() for name in _TRAITS}
        listed = isinstance(self.empty().dtype, pl.List)
        return {("kind",): self.kind()} | ({("width",): self.width()} if listed else {})

    def __reduce__(self) -> tuple[Any, ...]:
        return settled, (self.name, self.cells(), self.origin, self.traits())

    @once
    def cells(self) -> Cells:
        return self._fetch()

    @once
    def series(self) -> pl.Series:
        cells = self.cells()
        return (
            cells.alias(self.name) if isinstance(cells, pl.Series) else pl.Series(self.name, cells)
        )

    def lazy(self) -> pl.LazyFrame:
        """All cells, as "cell", for a question that the sample leaves open."""
        return self.series().to_frame("cell").lazy()

    @once
    def sample(self) -> pl.Series:
        return self.series()[kinds.sample_rows(len(self.series()))]

    def empty(self) -> Cells:
        """No cells, but their type."""
        return self.cells()[:0]

    def is_textual(self) -> bool:
        empty = self.empty()
        return isinstance(empty, pl.Series) and is_text(empty)

    @once
    def known(self) -> pl.Series:
        """The sample's known cells, as text. In a sparse column, the first that there are."""
        known = tidy(self.sample(), self.blanks()).drop_nulls()
        if known.is_empty() and self.is_textual():
            filled = ~kinds.CELL.cast(pl.String).str.strip_chars(SPACES).is_in(self.blanks())
            return tidy(self.lazy().filter(filled).head(1000).collect(engine="streaming")["cell"])
        return known

    @trait
    def blanks(self) -> tuple[str, ...]:
        """Among two-letter codes, NA is Namibia or North America."""
        text = tidy(self.sample(), BLANKS).drop_nulls()
        if (
            len(text)
            and text.str.contains("^[A-Z]{2,5}$").all()
            and text.str.len_bytes().min() == 2
        ):
            return tuple(word for word in BLANKS if word != "NA")
        return BLANKS

    @trait
    def kind(self) -> Kind:
        declared = self.origin.kinds and self.origin.kinds.get(fold(self.name))
        return declared or self.inferred()

    @trait
    def inferred(self) -> Kind:
        empty = self.empty()
        if isinstance(empty, np.ndarray):
            return "vector" if empty.ndim > 1 else "boolean" if empty.dtype == bool else "number"
        if is_list(empty):
            return kinds.of_lists(self.sample())
        if kind := kinds.of_type(empty.dtype) or kinds.of_values(self.known()):
            return kind
        return (
            "tags" if self._separator() else "text" if kinds.is_prose(self.known()) else "category"
        )

    @once
    def _separator(self) -> str | None:
        found = kinds.separator(self.known())
        if found or not self.is_textual() or kinds.is_prose(self.known()):
            return found
        # A few lists among many single values may all lie outside the sample.
        listed = self.lazy().filter(kinds.CELL.cast(pl.String).str.contains("[;|]")).head(100)
        lists = tidy(listed.collect(engine="streaming")["cell"])
        return kinds.separator(pl.concat([self.known(), lists])) if len(lists) else None

    @trait
    def separator(self) -> str:
        """What parts a cell if the column is used as tags."""
        marks = ";|" if self.known().str.contains("[;|]").any() else ",;|"
        return (self.inferred() == "tags" and self._separator()) or marks

    @trait
    def decimal(self) -> Mark | None:
        return parsing.decimal_mark(self)

    @trait
    def order(self) -> Order | None:
        return parsing.date_order(self)

    @trait
    def width(self) -> int:
        return parsing.width(self)

    @once
    def labels(self) -> pl.Series:
        return tidy(self.series(), self.blanks() if self.is_textual() else ("",))

    @per_row
    def numbers(self, kind: Kind) -> Array:
        return parsing.numbers(self, kind)

    @per_row
    def vectors(self) -> Array:
        return parsing.vectors(self)

    @per_row
    def keys(self) -> Array:
        cells = self.cells()
        if isinstance(cells, np.ndarray):
            return number_keys(cells) if cells.ndim == 1 else text_keys(self.labels())
        if cells.dtype.is_float() or (cells.dtype.is_integer() and not cells.has_nulls()):
            return number_keys(cells.to_numpy())
        return text_keys(parsing.respelled(self))

    @once
    def tags(self, split: bool) -> pl.Series:
        series = self.series()
        if is_list(series) and not series.dtype.inner.is_nested():  # type: ignore[attr-defined]
            lists = series.cast(pl.List(series.dtype.inner)).cast(pl.List(pl.String))  # type: ignore[attr-defined]
        elif self._splits(split):
            lists = kinds.split(self.labels(), self.separator())
        else:
            lists = self.labels().to_frame().select(pl.concat_list(pl.first())).to_series()
        tag = pl.element().str.strip_chars(SPACES).str.normalize("NFC")
        lists = lists.list.eval(tag.filter(tag != "").unique(maintain_order=True))
        return (
            lists.to_frame().select(pl.when(pl.first().list.len() > 0).then(pl.first())).to_series()
        )

    def _splits(self, split: bool) -> bool:
        return is_list(self.series()) or (self.is_textual() and (split or self.kind() == "tags"))

    @per_row
    def tag_keys(self, split: bool) -> tuple[Array, Array]:
        height = len(self.cells())
        if not self._splits(split):
            known = ~np.isnan(self.keys())
            return np.append(0, known.cumsum()), self.keys()[known]
        lists = self.tags(split)
        rows = np.repeat(np.arange(height), lists.list.len().fill_null(0).to_numpy())
        return ragged(rows, text_keys(lists.explode().drop_nulls()), height)


def settled(name: str, cells: Cells, origin: Origin, traits: dict[tuple[Any, ...], Any]) -> Column:
    """Some cells of a column whose traits were decided elsewhere."""
    column = Column(name, lambda: cells, origin)
    column.memo.update(traits)
    return column


class Stack(Column):
    """Columns of several tables, end to end. Each keeps its own spelling of numbers and dates."""

    def __init__(self, name: str, pieces: list[Column], origin: Origin) -> None:
        super().__init__(name, self._stacked, origin)
        self.pieces = pieces

    def _stacked(self) -> pl.Series:
        series = [piece.series() for piece in self.pieces]
        types = {part.dtype for part in series} - {pl.Null()}
        if len(types) == 1:
            return pl.concat([part.cast(*types) for part in series])
        if all(dtype.is_numeric() for dtype in types):
            return pl.concat([part.to_frame("cell") for part in series], how="vertical_relaxed")[
                "cell"
            ]
        return pl.concat([as_text(part) for part in series])

    @once
    def _filled(self) -> list[Column]:
        return [piece for piece in self.pieces if len((piece.whole or piece).known())]

    @once
    def inferred(self) -> Kind:
        found = {piece.inferred() for piece in self._filled()}
        if len(found) == 1 and found <= {*kinds.SCALARS, "vector", "tags"}:
            return found.pop()
        if found in ({"number", "date"}, {"number", "duration"}, {"number", "boolean"}):
            return (found - {"number"}).pop()
        if "tags" in found and "text" not in found:
            return "tags"
        return Column(self.name, self.cells, self.origin).inferred()

    @once
    def numbers(self, kind: Kind) -> Array:
        if kind == "number" and self.inferred() in kinds.SCALARS:
            kind = self.inferred()
        return np.concatenate([piece.numbers(kind) for piece in self.pieces])

    @once
    def keys(self) -> Array:
        return np.concatenate([piece.keys() for piece in self.pieces])

    @once
    def tags(self, split: bool) -> pl.Series:
        return pl.concat([piece.tags(self._splits(split)) for piece in self.pieces]).alias(
            self.name
        )
