"""A least distance, in the terms that a solver can use."""

import numpy as np

from ddpref.columns import Geometry, Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.distances import distances_from
from ddpref.columns.rules import RuleReader
from ddpref.objective import Objective
from ddpref.objective.rules import too_close


def on_a_line(reader: RuleReader) -> bool:
    """Whether the rule is a least distance between numbers, dates or levels."""
    return reader.block is not None and reader.block.distances[0].geometry == Geometry.LINE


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

    def best(self, scores: Floats, count: int) -> Ints | None:
        """The `count` rows of a line with the highest total that keep the distance, if any do.

        By dynamic programming: `totals[i]` is the most that so many of the first i rows can reach.
        """
        scores, before = scores[self.order], self._clear_before()
        totals, taken = np.zeros(len(scores) + 1), []
        for _ in range(count):
            ending = totals[before] + scores
            totals = np.append(-np.inf, np.maximum.accumulate(ending))
            taken.append(np.packbits(ending > totals[:-1]))
        if totals[-1] == -np.inf:
            return None
        picks, end = [], len(scores)
        for bits in reversed(taken):
            picks.append(np.flatnonzero(np.unpackbits(bits)[:end])[-1])
            end = before[picks[-1]]
        return self.order[picks]

    def around(self, rows: Ints, count: int) -> Ints:
        """These rows of a line, and `count` on each side of each."""
        places = np.argsort(self.order)[rows, None] + np.arange(-count, count + 1)
        return self.order.take(np.unique(places.clip(0, len(self.order) - 1)))

    def windows(self) -> list[Ints]:
        """On a line, every group that is part of no larger one. No clash escapes them."""
        if self.too_close.geometry != Geometry.LINE:
            return []
        before = self._clear_before()
        ends = np.flatnonzero(np.diff(before, append=len(before)))
        return [self.order[before[end] : end + 1] for end in ends if before[end] < end]

    def _clear_before(self) -> Ints:
        """For each row along a line, how many of those before it are far enough from it."""
        values, own = self.encoded.place[0, self.order], np.arange(len(self.order))
        clear = values.searchsorted(values - self.too_close.reach * (1 + 1e-10), "right")
        return np.where(self.known[self.order], np.minimum(clear, own), own)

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
