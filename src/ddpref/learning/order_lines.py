"""Which column of a history names the items, and which tells its sets apart."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, compress

import numpy as np

from ddpref.columns.compiled import Array, Floats
from ddpref.errors import InputError, listing
from ddpref.tables import CellError, Table
from ddpref.tables.lookup import find
from ddpref.tables.naming import is_worded, naming, naming_columns

log = logging.getLogger("ddpref")

# Shares of the values that equal an earlier one.
RECURRING = 0.1  # from here on, items recur
MOSTLY = 0.5  # and the items that were seen are as good as a catalogue
_NAMESAKES = 0.05  # below this, a catalogue's names tell its items apart

GLIMPSE = 200  # lines or values, from which a history's form is judged
_MOST_PAIRED = 6  # columns, of which two together may tell the sets apart
_SET = re.compile(
    r"(?i)(order|basket|cart|transaction|invoice|receipt|ticket|session|playlist)"
    r"[\W_]*(id|no|number|name)?"
)
_ITEM = re.compile(
    r"(?i)(line[\W_]*)?(item|product|article|sku|stock(?=.?code)|basket$)s?"
    r"[\W_]*(id|no|code|sku|name|description|\d+)?s?"
)


def repeats(values: Array) -> float:
    """The share of the values that equal an earlier one."""
    return 1 - len(np.unique(values, equal_nan=False)) / len(values)


def key_column(table: Table, id_column: str | None) -> str | None:
    """The column by which a preference can name an item: the id, or else a name of its own."""
    if id_column:
        return id_column
    first = next(iter(naming_columns(table)), None)
    return first if first and repeats(table.sample().keys(first)) < _NAMESAKES else None


def are_items(names: Iterable[str], pool: Table) -> bool:
    """Whether most of these are ids or names of the pool's items."""
    some = list(dict.fromkeys(names))[:GLIMPSE]
    found = [len(rows) > 0 for rows in find(pool, some, pool.id_column())]
    return bool(found) and 2 * sum(found) >= len(found)


def baskets_of(
    table: Table, item: str | None, pool: Table | None, *, whole: bool
) -> list[list[str]]:
    """A set for each row, if that is what the table holds: in one cell, an item a column, or as a
    yes or no under each item's name. Otherwise none. `whole` tells that no other sets are known."""
    slots = _slots(table, item, pool)
    if len(slots) > 1:
        return [list(filter(None, row)) for row in zip(*map(table.labels, slots), strict=True)]
    if item is None:
        return _ticked(table, pool) if whole or pool is not None else []
    if pool is None:
        in_cells = table.kind(item) == "tags" and bool(_ITEM.fullmatch(item))
    else:
        head = table.take(range(min(table.height, GLIMPSE)))
        several = (parts := head.tags(item, split=True)).list.len() > 1
        in_cells = are_items(parts.filter(several).explode(), pool) and not are_items(
            head.labels(item).filter(several), pool
        )
    return table.tags(item, split=True).drop_nulls().to_list() if in_cells else []


def _ticked(table: Table, pool: Table | None) -> list[list[str]]:
    """With no pool to know the items by, any other column could mean that the rows are items."""
    names = [n for n in table.columns if not (_SET.fullmatch(n) or (pool and pool.has(n)))]
    if len(names) < 3 or (pool is not None and not are_items(names, pool)):
        return []
    ticks = {name: own for name in names if (own := ticks_of(table, name)) is not None}
    others = [name for name in names if name not in ticks]
    if pool is None and others:
        if len(ticks) > len(others) + 1:
            log.warning(
                "Read %s as one set. If each row is a set of the columns marked in it, give the "
                "pool, or take out what is not yes or no: %s.",
                *(table.name, listing(others)),
            )
        return []
    if unread := [name for name in others if pool and are_items([name], pool)]:
        log.warning("Left out of %s, as not all yes or no: %s.", table.name, listing(unread))
    return [list(compress(ticks, row)) for row in zip(*ticks.values(), strict=True)]


def ticks_of(table: Table, name: str) -> Array | None:
    """Which rows say yes, if the column holds nothing but yes, no and blanks."""
    try:
        return says_yes(table, name)
    except CellError:
        return None


def says_yes(table: Table, name: str) -> Array:
    """For each row. A cell that is neither yes, no nor blank is refused, even if it is a number."""
    values = np.nan_to_num(table.numbers(name, "boolean"))
    if (odd := ~np.isin(values, (0, 1))).any():
        row = int(odd.argmax())
        raise CellError(
            f"Column {name!r} holds '{values[row]:g}' in {table.place(row)} of {table.name}."
        )
    return np.asarray(values == 1)


def _slots(table: Table, item: str | None, pool: Table | None) -> list[str]:
    """Columns that each name another item: `Item 1` and `Item 2`, or lunch and dinner."""
    numbered = [name for name in table.columns if _ITEM.fullmatch(name) and name[-1].isdigit()]
    if numbered or pool is None or item is None or pool.has(item):
        return numbered
    head = table.take(range(min(table.height, GLIMPSE)))
    worded = [name for name in table.columns if is_worded(table, name) and not pool.has(name)]
    named = [name for name in worded if are_items(head.labels(name).drop_nulls(), pool)]
    # A code and a description name the same item.
    firsts = find(pool, [head.labels(name).drop_nulls()[0] for name in named], pool.id_column())
    return named if len({rows[0] for rows in firsts if len(rows)}) > 1 else []


