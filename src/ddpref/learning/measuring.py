"""The diversity of example sets, measured by the search's own evaluator on a stored scale."""

import numpy as np

from ddpref.columns import encode
from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.numbers import fit_scale
from ddpref.columns.vectors import mean_gap
from ddpref.language import Feature, Kind, Measure
from ddpref.learning import cells, writing
from ddpref.learning.examples import Examples
from ddpref.objective.diversity import diversity_if_swapped
from ddpref.objective.measures import most_on_a_line
from ddpref.tables import Table

GENTLE = ("distance", "breadth")
BY_RANK = 0.8  # being close means more where values are sparse
LARGEST = 200  # a larger set is measured on this many of its items


def frames(examples: Examples, measure: Measure) -> dict[str, Feature]:
    """Each feature's kind, scale and divisor, which let a diversity mean the same in any pool.

    Numbers take `measure`, with the most that a set of the examples' size can reach as divisor.
    """
    table, rows = examples.table, examples.seen()
    size = max(int(np.median([len(one.chosen) for one in examples.sets])), 2)
    divisor = round(most_on_a_line(measure, size), 3)
    others = measure if measure in GENTLE else "distance"
    found = {}
    for name in examples.features:
        kind = cells.kind_of(table, name)
        if kind not in ON_A_LINE:
            gap = writing.rounded(mean_gap(table.vectors(name)[rows])) if kind == "vector" else None
            found[name] = Feature(kind=kind, measure=others, divisor=1.0, reach=gap)
        elif measure == "skew":
            found[name] = Feature(kind=kind, measure=measure)
        else:
            scale = _scale(cells.numbers(table, name)[rows], kind, BY_RANK * (measure in GENTLE))
            found[name] = Feature(kind=kind, measure=measure, divisor=divisor, scale=scale)
    return found


def avoids_copies(feature: Feature) -> bool:
    """A text always wants diversity 1: the cheapest way to any less is near copies of anything."""
    return feature.kind == "text"


def _scale(values: Floats, kind: Kind, by_rank: float) -> tuple[tuple[object, float], ...] | None:
    """The scale that a pool of these values would get, moved this share of the way to ranks."""
    xs, ys = fit_scale(values)
    if len(xs) < 2:
        return None
    ordered = np.sort(values[~np.isnan(values)])
    ranks = ordered.searchsorted(xs) + ordered.searchsorted(xs, "right")
    ys = (1 - by_rank) * ys + by_rank * (ranks - ranks[0]) / np.ptp(ranks)
    # A stored scale extends at its mean slope, which one far outlier would flatten.
    inner = (xs[-2] - xs[1]) * 3 if len(xs) > 5 else np.inf
    body = slice(int(xs[1] - xs[0] > inner), len(xs) - int(xs[-1] - xs[-2] > inner))
    keep = writing.needed(xs[body], ys[body], 0.015)
    return writing.pairs(writing.round_knots(xs[body][keep], kind), ys[body][keep], kind, 2)


class Gauge:
    """Measures sets of a table's rows. Results have the features in the order of `names`."""

    def __init__(self, table: Table, features: dict[str, Feature]) -> None:
        self.fields = encode(table, features)
        self.names = list(self.fields)
        self.known = np.array([field.known for field in self.fields.values()])

    def swaps(self, members: Ints, leaving: Ints, others: Ints) -> tuple[Floats, Floats]:
        """[leaving, feature, members then others]: the diversity with each row put in.

        It lies between the two results, which differ only where cells are unknown.
        """
        ends = [diversity_if_swapped(one, members, leaving, others) for one in self.fields.values()]
        return np.stack([low for low, _ in ends], 1), np.stack([high for _, high in ends], 1)

    def diversity(self, members: Ints) -> Floats:
        """Among the known cells; NaN if there are too few to tell."""
        members = members[:: -(-len(members) // LARGEST)]
        low, high = (end[0, :, 0] for end in self.swaps(members, np.zeros(1, int), members[:0]))
        known = 1 - (high - low)
        enough = (known > 0.05) & (len(members) > 1)
        return np.where(enough, low / np.maximum(known, 0.05), np.nan).clip(0, 1)
