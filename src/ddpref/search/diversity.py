"""Each measure of diversity, for a set with each candidate put in, from running sums alone."""

import numpy as np

from ddpref.columns.block import Geometry
from ddpref.columns.compiled import Floats, Ints, inner
from ddpref.columns.vectors import dot
from ddpref.search.state import Measure, Record, State

# Plain numbers compile faster than enum members.
LINE, CIRCLE, EQUAL, DENSE, SPARSE = map(int, Geometry)
SPREAD, DISTANCE, DISTINCT, SKEW, ENTROPY, NEAREST, BREADTH, APART = map(int, Measure)
FUSED = {"fastmath": {"contract"}}


@inner(**FUSED)
def shift(s: State, f: int, row: int, sign: float, out: Floats) -> None:
    """`out` is term f's sums, plus or minus each candidate's distance to `row`.

    A pair with an unknown cell has distance 0.
    """
    term, sums = s.terms[f], s.sums[f]
    place, own = s.place[term.place], sums[row]
    x, n = place[row], len(place)
    if np.isnan(x):
        for i in range(n):
            out[i] = sums[i]
    elif term.geometry >= DENSE:
        column = s.cache[_vector_distances(s, f, row)]
        for i in range(n):
            out[i] = sums[i] + sign * column[i]
    elif term.geometry == EQUAL:
        same, other = (sign, 0.0) if term.measure == APART else (0.0, sign)
        for i in range(n):
            out[i] = sums[i] + (same if place[i] == x else other if place[i] == place[i] else 0.0)
    elif term.measure == SKEW:
        for i in range(n):
            gap = abs(place[i] - x)
            out[i] = sums[i] + (sign * gap if gap == gap else 0.0)
    else:
        turn = 1.0 if term.geometry == CIRCLE else np.inf
        apart, steep, stretch = term.measure == APART, term.power == 8, 1 / term.reach
        for i in range(n):
            gap = abs(place[i] - x)
            t = (turn - gap if turn - gap < gap else gap) * stretch
            distance = (1.0 if t < 1.0 else 0.0) if apart else _saturated(t, steep)
            out[i] = sums[i] + (sign * distance if gap == gap else 0.0)
    out[row] = own


@inner(**FUSED)
def _saturated(t: float, steep: bool) -> float:
    near = 1.0 - t
    near = near if near > 0.0 else 0.0
    squared = near * near
    fourth = squared * squared
    return 1.0 - (fourth * fourth if steep else squared * near)


