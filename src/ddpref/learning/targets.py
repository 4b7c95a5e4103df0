"""Each feature's diversity as a linear model.

A non-negative mix of squared errors about a few targets is one squared error about their mean. So
the fit stays convex, and the wanted diversity stays between the outermost targets.
"""

from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats
from ddpref.language import Feature
from ddpref.learning.measuring import Gauge, avoids_copies
from ddpref.learning.rounds import Rounds

USUAL_SPREAD = 0.08  # of a feature's diversity from set to set, until the sets show their own
REACH = 2.0  # how many such spreads the wanted diversity may lie from the examples' mean
LEAST_UNIT = 0.01


class Targets(NamedTuple):
    name: str
    feature: Feature  # its measure and scale
    columns: Array  # [round, member, row, target]
    targets: Floats
    units: Floats  # what each column was divided by

    @property
    def groups(self) -> list[tuple[str, int]]:
        return [("diversity", len(self.targets))]

    def write(self, theta: Floats) -> tuple[float, float]:
        """The stake, and the wanted diversity."""
        stakes = theta / self.units
        return float(stakes.sum()), float(stakes @ self.targets / stakes.sum())


class Measured:
    """The diversities of the examples, and of every swap in them, by one measure."""

    def __init__(
        self, rounds: Rounds, features: dict[str, Feature], positions: dict[str, Floats]
    ) -> None:
        """`positions` has the features that take their scale from each pool."""
        self.rounds, table = rounds, rounds.examples.table
        self.features = features | {name: features[name].replace(scale=None) for name in positions}
        placed = {n: self.features[n].replace(kind="number", range=(0, 1)) for n in positions}
        gauge = Gauge(table.with_columns(positions) if positions else table, features | placed)
        self.names, self.known = gauge.names, gauge.known
        self.swapped = rounds.diversities(gauge)
        numbers, self.set_of = np.unique([r.example for r in rounds.each], return_inverse=True)
        self.observed = np.array([gauge.diversity(rounds.examples.sets[n].chosen) for n in numbers])
        chosen = rounds.examples.chosen()
        self.mixed = gauge.diversity(np.unique(chosen))  # what the likings alone would bring

    def misses_likeness(self, wide: "Measured") -> bool:
        """Skew would take sets that are each close-knit for evenly spaced ones, however wide."""
        evenness, width = (np.ma.masked_invalid(m.observed).mean(axis=0) for m in (self, wide))
        skewed = np.array([self.features[name].measure == "skew" for name in self.names])
        return bool((skewed & (evenness > 0.6) & (width < wide.mixed / 2)).filled(False).any())

    def targets(self, *, free: bool = False) -> list[Targets]:
        """`free` lets a wanted diversity lie anywhere, and not only among the examples' own."""
        found = (self._targets(f, free) for f in range(len(self.names)))
        return [one for one in found if one is not None]

    def _targets(self, f: int, free: bool) -> Targets | None:
        observed = self.observed[:, f]
        known = ~np.isnan(observed)
        if not (count := known.sum()):
            return None
        mean = observed[known].mean()
        away = np.where(known, observed - mean, 0)
        reach = REACH * np.sqrt((away @ away + 2 * USUAL_SPREAD**2) / (count + 1))
        offsets = np.array([-reach, 0, reach, *([-1, 1] if free else [])])
        if count == 1:  # one set cannot tell a wish for likeness from a liking for its values
            offsets = np.array([2 * reach])
        name = self.names[f]
        if avoids_copies(self.features[name]):
            offsets = np.array([1.0])
        # A set would match a target that it had helped to place, so each meets the others' mean.
        of_others = (mean - away / max(count - 1, 1))[self.set_of]
        match = self._match(f, (of_others + offsets[:, None]).clip(0, 1))
        units = np.sqrt(np.einsum("trmn,trmn->t", match, match) / self.rounds.open.sum())
        if not units.max() > 1e-6:
            return None
        units = units.clip(LEAST_UNIT)
        columns = np.moveaxis(match, 0, -1) / units.astype(np.float32)
        return Targets(name, self.features[name], columns, (mean + offsets).clip(0, 1), units)

    def _match(self, f: int, targets: Floats) -> Array:
        """[target, round, member, row]: k times the change that a swap makes to the match."""
        rounds, (low, high) = self.rounds, self.swapped[:, f]
        wanted = targets.astype(np.float32)[:, :, None, None]
        match = -(np.maximum(wanted - low, high - wanted) ** 2)
        if not self.known[f].all():
            match = (1 + match) * rounds.known_share(self.known[f])
        match -= np.diagonal(match, axis1=2, axis2=3)[..., None].copy()
        sizes = np.array([len(one.members) for one in rounds.each], np.float32)
        return match * (rounds.open * sizes[:, None, None])  # type: ignore[no-any-return]
