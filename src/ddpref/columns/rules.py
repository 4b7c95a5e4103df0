"""Reading what a rule needs of each row: whether it counts, in which groups, and at what cost."""

import logging
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.categories import read_keys
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.conditions import Condition
from ddpref.columns.ids import Ids
from ddpref.columns.kinds import ON_A_LINE, amount_of, block_of, feature_of, field_of
from ddpref.columns.numbers import Numbers, units_of
from ddpref.columns.rows import Ragged
from ddpref.columns.stated import Stated
from ddpref.language import Preference, Rule
from ddpref.tables import Table

_HUGE = 1000  # times a total's bound or, where that is 0, times a small cost


class RuleCells(NamedTuple):
    counts: Array | None  # which rows pass `where`; None if all do
    groups: Floats | Ragged | None
    cost: Array | None

    def entries(self, size: int) -> tuple[Ints, Floats | None]:
        """The rows that count, once for each of their groups, and those groups' keys."""
        if isinstance(self.groups, Ragged):
            rows, keys = self.groups.owners(), self.groups.values
            keep = slice(None) if self.counts is None else self.counts[rows]
            return rows[keep], keys[keep]
        if self.groups is None:
            return np.arange(size) if self.counts is None else np.flatnonzero(self.counts), None
        known = ~np.isnan(self.groups)
        rows = np.flatnonzero(known if self.counts is None else known & self.counts)
        return rows, self.groups[rows]


