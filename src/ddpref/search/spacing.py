"""A least distance, in the terms that a solver can use."""

import numpy as np

from ddpref.columns import Geometry, Rows
from ddpref.columns.compiled import Array, Ints
from ddpref.search.candidates import new_state, trials
from ddpref.search.goal import Goal


class Spacing:
    """Finds groups of rows that are all too close to one another."""

    def __init__(self, goal: Goal, kinds: Rows, rule: int) -> None:
        encoded, term = goal.encoder.spaced(kinds, rule), goal.every_term[[goal.apart(rule)]]
        term["place"] = 0
        self.state = new_state(term, [encoded], np.zeros(len(kinds.positions)), 1)
        self.known = ~np.isnan(encoded.place[0]) & (term["reach"][0] > 0)
        self.order = np.argsort(encoded.place[0], kind="stable")

    def widest(self, count: int) -> Ints | None:
        """As many rows as can keep the distance, `count` at most. Only for a line."""
        (term,), place = self.state.terms, self.state.place[0]
        if term["geometry"] != Geometry.LINE:
            return None
        order = self.order[: np.count_nonzero(self.known)]
        values, rows, at = place[order], list(np.flatnonzero(~self.known)[:count]), 0
        while len(rows) < count and at < len(order):
            rows.append(order[at])
            at = max(at + 1, int(values.searchsorted(values[at] + term["reach"] * (1 + 1e-10))))
        return np.array(rows, np.int64)

    def cover(self) -> list[Ints]:
        """Disjoint groups. On a line they are as few as can be, which settles most cases."""
        left, groups = self.known.copy(), []
        for row in self.order:
            if left[row]:
                groups.append(self._group([row], left))
                left[groups[-1]] = False
        return [group for group in groups if len(group) > 1]

    def clashes(self, picked: Ints) -> list[Ints]:
        pairs = ((a, b) for a in picked for b in picked[self._near(a)[picked]][:1] if a < b)
        return [self._group(list(pair), self.known) for pair in pairs]

    def _near(self, row: int) -> Array:
        return np.asarray(trials(self.state, np.array([row]), terms=True).low[0, 0] > 0)

    def _group(self, members: list[int], among: Array) -> Ints:
        for row in members:
            among = among & self._near(row)
        while among.any():
            members.append(self.order[among[self.order].argmax()])
            among &= self._near(members[-1])
        return np.array(members)
