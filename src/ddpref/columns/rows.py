"""Rows as read from a table, not yet encoded: what a pass over the pool hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints


@dataclass(frozen=True, slots=True)
class Ragged:
    """Several values a row: row i holds `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    values: Floats

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def owners(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.sizes())

    @classmethod
    def of(cls, sizes: Array, values: Floats) -> Ragged:
        return cls(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64), values)


@dataclass(frozen=True, slots=True)
class Slabs:
    """Columns of numbers side by side, as C-ordered matrices that are views of the caller's."""

    matrices: list[Array]
    codes: list[Array] = field(default_factory=list)  # their cells' bins, once those are kept

    def joined(self) -> Floats:
        if len(self.matrices) == 1:
            return np.require(self.matrices[0], np.float64, ["C", "W"])
        return np.concatenate(self.matrices, axis=1, dtype=np.float64)


# An array with a row for each item, one of the two classes above, or a tuple of such. Anything
# else, None included, is the same for all rows.
Cells = Any


def take[C](cells: C, rows: Ints) -> C:
    taken: Cells = cells
    if isinstance(cells, np.ndarray):
        taken = cells.take(rows, axis=0)
    elif isinstance(cells, Slabs):
        taken = Slabs([Slabs([slab.take(rows, axis=0) for slab in cells.matrices]).joined()])
    elif isinstance(cells, Ragged):
        starts = cells.offsets[rows]
        sizes = cells.offsets[rows + 1] - starts
        within = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        taken = Ragged.of(sizes, cells.values[within])
    elif isinstance(cells, tuple):
        taken = _like(cells, [take(one, rows) for one in cells])
    return cast(C, taken)


def concat[C](pieces: Sequence[C]) -> C:
    first = pieces[0]
    every: Sequence[Cells] = pieces
    joined: Cells = first
    if len(pieces) == 1:
        return first
    if isinstance(first, np.ndarray):
        joined = np.concatenate(every)
    elif isinstance(first, Slabs):
        joined = Slabs([np.concatenate([piece.joined() for piece in every])])
    elif isinstance(first, Ragged):
        sizes = np.concatenate([piece.sizes() for piece in every])
        joined = Ragged.of(sizes, np.concatenate([piece.values for piece in every]))
    elif isinstance(first, tuple):
        joined = _like(first, [concat(column) for column in zip(*every, strict=True)])
    return cast(C, joined)


def _like(model: tuple[Cells, ...], values: list[Cells]) -> Cells:
    return getattr(model, "_make", tuple)(values)


class Rows(NamedTuple):
    """Some rows of the pool: their positions, each block's cells, and each rule's."""

    positions: Ints
    blocks: tuple[Cells, ...]
    rules: tuple[Cells, ...]

    def take(self, rows: Ints) -> Rows:
        return Rows(self.positions[rows], take(self.blocks, rows), take(self.rules, rows))

    def only(self, positions: Ints) -> Rows:
        """Those of `positions` that are here, for rows that are in the pool's order."""
        at = np.searchsorted(self.positions, positions).clip(max=len(self.positions) - 1)
        return self.take(at[self.positions[at] == positions] if len(self.positions) else at[:0])

    @staticmethod
    def concat(pieces: Sequence[Rows]) -> Rows:
        return Rows(*(concat(column) for column in zip(*pieces, strict=True)))

    @staticmethod
    def union(pieces: Sequence[Rows]) -> Rows:
        """Each row once, in the pool's order."""
        rows = Rows.concat(pieces)
        return rows.take(np.unique(rows.positions, return_index=True)[1])