def item_column(table: Table, pool: Table | None, key: str | None) -> str | None:
    """The column that says which item a row is about, under whatever header."""
    others = [name for name in table.columns if not _SET.fullmatch(name)]
    headed = [name for name in table.columns if _ITEM.fullmatch(name)]
    headed = [name for name in headed if name in others] or headed  # "basket" may be either
    if pool is None:
        own = [table.id_column(), *naming(table).title[:1], *others[: len(others) == 1]]
        return next((name for name in (*headed, *own) if name in (*headed, *others)), None)
    head = table.take(range(min(table.height, GLIMPSE)))

    def lists_items(name: str) -> bool:
        readings = head.labels(name), head.tags(name, split=True).explode()
        return any(are_items(cells.drop_nulls(), pool) for cells in readings)

    # Numbers match a pool's ids by accident, so they count only if nothing else could be meant.
    foreign = [name for name in others if not pool.has(name)]
    tried = [[name for name in headed if not pool.has(name)]]
    shared = [name for name in (key, *naming(pool).title[:1]) if name and table.has(name)]
    if not any(name == key or lists_items(name) for name in shared):
        tried += [
            [name for name in foreign if is_worded(table, name)],
            foreign * (foreign == others),
        ]
    for names in tried:
        found = list(filter(lists_items, names))
        if len(found) > 1 and not (found[0] in headed or is_worded(table, found[0])):
            raise InputError(
                f"Which column of {table.name} names the items: {listing(found)}? Call it {key!r}, "
                "as the pool does."
            )
        if found:
            return found[0]
    return table.find(shared[0]) if shared else None


def set_columns(table: Table, item: str | None, pool: Table | None, *, marked: bool) -> list[str]:
    """The columns that part order lines into orders. With none, the table is one set."""
    headed = [n for n in table.columns if _SET.fullmatch(n) and not (pool and pool.has(n))]
    if item is None:  # "order" alone may be the taxon, or a place in a list
        return [name for name in headed if re.search(r"(?i)(id|no|number)$", name)][:1]
    recurring = repeats(items := table.keys(item)) >= RECURRING
    others = [name for name in table.columns if name != item and table.kind(name) != "vector"]

    def parts_the_lines(names: list[str]) -> bool:
        keys = set_keys(table, names)
        several = repeats(keys) > 0 and np.ptp(keys) > 0  # false if a line has no set
        return bool(several and repeats(keys + 1j * items) < RECURRING)

    found = [[name] for name in headed if name in others and parts_the_lines([name])]
    if found and (recurring or pool is not None):
        return min(found, key=lambda names: repeats(set_keys(table, names)))
    if marked or not recurring:
        return []
    pairs = map(list, combinations(others[:_MOST_PAIRED], 2))
    found = [[n] for n in others if parts_the_lines([n])] or list(filter(parts_the_lines, pairs))
    # An export keeps the lines of an order together.
    found = [names for names in found if _in_runs(set_keys(table, names))][:1] or found
    if len(found) > 1:
        raise InputError(
            f"Items repeat in {table.name}, so it holds several sets. Which column tells them "
            f"apart: {listing(dict.fromkeys(n for names in found for n in names))}? Give it as "
            "`set_column` (--set-column)."
        )
    if found:
        log.info("Took each %s in %s as one set.", " and ".join(map(repr, found[0])), table.name)
    elif repeats(items) >= MOSTLY:
        log.warning(
            "Items repeat in %s, which was read as one set. If it holds several, give the column "
            "that tells them apart as `set_column` (--set-column).",
            table.name,
        )
    return next(iter(found), [])


def set_keys(table: Table, names: list[str]) -> Floats:
    """A number for each row, equal within a set; NaN where one of the columns is blank."""
    keys = np.column_stack([table.keys(name) for name in names])
    if len(names) == 1:
        return keys[:, 0]
    return np.where(
        np.isnan(keys).any(axis=1), np.nan, np.unique(keys, axis=0, return_inverse=True)[1]
    )


def _in_runs(keys: Floats) -> bool:
    return bool(np.count_nonzero(np.diff(keys)) + 1 == len(np.unique(keys)))


def keyed(table: Table, item: str, pool: Table | None, key: str | None) -> Table:
    """The table with its items named as the pool names them."""
    if pool is None:
        return replace(table, id=item) if _ITEM.fullmatch(item) else table
    column = key or next(iter(naming(pool).title), None)
    if column is None or pool.has(item):
        return table
    cells = table.labels(item)
    names = cells.drop_nulls().unique(maintain_order=True)
    rows = np.array([own[0] if len(own) else -1 for own in find(pool, names.to_list(), key)], int)
    known = pool.take(rows[rows >= 0]).labels(column)
    renamed = cells.replace(names.filter(rows >= 0), known)
    table = table.with_columns({column: renamed})
    return table.select(name for name in table.columns if name != item)
