"""Scoring every row of a chunk by what it would add to a set: the one step that sees all rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ddpref.columns import Encoded, Geometry, Rows
from ddpref.columns.block import Sparse
from ddpref.columns.categories import look_up
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.numbers import Bins, Numbers
from ddpref.columns.rarity import Rarity
from ddpref.columns.rows import Cells, Ragged, take
from ddpref.columns.tags import per_row
from ddpref.search.candidates import new_state, trials
from ddpref.search.goal import Goal, weighted
from ddpref.search.solve import Found
from ddpref.search.state import Measure

_SLICE = 8192  # rows tried at once, so that their sums stay in the processor's cache
_DENSE_CELLS = 1 << 18  # the same for the numbers of their vectors
_FEW = 2  # with no more number features than this, one's finest differences matter


class Scorer:
    """V is a sum over features, so each block adds its part. Budgets charge their prices."""

    def __init__(self, goal: Goal, found: Found, bins: int, keep_apart: bool = False) -> None:
        self.blocks = goal.encoder.blocks
        self.members = [one.take(found.members) for one in found.encoded]
        self.charges = {
            r: price / (goal.encoder.rules[r].unit * (len(found.members) + 1))
            for r, price in found.prices.items()
            if price
        }
        self.floor = -np.inf  # a row that cannot reach this needs no exact score
        self.needs_floor = any(
            isinstance(block, Rarity) or members.vectors is not None
            for block, members in zip(self.blocks, self.members, strict=True)
        )
        terms = goal.terms()
        apart = terms["measure"] == Measure.APART
        # Rows too close to a member are marked down on some passes only: they may replace it.
        terms["stake"][apart], terms["rule"][apart] = 1 / (len(found.members) + 1), 1
        terms = terms[~apart | (keep_apart & (terms["geometry"] >= Geometry.DENSE))]
        merit = goal.merit / (len(found.members) + 1)
        self.terms: list[Array] = []
        self.merits: list[Floats] = []
        first = 0
        for block in self.blocks:
            end = first + len(block.terms)
            self.terms.append(terms[(first <= terms["place"]) & (terms["place"] < end)])
            self.terms[-1]["place"] -= first
            self.merits.append(merit[first:end])
            first = end
        self.bins: Bins | None = None
        if is_binned(goal):
            numbers = self.blocks[0]
            assert isinstance(numbers, Numbers)
            self.bins, encoded = numbers.bins(bins)
            table = self.merits[0][:, None] * encoded.quality
            own = self.terms[0]
            match = tried(own, self.members[0], encoded, each_term=True)
            table[own["place"]] += own["stake"][:, None] * match
            self.table = np.nan_to_num(table - table[:, :1]).astype(np.float32)

    def __call__(self, chunk: Rows) -> Floats:
        score = np.zeros(len(chunk.positions))
        for r, charge in self.charges.items():
            counts, _, cost = chunk.rules[r]
            counted = np.isfinite(cost) if counts is None else np.isfinite(cost) & counts
            np.multiply(cost, -charge, out=(charged := np.zeros(len(score))), where=counted)
            score += charged
        # Cosines and rarity cost many products, so rows start at the most that they could get.
        dear: list[tuple[float, Callable[[Ints], Floats]]] = []
        for b, (block, cells) in enumerate(zip(self.blocks, chunk.blocks, strict=True)):
            terms, members, merits = self.terms[b], self.members[b], self.merits[b]
            if b == 0 and self.bins:
                self.bins.add(cells, self.table, score)
            elif not (len(terms) or merits.any()):
                continue
            elif isinstance(block, Rarity):
                dear.append((merits.sum() + terms["stake"].sum(), partial(self._some, b, cells)))
            elif (encoded := block.encode(cells)).vectors is not None and len(terms):
                score += weighted(merits, encoded.quality)
                dear.append((ceiling(terms, members), partial(gains, terms, members, encoded)))
            else:
                score += self._worth(b, encoded)
        score += sum(most for most, _ in dear)
        for most, exact in dear:
            live = np.flatnonzero(score >= self.floor)
            score[live] += exact(live) - most
        return score

    def _some(self, b: int, cells: Cells, rows: Ints) -> Floats:
        return self._worth(b, self.blocks[b].encode(take(cells, rows)))

    def _worth(self, b: int, encoded: Encoded) -> Floats:
        worth = weighted(self.merits[b], encoded.quality)
        if len(self.terms[b]):
            worth += gains(self.terms[b], self.members[b], encoded, np.arange(len(worth)))
        return worth


def is_binned(goal: Goal) -> bool:
    """Whether numbers are scored from quantised values. Top k by depth alone must be exact."""
    first = goal.encoder.blocks[0] if len(goal.active) else None
    return type(first) is Numbers and len(first.terms) > _FEW


def gains(terms: Array, members: Encoded, encoded: Encoded, rows: Ints) -> Floats:
    """What the terms of one block are worth with each of `rows` added to the members."""
    out, vectors, slow = np.empty(len(rows)), encoded.vectors, np.arange(len(rows))
    if isinstance(vectors, Sparse) and isinstance(members.vectors, Sparse):
        # Rows that share nothing with any member are all worth the same, so one stands for them.
        held = members.vectors.keys.values
        shared = look_up(vectors.keys.values, held, np.ones(len(held)), 0.0)
        apart = per_row(Ragged(vectors.keys.offsets, shared))[rows] == 0
        if apart.any():
            out[:], slow = tried(terms, members, encoded.take(rows[apart][:1])), slow[~apart]
    step = _SLICE
    if isinstance(vectors, np.ndarray):
        step = min(step, _DENSE_CELLS // (vectors.shape[1] + 1) + 64)
    for start in range(0, len(slow), step):
        some = slow[start : start + step]
        out[some] = tried(terms, members, encoded.take(rows[some]))
    return out


def tried(terms: Array, members: Encoded, others: Encoded, *, each_term: bool = False) -> Floats:
    k = members.place.shape[1]
    both = members.followed_by(others)
    state = new_state(terms, [both], np.zeros(both.place.shape[1]), k)
    found = trials(state, np.arange(k), terms=each_term)
    return found.match[0, :, k:] if each_term else found.value[0, k:]


def ceiling(terms: Array, members: Encoded) -> float:
    """The most that any row could get from a block of vectors.

    A blank's diversity runs from that of a copy of every member to that of a row far from them
    all, so every row's lies between.
    """
    (term,) = terms = terms.copy()
    term["has_unknown"] = 1
    k = members.place.shape[1]
    if not k:
        return float(term["stake"])
    both = members.take(np.append(np.arange(k), 0))
    both.place[0, k] = np.nan
    found = trials(new_state(terms, [both], np.zeros(k + 1), k), np.arange(k), terms=True)
    low, high = found.low[0, 0, k], found.high[0, 0, k]
    if term["measure"] == Measure.APART:
        return float(term["stake"] / (1 + low))
    return float(term["stake"] * (1 - (term["target"] - np.clip(term["target"], low, high)) ** 2))
