"""A long column is typed by its distinct cells, and must agree with its rows typed one by one."""

import numpy as np
import polars as pl
import pytest

from ddpref import tables


@pytest.mark.parametrize(
    "cells",
    [
        [
            "Jazz",
            " jazz ",
            "Ren\u00e9",
            "Rene\u0301",
            "N/A",
            None,
            "3",
            "3.0",
            "007",
            "yes",
            "a",
            "b",
        ],
        ["a;b", "B; a", "c", None, "c;c"],
        ["1,5", "2,25", "1,50", ""],
    ],
)
def test_keys_do_not_depend_on_the_length(cells):
    short = tables.read(pl.DataFrame({"c": cells}))
    long = tables.read(pl.DataFrame({"c": cells * 6000}))
    np.testing.assert_array_equal(long.keys("c"), np.tile(short.keys("c"), 6000))
    (offsets, keys), (few_offsets, few_keys) = long.tag_keys("c"), short.tag_keys("c")
    np.testing.assert_array_equal(keys, np.tile(few_keys, 6000))
    np.testing.assert_array_equal(np.diff(offsets), np.tile(np.diff(few_offsets), 6000))


def test_different_texts_get_different_keys():
    texts = [f"{a}{b}{c}" for a in "abc" for b in ("", "a", "ab", "ba") for c in range(20_000)]
    assert len(np.unique(tables.keys_of(texts))) == len(set(texts))
