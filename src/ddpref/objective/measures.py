"""The measures of diversity, for a set with each candidate put in, from running sums alone."""

import numpy as np

from ddpref.columns.compiled import FUSED, Floats, Ints, Record, inner
from ddpref.columns.distances import CIRCLE, DENSE, LINE, STEEP, response_on_a_line, saturated
from ddpref.language import Measure
from ddpref.objective.state import MEASURES, State
from ddpref.objective.sums import cached, copy_distances, recap

SPREAD, DISTANCE, BREADTH, DISTINCT, NEAREST, SKEW, ENTROPY = MEASURES.values()


@inner(**FUSED)
def diversity(s: State, t: int, leaving: int, sums: Floats, total: float) -> None:
    """Fill `low` with term t's diversity. If it has blanks, fill `high` and `known` too.

    `sums` and `total` leave out the member `leaving`, if there is one.
    """
    term, size = s.terms[t], s.tally[0].size + (leaving < 0)
    place, members, known = s.places.place[term.place], s.members[: s.tally[0].size], size - 1
    low, high = s.low, s.high
    if term.has_unknown:
        for member in members:
            known -= member != leaving and np.isnan(place[member])
        for i in range(len(low)):
            s.known[i] = (known + (place[i] == place[i])) / size
    if term.measure == SKEW:
        skew(place, members, leaving, sums, total, low)
        for i in range(len(low)):
            low[i] = high[i] = 1.0 - low[i]  # equation 5
    elif term.measure == NEAREST:
        _nearest(s, t, leaving, size)
    elif term.measure == ENTROPY:
        crowding = 0.0
        for member in members:
            if member != leaving and not np.isnan(place[member]):
                crowding += np.log(known - sums[member])
        _entropy(term, place, sums, crowding, known, size, low, high)
    else:
        scale = _scale(term, size)
        if term.has_unknown:  # at most, each pair with a blank has distance 1
            if_known = (size * (size - 1) - (known + 1) * known) / 2
            if_unknown = max(size * (size - 1) / 2, 1.0) - known * (known - 1) / 2
            for i in range(len(low)):
                high[i] = sums[i] + (if_known if place[i] == place[i] else if_unknown)
            _from_distances(term.measure, high, total, scale, size, high)
        _from_distances(term.measure, sums, total, scale, size, low)


@inner()
def is_plain(term: Record) -> bool:
    """Whether this is the commonest term, known numbers under a root, which has a short cut."""
    rooted = term.measure in (SPREAD, BREADTH) and not term.cached
    return bool(term.geometry == LINE and rooted and not term.has_unknown)


@inner(**FUSED)
def add_plain_match(s: State, t: int, leaving: int, size: int) -> None:
    """Add a plain term to `gain` in one loop, where the other work hides behind the square root."""
    term, gain = s.terms[t], s.gain
    place, sums, total = s.places.place[term.place], s.sums[t], term.total
    x, leaves = 0.0, 0.0
    if leaving >= 0:
        x, leaves, total = place[leaving], 1.0, total - sums[leaving]
    scale, weight, spread = _scale(term, size), term.weight, term.measure == SPREAD
    wanted = 1.0 - term.target if spread else term.target  # of the root
    for i in range(len(gain)):
        own = sums[i] - leaves * saturated(abs(place[i] - x), spread)
        short = _shortfall(own, total, scale)
        error = np.sqrt(short if spread else _unless_rounding(1.0 - short)) - wanted
        gain[i] += weight * (1.0 - error * error)


@inner()
def _scale(term: Record, size: int) -> float:
    """What turns a sum over pairs into D."""
    divisor = term.divisor or most(term.geometry, term.response, term.levels, size)
    return float(1 / (max(size * (size - 1) / 2, 1.0) * divisor))


@inner(**FUSED)
def _from_distances(
    measure: int, sums: Floats, total: float, scale: float, size: int, out: Floats
) -> None:
    """From D, the mean distance between two items over the most that it could be."""
    if measure == SPREAD:
        for i in range(len(out)):
            out[i] = 1.0 - np.sqrt(_shortfall(sums[i], total, scale))
    elif measure == DISTANCE:
        for i in range(len(out)):
            out[i] = 1.0 - _shortfall(sums[i], total, scale)
    elif measure == BREADTH:
        for i in range(len(out)):
            out[i] = np.sqrt(_unless_rounding(1.0 - _shortfall(sums[i], total, scale)))
    else:  # distinct: each near copy costs about as much as a whole item
        for i in range(len(out)):
            short = _shortfall(sums[i], total, scale)
            out[i] = (1.0 - short) / (1.0 + (size - 1) * short)


@inner(**FUSED)
def _shortfall(own: float, total: float, scale: float) -> float:
    """1 - D."""
    return _unless_rounding(1.0 - (own + total) * scale)


@inner()
def _unless_rounding(share: float) -> float:
    """Rounding must not leave a trace above 0, which a square root would magnify."""
    return share if share > 1e-13 else 0.0


def most_on_a_line(measure: Measure, size: int) -> float:
    """The divisor of D for a set of numbers."""
    return float(most.py_func(LINE, response_on_a_line(measure), 0, size))  # type: ignore[attr-defined]


