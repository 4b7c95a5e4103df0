"""How long the command takes from start to exit, and each job through the library beside it.

Run: python benchmarks/command.py [LARGE_ROWS]
"""

import logging
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
from timing import median_ms

import ddpref
from ddpref import select, split

SMALL = 1000
STATED = {"features": {"energy": {"quality": "high"}, "genre": {"diversity": 1}}}
FLAGS = "select pool.csv --high energy --vary genre"
ORDER = {"arc": {"energy": [0.2, 1, 0.4]}, "smooth": ["tempo"], "space": ["artist"]}
PLAYS = {"maximize": "plays"}
NEW_RULES = [
    {"mean": "tempo", "min": 100, "max": 105},
    {"per": "album", "whole": True},
    {"where": {"title": {"contains": "77"}}, "max": 0},
]
# Each job as a command line, and as a call on the same file.
JOBS = {
    "flags": (f"{FLAGS} -k 10", lambda: select(STATED, "pool.csv", 10)),
    "--like, with a flag": (
        "select pool.csv --like liked.csv --high tempo -k 10",
        lambda: select(
            {"features": {"tempo": {"quality": "high"}}}, "pool.csv", 10, like="liked.csv"
        ),
    ),
    "completing a basket": (
        "select pool.csv --like orders.csv --include s1 -k 5",
        lambda: select(None, "pool.csv", 5, like="orders.csv", include=["s1"]),
    ),
    "100 in order": (
        f"{FLAGS} -k 100 --arc energy=0.2,1,0.4 --smooth tempo --space artist -o picks.txt",
        lambda: select(STATED, "pool.csv", 100, order=ORDER),
    ),
    "--maximize in a budget": (
        "select pool.csv --maximize plays --budget seconds=3600",
        lambda: select(PLAYS, "pool.csv", rules=[{"sum": "seconds", "max": 3600}]),
    ),
    "--mean, --whole, --without": (
        "select pool.csv --maximize plays -k 12 --mean tempo=100..105 --whole album "
        "--without title=77",
        lambda: select(PLAYS, "pool.csv", 12, rules=NEW_RULES),
    ),
    "rules alone": (
        "select pool.csv --cover genre -k 20",
        lambda: select(None, "pool.csv", 20, rules=[{"per": "genre", "min": 1}]),
    ),
    "--represent, k = 100": (
        "select pool.csv --represent tempo,energy,genre -k 100",
        lambda: select({"represent": ["tempo", "energy", "genre"]}, "pool.csv", 100),
    ),
    "split, 3 of 20": (
        "split pool.csv --sets 3 -k 20 --maximize plays --cap artist=1",
        lambda: split(PLAYS, "pool.csv", 3, 20, rules=[{"per": "artist", "max": 1}]).table,
    ),
    "split, all into 10": (
        "split pool.csv --sets 10 --represent tempo,energy,genre -o sets.csv",
        lambda: split({"represent": ["tempo", "energy", "genre"]}, "pool.csv", 10).table,
    ),
    "--report": (
        f"{FLAGS} -k 10 --report why.html",
        lambda: select(STATED, "pool.csv", 10).explain(),
    ),
}


def write_inputs(n):
    rng = np.random.default_rng(0)
    numbers = {
        "id": np.arange(n),
        "title": np.arange(n),
        "artist": rng.integers(0, n // 10, n),
        "album": np.arange(n) // 4,
        "genre": rng.integers(0, 20, n),
    }
    pool = pl.DataFrame(numbers).select(
        pl.format("s{}", "id").alias("id"),
        *(pl.format(f"{name} {{}}", name).alias(name) for name in list(numbers)[1:]),
        tempo=rng.normal(115, 25, n).round(1),
        energy=rng.random(n).round(3),
        seconds=rng.integers(120, 400, n),
        plays=rng.lognormal(6, 1, n).round(),
    )
    pool.write_csv("pool.csv")
    pool.filter(pl.col("energy") > 0.8).head(15).write_csv("liked.csv")
    orders = np.repeat(np.arange(200), 4)
    items = orders % 10 * 10 + rng.integers(0, 10, len(orders))
    lines = pl.DataFrame({"order_id": orders, "id": [f"s{item}" for item in items]})
    lines.unique(maintain_order=True).write_csv("orders.csv")


def seconds(line, repeats=1, **environment):
    """The median time of a command, from start to exit."""
    command, times = [sys.executable, "-m", "ddpref", *shlex.split(line)], []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(large=100_000):
    logging.getLogger(ddpref.__name__).setLevel(logging.ERROR)
    times = {name: [] for name in JOBS}
    for n, repeats in ((SMALL, 3), (int(large), 1)):
        write_inputs(n)
        for name, (line, call) in JOBS.items():
            library = median_ms(call, 0) / 1000  # its first call compiles for the command too
            times[name] += [seconds(line, repeats), library]
    print(f"{'Seconds':28}{SMALL:>13,} rows{int(large):>13,} rows")
    print(f"{'':28}" + f"{'command':>9}{'library':>9}" * 2)
    for name, own in times.items():
        print(f"{name:28}" + "".join(f"{one:9.3f}" for one in own))
    print(f"{'--help':28}{seconds('select --help', 3):9.3f}", flush=True)
    write_inputs(SMALL)
    first = seconds(JOBS["flags"][0], NUMBA_CACHE_DIR=str(Path("empty").resolve()))
    print(f"{'the first, which compiles':28}{first:9.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(*sys.argv[1:])
