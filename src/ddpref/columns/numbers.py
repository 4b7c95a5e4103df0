"""Numbers, durations and dates: quality is a curve, and distance is the gap on a scale.

One block holds them all, so that an array's columns go to each kernel in a single call.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.columns import scale
from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.compiled import Array, Floats, Ints, frozen
from ddpref.columns.curves import Knots, Units, curve
from ddpref.columns.distances import Distance, Encoded, Geometry, response_on_a_line
from ddpref.columns.rows import Slabs
from ddpref.errors import InputError
from ddpref.language import Kind
from ddpref.tables import Table

_BEYOND = 1e6  # how many of its own lengths a stored scale extends past each end


class Numbers(Block):
    geometry = Geometry.LINE

    def __init__(self, fields: list[Field]) -> None:
        distances = [Distance(self.geometry, response_on_a_line(f.feature.measure)) for f in fields]
        super().__init__(fields, distances)

    def read(self, table: Table) -> Slabs:
        matrix = table.matrix(self.needs)
        if matrix is not None and all(field.kind == "number" for field in self.fields):
            return Slabs([matrix])
        fields = (field.numbers(table) for field in self.fields)
        return Slabs([np.ascontiguousarray(values)[:, None] for values in fields])

    def units(self, field: Field) -> Units:
        return units_of(field.kind)

    def survey(self, cells: Slabs) -> Survey:
        found = []
        for slab in cells.matrices:
            low = np.full((scale.TILE, slab.shape[1]), np.inf, slab.dtype)
            high, unknown = -low, np.zeros(low.shape, np.int32)
            scale.bounds(_flat(slab), low.ravel(), high.ravel(), unknown.ravel())
            found.append((unknown.sum(axis=0), low.min(axis=0), high.max(axis=0)))
        counts, lows, highs = map(np.concatenate, zip(*found, strict=True))
        return Survey(counts, lows.astype(float), highs.astype(float))

    def _fit(self, sample: Slabs, survey: Survey) -> None:
        assert survey.low is not None and survey.high is not None
        self.low, self.high = survey.low, survey.high
        ordered = sample.joined().T.copy()
        if survey.unknown.any():
            ordered[np.isinf(ordered)] = np.nan
        ordered.sort()
        # The pool's own scale also spaces the bins, whatever scale the preference states.
        self.pool_scales = _Lines(np.empty((len(ordered), 2, scale.KNOTS + 2)))
        scale.fit_scales(ordered, survey.low, survey.high, *self.pool_scales.arrays)
        self.scales = self.pool_scales.copy()
        self.curves = _Lines(np.empty_like(self.scales.knots))
        self._bins: Bins | None = None
        self.follow: list[int] = []  # the features whose quality is their position, or 1 minus it
        self.own_units: list[int] = []
        ends = zip(self.fields, survey.low.tolist(), survey.high.tolist(), strict=True)
        for f, (field, low, high) in enumerate(ends):
            feature = field.feature
            if feature.range or feature.scale:
                self.scales.set(f, self._stated_scale(field))
            elif field.linear and low < high:
                self.scales.set(f, ([low, high], [0.0, 1.0]))
            if field.exact or feature.measure == "skew":
                self.own_units.append(f)
            if isinstance(feature.quality, str):
                self.follow.append(f)
                self.curves.set(f, ([0.0], [0.0]))
            else:
                self.curves.set(f, self._curve(field, low, high))

    def _curve(self, field: Field, low: float, high: float) -> Knots:
        return curve(field, self.units(field), low, high)

    def _stated_scale(self, field: Field) -> Knots:
        feature = field.feature
        key = f"{field.key}.{'range' if feature.range else 'scale'}"
        values = feature.range or [value for value, _ in feature.scale or ()]
        xs = self.units(field)(values, key)
        if xs != sorted(xs):
            raise InputError(f"{key} must run from low to high.")
        if feature.range:
            return xs, [0.0, 1.0]
        ys = [position for _, position in feature.scale or ()]
        far = _BEYOND * (xs[-1] - xs[0] or 1.0)  # so that next month's dates still differ
        return [xs[0] - far, *xs, xs[-1] + far], [ys[0] - _BEYOND, *ys, ys[-1] + _BEYOND]

    def _encode(self, cells: Slabs) -> Encoded:
        values = cells.joined()
        place = self.scales.at(values)
        quality = np.empty_like(place) if len(self.follow) == len(place) else self.curves.at(values)
        for f in self.follow:
            feature = self.fields[f].feature
            position = place[f].clip(0, 1) if feature.scale else place[f]
            quality[f] = position if feature.quality == "high" else 1 - position
        for f in self.own_units:
            place[f] = np.where(np.isfinite(values[:, f]), values[:, f], np.nan)
        return Encoded(quality, place)

    def look_up_table(self, members: Encoded, bins: int) -> Bins | None:
        if not self.is_binned:
            return None
        if self._bins is None:
            self._bins = Bins(self, bins)
        return self._bins

    @property
    def is_binned(self) -> bool:
        """With few fields, the finest differences in each one matter."""
        return len(self.fields) > 2

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bins": None}  # a worker needs only the table made from them


class Bins:
    """Quantised values, for scoring every row with one table look-up a feature."""

    def __init__(self, block: Numbers, count: int) -> None:
        scales, curves = block.pool_scales, block.curves
        inverse = _Lines(scales.knots[:, ::-1].copy(), scales.sizes)
        positions = np.repeat([[0.2], [0.5], [0.8], [0], [1]], len(scales.sizes), axis=1)
        lower, middle, upper, low, high = inverse.at(positions).T
        # Odd factors keep whole numbers off the edges of the bins, where rounding would decide.
        self.stretch = 1.9871 / np.where(upper > lower, upper - lower, 1.0)
        self.centre = middle + 0.000713 / self.stretch
        self.block, self.count, self.ends = block, count, (low, high)
        values = self._values(0.0)
        # A bin that holds a knot of the quality stands for the best one, so no peak is missed.
        f, knot = np.nonzero(np.arange(curves.knots.shape[2]) < curves.sizes[:, None])
        x, y = curves.knots[f, :, knot].T
        order = np.argsort(y, kind="stable")[np.count_nonzero(y == 0) :]
        f, x = f[order], x[order].clip(low[f[order]], high[f[order]])
        t = np.nan_to_num((x - self.centre[f]) * self.stretch[f])
        values[((t / (1 + abs(t)) + 1) * count / 2).astype(int).clip(0, count - 1), f] = x
        self.encoded = self._encode(values)

    @cached_property
    def best_quality(self) -> Floats:
        """The most that any value in each bin has. Edges lie a little outside, for rounding."""
        edges = (self._encode(self._values(side)).quality for side in (-1.04, 1.04))
        return np.maximum(self.encoded.quality, np.maximum(*edges))

    def _values(self, offset: float) -> Floats:
        """[bin, field]: at each bin's middle, or at its edge for an offset of ±1."""
        squashed = (np.arange(1 - self.count, self.count, 2)[:, None] + offset) / self.count
        return np.asarray(self.centre + squashed / (1 - abs(squashed)).clip(1e-100) / self.stretch)

    def _encode(self, values: Floats) -> Encoded:
        blank = np.full(values.shape[1], np.nan)
        return self.block.encode(Slabs([np.vstack([values.clip(*self.ends), blank])]))

    def add(self, cells: Slabs, scores: Floats, out: Floats) -> None:
        first, table, coded = 0, np.asarray(scores, np.float32), bool(cells.codes)
        keeps, codes = self.block.keeps_codes, list(cells.codes)
        for s, slab in enumerate(cells.matrices):
            width = slab.shape[1]
            own = slice(first, first := first + width)
            slots = np.empty((2, max(1, 1024 // width), width), slab.dtype)
            slots[0], slots[1] = self.centre[own], self.stretch[own]
            if not coded:
                codes.append(np.empty(slab.size if keeps else slots[0].size, np.uint16))
            scale.add_binned(_flat(slab), slots.reshape(2, -1), table[own], codes[s], coded, out)
        if keeps:
            cells.codes[:] = codes


class _Lines:
    """A line through knots for each feature."""

    def __init__(self, knots: Floats, sizes: Ints | None = None) -> None:
        self.knots = knots
        self.sizes = np.empty(len(knots), np.int64) if sizes is None else sizes

    @property
    def arrays(self) -> tuple[Floats, Ints]:
        return self.knots, self.sizes

    def copy(self) -> _Lines:
        return _Lines(self.knots.copy(), self.sizes.copy())

    def set(self, f: int, knots: Knots) -> None:
        size = self.sizes[f] = len(knots[0])
        if size > self.knots.shape[2]:
            self.knots = np.pad(self.knots, [(0, 0), (0, 0), (0, size - self.knots.shape[2])])
        self.knots[f, :, :size] = knots

    def at(self, values: Floats) -> Floats:
        out = np.empty(values.shape[::-1])
        scale.interpolate(values, *self.arrays, np.empty(256, np.int64), out)
        return out


def units_of(kind: Kind) -> Units:
    def units(values: Sequence[Any], key: str, end: bool = False, gap: bool = False) -> list[float]:
        if kind == "number" and {int, float}.issuperset(map(type, values)):
            return list(map(float, values))
        if gap and kind == "date":  # a gap between dates is a count of days, or a duration
            days = [isinstance(value, int | float) for value in values]
            seconds = tables.numbers_of(values, "duration", key) * np.where(days, 86400, 1)
            return list(seconds.tolist())
        return list(tables.numbers_of(values, kind, key, end=end).tolist())

    return units


def fit_scale(values: Floats) -> tuple[Floats, Floats]:
    """The knots of the scale that a pool with these values gets: values, and their positions."""
    known = np.sort(values[np.isfinite(values)]).astype(float)[None]
    ends = np.array([[known.min(initial=np.inf)], [known.max(initial=-np.inf)]])
    lines = _Lines(np.empty((1, 2, scale.KNOTS + 2)))
    scale.fit_scales(known, ends[0], ends[1], *lines.arrays)
    xs, ys = lines.knots[0, :, : lines.sizes[0]]
    return xs, ys


def _flat(slab: Array) -> Array:
    return frozen(slab, slab.dtype).reshape(-1)
