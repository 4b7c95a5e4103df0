"""Encoded rows, and the distance between two of them: the only code that measures one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import (
    FUSED,
    Array,
    Floats,
    Ints,
    Record,
    frozen,
    inner,
    kernel,
    record_type,
)
from ddpref.columns.rows import Ragged, concat, take
from ddpref.language import Measure


class Geometry(IntEnum):
    """How the gap between two items is found from their places."""

    LINE = 0
    CIRCLE = 1  # places are turns
    EQUAL = 2
    DENSE = 3  # one minus the cosine; the place is one over the vector's length
    SPARSE = 4
    LISTED = 5  # looked up in a `PairTable`; the place is the value's row there
    POINTS = 6  # see points.py


class Response(IntEnum):
    """How a gap becomes a distance. t is the gap over the reach."""

    CAPPED = 0  # t, at most 1
    GENTLE = 1  # 1 - (1 - t)³, which tells far from very far, as learning needs
    STEEP = 2  # 1 - (1 - t)⁸, which keeps picks from doubling up at the ends of a line
    RAW = 3  # the gap itself
    TOO_CLOSE = 4  # 1 if t < 1, otherwise 0


# Plain numbers compile faster than enum members.
LINE, CIRCLE, EQUAL, DENSE, SPARSE, LISTED, POINTS = map(int, Geometry)
CAPPED, GENTLE, STEEP, RAW, TOO_CLOSE = map(int, Response)
_ON_A_LINE = {"distance": Response.GENTLE, "breadth": Response.GENTLE, "skew": Response.RAW}


def response_on_a_line(measure: Measure) -> Response:
    return _ON_A_LINE.get(measure, Response.STEEP)


class Mix(NamedTuple):
    """For `POINTS`: what two sums over a point's first axes add to its bell curve."""

    by_square: float
    by_gap: float
    squared_axes: int
    gap_axes: int


NO_MIX = Mix(0.0, 0.0, 0, 0)


@dataclass(slots=True)
class Distance:
    """How one field compares two items."""

    geometry: Geometry
    response: Response = Response.CAPPED
    reach: float = 1.0
    levels: int = 0  # how many values a category has; 0 if that sets no limit
    has_unknown: bool = False
    mix: Mix = NO_MIX

    def record(self, place: int, factor: float = 1.0) -> tuple[float, ...]:
        """A `DISTANCE`, for the field that comes at `place` among the encoded ones."""
        return (factor, self.reach, *self.mix, self.geometry, self.response, place, 0, 0)


# `place` is a row of `Places.place`. Vectors are in columns `start:stop` of `Places.dense`, or have
# their offsets from `start` on.
DISTANCE = record_type(
    "factor reach by_square by_gap", "squared_axes gap_axes geometry response place start stop"
)


class Sparse(NamedTuple):
    """A sparse vector a row: sorted keys, and a weight for each."""

    keys: Ragged
    weights: Ragged


@dataclass(frozen=True)
class PairTable:
    """A number for some pairs of values, as a sparse matrix. It is the same for all rows."""

    matrix: Sparse

    def mean_row(self, places: Floats) -> Floats:
        keys, weights = take(self.matrix, places.astype(np.int64))
        sums = np.bincount(keys.values.astype(np.int64), weights.values, len(self.matrix.keys))
        return np.asarray(sums / len(places))


class Encoded(NamedTuple):
    """A block's fields (first axis) for some rows (second axis). An unknown place is NaN."""

    quality: Floats
    place: Floats
    vectors: Array | Sparse | PairTable | None = None

    def take(self, rows: Ints) -> Encoded:
        quality, place = self.quality.take(rows, axis=1), self.place.take(rows, axis=1)
        return Encoded(quality, place, take(self.vectors, rows))

    def labels(self) -> Sparse:
        """Each row's tags or words, or its category as its only tag."""
        if isinstance(self.vectors, Sparse):
            return self.vectors
        known = ~np.isnan(self.place[0])
        keys = Ragged.of(known, self.place[0][known])
        return Sparse(keys, Ragged(keys.offsets, np.ones(len(keys.values))))

    def followed_by(self, other: Encoded) -> Encoded:
        quality, place = (np.hstack(pair) for pair in zip(self[:2], other[:2], strict=True))
        return Encoded(quality, place, concat([self.vectors, other.vectors]))


