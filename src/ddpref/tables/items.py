"""Is this the same item? The one answer, for a set, for exclusions and for examples.

Rows are copies of one item if they have
- the same title, editions and series aside, and an artist or author in common;
- the same title and, with no such maker, the same value of every other feature;
- the same id, and no title that differs; or
- in a folder of media, the same size and measurements.
"""

import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ddpref.errors import InputError
from ddpref.tables.cells import may_hold
from ddpref.tables.naming import Naming, glance, naming
from ddpref.tables.table import Table
from ddpref.tables.vocabulary import EDITION

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# A note ends at its bracket or at a colon, as "Suite (1919 Version): II. Dance" names a movement.
_NOTES = rf"""(?ix)(.)(?:
    \s* [(\[] (?: with\s | [^()\[\]]* (?: {EDITION} | \s\#\d ) ) [^()\[\]]* [)\]]
    | \s[-–]\s [^-–:(\[]* {EDITION} [^:]*
    | \s(?:feat|ft)\..*
)+"""
_VOLUME = r"[(\[][^()\[\]]*\s#(\d[\d.-]*)"  # in a series: "Dune Messiah (Dune, #2)"
_NEIGHBOURS = 100


class Clues(NamedTuple):
    """What some rows say about which items they are."""

    rows: pl.DataFrame  # a title, a volume and a list of makers for each, null if unknown
    of_works: bool

    @classmethod
    def of(cls, rows: Table, named: Naming) -> Clues:
        titles, makers = named.titles(rows), pl.lit(None, pl.List(pl.String))
        if named.maker:
            # The whole cell counts too, as two files may part "Earth, Wind & Fire" differently.
            parts = pl.concat_list(rows.tags(named.maker, split=True), rows.labels(named.maker))
            makers = parts.list.eval(_any_order(folded(pl.element())))
        volumes = titles.str.extract(_VOLUME)
        found = pl.DataFrame({"title": plain_titles(titles), "volume": volumes})
        return cls(found.with_columns(maker=makers), named.of_works)

    @property
    def titles(self) -> pl.Series:
        return self.rows["title"]

    def stacked(self, other: Clues) -> Clues:
        return Clues(pl.concat([self.rows, other.rows]), self.of_works or other.of_works)

    def agree(self, other: Clues) -> NDArray[np.bool_]:
        """Row by row, whether neither the title nor the makers speak against one item."""
        common = self.rows["maker"].list.set_intersection(other.rows["maker"]).list.len() > 0
        return ((self.titles == other.titles) & common).fill_null(True).to_numpy()


def _any_order(name: pl.Expr) -> pl.Expr:
    """What "herbert frank" shares with "frank herbert", and "beatles" with "the beatles"."""
    words = name.str.strip_prefix("the ").str.strip_suffix(" the").str.split(" ")
    return words.list.sort().list.join(" ")


def folded(text: pl.Expr) -> pl.Expr:
    """Text without regard to case, accents, spacing or punctuation. C# stays apart from C."""
    lower = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"([a-z])\p{M}+", "$1")
    words = lower.str.replace_all(r"(?:[[\s\p{P}]--#]|\band\b)+", " ").str.strip_chars()
    return pl.when(words != "").then(words).otherwise(lower)


def plain_titles(titles: pl.Series) -> pl.Series:
    """What the editions of a title share: "jolene" for "JOLENE - 2004 Remaster"."""
    bare = pl.lit(titles).str.replace_all(_NOTES, "$1 ")
    return pl.select(folded(bare)).to_series()


def item_keys(table: Table, rows: Sequence[int] | Ints, id_column: str | None = None) -> Ints:
    """For each of these rows, the least position among its copies in `rows`.

    Only these rows are compared, so keys from two calls say nothing about each other.
    """
    named = naming(table)
    if not (named.title or id_column or glance(table).id_column()):
        return np.asarray(rows, np.int64)
    positions, places = np.unique(np.asarray(rows, np.int64), return_inverse=True)
    keys, doubtful = positions.copy(), np.ones(len(positions), bool)
    if named.title and not _measurements(table):
        # Most sets end here, before any column is typed.
        doubtful = plain_titles(named.titles(table.take(positions))).is_duplicated().to_numpy()
    if len(among := positions[doubtful]) > 1:
        keys[doubtful] = among[components(len(among), _links(table, among, id_column))]
    return keys[places]


