"""How often `evaluate` says yes: to real playlists, and to random picks from the same pools.

Usage: python benchmarks/verdict.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import ddpref

REPEATS = 2  # for each task, with other sets


def main(data: Path) -> None:
    rng = np.random.default_rng(0)
    table = pl.read_parquet(data / "tasks" / "playlists.parquet").filter(split="train")
    tasks = table.drop("split").partition_by("task", include_key=False)
    print("sets  runs  yes to real  yes to random")
    for count in (1, 2):
        real, random = [], []
        for task in tasks:
            for repeat in range(REPEATS):
                sets = task.filter(pl.col("set") // count == repeat)
                shuffled = pl.concat(
                    pool.with_columns(chosen=rng.permutation(pool["chosen"].to_numpy()))
                    for pool in sets.partition_by("set")
                )
                real.append(ddpref.evaluate(sets).holds)
                random.append(ddpref.evaluate(shuffled).holds)
        print(f"{count:4}  {len(real):4}  {sum(real):11}  {sum(random):13}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