class Places(NamedTuple):
    """The places and vectors of several blocks, side by side, as kernels take them."""

    place: Floats
    dense: Array
    offsets: Ints
    keys: Floats
    weights: Floats


def matrix_of(vectors: Array) -> Array:
    return frozen(vectors, np.float32)


def stacked(arrays: Sequence[Floats], size: int) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty((0, size)), *arrays])


_NO_VECTORS = matrix_of(np.empty((0, 0))), np.empty(0, np.int64), np.empty(0), np.empty(0)


def lay_out(distances: Array, encoded: Sequence[Encoded], size: int) -> Places:
    """The places of `size` rows. Notes in each of `distances` where its vectors are."""
    dense: list[Array] = []
    sparse: list[Sparse] = []
    first = 0
    for _, place, vectors in encoded:
        if vectors is not None and (own := distances["place"] == first).any():
            if isinstance(vectors, np.ndarray):
                distances["start"][own] = start = sum(matrix.shape[1] for matrix in dense)
                distances["stop"][own] = start + vectors.shape[1]
                dense.append(vectors)
            else:
                distances["start"][own] = sum(len(one.keys.offsets) for one in sparse)
                sparse.append(vectors.matrix if isinstance(vectors, PairTable) else vectors)
        first += len(place)
    matrix, offsets, keys, weights = _NO_VECTORS
    if dense:
        matrix = matrix_of(dense[0] if len(dense) == 1 else np.hstack(dense))
    if sparse:
        starts = np.cumsum([0, *(len(one.keys.values) for one in sparse)])
        offsets = np.concatenate([a.keys.offsets + b for a, b in zip(sparse, starts, strict=False)])
        keys = np.concatenate([one.keys.values for one in sparse])
        weights = np.concatenate([one.weights.values for one in sparse])
    place = np.require(stacked([one.place for one in encoded], size), requirements=["C", "W"])
    return Places(place, matrix, offsets, keys, weights)


def distances_from(distance: Distance, encoded: Encoded, rows: Ints) -> Floats:
    """[each of `rows`, every row] for a block's first field; 0 where a cell is unknown."""
    records, size = np.array([distance.record(0)], DISTANCE), encoded.place.shape[1]
    out = np.zeros((len(rows), size))
    _distances_from(lay_out(records, [encoded], size), records, frozen(rows, np.int64), out)
    return out


@kernel()
def _distances_from(places: Places, distances: Array, rows: Ints, out: Floats) -> None:
    for j in range(len(rows)):
        add_distances(places, distances[0], rows[j], 1.0, out[j])


@inner(**FUSED)
def add_distances(places: Places, d: Record, row: int, sign: float, out: Floats) -> None:
    """Add each other row's distance to `row`, times `sign` and the distance's factor, to `out`.

    A pair with an unknown cell has distance 0.
    """
    place, factor, own = places.place[d.place], sign * d.factor, out[row]
    x, n, stretch = place[row], len(place), 1 / d.reach
    if np.isnan(x):
        return
    if d.geometry == EQUAL:
        same, other = (factor, 0.0) if d.response == TOO_CLOSE else (0.0, factor)
        for i in range(n):
            out[i] += same if place[i] == x else other if place[i] == place[i] else 0.0
    elif d.response == RAW:
        for i in range(n):
            gap = abs(place[i] - x)
            out[i] += factor * gap if gap == gap else 0.0
    elif d.geometry == LINE and d.response != TOO_CLOSE:  # the commonest, so it has its own loop
        steep = d.response == STEEP
        for i in range(n):
            gap = abs(place[i] - x)
            out[i] += factor * saturated(gap if gap == gap else 0.0, steep)
    elif d.geometry <= CIRCLE:
        turn = 1.0 if d.geometry == CIRCLE else np.inf
        close, steep = d.response == TOO_CLOSE, d.response == STEEP
        for i in range(n):
            gap = abs(place[i] - x)
            t = (turn - gap if turn - gap < gap else gap) * stretch
            distance = (1.0 if t < 1.0 else 0.0) if close else saturated(t, steep)
            out[i] += factor * distance if gap == gap else 0.0
    else:
        for i in range(n):
            if place[i] == place[i]:
                out[i] += factor * _between_vectors(places, d, row, i, x, place[i])
    out[row] = own


