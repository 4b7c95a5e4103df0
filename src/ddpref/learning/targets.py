"""Each feature's diversity as a linear model.

A non-negative mix of squared errors about a few targets is one squared error about their mean. So
the fit stays convex, and the wanted diversity stays between the outermost targets.
"""

from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats
from ddpref.language import Feature
from ddpref.learning.measuring import Gauge
from ddpref.learning.rounds import Rounds

SPREAD0 = 0.08
Z = 1.0
NU0 = 2


class Targets(NamedTuple):
    name: str
    feature: Feature  # its measure and scale
    columns: Array  # [round, member, row, target]
    targets: Floats
    units: Floats  # what each column was divided by
    mean: float  # of the examples

    def write(self, theta: Floats) -> tuple[float, float]:
        """The stake, and the wanted diversity."""
        stakes = theta / self.units
        return float(stakes.sum()), float(stakes @ self.targets / stakes.sum())


class Measured:
    """The diversities of the examples, and of every swap in them, by one measure."""

    def __init__(self, rounds: Rounds, features: dict[str, Feature]) -> None:
        self.rounds, self.features = rounds, features
        gauge = Gauge(rounds.examples.table, features)
        self.names = gauge.names
        self.swapped = rounds.diversities(gauge)
        self.numbers = sorted({one.example for one in rounds.each})
        self.observed = np.array(
            [gauge.diversity(rounds.examples.sets[n].chosen) for n in self.numbers]
        )

    def targets(self, *, free: bool) -> list[Targets]:
        found = (self._targets(f, free) for f in range(len(self.names)))
        return [one for one in found if one is not None]

    def _targets(self, f: int, free: bool) -> Targets | None:
        rounds, observed = self.rounds, self.observed[:, f]
        known = ~np.isnan(observed)
        if (count := known.sum()) < 2:
            return None
        mean = observed[known].mean()
        away = np.where(known, observed - mean, 0)
        spread = np.sqrt((away @ away + NU0 * SPREAD0**2) / (count - 1 + NU0))
        offsets = np.array([-Z * spread, 0, Z * spread, *([-1, 1] if free else [])])
        # A set would match a target that it had helped to place, so each meets the others' mean.
        of_others = (mean - away / (count - 1))[
            np.searchsorted(self.numbers, [r.example for r in rounds.each])
        ]
        targets = (of_others[:, None] + offsets).clip(0, 1).astype(np.float32).T[:, :, None, None]
        low, high = self.swapped[:, f]
        sizes = np.array([len(one.members) for one in rounds.each], np.float32)[:, None, None]
        match = -(np.maximum(targets - low, high - targets) ** 2) * sizes
        match -= np.diagonal(match, axis1=2, axis2=3)[..., None].copy()
        match *= rounds.open
        units = np.sqrt(np.einsum("trmn,trmn->t", match, match) / rounds.open.sum())
        if not (useful := units > 1e-6).any():
            return None
        units = units.clip(FLOOR)
        columns = np.moveaxis(
            match[useful] / units[useful, None, None, None].astype(np.float32), 0, -1
        )
        name = self.names[f]
        return Targets(
            name,
            self.features[name],
            columns,
            (mean + offsets).clip(0, 1)[useful],
            units[useful],
            mean,
        )


FLOOR = 0.01
