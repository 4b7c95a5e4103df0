"""Rules that every example obeys, and that chance would not explain."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ddpref import tables
from ddpref.columns.compiled import Array, Ints
from ddpref.language import Kind, Rule
from ddpref.learning import cells, writing
from ddpref.learning.chance import random_subsets
from ddpref.learning.choices import Choices
from ddpref.learning.examples import Examples
from ddpref.tables import Table

_DRAWS = 64  # chance sets for each example
_MOST_SETS = 40  # on which chance is tried; a rule must still hold in all
_MOST_VALUES = 12  # of a column, that may each get a quota
_LEVEL = 0.01  # the chance of proposing any rule for sets that follow none
_MOST_RULES = 8


class Wish(NamedTuple):
    rule: Rule
    holds: Callable[[Ints], Array]  # for each of several sets [set, item]


def propose(examples: Examples) -> list[Wish]:
    """Chance has two readings, and a rule must beat both.

    Sets drawn from each pool show what the pool forces. Sets drawn from all the chosen items show
    what mere liking brings, which is the quality's job.
    """
    if len(examples) < 3 or not (candidates := list(_candidates(examples))):
        return []
    rng = np.random.default_rng(0)
    some = [one for one in examples.sets if len(one.chosen) <= 500][:_MOST_SETS]
    chosen = examples.chosen()
    readings = [[random_subsets(chosen, len(one.chosen), _DRAWS, rng) for one in some]]
    if examples.has_pools:
        readings.append(
            [random_subsets(p, len(own), _DRAWS, rng) for own, p in some if p is not None]
        )
    bar = math.log(_LEVEL / len(candidates))
    found = []
    for number, (rule, holds) in enumerate(candidates):
        chance = -math.inf
        for draws in readings:
            if chance < bar:
                rates = [(holds(drawn).sum() + 1) / (_DRAWS + 1) for drawn in draws]
                chance = max(chance, float(np.log(rates).sum()))
        if chance < bar:
            found.append((chance, number, Wish(rule, holds)))
    return [wish for *_, wish in sorted(found)[:_MOST_RULES]]


def without_barred(choices: Choices, wishes: Sequence[Wish]) -> Choices:
    """A rival that a rule kept out says nothing about quality or diversity."""
    offset = choices.offset.copy()
    for one, span in choices.spans() if wishes else ():
        leaving = np.arange(one.leaving)
        swapped = np.tile(one.members, (one.leaving, offset.shape[1], 1))
        swapped[leaving, :, leaving] = choices.rows[span]
        for wish in wishes:
            holds = wish.holds(swapped.reshape(-1, len(one.members))).reshape(one.leaving, -1)
            offset[span][holds[:, :1] & ~holds] = -np.inf
    return replace(choices, offset=offset)


def _candidates(examples: Examples) -> Iterator[Wish]:
    table, sets = examples.table, examples.membership()
    for name in examples.features:
        kind = cells.kind_of(table, name)
        if kind in ("category", "boolean", "tags"):
            labels = cells.labels(table, name)
            counts = labels.counts(examples.chosen())
            yield from _cap(name, labels, sets)
            common = np.argsort(-counts, kind="stable")[: 1 if kind == "boolean" else _MOST_VALUES]
            for code in common[counts[common] >= len(examples) / 3]:
                has = labels.matrix @ (np.arange(len(counts)) == code) > 0
                value = labels.names[code] == "true" if kind == "boolean" else labels.names[code]
                yield from _quota({name: value}, has, sets)
        elif kind in ("number", "duration"):
            yield from _budget(table, name, kind, sets)


def _cap(name: str, labels: cells.Labels, sets: sparse.csr_array) -> Iterator[Wish]:
    def crowd(drawn: Ints) -> Ints:
        """The most items of each set that share a value. An item drawn twice counts once."""
        drawn = np.sort(drawn, axis=1)
        owners, codes = labels.matrix[drawn.ravel()].nonzero()
        new = (np.diff(drawn, axis=1, prepend=-1) != 0).ravel()[owners]
        keys = (owners.astype(np.int64) // drawn.shape[1] * len(labels.names) + codes)[new]
        keys, counts = np.unique(keys, return_counts=True)
        most = np.zeros(len(drawn), np.int64)
        np.maximum.at(most, keys // max(len(labels.names), 1), counts)
        return most

    counts, size = sets @ labels.matrix, sets.sum(axis=1).max()
    cap, values = int(counts.data.max(initial=0)), len(np.unique(counts.indices))
    # A cap that leaves no room is a share of each value, which the quotas say for any k.
    if 0 < cap <= min(3, size / 2) and cap * values > size:
        yield Wish(Rule(per=name, max=cap), lambda drawn: crowd(drawn) <= cap)


def _quota(where: dict[str, object], has: Array, sets: sparse.csr_array) -> Iterator[Wish]:
    """A share or count that never varies, at least one, or at most one. Any wider is no rule."""
    counts, sizes = sets @ has, sets.sum(axis=1)
    low, high = int(counts.min()), int(counts.max())
    shares = counts / sizes
    if (counts == sizes).all() or not high:
        return
    if np.ptp(shares) < 1e-9:  # a share carries over to any k
        part = float(shares[0])
        floor, ceiling = (f"{side(round(part * 100, 6))}%" for side in (math.floor, math.ceil))
        rule = Rule(where=where, min=floor, max=ceiling)
        yield Wish(rule, lambda drawn: abs(has[drawn].mean(axis=1) - part) < 1e-9)
        return
    least, most = (low, high) if low == high else (min(low, 1), 1 if high == 1 else math.inf)
    if least or most == 1:
        rule = Rule(where=where, min=least or None, max=None if most == math.inf else most)
        yield Wish(rule, lambda drawn: _within(has[drawn].sum(axis=1), least, most))


def _budget(table: Table, name: str, kind: Kind, sets: sparse.csr_array) -> Iterator[Wish]:
    """A total that varies far less than the items' own costs would make it.

    Among sets of one size an even spread steadies a total too, so only other sets show a budget.
    """
    if not np.ptp(sets.sum(axis=1)):
        return
    costs = cells.numbers(table, name)
    totals, each = sets @ costs, costs[sets.indices]
    if np.isnan(totals).any() or each.min() < 0 or not np.ptp(each):
        return
    loose = each.std() * math.sqrt(len(each) / len(totals))
    if np.ptp(totals) > min(2 * loose, 0.15 * totals.max()):
        return
    unit = 10.0 ** math.floor(math.log10(max(np.ptp(totals), loose / 10)))
    low = writing.rounded(math.floor(totals.min() / unit + 1e-9) * unit, 12)
    high = writing.rounded(math.ceil(totals.max() / unit - 1e-9) * unit, 12)
    ends: list[Any] = [tables.spell(end, kind, table.unit(name)) for end in (low, high)]
    rule = Rule(sum=name, min=ends[0], max=ends[1])
    yield Wish(rule, lambda drawn: _within(costs[drawn].sum(axis=1), low, high))


def _within(loads: Array, low: float, high: float) -> Array:
    return (loads >= low) & (loads <= high)
