"""The value of one set, and its exact parts."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ddpref.columns import Encoded, Pool, Rows
from ddpref.columns.distances import stacked
from ddpref.objective.depth import Depth
from ddpref.objective.diversity import measured
from ddpref.objective.evaluator import Trials, trials
from ddpref.objective.rules import RuleTerm
from ddpref.objective.state import PairTerms, new_state
from ddpref.objective.term import ItemTerm, Term
from ddpref.objective.value import Objective


class TermScore(NamedTuple):
    kind: str  # "depth", "diversity", "affinity", "total", "representation" or "rule"
    name: str
    weight: float  # as a share of all the weight
    score: float


@dataclass(frozen=True)
class FeatureScore:
    """`from_depth` and `from_diversity` are the feature's two parts of V."""

    quality: float  # the mean over the set
    diversity: float  # measured, over the cells that are known
    match: float  # to the wanted diversity, or (1 + the mean affinity) / 2; 1 if neither is wanted
    from_depth: float
    from_diversity: float


@dataclass(frozen=True)
class RuleScore:
    rule: str
    miss: float  # in items, typical costs or pairs that are too close; 0 if the set obeys
    from_wish: float | None  # its part of V; None for a rule that must hold


@dataclass(frozen=True)
class Score:
    """V, and the paper's equations that lead to it."""

    value: float  # equation 10
    depth: float  # equation 8
    diversity: dict[str, float]  # equation 5, by each feature's own measure
    overall_diversity: float  # equation 6
    diversity_match: float  # equation 9
    features: dict[str, FeatureScore] = field(repr=False)
    rules: list[RuleScore] = field(repr=False)
    terms: list[TermScore] = field(repr=False)  # V is the sum of their weight × score
    unknown: dict[str, int] = field(repr=False)  # the pool's unknown cells, by column


def score_of(objective: Objective, pool: Pool, rows: Rows) -> Score:
    """An empty set has no depth and no diversity, and so is worth 0."""
    encoded, weights = pool.encoder.encode(rows), objective.weights
    scores, misses = _term_scores(objective, rows, encoded)
    terms = [TermScore(term.kind, term.name, weights[term], scores[term]) for term in weights]
    rules = [
        RuleScore(t.name, misses[t], None if t.must_hold else weights[t] * scores[t])
        for t in weights
        if isinstance(t, RuleTerm)
    ]
    depths = [term for term in weights if term.kind == Depth.kind]
    pairs: dict[str, list[TermScore]] = {term.name: [] for term in depths}
    for one in terms:
        if one.kind in ("diversity", "affinity"):
            pairs[one.name].append(one)
    features, overall = {}, np.zeros(3)
    of_features = sum(term.weight for term in depths) or 1.0
    for term, diversity in zip(depths, _diversities(objective, depths, encoded), strict=True):
        weight = sum(one.weight for one in pairs[term.name])
        earned = sum(one.weight * one.score for one in pairs[term.name])
        match = earned / weight if weight else pairs[term.name][0].score
        own = scores[term], diversity, match
        features[term.name] = FeatureScore(*own, weights[term] * scores[term], earned)
        overall += np.multiply(own, term.weight / of_features)
    value = sum(one.weight * one.score for one in terms)
    value += objective.is_indifferent and len(rows.positions) > 0
    depth, overall_diversity, matched = overall.tolist()
    each = {name: one.diversity for name, one in features.items()}
    return Score(
        value, depth, each, overall_diversity, matched, features, rules, terms, pool.unknown
    )


def _term_scores(
    objective: Objective, rows: Rows, encoded: list[Encoded]
) -> tuple[dict[Term, float], dict[Term, float]]:
    """Each term's score, and for rules, their miss."""
    k, encoder = len(rows.positions), objective.encoder
    scores = dict.fromkeys(objective.terms, float(k > 0))
    misses = dict.fromkeys(objective.terms, 0.0)
    paired = {}
    for term in objective.terms:
        if (constraints := term.constraints(rows)) is not None:
            misses[term] = constraints.miss(k)
            scores[term] = 1 / (1 + misses[term])
        elif not k or term.field is None:
            continue
        elif term.by_quality or isinstance(term, ItemTerm):
            scores[term] = float(objective.item_scores(term, rows, encoded, k).sum()) / k
        elif pairs := term.each_pair(encoder.distances[place := encoder.place[term.field]]):
            paired[term] = pairs, place, 0.0, False
    if paired:
        found = _as_it_is(PairTerms.of(list(paired.values())), encoded)
        scores |= zip(paired, found.score[0, :, 0].tolist(), strict=True)
        misses |= zip(paired, found.low[0, :, 0].tolist(), strict=True)
    return scores, misses


def _diversities(objective: Objective, depths: list[Term], encoded: list[Encoded]) -> list[float]:
    """Each feature's diversity among its known cells, whether or not any is wanted."""
    encoder, found = objective.encoder, np.zeros(len(depths))
    if not (depths and (k := encoded[0].place.shape[1])):
        return list(found.tolist())
    places = [encoder.place[term.field] for term in depths if term.field]
    each = [(measured(encoder.fields[p], encoder.distances[p]), p, 0.0, False) for p in places]
    pairs = PairTerms.of(each)
    pairs.terms["has_unknown"] = False
    known = ~np.isnan(stacked([one.place for one in encoded], k)[places])
    whole = np.asarray(known.all(axis=1))
    found[whole] = _as_it_is(pairs.only(whole), encoded).low[0, :, 0]
    for f in np.flatnonzero(known.any(axis=1) & ~whole):
        own = [one.take(np.flatnonzero(known[f])) for one in encoded]
        found[f] = _as_it_is(pairs.only(np.array([f])), own).low[0, 0, 0]
    return list(found.tolist())


def _as_it_is(pairs: PairTerms, encoded: list[Encoded]) -> Trials:
    """Measure the set of all the rows, by swapping its first row for itself."""
    k = encoded[0].place.shape[1]
    state = new_state(pairs, encoded, np.zeros(k), k)
    return trials(state, np.arange(k), np.array([0]), terms=True)
