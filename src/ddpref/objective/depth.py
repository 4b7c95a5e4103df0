"""Depth: how good the items are, each by itself (equations 1, 7 and 8)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Floats
from ddpref.objective.rules import Budget
from ddpref.objective.term import Context, ItemTerm, Term

_UNSPENT = 0.75  # times the typical quality


@dataclass(eq=False)
class Depth(Term):
    """The mean over the set of one feature's quality q(x), which is equation 1.

    The weighted mean of an item's qualities is equation 7, and that of these terms equation 8.
    """

    kind = "depth"
    by_quality = True

    @classmethod
    def of(cls, context: Context) -> Iterator[Self]:
        for name, field in context.features.items():
            yield cls(name, field.feature.weight, field)

    def weight_at(self, alphas: Mapping[str, float]) -> float:
        return self.weight * (1 - alphas[self.name])


@dataclass(eq=False)
class DepthBySpending(ItemTerm):
    """Depth where a budget decides the size: an item counts by its share of the budget.

    Otherwise one long, poor track could stand in for six. What is left unspent counts as somewhat
    worse than a typical row, so of equally good sets the fuller wins, but a poor row is no filler.
    """

    kind = "depth"

    budget: Budget
    typical: float  # the pool's mean quality
    least_share: float  # what a cheaper item lacks in quality counts this much, or scraps would pad

    weight_at = Depth.weight_at

    def each_item(self, rows: Rows, quality: Floats, place: Floats, k: int) -> Floats:
        unspent, shares = _UNSPENT * self.typical, self.budget.shares(rows)
        lacking = (self.least_share - shares).clip(0) * (1 - quality)
        return np.asarray(unspent + k * (shares * (quality - unspent) - lacking))
