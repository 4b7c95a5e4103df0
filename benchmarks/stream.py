"""A Parquet folder too large for memory: streamed, and on a local Dask cluster.

python benchmarks/stream.py FOLDER [ROWS]    # writes the pool there first: 3.2 GB by default
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import polars as pl
from inputs import USUAL, M, uniform
from timing import alone, timed

import ddpref
from ddpref.columns.pool import Chunks

FILE_ROWS = 5_000_000
RULES = [
    {"per": "group", "max": 1},
    {"where": {"group": {"between": [0, 9]}}, "min": 5},
    {"sum": "0", "max": 35},
]


def write(folder, n):
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(range(0, n, FILE_ROWS)):
        if not (file := folder / f"{number:03}.parquet").exists():
            rng, size = np.random.default_rng(number), min(FILE_ROWS, n - start)
            frame = pl.DataFrame(uniform(size, rng), schema=[str(f) for f in range(M)])
            frame.with_columns(group=rng.integers(0, 100_000, size)).write_parquet(file)


def scan(folder):
    columns = pl.col(str(f) for f in range(M))
    pl.scan_parquet(folder / "*.parquet").select(columns.sum()).collect(engine="streaming")


def select(folder, rules=(), client=None):
    return ddpref.select(USUAL, folder, 50, rules=rules, client=client).indices


def on_cluster(folder, rules):
    from distributed import Client, LocalCluster

    rounds, real_map = [], Chunks.map

    def counted(pool, work, description):
        rounds.append([0, 0, len(pickle.dumps((pool.encoder, work)))])
        for result in real_map(pool, work, description):
            rounds[-1][0] += 1
            rounds[-1][1] += len(pickle.dumps(result))
            yield result

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as cluster, Client(cluster) as client:
        seconds, _, rows = timed(select, folder, rules, client)
        Chunks.map = counted
        select(folder, rules, client)
        Chunks.map = real_map
    words = (
        f"{n} parts, job {out / 1e3:.0f} kB, {back / 1e6:.0f} MB back" for n, back, out in rounds
    )
    return seconds, rows, f"{len(rounds)} round(s): {'; '.join(words)}"


def main(folder, n=50_000_000):
    folder = Path(folder)
    write(folder, int(n))
    plain, peak, _ = alone(scan, folder)
    print(f"{int(n):,} x 16, k = 50. A plain scan: {plain:.2f} s, {peak:.2f} GB")
    for name, rules in (("no rules", []), ("cap, quota and budget", RULES)):
        seconds, peak, rows = alone(select, folder, rules)
        print(f"streamed, {name}: {seconds:.2f} s ({seconds / plain:.1f} scans), {peak:.2f} GB")
        seconds, others, traffic = on_cluster(folder, rules)
        print(f"  Dask: {seconds:.2f} s, same rows: {others == rows}, {traffic}")


if __name__ == "__main__":
    main(*sys.argv[1:])
