"""Learned numbers as a person would want to read them: few, and round."""

import math
from typing import Literal

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Array, Floats
from ddpref.language import Kind, Shape

Combine = Literal["mean", "sum"]

_DAY = 86400


def rounded(number: float, digits: int = 3) -> float:
    return float(f"{number:.{digits}g}")


def round_knots(xs: Floats, kind: Kind) -> Floats:
    """Each of the rising values, moved by under a tenth of the gap to a neighbour."""
    if len(xs) < 2:
        return xs
    gaps = np.diff(xs)
    room = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1])) / 5
    knots = []
    for x, most in zip(xs.tolist(), room.tolist(), strict=True):
        unit = _DAY if kind == "date" and most >= _DAY else 1
        digits = -math.floor(math.log10(most / unit))
        digits = (
            max(digits, 0) if unit > 1 or (x % 1 == 0 and abs(x) < 1e4) else digits
        )  # years stay
        knots.append(round(x / unit, digits) * unit)
    return np.array(knots, float)


def needed(xs: Floats, ys: Floats, tolerance: float) -> Array:
    """Which knots a line needs to stay within `tolerance` of them all (Douglas and Peucker)."""
    keep = np.zeros(len(xs), bool)
    keep[[0, -1, int(ys.argmax())]] = True
    while (errors := np.abs(np.interp(xs, xs[keep], ys[keep]) - ys)).max() > tolerance:
        keep[errors.argmax()] = True
    return keep


def pairs(xs: Floats, ys: Floats, kind: Kind, digits: int) -> tuple[tuple[object, float], ...]:
    ys = ys.clip(0, 1).round(digits) + 0.0
    return tuple((tables.spell(x, kind), y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True))


def points(xs: Floats, ys: Floats, kind: Kind, tolerance: float) -> Shape:
    """A curve from 0 to 1, without the knots that change it by less than `tolerance`."""
    keep = needed(xs, ys, tolerance)
    xs, ys = xs[keep], ys[keep]
    digits = digits_for(tolerance)
    moves = np.flatnonzero(np.diff(ys.round(digits)))  # a curve is flat past its ends anyway
    inner = slice(moves[0], moves[-1] + 2) if len(moves) else slice(1)
    return Shape(points=pairs(xs[inner], ys[inner], kind, digits))


def values(
    names: list[str], ys: Floats, otherwise: float, tolerance: float, combine: Combine | None
) -> Shape:
    """The values that differ from `otherwise`, best first."""
    digits = digits_for(tolerance)
    order = [i for i in np.argsort(-ys, kind="stable") if abs(ys[i] - otherwise) > tolerance]
    return Shape(
        values={names[i]: round(float(ys[i]), digits) for i in order},
        otherwise=round(float(otherwise), digits),
        combine=combine,
    )


def digits_for(tolerance: float) -> int:
    return max(2, math.ceil(-math.log10(2 * tolerance)))


def query(direction: Array) -> Shape:
    scaled = direction.astype(float) / np.abs(direction).max()
    return Shape(query=tuple((scaled.round(3) + 0.0).tolist()))