class RuleReader:
    """A rule, matched to a table's columns. A least distance is read by its `block`."""

    def __init__(self, rule: Rule, preference: Preference, table: Table, ids: Ids) -> None:
        self.rule = rule
        key = f'The rule "{rule}"'

        def field(name: str) -> Field:
            return field_of(name, preference, table, key)

        self.tests = [
            Condition(field(name), test, table, ids) for name, test in (rule.where or {}).items()
        ]
        self.per = [field(name) for name in rule.groups]
        self.sum: Field | None = None  # the column that is added up, for a total or a mean
        if rule.mean and field(rule.mean).kind == "date":
            self.sum = field(rule.mean)
        elif added := rule.sum or rule.mean:
            self.sum = amount_of(added, preference, table, key)
        self.listed: Ints | None = None  # the rows of `together` or `apart`
        if listed := rule.together or rule.apart:
            found = ids.rows(listed, key, required=False)
            rows = [rows[:1] for rows in found] if rule.together else found
            self.listed = np.unique(np.concatenate([np.empty(0, np.int64), *rows]))
        self.block: Block | None = None
        if rule.distance:
            self.block = block_of(replace(field(rule.distance), exact=True), table, ids)
        self.written = 1.0  # what a bare 1 in a bound is worth, in the column's numbers
        self.low, self.high = self._read_bounds(preference, table, key)
        self.unit = 1.0  # a typical cost or, for a mean, a typical gap from its bounds
        used = [*(test.field for test in self.tests), *self.per, *filter(None, [self.sum])]
        self.needs = [one.name for one in used]
        # The pool's groups, if each has a minimum or is taken whole; in that case, their sizes too.
        self.groups: Floats | None = None
        self.group_sizes: Ints | None = None
        if rule.whole:
            self.groups, self.group_sizes = np.unique(self._every_key(table), return_counts=True)

    def _read_bounds(self, preference: Preference, table: Table, key: str) -> list[float | None]:
        """`min` and `max` in the column's numbers; None for one that is missing, or is a share."""
        rule, column = self.rule, self.block.fields[0] if self.block else self.sum
        given = zip((rule.min, 1 if rule.apart else rule.max), rule.shares, strict=True)
        bounds: list[Any] = [bound if share is None else None for bound, share in given]
        units, is_gap = units_of("number"), not rule.mean
        if column:
            stated = Stated(column.name, column.kind, table, feature_of(column.name, preference))
            if rule.sum:
                self.written = stated.size_of_total(bounds, key)
            else:
                self.written = stated.size(bounds, key, gap=is_gap)
            bounds = [stated.value(bound, self.written, key) for bound in bounds]
            if isinstance(self.block, Numbers):
                units = self.block.units(column)
            elif column.kind in ON_A_LINE:
                units = units_of(column.kind)
        return [None if bound is None else units([bound], key, gap=is_gap)[0] for bound in bounds]

    def _every_key(self, table: Table) -> Floats:
        keys = [np.empty(0)]
        for part in table.parts(self.needs):
            cells = self.read(part.load(), np.arange(part.start, part.start + part.height))
            keys.append(np.asarray(cells.entries(part.height)[1]))
        return np.concatenate(keys)

    @property
    def is_budget(self) -> bool:
        return self.rule.is_budget

    def with_bounds(self, low: float | None, high: float | None) -> RuleReader:
        """The same rule with other bounds, in the column's numbers."""
        other = copy(self)
        other.low, other.high = low, high
        return other

    def wanted(self, rows: Ints, keys: Floats | None) -> Ints:
        """For a rule of all or none: how many rows of the pool are in each entry's group."""
        if self.listed is not None:
            return np.full(len(rows), len(self.listed))
        assert self.groups is not None and self.group_sizes is not None and keys is not None
        return self.group_sizes[self.groups.searchsorted(keys)]

    def read(self, table: Table, positions: Ints) -> RuleCells:
        counts = None if self.listed is None else np.isin(positions, self.listed)
        for test in self.tests:
            counts = test.passes(table) if counts is None else counts & test.passes(table)
        groups: Floats | Ragged | None = None
        for field in self.per:
            tagged = field.kind == "tags"
            own = (
                Ragged(*table.tag_keys(field.name, split=True))
                if tagged
                else read_keys(field, table)
            )
            groups = own if groups is None else _crossed(groups, own)
        cost = self.sum.numbers(table) if self.sum else None
        return RuleCells(counts, groups, cost)

    def survey(self, cells: RuleCells, size: int) -> Survey:
        """Counts unknown costs, and the rows that pass `where`."""
        unknown = 0 if cells.cost is None else size - np.count_nonzero(np.isfinite(cells.cost))
        passing = size if cells.counts is None else np.count_nonzero(cells.counts)
        covered = self.per and not self.rule.mean and (self.low or self.rule.shares[0])
        keys = cells.entries(size)[1] if covered else None
        return Survey(
            np.array([unknown, passing]), values=None if keys is None else np.unique(keys)
        )

    def fit(self, sample: RuleCells, survey: Survey) -> None:
        self.groups = self.groups if self.rule.whole else survey.values
        self.unknown, self.passing = survey.unknown.tolist()
        if sample.cost is not None:
            self.unit = self._typical(sample.cost[np.isfinite(sample.cost)].astype(float))
        if self.tests and not self.passing and not self.rule.is_wish:
            logging.getLogger("ddpref").warning('No row matches the rule "%s".', self.rule)

    def _typical(self, costs: Floats) -> float:
        """Tolerances are in this unit, so for a rule that must hold, huge costs are left out."""
        bounds = [one for one in (self.low, self.high) if one is not None and np.isfinite(one)]
        if self.rule.mean and bounds:
            costs, bounds = abs(costs[:, None] - bounds).min(axis=1), []
        if not (costs := abs(costs)).any():
            return 1.0
        if self.rule.is_wish:
            return float(costs.mean())
        huge = _HUGE * (max(map(abs, bounds), default=0) or np.quantile(costs[costs > 0], 0.1))
        usual = costs[costs <= huge]
        return float(usual.mean() if usual.any() else huge)


def _crossed(a: Floats | Ragged, b: Floats | Ragged) -> Floats | Ragged:
    """A key for each pair of a row's keys in `a` and in `b`."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return np.where(np.isnan(a + b), np.nan, mixed(a, b))
    a, b = (
        one if isinstance(one, Ragged) else Ragged.of(~np.isnan(one), one[~np.isnan(one)])
        for one in (a, b)
    )
    sizes = a.sizes() * b.sizes()
    pairs = Ragged.of(sizes, np.empty(0))
    rows = pairs.owners()
    first, second = np.divmod(np.arange(len(rows)) - pairs.offsets[rows], b.sizes()[rows])
    keys = mixed(a.values[a.offsets[rows] + first], b.values[b.offsets[rows] + second])
    return Ragged(pairs.offsets, keys)


def mixed(a: Floats, b: Floats) -> Floats:
    """One key in [0, 1) for each pair of keys."""
    return draws(_bits(draws(_bits(a), 1)) + _bits(draws(_bits(b), 2)) * 3, 3)


def _bits(keys: Floats) -> Ints:
    bits = (keys + 0.0).view(np.int64)  # adding 0 makes -0.0 the same key as 0.0
    return bits ^ (bits >> 32)  # small whole numbers differ in their top bits only
