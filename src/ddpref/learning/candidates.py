"""Parts that join the model only on clear evidence: rarity, and two features at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ddpref.columns import encode
from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.language import Feature, Kind, Shape
from ddpref.learning import cells, writing
from ddpref.learning.examples import Examples
from ddpref.learning.parts import Part
from ddpref.learning.priors import PRIORS
from ddpref.learning.qualities import curve

_RARITY_KNOTS = 12
_CUTS = 10  # of a number, into two halves
_COMMON = 1 / 32  # the share of the rows that a category needs to be a half
_MOST_ROWS = 8000
_MOST_FEATURES = 24


def rarities(examples: Examples) -> Iterator[Part]:
    """An item's rarity within its pool: among the numbers, and in each vector."""
    table, names = examples.table, examples.features
    numbers = tuple(name for name in names if table.kind(name) in ON_A_LINE)
    vectors = [(name,) for name in names if table.kind(name) == "vector"]
    for among in filter(None, [numbers, *vectors]):
        name = "rarity" if among == numbers else f"rarity of {among[0]}"
        name = f"{name} in the pool" if table.has(name) else name
        feature, values = Feature(kind="rarity", of=among), np.full(table.height, np.nan)
        plain = feature.replace(quality="high", range=(0, 1))
        for pool in examples.pools():
            values[pool] = encode(table.select(among).take(pool), {name: plain})[name].quality
        if part := curve(name, values, feature, examples, _RARITY_KNOTS):
            yield part


class Half(NamedTuple):
    """Some values of one feature."""

    name: str
    inside: Floats  # for each row, from 0 to 1
    qualities: tuple[Shape, Shape]  # for these values, and for the rest


def halves(examples: Examples, names: list[str]) -> list[Half]:
    table, seen, found = examples.table, examples.seen, list[Half]()
    for name in names[:_MOST_FEATURES]:
        kind = cells.kind_of(table, name)
        if kind in ON_A_LINE:
            found += _above(name, cells.numbers(table, name), seen, kind)
        elif kind in ("category", "boolean"):
            labels = cells.labels(table, name)
            for code in np.flatnonzero(labels.counts(seen) > _COMMON * len(seen)):
                this, rest = (
                    Shape(values={labels.names[code]: q}, otherwise=1 - q) for q in (1.0, 0.0)
                )
                found.append(Half(name, (labels.codes() == code) * 1.0, (this, rest)))
    return found


def _above(name: str, values: Floats, seen: Ints, kind: Kind) -> Iterator[Half]:
    if not len(known := values[seen][~np.isnan(values[seen])]):
        return
    distinct = np.unique(known)
    cuts = np.quantile(known, np.arange(1, _CUTS) / _CUTS + [[-0.015], [0.015]], method="lower")
    for first, last in dict(zip(*distinct.searchsorted(cuts).tolist(), strict=True)).items():
        if first + 1 < len(distinct):
            ends = writing.round_knots(distinct[[first, max(last, first + 1)]], kind)
            up, down = (
                Shape(points=writing.pairs(ends, np.array(ys), kind, 0)) for ys in ([0, 1], [1, 0])
            )
            inside = np.interp(values, ends, [0, 1])
            yield Half(name, np.nan_to_num(inside, nan=float(np.nanmean(inside))), (up, down))


def best_pair(options: list[Half], picks: Floats, due: Floats, taken: set[str]) -> Iterator[Part]:
    """The product of two halves (small *and* red) that the fit most underrates, if there is any.

    `picks` and `due` tell how often each row was picked, and how often the fit would have it.
    """
    names = np.array([half.name for half in options])
    if len(set(names)) < 2:
        return
    rows = np.argsort(-due - picks, kind="stable")[:_MOST_ROWS]
    residual, due = (picks - due)[rows], due[rows]
    inside = np.array([half.inside[rows] for half in options])
    away = inside - (inside @ due / due.sum())[:, None]
    scores = (away * residual) @ away.T / np.sqrt((away**2 * due) @ (away**2).T + 1)
    sizes = np.where(names[:, None] == names, -1, abs(scores))
    a, b = np.unravel_index(sizes.argmax(), scores.shape)

    def score(sides: tuple[int, int]) -> float:
        both = abs(sides[0] - inside[a]) * abs(sides[1] - inside[b])
        return float(both @ residual / np.sqrt(both @ due + 1))

    # Given each feature's own quality, opposite corners say the same. The plainer one is kept.
    sides = max([(0, 0), (1, 1)] if scores[a, b] > 0 else [(0, 1), (1, 0)], key=score)
    chosen = [(options[a], sides[0]), (options[b], sides[1])]
    product = np.prod([abs(side - half.inside) for half, side in chosen], axis=0)
    shape = Shape(all={half.name: half.qualities[side] for half, side in chosen})
    name = " and ".join(half.name for half, _ in chosen)
    while name in taken:
        name += " again"

    def write(theta: Floats) -> Feature:
        return Feature(shape, weight=float(theta[0]), alpha=0.0)

    yield Part(name, product[:, None], [(PRIORS.pair, 1)], write)
