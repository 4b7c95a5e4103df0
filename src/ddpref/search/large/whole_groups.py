"""Passes over a large pool for groups that are taken whole, whose rows may lie in any chunks."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Floats, Ints


class GroupScores(NamedTuple):
    """For each of one rule's groups: its key, its size, and the mean score of its rows."""

    rule: int
    keys: Floats
    sizes: Ints
    means: Floats

    @classmethod
    def of(cls, pool: Pool, rule: int, score: Callable[[Rows], Floats], most: int) -> GroupScores:
        """A group of more than `most` rows scores -inf."""
        keys, sizes = pool.encoder.rules[rule].groups, pool.encoder.rules[rule].group_sizes
        assert keys is not None and sizes is not None
        groups, sums = cls(rule, keys, sizes, np.empty(0)), np.zeros(len(keys))
        for which, own in pool.map(partial(groups.sums, score), "Scoring the groups"):
            sums[which] += own
        return groups._replace(means=np.where(sizes <= most, sums / sizes, -np.inf))

    def entries(self, chunk: Rows) -> tuple[Ints, Ints]:
        """The rows that are in groups, and the places of those groups."""
        rows, keys = chunk.rules[self.rule].entries(len(chunk.positions))
        return rows, self.keys.searchsorted(keys)

    def sums(self, score: Callable[[Rows], Floats], chunk: Rows) -> tuple[Ints, Floats]:
        rows, groups = self.entries(chunk)
        groups, which = np.unique(groups, return_inverse=True)
        return groups, np.bincount(which, score(chunk)[rows], len(groups)).astype(float)

    def completed(self, pool: Pool, rows: Rows) -> Rows:
        """The rows, with all others of their groups."""
        wanted = partial(_in_groups, self.rule, self.keys[self.entries(rows)[1]])
        return Rows.union([rows, *pool.map(wanted, "Completing the groups")])


def _in_groups(rule: int, keys: Floats, chunk: Rows) -> Rows:
    rows, own = chunk.rules[rule].entries(len(chunk.positions))
    return chunk.take(np.unique(rows[np.isin(own, keys)]))
