"""Rules as linear constraints on which of some rows are picked."""

from collections.abc import Iterator, Sequence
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


def constraints_of(readers: Sequence[RuleReader], rows: Rows, which: Sequence[int]) -> Constraints:
    """The constraints of the rules numbered in `which`. A least distance has none here."""
    pieces, first = [NONE], 0
    for rule in which:
        for piece in _of_rule(readers[rule], rows.rules[rule], len(rows.positions)):
            piece.bounds["rule"] = rule
            pieces.append(piece._replace(constraint=piece.constraint + first))
            first += len(piece.bounds)
    return Constraints(*(_joined(column) for column in zip(*pieces, strict=True)))


def _joined(arrays: Sequence[Array]) -> Array:
    return np.concatenate(arrays, dtype=arrays[0].dtype)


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
