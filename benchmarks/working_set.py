"""How much of the full search's lead over a random set the working set reaches, and how fast.

python benchmarks/working_set.py [ROWS [SEED [CASE]]]
"""

import logging
import sys
from unittest.mock import patch

import numpy as np
from inputs import CASES
from timing import median_ms

import ddpref


def compare(name, n, k, seed):
    rng = np.random.default_rng(seed)
    taste, pool = CASES[name](n, rng)
    table = ddpref.read(pool)
    quick = ddpref.select(taste, table, k).value
    with patch("ddpref.search.large.working_set.WHOLE", n):  # the same search, on every row at once
        full = ddpref.select(taste, table, k).value
    chance = np.mean([ddpref.score(taste, table, rng.choice(n, k, False)).value for _ in range(5)])
    ms = median_ms(lambda: ddpref.select(taste, pool, k), 0.2)
    closed = (quick - chance) / (full - chance)
    print(f"{name:28} {k:4} {chance:7.4f} {full:7.4f} {quick:7.4f} {closed:7.1%} {ms:8.1f}")


def main(n=100_000, seed=0, only=""):
    logging.disable(logging.WARNING)
    print(f"{int(n):,} rows\n{'':28}    k  random    full working  closed       ms")
    for name in (name for name in CASES if only in name):
        for k in (10, 50, 300) if name in ("uniform", "flat depth", "low diversity") else (10, 50):
            compare(name, int(n), k, int(seed))


if __name__ == "__main__":
    main(*sys.argv[1:])
