"""Changing a preference, as in "like this playlist, but faster"."""

from collections.abc import Iterable

from ddpref.language.preference import Columns, Feature, Preference, weighted
from ddpref.language.schema import fold


def amended(base: Preference, added: Preference) -> Preference:
    """`base`, with what `added` wants in the place of what it wanted of the same columns.

    A learned preference has weights on a scale of its own, so a weight of 1 in `added` stands for
    the heaviest weight of `base`.
    """
    weights = _weights(base)
    totalled = [*weighted(base.maximize).values(), *weighted(base.minimize).values()]
    # At the default alpha, half of a feature's weight is on its depth.
    unit = max([*(2 * max(own) for own in weights.values()), *totalled], default=0) or 1
    features = dict(base.features)
    names = {fold(name): name for name in features}
    for (given, new), (depth, diversity) in zip(
        added.features.items(), _weights(added).values(), strict=True
    ):
        name = names.get(fold(given), given)
        kept_depth, kept_diversity = weights.get(name, (0.0, 0.0))
        depth = kept_depth if new.quality is None else unit * depth
        diversity = unit * diversity if _has_pairs(new) else kept_diversity
        features[name] = _weighed(_merged(features.get(name), new), depth, diversity, base.alpha)
    totals = [*weighted(added.maximize), *weighted(added.minimize)]
    return base.replace(
        id_column=added.id_column or base.id_column,
        maximize=_joined(base.maximize, added.maximize, unit, totals),
        minimize=_joined(base.minimize, added.minimize, unit, totals),
        represent=_joined(base.represent, added.represent, unit, weighted(added.represent)),
        features=features,
        rules=(*base.rules, *added.rules),
        order=base.order.plus(added.order),
    )


def at_alpha(preference: Preference, alpha: float | None) -> Preference:
    """With every feature's trade-off moved, as the argument `alpha` of `select` moves it."""
    if alpha is None:
        return preference
    moved = preference.alphas_by_name(alpha)
    features = {
        name: one if one.alpha is None else one.replace(alpha=min(moved[name], 1.0))
        for name, one in preference.features.items()
    }
    return preference.replace(alpha=alpha, features=features)


def for_pool(preference: Preference, size: int) -> Preference:
    """The preference as it applies to a pool of `size` rows.

    "As alike as can be" goes only so far in a small pool, while a large one holds ten songs by one
    artist. So past `pool_size`, each wanted diversity moves toward the usual one.
    """
    if preference.pool_size is None or size <= preference.pool_size:
        return preference
    features = dict(preference.features)
    for name, one in preference.features.items():
        if one.diversity is not None and (usual := one.usual_diversity) is not None:
            wanted = usual + (one.diversity - usual) * preference.pool_size / size
            features[name] = one.replace(diversity=round(wanted, 3), usual_diversity=None)
    return preference.replace(features=features, pool_size=None)


def _joined(old: Columns, new: Columns, unit: float, replaced: Iterable[str]) -> Columns:
    gone = set(map(fold, replaced))
    weights = {name: weight for name, weight in weighted(old).items() if fold(name) not in gone}
    if not weights and unit == 1:
        return new
    return weights | {name: unit * weight for name, weight in weighted(new).items()} or ()


def _weights(preference: Preference) -> dict[str, tuple[float, float]]:
    """Each feature's weight on depth, and on diversity; 0 for a part that it leaves out."""
    alphas = preference.alphas_by_name()
    return {
        name: (
            0.0 if feature.quality is None else feature.weight * (1 - alphas[name]),
            feature.weight * alphas[name] if _has_pairs(feature) else 0.0,
        )
        for name, feature in preference.features.items()
    }


def _has_pairs(feature: Feature) -> bool:
    return feature.diversity is not None or bool(feature.affinity)


def _merged(old: Feature | None, new: Feature) -> Feature:
    if old is None:
        return new
    stated = {key: getattr(new, key) for key in new.__struct_fields__}
    changes = {key: value for key, value in stated.items() if value is not None}
    del changes["measure"]
    if _has_pairs(new):  # these belong together
        keys = "diversity", "usual_diversity", "affinity", "measure", "divisor"
        changes |= {key: stated[key] for key in keys}
    return old.replace(**changes)


def _weighed(feature: Feature, depth: float, diversity: float, overall: float) -> Feature:
    """The feature with these two weights, under the overall alpha where that can give them."""
    if not _has_pairs(feature) and overall < 1:
        return feature.replace(weight=depth / (1 - overall), alpha=None)
    if feature.quality is None and overall > 0:
        return feature.replace(weight=diversity / overall, alpha=None)
    alpha = diversity / (depth + diversity or 1)
    return feature.replace(weight=depth + diversity, alpha=None if alpha == overall else alpha)
