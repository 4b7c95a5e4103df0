"""A selected set, and what can be asked of it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ddpref.checks import whole_number
from ddpref.columns import Rows
from ddpref.errors import InfeasibleError, InputError
from ddpref.explanation import Explanation
from ddpref.language import Preference
from ddpref.objective import Score, trials
from ddpref.objective.totals import total_of
from ddpref.search import Outcome
from ddpref.search.alternatives import alternatives, exactly
from ddpref.search.copies import has_copies
from ddpref.search.large.working_set import around
from ddpref.search.order import arrange
from ddpref.selection.arguments import as_positions
from ddpref.selection.explanation import of_selection
from ddpref.tables import Table

_MOST_RESCORED = 5000  # a score measures the diversity of every feature, over every pair
_MOST_ALTERNATIVES = 1000


class StandIn(NamedTuple):
    row: int  # a position in the pool
    value: float  # V with that row in the set instead


class Selection:
    """`indices` are positions in the pool as it was given, best first or in the stated order."""

    def __init__(
        self, outcome: Outcome | Callable[[], Outcome], indices: list[int] | None = None
    ) -> None:
        """Where the indices are known, the outcome can wait until it is needed."""
        self._outcome = outcome
        self.indices = _in_order(self.outcome) if indices is None else indices

    @cached_property
    def outcome(self) -> Outcome:
        return self._outcome() if callable(self._outcome) else self._outcome

    def __repr__(self) -> str:
        return f"Selection(indices={self.indices}, value={self.value:.4f})"

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def value(self) -> float:
        """V, from 0 to 1."""
        problem = self.outcome.problem
        exact = not (problem.fresh or problem.objective.is_indifferent)
        if len(self) > _MOST_RESCORED and exact and not np.isnan(self.outcome.found.value):
            return self.outcome.found.value
        return self.score.value

    @property
    def score(self) -> Score:
        """V's parts."""
        return self.outcome.score

    @property
    def proved(self) -> bool:
        """Whether it is proved that no set is better."""
        return self.outcome.found.proved

    @property
    def totals(self) -> dict[str, float]:
        """The total of each column that is maximized or minimized, or that has a budget."""
        objective = self.outcome.problem.objective
        fields = [term.field for term in objective.terms if term.kind == "total"]
        fields += [one.sum for one in objective.rules.values() if one.is_budget and not one.tests]
        return {field.name: total_of(field, self.table) for field in fields if field}

    @property
    def seed(self) -> int:
        return self.outcome.problem.seed

    @property
    def unknown(self) -> dict[str, int]:
        """How many cells are unknown, for each column that was used and has any."""
        return self.outcome.problem.pool.unknown

    @property
    def preference(self) -> Preference:
        """The whole preference that was used, with anything that was learned or added."""
        return self.outcome.problem.preference

    @cached_property
    def rows(self) -> Any:
        """The picked rows, in the type that came in. For a path, a Polars frame."""
        return self.table.native()

    @cached_property
    def table(self) -> Table:
        pool = self.outcome.problem.pool
        picks = pool.table.take(self.indices)
        picks.id = pool.ids.stated or picks.id  # so that its cells go out as they came
        return picks

    def explain(self, why_not: Any = None, *, why_not_rows: Any = None) -> Explanation:
        """Why these items, and why not those with the given ids or positions."""
        return of_selection(self, why_not, why_not_rows)

    def stand_ins(self, row: int, count: int = 5) -> list[StandIn]:
        """The best rows to put in the place of the pick at position `row`, within the rules."""
        if row not in self.indices:
            raise InputError(f"Row {row!r} is not in the set, whose rows are {self.indices}.")
        return list(islice(self._stand_ins(row), whole_number(count, "count")))

    def _stand_ins(self, row: int) -> Iterator[StandIn]:
        problem = self.outcome.problem
        rows = Rows.union([around(problem, self.outcome.found, leaving=row), self.outcome.picks])
        members, leaving = (rows.positions.searchsorted(at) for at in (self.indices, [row]))
        tried = trials(problem.objective.state(rows, len(members)), members, leaving)
        value = np.where((tried.miss[0] > 0) | (rows.positions == row), -np.inf, tried.value[0])
        others = np.setdiff1d(self.indices, [row])
        beside_others = replace(problem, include=others)
        for i in np.argsort(-value.round(12), kind="stable")[: np.count_nonzero(value > -np.inf)]:
            picks = np.append(others, rows.positions[i])
            if not (has_copies(beside_others, picks) or self.outcome.broken_across(picks)):
                yield StandIn(int(rows.positions[i]), float(value[i]))

    def replace(self, row: int, by: int | None = None) -> Selection:
        """The set with the pick at position `row` swapped for `by`, or for its best stand-in."""
        problem = self.outcome.problem
        if by is None or row not in self.indices:
            if not (best := self.stand_ins(row, 1)):
                raise InfeasibleError(f"No row of the pool can stand in for row {row}.")
            by = best[0].row
        if by in self.indices or not 0 <= whole_number(by, "by") < problem.pool.size:
            raise InputError(f"`by` must be a row of the pool that is not in the set, not {by!r}.")
        outcome = replace(
            self.outcome, problem=replace(problem, exclude=np.union1d(problem.exclude, [row]))
        )
        return Selection(
            exactly(outcome, np.sort([by if one == row else one for one in self.indices]))
        )

    def with_rows(self, rows: Any) -> Selection:
        """The set at these positions, as an answer to the same request. It must obey the rules."""
        positions = as_positions(rows, "rows", self.outcome.problem.pool.table)
        return Selection(exactly(self.outcome, np.unique(positions)))

    def alternatives(self, count: int = 3) -> list[Selection]:
        """Up to `count` other good sets, best first.

        Included rows aside, each shares at most half its items with this set and with each other
        one, as far as the pool and the rules allow.
        """
        if whole_number(count, "count") > _MOST_ALTERNATIVES:
            raise InputError(f"Ask for at most {_MOST_ALTERNATIVES:,} alternatives, not {count:,}.")
        others = map(Selection, islice(alternatives(self.outcome, count), count))
        return sorted(others, key=lambda selection: -selection.value)


def _in_order(outcome: Outcome) -> list[int]:
    positions, preference = outcome.best_first(), outcome.problem.preference
    if preference.order:
        positions = positions[arrange(outcome.problem.pool.table.take(positions), preference)]
    return list(positions.tolist())
