"""Rules as linear constraints on which of some rows are picked."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.rows import Rows
from ddpref.columns.rules import RuleCells, RuleReader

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
    group, count = np.zeros_like(rows), 1
    if keys is not None:
        groups = np.unique(keys) if reader.groups is None or rule.whole else reader.groups
        group, count = np.searchsorted(groups, keys), len(groups)
    if rule.whole or rule.together:
        yield from _all_or_none(rows, group, reader.wanted(rows, keys), rule.is_wish)
        return
    bounds = {"low": -np.inf, "high": np.inf}
    stated = [(s, b) for s, b in (("low", reader.low), ("high", reader.high)) if b is not None]
    shares = [(side, one) for side, one in zip(bounds, rule.shares, strict=True) if one is not None]
    bounds |= {side: bound / reader.unit for side, bound in stated}
    if cells.cost is None:
        for side, fraction in shares:
            bounds |= {side: 0.0, f"{side}_share": fraction}
        yield _piece(rows, group, np.ones(len(rows)), count, **bounds)
        return
    unknown = ~np.isfinite(cells.cost)
    cost = _as_written(np.where(unknown, 0, cells.cost)) / reader.unit
    barred = np.flatnonzero(unknown) if shares else np.unique(rows[unknown[rows]])
    yield _barred(barred)
    for side, fraction in shares:  # the part that counts, less its share of the whole
        excess = cost * (np.asarray(cells.counts) - fraction)
        yield _piece(np.arange(size), None, excess, 1, summed=True, **{side: 0.0})
    if rule.mean:  # the gaps from a bound add up to 0 when the mean lies on it
        for side, _ in stated:
            yield _piece(rows, group, cost[rows] - bounds[side], count, summed=True, **{side: 0.0})
    else:
        yield _piece(rows, group, cost[rows], count, summed=True, **bounds)


def means(cells: RuleCells) -> Floats:
    """The mean cost in each group that some of the rows are in."""
    assert cells.cost is not None
    rows, keys = cells.entries(len(cells.cost))
    group = rows * 0 if keys is None else np.unique(keys, return_inverse=True)[1]
    return np.bincount(group, _as_written(cells.cost)[rows]) / np.bincount(group)


def _as_written(costs: Array) -> Floats:
    """A float32 0.1 means 0.1, or three of them would be over a budget of 0.3."""
    return (costs.astype(str) if costs.dtype == np.float32 else costs).astype(float)


def _all_or_none(rows: Ints, group: Ints, wanted: Ints, is_wish: bool) -> Iterator[Constraints]:
    """`wanted` is the size of each row's group in the pool, not all of which may be at hand."""
    order = np.argsort(group, kind="stable")
    rows, group, wanted = rows[order], group[order], wanted[order]
    first, at_hand = group.searchsorted(group), np.bincount(group)[group]
    if is_wish:  # each pick misses by the rows of its group that are left out
        own = np.repeat(np.arange(len(rows)), at_hand)
        mate = first[own] + np.arange(len(own)) - own.searchsorted(own)
        weights = np.where(mate == own, wanted[own] - 1.0, -1.0)
        yield _piece(rows[mate], own, weights, len(rows), high=0.0, firm=True)
        return
    yield _barred(np.unique(rows[at_hand < wanted]))
    linked = np.flatnonzero((at_hand == wanted) & (first < np.arange(len(rows))))
    ends, links = np.concatenate([rows[linked], rows[first[linked]]]), len(linked)
    signs = np.repeat([1.0, -1.0], links)  # each row is picked if its group's first is
    yield _piece(ends, np.tile(np.arange(links), 2), signs, links, low=0, high=0, firm=True)


def _barred(rows: Ints) -> Constraints:
    return _piece(rows, None, np.ones(len(rows)), 1, high=0.0, firm=True)


def _piece(
    rows: Ints, constraint: Ints | None, coefficient: Floats, count: int, **settings: float
) -> Constraints:
    bounds = np.zeros(count, BOUNDS)
    for name, value in ({"low": -np.inf, "high": np.inf} | settings).items():
        bounds[name] = value
    return Constraints(rows, rows * 0 if constraint is None else constraint, coefficient, bounds)


NONE = _piece(np.empty(0, np.int64), None, np.empty(0), 0)
