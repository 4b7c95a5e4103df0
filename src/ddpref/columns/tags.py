"""Tags, several to a cell: a quality for each tag, and distance by the cosine of their overlap."""

import numpy as np

from ddpref import tables
from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.categories import look_up, warn_if_unmatched
from ddpref.columns.compiled import Floats, Ints, frozen, kernel
from ddpref.columns.distances import Distance, Encoded, Geometry, Sparse
from ddpref.columns.rows import Ragged
from ddpref.tables import Table


class Tags(Block):
    shapes = "{ values = { jazz = 1.0 }, otherwise = 0.2 }"

    def __init__(self, field: Field) -> None:
        super().__init__([field], [Distance(Geometry.SPARSE, reach=field.feature.reach or 1.0)])
        values = field.shape.values or {}
        self.keys = tables.keys_of(list(values))
        self.qualities = np.array(list(values.values()), dtype=float)

    def read(self, table: Table) -> Ragged:
        return Ragged(*table.tag_keys(self.needs[0], split=True))

    def survey(self, cells: Ragged) -> Survey:
        stated = cells.values[look_up(cells.values, self.keys, self.keys * 0, np.nan) == 0]
        return Survey(np.array([(cells.sizes() == 0).sum()]), values=np.unique(stated[:100]))

    def _fit(self, sample: Ragged, survey: Survey) -> None:
        if survey.values is not None:
            warn_if_unmatched(self.fields[0], self.keys, survey.values)

    def _encode(self, cells: Ragged) -> Encoded:
        weights = Ragged(cells.offsets, self._weights(cells.values))
        lengths = np.sqrt(per_row(Ragged(cells.offsets, weights.values**2)))
        vectors = Sparse(cells, weights)
        return Encoded(self._quality(vectors, lengths)[None], 1 / lengths[None], vectors)

    def telling_keys(self, members: Encoded) -> Floats:
        """Rows that hold none of these have one quality, and one distance to each member."""
        return np.union1d(self.keys, members.labels().keys.values)

    def _weights(self, keys: Floats) -> Floats:
        return np.ones(len(keys))

    def _quality(self, vectors: Sparse, lengths: Floats) -> Floats:
        (field,), cells = self.fields, vectors.keys
        if field.constant is not None:
            return np.full(len(cells), field.constant)
        if field.shape.values is None:
            raise field.refuse_quality(self.shapes)
        otherwise = field.shape.otherwise or 0.0
        if field.shape.combine in ("mean", "sum"):
            each = look_up(cells.values, self.keys, self.qualities - otherwise, 0.0)
            lift = per_row(Ragged(cells.offsets, each))
            lift /= cells.sizes() if field.shape.combine == "mean" else 1
            return np.clip(otherwise + lift, 0, 1)
        # The best of the tags that are named, so that a disliked tag is not lifted by any other.
        each = look_up(cells.values, self.keys, self.qualities, -1.0)
        best = per_row(Ragged(cells.offsets, each), greatest=True)
        return np.where(best < 0, otherwise, best)


def holds_any(cells: Ragged, keys: Floats) -> Floats:
    """1 or 0 for each row; NaN for a blank."""
    held = look_up(cells.values, keys, np.ones(len(keys)), 0.0)
    return per_row(Ragged(cells.offsets, held), greatest=True)


def per_row(cells: Ragged, *, greatest: bool = False) -> Floats:
    """The sum of each row's values, or the greatest; NaN for a row with none."""
    out = np.empty(len(cells))
    _per_row(frozen(cells.offsets, np.int64), frozen(cells.values), greatest, out)
    return out


@kernel()
def _per_row(offsets: Ints, values: Floats, greatest: bool, out: Floats) -> None:
    for i in range(len(out)):
        total = values[offsets[i]] if offsets[i] < offsets[i + 1] else np.nan
        for at in range(offsets[i] + 1, offsets[i + 1]):
            total = max(total, values[at]) if greatest else total + values[at]
        out[i] = total
