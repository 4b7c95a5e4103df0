"""Which rows of a pool are the same items as some examples, under their own ids or others."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.tables import Table

_NAME = re.compile(r"(?i)(?:^|[\W_])(?:title|name)$|^(?:song|track)$")
_MAKER = re.compile(r"(?i)artist|author|creator|performer|composer|director|brand|maker")
_CONTAINER = re.compile(r"(?i)album|list|group|category|label|team|user|first|last|file")
_EDITION = (
    r"\s*(?:[(\[]|\s-\s)[^(\[]*\b"
    r"(?:remaster\w*|version|edit|edition|mono|stereo|feat|ft|deluxe|explicit|bonus)\b.*$"
)
_SAMPLE = 2000
_COINCIDENCE = 1e-3  # the chance that an example's cells equal those of some unrelated row


class Matches(NamedTuple):
    """For each example, rows of the pool."""

    by_id: list[Ints]
    by_cells: list[Ints]

    def first(self) -> Ints:
        """The row that stands for each example; -1 if none does."""
        pairs = zip(*self, strict=True)
        return np.array([next(iter([*own, *twins]), -1) for own, twins in pairs], np.int64)

    def every(self, examples: Ints) -> Ints:
        found = [rows[example] for rows in self for example in examples]
        return np.unique(np.concatenate([np.empty(0, np.int64), *found]))


def match(examples: Table, pool: Table, id_column: str | None, sets: Ints) -> Matches:
    """`sets` numbers the set of each example."""
    nowhere = [np.empty(0, np.int64)] * examples.height
    shared = [name for name in pool.columns if examples.has(name) and name != id_column]
    sample = pool.take(np.unique(np.linspace(0, pool.height - 1, _SAMPLE).astype(np.int64)))
    features = [name for name in sample.feature_columns() if name in shared]
    located = _by_id(examples, pool, id_column, sets, features)
    by_id = nowhere if located is None else located
    if name := _name_column(sample, shared):
        return Matches(by_id, _same_name(examples, pool, name, [f for f in features if f != name]))
    chances = {name: _collision(cells(sample, name)) for name in features}
    telling = np.prod(list(chances.values())) * pool.height < _COINCIDENCE
    if not features or (located is not None and not telling):
        return Matches(by_id, nowhere)
    equal = _same_cells(examples, pool, sorted(features, key=chances.__getitem__))
    return Matches(by_id, equal if telling else _one_each(equal, sets))


def _by_id(
    examples: Table, pool: Table, id_column: str | None, sets: Ints, features: list[str]
) -> list[Ints] | None:
    """None if the examples have no ids, or only their own row numbers."""
    if id_column is None or not examples.has(id_column):
        return None
    ids = examples.labels(id_column)
    rows = pool.locate(id_column, ids.to_list())
    return None if _count_rows(ids, sets) and _disagree(examples, pool, rows, features) else rows


def _count_rows(ids: pl.Series, sets: Ints) -> bool:
    """Whether the ids may be a file's own row numbers: they mostly go up by one within a set."""
    numbers = ids.cast(pl.Int64, strict=False).to_numpy()
    steps = np.diff(numbers)[np.diff(sets) == 0]
    return bool((steps == 1).sum() > 0.7 * len(steps))


def _disagree(examples: Table, pool: Table, by_id: list[Ints], names: list[str]) -> bool:
    """Whether the rows that the ids lead to are other items: nearly every feature differs."""
    found = np.flatnonzero([len(rows) for rows in by_id])
    if len(names) < 2 or not len(found):
        return False
    theirs = pool.take(np.array([by_id[example][0] for example in found]))
    own, other = (_matrix(table, names, pool) for table in (examples.take(found), theirs))
    known = ~np.isnan(own + other)
    # Any two rows agree now and then, so a feature that mostly does is held to chance's rate.
    chance = np.array([_collision(column) for column in other.T]).clip(max=0.9)
    same = (own == other).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return bool(known.any() and np.mean((same < (1 + chance) / 2)[known.any(axis=0)]) > 0.6)


def cells(table: Table, name: str, like: Table | None = None) -> Floats:
    """A number for each cell, equal where the cells are. NaN is unknown."""
    kind = (table if like is None else like).kind(name)
    if kind == "vector":
        vectors = table.vectors(name).astype(float)
        return (vectors * np.cos(np.arange(vectors.shape[1]))).sum(axis=1)  # type: ignore[no-any-return]
    if kind == "tags":
        offsets, keys = table.tag_keys(name, split=True)
        sizes = np.diff(offsets)
        owners = np.repeat(np.arange(table.height), sizes)
        return np.where(sizes > 0, np.bincount(owners, keys, table.height), np.nan)
    if kind not in ON_A_LINE:
        return table.keys(name)
    numbers = table.numbers(name, kind).astype(float)
    numbers[np.isinf(numbers)] = np.nan
    # One file may hold a fraction in 32 bits, and another in 64.
    return np.where(numbers == numbers.round(), numbers, numbers.clip(-1e38, 1e38).astype("f4"))


