"""Columns of several tables, end to end."""

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.language import Kind
from ddpref.tables.cells import as_text, is_list
from ddpref.tables.column import Column, once
from ddpref.tables.kinds import SCALARS
from ddpref.tables.origin import Array, Origin


class Stack(Column):
    """Each piece keeps its own spelling of numbers, dates and lists."""

    mixed = True

    def __init__(self, name: str, pieces: list[Column], origin: Origin) -> None:
        super().__init__(name, self._stacked, origin)
        self.pieces = pieces

    def _stacked(self) -> pl.Series:
        series = [piece.series() for piece in self.pieces]
        types = {part.dtype for part in series} - {pl.Null()}
        if len(types) == 1:
            return pl.concat([part.cast(*types) for part in series])
        if all(dtype.is_numeric() for dtype in types):
            frames = [part.to_frame("cell") for part in series]
            return pl.concat(frames, how="vertical_relaxed")["cell"]
        return pl.concat([as_text(part) for part in series])

    @once
    def inferred(self) -> Kind:
        """Values are judged piece by piece, and words as a whole, since a piece may be small."""
        typed = {None if piece.is_textual() else piece.inferred() for piece in self.pieces}
        if len(typed) == 1 and (kind := typed.pop()):  # their types agree, so no cell need be read
            return kind
        found = {piece.inferred() for piece in self.pieces if len(piece.root().known())}
        specific = found - {"number"} or found  # years are dates, and 0 and 1 are booleans
        if len(specific) == 1 and specific <= {*SCALARS, "vector"}:
            return specific.pop()
        if "tags" in found and "text" not in found:
            return "tags"
        return Column(self.name, self.cells, self.origin).inferred()

    @once
    def numbers(self, kind: Kind) -> Array:
        if kind == "number" and self.inferred() in SCALARS:
            kind = self.inferred()
        if kind == "number":
            self._check_units()
        return np.concatenate([piece.numbers(kind) for piece in self.pieces])

    def _check_units(self) -> None:
        for field in ("currency", "word"):
            files = {getattr(piece.unit(), field): piece.origin.name for piece in self.pieces}
            if len(found := [f"{unit} in {file}" for unit, file in files.items() if unit]) > 1:
                raise InputError(
                    f"Column {self.name!r} is in {' and in '.join(found)}. Convert it to one unit."
                )

    @once
    def keys(self) -> Array:
        return np.concatenate([piece.keys() for piece in self.pieces])

    @once
    def separator(self) -> str:
        found = [piece.separator() for piece in self.pieces if _is_listed(piece)]
        return found[0] if found else Column(self.name, self.cells, self.origin).separator()

    def split(self, marks: str) -> pl.Series:
        own = [piece.separator() if marks and _is_listed(piece) else marks for piece in self.pieces]
        return pl.concat([piece.split(mark) for piece, mark in zip(self.pieces, own, strict=True)])


def _is_listed(piece: Column) -> bool:
    return not is_list(piece.series()) and piece.inferred() == "tags"
