"""Example sets and their pools, as positions in one table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.errors import InputError, listing
from ddpref.learning import features as choosing
from ddpref.learning.matching import Matches, match
from ddpref.learning.sources import Marked, read_examples
from ddpref.sources import read
from ddpref.tables import Table

log = logging.getLogger("ddpref")

MOST_ROWS = 20_000  # a larger catalogue is represented by a sample of this size


class Example(NamedTuple):
    """Sorted positions. The pool holds the chosen rows too, and is None if it is not known."""

    chosen: Ints
    pool: Ints | None


@dataclass(frozen=True)
class Examples:
    table: Table
    sets: tuple[Example, ...]
    features: tuple[str, ...]
    id_column: str | None = None
    catalogue: Ints | None = None  # the rows that every pool shares, if they come from one

    def __len__(self) -> int:
        return len(self.sets)

    @property
    def has_pools(self) -> bool:
        return any(one.pool is not None for one in self.sets)

    def subset(self, numbers: Iterable[int]) -> "Examples":
        return replace(self, sets=tuple(self.sets[number] for number in numbers))

    def chosen(self) -> Ints:
        """The chosen rows, once for each set that they are in."""
        return np.concatenate([one.chosen for one in self.sets])

    def seen(self) -> Ints:
        """The rows of these sets and of their pools."""
        seen = np.zeros(self.table.height, bool)
        for chosen, pool in self.sets:
            seen[chosen if pool is None else pool] = True
        return np.flatnonzero(seen)


def gather(
    examples: Any,
    pool: Any = None,
    *,
    features: Sequence[str] | None = None,
    id_column: str | None = None,
    set_column: str | None = None,
    chosen_column: str | None = None,
) -> Examples:
    """Read examples in any form that `learn` takes, and decide which columns are features."""
    if isinstance(examples, Examples):
        if pool is not None:
            raise InputError("Gathered examples hold their pools already. Leave out `pool`.")
        named = examples.features if features is None else choosing.named(examples.table, features)
        return replace(examples, features=tuple(named))
    catalogue = None if pool is None else _catalogue(pool)
    ids = None if catalogue is None else _id_column(catalogue, id_column)
    marked = read_examples(examples, catalogue, ids, set_column, chosen_column)
    if catalogue is not None:
        gathered = _in_catalogue(marked, catalogue, ids, features)
    else:
        ids = _id_column(marked.table, id_column, marked.sets)
        sets = _sets(marked, np.arange(marked.table.height))
        names = choosing.of_examples(marked, ids, features)
        gathered = Examples(marked.table, tuple(sets.values()), tuple(names), ids)
    choosing.tell(gathered.table, gathered.features, ids)
    return gathered


def example_rows(
    examples: Any,
    pool: Any,
    *,
    id_column: str | None = None,
    set_column: str | None = None,
    chosen_column: str | None = None,
) -> Ints:
    """The rows of `pool` that are the examples' own items, under the same id or another."""
    catalogue = _catalogue(pool)
    ids = _id_column(catalogue, id_column)
    marked = read_examples(examples, catalogue, ids, set_column, chosen_column)
    picked = np.flatnonzero(marked.chosen)
    sets = marked.sets[picked]
    own = match(marked.table.take(picked), catalogue, ids, sets)
    rows = own.every(np.arange(len(picked)))
    # An example may give only its id, so the pool's rows for it are matched in their turn.
    known = own._replace(by_cells=own.by_id).every(np.arange(len(picked)))
    if len(known) and not all(map(marked.table.has, catalogue.columns)):
        twins = match(catalogue.take(known), catalogue, ids, known * 0)
        rows = np.union1d(rows, twins.every(np.arange(len(known))))
    return rows


def _catalogue(pool: Any) -> Table:
    if not (table := read(pool)).height:
        raise InputError(f"The pool, {table.name}, has no rows.")
    return table