def _links(table: Table, rows: Ints, id_column: str | None) -> list[Ints]:
    """Pairs of places in `rows` that hold the same item."""
    named, taken, few = naming(table), table.take(rows), glance(table)
    taken = taken if few is table else taken.alone()  # typing a long column costs more than this
    titles, links = [], []
    if named.title:
        clues = Clues.of(taken, named)
        titles = [clues.titles.fill_null("")]
        links += title_links(clues, lambda: cell_matrix(taken, other_features(table, named), few))
    if measured := _measurements(table):
        links.append(_sharing_all([taken.labels(name) for name in measured]))
    elif ids := id_column or few.id_column():
        same_id = _sharing_all([taken.labels(ids), *titles])
        # At a glance, a customer's id in a long list of orders may pass for the order's own.
        if np.diff(same_id).any() and ids == (id_column or table.id_column()):
            links.append(same_id)
    return links


def with_copies(table: Table, rows: Ints, id_column: str | None = None) -> Ints:
    """These rows and all their copies, sorted."""
    named, taken, near = naming(table), table.take(rows), [np.asarray(rows, np.int64)]
    shared = _measurements(table)[:1]
    if named.title:
        near.append(namesakes(table, plain_titles(named.titles(taken))))
    elif ids := id_column or table.id_column():
        shared.append(ids)
    for name in shared:
        near += table.locate(name, taken.labels(name).drop_nulls().unique())
    candidates = np.unique(np.concatenate(near))
    keys = item_keys(table, candidates, id_column)
    return candidates[np.isin(keys, keys[np.isin(candidates, rows)])]


def _measurements(table: Table) -> list[str]:
    """In a table of images or songs, the columns that copies of a file share under any name."""
    if table.id != "file" or not table.has("bytes"):
        return []
    return ["bytes", *(name for name in table.columns if table.kind(name) == "vector")]


def namesakes(table: Table, titles: pl.Series) -> Ints:
    """The rows whose title is an edition of one of these plain titles."""
    named, wanted = naming(table), titles.drop_nulls().unique()
    # Folding every title is slow, so only those are folded that begin like a wanted one, or with
    # something that folding drops, and that hold the longest word of one.
    cell, words = pl.all().cast(pl.String), [title.split(" ") for title in wanted]
    starts = [*(own[0][:3] for own in words), "and", *string.punctuation, *string.whitespace]
    begins = may_hold(cell.str.head(3), starts)
    holds = may_hold(cell, (max(own, key=len) for own in words))

    def passing(test: pl.Expr, part: Table) -> pl.Series:
        return part.select(named.title).cells().select(pl.any_horizontal(test)).to_series()

    rows = rows_where(table, named.title, partial(passing, begins))
    rows = rows.compress(passing(holds, table.take(rows)).to_numpy())
    found = plain_titles(named.titles(table.take(rows))).is_in(wanted.implode())
    return rows.compress(found.fill_null(False).to_numpy())


def rows_where(table: Table, names: Sequence[str], holds: Callable[[Table], pl.Series]) -> Ints:
    """The rows that pass a test of these columns. A table on disk is read a part at a time."""
    parts = table.parts(names)
    found = [part.start + holds(part.load()).arg_true().cast(pl.Int64).to_numpy() for part in parts]
    return np.concatenate([np.empty(0, np.int64), *found])


def title_links(clues: Clues, cells: Callable[[], Floats], share: float = 1.0) -> list[Ints]:
    """Pairs of rows that are one item by their titles.

    Where the makers do not settle it, this `share` of the `cells` must be equal too.
    """
    title, volume = pl.col("title"), pl.col("volume")
    # Where one title has several volumes, as "Saga (Saga, #2)" may, the number is part of it.
    numbered = pl.when(volume.drop_nulls().n_unique().over(title) > 1).then(title + " #" + volume)
    rows = clues.rows.with_row_index().with_columns(title=pl.coalesce(numbered, title))
    rows = rows.filter(title.is_duplicated() & title.is_not_null()).drop("volume")
    links = []
    if clues.of_works:
        links.append(_sharing(rows.explode("maker", empty_as_null=True)))
        rows = rows.filter(pl.col("maker").is_null().any().over("title"))
    return links + _equal_cells(rows, cells(), share) if rows.height else links


