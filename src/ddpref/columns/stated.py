"""Values that a preference states, in the numbers of their column.

A bare number is in its feature's `unit` or, failing that, in the unit that the column is written
in: 90 is 90 minutes among cells such as "168 min". A column with no unit is in the feature's.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ddpref import tables
from ddpref.errors import InputError
from ddpref.language import Feature, Kind, Shape
from ddpref.tables import Table, units

_SHORT_CLOCK = 150  # seconds. Few songs are shorter than 2:30, and few films longer.


class Stated:
    """Reads values for one column. `own` is the preference's feature of that name, if any."""

    def __init__(self, name: str, kind: Kind, table: Table, own: Feature | None) -> None:
        self.name, self.table, self.own = name, table, own or Feature()
        self.measured = measured = kind in ("number", "duration", "cyclic")
        self.unit = table.unit(name) if measured else tables.NO_UNIT
        self.clocked = measured and table.kind(name) == "duration"
        self.is_bare = not (self.clocked or self.unit.symbol)
        if measured and self.is_bare and self.own.unit:
            self.unit = units.named(self.own.unit)
        # Whether the column's numbers are seconds, and what a bare 1 is worth in them.
        self.timed = self.clocked or (kind == "duration" and not (self.is_bare and self.own.unit))
        self.written = self.unit.seconds if self.timed else self.unit.size
        self.idle = self.unit == tables.NO_UNIT and not self.clocked

    def feature(self, feature: Feature, key: str) -> Feature:
        if self.idle or feature.levels:
            return feature
        shape = feature.quality if isinstance(feature.quality, Shape) else Shape()
        knots = [x for x, _ in (*(shape.points or ()), *(feature.scale or ()))]
        values = [*knots, shape.near, *(shape.between or ()), *(feature.range or ())]
        if feature.unit:
            size = self._size_of(feature.unit, key)
        elif _learned(feature):  # a learner writes the column's own numbers
            size = self.written if self.timed else 1.0
        else:
            size = self.size([*values, shape.within], key, gap=not _bare(values))

        def one(value: Any) -> Any:
            return self.value(value, size, key, as_cells=not feature.unit)

        def each(values: Sequence[Any] | None) -> Any:
            return values and tuple(map(one, values))

        def pairs(points: Sequence[tuple[Any, float]] | None) -> Any:
            return points and tuple((one(x), y) for x, y in points)

        if self.is_bare or not feature.unit:  # so only one of the two names a unit
            self._check_overlap(
                [one(x) for x in _learned(feature) if feature.unit or _bare([x])], feature.unit, key
            )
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
            period=self.value(feature.period, size if feature.unit else self.written, key),
            kind="number" if feature.kind == "duration" and not self.timed else feature.kind,
            unit=feature.unit and ("s" if self.timed else self.unit.symbol),
        )

    def values(self, values: Sequence[Any], key: str) -> list[Any]:
        size = self.size(values, key)
        return [self.value(value, size, key) for value in values]

    def size_of_total(self, ends: Sequence[Any], key: str) -> float:
        """A budget that was learned with no unit is a window too low for one item as written."""
        is_window = _learned(self.own) and not self.own.unit and len(_bare(ends)) == 2
        if is_window and not self.idle and max(_bare(ends)) * self.written < self._typical():
            return 1.0
        return self.size(ends, key, least=1)

    def size(
        self, values: Sequence[Any], key: str, *, gap: bool = False, least: float = 1 / 8
    ) -> float:
        """What a bare 1 among `values` is worth. Under `least` typical cells, it is no second."""
        if self.measured or gap:
            self._check_percentages(values, key)
        if self.idle or not (bare := _bare(values)):
            return self.written
        top, cells = max(bare), self._cells
        if self.clocked and not self.unit.word:
            if not gap and top < least * self._typical():
                raise self._doubt(top, key, [f"{top:g} {word}" for word in ("min", "h", "s")])
        elif self.unit.word == "%":
            # Fractions, as a column of 0.25 would have them, unless as percentages they fit too.
            if top <= 1 and (low := min(bare)) < 1 and low <= cells().max(initial=0):
                if top / 100 >= cells().min():
                    raise self._doubt(low, key, [f"{low:g} percent", f"{low * 100:g} percent"])
                return 1.0
        elif self.unit.short and top > self._typical() / math.sqrt(self.written):
            return 1.0  # 20000000 among cells such as $12.1M
        return self.written

    def value(self, value: Any, size: float, key: str, *, as_cells: bool = True) -> Any:
        """With `as_cells`, 1:45 means what it would in the column."""
        if self.idle or value is None:
            return value
        if (number := _number(value)) is not None:
            if size == 0.01:
                return number / 100  # as a cell is read, to the last bit
            return number if size == 1 else float(f"{number * size:.15g}")
        is_clock = isinstance(value, str) and re.fullmatch(r"\d+:\d\d", value.strip())
        if is_clock and as_cells and self.unit.is_hourly:
            value = f"{value.strip()}:00"
        kind: Kind = "duration" if self.timed else "number"
        mark = self.table.schema(self.name).decimal or "."
        number = float(tables.numbers_of([value], kind, key, unit=self.unit, decimal=mark)[0])
        if not is_clock and self.unit.clock == "two parts" and not self.unit.word:
            self._check_clocks(value, number, key)
        return number

    def _size_of(self, unit: str, key: str) -> float:
        """What one of a feature's `unit` is worth in the column's numbers."""
        own = "s" if self.timed else self.unit.symbol or unit
        if (size := units.converted(1.0, unit, own)) is None:
            raise InputError(
                f"{key} is in {unit}, and column {self.name!r} of {self.table.name} is in "
                f"{self.unit.symbol or own}. Convert the column, or learn the preference again."
            )
        return size

    def _check_percentages(self, values: Sequence[Any], key: str) -> None:
        """A percentage suits a column of percentages, or of fractions with no unit."""
        stated = [one for one in values if isinstance(one, str) and one.rstrip().endswith("%")]
        if not stated or units.converted(1, "percent", self.unit.symbol or ""):
            return
        if not (self.measured and self.idle and self._typical() <= 1):
            raise InputError(
                f"{key} holds {stated[0]!r}, and column {self.name!r} does not hold percentages. "
                "Write the value as its cells are."
            )

    def _check_overlap(self, learned: list[float], unit: str | None, key: str) -> None:
        """Where a unit had to be assumed, values that are nothing like the column's disprove it."""
        cells, sizes = self._cells(), np.abs(learned)
        if len(cells) and sizes.any() and (sizes.max() < cells.min() or sizes.min() > cells.max()):
            remedy = f'name its unit in the header, as in "{self.name} ({unit})"'
            raise InputError(
                f"{key} was learned on values quite unlike those of column {self.name!r}, and only "
                f"one of the two has a unit. To have them converted, "
                f"{remedy if unit else f'state the `unit` of {key}'}."
            )

    def _check_clocks(self, value: object, seconds: float, key: str) -> None:
        """Refuse hours among cells such as 1:45, if they make more sense as hours and minutes."""
        typical, cells = self._typical(), self._cells()
        whole = cells.mean() * self.table.height if len(cells) else 0
        is_hours = typical and seconds >= max(3600, 30 * typical)
        if is_hours and (typical < _SHORT_CLOCK or seconds > 2 * whole):
            hours, minutes = (
                "{:.0f}:{:02.0f}".format(*divmod(seconds / size, 60)) for size in (60, 1)
            )
            raise InputError(
                f"{key} holds {value!r}, and in column {self.name!r}, {self._cell()} may be hours "
                "and minutes, or minutes and seconds. Write it as the cells are: "
                f'"{hours}" if they are hours, or "{minutes}" if minutes. Or end the header in '
                "(h:mm) or (m:ss)."
            )

    def _cells(self) -> NDArray[np.float64]:
        """The sizes of a sample's cells, without zeros and blanks."""

        def sizes() -> NDArray[np.float64]:
            found = abs(self.table.sample().numbers(self.name, kind))
            return np.asarray(found[np.isfinite(found) & (found > 0)])

        kind: Kind = "duration" if self.timed else "number"
        return self.table.cached(("sizes", self.name, kind), sizes)

    def _typical(self) -> float:
        return float(np.median(self._cells())) if len(self._cells()) else 0.0

    def _cell(self) -> str:
        return str(self.table.sample().labels(self.name).drop_nulls()[0])

    def _doubt(self, number: float, key: str, ways: list[str]) -> InputError:
        quoted = " or ".join(f'"{way}"' for way in ways)
        return InputError(
            f"{key} holds {number:g} with no unit, and column {self.name!r}, with cells such as "
            f"{self._cell()!r}, does not settle it. Write {quoted}."
        )


def _learned(feature: Feature) -> list[Any]:
    """The values of the pool that a feature was learned on: its scale, or else its curve."""
    curve = feature.quality.points if isinstance(feature.quality, Shape) else None
    knots = feature.scale or (curve if feature.kind and feature.measure == "skew" else None)
    return [x for x, _ in knots or ()]


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        return float(value) if re.fullmatch(r"\s*[-+]?\d*\.?\d+\s*", value) else None
    return float(value) if isinstance(value, int | float) else None


def _bare(values: Sequence[Any]) -> list[float]:
    """The sizes of the numbers that have no unit. Zero and infinity need none."""
    return [abs(number) for number in map(_number, values) if number and math.isfinite(number)]
