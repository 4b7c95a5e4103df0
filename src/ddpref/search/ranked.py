"""A short cut for search results: rows are looked at by falling score, while any can still help.

`select` would read every vector twice before it picked one. Here a row is worth about its depth
plus its distance to the nearest pick, and most are ruled out by their depth alone.
"""

from dataclasses import dataclass

import numpy as np

from ddpref.columns import Encoded
from ddpref.columns.compiled import Array, Floats, Ints, draws, inner, kernel
from ddpref.columns.distances import dot, matrix_of
from ddpref.columns.vectors import inverse_lengths, unit
from ddpref.columns.workers import on_threads
from ddpref.objective.state import PairTerms, new_state
from ddpref.search.local.climb import climb

_SHARE = 4096  # rows that a thread takes at once
_ROUNDS = 3  # of admitting rows from one batch, unless the set still holds near copies
_HEAD, _ALIKE = 64, 0.33  # a pick with this cosine on the first axes is compared first


@dataclass(frozen=True)
class Ranked:
    """V is the mean `depth` plus a diversity of the vectors, and near copies break a rule."""

    vectors: Array
    depth: Floats
    pairs: PairTerms  # the diversity, and then the least distance
    seed: int

    def best(self, order: Ints, k: int) -> tuple[Ints, Ints, float]:
        """The set, its last working set, and how many of its pairs are near copies.

        `order` holds the rows by falling depth. The first is always picked.
        """
        width, weight = 3 * k + 16, self.pairs.terms["weight"][0]
        members, rows, miss = self._solved(order[:width], order[:1], k)
        start, bar = width, self._bar(members)
        while start < len(order) and self.depth[order[start]] + weight > bar:
            stop = max(8 * start, 1024)
            batch = order[start:stop]
            batch, start = np.sort(batch[self.depth[batch] + weight > bar]), stop
            rounds = _ROUNDS
            while (rounds > 0 or miss) and len(batch := self._better(batch, members, bar)):
                members, rows, miss = self._solved(batch[:width], members, k)
                batch, bar, rounds = batch[width:], self._bar(members), rounds - 1
        return members, rows, miss

    def _solved(self, rows: Ints, start: Ints, k: int) -> tuple[Ints, Ints, float]:
        rows = np.union1d(rows, start)
        vectors = self.vectors.take(rows, axis=0)
        place = inverse_lengths(vectors)[None]
        state = new_state(self.pairs, [Encoded(place, place, vectors)], self.depth[rows], k)
        state.terms["has_unknown"], state.tally["fixed"] = np.isnan(place.sum()), 1
        state.ties[:] = draws(rows, self.seed)
        best, record = np.zeros(k, np.int64), np.array([-np.inf, np.inf, 0])
        climb(state, rows.searchsorted(start), 0, np.zeros(2), best, record)
        return rows[best], rows, record[1]

    def _bar(self, members: Ints) -> float:
        """What a row must be worth to take the place of any pick but the first."""
        return float(self._worth(members[1:], members, -np.inf).min(initial=np.inf)) + 1e-6

    def _better(self, rows: Ints, members: Ints, bar: float) -> Ints:
        """Those that are worth more than `bar`, best first."""
        worth = self._worth(rows, members, bar)
        better = np.flatnonzero(worth > bar)
        return rows[better[np.argsort(-worth[better])]]

    def _worth(self, rows: Ints, members: Ints, bar: float) -> Floats:
        """Exact where it is over `bar`."""
        picks = self.vectors.take(members, axis=0)
        picks *= np.nan_to_num(inverse_lengths(picks))[:, None]
        heads = unit(picks[:, :_HEAD])
        scale = self.pairs.terms["weight"][0], *self.pairs.distances["reach"]
        vectors, worth = matrix_of(self.vectors), self.depth[rows]

        def add(start: int) -> None:
            some = slice(start, start + _SHARE)
            _add_distance(vectors, rows[some], members, picks, heads, scale, bar, worth[some])

        list(on_threads(add, range(0, len(rows) or 1, _SHARE)))
        return worth


@kernel()
def _add_distance(
    vectors: Array,
    rows: Ints,
    members: Ints,
    picks: Array,
    heads: Array,
    scale: tuple[float, float, float],
    bar: float,
    worth: Floats,
) -> None:
    """Add what each row gets for its distance to the nearest other pick; -1 for a near copy.

    One pick that is near enough rules a row out, so the likeliest is tried first.
    """
    weight, reach, too_close = scale
    for i in range(len(rows)):
        vector, bonus = vectors[rows[i]], weight
        length = np.sqrt(dot(vector, vector))
        if not 0 < length < np.inf:
            continue
        first = _likeliest(vector[:_HEAD], heads)
        for turn in range(len(picks)):
            j = first + turn if first + turn < len(picks) else first + turn - len(picks)
            if members[j] != rows[i]:
                gap = 1 - dot(vector, picks[j]) / length
                bonus = min(bonus, -1.0 if gap < too_close else weight * gap / reach)
                if worth[i] + bonus <= bar:
                    break
        worth[i] += bonus


@inner(fastmath={"reassoc", "contract"})
def _likeliest(head: Array, heads: Array) -> int:
    """The first pick that is like the row on the first few axes, or else the last."""
    bar = _ALIKE * np.sqrt(dot(head, head))
    for j in range(len(heads) - 1):
        product = np.float32(0)
        for axis in range(len(head)):
            product += head[axis] * heads[j, axis]
        if product > bar:
            return j
    return len(heads) - 1
