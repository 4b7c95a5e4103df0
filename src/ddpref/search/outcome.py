"""A problem with its answer: all that a result or an explanation is made from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.columns.distances import stacked
from ddpref.objective import Objective, Score, score_of
from ddpref.objective.value import weighted_sum
from ddpref.search.problem import Found, Problem


@dataclass(frozen=True, eq=False)
class Outcome:
    problem: Problem  # with any bounds and exclusions that the search added
    found: Found
    copies: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # excluded for being such
    # In a split: the rules across the sets, and the other sets' rows.
    across: tuple[Objective, Ints] | None = None

    def broken_across(self, picks: Ints) -> list[str]:
        """The rules across a split's sets that would break if these were this set's picks."""
        if self.across is None:
            return []
        (objective, others), pool = self.across, self.problem.pool
        rules = score_of(objective, pool, pool.rows(np.append(picks, others))).rules
        return [rule.rule for rule in rules if rule.miss and rule.from_wish is None]

    @cached_property
    def picks(self) -> Rows:
        """In the pool's order."""
        members = self.found.members
        return self.found.rows.take(members[np.argsort(self.found.positions)])

    @cached_property
    def score(self) -> Score:
        return score_of(self.problem.objective, self.problem.pool, self.picks)

    def best_first(self) -> Ints:
        """The picks' positions, by their depth (equation 7) and what they add to totals."""
        found, encoder = self.found, self.problem.pool.encoder
        if not len(found.members):
            return found.positions
        weights = np.zeros(len(encoder.fields))
        for term in self.problem.objective.terms:
            if term.field and term.kind in ("depth", "total"):
                weights[encoder.place[term.field]] = term.weight
        qualities = [one.quality[:, found.members] for one in found.encoded]
        depth = weighted_sum(weights / (weights.sum() or 1), stacked(qualities, len(found.members)))
        # Rounded, so that a change of unit cannot reorder rows of equal depth.
        return found.positions[np.lexsort((found.positions, -depth.round(13)))]
