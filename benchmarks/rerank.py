"""`rerank` beside pyversity's MMR and DPP, as ratios in one run.

python benchmarks/rerank.py [DATA]
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyversity
from inputs import embeddings
from timing import median_ms

import ddpref


def ours(vectors, scores, k, alpha):
    return ddpref.rerank(vectors, scores, k, alpha=alpha).indices


def theirs(strategy, vectors, scores, k, diversity=0.5):
    return pyversity.diversify(vectors, scores, k, strategy=strategy, diversity=diversity).indices


def distances(vectors):
    """The mean cosine distance to the nearest other pick, and to any other."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    gaps, k = 1 - unit @ unit.T, len(unit)
    others = gaps[~np.eye(k, dtype=bool)].reshape(k, k - 1)
    return others.min(axis=1).mean(), others.mean()


def speed(rng):
    print("Milliseconds at alpha 0.2, 0.8 and 1, MMR's, and MMR's over ours at 0.8")
    for n, k in ((100, 10), (1000, 10), (100_000, 10), *[(100_000, 50)] * 3):
        given = *embeddings(n, rng), k
        own = [median_ms(partial(ours, *given, alpha), 0.3) for alpha in (0.2, 0.8, 1)]
        mmr = median_ms(partial(theirs, "mmr", *given), 0.3)
        figures = " ".join(f"{figure:7.2f}" for figure in (*own, mmr, mmr / own[1]))
        print(f"{n:7,} x 384, k = {k}: {figures}")


def trade_off(title, queries, k, alphas):
    """`queries` hold vectors, scores and each result's merit. Rivals are read at our merit."""

    def measured(pick, setting):
        picks = [(v, merit, pick(v, scores, k, setting)) for v, scores, merit in queries]
        return np.mean([(merit[rows].mean(), *distances(v[rows])) for v, merit, rows in picks], 0)

    print(f"\n{title}; distance to the nearest pick and to any: ours, MMR's, DPP's")
    curves = [
        np.array(sorted(tuple(measured(partial(theirs, name), d)) for d in np.linspace(0, 1, 21)))
        for name in ("mmr", "dpp")
    ]
    for alpha in alphas:
        own = measured(ours, alpha)
        at = [[own[j], *(np.interp(own[0], c[:, 0], c[:, j]) for c in curves)] for j in (1, 2)]
        figures = "; ".join(" ".join(f"{x:.3f}" for x in three) for three in at)
        print(f"alpha {alpha:3}: {own[0]:.3f}; {figures}")


def topics(rng):
    drawn = (embeddings(1000, rng) for _ in range(10))
    scaled = [(vectors, (s - s.min()) / np.ptp(s)) for vectors, s in drawn]
    queries = [(vectors, scores, scores) for vectors, scores in scaled]
    trade_off("10 of 1,000 results in 30 topics: mean score", queries, 10, (0.2, 0.5, 0.8))


def cranfield(data):
    saved = dict(np.load(data / "jobs" / "cranfield.npz"))
    vectors = saved["vectors"].astype(np.float32)[saved["candidates"]]
    queries = list(zip(vectors, saved["scores"], saved["relevant"], strict=True))
    for k in (5, 10):
        trade_off(f"Cranfield: precision at {k}", queries, k, (0, 0.1, 0.2, 0.3, 0.5))


if __name__ == "__main__":
    speed(np.random.default_rng(2027))
    topics(np.random.default_rng(2027))
    if sys.argv[1:]:
        cranfield(Path(sys.argv[1]))
