"""How often the verdict is yes: to real playlists, and to random picks.

Usage: python benchmarks/verdict.py DATA_FOLDER
"""

import logging
import sys
from pathlib import Path

import numpy as np
import polars as pl

from ddpref.learning import gather
from ddpref.learning.verdict import judge

REPEATS = 5  # for each task, with other sets
RUNS = 60


def holds(sets):
    return judge(gather(sets)).holds


def shuffled(sets, rng):
    return pl.concat(
        pool.with_columns(chosen=rng.permutation(pool["chosen"].to_numpy()))
        for pool in sets.partition_by("set")
    )


def main(data):
    rng = np.random.default_rng(0)
    table = pl.read_parquet(data / "tasks" / "playlists.parquet").filter(split="train")
    tasks = table.drop("split").partition_by("task", include_key=False)
    for count in (1, 2):
        runs = [task.filter(pl.col("set") // count == n) for task in tasks for n in range(REPEATS)]
        real, random = sum(map(holds, runs)), sum(holds(shuffled(sets, rng)) for sets in runs)
        print(f"Playlists: {count}, in {len(runs)} runs: yes to {real}, and to {random} shuffled")
    marks = {"set": np.arange(300) // 30, "chosen": np.arange(300) % 30 < 6}
    for columns in (10, 300):
        noise = (pl.DataFrame(rng.normal(size=(300, columns))) for _ in range(RUNS))
        passed = sum(holds(one.with_columns(**marks)) for one in noise)
        print(f"10 sets in {columns} columns of noise, {RUNS} runs: yes to {passed}", flush=True)


if __name__ == "__main__":
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    main(Path(sys.argv[1]))
