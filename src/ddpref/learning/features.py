"""Which columns are features, and which only name the items or give the answer away."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.errors import InputError, listing
from ddpref.learning.histories import Marked
from ddpref.learning.order_lines import ticks_of
from ddpref.tables import Table
from ddpref.tables.items import cell_keys
from ddpref.tables.naming import is_title

log = logging.getLogger("ddpref")

_BOOKKEEPING = re.compile(r"(?i)(?:added|exported|imported)[\W_]*(?:at|by|on|date|time)?$")
_ORIGIN = re.compile(r"(?i)(?:^|[\W_])(?:(?:play)?list|user|owner|source|created|updated|saved)")
_OUTCOME = re.compile(
    r"(?i)(?:^|[\W_])(?:chosen|choice|pick(?:ed)?|select(?:ed|ion)?|kept|keep|accepted|rejected"
    r"|skipped|clicked|played|bought|purchased|rank|outcome|target|label|shortlisted|hired|approved"
    r"|included|starter|winner)(?:$|[\W_])"
)
_LEAK = "gives away which rows were chosen"
_NAMES = "only names the items"
_MOSTLY_THE_SAME = 0.1  # the share of an item's lines that may differ in one of its features
_MANY_TITLES = 100
_MANY_VALUES = 8  # fewer may all differ by chance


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
        values = np.nan_to_num(cell_keys(table, name), nan=np.inf)
        if _is_name(table, name, marked.sets, pools=not chosen.all()):
            return _NAMES
        if chosen.all():
            _check_not_marks(table, name)
            return "is about the list, not the item" if _BOOKKEEPING.search(name) else None
        if (values == values[first]).all():
            return "is the same throughout each pool"
        return _LEAK if _leaks(name, values, chosen) else None

    # With nothing passed over, what the examples all share is the plainest sign of a taste.
    return _without(table, ids, fault, _constants(table, ids) if chosen.all() else [])


def of_items_seen(
    lines: Table, items: Table, rows: Ints, key: str, features: Sequence[str] | None
) -> list[str]:
    """The features of `items`, which has one of the `lines` for each item; `rows` tells which."""
    if features is not None:
        return named(items, features)

    def fault(name: str) -> str | None:
        own = cell_keys(lines, name)
        if _differs(own, cell_keys(items, name)[rows], own, lines.kind(name), _MOSTLY_THE_SAME):
            return "is about the line, not the item"
        return _NAMES if _is_name(items, name, rows[: items.height] * 0, pools=True) else None

    return _without(items, key, fault, [])


def of_catalogue(
    table: Table,
    catalogue: Table,
    ids: str | None,
    features: Sequence[str] | None,
    rows: Ints,
    by_id: Array,
    picks: int,
) -> list[str]:
    """`rows` has each example's row in the catalogue, or -1; `by_id` tells if its id led there."""
    usable = catalogue.feature_columns() if features is None else named(catalogue, features)
    if (rows < 0).all() and not described(table, usable).any():
        raise InputError(
            f"None of the examples is in {catalogue.name}, and they have none of its columns "
            f"({listing(usable or catalogue.columns, 5)}). Check that the files share an id "
            "column, or those columns."
        )
    if features is not None:
        return usable

    def fault(name: str) -> str | None:
        if _is_name(catalogue, name, np.zeros(catalogue.height, np.int64), pools=True, picks=picks):
            return _NAMES
        if not table.has(name):
            return None if (rows >= 0).any() else "is not in the examples"
        if catalogue.kind(name) in ("text", "vector"):
            return None
        ours, theirs = cell_keys(table, name, catalogue), cell_keys(catalogue, name)
        both = by_id & ~np.isnan(ours + theirs[rows])
        if _differs(ours[both], theirs[rows[both]], theirs, catalogue.kind(name), 0.5):
            return "differs between the files for the same item"
        if (rows < 0).any() and _BOOKKEEPING.search(name):
            return "is about the list, not the item"
        return None

    return _without(catalogue, ids, fault, [], table)


def _leaks(name: str, values: Floats, chosen: Array) -> bool:
    """Whether a column is the outcome itself. One that merely parts the rows may be the reason."""
    blank, picked, passed = np.isinf(values), values[chosen], values[~chosen]
    if blank[chosen].all() or blank[~chosen].all():
        return True
    if np.isin(picked, passed).any():
        return False
    if not passed.any() and len(np.unique(picked)) > 2:  # an amount with 0 for its blank
        return True
    # A score may well be the reason, whatever its name holds: `target_affinity`, but not `rank`.
    return _names_outcome(name) and (len(np.unique(values)) == 2 or bool(_OUTCOME.fullmatch(name)))


