"""Dealing rows into sets of one size that are alike, in time that is about linear in the rows.

Rows are sorted so that neighbours resemble each other. Each set then gets one of every few
neighbours: the one that best offsets what the set holds already.
"""

from collections.abc import Sequence

import numpy as np

from ddpref.columns import Encoded, Geometry, Rows
from ddpref.columns.compiled import Array, Floats, Ints, draws, inner, kernel
from ddpref.columns.constraints import Constraints
from ddpref.objective import Objective

_RULES_FIRST = 100.0  # what an uneven load on a rule weighs, beside a gap of one standard deviation
_MOST_PARTNERS, _MOST_SWEEPS = 32, 8  # in the search for the best way to hand out one round


def deal(
    objective: Objective, rows: Rows, encoded: Sequence[Encoded], units: Ints, sets: int, seed: int
) -> Ints:
    """The set of each row. Rows with the same number in `units`, counted from 0, stay together."""
    sizes, k = np.bincount(units), len(units) // sets
    points = np.zeros((len(sizes) + 1, (own := _points(objective, rows, encoded, k)).shape[1]), "f")
    np.add.at(points, units, own)  # the last point stands for no unit, in a round that is short
    shuffled = np.argsort(draws(np.arange(len(sizes)), seed))
    order = _by_likeness(points, shuffled, sets)
    order = order[np.argsort(-sizes[order], kind="stable")]
    bounds = Constraints.joined(
        [term.constraints(rows) or Constraints.joined([]) for term in objective.bounded]
    )
    by_unit = np.argsort(units[bounds.row], kind="stable")
    starts = units[bounds.row[by_unit]].searchsorted(np.arange(len(sizes) + 2))
    entries = starts, bounds.constraint[by_unit], bounds.coefficient[by_unit]
    totals = np.zeros((sets, points.shape[1])), np.zeros((sets, len(bounds.bounds)))
    owner, held, takers, dealt = (np.zeros(n, np.int64) for n in (len(points), sets, sets, sets))
    _deal(order, np.append(sizes, 0), points, entries, totals, held, takers, dealt, owner)
    return np.argsort(draws(np.arange(sets), seed + 1))[owner[units]]


def _points(objective: Objective, rows: Rows, encoded: Sequence[Encoded], k: int) -> Array:
    """What the sets should be alike in, centred: each row's worth, and its places."""
    lines, spaces = [objective.worth(rows, encoded, k)], []
    for place in np.unique(objective.pairs.terms["place"]):
        block, field = objective.encoder.owners[place]
        if objective.encoder.distances[place].geometry == Geometry.POINTS:
            spaces.append(np.asarray(encoded[block].vectors)[:, :-1])  # the last is no axis
        else:
            lines.append(encoded[block].place[field])
    known = np.ma.masked_invalid(np.column_stack(lines))
    standard = ((known - known.mean(axis=0)) / (known.std(axis=0) + 1e-9)).filled(0)
    points = np.concatenate([standard, *spaces], axis=1, dtype=np.float32)
    return np.asarray(points - points.mean(axis=0, dtype=float).astype(np.float32))


def _by_likeness(points: Array, order: Ints, run: int) -> Ints:
    """The leaves of a k-d tree, each of `run` points. The most varied come first, so that the
    others can make up for them.
    """
    starts = np.zeros(1, np.int64)
    while True:
        own, sizes = points[order], np.diff(starts, append=len(order))
        leaf = np.repeat(np.arange(len(starts)), sizes)
        own -= (np.add.reduceat(own, starts) / sizes[:, None].astype(np.float32))[leaf]
        spread = np.add.reduceat(own * own, starts)
        if sizes.max() <= run:
            first = np.where(sizes < run, np.inf, -spread.sum(axis=1))  # a short leaf goes last
            return order[np.argsort(first[leaf], kind="stable")]
        widest = own[np.arange(len(order)), spread.argmax(axis=1)[leaf]]
        order = order[np.lexsort((widest, leaf))]
        starts = np.union1d(starts, starts + (sizes + run - 1) // run // 2 * run)


Entries = tuple[Ints, Ints, Floats]  # where each unit's entries start; their constraints and loads
Totals = tuple[Floats, Floats]  # for each set, the sum of its points and its load on each rule


@kernel()
def _deal(
    order: Ints,
    sizes: Ints,
    points: Array,
    entries: Entries,
    totals: Totals,
    held: Ints,
    takers: Ints,
    dealt: Ints,
    owner: Ints,
) -> None:
    """Fill `owner` round by round. In each, the smallest sets are `takers` of the units `dealt`."""
    (starts, constraints, loads), (sums, loaded) = entries, totals
    done = 0
    while done < len(order):
        fewest, count = held[0], 0
        for size in held:
            fewest = min(fewest, size)
        for s in range(len(held)):
            if held[s] < fewest + sizes[order[done]]:
                takers[count] = s
                dealt[count] = order[done + count] if done + count < len(order) else len(order)
                count += 1
        for _ in range(_MOST_SWEEPS):
            settled = True
            for gap in range(1, count, count // _MOST_PARTNERS + 1):
                for i in range(count - gap):
                    a, b, s, t = dealt[i], dealt[i + gap], takers[i], takers[i + gap]
                    gain = float((sizes[a] - sizes[b]) * (held[s] - held[t]))  # sizes come first
                    if gain == 0:
                        gain = _excess(a, s, t, points, entries, totals)
                        gain -= _excess(b, s, t, points, entries, totals)
                    if gain > 1e-9:
                        dealt[i], dealt[i + gap], settled = b, a, False
            if settled:
                break
        for i in range(count):
            unit, s = dealt[i], takers[i]
            owner[unit] = s
            held[s] += sizes[unit]
            for axis in range(points.shape[1]):
                sums[s, axis] += points[unit, axis]
            for entry in range(starts[unit], starts[unit + 1]):
                loaded[s, constraints[entry]] += loads[entry]
        done += count


@inner(fastmath={"reassoc", "contract"})
def _excess(unit: int, s: int, t: int, points: Array, entries: Entries, totals: Totals) -> float:
    """How much more set s holds than set t of what the unit would bring."""
    (starts, constraints, loads), (sums, loaded) = entries, totals
    excess = 0.0
    for axis in range(points.shape[1]):
        excess += points[unit, axis] * (sums[s, axis] - sums[t, axis])
    for entry in range(starts[unit], starts[unit + 1]):
        c = constraints[entry]
        excess += _RULES_FIRST * loads[entry] * (loaded[s, c] - loaded[t, c])
    return excess