@inner()
def _vector_distances(s: State, f: int, row: int) -> int:
    """Which row of the cache has the distances to `row`. Cosines are dear, so they are kept."""
    term, n = s.terms[f], len(s.depth)
    key = f * n + row
    slot = key % len(s.cached)
    for probe in range(len(s.cached)):
        if s.cached[probe] == key or s.cached[probe] < 0:
            slot = probe
            break
    column = s.cache[slot]
    if s.cached[slot] == key:
        return slot
    s.cached[slot] = key
    place, stretch = s.place[term.place], 1 / term.reach
    for i in range(n):
        if term.geometry == DENSE:
            product = dot(s.dense[row][term.start : term.stop], s.dense[i][term.start : term.stop])
        else:
            product = _sparse_dot(s.offsets[term.start], s.keys, s.weights, row, i)
        t = max(1.0 - product * place[row] * place[i], 0.0) * stretch
        if np.isnan(place[i]):
            column[i] = 0.0
        elif term.measure == APART:
            column[i] = t < 1.0
        else:
            column[i] = _saturated(t, False) if term.power == 3 else min(t, 1.0)
    s.tally[0].work += n * (16 + (term.stop - term.start) // 16)
    return slot


@inner()
def _sparse_dot(offsets: Ints, keys: Floats, weights: Floats, a: int, b: int) -> float:
    i, j, total = offsets[a], offsets[b], 0.0
    while i < offsets[a + 1] and j < offsets[b + 1]:
        left, right = keys[i], keys[j]
        total += weights[i] * weights[j] if left == right else 0.0
        i += left <= right
        j += right <= left
    return total


@inner(**FUSED)
def trial(s: State, f: int, leaving: int) -> int:
    """Term f's diversity with each candidate put in, and the member `leaving` (if any) taken out.

    `scratch[1]` gets the least that unknown cells could make it, and the row of `scratch` that is
    returned the most. If the term has unknown cells, `scratch[3]` gets the share that is known.
    """
    term, size = s.terms[f], s.tally[0].size + (leaving < 0)
    place, sums, total = s.place[term.place], s.sums[f], term.total
    upper = 2 if term.has_unknown else 1
    low, high = s.scratch[1], s.scratch[upper]
    if leaving >= 0 and term.measure != NEAREST:
        shift(s, f, leaving, -1.0, s.scratch[0])
        sums, total = s.scratch[0], total - sums[leaving]
    if term.measure == APART:
        for i in range(len(low)):
            low[i] = total + sums[i]
        return 1
    members, known = s.members[: s.tally[0].size], size - 1
    if term.has_unknown:
        for member in members:
            known -= member != leaving and np.isnan(place[member])
        for i in range(len(low)):
            s.scratch[3, i] = (known + (place[i] == place[i])) / size
    if term.measure == SKEW:
        _skew(place, members, leaving, sums, total, low)
        return 1
    if term.measure == NEAREST:
        _nearest(s, f, leaving, size, low, high)
        return upper
    if term.measure == ENTROPY:
        entropy = 0.0
        for member in members:
            if member != leaving and not np.isnan(place[member]):
                entropy += np.log(known - sums[member])
        _entropy(term, place, sums, entropy, known, size, low, high)
        return upper
    pairs = max(size * (size - 1) / 2, 1.0)
    scale = _scale(term, size)
    if term.has_unknown:
        if_known = (size * (size - 1) - (known + 1) * known) / 2
        if_unknown = pairs - known * (known - 1) / 2
        for i in range(len(low)):
            high[i] = sums[i] + (if_known if place[i] == place[i] else if_unknown)
        _from_distances(term.measure, high, total, scale, size, high)
    _from_distances(term.measure, sums, total, scale, size, low)
    return upper


@inner()
def is_plain(term: Record) -> bool:
    """Whether this is the commonest term, known numbers under `spread`, which has short cuts."""
    return bool(term.geometry == LINE and term.measure == SPREAD and not term.has_unknown)


@inner(**FUSED)
def shift_plain(place: Floats, row: int, sign: float, sums: Floats) -> None:
    x = place[row]
    for i in range(len(sums)):
        sums[i] += sign * _saturated(abs(place[i] - x), True)


@inner(**FUSED)
def add_plain_match(s: State, f: int, leaving: int, size: int) -> None:
    """`trial` and its match, added to `gain`.

    In one loop, the rest of the work hides behind the square root.
    """
    term, gain = s.terms[f], s.gain
    place, sums, total = s.place[term.place], s.sums[f], term.total
    x, out = 0.0, 0.0
    if leaving >= 0:
        x, out, total = place[leaving], 1.0, total - sums[leaving]
    scale, stake, wanted = _scale(term, size), term.stake, 1.0 - term.target
    for i in range(len(gain)):
        own = sums[i] - out * _saturated(abs(place[i] - x), True)
        error = np.sqrt(_shortfall(own, total, scale)) - wanted
        gain[i] += stake * (1.0 - error * error)


@inner()
def _scale(term: Record, size: int) -> float:
    """What turns a sum over pairs into D."""
    return float(1 / (max(size * (size - 1) / 2, 1.0) * (term.divisor or most(term, size))))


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
            share = 1.0 - _shortfall(sums[i], total, scale)
            out[i] = np.sqrt(share if share > 1e-13 else 0.0)
    else:  # distinct: each near copy costs about as much as a whole item
        for i in range(len(out)):
            short = _shortfall(sums[i], total, scale)
            out[i] = (1.0 - short) / (1.0 + (size - 1) * short)


@inner(**FUSED)
def _shortfall(own: float, total: float, scale: float) -> float:
    """1 - D. Rounding must not leave a trace of it, which a square root would magnify."""
    short = 1.0 - (own + total) * scale
    return short if short > 1e-13 else 0.0


@inner()
def most(term: Record, size: int) -> float:
    """The greatest mean distance that `size` items can have."""
    if size <= 2 or term.geometry >= DENSE:
        return 1.0
    if term.geometry == LINE:  # fitted to the optima; at most 0.5% above them
        a, b, c = (0.81655, -1.0472, -0.9518) if term.power == 8 else (0.65635, -0.5117, 0.4015)
        return (a + (b + c / size) / (size * size)) * size / (size - 1)
    if term.geometry == CIRCLE:  # evenly spaced
        total = 0.0
        for step in range(1, size):
            total += _saturated(2 * min(step, size - step) / size, term.power == 8)
        return total / (size - 1)
    if not 1 < term.levels < size:
        return 1.0
    each, fuller = divmod(size, term.levels)  # as even a split as there is
    return float(1 - each * (term.levels * (each - 1) + 2 * fuller) / (size * (size - 1)))


@inner(**FUSED)
def _nearest(s: State, f: int, leaving: int, size: int, low: Floats, high: Floats) -> None:
    """From the mean distance of an item to its nearest other one. It takes O(k) a candidate."""
    place, closest, members = s.place[s.terms[f].place], s.scratch[0], s.members[: s.tally[0].size]
    for i in range(len(low)):
        low[i], closest[i] = 0.0, 1.0
    total, blanks = 0.0, 0
    for member in members:
        if member != leaving and np.isnan(place[member]):
            blanks += 1
        elif member != leaving:
            column, own = s.cache[_vector_distances(s, f, member)], 1.0
            for other in members:
                if other != member and other != leaving and not np.isnan(place[other]):
                    own = min(own, column[other])
            total += own
            for i in range(len(low)):
                low[i] += column[i] if column[i] < own else own
                closest[i] = (column[i] if column[i] < closest[i] else closest[i]) + 0.0
    s.tally[0].work += len(members) * len(low) // 2
    scale = 1 / size if size > 1 else 0.0
    for i in range(len(low)):
        least, most = (low[i] + closest[i], 0.0) if place[i] == place[i] else (total, 1.0)
        high[i] = 1.0 - np.sqrt(_shortfall(least, most + blanks, 1 / size if most else scale))
        low[i] = 1.0 - np.sqrt(_shortfall(least, 0.0, scale))


@inner()
def _skew(
    place: Floats, members: Ints, leaving: int, gaps: Floats, total: float, out: Floats
) -> None:
    """Equations 2-5 with no sort.

    With the values measured from their least, the loss is Σy² - 2hΣi·y(i) + h²Σi², for a step h.
    The sum of all pairwise gaps is Σ(2i - r + 1)·y(i), which gives the middle term. Values are
    taken from the first member's, so that large ones lose no precision.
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
        skew = 1.0 + 6 * loss / (span * span * (steps - 1) * (2 * steps - 1))
        out[i] = 1.0 - (skew if (span > 0) & (steps > 1) & (skew > 0) else 0.0)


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
