"""A preference or a selection explained, as one plain structure that every face renders."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.explanation import reasons
from ddpref.explanation.baselines import Baseline, baselines, rule_costs
from ddpref.explanation.profiles import Curve, Profile, profile_alone, profiles
from ddpref.explanation.reasons import Reason, WhyNot
from ddpref.explanation.sentences import named_values, sentence, spelling
from ddpref.language import Feature, Kind, Preference, Shape
from ddpref.objective.score import FeatureScore, score_of
from ddpref.search import Outcome, Problem, prepared
from ddpref.tables import Table
from ddpref.tables.naming import naming_columns, texts

_FEW = 4  # features that any table of picks has room for


@dataclass(frozen=True)
class FeatureNote:
    name: str
    kind: Kind | None  # None where only a pool could tell
    sentence: str
    share: float  # of all the weight, and so the most that the feature can add to V
    alpha: float
    wanted: float | None  # diversity
    measure: str
    profile: Profile
    unknown: int = 0  # cells of the pool
    score: FeatureScore | None = None  # in a selection: the diversity achieved, and its parts of V


@dataclass(frozen=True)
class RuleNote:
    rule: str
    share: float | None  # of all the weight; None for a rule that must hold
    met: bool | None = None
    from_wish: float | None = None  # its part of V
    binds: bool | None = None  # whether a better set would be picked without it
    cost: float | None = None  # how much higher that set's V is


@dataclass(frozen=True)
class Item:
    row: int
    cells: dict[str, str]  # the naming columns, then those of the features and the rules
    why: Reason | None = None


@dataclass(frozen=True, repr=False)
class Explanation:
    """`value` is the sum of the features' `from_depth` and `from_diversity`, and of `from_wish`."""

    features: list[FeatureNote]  # most important first
    rules: list[RuleNote]
    pool: str | None = None
    pool_size: int | None = None
    value: float | None = None  # None for a preference alone
    naming: list[str] = field(default_factory=list)  # the columns by which people know a row
    items: list[Item] = field(default_factory=list)
    why_not: list[WhyNot] = field(default_factory=list)
    baselines: list[Baseline] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The same, in types that JSON can hold."""
        return asdict(self)


def of_preference(preference: Preference, table: Table | None, alpha: float | None) -> Explanation:
    if table is not None:
        problem = prepared(preference, table, alpha=alpha)
        return _over(problem, problem.pool.sample.take(np.empty(0, np.int64)))
    features = preference.features.items()
    drawn = {name: profile_alone(name, feature) for name, feature in features}
    return _of_preference(
        preference,
        {n: _kind_alone(f) for n, f in features},
        drawn,
        preference.alphas_by_name(alpha),
    )


def overview(outcome: Outcome, order: list[int]) -> Explanation:
    """The part of a selection's explanation that takes no search: no reasons and no baselines."""
    pool, score, found = outcome.problem.pool, outcome.score, outcome.found
    whole = _over(outcome.problem, found.rows.take(found.members))
    features = [replace(one, score=score.features[one.name]) for one in whole.features]
    rules = [
        replace(note, met=not one.miss, from_wish=one.from_wish)
        for note, one in zip(whole.rules, score.rules, strict=True)
    ]
    naming = naming_columns(pool.table)
    columns = {name: texts(pool.table.take(order), name) for name in shown_columns(outcome)}
    items = [
        Item(row, {name: cells[at] for name, cells in columns.items()})
        for at, row in enumerate(order)
    ]
    return replace(
        whole, features=features, rules=rules, value=score.value, naming=naming, items=items
    )


def of_set(outcome: Outcome, order: list[int], why_not: Ints) -> Explanation:
    """The overview, with why items are in and others not, the rules that bind, and baselines."""
    asked = reasons.why_not(outcome, why_not)
    whole = overview(outcome, order)
    by_row = dict(zip(sorted(order), reasons.why(outcome), strict=True))
    items = [(item, by_row[item.row]) for item in whole.items]
    rules = zip(whole.rules, rule_costs(outcome), strict=True)
    return replace(
        whole,
        items=[replace(item, why=why) for item, why in items],
        rules=[replace(note, binds=binds, cost=cost) for note, (binds, cost) in rules],
        why_not=asked,
        baselines=baselines(outcome),
    )


def shown_columns(outcome: Outcome) -> list[str]:
    """The columns worth a person's look: those that name a row, features, and rules'."""
    pool, preference = outcome.problem.pool, outcome.problem.preference
    used: list[str] = []
    for name in _most_telling(outcome):
        feature = preference.features[name]
        joint = feature.quality.joint if isinstance(feature.quality, Shape) else ()
        parts = [part for product in joint for part in product] or feature.of or [name]
        used += parts if feature.weight else []
    used += [name for reader in pool.encoder.rules for name in reader.needs]
    table = pool.table
    columns = [table.find(n) for n in used if table.has(n) and table.kind(n) != "vector"]
    return list(dict.fromkeys([*naming_columns(table), *columns]))


def _most_telling(outcome: Outcome) -> list[str]:
    """Of many features, first those in which the set is deepest beside typical rows of the pool."""
    pool, own = outcome.problem.pool, outcome.score.features
    if len(own) <= _FEW:
        return _by_importance(outcome.problem.preference)
    size = len(pool.sample.positions)
    rows = pool.sample.take(np.arange(0, size, size // reasons.TYPICAL + 1))
    typical = score_of(outcome.problem.objective, pool, rows).features
    return sorted(own, key=lambda name: typical[name].from_depth - own[name].from_depth)


def _over(problem: Problem, picks: Rows) -> Explanation:
    pool, columns = problem.pool, problem.objective.features
    kinds = {n: None if c.shape.joint else c.kind for n, c in columns.items()}
    curves = {n: c.feature for n, c in columns.items() if c.shape.points}  # in the column's numbers
    preference = problem.preference.replace(features=problem.preference.features | curves)
    whole = _of_preference(preference, kinds, profiles(problem, picks), problem.objective.alphas)
    features = [
        replace(one, unknown=pool.unknown.get(columns[one.name].name, 0)) for one in whole.features
    ]
    return replace(whole, features=features, pool=pool.table.name, pool_size=pool.size)


def _of_preference(
    preference: Preference,
    kinds: dict[str, Kind | None],
    drawn: dict[str, Profile],
    alphas: Mapping[str, float],
) -> Explanation:
    weights = [feature.weight for feature in preference.features.values()]
    total = sum(weights) + sum(rule.weight or 0 for rule in preference.rules) or 1
    notes = []
    for name in _by_importance(preference):
        feature, kind, own = preference.features[name], kinds[name], alphas[name]
        seen = profile.seen if isinstance(profile := drawn[name], Curve) else None
        words, share = sentence(name, feature, kind, own, seen), feature.weight / total
        notes.append(
            FeatureNote(name, kind, words, share, own, feature.diversity, feature.measure, profile)
        )
    rules = [
        RuleNote(str(rule), None if rule.weight is None else rule.weight / total)
        for rule in preference.rules
    ]
    return Explanation(notes, rules)


def _by_importance(preference: Preference) -> list[str]:
    def importance(name: str) -> float:
        feature = preference.features[name]
        asks = isinstance(feature.quality, str | Shape) or feature.diversity is not None
        return feature.weight * asks

    return sorted(preference.features, key=importance, reverse=True)


def _kind_alone(feature: Feature) -> Kind | None:
    values = named_values(feature)
    return feature.stated_kind or (spelling(values) if values else None)
