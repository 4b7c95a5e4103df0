"""Rules as linear constraints on which of some rows are picked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.rows import Rows, take
from ddpref.columns.rules import RuleCells, RuleReader, mixed

ROUNDING = 1e-15  # of the numbers in a sum, as a share of their sizes
_DRIFT = 1e-11  # in typical costs
_TAME = 100.0  # typical costs, up to which no coefficient is cut

# low + low_share * k <= the sum of the picked rows' coefficients <= high + high_share * k
BOUNDS = np.dtype(
    [
        *((name, float) for name in ("low", "high", "low_share", "high_share")),
        ("rule", np.int64),
        ("key", float),  # the same for a constraint whichever rows are at hand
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
    def joined(pieces: Sequence[Constraints]) -> Constraints:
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
        """For sets of k. Counts become whole numbers, and running sums get room to drift."""
        low, high = self._limit("low", k), self._limit("high", k)
        low, high = low - _DRIFT * (1 + abs(low)), high + _DRIFT * (1 + abs(high))
        summed = self.bounds["summed"]
        return np.where(summed, low, np.ceil(low)), np.where(summed, high, np.floor(high))

    def _limit(self, side: str, k: int) -> Floats:
        return np.asarray(self.bounds[side] + self.bounds[f"{side}_share"] * k)

    def miss(self, k: int) -> float:
        """How far the set of all k rows is from meeting the bounds."""
        return float(self.excess("low", k).sum() + self.excess("high", k).sum())

    def excess(self, side: str, k: int, taken: Ints | None = None) -> Floats:
        """How far each total is past its bound, with each row taken once or as often as `taken`.

        A sum may be past it only by the rounding of its own numbers, as 0.1 + 0.2 is past 0.3.
        """
        summed, sign = self.bounds["summed"], 1 if side == "high" else -1
        parts = self.coefficient * (1 if taken is None else taken[self.row])
        limit = np.where(summed, self._limit(side, k), self.limits(k)[side == "high"])
        excess = sign * (np.bincount(self.constraint, parts, len(limit)) - limit)
        scale = np.bincount(self.constraint, abs(parts), len(limit)) + abs(limit)
        for c in np.flatnonzero(summed & (abs(excess) < _DRIFT * scale)):
            excess[c] = sign * math.fsum([*parts[(self.constraint == c) & (parts != 0)], -limit[c]])
        # The bound of a mean or a share is 0 here, and what was rounded lies in the coefficients.
        rounding = summed * (ROUNDING * np.nan_to_num(scale) + _DRIFT * (limit == 0))
        return np.where(excess > rounding, excess, 0.0)

    def tamed(self, k: int) -> Constraints:
        """With the same answers for up to k rows, and no coefficient so large that it hides others.

        One that passes the bounds whatever else is picked does so just as well when cut down.
        """
        if abs(self.coefficient).max(initial=0) < _TAME:
            return self
        ends = np.array([self._limit("low", k), self._limit("high", k)])
        reach = abs(np.where(np.isfinite(ends), ends, 0)).max(axis=0)
        lowest, highest = np.zeros((2, len(reach)))
        np.minimum.at(lowest, self.constraint, self.coefficient)
        np.maximum.at(highest, self.constraint, self.coefficient)
        floor, ceiling = (_TAME + 2 * (reach + k * abs(other)) for other in (highest, lowest))
        cut = self.coefficient.clip(-floor[self.constraint], ceiling[self.constraint])
        return self._replace(coefficient=cut)

    def barred(self) -> Ints:
        """The rows that no set may hold."""
        bars = self.bounds["firm"] & (self.bounds["low"] < 0)
        return np.asarray(self.row[bars[self.constraint]])

    def linked(self, count: int, among: Array | bool = True) -> Ints:
        """Numbers `count` rows from 0, with one number for rows that must come together."""
        links = (self.bounds["firm"] & (self.bounds["low"] == 0) & among)[self.constraint]
        a, b = (self.row[links & (self.coefficient == sign)] for sign in (1, -1))
        label = np.arange(count)
        while (label[a] != label[b]).any():
            np.minimum.at(label, np.append(a, b), np.append(label[b], label[a]))
            label = label[label]
        return np.asarray(np.cumsum(label == np.arange(count))[label] - 1)


def caps(rows: Ints, groups: Ints, count: int, most: int) -> Constraints:
    """No more than `most` rows from each of `count` groups."""
    return _piece(rows, groups, np.ones(len(rows)), count, high=most, rule=-1)


def constraints_of(readers: Mapping[int, RuleReader], rows: Rows) -> Constraints:
    """The constraints of some rules, by their numbers. A least distance has none here."""
    pieces = []
    for rule, reader in readers.items():
        for number, piece in enumerate(_of_rule(reader, rows.rules[rule], len(rows.positions))):
            piece.bounds["rule"] = rule
            piece.bounds["key"] = mixed(piece.bounds["key"], np.array([8.0 * rule + number]))
            pieces.append(piece)
    return Constraints.joined(pieces)


def miss_of_sums(readers: Mapping[int, RuleReader], rows: Rows, members: Ints) -> float:
    """A search adds and subtracts as it goes, so its set is checked against the true costs."""
    summed = {r: one for r, one in readers.items() if one.sum and not one.rule.is_wish}
    picks = Rows(rows.positions[members], (), take(rows.rules, members)) if summed else None
    return constraints_of(summed, picks).miss(len(members)) if picks else 0.0


def _of_rule(reader: RuleReader, cells: RuleCells, size: int) -> Iterator[Constraints]:
    rule = reader.rule
    if rule.distance:
        return
    rows, keys = cells.entries(size)
    group, groups = np.zeros_like(rows), np.zeros(1)
    if keys is not None:
        groups = np.unique(keys) if reader.groups is None or rule.whole else reader.groups
        group = np.searchsorted(groups, keys)
    if rule.whole or rule.together:
        yield from _all_or_none(rows, group, reader.wanted(rows, keys), rule.is_wish)
        return

    def per_group(coefficients: Floats, **settings: float) -> Constraints:
        piece = _piece(rows, group, coefficients, len(groups), **settings)
        piece.bounds["key"] = groups
        return piece

    stated = [(s, b) for s, b in (("low", reader.low), ("high", reader.high)) if b is not None]
    shares = [(s, f) for s, f in zip(("low", "high"), rule.shares, strict=True) if f is not None]
    bounds = {side: bound / reader.unit for side, bound in stated}
    if cells.cost is None:
        for side, fraction in shares:
            bounds |= {side: 0.0, f"{side}_share": fraction}
        yield per_group(np.ones(len(rows)), **bounds)
        return
    unknown = ~np.isfinite(cells.cost)
    cost = _as_written(np.where(unknown, 0, cells.cost))
    barred = np.flatnonzero(unknown) if shares else np.unique(rows[unknown[rows]])
    yield _barred(barred)
    for side, fraction in shares:  # the part that counts, less its share of the whole
        excess = cost * (np.asarray(cells.counts) - fraction) / reader.unit
        yield _piece(np.arange(size), None, excess, 1, summed=True, **{side: 0.0})
    if rule.mean:  # the gaps from a bound add up to 0 when the mean lies on it
        for side, bound in stated:
            if np.isfinite(bound):
                yield per_group((cost[rows] - bound) / reader.unit, summed=True, **{side: 0.0})
    else:
        yield per_group(cost[rows] / reader.unit, summed=True, **bounds)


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
