"""Rules as linear constraints on which of some rows are picked."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.rows import Rows
from ddpref.columns.rules import RuleCells, RuleReader
from ddpref.language.rules import share

# low + low_share * k <= the sum of the picked rows' coefficients <= high + high_share * k
BOUNDS = np.dtype(
    [
        *((name, float) for name in ("low", "high", "low_share", "high_share")),
        ("rule", np.int64),
        ("summed", bool),  # in typical costs, where others are in items
        ("firm", bool),  # no change to the rule's min or max would loosen it
    ],
    align=True,
)


class Constraints(NamedTuple):
    """A sparse matrix, in order of rule, and the bounds on each of its constraints."""

    row: Ints
    constraint: Ints
    coefficient: Floats
    bounds: Array

    @staticmethod
    def joined(pieces: Sequence["Constraints"]) -> "Constraints":
        if len(pieces) == 1:
            return pieces[0]
        firsts = np.cumsum([0, *(len(piece.bounds) for piece in pieces)])
        shifted = [
            piece._replace(constraint=piece.constraint + first)
            for piece, first in zip(pieces, firsts, strict=False)
        ]
        arrays = zip(NONE, *shifted, strict=True)
        return Constraints(*(np.concatenate(same, dtype=same[0].dtype) for same in arrays))

    def limits(self, k: int) -> tuple[Floats, Floats]:
        """For sets of k. Counts become whole numbers, and sums get room for rounding."""
        bounds = self.bounds
        low, high = (bounds[side] + bounds[f"{side}_share"] * k for side in ("low", "high"))
        low, high = low - 1e-11 * (1 + abs(low)), high + 1e-11 * (1 + abs(high))
        summed = bounds["summed"]
        return np.where(summed, low, np.ceil(low)), np.where(summed, high, np.floor(high))

    def miss(self, k: int) -> float:
        """How far the set of all k rows is from meeting the bounds."""
        low, high = self.limits(k)
        load = np.bincount(self.constraint, self.coefficient, len(low))
        return float(np.maximum(low - load, load - high).clip(0).sum())


def caps(rows: Ints, groups: Ints, count: int, most: int) -> Constraints:
    """No more than `most` rows from each of `count` groups."""
    return _piece(rows, groups, np.ones(len(rows)), count, high=most, rule=-1)


def constraints_of(readers: Mapping[int, RuleReader], rows: Rows) -> Constraints:
    """The constraints of some rules, by their numbers. A least distance has none here."""
    pieces = []
    for rule, reader in readers.items():
        for piece in _of_rule(reader, rows.rules[rule], len(rows.positions)):
            piece.bounds["rule"] = rule
            pieces.append(piece)
    return Constraints.joined(pieces)


def _of_rule(reader: RuleReader, cells: RuleCells, size: int) -> Iterator[Constraints]:
    rule = reader.rule
    if rule.distance:
        return
    rows, keys = cells.entries(size)
    if rule.together:
        yield from _together(rows, 0 if reader.listed is None else len(reader.listed))
        return
    low_share, high_share = share(rule.min), share(rule.max)
    bounds = {
        "low": -np.inf if reader.low is None else reader.low / reader.unit,
        "high": np.inf if reader.high is None else reader.high / reader.unit,
    }
    weights = np.ones(len(rows))
    if cells.cost is None:
        for side, fraction in (("low", low_share), ("high", high_share)):
            bounds |= {} if fraction is None else {side: 0.0, f"{side}_share": fraction}
    else:
        unknown = ~np.isfinite(cells.cost)
        cost = _as_written(np.where(unknown, 0, cells.cost)) / reader.unit
        shared = low_share is not None or high_share is not None
        barred = np.flatnonzero(unknown) if shared else np.unique(rows[unknown[rows]])
        yield _piece(barred, None, np.ones(len(barred)), 1, high=0.0, firm=True)
        for side, fraction in (("low", low_share), ("high", high_share)):
            if fraction is not None:  # the part that counts, less its share of the whole
                excess = cost * (np.asarray(cells.counts) - fraction)
                yield _piece(np.arange(size), None, excess, 1, summed=True, **{side: 0.0})
        weights, bounds["summed"] = cost[rows], True
    if keys is None:
        yield _piece(rows, None, weights, 1, **bounds)
    else:
        groups = np.unique(keys) if reader.groups is None else reader.groups
        yield _piece(rows, np.searchsorted(groups, keys), weights, len(groups), **bounds)


def _as_written(costs: Array) -> Floats:
    """A float32 0.1 means 0.1, or three of them would be over a budget of 0.3."""
    return (costs.astype(str) if costs.dtype == np.float32 else costs).astype(float)


def _together(rows: Ints, wanted: int) -> Iterator[Constraints]:
    """Each of the rows is picked if the first is. If some are not at hand, none is picked."""
    if len(rows) < wanted:
        yield _piece(rows, None, np.ones(len(rows)), 1, high=0.0, firm=True)
    elif (links := len(rows) - 1) > 0:
        ends = np.concatenate([rows[1:], np.full(links, rows[0])])
        signs = np.repeat([1.0, -1.0], links)
        yield _piece(ends, np.tile(np.arange(links), 2), signs, links, low=0, high=0, firm=True)


def _piece(
    rows: Ints, constraint: Ints | None, coefficient: Floats, count: int, **settings: float
) -> Constraints:
    bounds = np.zeros(count, BOUNDS)
    for name, value in ({"low": -np.inf, "high": np.inf} | settings).items():
        bounds[name] = value
    return Constraints(rows, rows * 0 if constraint is None else constraint, coefficient, bounds)


NONE = _piece(np.empty(0, np.int64), None, np.empty(0), 0)
