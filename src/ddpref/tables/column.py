"""One column: its cells as they came, and every typed view of them, each made once."""

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from ddpref.language import Kind, fold
from ddpref.tables import kinds, lists, parsing, units, vectors
from ddpref.tables.cells import (
    BLANKS,
    NO_NUMBER,
    SPACES,
    Cells,
    as_text,
    distinct_rows,
    is_list,
    is_text,
    text_lists,
    tidy,
)
from ddpref.tables.keys import list_keys, number_keys, text_keys
from ddpref.tables.numerals import PLAIN
from ddpref.tables.origin import Array, Mark, Order, Origin, Rows, ask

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


def per_distinct(method: Method) -> Method:
    """The same, worked out on one row for each distinct text where a long column repeats them."""

    @wraps(method)
    def spread(self: "Column", *args: Any) -> Any:
        if len(self.cells()) <= kinds.SAMPLE_ROWS or self.root().mixed or not self.is_textual():
            return method(self, *args)
        firsts, codes = distinct_rows(self.series())
        few = Column(self.name, lambda: self.series()[firsts], self.origin, whole=self)
        return _gather(method(few, *args), codes)

    return per_row(cast(Method, spread))


class Column:
    """`whole` is the column that these rows were taken from; `rows` is set if it is in memory."""

    mixed = False  # whether its cells come from several sources, each with its own spelling

    def __init__(
        self,
        name: str,
        fetch: Callable[[], Cells],
        origin: Origin,
        *,
        whole: "Column | None" = None,
        rows: Rows | None = None,
        neighbours: Callable[[], Iterable["Column"]] = tuple,
        objects: Callable[[], list[Any]] | None = None,
    ) -> None:
        self.name, self.origin, self.whole, self.rows = name, origin, whole, rows
        self.neighbours, self._fetch, self._objects = neighbours, fetch, objects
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
        known = self.traits()
        if self.root().mixed and self.kind() in kinds.SCALARS:
            known[("numbers", "number")] = known[("numbers", self.kind())] = self.numbers(
                self.kind()
            )
        return settled, (self.name, self.cells(), self.origin, known)

    def root(self) -> "Column":
        return self.whole.root() if self.whole else self

    def knows_numbers(self, numbers: Array) -> None:
        """Every cell was found to be a plain number as the file was split."""
        self.memo.update({("decimal",): ".", ("blanks",): BLANKS, ("numbers", "number"): numbers})
        self.memo[("unit",)] = units.NO_UNIT
        if (np.modf(numbers[:100])[0] > 0).any():  # whole numbers may yet be codes
            self.memo[("inferred",)] = "number"

    @once
    def cells(self) -> Cells:
        return self._fetch()

    @once
    def objects(self) -> list[Any] | None:
        """The values of a JSON file, which may be nested or of several types; else None."""
        if self.whole is None or self.rows is None:
            return self._objects() if self._objects else None
        every = self.whole.objects()
        return every and [every[row] for row in np.arange(len(every))[self.rows].tolist()]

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
        cells = self.cells()
        if len(cells) <= kinds.SAMPLE_ROWS:
            return self.series()
        return pl.Series(self.name, cells[kinds.sample_rows(len(cells))])

    def empty(self) -> Cells:
        """No cells, but their type."""
        return self.cells()[:0]

    def is_textual(self) -> bool:
        empty = self.empty()
        return isinstance(empty, pl.Series) and is_text(empty)

    @once
    def plain(self) -> bool:
        """Whether the sample is text that spells plain numbers, which spares most questions."""
        if not self.is_textual() or (cells := self.sample()).dtype != pl.String:
            return False
        return cells.null_count() < len(cells) and cells.str.contains(PLAIN).all()

    @once
    def known(self) -> pl.Series:
        """The sample's known cells, as text. In a sparse column, the first that there are."""
        if self.plain():
            return self.sample().drop_nulls()
        known = tidy(self.sample(), self.blanks()).drop_nulls()
        if known.is_empty() and self.is_textual():
            filled = ~kinds.CELL.cast(pl.String).str.strip_chars(SPACES).is_in(self.blanks())
            return tidy(ask(self.lazy().filter(filled).head(1000), self.origin)["cell"])
        return known

    @trait
    def blanks(self) -> tuple[str, ...]:
        """Among two-letter codes, NA is Namibia or North America."""
        if not self.is_textual():
            return ("",)
        if self.plain() or not (as_text(self.sample()) == "NA").any():
            return BLANKS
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
        if self.plain():
            return "number"
        if is_list(empty):
            return kinds.of_lists(self.sample())
        if kind := kinds.of_type(empty.dtype) or kinds.of_values(self.known()):
            return kind
        if self._separator() or lists.is_plural(self.name):
            return "tags"
        return "text" if lists.is_prose(self.known()) else "category"

    @once
    def _separator(self) -> str | None:
        if people := self._people():
            return people if (lists.split(self.known(), people).list.len() > 1).any() else None
        found = lists.separator(self.known())
        if found or not self.is_textual() or lists.is_prose(self.known()):
            return found
        # A few lists among many single values may all lie outside the sample.
        if len(self.sample()) < kinds.SAMPLE_ROWS:
            return None
        listed = self.lazy().filter(kinds.CELL.cast(pl.String).str.contains_any([";", "|"]))
        few = tidy(ask(listed.head(100), self.origin)["cell"])
        return lists.separator(pl.concat([self.known(), few])) if len(few) else None

    @once
    def _people(self) -> str | None:
        return lists.of_people(self.name, self.known())

    @trait
    def separator(self) -> str:
        """What parts a cell if the column is used as tags."""
        own = self.inferred() == "tags" and self._separator()
        return own or self._people() or lists.marks(self.known())

    @trait
    def unit(self) -> units.Unit:
        if self.plain() or not self.is_textual():
            return units.NO_UNIT
        known = self.known().filter(~self.known().str.contains(NO_NUMBER))
        if "duration" in (self.kind(), self.inferred()):
            return units.of_durations(known)
        return units.of_numbers(known)

    @trait
    def decimal(self) -> Mark | None:
        return parsing.decimal_mark(self)

    @trait
    def order(self) -> Order | None:
        return parsing.date_order(self)

    @trait
    def width(self) -> int:
        return vectors.width(self)

    @once
    def labels(self) -> pl.Series:
        return tidy(self.series(), self.blanks())

    @per_row
    def numbers(self, kind: Kind) -> Array:
        return parsing.numbers(self, kind)

    @per_row
    def vectors(self) -> Array:
        return vectors.vectors(self)

    @per_distinct
    def keys(self) -> Array:
        cells = self.cells()
        if isinstance(cells, np.ndarray):
            return number_keys(cells) if cells.ndim == 1 else text_keys(self.labels())
        if cells.dtype.is_float() or (cells.dtype == pl.Int64 and not cells.has_nulls()):
            return number_keys(cells.to_numpy())
        return text_keys(parsing.respelled(self))

    @once
    def tags(self, split: bool) -> pl.Series:
        return self.split(self.separator() if self._splits(split) and self.is_textual() else "")

    def split(self, marks: str) -> pl.Series:
        """Each cell's distinct values: a list's items, or the parts between any of `marks`."""
        parts = text_lists(self.series())
        if parts is None:
            parts = lists.split(self.labels(), marks)
        tag = pl.element().str.strip_chars(SPACES).str.normalize("NFC")
        parts = parts.list.eval(tag.filter(tag != "").unique(maintain_order=True))
        filled = pl.when(pl.first().list.len() > 0).then(pl.first())
        return parts.to_frame().select(filled).to_series()

    def _splits(self, split: bool) -> bool:
        return is_list(self.series()) or (self.is_textual() and (split or self.kind() == "tags"))

    @per_distinct
    def tag_keys(self, split: bool) -> tuple[Array, Array]:
        if not self._splits(split):
            known = ~np.isnan(self.keys())
            return np.append(0, known.cumsum()), self.keys()[known]
        return list_keys(self.tags(split))


def settled(name: str, cells: Cells, origin: Origin, traits: dict[tuple[Any, ...], Any]) -> Column:
    """Some cells of a column whose traits were decided elsewhere."""
    column = Column(name, lambda: cells, origin)
    column.memo.update(traits)
    return column
