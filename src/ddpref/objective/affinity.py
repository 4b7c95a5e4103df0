"""Affinity, the paper's "complementarity": how well the set's items go together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ddpref.columns import Block, Distance, Field, Pool, Rows
from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.distances import PairTable
from ddpref.columns.partners import Partners
from ddpref.objective.term import Context, Form, ItemTerm, Pairs, Term

# An affinity with an included item counts up to this many times: that item is certain, and the
# other picks are guesses. Chosen by cross-validation on baskets, ballots and gift lists.
_CERTAIN = 6


@dataclass(eq=False)
class Affinity(Term):
    """(1 + the mean affinity of two items) / 2. It takes the place of a feature's diversity."""

    kind = "affinity"

    field: Field

    @classmethod
    def of(cls, context: Context) -> Iterator[Self]:
        for name, field in context.features.items():
            if field.feature.affinity:
                yield cls(name, field.feature.weight, replace(field))

    def block(self, context: Context) -> Block:
        return Partners(self.field)

    def weight_at(self, alphas: Mapping[str, float]) -> float:
        return self.weight * alphas[self.name]

    def each_pair(self, distance: Distance) -> Pairs:
        return Pairs(Form.MEAN, distance, offset=0.5, slope=0.5)

    def completing(self, pool: Pool, included: Ints, k: int) -> tuple[Term, Term]:
        """The term, and what is added to it where some of a set of k are given."""
        # The included items' share of a new pick's pairs, with each counted as certain ones are.
        new, certain = k - len(included), _CERTAIN * len(included)
        extra = (_CERTAIN - 1) * certain / (certain + new - 1) * 2 * new / k
        given = pool.encoder.field(self.field, pool.rows(included))
        assert isinstance(given.encoded.vectors, PairTable)
        with_given = given.encoded.vectors.mean_row(given.place)
        return (
            self,
            Completion(self.name, self.weight * extra, self.field, included, with_given),
        )


@dataclass(eq=False)
class Completion(ItemTerm):
    """(1 + the mean affinity of a new pick with an included item) / 2."""

    kind = "affinity"

    included: Ints
    with_included: Floats  # each value's mean affinity

    weight_at = Affinity.weight_at

    def each_item(self, rows: Rows, quality: Floats, place: Floats, k: int) -> Floats:
        own = self.with_included[place.astype(int)] * ~np.isin(rows.positions, self.included)
        return np.asarray(0.5 + own * k / max(k - len(self.included), 1) / 2)
