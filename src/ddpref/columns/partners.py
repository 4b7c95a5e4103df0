"""A category whose values go together or do not: each pair's affinity is listed."""

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.categories import ByKey, keys_of, look_up, read_keys
from ddpref.columns.compiled import Floats
from ddpref.columns.distances import Distance, Encoded, Geometry, PairTable, Sparse
from ddpref.columns.rows import Ragged, take
from ddpref.tables import Table


class Partners(Block):
    """The "distance" between two items is their affinity. An unknown cell has no partner."""

    def __init__(self, field: Field) -> None:
        super().__init__([field], [Distance(Geometry.LISTED)])
        listed = field.feature.affinity or {}
        names = list({*listed}.union(*listed.values()))
        self.keys, places = np.unique(keys_of(field, list(names)), return_inverse=True)
        place = dict(zip(names, places.tolist(), strict=True))
        ones = np.repeat([place[name] for name in listed], [len(p) for p in listed.values()])
        others = np.array([place[name] for partners in listed.values() for name in partners], int)
        values = np.array([value for partners in listed.values() for value in partners.values()])
        # Each pair both ways, in order. The last row, for values that are not listed, is empty.
        size = len(self.keys) + 1
        pairs, first = np.unique([ones * size + others, others * size + ones], return_index=True)
        partners = Ragged.of(np.bincount(pairs // size, minlength=size), pairs % size * 1.0)
        weights = Ragged(partners.offsets, np.tile(values, 2)[first])
        self.table = PairTable(Sparse(partners, weights))

    def read(self, table: Table) -> Floats:
        return read_keys(self.fields[0], table)

    def survey(self, cells: Floats) -> Survey:
        return Survey(np.zeros(1, np.int64))

    def _fit(self, sample: Floats, survey: Survey) -> None:
        pass

    def look_up_table(self, members: Encoded, bins: int) -> ByKey:
        partners = take(self.table.matrix.keys, members.place[0].astype(np.int64)).values
        return ByKey(self, self.keys[np.unique(partners).astype(np.int64)])

    def _encode(self, cells: Floats) -> Encoded:
        count = len(self.keys)
        place = look_up(cells, self.keys, np.arange(count, dtype=float), float(count))[None]
        return Encoded(np.ones_like(place), place, self.table)
