"""Time and memory of reading tables: python benchmarks/reading.py [PARQUET_ROWS]

The files are made in a temporary folder (3.5 GB at the default of 50,000,000 rows). Each file is
read in a fresh process, whose peak memory is the one shown.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from ddpref import tables

WIDTH, FILE_ROWS = 16, 2_500_000


def in_memory():
    array = np.random.default_rng(0).random((1000, WIDTH))
    columns = {str(index): array[:, index].copy() for index in range(WIDTH)}

    def use(source):
        table = tables.read(source)
        kinds = [table.kind(name) for name in table.columns]
        (part,) = table.parts(table.columns)
        if part.load().matrix(table.columns) is None:
            for name, kind in zip(table.columns, kinds, strict=True):
                table.numbers(name, kind)
        table.take(range(10)).native()

    sources = {"array": array, "dict": columns}
    sources |= {"Polars": pl.DataFrame(columns), "pandas": pd.DataFrame(columns)}
    for name, source in sources.items():
        best = min(timeit.repeat(lambda source=source: use(source), number=50, repeat=9)) / 50
        print(f"{f'1,000 x {WIDTH} {name}: read, type, take':<56}{best * 1e6:8.0f} µs")


def make_files(folder, rows):
    rng = np.random.default_rng(0)
    pl.DataFrame(rng.random((1_000_000, WIDTH))).write_csv(folder / "pool.csv")
    (folder / "pool").mkdir()
    for start in range(0, rows, FILE_ROWS):
        cells = rng.random((min(FILE_ROWS, rows - start), WIDTH), dtype=np.float32)
        frame = pl.DataFrame(cells).with_row_index("id", start)
        frame.write_parquet(folder / "pool" / f"{start:012}.parquet")


def polars_csv(path):
    pl.read_csv(path)


def typed_csv(path):
    table = tables.read(path)
    for name in table.columns:
        table.numbers(name, table.kind(name))


def polars_scan(path):
    pl.scan_parquet(path).select(pl.exclude("id").sum()).collect(engine="streaming")


def every_part(path):
    table = tables.read(path)
    for part in table.parts(table.columns[1:]):
        loaded = part.load()
        for name in table.columns[1:]:
            loaded.numbers(name)


def take_50(path):
    table = tables.read(path)
    table.take(np.random.default_rng(0).choice(table.height, 50)).native()


def find_an_id(path):
    table = tables.read(path)
    table.locate(table.id_column(), [table.height - 1])


def measure(job, *args):
    start = time.perf_counter()
    job(*args)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def fresh(job, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, job, *args).result()


def main(rows):
    in_memory()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fresh(make_files, folder, rows)
        csv, parquet = f"1,000,000 x {WIDTH} CSV", f"{rows:,} x {WIDTH} Parquet"
        for label, job, name in [
            (f"{csv}: polars.read_csv", polars_csv, "pool.csv"),
            (f"{csv}: typed columns", typed_csv, "pool.csv"),
            (f"{parquet}: a Polars scan", polars_scan, "pool"),
            (f"{parquet}: every part, typed", every_part, "pool"),
            (f"{parquet}: take 50 rows", take_50, "pool"),
            (f"{parquet}: find an id", find_an_id, "pool"),
        ]:
            seconds, megabytes = min(fresh(job, folder / name) for _ in range(2))
            print(f"{label:<56}{seconds:8.2f} s{megabytes:8.0f} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000_000)
