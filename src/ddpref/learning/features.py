"""Which columns are features, and which only name the items or give the answer away."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.errors import InputError, listing
from ddpref.learning.matching import cells
from ddpref.learning.sources import Marked
from ddpref.tables import Table

log = logging.getLogger("ddpref")

_BOOKKEEPING = re.compile(r"(?i)(?:^|[\W_])(?:added|exported|imported)(?:$|[\W_]|at|by|on)")


def named(table: Table, features: Sequence[str]) -> list[str]:
    names = [features] if isinstance(features, str) else features
    if not len(names):
        raise InputError("features is empty. Name some columns, or leave it out to use them all.")
    return list(dict.fromkeys(table.find(str(name)) for name in names))


def of_examples(marked: Marked, ids: str | None, features: Sequence[str] | None) -> list[str]:
    """The features of examples that bring their own pools, or none."""
    table, chosen = marked.table, marked.chosen
    if features is not None:
        return named(table, features)
    first = np.unique(marked.sets, return_index=True)[1][marked.sets]

    def fault(name: str) -> str | None:
        values = np.nan_to_num(cells(table, name), nan=np.inf)
        if chosen.all():
            return "is about the list, not the item" if _BOOKKEEPING.search(name) else None
        if (values == values[first]).all():
            return "is the same throughout each pool"
        return "gives away which rows were chosen" if _leaks(values, chosen) else None

    return _without(table, ids, fault)


def of_catalogue(
    marked: Marked,
    catalogue: Table,
    ids: str | None,
    features: Sequence[str] | None,
    rows: Ints,
    by_id: Array,
) -> list[str]:
    """`rows` has each example's row in the catalogue, or -1; `by_id` tells if its id led there."""
    table = marked.table
    usable = catalogue.feature_columns() if features is None else named(catalogue, features)
    if (rows < 0).all() and usable and not described(table, usable).any():
        raise InputError(
            f"None of the examples is in {catalogue.name}, and they have none of its features "
            f"({listing(usable, 5)}). Check that the files share an id column, or those columns."
        )
    if features is not None:
        return usable

    def fault(name: str) -> str | None:
        if not table.has(name):
            return None if (rows >= 0).any() else "is not in the examples"
        if catalogue.kind(name) in ("text", "vector"):
            return None
        ours, theirs = cells(table, name, catalogue), cells(catalogue, name)
        both = by_id & ~np.isnan(ours + theirs[rows])
        if _differs(ours[both], theirs[rows[both]], theirs, catalogue.kind(name)):
            return "differs between the files for the same item"
        if (rows < 0).any() and _BOOKKEEPING.search(name):
            return "is about the list, not the item"
        return None

    return _without(catalogue, ids, fault)


def _leaks(values: Floats, chosen: Array) -> bool:
    """One value, or a blank, marks the rows that were passed over: a rank, say, or a play count."""
    for side in (~chosen, chosen):
        mark = values[side][0]
        if (values[side] == mark).all() and not (values[~side] == mark).any():
            return side is not chosen or bool(np.isinf(mark))
    blank = np.isinf(values)
    return bool(blank[~chosen].all() and not blank[chosen].all())


def _differs(ours: Floats, theirs: Floats, column: Floats, kind: str) -> bool:
    """Numbers may have been rounded, or have drifted a little since the file was saved."""
    if not len(ours):
        return False
    slack = 0.25 * np.nanstd(column) if kind in ("number", "duration") else 0.0
    return bool((np.abs(ours - theirs) > slack).sum() > max(len(ours) / 2, 1))


def _without(table: Table, ids: str | None, fault: Callable[[str], str | None]) -> list[str]:
    usual = [name for name in table.feature_columns() if name != ids]
    faults = {name: fault(name) for name in usual}
    for name, reason in faults.items():
        if reason:
            log.info("Left out %r, which %s.", name, reason)
    if rest := [name for name in table.columns if name not in (*usual, ids, *table.details)]:
        log.info("Left out as ids, links or constants: %s.", ", ".join(rest))
    if not (names := [name for name in usual if not faults[name]]):
        raise InputError(
            f"No column of {table.name} can serve as a feature: {listing(table.columns)} are ids, "
            "do not vary, or give the choice away. Give more examples, or name the columns to use "
            "with `features` (--features)."
        )
    return names


def described(table: Table, names: Sequence[str]) -> Array:
    """Which rows have a known cell in any of these columns."""
    known = np.zeros(table.height, bool)
    for name in filter(table.has, names):
        known |= ~np.isnan(cells(table, name))
    return known


def tell(table: Table, names: Sequence[str], ids: str | None) -> None:
    kinds = defaultdict(list)
    for name in names:
        kinds[table.kind(name)].append(name)
    parts = "; ".join(
        f"{', '.join(own[:24])}{f' and {len(own) - 24:,} more' if own[24:] else ''} ({kind})"
        for kind, own in kinds.items()
    )
    log.info("Features: %s. %s.", parts, f"The id is {ids}" if ids else "No column is an id")
