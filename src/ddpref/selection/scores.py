"""The value of one set, and its exact parts."""

from dataclasses import dataclass, field

import numpy as np

from ddpref.columns import Encoded, Pool, Rows
from ddpref.columns.compiled import Array, Floats
from ddpref.search import Goal
from ddpref.search.candidates import Trials, linear_miss, new_state, trials
from ddpref.search.goal import weighted


@dataclass(frozen=True)
class FeatureScore:
    """`from_depth` and `from_diversity` are the feature's two parts of V."""

    quality: float  # the mean over the set
    diversity: float  # measured, over the cells that are known
    match: float  # to the wanted diversity; 1 if none is wanted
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
    unknown: dict[str, int] = field(repr=False)  # the pool's unknown cells, by column


def score_rows(goal: Goal, pool: Pool, rows: Rows) -> Score:
    """An empty set has no depth and no diversity, and so is worth 0."""
    k, m = len(rows.positions), len(pool.names)
    encoded = goal.encoder.encode(rows)
    quality, diversity, match = np.zeros((3, m))
    pairs = np.zeros(len(goal.every_term))
    if k:
        quality = goal.qualities(encoded, k).mean(axis=1)
        whole = _measured(goal.every_term, encoded, k)
        pairs = whole.low[0, :, 0]
        diversity = pairs[:m].copy()
        wanted = [pool.preference.features[name].diversity is not None for name in pool.names]
        match = np.where(wanted, whole.match[0, :m, 0], 1.0)
        for f in np.flatnonzero(goal.every_term["has_unknown"][:m]):
            diversity[f] = _among_known(goal.every_term[[f]], encoded)
    parts = np.array([quality, diversity, match, goal.merit * quality, goal.stake * match])
    own = {name: FeatureScore(*row) for name, row in zip(pool.names, parts.T.tolist(), strict=True)}
    features = {name: own[name] for name in pool.preference.features}
    rules = _rule_scores(goal, pool, rows, pairs[m:])
    value = parts[3:].sum() + sum(rule.from_wish or 0 for rule in rules)
    depth, overall, matched = weighted(goal.weight, parts[:3].T).tolist()
    diversities = {name: one.diversity for name, one in features.items()}
    return Score(float(value), depth, diversities, overall, matched, features, rules, pool.unknown)


def _measured(terms: Array, encoded: list[Encoded], k: int) -> Trials:
    """The first row, tried in its own place, gives the set as it is."""
    state = new_state(terms, encoded, np.zeros(k), k)
    return trials(state, np.arange(k), np.array([0]), terms=True)


def _among_known(term: Array, encoded: list[Encoded]) -> float:
    known = np.flatnonzero(
        ~np.isnan([row for one in encoded for row in one.place][term["place"][0]])
    )
    term["has_unknown"] = 0
    if not len(known):
        return 0.0
    return float(_measured(term, [one.take(known) for one in encoded], len(known)).low[0, 0, 0])


def _rule_scores(goal: Goal, pool: Pool, rows: Rows, pairs: Floats) -> list[RuleScore]:
    rules, close = pool.preference.rules, iter(pairs.tolist())
    total = sum(feature.weight for feature in pool.preference.features.values())
    total += sum(rule.weight or 0 for rule in rules)
    scores = []
    for r, rule in enumerate(rules):
        miss = next(close) if rule.distance else linear_miss(goal, rows, r)
        worth = None if rule.weight is None else rule.weight / total / (1 + miss)
        scores.append(RuleScore(str(rule), miss, worth))
    return scores
