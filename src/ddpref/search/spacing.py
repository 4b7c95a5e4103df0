"""A least distance, in the terms that a solver can use."""

import numpy as np

from ddpref.columns import Geometry, Rows
from ddpref.columns.compiled import Array, Ints
from ddpref.columns.distances import distances_from
from ddpref.objective import Objective
from ddpref.objective.rules import too_close


class Spacing:
    """Finds groups of rows that are all too close to one another."""

    def __init__(self, objective: Objective, kinds: Rows, rule: int) -> None:
        reader = objective.rules[rule]
        assert reader.block is not None
        field = objective.encoder.field(reader.block.fields[0], kinds)
        self.encoded, self.too_close = field.encoded, too_close(reader)
        self.across = reader.rule.across
        self.known = field.known & (self.too_close.reach > 0)
        self.order = np.argsort(field.place, kind="stable")

    def widest(self, count: int) -> Ints | None:
        """As many rows as can keep the distance, `count` at most. Only for a line."""
        place = self.encoded.place[0]
        if self.too_close.geometry != Geometry.LINE:
            return None
        order = self.order[: np.count_nonzero(self.known)]
        values, rows, at = place[order], list(np.flatnonzero(~self.known)[:count]), 0
        while len(rows) < count and at < len(order):
            rows.append(order[at])
            at = max(
                at + 1, int(values.searchsorted(values[at] + self.too_close.reach * (1 + 1e-10)))
            )
        return np.array(rows, np.int64)

    def cover(self) -> list[Ints]:
        """Disjoint groups. On a line they are as few as can be, which settles most cases."""
        left, groups = self.known.copy(), []
        for row in self.order:
            if left[row]:
                groups.append(self._group([row], left))
                left[groups[-1]] = False
        return groups

    def clashes(self, picked: Ints) -> list[Ints]:
        pairs = ((a, b) for a in picked for b in picked[self._near(a)[picked]][:1] if a < b)
        return [self._group(list(pair), self.known) for pair in pairs]

    def _near(self, row: int) -> Array:
        return np.asarray(distances_from(self.too_close, self.encoded, np.array([row]))[0] > 0)

    def _group(self, members: list[int], among: Array) -> Ints:
        for row in members:
            among = among & self._near(row)
        while among.any():
            members.append(self.order[among[self.order].argmax()])
            among &= self._near(members[-1])
        return np.array(members)
