"""ddpref beside pyversity, apricot and fpsample, as ratios in one run.

python benchmarks/peers.py
"""

import warnings
from functools import partial

import apricot
import fpsample
import numpy as np
import pyversity
from inputs import USUAL, uniform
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
    for part in (select, growth):
        part(np.random.default_rng(2027))