def _equal_cells(rows: pl.DataFrame, cells: Floats, share: float) -> list[Ints]:
    """Links between namesakes that have this share of their known cells equal, and no two makers.

    The rows are sorted and each meets only its neighbours, so "Untitled" costs no quadratic time.
    """
    ranks = rows.select(pl.col("title").rank("dense"), pl.col("maker").list.last().rank("dense"))
    titles, makers = ranks.fill_null(0).to_numpy().astype(np.int64).T
    order = np.lexsort([*cells[rows["index"].to_numpy()].T, makers, titles])
    titles, makers, index = titles[order], makers[order], rows["index"].to_numpy()[order]
    links, runs = [], np.arange(len(index))
    for gap in range(1, min(_NEIGHBOURS, int(np.bincount(titles).max()))):
        open_to = (makers[gap:] == makers[:-gap]) | (makers[:-gap] == 0)
        at = np.flatnonzero((titles[gap:] == titles[:-gap]) & open_to & (runs[gap:] != runs[:-gap]))
        one, other = cells[index[at]], cells[index[at + gap]]
        equal, known = (one == other).sum(axis=1), (~np.isnan(one + other)).sum(axis=1)
        at = at[(equal > 0) & (equal >= share * known)]
        links.append(np.column_stack([index[at], index[at + gap]]))
        if gap == 1:  # a run of linked neighbours needs no further links within it
            runs -= np.bincount(at + 1, minlength=len(runs)).cumsum()
    return links


def _sharing_all(columns: list[pl.Series]) -> Ints:
    return _sharing(pl.DataFrame({str(n): one for n, one in enumerate(columns)}).with_row_index())


def _sharing(rows: pl.DataFrame) -> Ints:
    """Links from each `index` to the first one that has the same values, all of them known."""
    values = [name for name in rows.columns if name != "index"]
    first = pl.col("index").min().over(values)
    return rows.drop_nulls().select("index", first=first).to_numpy().astype(np.int64)


def components(size: int, links: list[Ints]) -> Ints:
    """For each of `size` rows, the first row that a chain of links joins it to."""
    first = np.arange(size)
    pairs = np.concatenate([np.empty((0, 2), np.int64), *links])
    while (np.diff(ends := first[pairs]) != 0).any():
        np.minimum.at(first, ends.max(axis=1), ends.min(axis=1))
        first = first[first]
    return first


def other_features(table: Table, named: Naming) -> list[str]:
    """The columns that describe an item, but for its title and maker."""
    features = table.cached("features at a glance", lambda: glance(table).feature_columns())
    return [name for name in features if name not in named.columns]


def cell_matrix(table: Table, names: Sequence[str], like: Table) -> Floats:
    """The `cell_keys` of these columns. One that cannot be read is unknown, and blocks nothing."""
    matrix = np.full((table.height, len(names)), np.nan)
    for at, name in enumerate(names if table.height else ()):
        with suppress(InputError):
            matrix[:, at] = cell_keys(table, name, like)
    return matrix


def cell_keys(table: Table, name: str, like: Table | None = None) -> Floats:
    """A number for each cell, equal where the cells are, typed as in `like`. NaN is unknown."""
    kind = (table if like is None else like).kind(name)
    if kind == "vector":
        vectors = table.vectors(name).astype(float)
        return np.asarray((vectors * np.cos(np.arange(vectors.shape[1]))).sum(axis=1))
    if kind == "tags":
        offsets, keys = table.tag_keys(name, split=True)
        sizes = np.diff(offsets)
        owners = np.repeat(np.arange(table.height), sizes)
        return np.where(sizes > 0, np.bincount(owners, keys, table.height), np.nan)
    if kind not in ("number", "duration", "date"):
        return table.keys(name)
    numbers = table.numbers(name, kind).astype(float)
    numbers[np.isinf(numbers)] = np.nan
    # One file may hold a fraction in 32 bits, and another in 64.
    return np.where(numbers == numbers.round(), numbers, numbers.clip(-1e38, 1e38).astype("f4"))


def rows_by_key(wanted: Iterable[object], keys: Iterable[object], rows: Ints) -> list[Ints]:
    """For each wanted key, those of `rows` that have it."""
    groups = defaultdict(list)
    for key, row in zip(keys, rows.tolist(), strict=True):
        groups[key].append(row)
    arrays = {key: np.array(found, np.int64) for key, found in groups.items()}
    return [arrays.get(key, rows[:0]) for key in wanted]
