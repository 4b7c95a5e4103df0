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
from ddpref.errors import InputError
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
                if context.table.kind(name) == "date":
                    raise InputError(
                        f"{key} adds up a column, and {name!r} holds dates. For late or early "
                        'ones, give it the quality "high" or "low" (--high, --low).'
                    )
                amount = amount_of(name, preference, context.table, key)
                field = replace(amount, feature=feature, linear=True, if_unknown=0.0)
                yield cls(field.name, weight, field)

    def _ends(self, pool: Pool) -> tuple[float, float]:
        """The worst value and the best, negated if less is better."""
        b, f = pool.encoder.owners[pool.encoder.place[self.field]]
        block = pool.encoder.blocks[b]
        assert isinstance(block, Numbers)
        low, high = (block.low[f], block.high[f]) if block.low[f] <= block.high[f] else (0.0, 0.0)
        return (low, high) if self.field.feature.quality == "high" else (-high, -low)

    def up_to(self, k: int, pool: Pool) -> TotalOfAnySize:
        """The same total, for sets of k or fewer."""
        worst, best = self._ends(pool)
        least, most = k * min(worst, 0.0), k * max(best, 0.0)
        span = most - least or 1.0
        ends = -least / span, worst / span, best / span
        return TotalOfAnySize(self.name, self.weight, self.field, *ends)

    def within(self, budget: Budget, pool: Pool) -> TotalOfAnySize:
        """The same total, as a share of the most that a budget could buy, or 1 minus that."""
        b, f = pool.encoder.owners[pool.encoder.place[self.field]]
        block, (worst, best) = pool.encoder.blocks[b], self._ends(pool)
        rising = self.field.feature.quality == "high"

        def best_buys(chunk: Rows) -> Floats:
            gains = abs(worst + block.encode(chunk.blocks[b]).quality[f] * (best - worst))
            barred = ~np.isfinite(chunk.rules[budget.number].cost) & budget.counted(chunk)
            return _best_buys(np.array([budget.shares(chunk), gains])[:, ~barred])

        # The most that the budget could buy, if items could be cut.
        spent, gains = _best_buys(np.hstack([*pool.map(best_buys, "Weighing the total")]))
        most = float(np.interp(1, [0, *spent.cumsum()], [0, *gains.cumsum()]))
        most = most + (0.0 if rising else abs(worst)) or 1.0  # the last item may overshoot a `min`
        return TotalOfAnySize(
            self.name, self.weight, self.field, float(not rising), worst / most, best / most
        )


def _best_buys(rows: Floats) -> Floats:
    """Of [share of a budget, gain] for each row, the best for their share until it is spent."""
    rows = rows[:, rows[1] > 0]
    spent, gains = rows[0].clip(0), rows[1]
    order = np.argsort(spent / gains, kind="stable")
    order = order[: spent[order].cumsum().searchsorted(1, "right") + 1]
    return np.array([spent[order], gains[order]])


@dataclass(eq=False)
class TotalOfAnySize(ItemTerm):
    """A total on a scale that is the same for sets of different sizes."""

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
