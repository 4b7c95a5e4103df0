"""Choosing which rows of each chunk go on to the working set.

The best rows alone would not do: they may all share an artist, cost too much, or lack the quota's
genre. So the shortlist also keeps the best of each stratum that a rule or a strong feature makes.
Each list is the same whether taken from the whole pool or from its chunks' lists.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ddpref.columns import Geometry, Rows
from ddpref.columns.compiled import Array, Floats, Ints, bucket, draw, draws, frozen, inner, kernel
from ddpref.columns.numbers import Numbers
from ddpref.columns.rows import Ragged
from ddpref.search.goal import Goal
from ddpref.search.scoring import Scorer

_BUCKETS = 4096  # groups are hashed into these, afresh on each pass
_STRONG = 0.15  # the share of all diversity stakes from which a feature gets strata


class Winners(NamedTuple):
    """The best rows, with no more than `each` from one bucket and `most` in all."""

    positions: Ints
    scores: Floats
    buckets: Floats | None  # a key for each row's group
    each: int
    most: int

    def trimmed(self, seed: int) -> "Winners":
        # If the best few fill the list, as they do when groups are many, no other row could enter.
        wide = self.buckets is not None
        keep = top(self.scores, self.positions, self.most * (4 if wide else 1), seed)
        best = self._only(keep)._capped(seed) if wide else self._only(keep)
        return self._capped(seed) if wide and len(best.positions) < self.most else best

    def _capped(self, seed: int) -> "Winners":
        assert self.buckets is not None
        kept = np.full((_BUCKETS if self.each <= 64 else 64, self.each), -1)
        bars = np.full(len(kept), -np.inf)
        _best_of_each(self.scores, self.positions, frozen(self.buckets), seed, bars, kept)
        keep = kept[kept >= 0]
        return self._only(keep[top(self.scores[keep], self.positions[keep], self.most, seed)])

    def _only(self, keep: Ints) -> "Winners":
        buckets = None if self.buckets is None else self.buckets[keep]
        return Winners(self.positions[keep], self.scores[keep], buckets, self.each, self.most)


class Shortlist(NamedTuple):
    rows: Rows
    lists: list[Winners]  # the overall best, then each stratum's

    @staticmethod
    def merged(pieces: list["Shortlist"], seed: int) -> "Shortlist":
        if len(pieces) == 1:
            return pieces[0]
        lists = []
        for same in zip(*(piece.lists for piece in pieces), strict=True):
            columns = list(zip(*same, strict=True))[:3]
            arrays = [None if column[0] is None else np.concatenate(column) for column in columns]
            lists.append(Winners._make([*arrays, *same[0][3:]]).trimmed(seed))
        wanted = _positions(lists)
        return Shortlist(Rows.union([piece.rows.only(wanted) for piece in pieces]), lists)


class Shortlister:
    """The job that a pass runs on each chunk."""

    def __init__(
        self,
        goal: Goal,
        sample: Rows,
        exclude: Ints,
        scorer: Scorer,
        k: int,
        count: int,
        seed: int,
        copies: bool,
    ) -> None:
        """It lists the best `count` rows and, if `copies` crowd those, as many that differ."""
        self.rules, self.exclude, self.scorer = goal.encoder.rules, exclude, scorer
        self.k, self.count, self.seed, self.copies = k, count, seed, copies
        self.cost_edges = {
            r: _edges(cells.cost) for r, cells in enumerate(sample.rules) if cells.cost is not None
        }
        terms = goal.terms()
        stakes = terms["stake"] * (terms["geometry"] < Geometry.DENSE)
        strong = (stakes > _STRONG * terms["stake"].sum()) | (
            (terms["place"] >= len(goal.weight)) & (terms["geometry"] < Geometry.DENSE)
        )
        owners = [(b, f) for b, own in enumerate(scorer.blocks) for f in range(len(own.terms))]
        self.features = []
        for term in terms[strong]:
            b, f = owners[term["place"]]
            values = self._values(sample, b, f)
            if values is not None:
                on_line = term["geometry"] != Geometry.EQUAL
                self.features.append((b, f, _edges(values, max(32, 4 * k)) if on_line else None))

    def run(self, over: Callable[["Shortlister", str], Iterable[Shortlist]]) -> Shortlist:
        pieces: list[Shortlist] = []
        for piece in over(self, "Scoring the pool"):
            pieces.append(piece)
            pieces = pieces if len(pieces) < 32 else [Shortlist.merged(pieces, self.seed)]
        return Shortlist.merged(pieces, self.seed)

    def __call__(self, chunk: Rows) -> Shortlist:
        positions, score = chunk.positions, self.scorer(chunk)
        start = positions[0] if len(positions) else 0
        first, last = self.exclude.searchsorted([start, start + len(positions)])
        score[self.exclude[first:last] - start] = -np.inf
        for reader, cells in zip(self.rules, chunk.rules, strict=True):
            if not reader.rule.is_wish and reader.high == 0 and not (reader.sum or reader.per):
                score[slice(None) if cells.counts is None else cells.counts] = -np.inf
            elif not reader.rule.is_wish and reader.sum and reader.unknown:
                score[~np.isfinite(cells.cost) & (cells.counts is None or cells.counts)] = -np.inf
        lists = [Winners(positions, score, None, 0, self.count)]
        for rows, buckets, each, most in self._strata(chunk):
            lists.append(Winners(positions[rows], score[rows], buckets, each, most))
        if self.copies:  # which have equal scores
            lists.append(Winners(positions, score, score, 1, self.count))
        lists = [winners.trimmed(self.seed) for winners in lists]
        return Shortlist(chunk.take(_positions(lists) - start), lists)

    def _strata(self, chunk: Rows) -> Iterator[tuple[Ints | slice, Floats | None, int, int]]:
        k, every, size = self.k, slice(None), len(chunk.positions)
        for reader, cells in zip(self.rules, chunk.rules, strict=True):
            if cells.groups is not None:
                whole = cells.counts is None and not isinstance(cells.groups, Ragged)
                rows, keys = (every, cells.groups) if whole else cells.entries(size)
                bound = (reader.low or reader.high or k) if reader.sum is None else 4
                yield rows, keys, min(int(bound) + 1, k), 4 * k + 32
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
        for b, f, edges in self.features:
            values = self._values(chunk, b, f)
            assert values is not None
            yield every, values if edges is None else _steps(values, edges), 2, 8 * k + 64

    def _values(self, rows: Rows, b: int, f: int) -> Array | None:
        block, cells = self.scorer.blocks[b], rows.blocks[b]
        if isinstance(block, Numbers):
            matrices = cells.matrices
            return matrices[0][:, f] if len(matrices) == 1 else matrices[f][:, 0]  # type: ignore[no-any-return]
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
