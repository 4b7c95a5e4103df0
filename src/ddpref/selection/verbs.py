"""`select` and `score`: each checks its arguments, then delegates."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np

from ddpref.checks import as_alpha, as_seed, check_client, whole_number
from ddpref.errors import InputError, listing, suggest
from ddpref.language import Preference
from ddpref.objective import Score, score_of
from ddpref.search import METHODS, Method, find, pose, prepared
from ddpref.search.blanks import log_blank_passes
from ddpref.search.order import check_order
from ddpref.search.posing import log_unknown
from ddpref.selection.arguments import (
    PreferenceLike,
    as_positions,
    as_preference,
)
from ddpref.selection.request import check_asks_something, resolve
from ddpref.selection.result import Selection
from ddpref.sources import read

_MOST_SCORED = 50_000  # diversity compares every pair


def select(
    preference: PreferenceLike,
    pool: Any,
    k: int | None = None,
    *,
    alpha: float | None = None,
    method: Method = "auto",
    include: Any = None,
    exclude: Any = None,
    include_rows: Any = None,
    exclude_rows: Any = None,
    id_column: str | None = None,
    rules: Any = None,
    order: Any = None,
    like: Any = None,
    keep_examples: bool | None = None,
    learning: Mapping[str, Any] | None = None,
    copies: bool = False,
    up_to: bool = False,
    fresh: bool = False,
    seed: int | None = None,
    client: Any = None,
) -> Selection:
    """Pick the set of `k` rows of `pool` that the preference values most.

    Args:
        preference: A `Preference`, its file, or a dict in the file's shape. With None, `like`
            gives the preference, or `rules` alone a set drawn by `seed`.
        pool: A path, a pandas, Polars or Arrow frame, a dict of columns, or a 2-D array.
        k: The size of the set, included rows too. Left out, a budget among the rules decides.
        alpha: Moves every feature's trade-off: 0 is depth alone, and 1 diversity alone.
        method: "auto", or the paper's "greedy", "dd-select", "lookahead" or "exhaustive".
        include: Ids that must be in the set, or earlier picks as a `Path` or a frame.
        exclude: The same, for items that must not be.
        include_rows: Positions that must be in the set.
        exclude_rows: Positions that must not be.
        id_column: The column of ids, in place of the preference's or the inferred one.
        rules: Rules in the file's shape, added to the preference's.
        order: The order of the picks, in the file's shape, in place of the preference's.
        like: Example sets, as `learn` takes them. A preference adds to what they teach.
        keep_examples: Whether the examples' own items may be picked. By default they may only if
            the examples repeat items themselves.
        learning: Further arguments of `learn`, for `like`.
        copies: Allow several copies of one item, such as two editions of a song.
        up_to: Return as many rows as the pool and the rules allow, `k` at most.
        fresh: Pick a good set that differs from seed to seed. Without a seed, draws a new one.
        seed: Breaks ties. The default is 0.
        client: A Dask client, whose workers then read and score the pool.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    k, alpha = None if k is None else whole_number(k, "k"), as_alpha(alpha)
    if seed is None:
        seed = secrets.randbelow(1_000_000) if fresh else 0
    seed = as_seed(seed)
    check_client(client)
    given = resolve(
        preference,
        pool,
        id_column=id_column,
        rules=rules,
        order=order,
        like=like,
        keep_examples=keep_examples,
        learning=learning,
        include=include,
        exclude=exclude,
        include_rows=include_rows,
        exclude_rows=exclude_rows,
        copies=copies,
        seed=seed,
    )
    preference, table, ids, held, barred = given
    check_asks_something(preference)
    available = table.height - len(barred)
    if k is None and preference == Preference(
        id_column=preference.id_column, order=preference.order
    ):
        k, copies = available, True  # there is nothing to pick, only to put in order
    if k is not None and k > available and not up_to:
        left = f" once {len(barred):,} are left out" if len(barred) else ""
        raise InputError(
            f"k is {k:,}, and {table.name} has only {available:,} rows{left}. Ask for fewer, or "
            "for up to k with up_to=True (--up-to)."
        )
    if k is not None and k < len(held):
        raise InputError(f"k is {k}, and it counts the included rows, which are {len(held)}.")
    k = None if k is None else min(k, available)
    if preference.order:
        check_order(table, preference, k)
    problem = pose(
        preference,
        table,
        ids,
        k=k,
        alpha=alpha,
        client=client,
        keep=table is pool,
        include=held,
        exclude=barred,
        method=method,
        seed=seed,
        fresh=fresh,
        up_to=up_to,
        copies=copies,
    )
    outcome = find(problem)
    log_blank_passes(outcome)
    return Selection(outcome)


def score(
    preference: PreferenceLike, pool: Any, rows: Any = None, *, alpha: float | None = None
) -> Score:
    """The value of the set at positions `rows` of `pool`, or of the whole pool as one set."""
    table = read(pool)
    positions = np.arange(table.height) if rows is None else as_positions(rows, "rows", table)
    distinct, counts = np.unique(positions, return_counts=True)
    if len(distinct) < len(positions):
        twice = listing(distinct[counts > 1].tolist())
        raise InputError(f"A set holds each row once, and rows names {twice} more often.")
    if len(distinct) > _MOST_SCORED:
        raise InputError(
            f"A set to score has at most {_MOST_SCORED:,} rows, not {len(distinct):,}."
        )
    preference, alpha = as_preference(preference, table), as_alpha(alpha)
    check_asks_something(preference)
    problem = prepared(preference, table, k=len(distinct), alpha=alpha, keep=table is pool)
    log_unknown(problem.pool)
    return score_of(problem.objective, problem.pool, problem.pool.rows(distinct))
