"""Putting an explanation together. Each step adds to the last: a preference, a pool, a set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ddpref.columns import Field, Rows
from ddpref.columns.compiled import Ints
from ddpref.columns.kinds import field_of
from ddpref.explanation import aims, baselines, binding, reasons, rule_results
from ddpref.explanation.distributions import distributions
from ddpref.explanation.effects import PartOfV, influences
from ddpref.explanation.notes import Curve, Distribution, Explanation, FeatureNote, Item
from ddpref.explanation.profiles import item_names, profile_alone, profiles
from ddpref.explanation.sentences import named_values, sentence, spelling
from ddpref.explanation.swaps import Swaps
from ddpref.language import Feature, Preference, Shape, weighted
from ddpref.objective import Score
from ddpref.search import Outcome, Problem, prepared
from ddpref.tables import Table
from ddpref.tables.naming import naming_columns, texts
from ddpref.words import counted, joined

_MOST_SETS = 100  # of a split that are explained
MOST_SCORED_IN_A_SPLIT = 2000  # items in a set of a split; a score looks at every pair
_FEATURE_PARTS = ("depth", "diversity", "affinity")


def of_preference(preference: Preference, table: Table | None, alpha: float | None) -> Explanation:
    if table is not None:
        problem = prepared(preference, table, alpha=alpha)
        return _in_a_pool(problem, problem.pool.sample.take(np.empty(0, np.int64)))
    told = _stated(preference, preference.alphas_by_name(alpha))
    features = [
        replace(note, profile=profile_alone(note.name, preference.features[note.name]))
        for note in told.features
    ]
    return replace(told, features=features)


def overview(outcome: Outcome, order: list[int]) -> Explanation:
    """What takes no search to tell. `order` holds the picks' positions."""
    problem = outcome.problem
    picks = problem.pool.table.take(order)
    shown = distributions(aims.represented(problem.objective), problem.pool.table, [picks])
    told = _in_a_set(_in_a_pool(problem, outcome.picks), outcome, order, shown, 0, outcome.score)
    return replace(told, distributions=shown, remarks=[*_remarks([outcome]), *told.remarks])


def of_set(outcome: Outcome, order: list[int], asked: Ints) -> Explanation:
    """The overview, with why items are in and the `asked` not, the rules' costs, and baselines."""
    problem = outcome.problem
    told = replace(overview(outcome, order), why_not=reasons.why_not(outcome, asked))
    if not order:
        return told
    top = baselines.top_k(outcome)
    # The search kept to rows that the rules allow. The top k brings in those that they bar.
    rows = [outcome.found.rows, problem.pool.sample, *([top.rows] if top else [])]
    swaps = Swaps.of(outcome, problem.open(Rows.union(rows)), np.array(order))
    whys = reasons.why(outcome, np.array(order), swaps)
    told = replace(told, items=[replace(i, why=w) for i, w in zip(told.items, whys, strict=True)])
    if problem.objective.is_indifferent:
        return told
    others, leads = baselines.compared(outcome, top)
    rules = binding.with_costs(told.rules, outcome, swaps)
    return replace(told, rules=rules, baselines=others, leads=leads)


def of_row(outcome: Outcome, row: int) -> str:
    """Why one row is in the set, or why it is not."""
    problem, asked = outcome.problem, np.array([row])
    if row not in outcome.picks.positions:
        return reasons.why_not(outcome, asked)[0].sentence
    others = problem.open(Rows.union([outcome.found.rows, problem.pool.sample]))
    return reasons.why(outcome, asked, Swaps.of(outcome, others, asked))[0].sentence


def of_sets(outcomes: Sequence[Outcome], orders: Sequence[list[int]]) -> Explanation:
    """Several sets from one pool, side by side."""
    problem, table = outcomes[0].problem, outcomes[0].problem.pool.table
    picks = Rows.union([outcome.picks for outcome in outcomes])
    remarks, small = list(_remarks(outcomes)), max(map(len, orders)) <= MOST_SCORED_IN_A_SPLIT
    if len(outcomes) > _MOST_SETS:
        remarks.append(f"These are the first {_MOST_SETS} of {len(outcomes):,} sets.")
        outcomes, orders = outcomes[:_MOST_SETS], orders[:_MOST_SETS]
    told = _in_a_pool(problem, picks)
    shown = distributions(_compared(problem, told), table, [table.take(one) for one in orders])
    bare = replace(told, features=[replace(f, profile=None) for f in told.features], remarks=[])
    sets = [
        _in_a_set(bare, outcome, order, shown, at, outcome.score if small else None)
        for at, (outcome, order) in enumerate(zip(outcomes, orders, strict=True))
    ]
    rules = rule_results.in_a_split(told.rules, sets, picks, problem.pool)
    remarks += told.remarks
    return replace(told, rules=rules, sets=sets, distributions=shown, remarks=remarks)


def _compared(problem: Problem, told: Explanation) -> list[Field]:
    """The columns in which the sets of a split are compared."""
    table, readers = problem.pool.table, problem.pool.encoder.rules
    names = [n for n in told.columns if n not in (*told.naming, table.id_column())]
    fields = [field_of(name, problem.preference, table, name) for name in names]
    groups = {field.name for reader in readers for field in reader.per if field.kind == "number"}
    return aims.represented(problem.objective) or [
        replace(field, kind="category") if field.name in groups else field for field in fields
    ]


