"""Several columns of any kind as one point a row, for comparing a set with its pool.

The distance between two points has three parts, and a set whose distances to the pool are like the
pool's own matches it in three ways:

- a bell curve, as wide as the stretch of the pool that a pick there would stand for: it has a pick
  near every cluster;
- the squared gap: it has the pool's means, and its share of each category and tag;
- the gap in each number: it has each number's whole distribution.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.categories import look_up
from ddpref.columns.compiled import Array, Floats, kernel, scattered
from ddpref.columns.distances import Distance, Encoded, Geometry, Mix, saturated
from ddpref.columns.rows import Cells, take
from ddpref.tables import Table

REFERENCE = 4096  # rows that stand for the pool under the bell curve
_MOST_AXES = 256  # for one column's values; rarer ones share them
_FEW_VALUES = 8
_TILE = 256  # rows compared with the reference at once
# What the other two parts weigh, each at its mean, beside a bell curve that rises to 1.
_BY_SQUARE, _BY_GAP = (0.3, 3.0), 0.1
_BY_SQUARE_IF_DEALT = 30.0
_NEIGHBOURS = 10
_REACH = 3.0  # in mean squared distances to the neighbours: where the bell curve ends
_FINEST = 1e-3  # a smaller squared distance is lost in rounding


class Points(Block):
    """A row's vector is its point, then its bell's narrowness. Its place is its mean distance."""

    needs_large_sample = True

    def __init__(
        self, field: Field, parts: list[Block], weights: list[float], k: int, dealt: bool
    ) -> None:
        """`parts` have one field each, with exact places. `k` is the size of the set."""
        super().__init__([field], [Distance(Geometry.POINTS)])
        self.parts, self.weights, self.k = parts, weights, max(k, 1)
        self.dealt = dealt
        self.needs = [name for part in parts for name in part.needs]

    def read(self, table: Table) -> tuple[Cells, ...]:
        return tuple(part.read(table) for part in self.parts)

    def survey(self, cells: tuple[Cells, ...]) -> Survey:
        parts = tuple(part.survey(own) for part, own in zip(self.parts, cells, strict=True))
        return Survey(np.zeros(1, np.int64), parts=parts)  # a blank is a value like any other

    def _fit(self, sample: tuple[Cells, ...], survey: Survey) -> None:
        # Each part's axes. Numbers come first, and vectors last: their means say little.
        numbers, labels, vectors = (list[tuple[int, _Axes]]() for _ in range(3))
        for p, (part, cells, own) in enumerate(zip(self.parts, sample, survey.parts, strict=True)):
            part.fit(cells, own)
            encoded, distance = part.encode(cells), part.distances[0]
            size = encoded.place.shape[1]
            group = {Geometry.LINE: numbers, Geometry.DENSE: vectors}.get(distance.geometry, labels)
            group.append((p, _axes_of(distance, encoded)))
            if (
                group is numbers
                and 2 < len(np.unique(encoded.place[0, scattered(size, _TILE)])) <= _FEW_VALUES
            ):
                labels.append((p, _Indicators.of(encoded)))  # it may well be a code, such as a site
            if distance.has_unknown:
                labels.append((p, _is_blank))
        self.axes: list[tuple[int, _Axes]] = numbers + labels + vectors
        self.reference = self.points(take(sample, scattered(size, REFERENCE)))
        self.middle = self.reference.sum(axis=0) / np.float32(max(len(self.reference), 1))
        self.reference_narrowness = self._narrowness(self.reference)
        self.reference_bell = self._mean_bell(self.reference, self.reference_narrowness)
        self.mean_distance = float(self.reference_bell.sum()) / max(len(self.reference), 1)
        if numbers or labels:
            self._fit_mix(sample, size, numbers + labels, len(numbers))

    def _fit_mix(
        self, sample: tuple[Cells, ...], size: int, axes: list[tuple[int, _Axes]], numbers: int
    ) -> None:
        """These parts are quick to average over the whole of a large sample."""
        lines, sums, squares = [], 0.0, 0.0
        for rows in np.array_split(np.arange(size), size // (4 * REFERENCE) + 1):  # to save memory
            points = self._joined(take(sample, rows), axes)
            lines.append(points[:, :numbers])
            sums += points.sum(axis=0, dtype=float)
            squares += float(np.einsum("ij,ij->i", points, points).sum(dtype=float))
        self.centre = np.asarray(sums) / max(size, 1)
        self.variance = squares / max(size, 1) - float(self.centre @ self.centre)
        self.lines = [_MeanGap(values) for values in np.concatenate(lines).T]
        gaps = sum(line.overall for line in self.lines)
        # The larger its share of the pool, the surer a set is to cover the clusters anyway.
        weight = np.clip(8 * self.k / max(size, 1), *_BY_SQUARE)
        weight = _BY_SQUARE_IF_DEALT if self.dealt else weight
        squared = weight * len({p for p, _ in axes}) / len(self.parts) * (self.variance > 1e-9)
        gapped = _BY_GAP * numbers / len(self.parts) * (gaps > 0)
        by_square, by_gap = squared and squared / (2 * self.variance), gapped and gapped / gaps
        self.distances[0].mix = Mix(by_square, by_gap, len(self.centre), numbers)
        self.mean_distance += squared + gapped

    def points(self, cells: tuple[Cells, ...]) -> Array:
        return self._joined(cells, self.axes)

    def _joined(self, cells: tuple[Cells, ...], axes: list[tuple[int, _Axes]]) -> Array:
        encoded = {p: self.parts[p].encode(cells[p]) for p in {p for p, _ in axes}}
        own = [of(encoded[p]) * self.weights[p] ** 0.5 for p, of in axes]
        return np.concatenate(own, axis=1, dtype=np.float32)

    def _encode(self, cells: tuple[Cells, ...]) -> Encoded:
        points, mix = self.points(cells), self.distances[0].mix
        if np.array_equal(points, self.reference):  # as they are on a first search
            narrowness, mean = self.reference_narrowness, self.reference_bell.copy()
        else:
            mean = self._mean_bell(points, narrowness := self._narrowness(points))
        if mix.squared_axes:
            offsets = points[:, : mix.squared_axes] - self.centre
            mean += mix.by_square * (np.einsum("ij,ij->i", offsets, offsets) + self.variance)
            for line, values in zip(self.lines, points.T, strict=False):
                mean += mix.by_gap * line.at(values)
        return Encoded(np.ones((1, len(mean))), mean[None], np.column_stack([points, narrowness]))

    def _narrowness(self, points: Array) -> Array:
        """From the mean squared distance to the 2n/k nearest rows, as a sample shows them."""
        some = self.reference[scattered(len(self.reference), _NEIGHBOURS * self.k // 2 + 2)]
        count, out = min(_NEIGHBOURS, len(some) - 1), np.ones(len(points), np.float32)
        for rows, squares in self._squares(points, some) if count > 0 else ():
            nearest = np.partition(squares, count, axis=1)[:, : count + 1]
            mean = (nearest.sum(axis=1) - nearest.min(axis=1)) / count  # the first may be itself
            out[rows] = (_REACH * np.maximum(mean, _FINEST)) ** -0.5
        return out

    def _mean_bell(self, points: Array, narrowness: Array) -> Floats:
        out = np.zeros(len(points))
        for rows, squares in self._squares(points, self.reference):
            _mean_bell(squares, narrowness[rows], self.reference_narrowness, out[rows])
        return out

    def _squares(self, points: Array, others: Array) -> Iterator[tuple[slice, Array]]:
        """Squared distances, for a tile of `points` at a time, each from one matrix product."""
        a, b = points - self.middle, others - self.middle
        own, theirs = (np.einsum("ij,ij->i", one, one) for one in (a, b))
        left = np.column_stack([-2 * a, own, np.ones_like(own)])
        right = np.column_stack([b, np.ones_like(theirs), theirs]).T
        tiles = (slice(start, start + _TILE) for start in range(0, len(left), _TILE))
        return ((rows, left[rows] @ right) for rows in tiles)


@kernel(fastmath={"reassoc", "contract"})
def _mean_bell(squares: Array, own: Array, theirs: Array, out: Floats) -> None:
    for i in range(len(squares)):
        total, row = 0.0, squares[i]
        for j in range(len(row)):
            total += saturated(abs(row[j]) * own[i] * theirs[j], True)
        out[i] = total / len(row)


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
        return _Indicators.of(sample)
    return _Standardised(distance.geometry, sample)


class _Indicators:
    """An axis for each value, commonest first."""

    def __init__(self, keys: Floats) -> None:
        self.keys, self.width = keys, min(len(keys), _MOST_AXES)

    @classmethod
    def of(cls, sample: Encoded) -> _Indicators:
        keys, counts = np.unique(sample.labels().keys.values, return_counts=True)
        # No set can stand for a value that one row alone has, such as a name.
        return cls(keys[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)]])

    def __call__(self, encoded: Encoded) -> Array:
        keys, weights = encoded.labels()
        ranks = look_up(keys.values, self.keys, np.arange(len(self.keys), dtype=float), -1.0)
        rows, kept = keys.owners(), ranks >= 0
        lengths = np.sqrt(np.bincount(rows, weights.values**2, len(keys)))
        turn, axis = np.divmod(ranks[kept].astype(int), max(self.width, 1))
        values = (weights.values / lengths[rows])[kept] * (-1) ** turn
        cells = np.bincount(rows[kept] * self.width + axis, values, len(keys) * self.width)
        return cells.reshape(len(keys), self.width)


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
