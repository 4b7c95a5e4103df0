"""A selected set, and what can be asked of it."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ddpref.checks import whole_number
from ddpref.columns import Pool
from ddpref.columns.rules import RuleReader
from ddpref.errors import InfeasibleError, InputError
from ddpref.language import Preference
from ddpref.search import Found, Goal, Request, find
from ddpref.search.candidates import state_for, trials
from ddpref.search.goal import weighted
from ddpref.search.working import around
from ddpref.selection.scores import Score, score_rows
from ddpref.tables import Table

if TYPE_CHECKING:
    from ddpref.selection.explanation import Explanation


_MOST_RESCORED = 5000  # a score measures the diversity of every feature, over every pair


class StandIn(NamedTuple):
    row: int  # a position in the pool
    value: float  # V with that row in the set instead


class Selection:
    """`indices` are positions in the pool as it was given, best first by depth."""

    def __init__(
        self, pool: Pool, request: Request, alpha: float | None, k: int | None, up_to: bool = False
    ) -> None:
        self._pool, self._request, self._alpha, self._k = pool, request, alpha, k
        goal = self._goal
        self._found: Found = find(goal, pool, request, k, up_to)
        members = np.sort(self._found.members)
        self.indices: list[int] = []
        if len(members):
            qualities = goal.qualities(self._found.encoded, len(self._found.rows.positions))
            # Rounded, so that a change of unit cannot reorder rows of equal depth.
            depth = weighted(goal.weight, qualities[:, members]).round(13)
            positions = self._found.rows.positions[members]
            self.indices = positions[np.lexsort((positions, -depth))].tolist()
        self.seed = request.seed

    @cached_property
    def _goal(self) -> Goal:
        return Goal.of(self._pool.encoder, self.preference, self._pool.names, self._alpha)

    @property
    def unknown(self) -> dict[str, int]:
        """How many cells are unknown, for each column that was used and has any."""
        return self._pool.unknown

    def __repr__(self) -> str:
        return f"Selection(indices={self.indices}, value={self.value:.4f})"

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def value(self) -> float:
        """V, from 0 to 1."""
        if len(self) > _MOST_RESCORED and not self._request.fresh:
            return self._found.value
        return self.score.value

    @cached_property
    def score(self) -> Score:
        """V's parts."""
        rows = self._found.rows.take(self._found.members)
        return score_rows(self._goal, self._pool, rows.take(np.argsort(rows.positions)))

    @cached_property
    def rows(self) -> Any:
        """The picked rows, in the type that came in. For a path, a Polars frame."""
        return self.table.native()

    @cached_property
    def table(self) -> Table:
        picks = self._pool.table.take(self.indices)
        picks.id = self._pool.ids.stated or picks.id  # so that its cells go out as they came
        return picks

    @property
    def preference(self) -> Preference:
        """The preference that was used, with any rules that were added."""
        return self._pool.preference

    def explain(self, why_not: Any = None, *, why_not_rows: Any = None) -> "Explanation":
        """Why these items, and why not those with the given ids or positions."""
        from ddpref.selection.explanation import of_selection  # which needs this class

        return of_selection(self, why_not, why_not_rows)

    def stand_ins(self, row: int, count: int = 5) -> list[StandIn]:
        """The best rows to put in the place of the pick at position `row`, within the rules."""
        if row not in self.indices:
            raise InputError(f"Row {row!r} is not in the set, whose rows are {self.indices}.")
        rows = around(self._goal, self._pool, self._request, self._found, row)
        members, leaving = (rows.positions.searchsorted(at) for at in (self.indices, [row]))
        tried = trials(state_for(self._goal, rows, len(members)), members, leaving)
        value = np.where((tried.miss[0] > 0) | (rows.positions == row), -np.inf, tried.value[0])
        best = np.argsort(-value.round(12), kind="stable")[: whole_number(count, "count")]
        return [
            StandIn(int(rows.positions[i]), float(value[i])) for i in best if value[i] > -np.inf
        ]

    def replace(self, row: int, by: int | None = None) -> "Selection":
        """The set with the pick at position `row` swapped for `by`, or for its best stand-in."""
        if by is None or row not in self.indices:
            if not (best := self.stand_ins(row, 1)):
                raise InfeasibleError(f"No row of the pool can stand in for row {row}.")
            by = best[0].row
        if by in self.indices or not 0 <= whole_number(by, "by") < self._pool.size:
            raise InputError(f"`by` must be a row of the pool that is not in the set, not {by!r}.")
        include = np.sort([by if one == row else one for one in self.indices])
        exclude = np.setdiff1d(np.append(self._request.exclude, row), [by])
        request = replace(self._request, method="auto", include=include, exclude=exclude)
        swapped = Selection(self._pool, request, self._alpha, len(include))
        # The other rows were held for this search only.
        swapped._request = replace(request, include=np.setdiff1d(self._request.include, [row]))
        return swapped

    def alternatives(self, count: int = 3) -> list["Selection"]:
        """Up to `count` other good sets, best first.

        Included rows aside, each shares at most half its items with this set and with each other
        one, as far as the pool and the rules allow.
        """
        found = [self]
        while len(found) <= whole_number(count, "count") and (more := self._unlike(found)):
            found.append(more)
        return sorted(found[1:], key=lambda selection: -selection.value)

    def _unlike(self, others: list["Selection"]) -> "Selection | None":
        pool, held = self._pool, self._request.include
        earlier = [np.setdiff1d(other.indices, held) for other in others]
        free = min(map(len, earlier))
        for shared in _loosening(free // 2, free - 1):
            caps = [
                RuleReader.at_most(rows, shared, pool.preference, pool.table) for rows in earlier
            ]
            capped = Pool(pool.preference, pool.table, pool.ids, caps, pool.client)
            k = None if self._k is None else len(self)
            try:
                return Selection(
                    capped, replace(self._request, scouted=None, diagnose=False), self._alpha, k
                )
            except InfeasibleError:
                continue
        return None


def told(pool: Pool) -> Pool:
    """The pool, once the user knows of its unknown cells."""
    if pool.unknown:
        counts = ", ".join(f"{count:,} in {name}" for name, count in pool.unknown.items())
        logging.getLogger("ddpref").warning("Unknown cells in %s: %s.", pool.table.name, counts)
    return pool


def _loosening(least: int, most: int) -> Iterator[int]:
    while least <= most:
        yield least
        least += max((most - least) // 2, 1)