def _names_outcome(name: str) -> bool:
    return bool(_OUTCOME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _check_not_marks(table: Table, name: str) -> None:
    """Taking every row as chosen would learn such a column backwards, since most say no."""
    ticks = ticks_of(table, name) if _names_outcome(name) else None
    if ticks is not None and ticks.any() and not ticks.all():
        raise InputError(
            f"Does the column {name!r} mark the chosen rows? If so, give it as `chosen_column` "
            "(--chosen-column). If every row was chosen, name the `features` (--features)."
        )


def _constants(table: Table, ids: str | None) -> list[str]:
    """The columns in which the rows agree, other than ids and links."""
    found = []
    apart = {*table.feature_columns(), *table.details, ids}
    for name in (name for name in table.columns if name not in apart):
        known = np.flatnonzero(~np.isnan(values := cell_keys(table, name)))
        if len(known) > max(table.height / 2, 1) and not np.ptp(values[known]):
            alone = tables.read(table.select([name]).take(known[:1]).cells())
            if not (alone.id_column() or _ORIGIN.search(name)):
                found.append(name)
    return found


def _is_name(table: Table, name: str, sets: Ints, *, pools: bool, picks: int = 0) -> bool:
    """Whether a column only tells the items apart. Given many titles or picks, words say more."""
    kind, titled = table.kind(name), is_title(name)
    if kind not in ("category", "tags", "text") or not (titled or (pools and kind == "category")):
        return False
    frame = pl.DataFrame({"set": sets, "key": table.keys(name)}).drop_nans()
    distinct = frame["key"].n_unique()
    if titled:
        few = max(distinct, picks) < _MANY_TITLES
        return frame.n_unique() >= 0.9 * frame.height and (few or kind == "category")
    if frame.n_unique() < frame.height or distinct < _MANY_VALUES:
        return False
    return distinct >= table.select(table.feature_columns()).cells().n_unique()


def _differs(ours: Floats, theirs: Floats, column: Floats, kind: str, share: float) -> bool:
    """Whether more than a share of the cells do.

    Numbers may have been rounded, or have drifted a little since the file was saved.
    """
    if not len(ours):
        return False
    slack = 0.25 * np.nanstd(column) if kind in ("number", "duration") else 0.0
    return bool((np.abs(ours - theirs) > slack).sum() > max(len(ours) * share, 1))


def _is_readable(name: str, *sources: Table) -> bool:
    """A column that nobody named blocks nothing."""
    for table in sources:
        if table.has(name) and (fault := table.fault(name)):
            log.warning("Left out %r. %s", name, fault)
            return False
    return True


def _without(
    table: Table,
    ids: str | None,
    fault: Callable[[str], str | None],
    also: list[str],
    *others: Table,
) -> list[str]:
    usual = [name for name in (*table.feature_columns(), *also) if name != ids]
    faults = {name: fault(name) for name in usual if _is_readable(name, table, *others)}
    if all(faults.values()) and not ids:  # names are better than nothing
        faults = {name: None if reason == _NAMES else reason for name, reason in faults.items()}
    for name, reason in faults.items():
        if reason == _LEAK:
            log.warning("Left out %r, which %s. To keep it, name it in `features`.", name, reason)
        elif reason == _NAMES:
            log.info("%r %s, and does not describe them.", name, reason)
        elif reason:
            log.info("Left out %r, which %s.", name, reason)
    if rest := [name for name in table.columns if name not in (*usual, ids, *table.details)]:
        log.info("Left out as ids, links or constants: %s.", ", ".join(rest))
    if not (names := [name for name in faults if not faults[name]]) and not ids:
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
        known |= ~np.isnan(cell_keys(table, name))
    return known


def tell(table: Table, names: Sequence[str], ids: str | None, item: str | None) -> None:
    kinds: dict[str, list[str]] = defaultdict(list)
    for name in names:
        kinds[table.kind(name)].append(name)
    if item:
        kinds["each item's own worth and affinities"].append(item)
    parts = "; ".join(
        f"{', '.join(own[:24])}{f' and {len(own) - 24:,} more' if own[24:] else ''} ({kind})"
        for kind, own in kinds.items()
    )
    log.info("Features: %s. %s.", parts, f"The id is {ids}" if ids else "No column is an id")
