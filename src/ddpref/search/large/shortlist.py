"""Choosing which rows of each chunk go on to the working set.

The best rows alone would not do: they may all share an artist, cost too much, or lack the quota's
genre. So the shortlist also keeps the best of each stratum that a rule or a strong feature makes.
Each list is the same whether taken from the whole pool or from its chunks' lists.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import NamedTuple

import numpy as np

from ddpref.columns import Geometry, Rows
from ddpref.columns.compiled import Array, Floats, Ints, bucket, draw, draws, frozen, inner, kernel
from ddpref.columns.points import Points
from ddpref.columns.rows import Cells, Ragged, Slabs
from ddpref.columns.rules import RuleReader
from ddpref.objective import Objective
from ddpref.objective.term import Form
from ddpref.search.large.whole_groups import GroupScores
from ddpref.search.problem import Problem

_BUCKETS = 4096  # groups are hashed into at least so many, afresh on each pass
_STRONG = 0.15  # the share of the weight of all terms on pairs from which a feature gets strata
_LITTLE = 0.25  # of V; pairs that weigh less in all count as if they weighed this


class Winners(NamedTuple):
    """The best rows, with no more than `each` from one bucket and `most` in all."""

    positions: Ints
    scores: Floats
    buckets: Floats | None  # a key for each row's group
    each: int
    most: int

    def trimmed(self, seed: int) -> Winners:
        # If the best few fill the list, as they do when groups are many, no other row could enter.
        wide = self.buckets is not None
        keep = top(self.scores, self.positions, self.most * (4 if wide else 1), seed)
        best = self._only(keep)._capped(seed) if wide else self._only(keep)
        return self._capped(seed) if wide and len(best.positions) < self.most else best

    def _capped(self, seed: int) -> Winners:
        assert self.buckets is not None
        buckets = max(_BUCKETS, 8 << (self.most // self.each).bit_length())
        kept = np.full((buckets if self.each <= 64 else 64, self.each), -1)
        bars = np.full(len(kept), -np.inf)
        _best_of_each(self.scores, self.positions, frozen(self.buckets), seed, bars, kept)
        keep = kept[kept >= 0]
        return self._only(keep[top(self.scores[keep], self.positions[keep], self.most, seed)])

    def _only(self, keep: Ints) -> Winners:
        buckets = None if self.buckets is None else self.buckets[keep]
        return Winners(self.positions[keep], self.scores[keep], buckets, self.each, self.most)


class Shortlist(NamedTuple):
    rows: Rows
    lists: list[Winners]  # the overall best, then each stratum's


class Shortlister[S: Callable[[Rows], Floats]]:
    """The job that a pass runs on each chunk."""

    def __init__(
        self,
        problem: Problem,
        scorer: S,
        k: int,
        count: int,
        seed: int,
        crowded: bool,
        strong: Sequence[tuple[tuple[int, ...], int]] = (),
        high: float = -np.inf,
    ) -> None:
        """It lists the best `count` rows and, if those are `crowded` by equals, as many others.

        Only rows that score `high` or more can stand for the values of the `strong` columns.
        """
        objective, sample = problem.objective, problem.pool.sample
        self.rules, self.exclude, self.scorer = objective.rules, problem.exclude, scorer
        self.k, self.count, self.seed, self.crowded = k, count, seed, crowded
        costs = {r: sample.rules[r].cost for r in self.rules}
        self.cost_edges = {r: _edges(cost) for r, cost in costs.items() if cost is not None}
        self.features: list[tuple[tuple[int, ...], Floats | None]] = []
        for path, geometry in strong:
            if geometry < Geometry.DENSE and (values := _values(sample, path)) is not None:
                edges = None if geometry == Geometry.EQUAL else _edges(values, max(32, 4 * k))
                self.features.append((path, edges))
        self.high = high
        self.steps = 4  # a column is parted into so many steps to its least distance
        self.spaced = {  # by rule, the block that holds that column
            r: objective.encoder.blocks.index(one.block)
            for r, one in self.rules.items()
            if one.block and one.low
        }
        self.whole: dict[int, GroupScores] = {}  # by rule

    def over(self, problem: Problem) -> Shortlist:
        """The pool's shortlist. Groups that are taken whole are scored whole, and listed whole."""
        pool = problem.pool
        for r, reader in self.rules.items():
            if reader.rule.whole and not reader.rule.is_wish:
                self.whole[r] = GroupScores.of(pool, r, self._scores, problem.k or pool.size)
        listed = self.merged(pool.map(self, "Scoring the pool"))
        for groups in self.whole.values():
            listed = listed._replace(rows=problem.open(groups.completed(pool, listed.rows)))
        return listed

    def merged(self, pieces: Iterable[Shortlist]) -> Shortlist:
        """The pool's shortlist, from its chunks'. They are merged as they come, to save memory."""
        waiting: list[Shortlist] = []
        for piece in pieces:
            waiting = [*waiting, piece] if len(waiting) < 32 else [self._merge(waiting), piece]
        return self._merge(waiting)

    def _merge(self, pieces: list[Shortlist]) -> Shortlist:
        if len(pieces) == 1:
            return pieces[0]
        lists = []
        for same in zip(*(piece.lists for piece in pieces), strict=True):
            columns = list(zip(*same, strict=True))[:3]
            arrays = [None if column[0] is None else np.concatenate(column) for column in columns]
            lists.append(Winners._make([*arrays, *same[0][3:]]).trimmed(self.seed))
        wanted = _positions(lists)
        return Shortlist(Rows.union([piece.rows.only(wanted) for piece in pieces]), lists)

    def _scores(self, chunk: Rows) -> Floats:
        """-inf for a row that cannot be picked."""
        positions, score = chunk.positions, self.scorer(chunk)
        start = positions[0] if len(positions) else 0
        first, last = self.exclude.searchsorted([start, start + len(positions)])
        score[self.exclude[first:last] - start] = -np.inf
        for r, reader in self.rules.items():
            cells = chunk.rules[r]
            if not reader.rule.is_wish and reader.high == 0 and not (reader.sum or reader.per):
                score[slice(None) if cells.counts is None else cells.counts] = -np.inf
            elif not reader.rule.is_wish and reader.sum and reader.unknown:
                score[~np.isfinite(cells.cost) & (cells.counts is None or cells.counts)] = -np.inf
        for groups in self.whole.values():
            rows, own = groups.entries(chunk)
            score[rows] = groups.means[own]
        return score

    def __call__(self, chunk: Rows) -> Shortlist:
        positions, score = chunk.positions, self._scores(chunk)
        start = positions[0] if len(positions) else 0
        lists = [Winners(positions, score, None, 0, self.count * (4 if self.whole else 1))]
        for rows, buckets, each, most in self._strata(chunk, score):
            lists.append(Winners(positions[rows], score[rows], buckets, each, most))
        if self.crowded:
            lists.append(Winners(positions, score, score, 1, self.count))
        lists = [winners.trimmed(self.seed) for winners in lists]
        return Shortlist(chunk.take(_positions(lists) - start), lists)

    def _strata(
        self, chunk: Rows, score: Floats
    ) -> Iterator[tuple[Ints | slice, Floats | None, int, int]]:
        k, every, size = self.k, slice(None), len(chunk.positions)
        for r, reader in self.rules.items():
            cells = chunk.rules[r]
            if r in self.whole:  # the sizes of the groups have to add up
                rows, own = self.whole[r].entries(chunk)
                yield rows, self.whole[r].sizes[own].astype(float), 64, 1024
            elif cells.groups is not None:
                plain = cells.counts is None and not isinstance(cells.groups, Ragged)
                which, keys = (every, cells.groups) if plain else cells.entries(size)
                bound = (reader.low or reader.high or k) if reader.sum is None else 4
                yield which, keys, min(int(bound) + 1, k), 4 * k + 32
            if reader.listed is not None:
                yield np.flatnonzero(cells.counts), None, 0, len(reader.listed)
            elif cells.counts is not None:
                if reader.rule.min is not None:
                    yield np.flatnonzero(cells.counts), None, 0, 2 * k
                if reader.rule.max is not None:
                    yield np.flatnonzero(~cells.counts), None, 0, 2 * k
        passed = [cells.counts for cells in chunk.rules if cells.counts is not None]
        if len(passed) > 1:  # each combination of conditions
            yield (
                every,
                np.einsum("r,rn->n", 2.0 ** (np.arange(len(passed)) % 50), passed),
                k,
                8 * k,
            )
        for r, levels in self.cost_edges.items():
            yield every, _steps(chunk.rules[r].cost, levels), k // 4 + 4, 8 * k + 128
        for r, b in self.spaced.items():
            # A pick rules out the steps on both sides of it, so these hold 2k rows that are apart.
            if (steps := _steps_apart(self.rules[r], chunk.blocks[b], self.steps)) is not None:
                yield every, steps, 1, 4 * k * self.steps + 64
                for counts in passed:  # the same in coarse steps, for rows that pass and that fail
                    yield every, np.floor(steps * 4 / self.steps) + counts / 2, 1, 32 * k + 64
        high = np.flatnonzero(score >= self.high) if self.features else None
        for path, edges in self.features:
            values = _values(chunk, path)
            assert values is not None and high is not None
            yield (
                high,
                values[high] if edges is None else _steps(values[high], edges),
                2,
                8 * k + 64,
            )