@inner(inline="always")
def _between_vectors(places: Places, d: Record, a: int, b: int, x: float, y: float) -> float:
    """The distance between rows `a` and `b`, whose places are `x` and `y`."""
    if d.geometry == LISTED:
        at = d.start + int(x)
        return _listed(places.keys, places.weights, places.offsets[at], places.offsets[at + 1], y)
    if d.geometry == SPARSE:
        product = _sparse_dot(places.offsets, places.keys, places.weights, d.start + a, d.start + b)
    else:
        first, second = places.dense[a][d.start : d.stop], places.dense[b][d.start : d.stop]
        if d.geometry == POINTS:
            return _between_points(first, second, d)
        product = dot(first, second)
    t = max(1.0 - product * x * y, 0.0) / d.reach
    if d.response == TOO_CLOSE:
        return 1.0 if t < 1.0 else 0.0
    return saturated(t, False) if d.response == GENTLE else float(min(t, 1.0))


@inner(**FUSED)
def saturated(t: float, steep: bool) -> float:
    near = 1.0 - t
    near = near if near > 0.0 else 0.0
    squared = near * near
    fourth = squared * squared
    return 1.0 - (fourth * fourth if steep else squared * near)


@inner(fastmath={"reassoc", "contract"})
def dot(a: Array, b: Array) -> float:
    """Unlike BLAS, this rounds a row the same way wherever it lies in its matrix."""
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return np.float64(total)


@inner(fastmath={"reassoc", "contract"})
def _between_points(a: Array, b: Array, d: Record) -> float:
    """A point's last axis is how narrow its bell curve is."""
    narrow = a[len(a) - 1] * b[len(b) - 1]
    plain, rest, gaps = np.float32(0), np.float32(0), np.float32(0)
    for i in range(d.gap_axes):
        gaps += abs(a[i] - b[i])
    for i in range(d.squared_axes):
        plain += (a[i] - b[i]) * (a[i] - b[i])
    a, b = a[d.squared_axes : len(a) - 1], b[d.squared_axes : len(b) - 1]
    for i in range(len(a)):
        rest += (a[i] - b[i]) * (a[i] - b[i])
    return float(saturated((plain + rest) * narrow, True) + d.by_square * plain + d.by_gap * gaps)


@inner()
def _sparse_dot(offsets: Ints, keys: Floats, weights: Floats, a: int, b: int) -> float:
    i, j, total = offsets[a], offsets[b], 0.0
    while i < offsets[a + 1] and j < offsets[b + 1]:
        left, right = keys[i], keys[j]
        total += weights[i] * weights[j] if left == right else 0.0
        i += left <= right
        j += right <= left
    return total


@inner()
def _listed(keys: Floats, weights: Floats, first: int, end: int, key: float) -> float:
    """The weight of `key` among the sorted keys from `first` to `end`; 0 if it is absent."""
    while end - first > 1:
        middle = (first + end) >> 1
        first, end = (middle, end) if keys[middle] <= key else (first, middle)
    return float(weights[first]) if first < end and keys[first] == key else 0.0
