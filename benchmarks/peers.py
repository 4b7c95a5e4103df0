"""ddpref beside pyversity, apricot and fpsample, as ratios in one run.

python benchmarks/peers.py
"""

import warnings
from functools import partial

import apricot
import fpsample
import numpy as np
import pyversity
from inputs import USUAL, embeddings, uniform
from timing import median_ms, peak_mb

import ddpref


def mmr(vectors, scores, k, diversity=0.5):
    return pyversity.diversify(vectors, scores, k, strategy="mmr", diversity=diversity).indices


def msd(vectors, scores, k):
    return pyversity.diversify(vectors, scores, k, strategy="msd").indices


def features_of_apricot(pool, k):
    # Its pairwise objectives need an n x n array. This one is its fastest, and needs none.
    return apricot.FeatureBasedSelection(k, optimizer="two-stage").fit(pool).ranking


def depth(pool):
    """The peers take one score a row, so they get the preference's depth ready-made."""
    high, low, between, near = (pool[:, start::4] for start in range(4))
    inside = (between >= 0.2) & (between <= 0.6)
    return (high + 1 - low + inside + (1 - abs(near - 0.5) / 0.4).clip(0)).mean(axis=1) / 4


def table(title, jobs, worth):
    print(f"\n{title}\n{'':22}       ms  x ours  peak MB   value")
    ours = None
    for name, job in jobs.items():
        ms = median_ms(job)
        ours = ours or ms
        print(f"{name:22} {ms:8.2f} {ms / ours:7.2f} {peak_mb(job):8.1f} {worth(job()):7.4f}")


def select(rng):
    for n, k in ((100, 10), (1000, 10), (10_000, 20), (100_000, 50), (1_000_000, 50)):
        pool = uniform(n, rng)
        scores = depth(pool).astype(np.float32)
        jobs = {
            "ddpref.select": lambda pool=pool, k=k: ddpref.select(USUAL, pool, k).indices,
            "pyversity MMR": partial(mmr, pool, scores, k),
            "pyversity MSD": partial(msd, pool, scores, k),
            "fpsample": partial(fpsample.fps_sampling, pool, k, start_idx=0),
        }
        if n <= 100_000:
            jobs["apricot"] = partial(features_of_apricot, pool, k)
        worth = partial(lambda pool, rows: ddpref.score(USUAL, pool, rows).value, pool)
        table(f"select: {n:,} x 16, k = {k}; value is V", jobs, worth)


def rerank(rng):
    for n, k in ((100, 10), (1000, 10), (100_000, 50)):
        vectors, scores = embeddings(n, rng)
        jobs = {
            f"ddpref.rerank {alpha}": lambda given=(vectors, scores, k), alpha=alpha: (
                ddpref.rerank(*given, alpha=alpha).indices
            )
            for alpha in (0.5, 0.8, 1)
        }
        jobs["pyversity MMR"] = partial(mmr, vectors, scores, k)
        title = f"rerank: {n:,} x 384, k = {k}; value is the mean cosine to the nearest other pick"
        table(title, jobs, partial(nearest_cosine, vectors))


def nearest_cosine(vectors, rows):
    unit = vectors[rows] / np.linalg.norm(vectors[rows], axis=1, keepdims=True)
    return (unit @ unit.T - 2 * np.eye(len(rows))).max(axis=1).mean()


def at_equal_score(rng, draws=10):
    print("\nMean cosine to the nearest other pick, with MMR's curve read at our mean score")
    for n, k in ((1000, 10), (10_000, 50)):
        found = {alpha: [] for alpha in (0.2, 0.5, 0.8, 0.95)}
        for vectors, scores in (embeddings(n, rng) for _ in range(draws)):
            scores = (scores - scores.min()) / np.ptp(scores)
            theirs = [mmr(vectors, scores, k, d) for d in np.linspace(0, 1, 41)]
            curve = sorted((scores[rows].mean(), nearest_cosine(vectors, rows)) for rows in theirs)
            for alpha, pairs in found.items():
                rows = ddpref.rerank(vectors, scores, k, alpha=alpha).indices
                equal = np.interp(scores[rows].mean(), *zip(*curve, strict=True))
                pairs.append((scores[rows].mean(), nearest_cosine(vectors, rows), equal))
        for alpha, pairs in found.items():
            score, ours, theirs = np.mean(pairs, axis=0)
            print(
                f"{n:6,} rows, alpha {alpha:4}: score {score:.3f}, {ours:.3f} against {theirs:.3f}"
            )
    vectors, scores = embeddings(20_000, rng)
    rows = ddpref.rerank(np.tile(vectors, (5, 1)), np.tile(scores, 5), 50, alpha=0.8).indices
    print(f"Five copies of each vector, alpha 0.8: {len({r % 20_000 for r in rows})} of 50 differ")


def growth(rng):
    print("\nTen times the rows (k = 50)")
    before = None
    for n in (10**4, 10**5, 10**6, 10**7):
        job = partial(ddpref.select, USUAL, uniform(n, rng), 50)
        now = np.array([median_ms(job), peak_mb(job)])
        ratios = "" if before is None else " ({:.1f} and {:.1f} times)".format(*now / before)
        print(f"{n:10,} rows: {now[0]:7.1f} ms, {now[1]:6.1f} MB{ratios}")
        before = now


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' own
    for part in (select, rerank, at_equal_score, growth):
        part(np.random.default_rng(2027))
