"""Quality shapes on a line or a circle, as knots to join with straight lines."""

import math
from array import array
from collections.abc import Sequence
from typing import Any, Protocol

from ddpref.columns.block import Field
from ddpref.errors import InputError

Knots = tuple[Sequence[float], Sequence[float]]
_FAR = 1e300  # stands for an open end, and keeps differences finite


class Units(Protocol):
    """Turns values, as a preference spells them, into a column's numbers."""

    def __call__(
        self, values: Sequence[Any], key: str, *, end: bool = False, gap: bool = False
    ) -> list[float]: ...


def curve(field: Field, units: Units, low: float, high: float, period: float = 0) -> Knots:
    """The quality over values, for any shape but "high" and "low". The pool spans low to high."""
    shape, key = field.shape, f"{field.key}.quality"
    within = None if shape.within is None else units([shape.within], f"{key}.within", gap=True)[0]
    if field.constant is not None:
        return [0.0], [field.constant]
    if shape.points:
        xs = units([x for x, _ in shape.points], f"{key}.points")
        if xs != sorted(xs):
            raise InputError(f"{key}.points must run from low to high.")
        ys = [y for _, y in shape.points]
        return ([*xs, xs[0] + period], [*ys, ys[0]]) if period else (xs, ys)
    if shape.near is not None:
        (first,) = (last,) = units([shape.near], f"{key}.near")
        within = within or period / 2 or max(first - low, high - first, 0.0)
    elif shape.between:
        (first,) = units(shape.between[:1], f"{key}.between")
        (last,) = units(shape.between[1:], f"{key}.between", end=True)
        if first > last and not period:
            raise InputError(f"{key}.between must run from low to high, not {list(shape.between)}.")
        last += period if first > last else 0
        first, last = _widened(first, min), _widened(last, max)
    else:
        raise field.refuse_quality('"high", "low", between, near or points')
    before = min(first - (within or 0), math.nextafter(first, -math.inf))
    after = max(last + (within or 0), math.nextafter(last, math.inf))
    return [before, first, last, after], [0.0, 1.0, 1.0, 0.0]


def _widened(end: float, outer: Any) -> float:
    """An end such as 0.1 must also hold the 0.1 of a float32 column."""
    if abs(end) >= 2**24:
        return max(-_FAR, min(end, _FAR))
    return float(outer(end, array("f", [end])[0]))
