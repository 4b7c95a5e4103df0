"""Some encoded rows, laid out for the compiled evaluator."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ddpref.columns import Encoded, Rows
from ddpref.columns.block import Sparse
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import Constraints, constraints_of
from ddpref.columns.vectors import matrix_of
from ddpref.search.evaluator import probe
from ddpref.search.goal import Goal, stacked, weighted
from ddpref.search.state import CONSTRAINT, TALLY, WISH, State

_CACHE_CELLS = 1 << 23
_NO_INTS, _NO_FLOATS = np.empty(0, np.int64), np.empty(0)
_NO_VECTORS = (
    matrix_of(np.empty((0, 0))), np.empty((0, 0), np.int64), _NO_FLOATS, _NO_FLOATS,
    np.empty((0, 0)), _NO_INTS,
)  # fmt: skip
_NO_RULES = (np.empty(0, CONSTRAINT), np.empty(0, WISH))
NOBODY = np.array([-1])


class Trials(NamedTuple):
    """[leaving, row] for the first two, and [leaving, term, row] for the rest."""

    value: Floats  # -inf for a row that is in the set already
    miss: Floats
    low: Floats  # the diversity; `low` and `high` differ only where cells are unknown
    high: Floats
    match: Floats


def trials(state: State, members: Ints, leaving: Ints = NOBODY, *, terms: bool = False) -> Trials:
    """Try each row in the place of each of `leaving`, or added to `members` if nobody leaves."""
    out = np.empty((len(leaving), 2 + 3 * len(state.terms) * terms, len(state.depth)))
    probe(state, members, leaving, out)
    return Trials(out[:, 0], out[:, 1], out[:, 2::3], out[:, 3::3], out[:, 4::3])


def state_for(goal: Goal, rows: Rows, k: int, encoded: Sequence[Encoded] | None = None) -> State:
    """A state for the whole of V and every rule."""
    n = len(rows.positions)
    encoded = goal.encoder.encode(rows) if encoded is None else encoded
    depth = weighted(goal.merit, goal.qualities(encoded, n))
    state = new_state(goal.terms(), encoded, depth, k)
    state.tally["constant"] = goal.constant
    if not goal.wish:
        return state
    linear = constraints_of(goal.encoder.rules, rows, range(len(goal.wish)))
    order = np.argsort(linear.row, kind="stable")
    wishes = np.zeros(len(goal.wish_stakes), WISH)
    wishes["stake"] = goal.wish_stakes
    constraints = np.zeros(len(linear.bounds), CONSTRAINT)
    constraints["low"], constraints["high"] = _bounds_at(linear, k)
    constraints["rule"] = np.array(goal.wish)[linear.bounds["rule"]]
    constraints["summed"], constraints["step"] = linear.bounds["summed"], 0.04
    whole = np.array([reader.is_budget for reader in goal.encoder.rules])[linear.bounds["rule"]]
    constraints["budget"] = np.where(whole & linear.bounds["summed"], linear.bounds["rule"], -1)
    return state._replace(
        constraints=constraints,
        wishes=wishes,
        entry_starts=np.searchsorted(linear.row[order], np.arange(n + 1)),
        entry_constraints=linear.constraint[order],
        entry_coefficients=linear.coefficient[order],
    )


def linear_miss(goal: Goal, rows: Rows, rule: int) -> float:
    """How far the set of all `rows` is from obeying one rule."""
    linear = constraints_of(goal.encoder.rules, rows, [rule])
    low, high = _bounds_at(linear, len(rows.positions))
    load = np.bincount(linear.constraint, linear.coefficient, len(low))
    return float(np.maximum(low - load, load - high).clip(0).sum())


def _bounds_at(linear: Constraints, k: int) -> tuple[Floats, Floats]:
    """For sets of k. Counts become whole numbers, and sums get room for rounding."""
    bounds = linear.bounds
    low, high = (bounds[side] + bounds[f"{side}_share"] * k for side in ("low", "high"))
    low, high = low - 1e-11 * (1 + abs(low)), high + 1e-11 * (1 + abs(high))
    summed = bounds["summed"]
    return np.where(summed, low, np.ceil(low)), np.where(summed, high, np.floor(high))


def new_state(terms: Array, encoded: Sequence[Encoded], depth: Floats, k: int) -> State:
    """A state with no rules. A term's `place` counts through the features of `encoded`."""
    n, terms = len(depth), terms.copy()
    tally = np.zeros(1, TALLY)
    tally["k"] = k
    zeros = np.zeros((4, n))
    place = stacked([one.place for one in encoded], n)
    work = np.empty((len(terms) + 5, n))
    work[4] = depth
    return State._make((
        tally, terms, depth, zeros[0], zeros[1], np.empty(2 * k + 2, np.int64),
        np.require(place, requirements=["C", "W"]), work[5:], work[:5], zeros[2], zeros[3],
        *_vectors(terms, encoded, k), *_NO_RULES, np.zeros(n + 1, np.int64), _NO_INTS, _NO_FLOATS,
    ))  # fmt: skip


def _vectors(terms: Array, encoded: Sequence[Encoded], k: int) -> tuple[Array, ...]:
    """Lay the terms' vectors side by side, and note in each term where its own are."""
    dense: list[Array] = []
    sparse: list[Sparse] = []
    place = 0
    for one in encoded:
        if one.vectors is not None and (own := terms["place"] == place).any():
            if isinstance(one.vectors, Sparse):
                start = stop = len(sparse)
                sparse.append(one.vectors)
            else:
                start = sum(matrix.shape[1] for matrix in dense)
                stop = start + one.vectors.shape[1]
                dense.append(one.vectors)
            terms["start"][own], terms["stop"][own] = start, stop
        place += len(one.place)
    if not dense and not sparse:
        return _NO_VECTORS
    matrix, offsets, keys, weights = _NO_VECTORS[:4]
    if dense:
        matrix = matrix_of(dense[0] if len(dense) == 1 else np.hstack(dense))
    if sparse:
        firsts = np.cumsum([0] + [len(one.keys.values) for one in sparse])
        offsets = np.array([one.keys.offsets for one in sparse]) + firsts[:-1, None]
        keys = np.concatenate([one.keys.values for one in sparse])
        weights = np.concatenate([one.weights.values for one in sparse])
    n = encoded[0].place.shape[1]
    columns = max(1, min(min(n, 4 * k + 64) * (len(dense) + len(sparse)), _CACHE_CELLS // (n + 1)))
    return matrix, offsets, keys, weights, np.empty((columns, n)), np.full(columns, -1)