def _steps_apart(reader: RuleReader, cells: Cells, count: int) -> Floats | None:
    """Each row's step along a column, with `count` steps to its least distance."""
    assert reader.block is not None and reader.low
    if isinstance(cells, Slabs):
        steps = np.floor(cells.joined()[:, 0] * (count / reader.low))
    elif reader.block.distances[0].geometry == Geometry.EQUAL:
        steps = cells
    else:
        return None
    return np.asarray(steps + 0.0)


def strong_columns(objective: Objective) -> Iterator[tuple[tuple[int, ...], int]]:
    """The columns across whose values the set may well have to spread, and their geometry."""
    terms, encoder = objective.pairs.terms, objective.encoder
    strong = terms["weight"] > _STRONG * max(terms["weight"].sum(), _LITTLE)
    alike = (terms["form"] == int(Form.MATCH)) & (terms["target"] < 0.4)
    for place in terms["place"][strong & ~alike & (terms["form"] != int(Form.PENALTY))].tolist():
        b, f = encoder.owners[place]
        if isinstance(block := encoder.blocks[b], Points):
            yield from (
                ((b, p, 0), part.distances[0].geometry) for p, part in enumerate(block.parts)
            )
        else:
            yield (b, f), encoder.distances[place].geometry


def _values(rows: Rows, path: tuple[int, ...]) -> Array | None:
    """A column's numbers or keys. `path` leads to its block, any part of that, and its field."""
    cells, f = reduce(getitem, path[:-1], rows.blocks), path[-1]
    if isinstance(cells, Slabs):
        return cells.matrices[0][:, f] if len(cells.matrices) == 1 else cells.matrices[f][:, 0]
    return cells if isinstance(cells, np.ndarray) else None


