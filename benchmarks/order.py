"""How often the order is the best of all, and how long ordering takes.

Run: python benchmarks/order.py
"""

import sys
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np

import ddpref
from ddpref.search.order import arrange

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from order_oracle import MIXES, is_best, problem

PROBLEMS = 100


def arranging(songs, order):
    return partial(arrange, ddpref.read(songs), ddpref.Preference.from_dict({"order": order}))


def main():
    print(f"{'':18}{'best of all':>14}{'100 items, ms':>22}{'2,000 items, ms':>22}")
    print(f"{'':18}{'k = 4 to 8':>14}" + f"{'median':>14}{'worst':>8}" * 2)
    for seed, mix in enumerate(MIXES):
        rng = np.random.default_rng(seed)
        short = [problem(rng, rng.integers(4, 9), mix) for _ in range(PROBLEMS)]
        best = np.mean([is_best(*one, arranging(*one)()) for one in short])
        line = f"{mix:18}{best:14.0%}"
        for k, count in ((100, 20), (2000, 4)):
            times = [1e3 * timeit(arranging(*problem(rng, k, mix)), number=1) for _ in range(count)]
            line += f"{np.median(times):14.0f}{max(times):8.0f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
