"""Example sets and their pools, as positions in one table."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.errors import InputError, listing
from ddpref.learning import features as choosing
from ddpref.learning.histories import Marked, is_own_pool, read_examples
from ddpref.learning.order_lines import MOSTLY, RECURRING, key_column, repeats
from ddpref.sources import read
from ddpref.tables import Table
from ddpref.tables.items import with_copies
from ddpref.tables.matching import match
from ddpref.tables.naming import naming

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
    catalogue: Ints | None = None  # the pool that the sets share, if they do
    item: str | None = None  # the column that names the items, if each has a worth of its own

    def __len__(self) -> int:
        return len(self.sets)

    @property
    def has_pools(self) -> bool:
        return any(one.pool is not None for one in self.sets)

    @cached_property
    def share_a_pool(self) -> bool:
        """Whether the sets were picked from much the same items, and not each from its own."""
        pools = self.pools()
        if self.item is None or len(pools) == 1:
            return len(pools) == 1
        return repeats(self.table.keys(self.item)[np.concatenate(pools)]) >= MOSTLY

    @property
    def repeat_items(self) -> bool:
        """Whether items that were picked once are picked again."""
        chosen = self.chosen()
        return repeats(self.table.keys(self.item)[chosen] if self.item else chosen) >= RECURRING

    def subset(self, numbers: Iterable[int]) -> Examples:
        return replace(self, sets=tuple(self.sets[number] for number in numbers))

    def chosen(self) -> Ints:
        """The chosen rows, once for each set that they are in."""
        return np.concatenate([one.chosen for one in self.sets])

    def membership(self) -> sparse.csr_array:
        """[set, row]: 1 where the row was chosen."""
        ends = np.cumsum([0, *(len(one.chosen) for one in self.sets)])
        shape = len(self), self.table.height
        return sparse.csr_array((np.ones(ends[-1]), self.chosen(), ends), shape)

    def pools(self) -> list[Ints]:
        """The pools that are known, a shared one once."""
        return list({id(pool): pool for _, pool in self.sets if pool is not None}.values())

    @cached_property
    def seen(self) -> Ints:
        """The rows of these sets and of their pools."""
        return np.flatnonzero(np.bincount(np.concatenate([self.chosen(), *self.pools()])))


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
        if features is None:
            return examples
        named = tuple(choosing.named(examples.table, features))
        return _with_item(replace(examples, features=named), examples.item, named=True)
    catalogue = None if pool is None else _catalogue(pool)
    if catalogue is not None and is_own_pool(examples, catalogue):
        catalogue = None
    ids = None if catalogue is None else _id_column(catalogue, id_column)
    marked = read_examples(examples, catalogue, ids, set_column, chosen_column)
    if catalogue is None:
        gathered, key = _without_catalogue(marked, id_column, features)
    else:
        gathered, key = _in_catalogue(marked, catalogue, ids, features), key_column(catalogue, ids)
    gathered = _with_item(gathered, key, named=features is not None)
    choosing.tell(gathered.table, gathered.features, gathered.id_column, gathered.item)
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
    found = match(marked.table.take(picked), catalogue, ids, marked.sets[picked])
    return with_copies(catalogue, found.every(np.arange(len(picked))), ids)


def _catalogue(pool: Any) -> Table:
    if not (table := read(pool)).height:
        raise InputError(f"The pool, {table.name}, has no rows.")
    return table


def _id_column(table: Table, stated: str | None) -> str | None:
    return table.find(stated) if stated else table.id_column()


def _with_item(examples: Examples, key: str | None, *, named: bool) -> Examples:
    """Items have a worth of their own if they recur, or if nothing else is known about them.

    Where the features were `named`, they have it only if their column is among those.
    """
    table, features = examples.table, examples.features
    if key is None or named:
        wanted = key in features and key == examples.id_column
    else:
        # A name can be one feature only, and its words are given up only for many repeats.
        least = MOSTLY if key in features else RECURRING
        wanted = not features or repeats(table.keys(key)[examples.chosen()]) >= least
    if not wanted:
        return replace(examples, item=None)
    return replace(examples, features=tuple(name for name in features if name != key), item=key)


def _without_catalogue(
    marked: Marked, id_column: str | None, features: Sequence[str] | None
) -> tuple[Examples, str | None]:
    """The examples, and the column that names their items."""
    table = marked.table
    # An item may be in many sets, so ids and names need be distinct only within one.
    largest = np.flatnonzero(marked.sets == np.bincount(marked.sets).argmax())
    one = tables.read(table.take(largest).cells())
    ids = _id_column(table, id_column) or one.id_column()
    # Within one set, a column such as the artist may well tell the items apart without naming them.
    key = key_column(one, ids) if ids or naming(one).title or len(one.columns) == 1 else None
    if key and marked.chosen.all() and marked.sets.any():
        keys = table.keys(key)
        if repeats(keys) >= MOSTLY or table.columns == (key,):
            _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
            seen, everything = table.take(first), np.arange(len(first))
            names = choosing.of_items_seen(table, seen, rows, key, features)
            sets = _sets(marked, np.where(np.isnan(keys), -1, rows), everything)
            log.info("With no pool given, the %s items seen stand for one.", f"{len(first):,}")
            return Examples(seen, sets, tuple(names), ids, everything), key
    names = choosing.of_examples(marked, ids, features)
    return Examples(table, _sets(marked, np.arange(table.height), None), tuple(names), ids), key


def _in_catalogue(
    marked: Marked, catalogue: Table, ids: str | None, features: Sequence[str] | None
) -> Examples:
    """An example that the catalogue holds is its row there. Any other brings its own cells."""
    distinct, which = _distinct(marked, catalogue, key_column(catalogue, ids))
    lines = marked.table.take(distinct)
    matches = match(lines, catalogue, ids, marked.sets[distinct])
    first = matches.first()
    sample = np.arange(catalogue.height)
    if catalogue.height > MOST_ROWS:
        sample = np.random.default_rng(0).choice(len(sample), MOST_ROWS, replace=False)
    kept = np.union1d(sample, first[first >= 0])
    inside = catalogue if len(kept) == catalogue.height else catalogue.take(kept)
    rows = np.where(first >= 0, kept.searchsorted(first), -1)
    by_id = np.array([len(own) > 0 for own in matches.by_id])
    names = choosing.of_catalogue(
        lines, inside, ids, features, rows, by_id, int(marked.chosen.sum())
    )
    outside = _usable(lines, first < 0, names, ids, catalogue.name)
    rows[outside] = len(kept) + np.arange(outside.sum())
    if not marked.chosen[rows[which] >= 0].any():
        raise InputError(f"None of the chosen rows is in {catalogue.name}. Check their ids.")
    table = inside
    if outside.any():
        shared = lines.select(filter(lines.has, catalogue.columns))
        table = tables.concat([inside, shared.take(np.flatnonzero(outside))])
    # A copy of a chosen item was not passed over, so it is no part of the pool.
    copies = np.isin(kept, matches.every(np.unique(which[marked.chosen])))
    pool = np.union1d(np.flatnonzero(~copies), rows[rows >= 0])
    return Examples(table, _sets(marked, rows[which], pool), tuple(names), ids, pool)


def _distinct(marked: Marked, catalogue: Table, key: str | None) -> tuple[Ints, Ints]:
    """The first line of each item, and for every line which of those it repeats."""
    table = marked.table
    if key is None or not table.has(key):
        return np.arange(table.height), np.arange(table.height)
    described = table.select(filter(catalogue.has, table.columns)).cells()
    _, first, which = np.unique(described.hash_rows(), return_index=True, return_inverse=True)
    return np.sort(first), first.argsort().argsort()[which]


def _sets(marked: Marked, rows: Ints, catalogue: Ints | None) -> tuple[Example, ...]:
    """`rows` has the position that stands for each marked row, or -1.

    A set in which no row was passed over was picked from the `catalogue`.
    """
    order = np.argsort(marked.sets, kind="stable")
    sets = []
    for own in np.split(order, np.bincount(marked.sets).cumsum()[:-1]):
        own = own[rows[own] >= 0]
        chosen, offered = np.unique(rows[own[marked.chosen[own]]]), np.unique(rows[own])
        pools = (pool for pool in (offered, catalogue) if pool is not None)
        if len(chosen):
            sets.append(Example(chosen, next((p for p in pools if len(p) > len(chosen)), None)))
    if empty := marked.sets.max() + 1 - len(sets):
        log.warning("Skipped %d of the sets, in which no row is chosen.", empty)
    return tuple(sets)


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