def top(scores: Floats, positions: Ints, count: int, seed: int) -> Ints:
    """Where the `count` highest scores are, short of any at -inf. The seed decides among equals."""
    if len(scores) <= count:
        return np.flatnonzero(scores > -np.inf)
    # A thinned copy gives a bar that some three times `count` clear, at a fraction of the cost.
    step, near = len(scores) // (16 * count), None
    if step > 3:
        thinned, rank = scores[::step], 3 * count // step + 8
        near = np.flatnonzero(scores >= np.partition(thinned, -rank)[-rank])
        near = near if len(near) >= count else None
    own = scores if near is None else scores[near]
    bar = np.partition(own, -count)[-count]
    above, level = np.flatnonzero(own > bar), np.flatnonzero(own == bar)
    if near is not None:
        above, level = near[above], near[level]
    room = 0 if bar == -np.inf else count - len(above)
    if len(level) > room:
        level = level[np.argpartition(-draws(positions[level], seed), room)[:room]]
    return np.concatenate([above, level])


def _positions(lists: Iterable[Winners]) -> Ints:
    positions = np.sort(np.concatenate([winners.positions for winners in lists]))
    return positions[np.diff(positions, prepend=-1) > 0]


def _edges(values: Array, count: int = 14) -> Floats:
    """Quantiles that part a sample evenly, with finer steps at its two ends."""
    known = np.sort(values[np.isfinite(values)]).astype(float)
    shares = np.concatenate([np.linspace(0, 1, count), [0.01, 0.99]])
    return np.unique(known[(shares * (len(known) - 1)).astype(int)]) if len(known) else np.zeros(1)


def _steps(values: Array, edges: Floats) -> Floats:
    out = np.empty(len(values))
    _count_edges(frozen(values), edges, out)
    return out


@kernel()
def _count_edges(values: Floats, edges: Floats, out: Floats) -> None:
    for start in range(0, len(values), 1024):
        some, steps = values[start : start + 1024], out[start : start + 1024]
        for i in range(len(some)):
            steps[i] = 0.0
        for edge in edges:
            for i in range(len(some)):
                steps[i] += 1.0 if some[i] > edge else 0.0


@kernel()
def _best_of_each(
    scores: Floats, positions: Ints, keys: Floats, seed: int, bars: Floats, kept: Ints
) -> None:
    """`kept[bucket]` gets the bucket's best rows, in order; `bars` the score that it takes."""
    bits, last = keys.view(np.uint64), kept.shape[1] - 1
    salt, mask = np.uint64(draw(1, seed) * 2.0**53) * np.uint64(2047), len(bars) - 1
    for i in range(len(scores)):
        own = bucket(bits[i] + salt) & mask
        if scores[i] >= bars[own] and scores[i] > -np.inf:
            rows, at = kept[own], last + 1
            while at and (rows[at - 1] < 0 or _beats(scores, positions, i, rows[at - 1], seed)):
                at -= 1
                if at < last:
                    rows[at + 1] = rows[at]
            if at <= last:
                rows[at] = i
            bars[own] = scores[rows[last]] if rows[last] >= 0 else -np.inf


@inner()
def _beats(scores: Floats, positions: Ints, a: int, b: int, seed: int) -> bool:
    if scores[a] != scores[b]:
        return bool(scores[a] > scores[b])
    return draw(positions[a], seed) > draw(positions[b], seed)
