"""Qualities over two features at once (small *and* red), found in what the fit leaves over."""

from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import ON_A_LINE
from ddpref.language import Feature, Kind, Quality, Shape
from ddpref.learning import cells, writing
from ddpref.learning.basis import Basis, centred
from ddpref.learning.labels import FEW_LABELS
from ddpref.learning.model import Model
from ddpref.learning.rounds import Rounds

_CUTS = 10
_MOST_ROWS = 8000
_MOST_FEATURES = 24
_NOTABLE = 3.5  # standard errors


class Half(NamedTuple):
    """Some values of one feature."""

    name: str
    inside: Floats  # [round, row], from 0 to 1
    qualities: tuple[Shape, Shape]  # for these values, and for the rest


def halves(rounds: Rounds, names: list[str]) -> list[Half]:
    table, found = rounds.examples.table, []
    for name in names[:_MOST_FEATURES]:
        kind = cells.kind_of(table, name)
        if kind in ON_A_LINE:
            found += _above(name, cells.numbers(table, name)[rounds.rows], kind)
        elif kind in ("category", "boolean"):
            labels, rows = cells.labels(table, name), rounds.rows.ravel()
            counts = labels.counts(rows)
            for code in np.flatnonzero(counts > len(rows) / (2 * FEW_LABELS)):
                inside = labels.means(rows, np.arange(len(counts)) == code)
                this, rest = (
                    Shape(values={labels.names[code]: q}, otherwise=1 - q) for q in (1.0, 0.0)
                )
                found.append(Half(name, inside.reshape(rounds.rows.shape), (this, rest)))
    found = [half for half in found if not np.isnan(half.inside).all()]
    return [
        h._replace(inside=np.nan_to_num(h.inside, nan=float(np.nanmean(h.inside)))) for h in found
    ]


def _above(name: str, values: Floats, kind: Kind) -> list[Half]:
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    distinct = np.unique(known)
    cuts = np.quantile(known, np.arange(1, _CUTS) / _CUTS + [[-0.015], [0.015]], method="lower")
    found = []
    for first, last in dict(zip(*distinct.searchsorted(cuts).tolist(), strict=True)).items():
        if first + 1 < len(distinct):
            ends = writing.round_knots(distinct[[first, max(last, first + 1)]], kind)
            up, down = (
                Shape(points=writing.pairs(ends, np.array(ys), kind, 0)) for ys in ([0, 1], [1, 0])
            )
            found.append(Half(name, np.interp(values, ends, [0, 1]), (up, down)))
    return found


def best_pair(model: Model, options: list[Half]) -> Basis | None:
    """The product that the fit most underrates, by a score test; None if none stands out."""
    if not options:
        return None
    residual, due = (own.ravel()[:_MOST_ROWS] for own in model.rounds.residuals(model.fit.chances))
    inside = np.array([half.inside.ravel()[:_MOST_ROWS] for half in options])
    away = inside - (inside @ due / due.sum())[:, None]
    scores = (away * residual) @ away.T / np.sqrt((away**2 * due) @ (away**2).T + 1)
    names = np.array([half.name for half in options])
    scores[names[:, None] == names] = 0
    a, b = np.unravel_index(np.abs(scores).argmax(), scores.shape)
    if abs(scores[a, b]) < _NOTABLE:
        return None

    def score(sides: tuple[int, int]) -> float:
        both = abs(sides[0] - inside[a]) * abs(sides[1] - inside[b])
        return float(both @ residual / np.sqrt(both @ due + 1))

    # Given each feature's own quality, opposite corners say the same. The plainer one is kept.
    sides = max([(0, 0), (1, 1)] if scores[a, b] > 0 else [(0, 1), (1, 0)], key=score)
    chosen = [(options[a], sides[0]), (options[b], sides[1])]
    product = np.prod([abs(side - half.inside) for half, side in chosen], axis=0)
    shape = Shape(all={half.name: half.qualities[side] for half, side in chosen})
    name = " and ".join(half.name for half, _ in chosen)
    while model.rounds.examples.table.has(name) or name in {basis.name for basis in model.bases}:
        name += " again"

    def write(theta: Floats, tolerance: float) -> tuple[float, Quality]:
        return float(theta[0]), shape

    return Basis(name, centred(product[..., None]), [("pair", 1)], write, Feature())
