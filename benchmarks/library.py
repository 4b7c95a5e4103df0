"""Each feature of the library, small and large, from the caller's own frame.

python benchmarks/library.py
"""

import logging

import numpy as np
import pandas as pd
import polars as pl
from inputs import USUAL, embeddings, mixed, uniform
from timing import median_ms

import ddpref


def jobs(n, rng):
    array = uniform(n, rng)
    names = [str(f) for f in range(array.shape[1])]
    polars, pandas = pl.DataFrame(array, schema=names), pd.DataFrame(array, columns=names)
    taste, frame = mixed(n, rng)
    words = pl.Series(rng.zipf(1.3, (n, 6)) % 20_000).arr.eval(pl.element().cast(pl.String))
    frame = frame.with_columns(
        title="w" + words.arr.join(" w"), minutes=rng.uniform(2, 8, n), id=np.arange(n)
    )
    table = ddpref.read(frame)
    pick = ddpref.select(taste, table, 10)
    text = {"features": {"title": {"quality": {"query": "w3 w40"}, "diversity": 1, "kind": "text"}}}
    rare = {"features": {"odd": {"kind": "rarity", "quality": "high", "of": ["tempo", "plays"]}}}
    vectors, scores = embeddings(min(n, 100_000), rng)
    return {
        "16 numbers, array": lambda: ddpref.select(USUAL, array, 10),
        "16 numbers, Polars": lambda: ddpref.select(USUAL, polars, 10),
        "16 numbers, pandas": lambda: ddpref.select(USUAL, pandas, 10),
        "16 numbers, alpha 0": lambda: ddpref.select(USUAL, array, 10, alpha=0),
        "16 numbers, k = 300": lambda: ddpref.select(USUAL, array, 300),
        "score": lambda: ddpref.score(USUAL, array, range(10)),
        "rerank (100,000 at most)": lambda: ddpref.rerank(vectors, scores, 10),
        "7 kinds, Polars": lambda: ddpref.select(taste, frame, 10),
        "7 kinds, read once": lambda: ddpref.select(taste, table, 10),
        "  with a cap": lambda: ddpref.select(taste, table, 10, rules={"per": "artist", "max": 1}),
        "  an hour, no k": lambda: ddpref.select(taste, table, rules={"sum": "minutes", "max": 60}),
        "  with ids left out": lambda: ddpref.select(taste, table, 10, exclude=range(100)),
        "  explain": pick.explain,
        "  replace one": lambda: pick.replace(pick.indices[0]),
        "  three alternatives": pick.alternatives,
        "text, Polars": lambda: ddpref.select(text, frame, 10),
        "rarity": lambda: ddpref.select(rare, table, 10),
    }


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    sizes = (1000, 100_000, 1_000_000)
    times = [
        {name: median_ms(job, 0.2) for name, job in jobs(n, np.random.default_rng(n)).items()}
        for n in sizes
    ]
    print(f"{'ms; k = 10':26}", *(f"{n:10,}" for n in sizes))
    for name in times[0]:
        print(f"{name:26}", *(f"{own[name]:10,.1f}" for own in times))
