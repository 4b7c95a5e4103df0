"""`rerank`: search results as a pool of two features, a score and a vector."""

from functools import cached_property
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.checks import as_alpha, as_seed, whole_number
from ddpref.columns import Geometry, Pool, Term
from ddpref.columns.compiled import Array, Floats
from ddpref.columns.vectors import mean_gap
from ddpref.errors import InputError
from ddpref.language import Feature, Preference
from ddpref.search import Found, Request, find
from ddpref.search.goal import term_record
from ddpref.search.ranked import from_the_top
from ddpref.search.state import TERM
from ddpref.selection.result import Selection, told

_MOST_NEAREST = 128  # `nearest` takes k times the work of other measures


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
    vectors = vectors if vectors.size or scores.size else np.empty((0, 1), np.float32)
    if vectors.ndim != 2 or scores.shape != vectors.shape[:1]:
        raise InputError(
            f"vectors must have the shape (n, d) and scores (n,), not {vectors.shape} and "
            f"{scores.shape}."
        )
    k = min(whole_number(k, "k"), len(scores))
    return _Reranked(vectors, scores, k, as_alpha(alpha) or 0.0, as_seed(seed))


class _Reranked(Selection):
    """Reading the arrays as a pool costs more than a short search, so it waits until needed."""

    def __init__(self, vectors: Array, scores: Floats, k: int, alpha: float, seed: int) -> None:
        self._arrays = {"score": scores, "vector": vectors}
        self._request, self._alpha, self._k, self.seed = Request(seed=seed), None, k, seed
        known = np.isfinite(scores)
        low = float(scores.min(initial=np.inf, where=known))
        high = float(scores.max(initial=-np.inf, where=known))
        ends = (low, high) if low < high else None
        reach = mean_gap(vectors)
        varied = Feature(diversity=1.0, weight=alpha, alpha=1.0, kind="vector", reach=reach)
        varied = varied.replace(measure="nearest" if k <= _MOST_NEAREST else "distinct")
        relevant = Feature(quality="high", weight=1 - alpha, alpha=0.0, range=ends)
        self._preference = Preference(features={"score": relevant, "vector": varied})
        self._short = None
        if known.all() and 0 < k < len(scores) and k <= _MOST_NEAREST:
            term = np.array([term_record(0, varied, Term(Geometry.DENSE, 1, reach), alpha)], TERM)
            depth = (scores - low) * ((1 - alpha) / (high - low or 1))
            self._short = from_the_top(term, vectors, depth, k, seed)
        picks = np.sort(self._short[0] if self._short else self._found.positions)
        self.indices = picks[np.argsort(-scores[picks], kind="stable")].tolist()

    @cached_property
    def _pool(self) -> Pool:  # type: ignore[override]
        return told(Pool(self._preference, tables.read(self._arrays)))

    @cached_property
    def _found(self) -> Found:  # type: ignore[override]
        if self._short is None:
            return find(self._goal, self._pool, self._request, self._k, up_to=False)
        members, rows = self._short[0], self._pool.rows(self._short[1])
        encoded = self._pool.encoder.encode(rows)
        return Found(rows, encoded, rows.positions.searchsorted(members), np.nan, 0.0)
