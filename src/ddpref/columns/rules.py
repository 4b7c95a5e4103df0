"""Reading what a rule needs of each row: whether it counts, in which groups, and at what cost."""

import logging
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.categories import keys_of, read_keys
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.cyclic import Cyclic
from ddpref.columns.ids import Ids
from ddpref.columns.kinds import ON_A_LINE, amount_of, block_of, feature_of, field_of
from ddpref.columns.numbers import Numbers, units_of
from ddpref.columns.ordered import Ordered
from ddpref.columns.rows import Ragged
from ddpref.columns.stated import Stated
from ddpref.errors import InputError
from ddpref.language import Preference, Rule
from ddpref.language.rules import share
from ddpref.tables import NO_UNIT, Table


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
            _Test(field(name), test, table, ids) for name, test in (rule.where or {}).items()
        ]
        self.per = [field(name) for name in rule.groups]
        self.sum = amount_of(rule.sum, preference, table, key) if rule.sum else None
        self.listed: Ints | None = None  # the rows of `together` or `apart`
        if listed := rule.together or rule.apart:
            found = ids.rows(listed, key, required=False)
            rows = [rows[:1] for rows in found] if rule.together else found
            self.listed = np.unique(np.concatenate([np.empty(0, np.int64), *rows]))
        self.block: Block | None = None
        units = units_of("duration" if self.sum and self.sum.kind == "duration" else "number")
        if rule.distance:
            apart = field(rule.distance)
            apart.exact = True
            self.block = block_of(apart, table, ids)
            units = self.block.units(apart) if isinstance(self.block, Numbers) else units
        bounds: list[Any] = [
            None if share(bound) is not None else bound
            for bound in (rule.min, 1 if rule.apart else rule.max)
        ]
        self.written = 1.0  # what a bare 1 in a bound is worth, in the column's numbers
        if of := apart if rule.distance else self.sum:
            stated = Stated(of.name, of.kind, table, feature_of(of.name, preference))
            self.written = (
                stated.size_of_total(bounds, key)
                if self.sum
                else stated.size(bounds, key, gap=True)
            )
            bounds = [stated.value(bound, self.written, key) for bound in bounds]
        self.low, self.high = (
            None if bound is None else units([bound], key, gap=True)[0] for bound in bounds
        )
        self.unit = 1.0  # a typical cost
        self.groups: Floats | None = None  # every group of the pool, if each has a minimum
        used = [*(test.field for test in self.tests), *self.per, *filter(None, [self.sum])]
        self.needs = [one.name for one in used]

    @property
    def is_budget(self) -> bool:
        """Whether the rule holds one plain total within bounds."""
        shared = share(self.rule.min) is not None or share(self.rule.max) is not None
        return bool(self.sum) and not (self.per or shared or self.rule.is_wish)

    def with_bounds(self, low: float | None, high: float | None) -> "RuleReader":
        """The same rule with other bounds, in the column's numbers."""
        other = copy(self)
        other.low, other.high = low, high
        return other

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
        covered = self.per and (self.low or share(self.rule.min))
        keys = cells.entries(size)[1] if covered else None
        return Survey(
            np.array([unknown, passing]), values=None if keys is None else np.unique(keys)
        )

    def fit(self, sample: RuleCells, survey: Survey) -> None:
        self.groups = survey.values
        self.unknown, self.passing = survey.unknown.tolist()
        if sample.cost is not None:
            costs = np.abs(sample.cost[np.isfinite(sample.cost)].astype(float))
            self.unit = float(costs.mean()) if costs.any() else 1.0
        if self.tests and not self.passing and not self.rule.is_wish:
            logging.getLogger("ddpref").warning('No row matches the rule "%s".', self.rule)


class _Test:
    """One column's condition in `where`. An unknown cell matches no value."""

    def __init__(self, field: Field, test: Any, table: Table, ids: Ids) -> None:
        self.field, self.negated = field, False
        while isinstance(test, dict) and "not" in test:
            test, self.negated = test["not"], not self.negated
        values = test if isinstance(test, list) else [test]
        if field.kind == "vector":
            raise InputError(f"{field.key} cannot filter on the vectors of {field.name!r}.")
        self.numbers: Numbers | None = None
        measured = field.kind == "number" and table.unit(field.name) != NO_UNIT
        if isinstance(test, dict) or measured or field.kind in ("date", "duration"):
            if field.kind not in (*ON_A_LINE, "ordered", "cyclic"):
                field.kind = "number"
            block = block_of(field, table, ids)
            assert isinstance(block, Numbers)
            self.numbers, units = block, block.units(field)
            values = test["between"] if isinstance(test, dict) else values
            if not field.feature.levels:
                values = Stated(field.name, field.kind, table, None).values(values, field.key)
            starts, ends = (values[:1], values[1:]) if isinstance(test, dict) else (values, values)
            lows, highs = units(starts, field.key), units(ends, field.key, end=True)
            self.spans = list(zip(lows, highs, strict=True))
        else:
            if field.kind == "ordered":
                Ordered(field).units(field)(values, field.key)  # names a misspelt level
            self.keys = keys_of(field, values)

    def passes(self, table: Table) -> Array:
        if self.numbers is not None:
            values = self.numbers.read(table).matrices[0][:, 0]
            found = np.zeros(len(values), bool)
            for low, high in self.spans:
                wraps = low > high and isinstance(self.numbers, Cyclic)
                found |= (np.logical_or if wraps else np.logical_and)(low <= values, values <= high)
            found &= np.isfinite(values)
        elif self.field.kind == "tags":
            tags = Ragged(*table.tag_keys(self.field.name, split=True))
            found = np.zeros(len(tags), bool)
            hits = np.flatnonzero(np.isin(tags.values, self.keys))
            found[np.searchsorted(tags.offsets, hits, side="right") - 1] = True
        else:
            found = np.isin(read_keys(self.field, table), self.keys)
        return ~found if self.negated else found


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
