"""What finding copies adds to `select`, on songs of which one in twenty has a second id.

python benchmarks/items.py [ROWS]
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import median_ms

import ddpref

TASTE = {"features": {"energy": {"quality": "high"}, "tempo": {"diversity": 1}}}
TOP = {"features": {"energy": {"quality": "high"}}}


def library(rows):
    rng = np.random.default_rng(0)
    songs = rows * 20 // 21
    song = rng.permutation(np.append(np.arange(songs), rng.choice(songs, rows - songs, False)))
    words = [
        "".join(rng.choice(list("aeioubdklmnrst"), n)).title() for n in rng.integers(3, 8, 5000)
    ]
    first, second, band = (
        pl.Series(words).gather(rng.integers(0, 5000, songs)[song]) for _ in "abc"
    )
    notes = pl.Series(["", " - 2011 Remaster"]).gather((rng.random(rows) < 0.1).astype(int))
    energy = rng.random(songs).round(6)
    energy[np.bincount(song).argmax()] = 1.0  # the most energetic song has a copy
    return pl.DataFrame(
        {
            "id": "t" + pl.int_range(rows, eager=True).cast(pl.String),
            "title": first + " " + second + notes,
            "artist": "The " + band,
            "energy": energy[song],
            "tempo": rng.uniform(60, 180, songs).round(2)[song],
        }
    )


def compare(name, pool, taste=TASTE, **options):
    without, with_ = (
        median_ms(lambda copies=copies: ddpref.select(taste, pool, 20, copies=copies, **options))
        for copies in (True, False)
    )
    print(f"{name}: {without:.0f} ms without, {with_:.0f} ms with; {with_ / without:.2f} times")


if __name__ == "__main__":
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    songs = library(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    earlier = songs.sample(160, seed=0)
    with tempfile.TemporaryDirectory() as work:
        songs.write_csv(csv := Path(work, "songs.csv"))
        songs.write_parquet(parquet := Path(work, "songs.parquet"))
        for name, pool in {"Frame": songs, "CSV": csv, "Parquet": parquet}.items():
            compare(name, pool)
            compare(f"{name}, top k with a copy in it", pool, TOP)
            compare(f"{name}, less 160 earlier picks", pool, exclude=earlier)
