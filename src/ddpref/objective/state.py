"""The arrays that the compiled evaluator works on."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from ddpref.columns import Encoded, Geometry
from ddpref.columns.compiled import Array, Floats, Ints, record_type
from ddpref.columns.constraints import Constraints
from ddpref.columns.distances import DISTANCE, Places, lay_out
from ddpref.language import Measure
from ddpref.objective.term import Form, Pairs

MEASURES: dict[Measure, int] = {name: number for number, name in enumerate(get_args(Measure))}
# Distances that are kept, at most. `nearest` would be k times as slow without all the members'.
_CACHE_CELLS, _NEAREST_CACHE_CELLS = 1 << 23, 1 << 26

# A `Pairs`, with its weight and its running sum. Its distance is the sum of those from `first` to
# `last`, and it repeats what measures need to know of that.
PAIRS = record_type(
    "weight target divisor offset slope total",
    "form measure must_hold geometry response levels has_unknown place first last cached",
)
# `wish` is 0 for the rules that must hold, which share one miss. `rule` is the rule's number.
CONSTRAINT = record_type("low high load price step", "wish rule summed priced turns")
WISH = record_type("weight miss", "")
TALLY = record_type(
    "constant worth least_rise", "size fixed k work steps stop swapping budgeted next_slot"
)


class PairTerms(NamedTuple):
    """Terms on pairs, as records."""

    terms: Array
    distances: Array

    @classmethod
    def of(cls, given: Sequence[tuple[Pairs, int, float, bool]]) -> PairTerms:
        """From each term's pairs, its field's place, its weight, and whether it must hold."""
        terms = [
            (
                *(weight, p.target, p.divisor, p.offset, p.slope, 0.0),
                *(p.form, MEASURES[p.measure], must_hold),
                *(d.geometry, d.response, d.levels, d.has_unknown, place),
                *(t, t + 1, d.geometry >= Geometry.DENSE),
            )
            for t, (p, place, weight, must_hold) in enumerate(given)
            for d in [p.distance]
        ]
        distances = [pairs.distance.record(place) for pairs, place, _, _ in given]
        return cls(np.array(terms, PAIRS), np.array(distances, DISTANCE))

    def only(self, which: Array, first_place: int = 0) -> PairTerms:
        """Some of the terms, with places counted from that of the first field that is kept."""
        terms, distances = self.terms[which], self.distances[which]
        terms["first"] = np.arange(len(terms))
        terms["last"] = terms["first"] + 1
        terms["place"] = distances["place"] = terms["place"] - first_place
        return PairTerms(terms, distances)

    def merged(self) -> PairTerms:
        """With all that are linear in their distance as one term, which is as quick to try."""
        linear = (self.terms["slope"] != 0) & (self.terms["form"] <= int(Form.MEAN))
        if not linear.any():
            return self
        count = len(linear) - np.count_nonzero(linear)
        terms, distances = self.only(np.argsort(linear, kind="stable"))
        distances["factor"][count:] = terms["weight"][count:] * terms["slope"][count:]
        offset = terms["weight"][count:] @ terms["offset"][count:]
        fields = ["form", "weight", "offset", "slope", "last", "cached"]
        terms[fields][count] = Form.MEAN, 1.0, offset, 1.0, len(linear), True
        return PairTerms(terms[: count + 1], distances)


class Cache(NamedTuple):
    """Distances that are dear to compute, from a row to every candidate."""

    distances: Floats  # [slot, row]
    holders: Ints  # for each slot, term × n + the row that it is from; -1 if empty
    slots: Array  # the reverse


class Nearest(NamedTuple):
    """[term, row], for the measure `nearest`: the distances to the two nearest other members."""

    first: Floats
    second: Floats
    stale: Ints  # room to list the rows for which they must be found again


class Rules(NamedTuple):
    constraints: Array
    wishes: Array
    starts: Ints  # each row's entries, in order of wish
    entry_constraints: Ints
    entry_coefficients: Floats


class State(NamedTuple):
    """A set being built from n candidate rows, and what it takes to try each in O(1) a term."""

    tally: Array  # one record
    members: Ints
    terms: Array
    distances: Array
    places: Places
    cache: Cache
    nearest: Nearest
    rules: Rules
    sums: Floats  # [term, row]: the row's summed distance to the members
    # For each row:
    worth: Floats  # by itself, less the price of what it costs
    unpriced: Floats
    promise: Floats  # as the first row of a new try
    closed: Floats  # 0, or -inf for a member
    ties: Floats  # of equally good rows, the highest here wins
    gain: Floats  # V with the row put in
    miss: Floats  # how far that set would be from obeying the rules
    penalised: Floats  # the gain, less a penalty on the miss
    # For each row, while one term is tried:
    without: Floats  # `sums`, without the member that leaves
    low: Floats  # what the term measures; for a diversity, the least that blanks could make it
    high: Floats  # the most that they could
    known: Floats  # the share of the set that is not blank


_NO_INTS = np.empty(0, np.int64)
_NO_CACHE = Cache(np.empty((0, 0)), _NO_INTS, np.empty(0, np.int32))
_NO_NEAREST = Nearest(np.empty((0, 0)), np.empty((0, 0)), _NO_INTS)
_NO_RULES = Rules(np.empty(0, CONSTRAINT), np.empty(0, WISH), _NO_INTS, _NO_INTS, np.empty(0))


def new_state(
    pairs: PairTerms, encoded: Sequence[Encoded], worth: Floats, k: int, constant: float = 0.0
) -> State:
    """A state with no bounds on counts or totals."""
    n, terms, distances = len(worth), pairs.terms.copy(), pairs.distances.copy()
    tally = np.zeros(1, TALLY)
    tally["k"], tally["constant"] = k, constant
    cache, nearest = _NO_CACHE, _NO_NEAREST
    if cached := int(terms["cached"].sum()):
        cells = _CACHE_CELLS
        if (terms["measure"] == MEASURES["nearest"]).any():
            cells = _NEAREST_CACHE_CELLS
            nearest = Nearest(
                np.ones((len(terms), n)), np.ones((len(terms), n)), np.empty(n, np.int64)
            )
        slots = max(1, min(min(n, 4 * k + 64) * cached, cells // (n + 1)))
        empty = np.full(slots, -1), np.full(len(terms) * n, -1, np.int32)
        cache = Cache(np.empty((slots, n)), *empty)
    places, members = lay_out(distances, encoded, n), np.empty(k + 1, np.int64)
    parts = tally, members, terms, distances, places, cache, nearest, _NO_RULES
    sums = np.empty((len(terms), n))
    return State._make((*parts, sums, worth, worth.copy(), worth, *np.zeros((9, n))))


def new_rules(bounds: Sequence[tuple[Constraints, float, bool]], n: int, k: int) -> Rules:
    """From each term's constraints on n rows, its weight, and whether it must hold."""
    linear = Constraints.joined(
        [own.tamed(k) if must_hold else own for own, _, must_hold in bounds]
    )
    wished = np.array([not must_hold for _, _, must_hold in bounds])
    wishes = np.zeros(1 + np.count_nonzero(wished), WISH)
    wishes["weight"][1:] = [weight for _, weight, must_hold in bounds if not must_hold]
    constraints = np.zeros(len(linear.bounds), CONSTRAINT)
    constraints["low"], constraints["high"] = linear.limits(k)
    constraints["wish"] = np.repeat(wished.cumsum() * wished, [len(b.bounds) for b, _, _ in bounds])
    constraints["rule"], constraints["summed"] = linear.bounds["rule"], linear.bounds["summed"]
    order = np.argsort(linear.row, kind="stable")
    starts = np.searchsorted(linear.row[order], np.arange(n + 1))
    return Rules(constraints, wishes, starts, linear.constraint[order], linear.coefficient[order])
