"""Each kind's quality as a linear model: columns for the fit, and the shape that the fit means."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.numbers import fit_scale
from ddpref.language import Feature, Kind, Quality, Shape
from ddpref.learning import cells, writing
from ddpref.learning.rounds import Rounds

FEW_LABELS = 16  # up to this many get a coefficient each
_FEW_AXES = 16
_MOST_VALUES = 200
_WAVES = 6
_BAND = 0.04  # the width of the kernel that finds bands, as a share of the pool
SMOOTH = 0.4  # picks, and picks due by chance, that every label and band starts with


class Basis(NamedTuple):
    name: str
    columns: Array  # [round, row, coefficient]
    groups: list[tuple[str, int]]  # the family and size of each run that shares a variance
    # From coefficients and a tolerance: the utility from quality 0 to 1, and the shape.
    write: Callable[[Floats, float], tuple[float, Quality]]
    feature: Feature | None = None  # for a feature that is not a column


def basis_of(name: str, rounds: Rounds, steps: int) -> Basis | None:
    table = rounds.examples.table
    kind = cells.kind_of(table, name)
    if kind in ON_A_LINE:
        return curve(name, cells.numbers(table, name)[rounds.rows], kind, rounds, steps)
    if kind == "vector":
        return _direction(name, rounds)
    labels = cells.labels(table, name)
    present = np.flatnonzero(labels.counts(rounds.rows.ravel()))
    if len(present) < 2:
        return None
    several = kind in ("tags", "text")
    if len(present) <= FEW_LABELS:
        return _each_label(name, labels, present, rounds.rows, several)
    return _scored_labels(name, labels, rounds, several)


def centred(columns: Floats) -> Floats:
    """An unknown cell takes the mean, as it does in V."""
    known = ~np.isnan(columns)
    total = np.where(known, columns, 0).sum(axis=(0, 1))
    return np.where(known, columns - total / np.maximum(known.sum(axis=(0, 1)), 1), 0)


def trend(name: str, positions: Floats) -> Basis:
    """A liking for high or for low positions, from 0 to 1, within each pool."""

    def write(theta: Floats, tolerance: float) -> tuple[float, Quality]:
        return abs(float(theta[0])) * 12**0.5, "high" if theta[0] > 0 else "low"

    return Basis(name, centred(positions[..., None] * 12**0.5), [("trend", 1)], write)


def curve(name: str, values: Floats, kind: Kind, rounds: Rounds, steps: int) -> Basis | None:
    """A trend, waves that fade with their frequency, and either bands or `steps` sharp steps."""
    known = ~np.isnan(values)
    scale = fit_scale(values[known])
    if len(scale[0]) < 2:
        return None
    xs = _knots(values, kind, rounds.chosen(), max(steps, 12))
    # Waves are spaced by rank, half among the chosen, so that detail goes where the examples are.
    along = (np.interp(xs, *scale) + np.linspace(0, 1, len(xs))) / 2
    waves = np.arange(1, min(_WAVES, len(xs) - 2) + 1)
    rise = np.interp(xs, *scale) * 12**0.5
    shapes = [rise[:, None], np.cos(np.pi * np.outer(along, waves + 1)) * 2**0.5 / waves]
    groups = [("trend", 1), ("waves", len(waves))]
    if steps and len(xs) > 2:
        shapes += [(xs[:, None] - xs[0]) / np.ptp(xs) * 12**0.5, np.tri(len(xs), len(xs) - 1, -1)]
        groups += [("trend", 1), *[("step", 1)] * (len(xs) - 1)]
    at_knots = np.hstack(shapes)
    place = np.interp(values, xs, np.arange(len(xs)))
    left = np.nan_to_num(place).astype(int).clip(max=len(xs) - 2)
    past = place - left
    columns = at_knots[left] + past[..., None] * np.diff(at_knots, axis=0)[left]
    if not steps and len(xs) > 2:
        bands, held = _bands(values, xs, rounds)
        each = np.arange(len(held))[:, None]
        columns = np.dstack([columns, held[each, left] + past * np.diff(held)[each, left]])
        at_knots = np.column_stack([at_knots, bands])
        groups.append(("band", 1))

    def write(theta: Floats, tolerance: float) -> tuple[float, Shape]:
        ys = at_knots @ theta
        merit = float(np.ptp(ys))
        return merit, writing.points(xs, (ys - ys.min()) / merit, kind, tolerance / merit)

    return Basis(name, centred(columns), groups, write)


def _bands(values: Floats, xs: Floats, rounds: Rounds) -> tuple[Floats, Floats]:
    """The log ratio of the picks near each knot to chance, and the same for each round.

    As with labels, a round's ratios have not seen its own items.
    """
    known = ~np.isnan(values)
    ordered = np.sort(values[known])

    def rank(some: Floats) -> Floats:
        return (ordered.searchsorted(some) + ordered.searchsorted(some, "right")) / 2 / len(ordered)

    gaps = (rank(values)[..., None] - rank(xs)) / _BAND
    near = np.exp(-(gaps**2).clip(max=60) / 2)
    rivals = rounds.open.any(axis=1) & known
    rivals[:, : rounds.members] = False
    chosen = rounds.chosen() & known
    chance = rivals * (chosen.sum(axis=1) / np.maximum(rivals.sum(axis=1), 1))[:, None]
    picks, due = (np.einsum("rn,rnk->rk", own, near) for own in (chosen * 1.0, chance))
    unseen = rounds.apart()
    held = _ratio(unseen @ picks, unseen @ due)
    # Many sets can bend the waves, which are smoother, so a band must then be all the plainer.
    say = len(rounds.examples) ** -0.5
    return say * _ratio(picks.sum(axis=0), due.sum(axis=0)), say * held


def _knots(values: Floats, kind: Kind, chosen: Array, count: int) -> Floats:
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= max(count, 26):
        return distinct
    shares = []
    for some in (values, values[chosen]):
        ordered = np.sort(some[~np.isnan(some)])
        shares.append(ordered.searchsorted(distinct, "right") / max(len(ordered), 1))
    share = (shares[0] + shares[1] + np.linspace(0, 1, len(distinct))) / 3
    at = share.searchsorted(np.linspace(0, share[-1], count + 1)).clip(max=len(distinct) - 1)
    return writing.round_knots(distinct[np.unique(at)], kind)


def _each_label(name: str, labels: cells.Labels, present: Ints, rows: Ints, several: bool) -> Basis:
    codes = np.arange(len(labels.names))
    shares = np.column_stack([labels.means(rows.ravel(), codes == code) for code in present])

    def write(theta: Floats, tolerance: float) -> tuple[float, Shape]:
        return _values(labels, present, theta, tolerance, several)

    return Basis(name, centred(shares.reshape(*rows.shape, -1)), [("labels", len(present))], write)


def _values(
    labels: cells.Labels, codes: Ints, scores: Floats, tolerance: float, several: bool
) -> tuple[float, Shape]:
    """A value that is not named scores 0."""
    low, merit = min(scores.min(), 0), float(np.ptp(np.append(scores, 0)))
    names = [labels.names[code] for code in codes]
    ys, otherwise = (scores - low) / merit, -low / merit
    return merit, writing.values(names, ys, otherwise, tolerance / merit, several=several)


def _tallies(rounds: Rounds) -> tuple[Floats, Floats]:
    """For each row, how often it was chosen, and how often chance would have chosen it."""
    chosen, expected = np.zeros((2, rounds.examples.table.height))
    for own, pool in rounds.examples.sets:
        if pool is not None:
            chosen[own] += 1
            expected[pool] += len(own) / len(pool)
    return chosen, expected


def _scored_labels(name: str, labels: cells.Labels, rounds: Rounds, several: bool) -> Basis | None:
    """Many labels share one coefficient, on the log ratio of each one's picks to chance.

    A round's ratios come from other sets and other items, so the coefficient is what such ratios
    are worth for new ones.
    """
    sets, (chosen, expected) = rounds.examples.sets, _tallies(rounds)
    everyone = np.flatnonzero(expected)
    picks, due = (labels.counts(everyone, tally[everyone]) for tally in (chosen, expected))
    column = np.empty(rounds.rows.shape)
    for r, (number, held) in enumerate(rounds.held_out()):
        rows, pool = rounds.rows[r], sets[number].pool
        assert pool is not None
        owners, codes, shares = labels.of(rows)
        own_picks = (chosen[rows] - np.isin(rows, held))[owners]
        others = picks[codes] - labels.counts(held)[codes] - own_picks
        own_due = (expected[rows] - len(held) / len(pool))[owners]
        in_pool = labels.counts(pool)[codes] if len(pool) < 2000 else 0
        scores = _ratio(others, (due[codes] - in_pool * len(held) / len(pool) - own_due).clip(0))
        column[r] = np.bincount(owners, scores * shares, len(rows))
        column[r, np.bincount(owners, minlength=len(rows)) == 0] = np.nan
    scores = _ratio(picks, due)
    top = np.argsort(-np.abs(scores) * np.sqrt(picks + due), kind="stable")[:_MOST_VALUES]

    def write(theta: Floats, tolerance: float) -> tuple[float, Shape]:
        return _values(labels, top, scores[top] * theta[0], 3 * tolerance, several)

    return Basis(name, centred(column[..., None]), [("ratio", 1)], write) if scores.any() else None


def _ratio(picks: Floats, due: Floats) -> Floats:
    return np.log((picks + SMOOTH) / (due + SMOOTH))


def _direction(name: str, rounds: Rounds) -> Basis | None:
    """The cosine with a direction: fitted axis by axis, or Fisher's, held out as labels are."""
    vectors = cells.directions(rounds.examples.table, name)
    known = ~np.isnan(vectors[:, 0])
    some = np.unique(rounds.rows[known[rounds.rows]])
    if len(some) < 2 or not (variance := float(vectors[some].var(axis=0).sum())) > 1e-12:
        return None
    mean, axes = vectors[some].mean(axis=0), vectors.shape[1]
    if axes <= _FEW_AXES:
        axis = np.eye(axes) / variance**0.5
        columns, groups = vectors[rounds.rows] @ axis, [("trend", axes)]
    else:
        sample = vectors[some[:: -(-len(some) // 1000)]] - mean
        _, sizes, along = np.linalg.svd(sample / len(sample) ** 0.5, full_matrices=False)
        damping = sizes**2 / (sizes**2 + 4 * variance / min(axes, len(sample)))

        def toward(rows: Ints, weights: Floats) -> Floats:
            lean = weights[known[rows]] @ (vectors[rows[known[rows]]] - mean)
            return lean - (damping * (along @ lean)) @ along  # type: ignore[no-any-return]

        chosen, expected = _tallies(rounds)
        everyone = np.flatnonzero(expected)
        whole = toward(everyone, (chosen - expected)[everyone])
        spread = float((sample @ whole).std()) or 1.0
        held = [whole - toward(rows, chosen[rows]) for _, rows in rounds.held_out()]
        columns = np.array(
            [vectors[rows] @ own for rows, own in zip(rounds.rows, held, strict=True)]
        )
        axis, columns, groups = whole[:, None] / spread, columns[..., None] / spread, [("ratio", 1)]

    def write(theta: Floats, tolerance: float) -> tuple[float, Shape]:
        return 2 * float(np.linalg.norm(axis @ theta)), writing.query(axis @ theta)

    return Basis(name, centred(columns), groups, write)