@inner()
def most(geometry: int, response: int, levels: int, size: int) -> float:
    """The greatest mean distance that `size` items can have."""
    if size <= 2 or geometry >= DENSE:
        return 1.0
    if geometry == LINE:  # fitted to the optima; at most 0.5% above them
        a, b, c = (0.81655, -1.0472, -0.9518) if response == STEEP else (0.65635, -0.5117, 0.4015)
        return (a + (b + c / size) / (size * size)) * size / (size - 1)
    if geometry == CIRCLE:  # evenly spaced
        total = 0.0
        for step in range(1, size):
            total += saturated(2 * min(step, size - step) / size, response == STEEP)
        return total / (size - 1)
    if not 1 < levels < size:
        return 1.0
    each, fuller = divmod(size, levels)  # as even a split as there is
    return float(1 - each * (levels * (each - 1) + 2 * fuller) / (size * (size - 1)))


@inner(**FUSED)
def _nearest(s: State, t: int, leaving: int, size: int) -> None:
    """From the mean distance of an item to its nearest other one."""
    place, low, high = s.places.place[s.terms[t].place], s.low, s.high
    first, second = s.nearest.first[t], s.nearest.second[t]
    leaves = leaving >= 0 and not np.isnan(place[leaving])
    for i in range(len(low)):
        low[i] = s.sums[t, i] + first[i]
    gone = s.without
    if leaves:
        copy_distances(s, t, leaving)
        recap(low, gone, first[leaving], 0.0)
        for i in range(len(low)):
            low[i] += second[i] - first[i] if gone[i] <= first[i] and i != leaving else 0.0
    total, blanks = 0.0, 0
    for member in s.members[: s.tally[0].size]:
        if member != leaving and np.isnan(place[member]):
            blanks += 1
        elif member != leaving:
            own = second[member] if leaves and gone[member] <= first[member] else first[member]
            if own != first[member]:
                recap(low, s.cache.distances[cached(s, t, member)], first[member], own)
            total += own
    scale = 1 / size if size > 1 else 0.0
    for i in range(len(low)):
        least, blank = (low[i], 0.0) if place[i] == place[i] else (total, 1.0)
        high[i] = 1.0 - np.sqrt(_shortfall(least, blank + blanks, 1 / size if blank else scale))
        low[i] = 1.0 - np.sqrt(_shortfall(least, 0.0, scale))


@inner()
def skew(
    place: Floats, members: Ints, leaving: int, gaps: Floats, total: float, out: Floats
) -> None:
    """Equations 2 to 4: the squared loss against even spacing, over the most that it can be.

    It needs no sort. With the values measured from their least, the loss is
    Σy² - 2hΣi·y(i) + h²Σi², for a step h. The sum of all pairwise gaps is Σ(2i - r + 1)·y(i), which
    gives the middle term. Values are taken from the first member's, so that large ones lose no
    precision.
    """
    known, origin = 0, 0.0
    least, greatest, linear, squares = np.inf, -np.inf, 0.0, 0.0
    for member in members:
        if member != leaving and not np.isnan(place[member]):
            origin = origin if known else place[member]
            y = place[member] - origin
            least, greatest = min(least, y), max(greatest, y)
            known, linear, squares = known + 1, linear + y, squares + y * y
    for i in range(len(place)):
        there = place[i] == place[i]
        y = place[i] - origin if there else 0.0  # 0 is a member's value, and changes no sum
        count, steps = (known + 1.0, known + 0.0) if there else (known + 0.0, known - 1.0)
        first = y if y < least else least
        span = (y if y > greatest else greatest) - first
        sum_y = linear + y - count * first
        sum_squares = squares + y * y - first * (2 * (linear + y) - count * first)
        loss = sum_squares * steps - span * (total + gaps[i] + steps * sum_y) + span * span * steps
        # Equation 4 is h²Σi² without its last term, span², which `loss` has taken in.
        share = 1.0 + 6 * loss / (span * span * (steps - 1) * (2 * steps - 1))
        out[i] = share if (span > 0) & (steps > 1) & (share > 0) else 0.0


@inner()
def _entropy(
    term: Record,
    place: Floats,
    others: Floats,
    crowding: float,
    known: int,
    size: int,
    low: Floats,
    high: Floats,
) -> None:
    """The paper's footnote 4. `crowding` is Σ c·log c over the counts c of the members' values."""
    each, fuller = divmod(size, min(term.levels or size, size))
    even = fuller * _x_log_x(each + 1) + (size - fuller * (each + 1)) / each * _x_log_x(each)
    greatest = size * term.divisor if term.divisor else _x_log_x(size) - even
    scale = 1 / greatest if greatest > 1e-12 else 0.0
    for i in range(len(place)):
        count, crowded = known, crowding
        if not np.isnan(place[i]):
            same = known - others[i]
            count, crowded = known + 1, crowding + _x_log_x(same + 1) - _x_log_x(same)
        high[i] = min(max((_x_log_x(size) - crowded) * scale, 0.0), 1.0) if count else 1.0
        low[i] = min(max((_x_log_x(count) - crowded) * scale, 0.0), 1.0)


@inner()
def _x_log_x(x: float) -> float:
    return float(x * np.log(x)) if x > 1 else 0.0
