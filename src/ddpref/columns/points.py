"""Several columns of any kind as one point a row, for comparing a set with its pool.

The distance between two points has three parts, and a set whose distances to the pool are like the
pool's own matches it in three ways:

- a bell curve, as wide as the stretch of the pool that one pick stands for: it has a pick near
  every cluster;
- the squared gap: it has the pool's means, and its share of each category and tag;
- the gap in each number: it has each number's whole distribution.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.categories import look_up
from ddpref.columns.compiled import FUSED, Array, Floats, kernel, scattered
from ddpref.columns.distances import Distance, Encoded, Geometry, Sparse, saturated
from ddpref.columns.rows import Cells, Ragged, take
from ddpref.tables import Table

REFERENCE = 4096  # rows that stand for the pool under the bell curve
_MOST_AXES = 256  # for one column's values; rarer ones share them
_TILE = 256  # rows compared with the reference at once
# What the other two parts weigh, each at its mean, beside a bell curve that rises to 1.
_BY_SQUARE, _BY_GAP = 1.0, 1.0


class Points(Block):
    """Encodes a row as its point, with its mean distance to the pool as its place."""

    needs_large_sample = True

    def __init__(self, field: Field, parts: list[Block], weights: list[float], k: int) -> None:
        """`parts` have one field each, with exact places. `k` is the size of the set."""
        super().__init__([field], [Distance(Geometry.POINTS)])
        self.parts, self.weights, self.k = parts, weights, max(k, 1)
        self.needs = [name for part in parts for name in part.needs]

    def read(self, table: Table) -> tuple[Cells, ...]:
        return tuple(part.read(table) for part in self.parts)

    def survey(self, cells: tuple[Cells, ...]) -> Survey:
        parts = tuple(part.survey(own) for part, own in zip(self.parts, cells, strict=True))
        return Survey(np.zeros(1, np.int64), parts=parts)  # a blank is a value like any other

    def _fit(self, sample: tuple[Cells, ...], survey: Survey) -> None:
        self.numbers: list[tuple[int, _Axes]] = []
        self.others: list[tuple[int, _Axes]] = []
        for p, (part, cells, own) in enumerate(zip(self.parts, sample, survey.parts, strict=True)):
            part.fit(cells, own)
            encoded, distance = part.encode(cells), part.distances[0]
            on_a_line = distance.geometry == Geometry.LINE
            (self.numbers if on_a_line else self.others).append((p, _axes_of(distance, encoded)))
            if distance.has_unknown:
                self.others.append((p, _is_blank))
        self._fit_distance(sample, encoded.place.shape[1])

    def _fit_distance(self, sample: tuple[Cells, ...], size: int) -> None:
        # In slices, since a large sample of wide points would be far larger than its cells.
        slices = np.array_split(np.arange(size), size // (4 * REFERENCE) + 1)
        axes, lines, sums, squares = len(self.numbers), [], 0.0, 0.0
        for rows in slices:
            points = self.points(take(sample, rows))
            lines.append(points[:, :axes])
            sums += points.sum(axis=0, dtype=float)
            squares += float(np.einsum("ij,ij->i", points, points).sum(dtype=float))
        self.centre = np.asarray(sums) / max(size, 1)
        self.variance = max(squares / max(size, 1) - float(self.centre @ self.centre), 0.0)
        self.lines = [_MeanGap(values) for values in np.concatenate(lines).T]
        self.reference = self.points(take(sample, scattered(size, REFERENCE)))
        gaps = sum(line.overall for line in self.lines)
        by_square = _BY_SQUARE / (2 * self.variance) if self.variance > 1e-12 else 0.0
        by_gap = _BY_GAP * axes / len(self.parts) / gaps if gaps else 0.0
        self.distances[0].mix = by_square, by_gap, axes
        self.distances[0].reach = self._reach()
        self._known = self.reference, self._mean_bell(self.reference)
        bell = float(self._known[1].sum()) / max(len(self.reference), 1)
        self.mean_distance = bell + by_square * 2 * self.variance + by_gap * gaps

    def _reach(self) -> float:
        """The bell is about exp(-2d²/r²), for r the usual distance to the (n/k)-th neighbour."""
        count = len(self.reference)
        if count < 2:
            return 1.0
        squares = next(self._squares(self.reference[scattered(count, _TILE)]))
        rank = min(max(count // self.k, 1), count - 1)
        usual = float(np.median(np.partition(squares, rank, axis=1)[:, rank]))
        return 4 * max(usual, 1e-4 * self.variance, 1e-12)

    def points(self, cells: tuple[Cells, ...]) -> Array:
        """A row's point. The numbers come first."""
        encoded = [part.encode(own) for part, own in zip(self.parts, cells, strict=True)]
        axes = [of(encoded[p]) * self.weights[p] ** 0.5 for p, of in self.numbers + self.others]
        return np.concatenate(axes, axis=1, dtype=np.float32)

    def _encode(self, cells: tuple[Cells, ...]) -> Encoded:
        points, (by_square, by_gap, _) = self.points(cells), self.distances[0].mix
        reference, bell = self._known
        mean = bell.copy() if np.array_equal(points, reference) else self._mean_bell(points)
        offsets = points - self.centre.astype(np.float32)
        mean += by_square * (np.einsum("ij,ij->i", offsets, offsets) + self.variance)
        for line, values in zip(self.lines, points.T, strict=False):
            mean += by_gap * line.at(values)
        return Encoded(np.ones((1, len(mean))), mean[None], points)

    def _mean_bell(self, points: Array) -> Floats:
        out = np.zeros(len(points))
        for start, squares in zip(range(0, len(out), _TILE), self._squares(points), strict=True):
            _mean_bell(squares, self.distances[0].reach, out[start:])
        return out

    def _squares(self, points: Array) -> Iterator[Array]:
        """Squared distances to the reference, a tile of rows at a time, each from one product."""
        a, b = (np.float32(one - self.centre) for one in (points, self.reference))
        own, theirs = (np.einsum("ij,ij->i", one, one) for one in (a, b))
        left = np.column_stack([-2 * a, own, np.ones_like(own)])
        right = np.column_stack([b, np.ones_like(theirs), theirs]).T
        return (left[start : start + _TILE] @ right for start in range(0, len(left), _TILE))