def _id_column(table: Table, stated: str | None, sets: Ints | None = None) -> str | None:
    """An item may be in many pools, so ids need be distinct only within one."""
    if stated:
        return table.find(stated)
    if sets is None:
        return table.id_column()
    largest = np.flatnonzero(sets == np.bincount(sets).argmax())
    return table.id_column() or tables.read(table.take(largest).cells()).id_column()


def _sets(marked: Marked, rows: Ints) -> dict[int, Example]:
    """`rows` has the position that stands for each marked row, or -1."""
    order = np.argsort(marked.sets, kind="stable")
    sets = {}
    for number, own in enumerate(np.split(order, np.bincount(marked.sets).cumsum()[:-1])):
        own = own[rows[own] >= 0]
        chosen, pool = np.unique(rows[own[marked.chosen[own]]]), np.unique(rows[own])
        if len(chosen):
            sets[number] = Example(chosen, pool if len(pool) > len(chosen) else None)
    if empty := marked.sets.max() + 1 - len(sets):
        log.warning("Skipped %d of the sets, in which no row is chosen.", empty)
    return sets


def _in_catalogue(
    marked: Marked, catalogue: Table, ids: str | None, features: Sequence[str] | None
) -> Examples:
    """An example that the catalogue holds is its row there. Any other brings its own cells."""
    matches = match(marked.table, catalogue, ids, marked.sets)
    first = matches.first()
    sample = np.arange(catalogue.height)
    if catalogue.height > MOST_ROWS:
        sample = np.sort(np.random.default_rng(0).choice(len(sample), MOST_ROWS, replace=False))
    kept = np.union1d(sample, first[first >= 0])
    inside = catalogue if len(kept) == catalogue.height else catalogue.take(kept)
    rows = np.where(first >= 0, kept.searchsorted(first), -1)
    by_id = np.array([len(own) > 0 for own in matches.by_id])
    names = choosing.of_catalogue(marked, inside, ids, features, rows, by_id)
    outside = _usable(marked.table, first < 0, names, ids, catalogue.name)
    if not marked.chosen[(first >= 0) | outside].any():
        raise InputError(f"None of the chosen rows is in {catalogue.name}. Check their ids.")
    rows[outside] = len(kept) + np.arange(outside.sum())
    table = inside
    if outside.any():
        shared = marked.table.select(filter(marked.table.has, catalogue.columns))
        table = tables.concat([inside, shared.take(np.flatnonzero(outside))])
    common = kept.searchsorted(sample)
    sets = [
        _with_pool(one, common, kept, matches, np.flatnonzero(marked.sets == number))
        for number, one in _sets(marked, rows).items()
    ]
    return Examples(table, tuple(sets), tuple(names), ids, common)


def _with_pool(one: Example, common: Ints, kept: Ints, matches: Matches, own: Ints) -> Example:
    """A chosen item's twin was not passed over, so it is no part of the pool."""
    if one.pool is not None:
        return one
    in_pool = np.zeros(max(len(kept), one.chosen[-1] + 1), bool)
    in_pool[common] = True
    in_pool[: len(kept)] &= ~np.isin(kept, matches.every(own))
    in_pool[one.chosen] = True
    pool = np.flatnonzero(in_pool)
    return Example(one.chosen, pool if len(pool) > len(one.chosen) else None)


def _usable(table: Table, absent: Array, names: list[str], ids: str | None, pool: str) -> Array:
    """Those of the absent examples that have a feature of their own."""
    if not absent.any():
        return absent
    usable = absent & choosing.described(table, names)
    for rows, tell, fate in (
        (usable, log.info, "which count by their own cells"),
        (absent & ~usable, log.warning, "which were skipped"),
    ):
        if rows.any():
            named = ids if ids and table.has(ids) else table.columns[0]
            labels = table.take(np.flatnonzero(rows)).labels(named)
            shown = f": {listing(labels, 3 if rows is usable else 12)}" if ids else ""
            tell(f"{pool} lacks {rows.sum():,} of the {len(rows):,} examples, {fate}{shown}.")
    return usable
