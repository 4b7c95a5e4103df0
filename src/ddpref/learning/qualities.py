"""Each kind of column's quality as a part of the model."""

import numpy as np
from scipy import special

from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.numbers import fit_scale
from ddpref.language import Feature, Kind
from ddpref.learning import cells, writing
from ddpref.learning.examples import Examples
from ddpref.learning.parts import TOLERANCE, Part
from ddpref.learning.priors import PRIORS, Prior

_WAVES = 5
_KNOTS = (12, 48)  # the fewest and the most of one curve
_ALL_KNOTS = 200  # of all curves together
_MOST_AXES = 128
_MOST_VALUES = 500  # of a column, in the file
_MOST_BANDS = 3
_NARROW = 0.2  # the largest share of the pool in a band
_WIDE = 0.5  # and in one that holds all the picks
_GATHERED = 6.0  # the log likelihood ratio at which picks have gathered, given one feature
_UNANIMOUS = 4.5  # or where all of them have, which few labels or bands can claim
_STANDING_OUT = 1.0  # in log odds: how much wider the prior is of a label in which they have
_DRIFT = 0.2  # a column drifts if less than this share of its ranks' variance is within pools
_STEEP = 3.0  # in log odds: the least rise of a trend that goes on
_BUMP = 0.15  # and the share of that by which it may turn back
_AGES = 5e10  # seconds from 1970, within which a date can be written
_TAIL = 0.15  # over one more length of its range, a trend adds this share of its rise


