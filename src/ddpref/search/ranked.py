"""A short cut for search results: rows are looked at by falling score, while any can still help."""

import numpy as np

from ddpref.columns import Encoded
from ddpref.columns.compiled import Array, Floats, Ints, draws, kernel
from ddpref.columns.distances import dot, matrix_of
from ddpref.columns.vectors import inverse_lengths
from ddpref.columns.workers import on_threads
from ddpref.objective.state import PairTerms, new_state
from ddpref.search.local_search import climb

_SHARE = 4096  # rows that a thread takes at once
_MOST_ROUNDS = 4  # of admitting rows from one batch


def from_the_top(
    pairs: PairTerms, vectors: Array, depth: Floats, k: int, seed: int
) -> tuple[Ints, Ints]:
    """The set and its last working set, for V = mean `depth` + one `nearest` term on `vectors`.

    A row is worth about its depth plus its distance to the nearest member. Rows come in ever larger
    batches, and one that is worth less than every member is dropped: by its depth alone, if that
    will do.
    """
    stake, reach, matrix = pairs.terms["weight"][0], pairs.distances["reach"][0], matrix_of(vectors)
    width = 3 * k + 16

    def worth_of(rows: Ints, members: Ints, bar: float) -> Floats:
        worth, inverse = depth[rows], inverse_lengths(vectors.take(members, axis=0))

        def add(start: int) -> None:
            some = slice(start, start + _SHARE)
            _add_distance(
                matrix, rows[some], members, inverse, stake, stake / reach, bar, worth[some]
            )

        list(on_threads(add, range(0, len(rows) or 1, _SHARE)))
        return worth

    def solved(rows: Ints, members: Ints) -> tuple[Ints, Ints, float]:
        rows = np.sort(np.concatenate([rows, members]))
        own = vectors.take(rows, axis=0)
        place = inverse_lengths(own)[None]
        state = new_state(pairs, [Encoded(place, place, own)], depth[rows], k)
        state.terms["has_unknown"], state.ties[:] = np.isnan(place.sum()), draws(rows, seed)
        best, record = np.zeros(k, np.int64), np.array([-np.inf, np.inf, 0])
        climb(state, rows.searchsorted(members), 0, np.zeros(2), best, record)
        return rows[best], rows, worth_of(rows[best], rows[best], -np.inf).min() + 1e-6

    order = np.argsort(-depth if depth.any() else draws(np.arange(len(depth)), seed))
    members, rows, bar = solved(order[:width], order[:0])
    start = width
    while start < len(order) and depth[order[start]] + stake > bar:
        batch = np.sort(order[start : (start := max(8 * start, 1024))])
        for _ in range(_MOST_ROUNDS):
            worth = worth_of(batch, members, bar)
            if not len(better := np.flatnonzero(worth > bar)):
                break
            batch = batch[better[np.argsort(-worth[better])]]
            members, rows, bar = solved(batch[:width], members)
            batch = batch[width:]
    return members, rows


@kernel()
def _add_distance(
    vectors: Array,
    rows: Ints,
    members: Ints,
    inverse: Floats,
    most: float,
    slope: float,
    bar: float,
    worth: Floats,
) -> None:
    """Add each row's distance to its nearest other member, but stop once it is down to `bar`."""
    for i in range(len(rows)):
        vector, bonus = vectors[rows[i]], most
        if worth[i] + bonus > bar:
            scale = 1 / np.sqrt(dot(vector, vector))
            bonus = most if 0 < scale < np.inf else 0.0
            for j in range(len(members)):
                own = slope * (1 - dot(vector, vectors[members[j]]) * scale * inverse[j])
                if own < bonus and members[j] != rows[i]:
                    bonus = own
                    if worth[i] + bonus <= bar:
                        break
        worth[i] += bonus
