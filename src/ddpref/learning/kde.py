"""The paper's learner (section 4), which needs no pool: what is common is taken to be liked."""

import numpy as np

from ddpref.columns import encode
from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.language import Feature, Kind, Measure, Quality, Shape
from ddpref.learning import cells, writing
from ddpref.learning.diversities import diversity_of
from ddpref.learning.examples import Examples
from ddpref.learning.scales import scaled
from ddpref.objective.measures import most_on_a_line
from ddpref.tables import Table

ALPHA = 0.5  # the paper takes alpha as known
PULL = 10.0
_TOLERANCE = 0.01
_MOST_VALUES = 200
_MOST_SHARED = 3
_MOST_SETS = 1000  # whose diversity is measured


def learn_kde(examples: Examples, measure: Measure, pull: float) -> dict[str, Feature]:
    table, chosen = examples.table, examples.chosen()
    if not examples.features and examples.item:
        counted = _frequencies(cells.labels(table, examples.item, "category"), chosen, "category")
        return {examples.item: Feature(counted, kind="category")}
    size = max(int(np.median([len(one.chosen) for one in examples.sets])), 2)
    divisor = round(most_on_a_line(measure, size), 3)
    features = {
        name: scaled(examples, name, measure, divisor).replace(
            quality=_quality(table, name, chosen)
        )
        for name in examples.features
    }
    fields, sets = (
        encode(table, features),
        [one.chosen for one in examples.sets[:: -(-len(examples) // _MOST_SETS)]],
    )
    depth = np.array([[fields[name].quality[one].mean() for name in features] for one in sets])
    measured = np.ma.masked_invalid(
        [[diversity_of(fields[n], one) for n in features] for one in sets]
    )
    wanted = measured.mean(axis=0)  # equation 15
    match = 1 - ((measured - wanted) ** 2).filled(0)
    weights = fit_weights((1 - ALPHA) * depth + ALPHA * match, pull)
    for name, target, weight in zip(features, wanted.tolist(), weights.tolist(), strict=True):
        # With no pool to tell, the cheapest way to a text's own diversity is near copies.
        wish = 1.0 if features[name].kind == "text" else target
        features[name] = features[name].replace(
            diversity=None if wish is None else round(wish, 3), weight=round(weight, 3)
        )
    for name in examples.features:
        for label in _shared(table, name, chosen):
            having = Shape(all={name: Shape(values={label: 1.0})})
            if not table.has(title := f"{name} with {label}"):
                features[title] = Feature(quality=having, weight=features[name].weight, alpha=0.0)
    return features


def _shared(table: Table, name: str, chosen: Ints) -> list[str]:
    """Tags or words that nearly every example has, which a mean over a cell would water down.

    With no pool to tell "vegan" from "the", the longest come first.
    """
    if cells.kind_of(table, name) not in ("tags", "text"):
        return []
    labels = cells.labels(table, name)
    codes = np.flatnonzero(labels.counts(chosen) >= max(0.8 * len(chosen), 3))
    return sorted((labels.names[code] for code in codes), key=len, reverse=True)[:_MOST_SHARED]


def bandwidth(values: Floats, fallback: float) -> float:
    """Equation 13. Where that gives 0, the other spread serves, or else `fallback`."""
    lower, upper = np.percentile(values, [25, 75])
    deviation = float(np.std(values - values[0], ddof=1)) if len(values) > 1 else 0.0
    spread = min(deviation, (upper - lower) / 1.34) or deviation or fallback
    return float(0.9 * len(values) ** -0.2 * spread)


def density(values: Floats, width: float) -> tuple[Floats, Floats]:
    """Equations 11, 12 and 14, on a grid that covers four bandwidths around each value."""
    step, middle = width / 8, np.quantile(values, 0.5, method="lower")
    steps = (values - middle) / step
    # Values that share a sixteenth of a step act as one, so that time is linear in their count.
    centres, counts = np.unique((steps * 16).round() / 16, return_counts=True)
    near = centres.round()[:, None] + np.arange(-32, 33)
    grid, at = np.unique(near, return_inverse=True)
    height = counts[:, None] * np.exp(-(((near - centres[:, None]) / 8) ** 2) / 2)
    xs, first = np.unique(middle + grid * step, return_index=True)
    ys = np.bincount(at.ravel(), height.ravel())[first]
    return xs, ys / ys.max()


def fit_weights(values: Floats, pull: float) -> Floats:
    """Equation 16 by bounded BFGS, given each feature's value [set, feature]. The largest is 1.

    Alone, the equation gives nearly all weight to the feature that the examples happen to match
    best. `pull` prices the weights' distance from equal ones, relative to the loss at equal ones.
    """
    from scipy.optimize import minimize

    count = values.shape[1]
    equal = np.mean((1 - values.mean(axis=1)) ** 2)
    if count == 1 or equal < 1e-12 or np.isinf(pull):
        return np.ones(count)

    def loss(weights: Floats) -> tuple[float, Floats]:
        total = weights.sum()
        shares = weights / total
        miss, away = 1 - values @ shares, shares - 1 / count
        slope = -2 * miss @ values / (len(values) * equal) + 2 * pull * count * away
        value = np.mean(miss**2) / equal + pull * count * away @ away
        return float(value), (slope - slope @ shares) / total

    bounds = [(1e-9, 1.0)] * count
    best = minimize(loss, np.full(count, 0.5), jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.asarray(best / best.max())


def _quality(table: Table, name: str, chosen: Ints) -> Quality | None:
    kind = cells.kind_of(table, name)
    if kind in ON_A_LINE:
        return _curve(cells.numbers(table, name), chosen, kind)
    if kind == "vector":
        mean = np.nan_to_num(cells.directions(table, name)[chosen]).sum(axis=0)
        return writing.query(mean) if mean.any() else None
    return _frequencies(cells.labels(table, name), chosen, kind)


def _frequencies(labels: cells.Labels, chosen: Ints, kind: Kind) -> Shape | None:
    counts = labels.counts(chosen)
    if not counts.any():
        return None
    top = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
    if kind == "text":  # a word that one item has says nothing of the next
        top = top[counts[top] > 1]
    names = [labels.names[code] for code in top]
    combine: writing.Combine | None = "mean" if kind in ("tags", "text") else None
    return writing.values(names, counts[top] / counts.max(), 0.0, _TOLERANCE, combine)


def _curve(column: Floats, chosen: Ints, kind: Kind) -> Shape | None:
    values = column[chosen][~np.isnan(column[chosen])]
    if not len(values):
        return None
    unit = 86400.0 if kind == "date" else abs(values[0]) / 10 or 1.0
    spread = float(np.nanstd(column - values[0]))
    xs, ys = density(values, bandwidth(values, spread / 2 or unit))
    keep = writing.needed(xs, ys, _TOLERANCE)
    return writing.points(writing.round_knots(xs[keep], kind), ys[keep], kind, _TOLERANCE / 2)
