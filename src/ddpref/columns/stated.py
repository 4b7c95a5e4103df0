"""Values that a preference states, in the numbers of their column.

A bare number is in the unit that the column is written in: 90 is 90 minutes among cells such as
"168 min", and 10 is 10% among "25%". Only what a learner wrote keeps the unit that it had.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Floats
from ddpref.errors import InputError
from ddpref.language import Feature, Kind, Shape
from ddpref.tables import Table

_ALIKE = 4  # the factor within which two pools' typical values count as being in one unit


class Stated:
    """Reads values for one column. `own` is the preference's feature of that name, if any."""

    def __init__(self, name: str, kind: Kind, table: Table, own: Feature | None) -> None:
        self.name, self.table = name, table
        measured = kind in ("number", "duration", "cyclic")
        self.unit = table.unit(name) if measured else tables.NO_UNIT
        self.clocked = measured and table.kind(name) == "duration"
        self.timed = self.clocked or kind == "duration"
        self.written = self.unit.seconds if self.timed else self.unit.size
        self.idle = self.unit == tables.NO_UNIT and not self.clocked
        self.learned = [] if self.idle or own is None else _learned(own)

    def feature(self, feature: Feature, key: str) -> Feature:
        if self.idle or feature.levels:
            return feature
        shape = feature.quality if isinstance(feature.quality, Shape) else Shape()
        knots = [x for x, _ in (*(shape.points or ()), *(feature.scale or ()))]
        values = [*knots, shape.near, *(shape.between or ()), *(feature.range or ())]
        if self.learned:
            size = self.written if self._is_typical(self.learned, self.written) else 1.0
        else:
            size = self.size([*values, shape.within], key, gap=not _bare(values))

        def one(value: Any) -> Any:
            return self.value(value, size, key)

        def each(values: Sequence[Any] | None) -> Any:
            return values and tuple(map(one, values))

        def pairs(points: Sequence[tuple[Any, float]] | None) -> Any:
            return points and tuple((one(x), y) for x, y in points)

        shape = shape.replace(
            between=each(shape.between),
            near=one(shape.near),
            within=one(shape.within),
            points=pairs(shape.points),
        )
        return feature.replace(
            quality=shape if isinstance(feature.quality, Shape) else feature.quality,
            range=each(feature.range),
            scale=pairs(feature.scale),
            period=self.value(feature.period, self.written, key),
        )

    def values(self, values: Sequence[Any], key: str) -> list[Any]:
        size = self.size(values, key)
        return [self.value(value, size, key) for value in values]

    def size_of_total(self, ends: Sequence[Any], key: str) -> float:
        """A learned budget is a window, and as written it would not hold one typical item."""
        if (
            self.learned
            and len(bare := _bare(ends)) == 2
            and max(bare) * self.written < self._typical()
        ):
            return 1.0
        return self.size(ends, key, least=1)

    def size(
        self, values: Sequence[Any], key: str, *, gap: bool = False, least: float = 1 / 8
    ) -> float:
        """What a bare 1 among `values` is worth. Under `least` typical cells, it is no second."""
        if self.idle or not (bare := _bare(values)):
            return self.written
        top, cells = max(bare), self._cells
        if self.clocked and not self.unit.word:
            if not gap and top < least * self._typical():
                raise self._doubt(top, key, "min", "h", "s")
        elif self.unit.word == "%":
            # Fractions, as a column of 0.25 would have them, unless as percentages they fit too.
            if top <= 1 and min(bare) < 1 and min(bare) <= cells().max(initial=0):
                if top / 100 >= cells().min():
                    raise self._doubt(min(bare), key, "%")
                return 1.0
        elif self.unit.short and top > self._typical() / math.sqrt(self.written):
            return 1.0  # 20000000 among cells such as $12.1M
        return self.written

    def value(self, value: Any, size: float, key: str) -> Any:
        if self.idle:
            return value
        if (number := _number(value)) is None:
            if isinstance(value, str) and not self.timed:
                return float(tables.numbers_of([value], "number", key, unit=self.unit)[0])
            return value
        if size < 1:
            return number / 100  # as a cell is read, to the last bit
        return float(f"{number * size:.15g}") if self.unit.short else number * size

    def _cells(self) -> Floats:
        """The sizes of a sample's cells, without zeros and blanks."""

        def sizes() -> Floats:
            found = abs(self.table.sample().numbers(self.name))
            return np.asarray(found[np.isfinite(found) & (found > 0)])

        return self.table.cached(("sizes", self.name), sizes)

    def _typical(self) -> float:
        return float(np.median(self._cells())) if len(self._cells()) else 0.0

    def _is_typical(self, numbers: list[float], size: float) -> bool:
        typical = self._typical()
        return typical / _ALIKE < float(np.median(numbers)) * size < typical * _ALIKE

    def _doubt(self, number: float, key: str, *words: str) -> InputError:
        cell = self.table.sample().labels(self.name).drop_nulls()[0]
        ways = [f'"{number:g} {word}"' for word in words]
        if words == ("%",):
            ways = [f'"{number:g} percent"', f'"{number * 100:g} percent"']
        return InputError(
            f"{key} holds {number:g} with no unit, and column {self.name!r}, with cells such as "
            f"{cell!r}, does not settle it. Write {' or '.join(ways)}."
        )


def _learned(feature: Feature) -> list[float]:
    """The bare values from the pool that a feature was learned on: its scale, or else its curve."""
    curve = feature.quality.points if isinstance(feature.quality, Shape) else None
    knots = feature.scale or (curve if feature.kind and feature.measure == "skew" else None)
    return _bare([x for x, _ in knots or ()])


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if re.fullmatch(r"\s*[-+]?\d*\.?\d+\s*", value) else None
    return float(value) if isinstance(value, int | float) else None


def _bare(values: Sequence[Any]) -> list[float]:
    """The sizes of the numbers that have no unit. Zero and infinity need none."""
    return [abs(number) for number in map(_number, values) if number and math.isfinite(number)]
