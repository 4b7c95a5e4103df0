"""The scale that a learned feature stores, so that its diversity means the same in any pool."""

import numpy as np

from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.numbers import fit_scale
from ddpref.columns.vectors import mean_gap
from ddpref.language import Feature, Kind, Measure
from ddpref.learning import cells, writing
from ddpref.learning.examples import Examples

_GENTLE = ("distance", "breadth")  # the measures that suit every kind of column
_BY_RANK = 0.8  # being close means more where values are sparse
_TOLERANCE = 0.02


def scaled(examples: Examples, name: str, measure: Measure, divisor: float) -> Feature:
    """A feature with its kind, measure and scale. `divisor` is for numbers."""
    table, rows = examples.table, examples.seen
    kind, gentle = cells.kind_of(table, name), measure in _GENTLE
    if kind not in ON_A_LINE:
        gap = writing.rounded(mean_gap(table.vectors(name)[rows])) if kind == "vector" else None
        return Feature(kind=kind, measure=measure if gentle else "distance", divisor=1.0, reach=gap)
    if measure == "skew":
        return Feature(kind=kind, measure=measure)
    scale = _scale(cells.numbers(table, name)[rows], kind, _BY_RANK * gentle)
    return Feature(kind=kind, measure=measure, divisor=divisor, scale=scale)


def _scale(values: Floats, kind: Kind, by_rank: float) -> tuple[tuple[object, float], ...] | None:
    """The scale that a pool of these values would get, moved this share of the way to ranks."""
    xs, ys = fit_scale(values)
    if len(xs) < 2:
        return None
    ranks = cells.ranks(xs, among=values)
    ys = (1 - by_rank) * ys + by_rank * (ranks - ranks[0]) / np.ptp(ranks)
    # A stored scale extends at its mean slope, which one far outlier would flatten.
    inner = (xs[-2] - xs[1]) * 3 if len(xs) > 5 else np.inf
    body = slice(int(xs[1] - xs[0] > inner), len(xs) - int(xs[-1] - xs[-2] > inner))
    keep = writing.needed(xs[body], ys[body], _TOLERANCE)
    return writing.pairs(writing.round_knots(xs[body][keep], kind), ys[body][keep], kind, 2)
