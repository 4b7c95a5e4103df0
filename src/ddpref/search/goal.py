"""What the search maximises, as arrays: V for a pool's preference at one alpha."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ddpref.columns import Encoded, Term
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.pool import Encoder
from ddpref.errors import InputError
from ddpref.language import Feature, Preference
from ddpref.search.state import TERM, Measure

_MEASURES = {measure.name.lower(): int(measure) for measure in Measure}


@dataclass(slots=True)
class Goal:
    """Features are in the order of the encoder's blocks. Weights are shares of their total."""

    encoder: Encoder
    weight: Floats  # among the features alone, as in equation 7
    merit: Floats  # w(1 - α)
    stake: Floats  # wα
    constant: float  # the stakes of features with no wanted diversity, which count as 1
    every_term: Array  # a term for each feature, then for each least distance
    active: Ints
    wish: list[int]  # for each rule, its place in `wish_stakes`; 0 if it must hold
    wish_stakes: list[float]

    @classmethod
    def of(
        cls, encoder: Encoder, preference: Preference, names: Sequence[str], alpha: float | None
    ) -> "Goal":
        features = [preference.features[name] for name in names]
        alphas = dict(zip(preference.features, preference.alphas(alpha), strict=True))
        wished = [reader.rule.weight for reader in encoder.rules]
        of_features = sum(feature.weight for feature in features)
        total = of_features + sum(weight or 0 for weight in wished)
        if not total:
            raise InputError("The preference has no feature with a weight above 0. Give it one.")
        wish, stakes = [], [0.0]
        for one in wished:
            wish.append(0 if one is None else len(stakes))
            stakes += [] if one is None else [one / total]
        weight = np.array([feature.weight for feature in features], dtype=float)
        stake = weight * [alphas[name] / total for name in names]
        own = [term for block in encoder.blocks for term in block.terms]
        staked = zip(features, own, stake.tolist(), strict=False)
        terms = [term_record(f, *parts) for f, parts in enumerate(staked)]
        for r, reader in enumerate(encoder.rules):
            if reader.block:  # its pairs are counted in its term, and not again among the wishes
                term = own[len(terms)]
                # A gap that falls short by rounding alone, as 0.3 - 0.2 does of 0.1, is enough.
                reach = term.reach * (reader.low or 0) * (1 - 1e-9)
                kind = (term.geometry, Measure.APART, 1, 0, term.has_unknown, wish[r])
                terms.append((stakes[wish[r]], 0, reach, 0, 0, len(terms), *kind, 0, 0))
                stakes[wish[r]] = 0.0
        free = sum(s for s, f in zip(stake.tolist(), features, strict=True) if f.diversity is None)
        merit = weight * [(1 - alphas[name]) / total for name in names]
        table = np.array(terms, TERM)
        active = np.flatnonzero((table["stake"] > 0) | (table["measure"] == _MEASURES["apart"]))
        return cls(
            encoder, weight / (of_features or 1), merit, stake, free, table, active, wish, stakes
        )

    def terms(self) -> Array:
        """A copy of those that can change V, or bar a set."""
        return self.every_term.take(self.active)

    def apart(self, rule: int) -> int:
        """Which of `every_term` is this rule's least distance."""
        return len(self.weight) + sum(bool(reader.block) for reader in self.encoder.rules[:rule])

    def qualities(self, encoded: Sequence[Encoded], size: int) -> Floats:
        """[feature, row]"""
        return stacked([one.quality for one in encoded], size)[: len(self.weight)]


def term_record(place: int, feature: Feature, term: Term, stake: float) -> tuple[float, ...]:
    target = feature.diversity
    numbers = (0 if target is None else stake, target or 0, term.reach, feature.divisor or 0, 0)
    kind = (term.geometry, _MEASURES[feature.measure], term.power, term.levels, term.has_unknown)
    return (*numbers, place, *kind, 0, 0, 0)


def stacked(arrays: Sequence[Floats], size: int) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty((0, size)), *arrays])


def weighted(weights: Floats, values: Floats) -> Floats:
    """Not BLAS, which would round a row differently in a different chunk, and wake its threads."""
    return np.einsum("f,fn->n", weights, values)  # type: ignore[no-any-return]
