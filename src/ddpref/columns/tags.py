"""Tags, several to a cell: a quality for each tag, and distance by the cosine of their overlap."""

import numpy as np

from ddpref import tables
from ddpref.columns.block import Block, Column, Encoded, Geometry, Sparse, Survey, Term
from ddpref.columns.categories import look_up, warn_if_unmatched
from ddpref.columns.compiled import Floats
from ddpref.columns.rows import Ragged
from ddpref.tables import Table


class Tags(Block):
    shapes = "{ values = { jazz = 1.0 }, otherwise = 0.2 }"

    def __init__(self, column: Column) -> None:
        super().__init__([column], [Term(Geometry.SPARSE, reach=column.feature.reach or 1.0)])
        values = column.shape.values or {}
        self.keys = tables.keys_of(list(values))
        self.qualities = np.array(list(values.values()), dtype=float)

    def read(self, table: Table) -> Ragged:
        return Ragged(*table.tag_keys(self.needs[0], split=True))

    def survey(self, cells: Ragged) -> Survey:
        stated = self.keys[np.isin(self.keys, cells.values)] if len(self.keys) < 20 else self.keys
        return Survey(np.array([(cells.sizes() == 0).sum()]), values=np.unique(stated))

    def _fit(self, sample: Ragged, survey: Survey) -> None:
        if survey.values is not None:
            warn_if_unmatched(self.columns[0], self.keys, survey.values)

    def _encode(self, cells: Ragged) -> Encoded:
        weights = Ragged(cells.offsets, self._weights(cells.values))
        lengths = np.sqrt(per_row(np.add, Ragged(cells.offsets, weights.values**2)))
        vectors = Sparse(cells, weights)
        return Encoded(self._quality(vectors, lengths)[None], 1 / lengths[None], vectors)

    def _weights(self, keys: Floats) -> Floats:
        return np.ones(len(keys))

    def _quality(self, vectors: Sparse, lengths: Floats) -> Floats:
        (column,), cells = self.columns, vectors.keys
        if column.constant is not None:
            return np.full(len(cells), column.constant)
        if column.shape.values is None:
            raise column.refuse_quality(self.shapes)
        otherwise = column.shape.otherwise or 0.0
        if column.shape.combine == "mean":
            each = look_up(cells.values, self.keys, self.qualities, otherwise)
            return per_row(np.add, Ragged(cells.offsets, each)) / cells.sizes()
        # The best of the tags that are named, so that a disliked tag is not lifted by any other.
        each = look_up(cells.values, self.keys, self.qualities, -1.0)
        best = per_row(np.maximum, Ragged(cells.offsets, each))
        return np.where(best < 0, otherwise, best)


def per_row(combine: np.ufunc, cells: Ragged) -> Floats:
    """Each row's values combined; NaN for a row with none."""
    filled = cells.sizes() > 0
    out = np.full(len(cells), np.nan)
    out[filled] = combine.reduceat(cells.values, cells.offsets[:-1][filled])
    return out
