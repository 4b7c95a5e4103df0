"""Diversity: how near the set's variety is to what is wanted (equation 9)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ddpref.columns import Distance, EncodedField, Field
from ddpref.columns.compiled import Floats, Ints
from ddpref.objective.evaluator import trials
from ddpref.objective.state import PairTerms, new_state
from ddpref.objective.term import Context, Form, Pairs, Term

# Two measures and targets at which 1 - (d - diversity)² is offset + slope × D.
_STRAIGHT = {("breadth", 0.0): (1.0, -1.0), ("spread", 1.0): (0.0, 1.0)}


@dataclass(eq=False)
class Diversity(Term):
    """1 - (d - diversity)² for one feature. The weighted mean of these terms is equation 9."""

    kind = "diversity"

    field: Field

    @classmethod
    def of(cls, context: Context) -> Iterator[Self]:
        for name, field in context.features.items():
            if not field.feature.affinity:
                yield cls(name, field.feature.weight, field)

    def weight_at(self, alphas: Mapping[str, float]) -> float:
        return self.weight * alphas[self.name]

    def each_pair(self, distance: Distance) -> Pairs | None:
        return None if self.field.feature.diversity is None else measured(self.field, distance)


def measured(field: Field, distance: Distance) -> Pairs:
    """A feature's diversity, which can be measured whether or not any is wanted."""
    feature = field.feature
    target, divisor = feature.diversity or 0.0, feature.divisor or 0.0
    offset, slope = _STRAIGHT.get((feature.measure, target), (0.0, 0.0))
    # Blanks bend the line, as does a divisor so small that D is cut off at 1.
    slope = slope / divisor if divisor >= 1 and not distance.has_unknown else 0.0
    return Pairs(Form.MATCH, distance, feature.measure, target, divisor, offset, slope)


def diversity_if_swapped(
    field: EncodedField, members: Ints, leaving: Ints, others: Ints
) -> tuple[Floats, Floats]:
    """[leaving, members then others]: the diversity with each row in the place of a member.

    `leaving` counts through `members`. The diversity lies between the two results, which differ
    only where cells are unknown.
    """
    rows = np.concatenate([members, others])
    pairs = PairTerms.of([(measured(field.field, field.distance), 0, 0.0, False)])
    state = new_state(pairs, [field.encoded.take(rows)], np.zeros(len(rows)), len(members))
    tried = trials(state, np.arange(len(members)), leaving, terms=True)
    return tried.low[:, 0], tried.high[:, 0]
