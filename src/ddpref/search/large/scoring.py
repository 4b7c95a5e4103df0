"""Scoring every row of a chunk by what it would add to a set: the one step that sees all rows."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ddpref.columns import Block, Encoded, Geometry, Rows
from ddpref.columns.block import LookUp
from ddpref.columns.categories import NO_VALUE, look_up
from ddpref.columns.compiled import Floats
from ddpref.columns.distances import Sparse
from ddpref.columns.numbers import Bins
from ddpref.columns.points import Points
from ddpref.columns.rarity import Rarity
from ddpref.columns.rows import Cells, Ragged, take
from ddpref.columns.tags import Tags, holds_any, per_row
from ddpref.objective import Objective, trials
from ddpref.objective.state import MEASURES, PairTerms, new_state
from ddpref.objective.term import Form
from ddpref.objective.value import weighted_sum
from ddpref.search.problem import Found

_SLICE = 8192  # rows tried at once, so that their sums stay in the processor's cache
_DENSE_CELLS = 1 << 18  # the same for the numbers of their vectors
_GRID = 128


class Scorer:
    """V is a sum over terms, so each block adds its part. Budgets charge their prices.

    A part that is dear to compute starts at the most that it could be, and is then corrected only
    in the rows that reach `floor`.
    """

    def __init__(self, objective: Objective, found: Found, bins: int, keep_apart: bool) -> None:
        self.objective, self.size = objective, len(found.members) + 1
        self.charges = {
            r: price / (objective.rules[r].unit * self.size)
            for r, price in found.prices.items()
            if price
        }
        self.floor, self.constant = -np.inf, 0.0
        self.parts: list[tuple[int, Callable[[Cells, Floats], None]]] = []
        self.corrections: list[tuple[int, Callable[[Cells], Floats]]] = []
        terms = objective.pairs.terms
        # Rows too close to a member are marked down on some passes only: they may replace it.
        apart = terms["form"] == int(Form.PENALTY)
        scored = ~apart | (keep_apart & (terms["geometry"] >= int(Geometry.DENSE)))
        first = 0
        for b, block in enumerate(objective.encoder.blocks):
            end = first + len(block.fields)
            own = scored & (first <= terms["place"]) & (terms["place"] < end)
            pairs = objective.pairs.only(own, first)
            if apart[own].any():
                pairs.terms["weight"], pairs.terms["must_hold"] = 1 / self.size, False
            weights = objective.quality_weights[first:end] / self.size
            weights *= [field.constant is None for field in block.fields]
            if (own.any() or weights.any()) and not isinstance(block, Points):
                self._plan(
                    b, _Part(block, weights, pairs, found.encoded[b].take(found.members)), bins
                )
            first = end

    def _plan(self, b: int, part: _Part, bins: int) -> None:
        objective, table = self.objective, part.block.look_up_table(part.members, bins)
        if isinstance(table, Bins) and not objective.paired:
            if objective.has_rules:  # the best rows of a stratum may lie far below the floor
                table = None
            else:  # top k must be exact
                most = (
                    part.weights[:, None] * table.best_quality * (1 + 1e-5)
                )  # past float32 rounding
                self.parts.append((b, partial(_looked_up, table, most)))
                self.corrections.append((b, partial(part.shortfall, table, most)))
                return
        if table is not None:
            self.parts.append((b, partial(_looked_up, table, part.by_field(table.encoded))))
        elif isinstance(part.block, Tags):
            labelled = _Labelled(part, part.block.telling_keys(part.members))
            self.parts.append((b, labelled.add))
            self.corrections.append((b, labelled.shortfall))
        elif isinstance(part.block, Rarity):
            most = part.weights.sum() + part.pairs.terms["weight"].sum()
            self._bound(b, part.whole, most, first=False)
        elif part.members.vectors is not None:
            if part.weights.any():
                self._bound(b, part.of_items, part.weights.sum(), first=True)
            if len(part.pairs.terms):
                self._bound(b, part.of_pairs, part.ceiling(), first=False)
        else:
            self.parts.append((b, part.add))

    def _bound(self, b: int, exact: Callable[[Cells], Floats], most: float, first: bool) -> None:
        self.constant += most
        self.corrections.insert(
            0 if first else len(self.corrections), (b, partial(_less, exact, most))
        )

    @property
    def is_blind(self) -> bool:
        """Whether all rows get the same score."""
        return not (self.parts or self.corrections or self.charges or self.objective.item_terms)

    def __call__(self, chunk: Rows) -> Floats:
        objective, score = self.objective, np.full(len(chunk.positions), self.constant)
        for r, charge in self.charges.items():
            counts, cost = chunk.rules[r].counts, chunk.rules[r].cost
            counted = np.isfinite(cost) if counts is None else np.isfinite(cost) & counts
            np.multiply(cost, -charge, out=(charged := np.zeros(len(score))), where=counted)
            score += charged
        if objective.item_terms:
            encoder = objective.encoder
            read = {
                encoder.owners[encoder.place[t.field]][0] for t in objective.item_terms if t.field
            }
            encoded = {b: encoder.blocks[b].encode(chunk.blocks[b]) for b in read}
            for term in objective.item_terms:
                own = objective.item_scores(term, chunk, encoded, self.size)
                score += own * (objective.weights[term] / self.size)
        for b, add in self.parts:
            add(chunk.blocks[b], score)
        for b, correction in self.corrections:
            live = np.flatnonzero(score >= self.floor)
            if len(live) == len(score):
                score += correction(chunk.blocks[b])
            elif len(live):
                score[live] += correction(take(chunk.blocks[b], live))
        return score


def _looked_up(table: LookUp, scores: Floats, cells: Cells, out: Floats) -> None:
    table.add(cells, scores, out)


def _less(exact: Callable[[Cells], Floats], most: float, cells: Cells) -> Floats:
    return exact(cells) - most


class _Part:
    """The terms of one block, and what they are worth with a row added to the members."""

    def __init__(self, block: Block, weights: Floats, pairs: PairTerms, members: Encoded) -> None:
        self.block, self.weights, self.pairs, self.members = block, weights, pairs, members

    def of_items(self, cells: Cells) -> Floats:
        return weighted_sum(self.weights, self.block.encode(cells).quality)

    def of_pairs(self, cells: Cells) -> Floats:
        return self._of_pairs(self.block.encode(cells))

    def whole(self, cells: Cells) -> Floats:
        encoded = self.block.encode(cells)
        worth = weighted_sum(self.weights, encoded.quality)
        return worth + self._of_pairs(encoded) if len(self.pairs.terms) else worth

    def add(self, cells: Cells, out: Floats) -> None:
        out += self.whole(cells)

    def shortfall(self, table: LookUp, most: Floats, cells: Cells) -> Floats:
        """The exact scores, less those that were looked up."""
        exact = self.whole(cells)
        table.add(cells, most, assumed := np.zeros(len(exact)))
        return exact - assumed

    def by_field(self, encoded: Encoded) -> Floats:
        """[field, row]"""
        scores, terms = self.weights[:, None] * encoded.quality, self.pairs.terms
        if len(terms):
            scores[terms["place"]] += terms["weight"][:, None] * self._tried(encoded, terms=True)
        return np.nan_to_num(scores - scores[:, :1])  # differences survive float32

    def _of_pairs(self, encoded: Encoded) -> Floats:
        n, k, vectors = encoded.place.shape[1], self.members.place.shape[1], encoded.vectors
        if isinstance(vectors, Sparse) and self._by_summed_cosine is not None:
            keys, weights, grid, scores = self._by_summed_cosine
            shared = look_up(vectors.keys.values, keys, weights, 0.0) * vectors.weights.values
            cosines = per_row(Ragged(vectors.keys.offsets, shared)) * encoded.place[0]
            return np.asarray(
                np.where(np.isnan(cosines), scores[-1], np.interp(cosines, grid, scores[:-1]))
            )
        step = _SLICE
        if isinstance(vectors, np.ndarray):
            step = min(step, _DENSE_CELLS // (vectors.shape[1] + 1) + 64)
        step = max(step, 4 * k)  # each slice also compares the members with each other
        slices = (np.arange(start, min(start + step, n)) for start in range(0, n, step))
        return np.concatenate([np.empty(0), *(self._tried(encoded.take(some)) for some in slices)])

    @cached_property
    def _by_summed_cosine(self) -> tuple[Floats, Floats, Floats, Floats] | None:
        """The sum of the members' unit vectors, and the score along a row's product with it.

        Where distance is 1 - cosine, that one product gives a row's summed distance to them all.
        The last score is a blank's.
        """
        (term,), (distance,), members = self.pairs.terms, self.pairs.distances, self.members
        if (
            term["measure"] == MEASURES["nearest"]
            or distance["reach"] != 1
            or term["form"] != Form.MATCH
        ):
            return None
        cells, weights = members.labels()
        keys, which = np.unique(cells.values, return_inverse=True)
        summed = np.bincount(which, weights.values * members.place[0][cells.owners()], len(keys))
        k, known = len(cells), np.count_nonzero(cells.sizes())
        grid = known * np.linspace(0, 1, _GRID) ** 2
        stand_ins = Ragged.of(np.append(np.ones(_GRID), 0), np.full(_GRID, NO_VALUE))
        both = members.followed_by(self.block.encode(stand_ins))
        state = new_state(self.pairs, [both], np.zeros(k + _GRID + 1), k)
        trials(state, np.arange(k))
        state.sums[0, k:-1] -= grid
        return keys, summed.astype(float), grid, trials(state, None).value[0, k:]

    def _tried(self, others: Encoded, *, terms: bool = False) -> Floats:
        k = self.members.place.shape[1]
        both = self.members.followed_by(others)
        state = new_state(self.pairs, [both], np.zeros(both.place.shape[1]), k)
        found = trials(state, np.arange(k), terms=terms)
        return found.score[0, :, k:] if terms else found.value[0, k:]

    def ceiling(self) -> float:
        """The most that any row could get from the one term on a block of vectors.

        A blank's diversity runs from that of a copy of every member to that of a row far from them
        all, so every row's lies between.
        """
        pairs, k = self.pairs.only(np.arange(1)), self.members.place.shape[1]
        (term,) = pairs.terms
        if not k:
            return float(term["weight"])
        term["has_unknown"] = True
        both = self.members.take(np.append(np.arange(k), 0))
        both.place[0, k] = np.nan
        found = trials(new_state(pairs, [both], np.zeros(k + 1), k), np.arange(k), terms=True)
        low, high = found.low[0, 0, k], found.high[0, 0, k]
        if term["form"] == Form.PENALTY:
            return float(term["weight"] / (1 + low))
        error = term["target"] - np.clip(term["target"], low, high)
        return float(term["weight"] * (1 - error**2))


class _Labelled:
    """Tags or words. Most rows hold none that matter, and those are all worth the same."""

    def __init__(self, part: _Part, keys: Floats) -> None:
        self.part, self.keys = part, keys
        self.other, self.blank = part.whole(Ragged.of(np.array([1, 0]), np.array([NO_VALUE])))
        self.most = part.weights.sum() + (part.ceiling() if len(part.pairs.terms) else 0.0)

    def add(self, cells: Ragged, out: Floats) -> None:
        assumed = self.other + holds_any(cells, self.keys) * (self.most - self.other)
        if self.part.block.distances[0].has_unknown:
            assumed[np.isnan(assumed)] = self.blank
        out += assumed

    def shortfall(self, cells: Ragged) -> Floats:
        out, rows = np.zeros(len(cells)), np.flatnonzero(holds_any(cells, self.keys) > 0)
        out[rows] = self.part.whole(take(cells, rows)) - self.most
        return out
