"""Resolving what a verb was given, once: the table, the whole preference, and rows by position."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ddpref import media
from ddpref.columns.compiled import Ints
from ddpref.columns.ids import Ids
from ddpref.errors import InputError
from ddpref.language import Preference, parse_order, parse_rules, weighted
from ddpref.language.amending import amended
from ddpref.selection.arguments import PreferenceLike, as_preference, held_and_barred
from ddpref.sources import read
from ddpref.tables import Table

log = logging.getLogger("ddpref")


class Request(NamedTuple):
    preference: Preference
    table: Table
    ids: Ids
    held: Ints  # sorted positions that must be picked
    barred: Ints  # and those that must not


def resolve(
    preference: PreferenceLike,
    pool: Any,
    *,
    id_column: str | None = None,
    rules: Any = None,
    order: Any = None,
    like: Any = None,
    keep_examples: bool | None = None,
    learning: Mapping[str, Any] | None = None,
    include: Any = None,
    exclude: Any = None,
    include_rows: Any = None,
    exclude_rows: Any = None,
    copies: bool = False,
    seed: int = 0,
) -> Request:
    """The arguments are those of `select`."""
    table = read(pool)
    id_column = table.find(id_column) if id_column else None
    seen = np.empty(0, np.int64)
    if like is not None:
        from ddpref.learning import like_examples  # SciPy is slow to import

        options = {"id_column": id_column, "seed": seed, **(learning or {})}
        learned, table, seen = like_examples(like, table, keep_examples, **options)
        preference = learned if preference is None else amended(learned, as_preference(preference))
    elif preference is None and (preference := media.default_preference(table)):
        log.info("With no preference given, images are to be sharp and varied.")
    elif preference is None and (rules or order):
        preference = Preference()
    preference = as_preference(preference, table)
    if rules:
        preference = preference.replace(rules=parse_rules([*preference.rules, *parse_rules(rules)]))
    if order is not None:
        preference = preference.replace(order=parse_order(order))
    ids = Ids(table, id_column or preference.id_column)
    held, barred = held_and_barred(table, ids, include, exclude, include_rows, exclude_rows, copies)
    barred = np.union1d(barred, np.setdiff1d(seen, held)) if len(seen) else barred
    return Request(preference, table, ids, held, barred)


def check_asks_something(preference: Preference) -> None:
    columns = map(weighted, (preference.maximize, preference.minimize, preference.represent))
    weights = [weight for named in columns for weight in named.values()]
    if not (
        any(weights)
        or preference.rules
        or preference.order
        or any(f.weight for f in preference.features.values())
    ):
        raise InputError("The preference has no feature with a weight above 0. Give it one.")
