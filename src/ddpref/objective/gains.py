"""What each row adds to a V that is a sum over the items, in numbers fit for a solver."""

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Floats
from ddpref.columns.numbers import Numbers
from ddpref.objective.term import ItemTerm, Term
from ddpref.objective.totals import TotalOfAnySize
from ddpref.objective.value import Objective


class Gains:
    """For sets of k, or of any size. They are V's up to a factor, and a typical one is about 1.

    A total comes from its column's own numbers: on V's scale, one huge value would round the rest.
    """

    def __init__(self, objective: Objective, pool: Pool, k: int | None) -> None:
        self.objective, self.k, self.scale = objective, k, 1.0
        self.slopes: dict[Term, float] = {}  # of the terms that are straight lines in their column
        self.others: list[Term] = []
        for term, weight in objective.weights.items():
            if weight and (term.by_quality or isinstance(term, ItemTerm)):
                if slope := self._slope(term):
                    self.slopes[term] = weight * slope
                else:
                    self.others.append(term)
        self.unit = next(iter(self.slopes.values()), 1.0)  # so that whole numbers stay whole
        self.origins = dict.fromkeys(self.slopes, 0.0)
        for term in self.slopes if k else ():
            values = self._values(term, pool.sample)
            self.origins[term] = values[abs(values).argmin()]
        gains = self(pool.sample)
        if (sizes := abs(gains - (gains[abs(gains).argmin()] if k else 0))).any():
            self.scale = 2.0 ** np.floor(np.log2(np.quantile(sizes[sizes > 0], 0.25)))

    def __call__(self, rows: Rows) -> Floats:
        objective, gains = self.objective, np.zeros(len(rows.positions))
        for term, slope in self.slopes.items():
            gains += (self._values(term, rows) - self.origins[term]) * (slope / self.unit)
        encoded = objective.encoder.encode(rows) if self.others else []
        for term in self.others:
            own = objective.item_scores(term, rows, encoded, self.k or 1)
            if self.k is None:  # such a term is a constant, plus something for each item
                own = own - objective.item_scores(term, rows, encoded, 0)
            gains += own * (objective.weights[term] / self.unit)
        return gains / self.scale

    def _column(self, term: Term) -> tuple[int, int]:
        assert term.field is not None
        return self.objective.encoder.owners[self.objective.encoder.place[term.field]]

    def _slope(self, term: Term) -> float:
        """What a unit of the column adds to the term, or 0 if that is not the same throughout."""
        (b, f), field = self._column(term), term.field
        block = self.objective.encoder.blocks[b]
        if not (field and field.linear and type(block) is Numbers and block.low[f] < block.high[f]):
            return 0.0
        if isinstance(term, TotalOfAnySize):
            return float((term.best - term.worst) / (block.high[f] - block.low[f]))
        is_plain = term.by_quality and not (field.feature.range or field.feature.scale)
        return float(is_plain / (block.high[f] - block.low[f]))

    def _values(self, term: Term, rows: Rows) -> Floats:
        """The column's numbers, negated if low ones are liked. A blank gets its quality's."""
        b, f = self._column(term)
        block = self.objective.encoder.blocks[b]
        assert isinstance(block, Numbers)
        sign = 1 if block.fields[f].feature.quality == "high" else -1
        values = sign * rows.blocks[b].joined()[:, f]
        if block.mean_quality is not None:
            worst, best = sorted((sign * block.low[f], sign * block.high[f]))
            values[~np.isfinite(values)] = worst + block.mean_quality[f] * (best - worst)
        return np.asarray(values)
