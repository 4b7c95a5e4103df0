"""Rules as terms. A wish has a weight in V. Any other rule has none, and must hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ddpref.columns import Distance, Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import Constraints, caps, constraints_of
from ddpref.columns.distances import Response
from ddpref.columns.rules import RuleReader
from ddpref.objective.term import Context, Form, Pairs, Term


@dataclass(eq=False)
class RuleTerm(Term):
    kind = "rule"

    number: int  # among the preference's rules, and so in `Rows.rules`
    reader: RuleReader

    @classmethod
    def of(cls, context: Context) -> Iterator[RuleTerm]:
        for number, rule in enumerate(context.preference.rules):
            reader = RuleReader(rule, context.preference, context.table, context.ids)
            if reader.block:
                field = reader.block.fields[0]
                yield LeastDistance(str(rule), rule.weight or 0.0, field, number, reader)
            else:
                yield Bounds(str(rule), rule.weight or 0.0, None, number, reader)

    @property
    def must_hold(self) -> bool:
        return not self.reader.rule.is_wish


@dataclass(eq=False)
class Bounds(RuleTerm):
    """A rule on counts or totals."""

    def constraints(self, rows: Rows) -> Constraints:
        return constraints_of({self.number: self.reader}, rows)


@dataclass(eq=False)
class LeastDistance(RuleTerm):
    """Its miss is the count of pairs that are too close."""

    def each_pair(self, distance: Distance) -> Pairs:
        return Pairs(Form.PENALTY, too_close(self.reader))


def too_close(reader: RuleReader) -> Distance:
    """1 for two rows that break a least distance, and otherwise 0."""
    assert reader.block is not None
    (distance,) = reader.block.distances
    # A gap that falls short by rounding alone, as 0.3 - 0.2 does of 0.1, is enough.
    reach = distance.reach * (reader.low or 0) * (1 - 1e-9)
    return replace(distance, response=Response.TOO_CLOSE, reach=reach)


@dataclass(eq=False)
class Overlap(Term):
    """The set shares no more than `most` rows with each of some other sets."""

    kind = "overlap"

    sets: list[Ints]
    most: int

    @property
    def must_hold(self) -> bool:
        return True

    def constraints(self, rows: Rows) -> Constraints:
        listed = np.concatenate(self.sets)
        which = np.repeat(np.arange(len(self.sets)), [len(one) for one in self.sets])
        order = np.argsort(rows.positions)
        at = order[rows.positions.searchsorted(listed, sorter=order).clip(max=len(order) - 1)]
        here = rows.positions[at] == listed
        return caps(at[here], which[here], len(self.sets), self.most)


class Budget(NamedTuple):
    """The rule that decides the size of the set."""

    number: int
    most: float

    def counted(self, rows: Rows) -> Array | bool:
        counts = rows.rules[self.number].counts
        return True if counts is None else np.asarray(counts)

    def shares(self, rows: Rows) -> Floats:
        """How much of the budget each row would spend."""
        cost = rows.rules[self.number].cost
        spent = np.where(np.isfinite(cost) & self.counted(rows), cost, 0.0)
        return np.asarray(spent.astype(float) / (self.most or 1.0))