@kernel(fastmath={"reassoc", *FUSED["fastmath"]})
def _mean_bell(squares: Array, reach: float, out: Floats) -> None:
    stretch = 1 / reach
    for i in range(len(squares)):
        total = 0.0
        for square in squares[i]:
            total += saturated(square * stretch, True)
        out[i] = total / squares.shape[1]


class _MeanGap:
    """The mean gap from any value to those of a sample."""

    def __init__(self, values: Array) -> None:
        self.values = np.sort(values)
        self.sums = np.append(0.0, self.values.cumsum(dtype=float))
        self.size = max(len(values), 1)
        ranks = np.arange(1 - len(values), len(values), 2)
        self.overall = 2 * float((ranks * self.values).sum()) / self.size**2

    def at(self, values: Array) -> Floats:
        below = self.values.searchsorted(values)
        excess = (2 * below - len(self.values)) * values + self.sums[-1] - 2 * self.sums[below]
        return np.asarray(excess / self.size)


_Axes = Callable[[Encoded], Array]


def _axes_of(distance: Distance, sample: Encoded) -> _Axes:
    """A column's coordinates, with a variance of about 1 in all. A blank lies at the origin."""
    if distance.geometry in (Geometry.EQUAL, Geometry.SPARSE):
        keys, counts = np.unique(_as_sparse(sample).keys.values, return_counts=True)
        # No set can stand for a value that one row alone has, such as a name.
        keys = keys[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)]]
        return _Indicators(keys)
    return _Standardised(distance.geometry, sample)


class _Indicators:
    """An axis for each value, commonest first."""

    def __init__(self, keys: Floats) -> None:
        self.keys, self.width = keys, min(len(keys), _MOST_AXES)

    def __call__(self, encoded: Encoded) -> Array:
        keys, weights = _as_sparse(encoded)
        ranks = look_up(keys.values, self.keys, np.arange(len(self.keys), dtype=float), -1.0)
        rows, kept = keys.owners(), ranks >= 0
        lengths = np.sqrt(np.bincount(rows, weights.values**2, len(keys)))
        turn, axis = np.divmod(ranks[kept].astype(int), max(self.width, 1))
        values = (weights.values / lengths[rows])[kept] * (-1) ** turn
        cells = np.bincount(rows[kept] * self.width + axis, values, len(keys) * self.width)
        return cells.reshape(len(keys), self.width)


def _as_sparse(encoded: Encoded) -> Sparse:
    if isinstance(encoded.vectors, Sparse):
        return encoded.vectors
    known = ~np.isnan(encoded.place[0])
    keys = Ragged.of(known, encoded.place[0][known])
    return Sparse(keys, Ragged(keys.offsets, np.ones(len(keys.values))))


class _Standardised:
    """A number, a point on a circle or a vector's direction, centred and scaled."""

    def __init__(self, geometry: Geometry, sample: Encoded) -> None:
        self.geometry = geometry
        known = np.flatnonzero(~np.isnan(sample.place[0]))
        values = self._values(sample.take(known[scattered(len(known), 4 * REFERENCE)]))
        self.size = float(abs(values).max(initial=0)) or 1.0  # so that squares cannot overflow
        values = values / self.size
        self.centre = values.sum(axis=0) / max(len(values), 1)
        self.spread = float(((values - self.centre) ** 2).sum() / max(len(values), 1)) ** 0.5

    def _values(self, encoded: Encoded) -> Array:
        place = encoded.place.T
        if self.geometry == Geometry.CIRCLE:
            return np.hstack([np.cos(2 * np.pi * place), np.sin(2 * np.pi * place)])
        if isinstance(encoded.vectors, np.ndarray):
            return np.asarray(encoded.vectors * place.astype(np.float32))
        return place

    def __call__(self, encoded: Encoded) -> Array:
        spread = self.spread if self.spread > 1e-12 else 1.0
        values: Array = (self._values(encoded) / self.size - self.centre) / spread
        values[np.isnan(encoded.place[0])] = 0
        return values.clip(-1e6, 1e6)


def _is_blank(encoded: Encoded) -> Array:
    return np.isnan(encoded.place.T) * 1.0
