"""What a set would be worth after each change that could be made to it, by the one evaluator."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ddpref.columns import Encoded, Rows
from ddpref.columns.compiled import Array, Floats, Ints, kernel
from ddpref.objective import Objective, trials
from ddpref.objective.evaluator import NOBODY, gains, load, move
from ddpref.objective.state import State

CALL = 30_000  # what a call of the evaluator costs before it does any work, in its cells


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rows at hand, and what is asked of the sets that are made of them."""

    rows: Rows
    encoded: list[Encoded]
    each: Objective  # for each set
    across: Objective | None  # for all of them together
    sizes: tuple[int, int]  # the least and the most of each
    units: Ints  # a number for each row, equal for rows that must stay together
    included: Array  # whether a row must be in some set


class Judge:
    """Values a set that holds the rows that are `staying`, and any units of those `moving`.

    Its methods count rows within `moving`. With no objective, every set is worth 0.
    """

    def __init__(
        self, candidates: Candidates, objective: Objective | None, staying: Ints, moving: Ints
    ) -> None:
        self.objective, self.work = objective, 0
        self.staying = np.arange(len(staying)) + len(moving)
        _, self.firsts, self.units, self.counts = np.unique(
            candidates.units[moving], True, True, True
        )
        if objective:
            own = np.concatenate([moving, staying])
            rows, encoded = candidates.rows.take(own), [e.take(own) for e in candidates.encoded]
            self._state = cache(lambda k: objective.state(rows, k, encoded))

    def tried(self, rows: Ints, leaving: Ints) -> Floats:
        """[value or miss, the row that leaves, the row that enters]"""
        if self.objective is None:
            return np.zeros((2, len(leaving), len(self.units) + len(self.staying) + 1))
        members = np.concatenate([rows, self.staying])
        state = self._state(len(members) + (leaving is NOBODY))
        found = np.array(trials(state, members, leaving)[:2])
        self._count(state)
        return found

    def as_it_is(self, rows: Ints) -> Floats:
        """The value and the miss."""
        first = rows[:1] if len(rows) else self.staying[:1]
        return self.tried(rows, first)[:, 0, first[0]] if self.objective else np.zeros(2)

    def changed(self, held: Array, sizes: tuple[int, int]) -> Floats:
        """[value or miss, each unit that is `held` or else none leaving, each or none entering]

        The value is -inf for a change that cannot be made.
        """
        members, rows = np.flatnonzero(held), np.flatnonzero(held[self.units])
        table = np.zeros((2, len(members) + 1, len(held) + 1))
        if self.objective is None:
            return table
        table[0], k = -np.inf, len(rows) + len(self.staying)
        # The evaluator tries all rows at once, each added or in the place of one row.
        if len(lone := np.flatnonzero(self.counts[members] == 1)):
            table[:, lone, :-1] = self.tried(rows, self.firsts[members[lone]])[:, :, self.firsts]
        if k < sizes[1]:
            table[:, -1, :-1] = self.tried(rows, NOBODY)[:, 0, self.firsts]
        if sizes[0] < sizes[1] or len(self.units) > len(held):
            table[0][:, np.flatnonzero(self.counts > 1)] = -np.inf
            self._add_other_changes(table, held, k, sizes)
        table[:, -1, -1] = self.as_it_is(rows)
        return table

    def _add_other_changes(
        self, table: Floats, held: Array, k: int, sizes: tuple[int, int]
    ) -> None:
        """Those that drop a row or move a group, each of which is valued as a whole set."""
        leaving, counts = np.append(np.flatnonzero(held), len(held)), np.append(self.counts, 0)
        out = counts[leaving, None]
        after = k - out + counts
        other = (np.maximum(out, counts) > 1) | (out > counts)
        other &= (sizes[0] <= after) & (after <= sizes[1]) & ~np.append(held, False)
        for size in np.unique(after[other]).tolist():
            a, b = np.nonzero(other & (after == size))
            kept = held[self.units] & (self.units != leaving[a, None])
            rows = np.nonzero(np.hstack([kept, self.units == b[:, None]]))[1] % len(self.units)
            found, state = np.empty((2, len(a))), self._state(size)
            _value_each(state, self.staying, rows.reshape(len(a), size - len(self.staying)), found)
            table[:, a, b] = found
            self._count(state)

    def _count(self, state: State) -> None:
        self.work += CALL + int(state.tally["work"][0])
        state.tally["work"] = 0


@kernel()
def _value_each(s: State, staying: Ints, sets: Ints, out: Floats) -> None:
    """Each of `sets` with the rows that are `staying`. Only rows that differ from the last move."""
    tally, first = s.tally[0], len(staying)
    load(s, staying)
    for j in range(len(sets)):
        same = first
        while same < tally.size and s.members[same] == sets[j, same - first]:
            same += 1
        while tally.size > same:
            move(s, s.members[tally.size - 1], tally.size - 1, -1.0)
        for row in sets[j, same - first :]:
            move(s, row, tally.size, 1.0)
        gains(s, s.members[0])  # a member tried in its own place gives the set as it is
        out[0, j], out[1, j] = s.gain[s.members[0]], s.miss[s.members[0]]
