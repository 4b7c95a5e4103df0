"""Rarity: how far an item lies from its nearest neighbours, as a share of the pool it exceeds."""

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.compiled import Array, Floats, kernel
from ddpref.columns.distances import Encoded
from ddpref.columns.numbers import Numbers
from ddpref.columns.rows import Cells, Slabs, take
from ddpref.columns.vectors import unit
from ddpref.tables import Table

NEIGHBOURS = 10
REFERENCE = 512  # rows among which neighbours are sought: a power of 2


class Rarity(Block):
    """A number from 0 (the commonest item) to 1, which then takes any quality that numbers do."""

    def __init__(self, field: Field, among: list[Block]) -> None:
        self.as_number = Numbers([Field(field.name, "number", field.feature, field.key)])
        super().__init__([field], self.as_number.distances)
        self.among = among
        self.needs = [name for block in among for name in block.needs]

    def read(self, table: Table) -> tuple[Cells, ...]:
        return tuple(block.read(table) for block in self.among)

    def survey(self, cells: tuple[Cells, ...]) -> Survey:
        known = np.array(False)
        for own in cells:
            for matrix in own.matrices if isinstance(own, Slabs) else [unit(own)]:
                known = known | np.isfinite(matrix).any(axis=1)
        return Survey(np.array([(~known).sum()]))

    def _fit(self, sample: tuple[Cells, ...], survey: Survey) -> None:
        self.refer_to(sample)
        values = Slabs([self.values(sample)[:, None]])
        self.as_number.fit(values, Survey(np.zeros(1, np.int64), np.zeros(1), np.ones(1)))

    def refer_to(self, pool: tuple[Cells, ...]) -> None:
        """Take these rows as the pool within which items are rare."""
        points = _points(pool)
        known = ~np.isnan(points)
        counts = np.maximum(known.sum(axis=0), 1)
        self.centre = np.nansum(points, axis=0) / counts
        variance = np.nansum((points - self.centre) ** 2, axis=0) / counts
        widths = [_points((cells,)).shape[1] for cells in take(pool, np.arange(0))]
        for cells, own in zip(pool, np.split(variance, np.cumsum(widths)), strict=False):
            if not isinstance(cells, Slabs):  # so that a vector counts as much as one column
                own[:] = own.sum()
        self.spread = np.sqrt(np.where(variance > 0, variance, 1))
        rows = np.flatnonzero(known.any(axis=1))
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), REFERENCE)).round().astype(int)]
        self.reference = self._standard(points[rows]).T.copy()
        self.steps, counts = np.unique(self._isolation(points[rows]), return_counts=True)
        self.shares = (np.cumsum(counts) - counts / 2) / max(len(rows), 1)

    def values(self, cells: tuple[Cells, ...]) -> Floats:
        points = _points(cells)
        if not len(self.steps):
            return np.full(len(points), np.nan)
        isolation = self._isolation(points)
        share = np.interp(isolation, self.steps, self.shares)
        beyond = isolation > self.steps[-1]  # still rising, past the reference's rarest
        share[beyond] = 1 - (1 - self.shares[-1]) * self.steps[-1] / isolation[beyond]
        return np.where(np.isnan(points).all(axis=1), np.nan, share)

    def _encode(self, cells: tuple[Cells, ...]) -> Encoded:
        return self.as_number.encode(Slabs([self.values(cells)[:, None]]))

    def _standard(self, points: Floats) -> Array:
        """An unknown cell takes the mean, so that a blank makes no item rare."""
        standard: Array = (
            ((points - self.centre) / self.spread).clip(-1e15, 1e15).astype(np.float32)
        )
        standard[np.isnan(standard)] = 0
        return standard

    def _isolation(self, points: Floats) -> Floats:
        size = self.reference.shape[1]
        count = min(NEIGHBOURS + 1, max(2, (size + 3) // 4))
        out = np.zeros(len(points))
        if size > 1:
            squares = np.empty(size, np.float32)
            _isolate(self._standard(points), self.reference, squares, count, out)
        return out


def _points(cells: tuple[Cells, ...]) -> Floats:
    points = np.hstack([own.joined() if isinstance(own, Slabs) else unit(own) for own in cells])
    return np.where(np.isfinite(points), points, np.nan).astype(float)


@kernel(fastmath={"contract"})
def _isolate(points: Array, reference: Array, squares: Array, count: int, out: Floats) -> None:
    """The mean distance to the nearest reference rows. The very nearest may be the item itself."""
    bits = squares.view(np.int32)
    for i in range(len(points)):
        for j in range(len(squares)):
            squares[j] = 0
        for axis in range(len(reference)):
            x, along = points[i, axis], reference[axis]
            for j in range(len(squares)):
                squares[j] += (along[j] - x) * (along[j] - x)
        # Squares sort as their bits do, and the least of many whole numbers takes no branch. The
        # last bits give way to the row's place, so that no two are equal.
        for j in range(len(bits)):
            bits[j] = (bits[j] & -REFERENCE) | j
        for turn in range(count):
            least = np.int32(2**31 - 1)
            for j in range(len(bits)):
                least = np.int32(min(least, bits[j]))
            at = least & (REFERENCE - 1)
            bits[at] = least - at
            out[i] += np.sqrt(squares[at]) / (count - 1) if turn else 0.0
            bits[at] = 2**31 - 1
