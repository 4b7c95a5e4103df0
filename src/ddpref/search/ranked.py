"""A short cut for search results: only rows that score well enough are ever looked at."""

import numpy as np

from ddpref.columns import Encoded
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.pool import WHOLE
from ddpref.columns.vectors import inverse_lengths
from ddpref.search.candidates import new_state
from ddpref.search.methods import climb

_MOST = 256  # the largest set for which the search is brief


def from_the_top(
    term: Array, vectors: Array, depth: Floats, k: int, seed: int
) -> tuple[Ints, Ints] | None:
    """The set and the rows that were searched, for V = mean `depth` + one `term` on `vectors`.

    A set with some row is worth at most that row, the k - 1 deepest and a perfect match. So once a
    good set is known, most rows cannot be in a better one. None if too many can.
    """
    n, count = len(depth), 6 * k + 32
    members = np.empty(0, np.int64)
    while 0 < k < n and k <= _MOST and count <= max(WHOLE, 6 * k + 32):
        rows = np.argpartition(depth, -count)[-count:] if count < n else np.arange(n)
        rows = np.union1d(rows, members) if len(members) else np.sort(rows)
        own = vectors.take(rows, axis=0)
        place = inverse_lengths(own)[None]
        if np.isnan(place).any():
            return None
        state = new_state(term, [Encoded(place, place, own)], depth[rows], k)
        state.ties[:] = draws(rows, seed)
        best, record = np.zeros(k, np.int64), np.array([-np.inf, np.inf, 0.0])
        climb(state, rows.searchsorted(members), 0, np.zeros(2), best, record)
        members = rows[best]
        rest = np.sort(state.depth)[len(rows) - k + 1 :].sum()
        needed = np.count_nonzero(depth >= k * (record[0] - term["stake"][0]) - rest - 1e-9)
        if needed <= len(rows):
            return members, rows
        count = int(needed)
    return None
