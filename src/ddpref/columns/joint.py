"""A quality over several columns at once: small *and* red."""

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.distances import Distance, Encoded, Geometry
from ddpref.columns.rows import Cells
from ddpref.tables import Table


class Joint(Block):
    """The best of several products. An unknown cell brings its own column's mean quality."""

    def __init__(self, field: Field, products: list[list[Block]]) -> None:
        super().__init__([field], [Distance(Geometry.EQUAL)])
        self.parts = [part for product in products for part in product]
        self.starts = np.cumsum([0] + [len(product) for product in products[:-1]])
        self.needs = [name for part in self.parts for name in part.needs]
        self.needs_large_sample = any(part.needs_large_sample for part in self.parts)

    def read(self, table: Table) -> tuple[Cells, ...]:
        return tuple(part.read(table) for part in self.parts)

    def survey(self, cells: tuple[Cells, ...]) -> Survey:
        return Survey.of([part.survey(own) for part, own in zip(self.parts, cells, strict=True)])

    def _fit(self, sample: tuple[Cells, ...], survey: Survey) -> None:
        for part, cells, own in zip(self.parts, sample, survey.parts, strict=True):
            part.fit(cells, own)

    def _encode(self, cells: tuple[Cells, ...]) -> Encoded:
        each = [part.encode(own).quality[0] for part, own in zip(self.parts, cells, strict=True)]
        quality = np.multiply.reduceat(each, self.starts).max(axis=0, keepdims=True)
        return Encoded(quality, np.zeros_like(quality))
