"""Cyclic values (hour, month, musical key): numbers or levels around a circle."""

import numpy as np

from ddpref.columns.block import Field, Survey
from ddpref.columns.curves import Knots, Units, curve
from ddpref.columns.distances import Encoded, Geometry
from ddpref.columns.numbers import Numbers, units_of
from ddpref.columns.ordered import Ordered
from ddpref.columns.rows import Slabs
from ddpref.language import Kind
from ddpref.tables import Table


class Cyclic(Ordered):
    geometry = Geometry.CIRCLE

    def __init__(self, field: Field, spelled_as: Kind) -> None:
        super().__init__(field)
        self.spelled_as = spelled_as  # times of day are durations
        self.period = field.feature.period or float(len(self.levels))
        self.distances[0].reach = 1 / self.period if field.exact else 0.5
        self.origin = 0.0

    def read(self, table: Table) -> Slabs:
        if self.levels:
            return super().read(table)
        return Slabs([self.fields[0].numbers(table, self.spelled_as).astype(float)[:, None]])

    def units(self, field: Field) -> Units:
        return super().units(field) if self.levels else units_of(self.spelled_as)

    def _fit(self, sample: Slabs, survey: Survey) -> None:
        if isinstance(self.fields[0].feature.quality, str):
            raise self.fields[0].refuse_quality("between, near or points, as a cycle has no top")
        Numbers._fit(self, sample, survey)

    def _curve(self, field: Field, low: float, high: float) -> Knots:
        if self.levels and field.shape.values is not None:
            return super()._curve(field, low, high)
        xs, ys = curve(field, self.units(field), low, high, self.period)
        self.origin = (xs[0] + xs[-1] - self.period) / 2  # cut the circle opposite the curve
        return xs, ys

    def _encode(self, cells: Slabs) -> Encoded:
        values = cells.joined()
        values = np.where(np.isfinite(values), values, np.nan)
        turns = np.floor((values - self.origin) / self.period)
        quality = self.curves.at(values - turns * self.period)
        return Encoded(quality, (values % self.period / self.period).T.copy())
