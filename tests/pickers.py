"""Histories of sets, made by pickers whose preference is known."""

import numpy as np
import polars as pl

LETTERS = list("abcdef")


def numbers(rng, size=50):
    return {name: rng.random(size) for name in ("x", "y", "noise")}


def history(make, pick, sets, seed=0):
    rng = np.random.default_rng(seed)
    parts = []
    for number in range(sets):
        pool = pl.DataFrame(make(rng))
        chosen = np.isin(np.arange(pool.height), pick(pool, rng))
        parts.append(pool.with_columns(set=number, chosen=chosen))
    return pl.concat(parts)
