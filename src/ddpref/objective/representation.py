"""Representing the pool, the paper's "coverage": the set is distributed as the pool is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from ddpref.columns import Block, Distance, Field
from ddpref.columns.kinds import block_of, field_of
from ddpref.columns.points import Points
from ddpref.errors import InputError
from ddpref.language import Feature, Shape, fold, weighted
from ddpref.objective.term import Context, Form, Pairs, Term
from ddpref.tables.naming import naming


@dataclass(eq=False)
class Representation(Term):
    """1 / (1 + x), for x the discrepancy between set and pool over that of a random set.

    The discrepancy is the energy distance: twice the mean distance from the set to the pool, less
    the means within the set and within the pool. A random set of k has the last of these over k.
    """

    kind = "representation"

    field: Field
    columns: list[tuple[Field, float]]  # each with its weight among them
    points: Points

    @classmethod
    def of(cls, context: Context) -> Iterator[Self]:
        preference, table, ids, _, k, dealt = context
        stated = weighted(preference.represent)
        names: dict[str, float] = {}
        for name, weight in stated.items():
            every = name == "all" and not table.has(name)
            names |= dict.fromkeys(_unjudged(context) if every else [table.find(name)], weight)
        if not any(names.values()):
            return
        most = max(names.values())
        columns = [
            (replace(field_of(name, preference, table, "represent"), exact=True), weight / most)
            for name, weight in names.items()
            if weight
        ]
        field = Field("represent", "vector", Feature())
        parts = [block_of(column, table, ids) for column, _ in columns]
        points = Points(field, parts, [weight for _, weight in columns], k, dealt)
        yield cls("represent", most, field, columns, points)

    def block(self, context: Context) -> Block:
        return self.points

    def each_pair(self, distance: Distance) -> Pairs | None:
        mean = self.points.mean_distance
        if mean < 1e-9:  # all rows are alike, so any set stands for them
            return None
        return Pairs(Form.DISCREPANCY, distance, offset=mean / 2, slope=2 / mean)


def _unjudged(context: Context) -> list[str]:
    """The feature columns, but titles and those in which the preference likes some values best."""
    preference = context.preference
    judged = [*weighted(preference.maximize), *weighted(preference.minimize)]
    for name, feature in preference.features.items():
        judged += [name] if feature.weight and isinstance(feature.quality, str | Shape) else []
    left_out = {fold(name) for name in (*judged, context.ids.stated or "")}
    names = [name for name in context.table.feature_columns() if fold(name) not in left_out]
    if names:
        return [name for name in names if name not in naming(context.table).title] or names
    raise InputError(
        f"{context.table.name} has no column to represent: each is an id, holds one value, or has "
        "a quality of its own. Name the columns."
    )
