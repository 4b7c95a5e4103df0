"""How time grows with ten times the set or the alternatives, on 20,000 rows.

python benchmarks/growth.py [SEED [JOB]]
"""

import logging
import sys
import time

import numpy as np
from inputs import clustered, skewed

import ddpref

N = 20_000


def jobs(rng):
    """Each job's two sizes, and a function from a size to a selection."""
    numbers, cost = skewed(N, rng, 4), rng.uniform(2, 8, N)
    columns = {"cost": cost, "maker": rng.integers(0, N // 3, N), "vector": clustered(N, rng, 64)}
    pool = ddpref.read(dict(zip("abcd", numbers.T, strict=True)) | columns)
    features = {"a": {"quality": "high"}, "b": {"quality": "low", "diversity": 0.8}}
    taste = {"features": features | {"c": {"diversity": 1.0}, "d": {"diversity": 0.5}}}
    vectors = {"features": {"a": features["a"], "vector": {"diversity": 1, "measure": "nearest"}}}

    def select(k=None, *rules):
        return ddpref.select(taste, pool, k, rules=rules)

    return {
        "vectors under nearest, by k": (100, lambda k: ddpref.select(vectors, pool, k)),
        "a budget with no k, by items": (
            100,
            lambda k: select(None, {"sum": "cost", "max": 5 * k}),
        ),
        "k with a budget": (100, lambda k: select(k, {"sum": "cost", "max": 4 * k})),
        "k with a cap": (1000, lambda k: select(k, {"per": "maker", "max": 2})),
        "alternatives": (30, lambda count: select(10).alternatives(count)[count // 2]),
    }


def main(seed=0, only=""):
    logging.disable(logging.WARNING)
    print(f"{'CPU seconds and V':32}  size  small       V   large       V  ratio")
    for name, (size, job) in jobs(np.random.default_rng(int(seed))).items():
        if only in name:
            job(size // 10)  # to compile
            found = []
            for one in (size, 10 * size):
                began, pick = time.process_time(), job(one)
                found += [time.process_time() - began, pick.value]
            figures = "{:6.2f} {:7.4f} {:7.2f} {:7.4f}".format(*found)
            print(f"{name:32} {size:5} {figures} {found[2] / found[0]:6.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
