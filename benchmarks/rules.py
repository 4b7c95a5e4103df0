"""What rules cost in time, and how near `auto` comes to the true optimum under them.

python benchmarks/rules.py
"""

from functools import partial

import numpy as np
from inputs import USUAL, uniform
from scipy.optimize import Bounds, LinearConstraint, milp
from timing import median_ms

import ddpref


def against_highs(rng, n=2000, k=20, problems=20):
    taste = {"alpha": 0, "features": {"q": {"quality": "high", "range": [0, 1]}}}
    gaps, times = [], []
    for _ in range(problems):
        q, artist, genre = rng.beta(2, 2, n), rng.zipf(1.4, n) % 60, rng.integers(0, 10, n)
        cost = rng.uniform(0.5, 2) + rng.uniform(2, 8) * q + rng.exponential(2, n)
        budget = float(k * np.quantile(cost, rng.uniform(0.05, 0.3)))
        rules = [
            {"per": "artist", "max": 2},
            {"where": {"genre": 0}, "min": 5},
            {"where": {"genre": [1, 2]}, "min": 6, "max": 8},
            {"sum": "cost", "max": budget},
        ]
        rows = [np.ones(n), genre == 0, np.isin(genre, [1, 2]), cost]
        matrix = np.vstack([*rows, artist == np.arange(60)[:, None]])
        linear = LinearConstraint(matrix, [k, 5, 6, 0] + [0] * 60, [k, k, 8, budget] + [2] * 60)
        best = -milp(-q / k, constraints=linear, integrality=1, bounds=Bounds(0, 1)).fun
        pool = {"q": q, "artist": artist, "genre": genre, "cost": cost}
        job = partial(ddpref.select, taste, pool, k, rules=rules)
        gaps.append(1 - job().value / best)
        times.append(median_ms(job, 0))
    print(
        f"{n:,} rows, k = {k}, alpha = 0, a cap, two quotas and a tight budget:"
        f" over {problems} problems, {np.mean(gaps):.3%} below the optimum on average, "
        f"{max(gaps):.3%} at worst, {np.median(times):.0f} ms"
    )


def at_scale(rng, n=1_000_000):
    values = uniform(n, rng)
    poor = np.argsort(values[:, 0::4].sum(axis=1) - values[:, 1::4].sum(axis=1))[:20]
    pool = {str(f): np.ascontiguousarray(values[:, f]) for f in range(16)}
    pool |= {"group": rng.integers(0, 100_000, n), "rare": np.isin(np.arange(n), poor)}
    pool["cost"] = rng.uniform(1, 9, n)
    for k in (20, 50):
        rules = [
            {"per": "group", "max": 1},
            {"where": {"rare": True}, "min": 5},
            {"sum": "cost", "max": 3.5 * k},
        ]
        free, ruled = (
            median_ms(partial(ddpref.select, USUAL, pool, k, rules=r)) for r in ([], rules)
        )
        print(
            f"{n:,} x 16, k = {k}: {free:.0f} ms without rules, {ruled:.0f} ms with a cap over"
            f" 100,000 groups, a quota of 20 poor rows and a budget ({ruled / free:.1f} times)"
        )


if __name__ == "__main__":
    for part in (against_highs, at_scale):
        part(np.random.default_rng(2027))
