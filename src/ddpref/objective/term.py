"""The interface of a term of V."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, NamedTuple, Self

from ddpref.columns import Block, Distance, Field, Rows
from ddpref.columns.compiled import Floats
from ddpref.columns.constraints import Constraints
from ddpref.columns.ids import Ids
from ddpref.language import Measure, Preference
from ddpref.tables import Table


class Context(NamedTuple):
    """What terms are made from."""

    preference: Preference
    table: Table
    ids: Ids
    features: dict[str, Field]  # the preference's, matched to their columns
    k: int  # the size of the set, or a guess at it
    dealt: bool  # whether it is one of several that share out all the rows


class Form(IntEnum):
    """How a sum of distances over the set's pairs becomes a term's score."""

    MATCH = 0  # 1 - (target - diversity)², with the diversity by one of the measures
    MEAN = 1  # offset + slope × the mean
    PENALTY = 2  # 1 / (1 + the sum)
    DISCREPANCY = 3  # 1 / (1 + slope × (the items' summed places - the sum over k - offset × k))


class Pairs(NamedTuple):
    """What a term asks of the set's pairs."""

    form: Form
    distance: Distance
    measure: Measure = "distance"
    target: float = 0.0
    divisor: float = 0.0  # 0 stands for the most that k items can reach
    offset: float = 0.0
    slope: float = 0.0  # a MATCH has one too, if it comes to the same as a MEAN


@dataclass(eq=False)
class Term:
    """A score from 0 to 1, and its weight in V.

    The score comes from something for each item, something for each pair, or bounds on counts and
    totals. A term with none of these scores 1.
    """

    kind: ClassVar[str]
    by_quality: ClassVar[bool] = False  # the score is the mean quality of the field

    name: str
    weight: float
    field: Field | None

    @classmethod
    def of(cls, context: Context) -> Iterable[Self]:
        """The terms of this kind that a preference holds."""
        return ()

    def block(self, context: Context) -> Block | None:
        """What encodes the field, if it is not the usual block for its kind."""
        return None

    def weight_at(self, alphas: Mapping[str, float]) -> float:
        """The weight, given each feature's trade-off."""
        return self.weight

    @property
    def must_hold(self) -> bool:
        """Whether a set that misses the term's bounds is no answer at all."""
        return False

    def each_pair(self, distance: Distance) -> Pairs | None:
        """`distance` is the field's own."""
        return None

    def constraints(self, rows: Rows) -> Constraints | None:
        """Bounds on which of the rows are picked. The score is 1 / (1 + their miss)."""
        return None


@dataclass(eq=False)
class ItemTerm(Term):
    """A term whose score is the mean of something for each item, other than its plain quality."""

    def each_item(self, rows: Rows, quality: Floats, place: Floats, k: int) -> Floats:
        """For sets of k. `quality` and `place` are the field's."""
        raise NotImplementedError
