"""`select`, `score` and `rerank`: each checks its arguments, then delegates."""

import logging
import secrets
from typing import Any

import numpy as np

from ddpref import media, tables
from ddpref.columns import Pool
from ddpref.columns.ids import Ids
from ddpref.errors import InputError, listing, suggest
from ddpref.language import Feature, Preference, parse_rules
from ddpref.search import METHODS, Goal, Method, Request
from ddpref.selection.arguments import (
    PreferenceLike,
    as_alpha,
    as_positions,
    as_preference,
    held_and_barred,
    whole_number,
)
from ddpref.selection.result import Selection
from ddpref.selection.scores import Score, score_rows

log = logging.getLogger("ddpref")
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
    up_to: bool = False,
    fresh: bool = False,
    seed: int | None = None,
    client: Any = None,
) -> Selection:
    """Pick the set of `k` rows of `pool` that the preference values most.

    Args:
        preference: A `Preference`, its file, or a dict in the file's shape.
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
    seed = whole_number(seed, "seed", -np.inf) % 2**61
    if client is not None and not hasattr(client, "scheduler_info"):
        raise InputError(f"client must be a dask.distributed.Client, not {client!r}.")
    table = media.read(pool)
    preference = as_preference(preference, table)
    if rules:
        preference = preference.replace(rules=(*preference.rules, *parse_rules(rules)))
    ids = Ids(table, table.find(id_column) if id_column else preference.id_column)
    held, barred = held_and_barred(table, ids, include, exclude, include_rows, exclude_rows)
    available = table.height - len(barred)
    if k is not None and k > available and not up_to:
        left = f" once {len(barred):,} are left out" if len(barred) else ""
        raise InputError(
            f"k is {k:,}, and {table.name} has only {available:,} rows{left}. Ask for fewer, or for "
            "up to k with up_to=True (--up-to)."
        )
    if k is not None and k < len(held):
        raise InputError(f"k is {k}, and it counts the included rows, which are {len(held)}.")
    request = Request(method, held, barred, seed, fresh)
    read = _told(Pool(preference, table, ids, client=client))
    return Selection(read, request, alpha, None if k is None else min(k, available), up_to)


def score(
    preference: PreferenceLike, pool: Any, rows: Any = None, *, alpha: float | None = None
) -> Score:
    """The value of the set at positions `rows` of `pool`, or of the whole pool as one set."""
    table = media.read(pool)
    positions = np.arange(table.height) if rows is None else as_positions(rows, "rows", table)
    distinct, counts = np.unique(positions, return_counts=True)
    if len(distinct) < len(positions):
        twice = listing(distinct[counts > 1].tolist())
        raise InputError(f"A set holds each row once, and rows names {twice} more often.")
    if len(distinct) > _MOST_SCORED:
        raise InputError(
            f"A set to score has at most {_MOST_SCORED:,} rows, not {len(distinct):,}."
        )
    read = _told(Pool(as_preference(preference, table), table))
    goal = Goal.of(read.encoder, read.preference, read.names, as_alpha(alpha))
    return score_rows(goal, read, read.rows(distinct))


def rerank(
    vectors: Any, scores: Any, k: int = 10, *, alpha: float = 0.5, seed: int = 0
) -> Selection:
    """Pick `k` search results that score well and differ: alpha 0 is top k, 1 the most varied.

    `vectors` has an embedding for each result. `scores` may be on any scale, with higher better.
    """
    try:
        vectors, scores = np.asarray(vectors, np.float32), np.asarray(scores, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"vectors and scores must be arrays of numbers: {error}.") from error
    vectors = vectors if vectors.size or len(scores.flat) else np.empty((0, 1), np.float32)
    if vectors.ndim != 2 or scores.shape != vectors.shape[:1]:
        raise InputError(
            f"vectors must have the shape (n, d) and scores (n,), not {vectors.shape} and "
            f"{scores.shape}."
        )
    known = scores[np.isfinite(scores)]
    ends = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    trade = as_alpha(alpha) or 0.0
    features = {
        "score": Feature(
            quality="high", weight=1 - trade, alpha=0.0, range=ends if ends[0] < ends[1] else None
        ),
        "vector": Feature(
            diversity=1.0, weight=trade, alpha=1.0, measure="distinct", kind="vector"
        ),
    }
    table = tables.read({"score": scores, "vector": vectors})
    selection = select(Preference(features=features), table, k, up_to=True, seed=seed)
    order = np.nan_to_num(scores[selection.indices], nan=-np.inf)  # also where alpha is 1
    selection.indices = [selection.indices[i] for i in np.argsort(-order, kind="stable")]
    return selection


def _told(pool: Pool) -> Pool:
    if pool.unknown:
        counts = ", ".join(f"{count:,} in {name}" for name, count in pool.unknown.items())
        log.warning("Unknown cells in %s: %s.", pool.table.name, counts)
    return pool