def qualities(examples: Examples, positions: dict[str, Floats]) -> list[Part]:
    """`positions` has the columns that drift, as `drifting` gives them."""
    table, found = examples.table, list[Part | None]()
    kinds = {name: cells.kind_of(table, name) for name in examples.features}
    lines = sum(kind in ON_A_LINE for kind in kinds.values())
    for name, kind in kinds.items():
        if name in positions:
            found.append(_trend(name, positions[name], kind))
        elif kind in ON_A_LINE:
            values = cells.numbers(table, name)
            found.append(curve(name, values, Feature(kind=kind), examples, _ALL_KNOTS // lines))
        elif kind == "vector":
            found.append(_direction(name, examples))
        else:
            prior = PRIORS.word if kind == "text" else PRIORS.label
            found.append(_scores(name, kind, examples, prior, _MOST_VALUES))
    if examples.item:
        found.append(_scores(examples.item, "category", examples, PRIORS.item, None))
    return [part for part in found if part]


def drifting(examples: Examples) -> dict[str, Floats]:
    """The columns in which each pool has a range of its own, as weekly pools have of dates.

    A curve over such values would say nothing about the next pool. So each comes back as positions
    within the pools, which is what "high" and "low" mean where no scale is stored.
    """
    found = {}
    for name in examples.features if examples.catalogue is None else ():
        if cells.kind_of(examples.table, name) in ON_A_LINE:
            values = cells.numbers(examples.table, name)
            pools = [own for pool in examples.pools() if len(own := pool[~np.isnan(values[pool])])]
            ranks = cells.ranks(values)
            within = sum(len(own) * ranks[own].var() for own in pools)
            if pools and within < _DRIFT * len(rows := np.concatenate(pools)) * ranks[rows].var():
                found[name] = np.full(len(values), np.nan)
                for own in pools:
                    found[name][own] = np.interp(values[own], *fit_scale(values[own]))
    return found


def _trend(name: str, positions: Floats, kind: Kind) -> Part:
    """A liking for high or for low positions, from 0 to 1, within each pool."""

    def write(theta: Floats) -> Feature:
        weight = abs(float(theta[0])) * 12**0.5
        return Feature("high" if theta[0] > 0 else "low", weight=weight, alpha=0.0, kind=kind)

    return Part(name, cells.centred(positions[:, None] * 12**0.5), [(PRIORS.trend, 1)], write)


def curve(
    name: str, values: Floats, feature: Feature, examples: Examples, most_knots: int
) -> Part | None:
    """A trend, waves that fade with their frequency, and a step between each two knots.

    Each step has a variance of its own, so that a few can be sharp while the rest stay flat.
    """
    kind = feature.kind if feature.kind in ON_A_LINE else "number"
    seen, picked = values[examples.seen], values[examples.chosen()]
    if len((scale := fit_scale(seen))[0]) < 2:
        return None
    xs = _knots(seen, picked, kind, int(np.clip(min(3 * len(picked) ** 0.5, most_knots), *_KNOTS)))
    position = np.interp(xs, *scale)
    # Waves are spaced partly by the knots, so that detail goes where the examples are.
    along = (position + np.linspace(0, 1, len(xs))) / 2
    waves = np.arange(1, _WAVES + 1)
    at_knots = np.column_stack(
        [
            position * 12**0.5,
            (xs - xs[0]) / np.ptp(xs) * 3**0.5,
            np.cos(np.pi * np.outer(along, waves + 1)) * 2**0.5 / waves,
            *(bands := _bands(xs, seen, picked, _bar(examples))),
            np.tri(len(xs), len(xs) - 1, -1) * (12 / len(xs)) ** 0.5,
        ]
    )
    groups = (
        [(PRIORS.trend, 1)] * 2
        + [(PRIORS.waves, _WAVES)]
        + [(PRIORS.band, 1)] * len(bands)
        + [(PRIORS.step, 1)] * (len(xs) - 1)
    )
    place = np.interp(values, xs, np.arange(len(xs)))
    left = np.nan_to_num(place).astype(int).clip(max=len(xs) - 2)
    columns = at_knots[left] + (place - left)[:, None] * np.diff(at_knots, axis=0)[left]

    def write(theta: Floats) -> Feature:
        knots, ys = xs, at_knots @ theta
        if feature.kind != "rarity":  # which ends at 1
            knots, ys = _continued(knots, ys, picked, kind)
        weight = float(np.ptp(ys))
        shape = writing.points(knots, (ys - ys.min()) / weight, kind, TOLERANCE / weight)
        return feature.replace(quality=shape, weight=weight, alpha=0.0)

    return Part(name, cells.centred(columns), groups, write)


def _knots(seen: Floats, picked: Floats, kind: Kind, count: int) -> Floats:
    """Evenly spread over the pool's rows, the picked rows and the distinct values together."""
    distinct = np.unique(seen[~np.isnan(seen)])
    if len(distinct) <= count:
        return distinct
    share = np.linspace(0, 1, len(distinct))
    for some in (seen, picked):
        ordered = np.sort(some[~np.isnan(some)])
        share += ordered.searchsorted(distinct, "right") / max(len(ordered), 1)
    at = share.searchsorted(np.linspace(0, share[-1], count + 1)).clip(max=len(distinct) - 1)
    return writing.round_knots(distinct[np.unique(at)], kind)


def _bands(xs: Floats, seen: Floats, picked: Floats, bar: float) -> list[Floats]:
    """Runs of knots in which the picks gather, as 1 at those knots and 0 at the rest.

    A few picks can show a band for certain, while they could barely bend a wave.
    """
    edges = np.concatenate([[-np.inf], (xs[1:] + xs[:-1]) / 2, [np.inf]])
    rows, picks = (np.histogram(own[~np.isnan(own)], edges)[0] * 1.0 for own in (seen, picked))
    knots = np.arange(len(xs))
    first, last = np.triu_indices(len(xs))
    runs = (first[:, None] <= knots) & (knots <= last[:, None])
    widest = np.where(runs @ picks == len(picked), _WIDE, _NARROW)
    runs = runs[runs @ rows <= widest * rows.sum()]
    found = list[Floats]()
    while len(found) < _MOST_BANDS and len(runs) and picks.any():
        inside, share = runs @ picks, runs @ rows / rows.sum()
        ratio = _departure(inside, share, picks.sum()) * (inside > share * picks.sum())
        ratio[ratio < np.where(inside == len(picked), _UNANIMOUS, bar)] = 0
        if not ratio.any():
            break
        found.append(band := runs[ratio.argmax()])
        runs, rows, picks = runs[~(runs @ band)], rows * ~band, picks * ~band
    return found


def _bar(examples: Examples) -> float:
    """Among many features, picks gather somewhere by chance, and a set's items come in clumps."""
    return _GATHERED + 2 * float(np.log(max(len(examples.features), 1)))


def _departure(picks: Floats, share: Floats, total: float) -> Floats:
    """The log likelihood ratio that some rows draw more than their share of picks, or less."""
    sides = (picks, share * total), (total - picks, (1 - share) * total)
    return np.asarray(sum(got * np.log((got + 1e-9) / (due + 1e-9)) for got, due in sides))


def _continued(xs: Floats, ys: Floats, picked: Floats, kind: Kind) -> tuple[Floats, Floats]:
    """A strong and steady trend goes on gently, so that next year's newest still come first."""
    rise, far = ys[-1] - ys[0], xs[-1] - xs[0]
    ends = np.array(
        [xs[0] - far if xs[0] < 0 or kind == "date" else max(xs[0] - far, 0), xs[-1] + far]
    )
    if len(xs) < _KNOTS[0] or abs(rise) < _STEEP or (kind == "date" and abs(ends).max() > _AGES):
        return xs, ys
    downhill = -1 if rise > 0 else 1
    falling = np.minimum.accumulate(ys[::downhill])[::downhill]
    # Past the last pick, a bump is an echo of the waves and no sign of a liking.
    steady = np.where(xs * downhill > np.fmax.reduce(picked * downhill), falling, ys)
    if (steady - falling).max() > _BUMP * abs(rise):
        return xs, ys
    knots = np.union1d(xs, writing.round_knots(ends, kind))
    return knots, np.interp(knots, xs, steady) + _TAIL * rise * (knots - xs[0]) / far


def _scores(
    name: str, kind: Kind, examples: Examples, prior: Prior, most: int | None
) -> Part | None:
    """A score for each category, or for each tag or word, whose scores add up in a cell."""
    labels = cells.labels(examples.table, name, kind)
    seen = labels.matrix[examples.seen]
    if not (scale := np.sqrt(cells.surprisal(seen))).any():
        return None
    scale /= np.sqrt(seen.nnz / np.count_nonzero(seen.sum(axis=1)))
    # A label that the picks seek or avoid would otherwise drown among chance leanings.
    # An item counts once, or every word in the name of a popular one would stand out.
    picked = np.unique(examples.chosen())
    ratio = _departure(picks := labels.counts(picked), seen.mean(axis=0), len(picked))
    unanimous = np.isin(picks, (0, len(picked)))
    bar = np.where(unanimous, _UNANIMOUS, _bar(examples) + np.log(len(scale)) / 2)
    scale += _STANDING_OUT / prior.deviation * special.expit(ratio - bar)

    def write(theta: Floats) -> Feature:
        own = theta * scale
        top = np.argsort(-abs(own) * np.sqrt(seen.sum(axis=0)), kind="stable")[:most]
        top = top[abs(own[top]) > TOLERANCE]
        reached = np.concatenate([[0], own[top], seen[:, top] @ own[top]])
        low, weight = reached.min(), float(np.ptp(reached)) or 1.0
        names, ys = [labels.names[code] for code in top], (own[top] - low) / weight
        combine: writing.Combine | None = "sum" if kind in ("tags", "text") else None
        shape = writing.values(names, ys, -low / weight, TOLERANCE / weight, combine)
        return Feature(shape, weight=weight, alpha=0.0, kind=kind)

    return Part(name, (labels.matrix * scale).tocsr(), [(prior, len(scale))], write)


def _direction(name: str, examples: Examples) -> Part | None:
    """The cosine with a direction, along the vectors' principal axes."""
    vectors = cells.centred(cells.directions(examples.table, name))
    seen = vectors[examples.seen]
    if not (variance := seen.var(axis=0).sum()) > 1e-12:
        return None
    axes = cells.principal_axes(seen, _MOST_AXES) / variance**0.5

    def write(theta: Floats) -> Feature:
        weight = 2 * float(np.linalg.norm(axes @ theta))
        return Feature(writing.query(axes @ theta), weight=weight, alpha=0.0, kind="vector")

    return Part(name, vectors @ axes, [(PRIORS.direction, axes.shape[1])], write)
