"""`rerank`: search results as a pool of two features, a score and a vector."""

from functools import partial
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.checks import as_alpha, as_seed, whole_number
from ddpref.columns import Distance, Geometry
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.distances import Response
from ddpref.columns.ids import Ids
from ddpref.columns.vectors import mean_gap
from ddpref.errors import InputError
from ddpref.language import Feature, Measure, Preference, Rule
from ddpref.objective.state import PairTerms
from ddpref.objective.term import Form, Pairs
from ddpref.search import Found, Outcome, pose
from ddpref.search.ranked import Ranked
from ddpref.selection.result import Selection

_MOST_NEAREST = 128  # `nearest` takes k times the work of other measures
_NEAR_COPY = 0.15  # of the usual distance between two results


def rerank(
    vectors: Any, scores: Any, k: int = 10, *, alpha: float = 0.2, seed: int = 0
) -> Selection:
    """Pick `k` search results that score well and differ: alpha 0 is top k, 1 the most varied.

    `vectors` has an embedding for each result. `scores` may be on any scale, with higher better.
    The top hit is always kept. Above alpha 0, near copies are left out while other results remain.
    """
    vectors, scores = _as_arrays(vectors, scores)
    k, alpha, seed = min(whole_number(k, "k"), len(scores)), as_alpha(alpha) or 0.0, as_seed(seed)
    scored = scores > -np.inf
    depth, ends = _scaled(scores)
    order = _by_falling(scores, np.flatnonzero(scored), shuffled=alpha == 1 or not ends, seed=seed)

    reach = mean_gap(vectors)
    varied = Feature(diversity=1.0, weight=alpha, alpha=1.0, kind="vector", reach=reach)
    varied = varied.replace(measure="nearest" if k <= _MOST_NEAREST else "distinct")
    relevant = Feature(quality="high", weight=1 - alpha, alpha=0.0, range=ends)
    preference = Preference(features={"score": relevant, "vector": varied})
    if alpha and 1 < k < len(order):
        least = float(f"{_NEAR_COPY * reach:.2g}")
        pairs = _pair_terms(varied.measure, alpha, reach, least)
        picks, rows, copies = Ranked(vectors, (1 - alpha) * depth, pairs, seed).best(order, k)
        if not copies:
            preference = preference.replace(rules=(Rule(distance="vector", min=least),))
    else:
        picks = rows = np.append(order[:k], np.flatnonzero(~scored))[:k]
    picks = picks[np.lexsort((picks, -scores[picks]))]
    outcome = partial(_outcome, preference, vectors, scores, picks, rows, seed)
    return Selection(outcome, picks.tolist())


def _as_arrays(vectors: Any, scores: Any) -> tuple[Array, Floats]:
    try:
        vectors, scores = _as_array(vectors, np.float32), _as_array(scores, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"vectors and scores must be arrays of numbers: {error}.") from error
    vectors = vectors if vectors.size or scores.size else np.empty((0, 1), np.float32)
    if vectors.ndim != 2 or scores.shape != vectors.shape[:1]:
        raise InputError(
            f"vectors must have the shape (n, d) and scores (n,), not {vectors.shape} and "
            f"{scores.shape}."
        )
    return vectors, scores


def _as_array(given: Any, dtype: type[np.floating[Any]]) -> Array:
    """A masked cell becomes NaN. So does a missing vector in a column of them."""
    array = np.asanyarray(given)
    if array.dtype == object and array.ndim == 1 and any(map(np.ndim, array)):
        return tables.read({"vector": given}).vectors("vector")
    return np.ascontiguousarray(np.ma.filled(array.astype(dtype, copy=False), np.nan))


def _scaled(scores: Floats) -> tuple[Floats, tuple[float, float] | None]:
    """The scores from 0 to 1, and the two ends if they differ."""
    known = np.isfinite(scores)
    low = float(scores.min(initial=np.inf, where=known))
    high = float(scores.max(initial=-np.inf, where=known))
    if low >= high:
        return np.zeros(len(scores)), None
    return (scores.clip(low, high) / 2 - low / 2) / (high / 2 - low / 2), (low, high)


def _by_falling(scores: Floats, rows: Ints, *, shuffled: bool, seed: int) -> Ints:
    """The first of the top hits and then the rest, at random if their scores do not count."""
    keys = draws(rows, seed) if shuffled else -scores[rows]
    if len(rows):
        keys[scores[rows].argmax()] = -np.inf
    return rows[np.argsort(keys)]


def _pair_terms(measure: Measure, alpha: float, reach: float, least: float) -> PairTerms:
    """The preference's terms on pairs, made without reading the arrays as a pool."""
    response = Response.CAPPED if measure == "nearest" else Response.GENTLE
    varied = Pairs(Form.MATCH, Distance(Geometry.DENSE, response, reach), measure, 1.0)
    apart = Pairs(Form.PENALTY, Distance(Geometry.DENSE, Response.TOO_CLOSE, least * (1 + 1e-4)))
    return PairTerms.of([(varied, 0, alpha, False), (apart, 0, 0.0, True)])


def _outcome(
    preference: Preference, vectors: Array, scores: Floats, picks: Ints, near: Ints, seed: int
) -> Outcome:
    """Reading the arrays as a pool costs more than the search, so it waits until it is needed."""
    table = tables.read({"score": scores, "vector": vectors})
    unscored = np.setdiff1d(np.flatnonzero(~(scores > -np.inf)), picks)
    asked: dict[str, Any] = {
        "include": picks[:1],
        "exclude": unscored,
        "seed": seed,
        "copies": True,
    }
    problem = pose(preference, table, Ids(table, None), k=len(picks), **asked)
    rows = problem.pool.rows(near)
    members = rows.positions.searchsorted(picks)
    return Outcome(problem, Found(rows, problem.pool.encode(rows), members, np.nan, 0))
