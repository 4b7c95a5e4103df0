"""A quality as a linear model, and what the kinds of column share in making one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats
from ddpref.language import Feature, Quality

SMOOTH = 0.4  # picks, and picks due by chance, that every label and band starts with


class Basis(NamedTuple):
    name: str
    columns: Array  # [round, row, coefficient]
    groups: list[tuple[str, int]]  # the family and size of each run that shares a variance
    # From coefficients and a tolerance: the utility from quality 0 to 1, and the shape.
    write: Callable[[Floats, float], tuple[float, Quality]]
    feature: Feature | None = None  # for a feature that is not a column


def centred(columns: Floats) -> Floats:
    """An unknown cell takes the mean, as it does in V."""
    known = ~np.isnan(columns)
    total = np.where(known, columns, 0).sum(axis=(0, 1))
    return np.where(known, columns - total / np.maximum(known.sum(axis=(0, 1)), 1), 0)


def log_ratio(picks: Floats, due: Floats) -> Floats:
    return np.log((picks + SMOOTH) / (due + SMOOTH))
