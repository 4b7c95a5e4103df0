"""What the page has set, as one preference and the arguments that `select` needs beside it.

The page holds this state, so tabs cannot disturb each other. Its set and its export come from the
same `Plan`, so the command gives the same rows.
"""

import datetime as dt
import logging
import math
import re
import tomllib
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

import ddpref
from ddpref import tables
from ddpref.errors import InfeasibleError, InputError
from ddpref.language import Preference, Rule
from ddpref.language.schema import Share
from ddpref.selection import Selection
from ddpref.selection.arguments import as_positions
from ddpref.studio.examples import MOST_ITEMS
from ddpref.tables import Table

_BOUNDS = {"min": "a minimum of", "max": "a maximum of"}
_LITERAL = "$toml"  # wraps a date, an infinity or a long integer, which JSON would change


class Steering(msgspec.Struct):
    preference: dict[str, Any]
    k: Annotated[int, msgspec.Meta(ge=1, le=MOST_ITEMS)]
    alpha: Share | None = None  # moves every feature's trade-off
    pins: list[int] = []
    bans: list[int] = []
    kept: list[int] = []  # held by a swap, until the next change
    taught: list[int] = []  # the examples' own rows, when they were last learned from
    repeats: bool = False  # whether those may be picked


class Plan(NamedTuple):
    preference: Preference
    k: int
    include_rows: list[int]  # pins and bans that no id can carry
    exclude_rows: list[int]  # and the taught rows, which are no part of a taste
    marks: dict[str, str]  # the page's words for the rules that carry the others
    unnamed: list[str]  # and for what the positions carry

    def select(self, pool: Table) -> Selection:
        held, barred = self.include_rows or None, self.exclude_rows or None
        return ddpref.select(self.preference, pool, self.k, include_rows=held, exclude_rows=barred)

    def reworded(self, error: InfeasibleError) -> InfeasibleError:
        """The conflict in the page's words."""

        def remedy(text: str) -> str:
            for rule, words in self.marks.items():
                if text.endswith(f'"{rule}"'):
                    return f"lift some of {words}"
            text = re.sub(r"^k = ", "a set size of ", text)
            return re.sub(r"^(min|max) = (\S+) in ", lambda m: f"{_BOUNDS[m[1]]} {m[2]} in ", text)

        conflict = [self.marks.get(rule, rule) for rule in error.conflict]
        conflict += self.unnamed
        return InfeasibleError(str(error), conflict, list(map(remedy, error.relaxations)))


def stated(steering: Steering) -> Preference:
    """The preference with alpha moved, and no pins or bans."""
    preference = Preference.from_dict(from_page(steering.preference))
    if steering.alpha is None:
        return preference
    moved = zip(preference.features.items(), preference.alphas(steering.alpha), strict=True)
    features = {
        name: one if one.alpha is None else one.replace(alpha=min(alpha, 1.0))
        for (name, one), alpha in moved
    }
    return preference.replace(alpha=steering.alpha, features=features)


def left_out(steering: Steering, pool: Table) -> list[int]:
    """The taught rows, as with `select --like`, unless they are pinned or the set needs them."""
    rows = set(as_positions([] if steering.repeats else steering.taught, "Taught", pool).tolist())
    rows -= {*steering.pins, *steering.kept, *steering.bans}
    if rows and steering.k > pool.height - len(rows) - len(set(steering.bans)):
        logging.getLogger("ddpref").warning("Taught items may be picked: too few others are left.")
        return []
    return sorted(rows)


def plan(steering: Steering, pool: Table) -> Plan:
    preference, k = stated(steering), steering.k
    pins = np.unique(as_positions(steering.pins + steering.kept, "Pins", pool)).tolist()
    bans = np.unique(as_positions(steering.bans, "Bans", pool)).tolist()
    if len(pins) > k:
        raise InputError(f"{len(pins)} items are pinned, and the set has room for {k}.")
    if k > pool.height - len(bans):
        raise InputError(f"The set needs {k} items, and only {pool.height - len(bans)} are left.")
    taught = left_out(steering, pool)
    unnamed = ["leaving out the items that you taught"] if taught else []
    column = _id_column(preference, pool) if pins or bans else None
    if column is None or not _named_alone(pins + bans, column, pool):
        unnamed += ["your pins and bans"] if pins or bans else []
        return Plan(preference, k, pins, sorted(bans + taught), {}, unnamed)
    rules = {}
    if pins:
        rules["your pins"] = Rule(where={column: _ids(pins, column, pool)}, min=len(pins))
    if bans:
        rules["your bans"] = Rule(where={column: _ids(bans, column, pool)}, max=0)
    marks = {str(rule): words for words, rule in rules.items()}
    preference = preference.replace(rules=(*preference.rules, *rules.values()))
    return Plan(preference, k, [], taught, marks, unnamed)


def _id_column(preference: Preference, pool: Table) -> str | None:
    return preference.id_column or pool.cached("id column", pool.id_column)


def _ids(rows: list[int], column: str, pool: Table) -> list[str]:
    return pool.take(rows).labels(column).drop_nulls().to_list()


def _named_alone(rows: list[int], column: str, pool: Table) -> bool:
    """Whether a rule that lists these rows' ids would match them and no others."""
    if pool.kind(column) not in ("category", "number", "text"):
        return False
    matched = np.isin(pool.keys(column), tables.keys_of(_ids(rows, column, pool)))
    return np.flatnonzero(matched).tolist() == sorted(rows)


def for_page(data: Any) -> Any:
    """A preference's data, in a form that comes back from JavaScript unchanged."""
    if isinstance(data, dict):
        return {key: for_page(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(for_page, data))
    if isinstance(data, dt.date | dt.time):
        return {_LITERAL: data.isoformat()}
    if isinstance(data, int | float) and (abs(data) >= 2**53 or math.isinf(data)):
        return {_LITERAL: repr(data)}
    return data


def from_page(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(from_page, data))
    if not isinstance(data, dict):
        return data
    if list(data) != [_LITERAL]:
        return {key: from_page(value) for key, value in data.items()}
    try:
        return tomllib.loads(f"value = {data[_LITERAL]}")["value"]
    except tomllib.TOMLDecodeError:
        raise InputError(f"{data[_LITERAL]!r} is not a value that a preference can hold.") from None
