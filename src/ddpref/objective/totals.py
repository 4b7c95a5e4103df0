"""`maximize` and `minimize`: a column's total, in its own units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ddpref.columns import Field, Pool, Rows
from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import amount_of
from ddpref.columns.numbers import Numbers
from ddpref.language import Feature, weighted
from ddpref.objective.rules import Budget
from ddpref.objective.term import Context, ItemTerm, Term
from ddpref.tables import Table


@dataclass(eq=False)
class Total(Term):
    """At a fixed size, a total is a mean on a linear scale. A blank counts as the worst value."""

    kind = "total"
    by_quality = True

    field: Field

    @classmethod
    def of(cls, context: Context) -> Iterator[Self]:
        preference = context.preference
        for key, columns in (("maximize", preference.maximize), ("minimize", preference.minimize)):
            feature = Feature(quality="high" if key == "maximize" else "low")
            for name, weight in weighted(columns).items():
                amount = amount_of(name, preference, context.table, key)
                field = replace(amount, feature=feature, linear=True, if_unknown=0.0)
                yield cls(field.name, weight, field)

    def within(self, budget: Budget, pool: Pool) -> "TotalWithinBudget":
        """The same total, for sets of any size."""
        b, f = pool.encoder.owners[pool.encoder.place[self.field]]
        block = pool.encoder.blocks[b]
        assert isinstance(block, Numbers)
        ends = (block.low[f], block.high[f]) if block.low[f] <= block.high[f] else (0.0, 0.0)
        rising = self.field.feature.quality == "high"
        worst, best = ends if rising else (-ends[1], -ends[0])
        gains = worst + pool.encode(pool.sample)[b].quality[f] * (best - worst)
        # The most that the budget could buy, if items could be cut. The sample stands for the pool.
        stands_for = pool.size / len(gains)
        spent = np.maximum(budget.shares(pool.sample), 1e-300) * stands_for
        order = np.argsort(-abs(gains) / spent)
        most = np.interp(1, [0, *spent[order].cumsum()], [0, *abs(gains[order]).cumsum()])
        most = most * stands_for or 1.0
        return TotalWithinBudget(
            self.name, self.weight, self.field, float(not rising), worst / most, best / most
        )


@dataclass(eq=False)
class TotalWithinBudget(ItemTerm):
    """A total as a share of the most that a budget could buy, or 1 minus that to minimize it."""

    kind = "total"

    empty: float  # the score of no item at all
    worst: float  # what an item of quality 0 adds to it
    best: float

    def each_item(self, rows: Rows, quality: Floats, place: Floats, k: int) -> Floats:
        return self.empty + k * (self.worst + quality * (self.best - self.worst))


def total_of(field: Field, picks: Table) -> float:
    """Blanks add nothing."""
    values = field.numbers(picks)
    return math.fsum(values[np.isfinite(values)].tolist())
