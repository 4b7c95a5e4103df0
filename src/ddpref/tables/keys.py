"""Category identity as a float that is the same in every slice, file and process."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.formats.series import text_of
from ddpref.language import fold
from ddpref.tables.cells import distinct_rows
from ddpref.tables.vocabulary import TRUTHS

EXACT = 2**53  # floats hold every whole number up to here
_NUMBER = r"[+-]?(?:(0|[1-9][0-9]*)|(?:(?:0|[1-9][0-9]*)?\.[0-9]+|[1-9][0-9]*)(?:e[+-][0-9]+)?)"
_SPECIAL = re.compile(rf"(?:{_NUMBER}|{'|'.join(TRUTHS)})")
_MAY_BE_SPECIAL = np.isin(np.arange(256), [*b"+-.0123456789", *(ord(word[0]) for word in TRUTHS)])
_BATCH = 2**13  # texts whose bytes fit the processor's cache
_MULTIPLIER = 0x9E3779B97F4A7C15


def _keys(texts: Sequence[str]) -> Array:
    """The texts are folded and hashed as one string, which is ten times as quick as one by one."""
    if not texts:
        return np.empty(0)
    whole = "\0".join(texts)
    if whole.count("\0") >= len(texts):
        whole = "\0".join(text.replace("\0", "\1") for text in texts)
    # Full-width letters, no-break spaces and doubled spaces do not make another category.
    whole = " ".join(fold(unicodedata.normalize("NFKC", whole)).split())
    whole = whole.replace(" \0", "\0").replace("\0 ", "\0")
    encoded = f"{whole}\0".encode(errors="replace")
    data = np.frombuffer(encoded, np.uint8)
    ends = np.flatnonzero(data == 0)
    starts = np.append(0, ends[:-1] + 1)
    keys = np.where(starts == ends, np.nan, _hashes(data, starts, ends))
    for at in np.flatnonzero(_MAY_BE_SPECIAL[data[starts]] & (ends - starts < 40)).tolist():
        if special := _SPECIAL.fullmatch(encoded[starts[at] : ends[at]].decode()):
            value = TRUTHS[special[0]] if special[0] in TRUTHS else float(special[0])
            if math.isfinite(value) and int(special[1] or 0) <= EXACT:
                keys[at] = value + 0.0  # no negative zero
    return keys


def _hashes(data: Array, starts: Array, ends: Array) -> Array:
    """52 bits for each run of bytes, placed far above any number that serves as a category."""
    sizes = ends + 1 - starts
    bits = (np.arange(len(data)) - np.repeat(starts, sizes)).astype(np.uint64) << 8 | data
    for _ in range(3):  # each byte is scrambled with its place, so that their sum keeps the order
        bits *= _MULTIPLIER
        bits ^= bits >> 29
    hashes: Array = np.add.reduceat(bits, starts) >> 12 | 1 << 52
    return hashes.astype(np.float64) * 2.0**48


def keys_of(values: Iterable[object]) -> Array:
    """The keys that `Table.keys` gives for these values, as they are written in a preference."""
    return _keys([text_of(value) or "" for value in values])


def text_keys(text: pl.Series) -> Array:
    texts = text.fill_null("").to_list()
    return np.concatenate([np.empty(0), *map(_keys, batched(texts, _BATCH, strict=False))])


def number_keys(numbers: Array) -> Array:
    """A number is its own key, save where a 64-bit float would not hold it as it is written."""
    keys = numbers.astype(np.float64)
    if numbers.dtype.kind in "iub" and max(keys.max(initial=0), -keys.min(initial=0)) < EXACT:
        return keys
    keys += 0.0  # no negative zero
    keys[np.isinf(keys)] = np.nan
    if numbers.dtype.kind in "iu":
        odd = (numbers > EXACT) | (numbers < -EXACT)
    else:
        odd = (keys != np.floor(keys)) & ~np.isnan(keys) & (numbers.dtype.itemsize < 8)
    if odd.any():
        distinct, inverse = np.unique(numbers[odd], return_inverse=True)
        keys[odd] = _keys(list(map(str, distinct)))[inverse]
    return keys


def list_keys(lists: pl.Series) -> tuple[Array, Array]:
    """Lists of text as offsets into each row's distinct keys, in order."""
    items = lists.explode().drop_nulls()
    rows = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    firsts, codes = distinct_rows(items)
    keys, ranks = np.unique(text_keys(items[firsts]), return_inverse=True)
    pairs = np.sort(rows * len(keys) + ranks[codes])  # one integer sorts far sooner than two keys
    rows, ranks = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(len(keys), 1))
    known = ~np.isnan(keys[ranks])
    offsets = np.append(0, np.bincount(rows[known], minlength=len(lists)).cumsum())
    return offsets, keys[ranks[known]]
