"""How long the command takes from start to exit, and how long explanations take.

Run: python benchmarks/command.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import ddpref
from ddpref.render import plots
from ddpref.selection.explanation import overview

PREFERENCE = {
    "features": {
        "tempo": {"quality": {"between": [90, 130], "within": 20}, "diversity": 0.6},
        "energy": {"quality": "high", "diversity": 0.3},
        "year": {"diversity": 1},
        "genre": {"quality": {"values": {"g1": 1, "g2": 0.7}, "otherwise": 0.3}, "diversity": 0.8},
    }
}


def songs(n):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "id": np.arange(n),
            "tempo": rng.normal(115, 25, n).round(1),
            "energy": rng.random(n).round(3),
            "year": rng.integers(1960, 2026, n),
            "genre": rng.integers(0, 20, n),
        }
    ).with_columns(title=pl.format("Song {}", "id"), genre=pl.format("g{}", "genre"))


def timed(work, repeats):
    """The median of wall-clock seconds, and of processor seconds in child processes."""
    spans = []
    for _ in range(repeats):
        start, before = time.perf_counter(), sum(os.times()[2:4])
        work()
        spans.append((time.perf_counter() - start, sum(os.times()[2:4]) - before))
    return np.median(spans, axis=0)


def commands(folder):
    pool = songs(1000)
    pool.write_csv(folder / "pool.csv")
    pool.filter(pl.col("energy") > 0.8).head(15).write_csv(folder / "liked.csv")
    ddpref.Preference.from_dict(PREFERENCE).save(folder / "taste.toml")
    caches = {"NUMBA_CACHE_DIR": str(folder / "numba"), "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    environment = os.environ | caches | {"PYTHONDONTWRITEBYTECODE": ""}

    def run(line):
        command = [sys.executable, "-m", "ddpref", *line.split()]
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)

    def report(name, line, repeats):
        wall, processor = timed(lambda: run(line), repeats)
        print(f"{name:62}{wall:7.2f}{processor:11.2f}", flush=True)

    stated = "select pool.csv --pref taste.toml -k 10"
    print(f"{'Seconds, on 1,000 rows':62}{'wall':>7}{'processor':>11}")
    run("show taste.toml")  # leaves Python's bytecode, as an install does
    for compiled in list(folder.glob("numba/**/*.nb?")):
        compiled.unlink()
    report("the first select, which compiles", stated, 1)
    for line in (
        "--help",
        stated,
        f"{stated} --report r.html",
        "select pool.csv --like liked.csv -k 10",
    ):
        run(line)
        report(f"ddpref {line}", line, 5)


def explanations(n):
    pick = ddpref.select(PREFERENCE, ddpref.read(songs(n)), 10, rules=[{"per": "genre", "max": 2}])

    def drawn():
        return [plots.quality(one) + plots.diversity(one) for one in overview(pick).features]

    pick.explain()
    quick, whole = (1000 * timed(work, 5)[0] for work in (drawn, pick.explain))
    print(f"{n:>12,}{quick:22.0f}{whole:12.0f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
    print(f"\nMilliseconds\n{'rows':>12}{'overview and plots':>22}{'explain()':>12}")
    for size in (10_000, 100_000, 1_000_000):
        explanations(size)
