"""Musical keys, as places on the circle of fifths. Places are numbered as Camelot's, from 0."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddpref.tables.table import Table
from ddpref.tables.vocabulary import words_of

_FIFTHS = "fcgdaeb"
_C_MAJOR = 7  # 8B
_SIGNS = {"": 0, "#": 7, "♯": 7, "b": -7, "♭": -7}
_CAMELOT = re.compile(r"0?([1-9]|1[0-2])([ab])")
_OPEN_KEY = re.compile(r"0?([1-9]|1[0-2])([md])")
_NOTE = re.compile(r"([a-g])([#♯b♭]?) ?(?:(m|min|minor)|maj|major)?")
_PITCH_CLASS = re.compile(r"(\d|1[01])(?:\.0)?")
_NO_KEY = (None, "", "-1", "-1.0")  # -1 is Spotify's


class Key(NamedTuple):
    place: float  # a major key shares its place with its relative minor
    minor: float


def musical_keys(table: Table, name: str) -> NDArray[np.float64] | None:
    """Each row's `Key`, NaN where unknown; None if the column does not hold musical keys.

    Camelot codes speak for themselves. "5m" could be minutes, "A" a grade and "7" anything, so
    those need "key" in the column's name.
    """
    named = "key" in words_of(name).split()
    cells = [cell and cell.strip().lower() for cell in table.labels(name)]
    modes = table.labels("mode").str.to_lowercase() if table.has("mode") else [None] * len(cells)
    keys = [
        Key(np.nan, np.nan) if cell in _NO_KEY else _key(cell, mode in ("0", "0.0", "minor"), named)
        for cell, mode in zip(cells, modes, strict=True)
    ]
    return None if None in keys else np.array(keys, float).reshape(-1, 2)


def _key(cell: str, minor: bool, named: bool) -> Key | None:
    if found := _CAMELOT.fullmatch(cell):
        return Key(int(found[1]) - 1, found[2] == "a")
    if not named:
        return None
    if found := _OPEN_KEY.fullmatch(cell):
        return Key((int(found[1]) - 1 + _C_MAJOR) % 12, found[2] == "m")
    if found := _NOTE.fullmatch(cell):
        return _of_tonic(_FIFTHS.index(found[1]) - 1 + _SIGNS[found[2]], minor or bool(found[3]))
    if found := _PITCH_CLASS.fullmatch(cell):
        return _of_tonic(7 * int(found[1]), minor)  # a semitone is seven fifths
    return None


def _of_tonic(fifths_above_c: int, minor: bool) -> Key:
    return Key((_C_MAJOR + fifths_above_c - 3 * minor) % 12, minor)
