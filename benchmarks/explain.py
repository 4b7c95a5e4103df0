"""How the time to explain a set grows with the set, the rules and the pool.

    python benchmarks/explain.py [SEED]

Each figure is the median in CPU milliseconds, on a selection that has not been explained before.
"""

import statistics
import sys
import time
from dataclasses import replace

import numpy as np
import polars as pl

import ddpref
from ddpref.selection import Selection
from ddpref.selection.explanation import overview

FEATURES = {
    "tempo": {"quality": {"between": [90, 130], "within": 20}, "diversity": 0.6},
    "energy": {"quality": "high", "diversity": 0.3},
    "year": {"diversity": 1},
    "genre": {"quality": {"values": {"g1": 1, "g2": 0.7}, "otherwise": 0.3}, "diversity": 0.8},
}


def songs(n, rng):
    columns = {
        "tempo": rng.normal(115, 25, n).round(1),
        "energy": rng.beta(2, 4, n).round(3),
        "year": rng.integers(1960, 2026, n),
        "genre": np.char.add("g", rng.integers(0, 20, n).astype(str)),
        "label": np.char.add("l", rng.integers(0, 400, n).astype(str)),
    }
    return ddpref.read(pl.DataFrame(columns))


def cpu_ms(explain, pick, runs=3):
    times = []
    for _ in range(1 + runs):  # the first warms up
        unseen = Selection(replace(pick.outcome))
        began = time.process_time()
        explain(unseen)
        times.append(time.process_time() - began)
    return 1000 * statistics.median(times[1:])


def growth(title, sizes, select):
    times = [cpu_ms(Selection.explain, select(size)) for size in sizes]
    cells = (
        f"{size:,}: {ms:,.0f} ms ({ms / times[0]:.1f} times)"
        for size, ms in zip(sizes, times, strict=True)
    )
    print(f"{title:28}{'; '.join(cells)}", flush=True)


def main(seed=0):
    rng = np.random.default_rng(int(seed))
    pool, preference = songs(20_000, rng), {"features": FEATURES}

    def bans(count):
        """Each bars a label, so that nearly all stand in the way of some swap."""
        return [{"where": {"label": f"l{at}"}, "max": 0} for at in range(count)]

    def capped(k):
        return ddpref.select(preference, pool, k, rules=[{"per": "genre", "max": k // 16}])

    print("explain(), on 20,000 rows")
    growth("by k", (1000, 10_000), lambda k: ddpref.select(preference, pool, k))
    growth("by k, with a cap", (1000, 10_000), capped)
    growth(
        "by rules, at k = 20",
        (10, 100, 300),
        lambda count: ddpref.select(preference, pool, 20, rules=bans(count)),
    )
    print(f"\nWith k = 10 and one rule\n{'rows':>12}{'overview':>12}{'explain()':>12}")
    for n in (10_000, 100_000, 1_000_000):
        pick = ddpref.select(preference, songs(n, rng), 10, rules=[{"per": "genre", "max": 2}])
        quick, whole = (cpu_ms(job, pick, 9) for job in (overview, Selection.explain))
        print(f"{n:12,}{quick:12.0f}{whole:12.0f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
