"""What rules cost in time, and how near `select` comes to the true optimum under them.

python benchmarks/rules.py [linear] [spaced] [at_scale]
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from inputs import USUAL, uniform
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from timing import median_ms

import ddpref

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rule_oracle import best_spaced

ARTISTS = 60


def timed(*arguments, **options):
    began = time.perf_counter()
    return ddpref.select(*arguments, **options), 1000 * (time.perf_counter() - began)


def linear_problem(rng, n, k):
    """A cap, two quotas and a tight budget, as rules and as rows of `matrix @ x <= most`."""
    q, artist, genre = rng.beta(2, 2, n), rng.zipf(1.4, n) % ARTISTS, rng.integers(0, 10, n)
    cost = rng.uniform(0.5, 2) + rng.uniform(2, 8) * q + rng.exponential(2, n)
    budget = float(20 * np.quantile(cost, rng.uniform(0.05, 0.3)))
    rules = [
        {"per": "artist", "max": 2},
        {"where": {"genre": 0}, "min": 5},
        {"where": {"genre": [1, 2]}, "min": 6, "max": 8},
        {"sum": "cost", "max": budget},
    ]
    pair = 1.0 * np.isin(genre, [1, 2])
    rows = [np.ones(n), -np.ones(n), -1.0 * (genre == 0), -pair, pair, cost]
    matrix = sparse.vstack([np.array(rows), sparse.csr_array((np.ones(n), (artist, np.arange(n))))])
    most = [k or n, -(k or 1), -5, -6, 8, budget] + [2] * (matrix.shape[0] - len(rows))
    return {"q": q, "artist": artist, "genre": genre, "cost": cost}, rules, matrix, most


def linear(rng):
    for n, k, problems in ((500, 20, 10), (5000, 20, 5), (5000, None, 3), (200_000, 20, 1)):
        gaps, times, proved = [], [], 0
        for _ in range(problems):
            pool, rules, matrix, most = linear_problem(rng, n, k)
            if n <= 5000:
                limits, exact = LinearConstraint(matrix, ub=most), {"mip_rel_gap": 0}
                options = exact | {"presolve": False}
                best = milp(
                    -pool["q"],
                    constraints=limits,
                    integrality=1,
                    bounds=Bounds(0, 1),
                    options=options,
                )
            else:  # the relaxation is no lower than the optimum
                best = linprog(-pool["q"], matrix, most, bounds=(0, 1), options={"presolve": False})
            picks, ms = timed({"maximize": "q"}, pool, k, rules=rules)
            gaps.append(abs(1 + picks.totals["q"] / best.fun))
            times.append(ms)
            proved += picks.proved
        reference = "optimum" if n <= 5000 else "bound"
        print(
            f"{n:,} rows, k = {k}: {max(gaps):.4%} from HiGHS's {reference}"
            f" at worst, {proved} of {problems} proved, {np.median(times):.0f} ms"
        )


def spaced(rng):
    for n in (2000, 30_000, 1_000_000):
        q, far = rng.uniform(0, 100, n), rng.random(n)
        far[:60] = 40 * np.arange(1, 61) + rng.uniform(0, 30, 60)
        columns = {
            "the liked column": (q, 4.5),
            "a correlated one": (q + rng.normal(0, 5, n), 4.5),
            "one with a few far rows": (far, 50),
        }
        for name, (x, distance) in columns.items():
            rules, gaps, times = [{"distance": "x", "min": distance}], [], []
            for k in (5, 10, 20):
                picks, ms = timed({"maximize": "q"}, {"q": q, "x": x}, k, rules=rules)
                gaps.append(1 - picks.totals["q"] / best_spaced(q, x, k, distance) + 1e-12)
                times.append(ms)
            print(
                f"{n:,} rows, a least distance on {name}: {max(gaps):.2%} below the optimum at"
                f" worst, {np.median(times):.0f} ms"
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
    for part in (linear, spaced, at_scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(np.random.default_rng(2027))
