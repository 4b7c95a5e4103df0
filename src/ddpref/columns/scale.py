"""The compiled side of numbers: scales, and straight lines through knots."""

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints, inner, kernel

RANKS = 32  # steps of rank on a scale
KNOTS = RANKS + 1
TILE = 64  # rows that a kernel takes at once, so that a few columns still fill the vector unit


@kernel()
def bounds(cells: Array, low: Array, high: Array, unknown: Array) -> None:
    """Update the least and greatest finite value, and the count of others, for each tile slot."""
    for start in range(0, len(cells), len(low)):
        tile = cells[start : start + len(low)]
        for i in range(len(tile)):
            x = tile[i] + (tile[i] - tile[i])  # NaN for an infinity too
            # Adding zero keeps these from becoming masked stores, which are ten times as slow.
            low[i] = (x if x < low[i] else low[i]) + np.float32(0)
            high[i] = (x if x > high[i] else high[i]) + np.float32(0)
            unknown[i] += x != x


@kernel()
def fit_scales(ordered: Floats, low: Floats, high: Floats, knots: Floats, sizes: Ints) -> None:
    """Place each feature's values from 0 to 1, by half rank and half clipped linear position.

    Ranks resist outliers, and the linear half keeps a tight cluster tight. `ordered` has a sorted
    sample for each feature, unknown values last; `low` and `high` are the whole pool's ends.
    Writes `sizes[f]` values to `knots[f, 0]` and their positions to `knots[f, 1]`.
    """
    for f in range(len(ordered)):
        values, xs, ys = ordered[f], knots[f, 0], knots[f, 1]
        n = len(values)
        while n and np.isnan(values[n - 1]):
            n -= 1
        xs[0], ys[0], sizes[f] = low[f] if low[f] <= high[f] else 0.0, 0.0, 1
        if not low[f] < high[f]:
            ys[0] = 0.5
            continue
        floor, ceiling = _whiskers(values, n, low[f], high[f])
        size = 1
        for step in range(RANKS + 1):
            first = last = (step * (n - 1) + RANKS // 2) // RANKS
            x = values[first] if n > 1 else high[f]
            x = floor if step == 0 else ceiling if step == RANKS else x
            first, last = (
                _count_below(values, n, x),
                _count_below(values, n, np.nextafter(x, 2e308)),
            )
            rank = (first + last) / (2 * max(n, 1))  # the middle of a run of equal values
            if x == low[f]:
                ys[0] = rank / 2
            elif xs[size - 1] < x:
                linear = min(max((x - floor) / (ceiling - floor), 0.0), 1.0)
                xs[size], ys[size] = x, (rank + linear) / 2
                size += 1
        if xs[size - 1] < high[f]:
            xs[size], ys[size] = high[f], 1.0
            size += 1
        bottom, top = ys[0], ys[size - 1]
        for i in range(size):
            ys[i] = (ys[i] - bottom) / (top - bottom)
        sizes[f] = size


@inner()
def _whiskers(values: Floats, n: int, low: float, high: float) -> tuple[float, float]:
    """The outermost values that are not far from the middle nine tenths."""
    trim = max(1, n // 20)
    if n < 6 or values[trim] == values[n - 1 - trim]:
        return low, high
    slack = 1.500001 * (values[n - 1 - trim] - values[trim])  # off round values, for any unit
    first, last = 0, n - 1
    while values[first] < values[trim] - slack:
        first += 1
    while values[last] > values[n - 1 - trim] + slack:
        last -= 1
    return (
        low if low >= values[trim] - slack else values[first],
        high if high <= values[n - 1 - trim] + slack else values[last],
    )


@inner()
def _count_below(values: Floats, n: int, x: float) -> int:
    """A binary search with no branch to mispredict."""
    first = 0
    while n > 1:
        half = n >> 1
        first += half * (values[np.uint64(first + half - 1)] < x)
        n -= half
    return first + (n == 1 and values[np.uint64(first)] < x)


@kernel()
def interpolate(values: Floats, knots: Floats, sizes: Ints, below: Ints, out: Floats) -> None:
    """`out[f, i]` is feature f's line at `values[i, f]`: flat past its ends, NaN if unknown.

    `below` is room for a tile of rows, whose binary searches advance in step so that they overlap.
    """
    for start in range(0, len(values), len(below)):
        tile = values[start : start + len(below)]
        for f in range(len(sizes)):
            xs, ys, line = knots[f, 0], knots[f, 1], out[f][start : start + len(tile)]
            for i in range(len(tile)):
                line[i], below[i] = tile[i, f], 0
            span = sizes[f] - 1
            step = np.uint64(min(span, 1))
            while span > 1:
                half = span >> 1
                for i in range(len(line)):
                    below[i] += half if xs[np.uint64(below[i] + half)] < line[i] else 0
                span -= half
            for i in range(len(line)):
                x, left = line[i], np.uint64(below[i])
                along = (x - xs[left]) / (xs[left + step] - xs[left])
                along = along if along > 0.0 else 0.0
                along = along if along < 1.0 else 1.0
                line[i] = ys[left] + along * (ys[left + step] - ys[left]) + (x - x)


@kernel()
def add_binned(
    cells: Array, slots: Array, table: Array, codes: Array, coded: bool, out: Floats
) -> None:
    """Add `table[f, bin of the cell]` over a row's features to `out`. The last bin is for unknown.

    Bins are even in t / (1 + |t|), for t = (x - centre) * stretch, so that they reach any tail.
    `slots` has the centre and the stretch for each cell of a tile. `codes` is room for the bins of
    one tile or of all cells, and if `coded` it holds them already.
    """
    features, width = table.shape
    half, one = np.float32((width - 1) / 2), np.float32(1)
    top, unknown = np.float32(width - 1.5), np.float32(width - 1)
    centre, stretch = slots[0], slots[1]
    for start in range(0, len(cells), len(centre)):
        tile = cells[start : start + len(centre)]
        bins = codes[start if len(codes) == len(cells) else 0 :]
        for i in range(0 if coded else len(tile)):
            t = np.float32((tile[i] - centre[i]) * stretch[i])
            at = (t / (one + abs(t)) + one) * half
            at = top if at > top else at
            bins[i] = np.int32(at if at < unknown else unknown)
        rows = out[start // features : (start + len(tile)) // features]
        whole = features - features % 4
        for f in range(0, whole, 4):  # four at a time, to save on loads and stores of `rows`
            a, b, c, d = table[f], table[f + 1], table[f + 2], table[f + 3]
            for i in range(len(rows)):
                cell = i * features + f
                pair = _entry(a, bins, cell) + _entry(b, bins, cell + 1)
                rows[i] += pair + (_entry(c, bins, cell + 2) + _entry(d, bins, cell + 3))
        for f in range(whole, features):
            a = table[f]
            for i in range(len(rows)):
                rows[i] += _entry(a, bins, i * features + f)


@inner()
def _entry(scores: Array, bins: Array, cell: int) -> np.float32:
    """Unsigned indices spare the test for a negative one."""
    return np.float32(scores[bins[np.uint64(cell)]])
