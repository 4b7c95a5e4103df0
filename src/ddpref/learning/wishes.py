"""Rules that every example obeys, and that chance would not explain."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.language import Kind, Rule
from ddpref.learning import cells, writing
from ddpref.learning.examples import Examples

_DRAWS = 64  # chance sets for each example
_MOST_SETS = 40  # on which chance is tried; a rule must still hold in all
_MOST_VALUES = 12  # of a column, that may each get a quota
_LEVEL = 0.01  # the chance of proposing any rule for sets that follow none
_MOST_RULES = 8


class Candidate(NamedTuple):
    rule: Rule
    holds: Callable[[Ints], Array]  # for each of several sets [set, item]


def propose(examples: Examples, rng: np.random.Generator) -> list[Rule]:
    """Chance has two readings, and a rule must beat both.

    Sets drawn from each pool show what the pool forces. Sets drawn from all the chosen items show
    what mere liking brings, which is the quality's job.
    """
    sets = [one.chosen for one in examples.sets]
    if len(sets) < 3 or not (candidates := list(_candidates(examples, sets))):
        return []
    some = [one for one in examples.sets if len(one.chosen) <= 500][:_MOST_SETS]
    chosen = examples.chosen()
    readings = [[_draw(chosen, len(one.chosen), rng) for one in some]]
    if examples.has_pools:
        readings.append([_draw(p, len(own), rng) for own, p in some if p is not None])
    bar = math.log(_LEVEL / len(candidates))
    found = []
    for number, (rule, holds) in enumerate(candidates):
        chance = -math.inf
        for draws in readings:
            if chance < bar:
                rates = [(holds(drawn).sum() + 1) / (_DRAWS + 1) for drawn in draws]
                chance = max(chance, float(np.log(rates).sum()))
        if chance < bar:
            found.append((chance, number, rule))
    return [rule for *_, rule in sorted(found)[:_MOST_RULES]]


def _draw(rows: Ints, size: int, rng: np.random.Generator) -> Ints:
    if len(rows) > 20 * size:
        rows = rng.choice(rows, 20 * size, replace=False)
    return rng.permuted(np.tile(rows, (_DRAWS, 1)), axis=1)[:, :size]


def _candidates(examples: Examples, sets: list[Ints]) -> Iterator[Candidate]:
    table = examples.table
    for name in examples.features:
        kind = cells.kind_of(table, name)
        if kind in ("category", "boolean", "tags"):
            labels = cells.labels(table, name)
            counts = labels.counts(examples.chosen())
            if kind == "tags" or np.count_nonzero(counts) > 2:
                yield from _cap(name, labels, sets)
            common = np.argsort(-counts, kind="stable")[: 1 if kind == "boolean" else _MOST_VALUES]
            for code in common[counts[common] >= len(sets) / 3]:
                has = labels.means(np.arange(table.height), np.arange(len(counts)) == code) > 0
                value = labels.names[code] == "true" if kind == "boolean" else labels.names[code]
                yield from _quota({name: value}, has, sets)
        elif kind in ("number", "duration"):
            yield from _budget(name, kind, cells.numbers(table, name), sets)


def _cap(name: str, labels: cells.Labels, sets: list[Ints]) -> Iterator[Candidate]:
    def crowd(drawn: Ints) -> Ints:
        """The most items of each set that share a value. An item drawn twice counts once."""
        drawn = np.sort(drawn, axis=1)
        owners, codes, _ = labels.of(drawn.ravel())
        new = (np.diff(drawn, axis=1, prepend=-1) != 0).ravel()[owners]
        keys = (owners // drawn.shape[1] * len(labels.names) + codes)[new]
        keys, counts = np.unique(keys, return_counts=True)
        most = np.zeros(len(drawn), np.int64)
        np.maximum.at(most, keys // max(len(labels.names), 1), counts)
        return most

    cap = max(int(crowd(one[None])[0]) for one in sets)
    if 0 < cap <= min(3, max(map(len, sets)) / 2):
        yield Candidate(Rule(per=name, max=cap), lambda drawn: crowd(drawn) <= cap)


def _quota(where: dict[str, object], has: Array, sets: list[Ints]) -> Iterator[Candidate]:
    """A count that never varies, or at least one, or at most one. A wider band is no rule."""
    counts, sizes = np.array([(has[one].sum(), len(one)) for one in sets]).T
    low, high = int(counts.min()), int(counts.max())
    shares = counts / sizes
    if (counts == sizes).all() or not high:
        return
    if np.ptp(shares) < 1e-9 and high > 1:  # a share carries over to any k
        part = float(shares[0])
        floor, ceiling = (f"{side(round(part * 100, 6))}%" for side in (math.floor, math.ceil))
        rule = Rule(where=where, min=floor, max=ceiling)
        yield Candidate(rule, lambda drawn: abs(has[drawn].mean(axis=1) - part) < 1e-9)
        return
    least, most = (low, high) if low == high else (min(low, 1), 1 if high == 1 else math.inf)
    if least or most == 1:
        rule = Rule(where=where, min=least or None, max=None if most == math.inf else most)
        yield Candidate(rule, lambda drawn: _within(has[drawn].sum(axis=1), least, most))


def _budget(name: str, kind: Kind, costs: Floats, sets: list[Ints]) -> Iterator[Candidate]:
    """A total that varies far less than the items' own costs would make it.

    Among sets of one size an even spread steadies a total too, so only other sets show a budget.
    """
    if len(set(map(len, sets))) == 1:
        return
    totals, each = np.array([costs[one].sum() for one in sets]), costs[np.concatenate(sets)]
    if np.isnan(totals).any() or each.min() < 0 or not np.ptp(each):
        return
    loose = each.std() * math.sqrt(len(each) / len(sets))
    if np.ptp(totals) > min(2 * loose, 0.15 * totals.max()):
        return
    unit = 10.0 ** math.floor(math.log10(max(np.ptp(totals), loose / 10)))
    low = writing.rounded(math.floor(totals.min() / unit + 1e-9) * unit, 12)
    high = writing.rounded(math.ceil(totals.max() / unit - 1e-9) * unit, 12)
    ends: list[Any] = [tables.spell(end, kind) for end in (low, high)]
    rule = Rule(sum=name, min=ends[0], max=ends[1])
    yield Candidate(rule, lambda drawn: _within(costs[drawn].sum(axis=1), low, high))


def _within(loads: Array, low: float, high: float) -> Array:
    return (loads >= low) & (loads <= high)
