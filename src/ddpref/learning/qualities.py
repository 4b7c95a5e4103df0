"""Each kind's quality as a linear model: columns for the fit, and the shape that the fit means."""

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.numbers import fit_scale
from ddpref.language import Kind, Quality, Shape
from ddpref.learning import cells, writing
from ddpref.learning.basis import Basis, centred, log_ratio
from ddpref.learning.labels import of_labels
from ddpref.learning.rounds import Rounds

_FEW_AXES = 16
_WAVES = 6
_AGES = 5e10  # seconds from 1970, within which a date can be written
_STEEP = 3.0  # in log odds
_BEYOND, _TAIL = 4, 0.2  # over this many lengths of its range, a trend adds this share of its rise
_BAND = 0.04  # the width of the kernel that finds bands, as a share of the pool


def basis_of(name: str, rounds: Rounds, steps: int) -> Basis | None:
    table = rounds.examples.table
    kind = cells.kind_of(table, name)
    if kind in ON_A_LINE:
        return curve(name, cells.numbers(table, name)[rounds.rows], kind, rounds, steps)
    if kind == "vector":
        return _direction(name, rounds)
    return of_labels(name, rounds, several=kind in ("tags", "text"))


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
        knots, ys = _continued(xs, at_knots @ theta, values[rounds.chosen()], kind)
        merit = float(np.ptp(ys))
        return merit, writing.points(knots, (ys - ys.min()) / merit, kind, tolerance / merit)

    return Basis(name, centred(columns), groups, write)


def _continued(xs: Floats, ys: Floats, picked: Floats, kind: Kind) -> tuple[Floats, Floats]:
    """A strong and steady trend goes on gently, so that next year's newest still come first."""
    rise, far = ys[-1] - ys[0], _BEYOND * (xs[-1] - xs[0])
    ends = np.array([xs[0] - far if xs[0] < 0 or kind == "date" else 0.0, xs[-1] + far])
    if len(xs) < 12 or abs(rise) < _STEEP or (kind == "date" and abs(ends).max() > _AGES):
        return xs, ys
    downhill = -1 if rise > 0 else 1
    falling = np.minimum.accumulate(ys[::downhill])[::downhill]
    # Past the last pick, a bump is an echo of the waves and no sign of a liking.
    steady = np.where(xs * downhill > np.fmax.reduce(picked * downhill), falling, ys)
    if (steady - falling).max() > 0.15 * abs(rise):
        return xs, ys
    knots = np.union1d(xs, writing.round_knots(ends, kind))
    return knots, np.interp(knots, xs, steady) + _TAIL * rise * (knots - xs[0]) / far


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
    held = log_ratio(unseen @ picks, unseen @ due)
    # Many sets can bend the waves, which are smoother, so a band must then be all the plainer.
    say = len(rounds.examples) ** -0.5
    return say * log_ratio(picks.sum(axis=0), due.sum(axis=0)), say * held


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

        chosen, expected = rounds.tallies()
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