def _stated(preference: Preference, alphas: Mapping[str, float]) -> Explanation:
    weights = [feature.weight for feature in preference.features.values()]
    weights += [rule.weight or 0.0 for rule in preference.rules]
    weights += [*weighted(preference.maximize).values(), *weighted(preference.minimize).values()]
    all_weight = sum(weights) + max(weighted(preference.represent).values(), default=0) or 1.0
    features = []
    for name, feature in preference.features.items():
        values = named_values(feature)
        kind = feature.stated_kind or (spelling(values) if values else None)
        items: dict[str, str] | None = {} if name == preference.id_column else None
        features.append(
            FeatureNote(
                name=name,
                kind=kind,
                sentence=sentence(name, feature, kind, alphas[name], items=items),
                weight=feature.weight,
                share=feature.weight / all_weight,
                influence=None,
                alpha=alphas[name],
                wanted=feature.diversity,
                measure=feature.measure,
                profile=None,
            )
        )
    features.sort(key=lambda note: -_asking(preference.features[note.name], note.alpha))
    rules = [rule_results.stated(rule, all_weight) for rule in preference.rules]
    return Explanation(features, rules, list(aims.stated(preference)))


def _asking(feature: Feature, alpha: float) -> float:
    """The weight of the parts that are not constant."""
    deep = isinstance(feature.quality, str | Shape)
    paired = feature.diversity is not None or bool(feature.affinity)
    return feature.weight * ((1 - alpha) * deep + alpha * paired)


def _in_a_pool(problem: Problem, picks: Rows) -> Explanation:
    pool, table, objective = problem.pool, problem.pool.table, problem.objective
    told = _stated(problem.preference, objective.alphas)
    moves, drawn = influences(problem, len(picks.positions)), profiles(problem, picks)
    fields, features = objective.features, []
    for note in told.features:
        field, profile = fields[note.name], drawn[note.name]
        # A curve is described in its column's numbers, and other shapes as they were written.
        feature = field.feature if field.shape.points else problem.preference.features[note.name]
        kind = None if field.shape.joint else field.kind
        seen = profile.seen if isinstance(profile, Curve) else None
        words = sentence(note.name, feature, kind, note.alpha, seen, item_names(table, field))
        features.append(
            replace(
                note,
                kind=kind,
                sentence=words,
                influence=_influence(note.name, moves),
                profile=profile,
                unknown=pool.unknown.get(field.name, 0),
            )
        )
    features.sort(key=lambda note: -_influence(note.name, moves))
    skipped = [file for file, _ in table.skipped]
    unread = f"Skipped {counted(len(skipped), 'file')} that could not be read"
    return replace(
        told,
        features=features,
        aims=[aims.in_a_pool(aim, objective, table, moves) for aim in told.aims],
        pool=table.name,
        pool_size=pool.size,
        naming=naming_columns(table),
        columns=shown_columns(problem, moves),
        remarks=[f"{unread}: {joined(skipped, most=20)}."] if skipped else [],
    )


def _influence(name: str, moves: Mapping[PartOfV, float]) -> float:
    return sum(moves.get(PartOfV(kind, name), 0.0) for kind in _FEATURE_PARTS)


def shown_columns(problem: Problem, moves: Mapping[PartOfV, float]) -> list[str]:
    """Those that name a row; the order's, the totals' and the rules'; then the most influential."""
    preference, table, rules = problem.preference, problem.pool.table, problem.pool.encoder.rules
    used = [*preference.order.columns, *weighted(preference.maximize)]
    used += weighted(preference.minimize)
    used += [name for reader in rules if not reader.rule.is_wish for name in reader.needs]
    for name in sorted(preference.features, key=lambda name: -_influence(name, moves)):
        feature = preference.features[name]
        joint = feature.quality.joint if isinstance(feature.quality, Shape) else ()
        parts = [part for product in joint for part in product] or feature.of or [name]
        used += parts if feature.weight else []
    used += [field.name for field in aims.represented(problem.objective)]
    used += [name for reader in rules for name in reader.needs]
    columns = [table.find(n) for n in used if table.has(n) and table.kind(n) != "vector"]
    return list(dict.fromkeys([*naming_columns(table), *columns]))


def _in_a_set(
    told: Explanation,
    outcome: Outcome,
    order: list[int],
    shown: list[Distribution],
    at: int,
    score: Score | None,
) -> Explanation:
    """The set is number `at` in the distributions that are `shown`."""
    picks = outcome.problem.pool.table.take(order)
    parts = score.features if score else {}
    cells = {name: texts(picks, name) for name in told.columns}
    return replace(
        told,
        features=[replace(note, score=parts.get(note.name)) for note in told.features],
        rules=rule_results.with_results(told.rules, outcome, score),
        aims=[aims.in_a_set(aim, outcome, shown, at, score) for aim in told.aims],
        value=score.value if score else None,
        items=[Item(row, {n: own[i] for n, own in cells.items()}) for i, row in enumerate(order)],
        courses=list(aims.courses(picks, outcome.problem.preference)),
    )


def _remarks(outcomes: Sequence[Outcome]) -> Iterator[str]:
    problem = outcomes[0].problem
    if problem.objective.is_indifferent:
        yield f"Only rules were given, so the picks were drawn at random, with seed {problem.seed}."
    elif all(outcome.found.proved for outcome in outcomes):
        yield "It is proved that no other choice is better."
    if copies := len({row for outcome in outcomes for row in outcome.copies.tolist()}):
        yield f"A set holds each item once, which ruled out {counted(copies, 'duplicate row')}."