def _collision(values: Floats) -> float:
    """The chance that two rows have the same value."""
    counts = np.unique(values, return_counts=True)[1]
    pairs = len(values) * (len(values) - 1.0)
    return max(float(counts @ (counts - 1)), 0.02) / pairs if pairs else 1.0


def is_title(name: str) -> bool:
    """Whether a header is that of an item's own name, as opposed to its maker's or its album's."""
    return bool(_NAME.search(name)) and not (_MAKER.search(name) or _CONTAINER.search(name))


def _name_column(sample: Table, shared: list[str]) -> str | None:
    distinct = {
        name: sample.labels(name).n_unique() / sample.height
        for name in shared
        if is_title(name) and sample.kind(name) in ("text", "category", "tags")
    }
    best = max(distinct, key=distinct.__getitem__, default=None)
    return best if best and distinct[best] >= 0.3 else None


def _titles(table: Table, name: str) -> pl.Series:
    folded = table.labels(name).str.normalize("NFC").str.to_lowercase()
    return folded.str.replace(_EDITION, "").str.replace_all("’", "'", literal=True)


def _where(pool: Table, name: str, test: Callable[[Table], Array]) -> Ints:
    return np.concatenate([p.start + np.flatnonzero(test(p.load())) for p in pool.parts([name])])


def _same_name(examples: Table, pool: Table, name: str, others: list[str]) -> list[Ints]:
    """The same name and a maker in common or, where no maker is known, most other cells too."""
    titles = _titles(examples, name)
    wanted = titles.drop_nulls().implode()
    rows = _where(pool, name, lambda p: _titles(p, name).is_in(wanted).fill_null(False).to_numpy())
    found = pool.take(rows)
    named = defaultdict(list)
    for at, title in enumerate(_titles(found, name)):
        named[title].append(at)
    maker = next((other for other in pool.columns if _is_maker(other, examples, pool)), None)
    ours, theirs = (_makers(table, maker) for table in (examples, found))
    own, other = (_matrix(table, others, pool) for table in (examples, found))

    def same(example: int, at: int) -> bool:
        if ours[example] and theirs[at]:
            return bool(ours[example] & theirs[at])
        known = ~np.isnan(own[example] + other[at])
        return bool((own[example] == other[at]).sum() >= 0.6 * known.sum())

    return [rows[[at for at in named[title] if same(e, at)]] for e, title in enumerate(titles)]


def _is_maker(name: str, examples: Table, pool: Table) -> bool:
    named = bool(_MAKER.search(name)) and examples.has(name)
    return named and pool.kind(name) in ("text", "category", "tags")


def _makers(table: Table, name: str | None) -> list[set[float]]:
    if name is None or not table.height:
        return [set()] * table.height
    offsets, keys = table.tag_keys(name, split=True)
    return [set(own.tolist()) for own in np.split(keys, offsets[1:-1])]


def _matrix(table: Table, names: list[str], like: Table) -> Floats:
    if not names or not table.height:
        return np.empty((table.height, len(names)))
    return np.column_stack([cells(table, name, like) for name in names])


def _same_cells(examples: Table, pool: Table, names: list[str]) -> list[Ints]:
    """`names` has the most telling column first."""
    own = np.nan_to_num(_matrix(examples, names, pool), nan=np.inf) + 0.0

    def possible(part: Table) -> Array:
        return np.isin(np.nan_to_num(cells(part, names[0], pool), nan=np.inf), own[:, 0])

    rows = _where(pool, names[0], possible)
    other = np.nan_to_num(_matrix(pool.take(rows), names, pool), nan=np.inf) + 0.0
    near = np.all([np.isin(other[:, f], own[:, f]) for f in range(len(names))], axis=0)
    equal = defaultdict(list)
    for row, values in zip(rows[near], other[near], strict=True):
        equal[values.tobytes()].append(row)
    arrays = {key: np.array(found, np.int64) for key, found in equal.items()}
    return [arrays.get(values.tobytes(), rows[:0]) for values in own]


def _one_each(equal: list[Ints], sets: Ints) -> list[Ints]:
    """Rows that cannot be told apart are still different items: each example is one of them."""
    used: dict[tuple[int, int], int] = defaultdict(int)
    found = []
    for rows, number in zip(equal, sets.tolist(), strict=True):
        key = (number, int(rows[0]) if len(rows) else -1)
        found.append(rows[used[key] : used[key] + 1])
        used[key] += 1
    return found
