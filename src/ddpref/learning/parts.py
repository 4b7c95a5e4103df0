"""The model is a list of parts. Each has columns for the fit, and writes the fit as a feature."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scipy import sparse

from ddpref.columns.compiled import Floats
from ddpref.language import Feature
from ddpref.learning.priors import Prior

TOLERANCE = 0.03  # in log odds: how far what is written may lie from what was fitted


class Part(NamedTuple):
    name: str  # of the feature, which may have a part for its quality and one for its diversity
    # A quality has an array or a sparse array [row, coefficient]. What depends on the rest of the
    # set has an array [choice, candidate, coefficient], whose first column is a likeness.
    columns: Any
    groups: list[tuple[Prior, int]]  # each run of coefficients that share a variance
    write: Callable[[Floats], Feature]  # its weight is in log odds, and its alpha is 0 or 1

    @property
    def in_set(self) -> bool:
        return bool(self.columns.ndim == 3)

    @property
    def of_labels(self) -> bool:
        return sparse.issparse(self.columns)

    @property
    def slot(self) -> tuple[str, bool]:
        """A feature has room for one quality, and for one part that depends on the set."""
        return self.name, self.in_set


def joined(quality: Feature | None, other: Feature) -> Feature:
    """One feature from the one that has its quality, if any, and the one that has the rest."""
    if quality is None:
        return other
    weight = quality.weight + other.weight
    return other.replace(quality=quality.quality, weight=weight, alpha=other.weight / weight)
