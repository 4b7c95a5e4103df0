"""Category identity as a float that is the same in every slice, file and process."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np
import polars as pl

from ddpref.language import fold
from ddpref.tables.cells import TRUTHS, by_distinct, text_of
from ddpref.tables.origin import Array

EXACT = 2**53  # floats hold every whole number up to here
_NUMBER = re.compile(
    r"[+-]?(?:(0|[1-9][0-9]*)|(?:(?:0|[1-9][0-9]*)?\.[0-9]+|[1-9][0-9]*)(?:e[+-][0-9]+)?)"
)


def _key(text: str) -> float:
    # Full-width letters, no-break spaces and doubled spaces do not make another category.
    folded = " ".join(fold(unicodedata.normalize("NFKC", text)).split())
    if not folded:
        return math.nan
    if folded in TRUTHS:
        return TRUTHS[folded]
    if len(folded) < 40 and (number := _NUMBER.fullmatch(folded)):
        exact = not number[1] or int(number[1]) <= EXACT
        if exact and math.isfinite(float(folded)):
            return float(folded) + 0.0  # no negative zero
    digest = blake2b(folded.encode(errors="replace"), digest_size=8).digest()
    # 52 bits of hash, placed far above any number that serves as a category
    return math.ldexp(int.from_bytes(digest) >> 12 | 1 << 52, 48)


_remembered = lru_cache(4096)(_key)


def keys_of(values: Iterable[object]) -> Array:
    """The keys that `Table.keys` gives for these values, as they are written in a preference."""
    return np.array([_remembered(text_of(value) or "") for value in values], dtype=np.float64)


def text_keys(text: pl.Series) -> Array:
    def keys(cells: pl.Series) -> Array:
        return np.array([_key(cell or "") for cell in cells.to_list()], np.float64)

    return by_distinct(keys, text)


def number_keys(numbers: Array) -> Array:
    """A number is its own key, save where a 64-bit float would not hold it as it is written."""
    keys = numbers.astype(np.float64) + 0.0
    keys[np.isinf(keys)] = np.nan
    if numbers.dtype.kind in "iu":
        odd = (numbers > EXACT) | (numbers < -EXACT)
    else:
        odd = (keys != np.floor(keys)) & ~np.isnan(keys) & (numbers.dtype.itemsize < 8)
    if odd.any():
        distinct, inverse = np.unique(numbers[odd], return_inverse=True)
        keys[odd] = np.array([_key(str(number)) for number in distinct])[inverse]
    return keys


def ragged(rows: Array, keys: Array, height: int) -> tuple[Array, Array]:
    """Pairs of row and key as offsets into each row's distinct keys, in order."""
    known = ~np.isnan(keys)
    order = np.lexsort((keys[known], rows[known]))
    rows, keys = rows[known][order], keys[known][order]
    new = np.ones(len(rows), bool)
    new[1:] = (rows[1:] != rows[:-1]) | (keys[1:] != keys[:-1])
    return np.append(0, np.bincount(rows[new], minlength=height).cumsum()), keys[new]
