"""Vectors: quality is closeness to a query or to examples, and distance is by cosine."""

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.compiled import Array, Floats, kernel, scattered
from ddpref.columns.distances import Distance, Encoded, Geometry, Response, dot, matrix_of
from ddpref.errors import InputError
from ddpref.tables import Table

_REACH_ROWS = 96  # enough rows for a mean over their pairs


class Vectors(Block):
    def __init__(self, field: Field, targets: Array | None) -> None:
        response = Response.CAPPED if field.feature.measure == "nearest" else Response.GENTLE
        super().__init__([field], [Distance(Geometry.DENSE, response)])
        if field.constant is None and targets is None:
            raise field.refuse_quality("{ query = [...] } or { like = [ids or vectors] }")
        self.targets = None if targets is None else unit(targets)
        if self.targets is not None and np.isnan(self.targets).any():
            raise InputError(f"{field.key}.quality holds a vector that is blank or all zeros.")

    def read(self, table: Table) -> Array:
        return table.vectors(self.needs[0])

    def survey(self, cells: Array) -> Survey:
        return Survey(np.array([np.isnan(inverse_lengths(cells)).sum()]))

    def _fit(self, sample: Array, survey: Survey) -> None:
        (field,) = self.fields
        if self.targets is not None and self.targets.shape[1] != sample.shape[1]:
            raise InputError(
                f"{field.key}.quality has vectors of {self.targets.shape[1]} numbers, and column "
                f"{field.name!r} has vectors of {sample.shape[1]}."
            )
        self.distances[0].reach = 1.0 if field.exact else field.feature.reach or mean_gap(sample)

    def _encode(self, cells: Array) -> Encoded:
        place = inverse_lengths(cells)
        quality = np.full(len(cells), self.fields[0].constant or 0.0)
        if self.targets is not None:
            _best_dot(matrix_of(cells), matrix_of(self.targets), quality)
            quality = ((1 + quality * place) / 2).clip(0, 1)
        return Encoded(quality[None], place[None], cells)


def mean_gap(vectors: Array) -> float:
    """The mean cosine distance between two rows, from the length of their sum."""
    some = vectors[scattered(len(vectors), _REACH_ROWS)]
    scale = inverse_lengths(some)
    if (unknown := np.isnan(scale)).any():
        some, scale = some[~unknown], scale[~unknown]
    n = len(some)
    total = (scale.astype(np.float32) @ some).astype(float)
    return max(1 - (float(total @ total) - n) / (n * (n - 1)), 1e-4) if n > 1 else 1.0


def unit(vectors: Array) -> Array:
    return (vectors * inverse_lengths(vectors)[:, None]).astype(np.float32)


def inverse_lengths(vectors: Array) -> Floats:
    """NaN for a vector with no direction: one that is blank, infinite or all zeros."""
    out = np.empty(len(vectors))
    _inverse_lengths(matrix_of(vectors), out)
    return out


@kernel()
def _inverse_lengths(vectors: Array, out: Floats) -> None:
    for i in range(len(vectors)):
        squared = dot(vectors[i], vectors[i])
        out[i] = 1 / np.sqrt(squared) if 0 < squared < np.inf else np.nan


@kernel()
def _best_dot(vectors: Array, targets: Array, out: Floats) -> None:
    for i in range(len(vectors)):
        out[i] = -np.inf
        for j in range(len(targets)):
            out[i] = max(out[i], dot(vectors[i], targets[j]))
