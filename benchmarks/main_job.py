"""Learned and stated preferences beside pyversity's MMR, on pools and tastes drawn from a seed.

python benchmarks/main_job.py [SEED [DRAWS]]

MMR gets the numbers as one float32 array, and a score for each row ready-made.
"""

import logging
import sys
from functools import partial

import numpy as np
import pyversity
from inputs import playlists, skewed, songs, stated
from timing import median_ms

import ddpref

SIZES = ((1000, 10), (10_000, 20), (100_000, 50), (1_000_000, 50))


def first_calls(taste, table, k):
    """A table that was read once, but a preference that it has not met."""
    alphas = iter(np.linspace(taste.alpha, taste.alpha * 0.99, 1000).tolist())
    return lambda: ddpref.select(taste.replace(alpha=next(alphas)), table, k)


def times(n, k, rng):
    """For each job, its time and MMR's on the same rows."""

    def mmr(numbers):
        scores = rng.random(n, np.float32)
        return median_ms(partial(pyversity.diversify, numbers, scores, k, strategy="mmr"), 0.1)

    array, frame = skewed(n, rng), songs(n, rng)
    taste, learned = stated(array, rng), ddpref.learn(playlists(frame, rng))
    on_array = mmr(array)
    on_songs = mmr(np.ascontiguousarray(frame.drop("artist").to_numpy(), np.float32))
    table = ddpref.read(frame)
    jobs = {
        "learned, read once": (partial(ddpref.select, learned, table, k), on_songs),
        "  a new preference": (first_calls(learned, table, k), on_songs),
        "  from a frame": (partial(ddpref.select, learned, frame, k), on_songs),
        "stated, from an array": (partial(ddpref.select, taste, array, k), on_array),
        "  read once": (partial(ddpref.select, taste, ddpref.read(array), k), on_array),
        "  alpha 0": (partial(ddpref.select, taste, array, k, alpha=0), on_array),
    }
    return {name: (median_ms(job, 0.1), theirs) for name, (job, theirs) in jobs.items()}


def main(seed=2027, draws=5):
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(int(seed))
    for n, k in SIZES:
        runs = [times(n, k, rng) for _ in range(int(draws))]
        print(f"\n{f'{n:,} rows, k = {k}':24}      ms  MMR ms  MMR ÷ ours: median  worst")
        for name in runs[0]:
            ours, theirs = np.array([run[name] for run in runs]).T
            ratios = theirs / ours
            medians = f"{np.median(ours):7.1f} {np.median(theirs):7.1f}"
            print(f"{name:24} {medians} {np.median(ratios):19.2f} {ratios.min():6.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
