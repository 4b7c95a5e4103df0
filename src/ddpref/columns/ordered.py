"""Ordered levels (small, medium, large): evenly spaced numbers with names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ddpref import tables
from ddpref.columns.block import Field, Survey
from ddpref.columns.categories import look_up
from ddpref.columns.curves import Knots, Units
from ddpref.columns.numbers import Numbers, units_of
from ddpref.columns.rows import Slabs
from ddpref.errors import InputError, listing, suggest
from ddpref.tables import Table


class Ordered(Numbers):
    def __init__(self, field: Field) -> None:
        super().__init__([field])
        self.levels = field.feature.levels or ()
        self.keys = tables.keys_of(self.levels)

    def read(self, table: Table) -> Slabs:
        (field,) = self.fields
        keys = table.keys(field.name)
        steps = look_up(keys, self.keys, np.arange(len(self.keys), dtype=float), np.nan)
        if (stray := np.flatnonzero(np.isnan(steps) & ~np.isnan(keys))).size:
            label = table.take(stray[:1]).labels(field.name)[0]
            raise InputError(
                f"Column {field.name!r} holds {label!r} in {table.place(stray[0])} of "
                f"{table.name}, which is not one of its levels ({listing(self.levels)}). Mend the "
                "cell, or add it to `levels`."
            )
        return Slabs([steps[:, None]])

    def units(self, field: Field) -> Units:
        def units(
            values: Sequence[Any], key: str, end: bool = False, gap: bool = False
        ) -> list[float]:
            if gap:
                return units_of("number")(values, key)
            steps = {level: float(step) for step, level in enumerate(self.keys.tolist())}
            found = tables.keys_of(values).tolist()
            for value, level in zip(values, found, strict=True):
                if level not in steps:
                    hint = suggest(value, map(str, self.levels))
                    raise InputError(f"{key} names {value!r}, which is not a level. {hint}")
            return [steps[level] for level in found]

        return units

    def _fit(self, sample: Slabs, survey: Survey) -> None:
        super()._fit(sample, survey)
        feature = self.fields[0].feature
        if len(self.levels) > 1 and not (feature.range or feature.scale):
            self.scales.set(0, ([0.0, len(self.levels) - 1.0], [0.0, 1.0]))

    def _curve(self, field: Field, low: float, high: float) -> Knots:
        values = field.shape.values
        if values is None:
            return super()._curve(field, low, high)
        steps = self.units(field)(list(values), f"{field.key}.quality.values")
        quality = dict(zip(steps, values.values(), strict=True))
        every = range(len(self.levels))
        return every, [quality.get(step, field.shape.otherwise or 0.0) for step in every]
