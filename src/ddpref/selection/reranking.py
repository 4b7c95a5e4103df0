"""`rerank`: search results as a pool of two features, a score and a vector."""

from functools import cached_property
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.checks import as_alpha, as_seed, whole_number
from ddpref.columns import Distance, Geometry
from ddpref.columns.compiled import Array, Floats
from ddpref.columns.ids import Ids
from ddpref.columns.vectors import mean_gap
from ddpref.errors import InputError
from ddpref.language import Feature, Preference
from ddpref.objective.state import PairTerms
from ddpref.objective.term import Form, Pairs
from ddpref.search import Found, Outcome, find, pose
from ddpref.search.ranked import from_the_top
from ddpref.selection.result import Selection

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
        self._k, self._seed = k, seed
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
            nearest = Pairs(Form.MATCH, Distance(Geometry.DENSE, reach=reach), "nearest", 1.0)
            term = PairTerms.of([(nearest, 0, alpha, False)])
            depth = (scores - low) * ((1 - alpha) / (high - low or 1))
            self._short = from_the_top(term, vectors, depth, k, seed)
        picks = np.sort(self._short[0] if self._short else self.outcome.found.positions)
        self.indices = picks[np.argsort(-scores[picks], kind="stable")].tolist()

    @cached_property
    def outcome(self) -> Outcome:  # type: ignore[override]
        table = tables.read(self._arrays)
        problem = pose(self._preference, table, Ids(table, None), k=self._k, seed=self._seed)
        if self._short is None:
            return find(problem)
        members, rows = self._short[0], problem.pool.rows(self._short[1])
        found = Found(
            rows, problem.pool.encode(rows), rows.positions.searchsorted(members), np.nan, 0
        )
        return Outcome(problem, found)
