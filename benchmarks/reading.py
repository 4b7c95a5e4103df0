"""From a CSV file of 1,000,000 x 16 to picks, beside `polars.read_csv` alone.

python benchmarks/reading.py
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from inputs import USUAL, M
from timing import alone

import ddpref


def picks(path):
    return ddpref.select(USUAL, path, 50).rows


def main():
    values = np.random.default_rng(0).random((1_000_000, M)).round(6)
    frame = pl.DataFrame(values, schema=[str(f) for f in range(M)]).with_row_index("id")
    blanks = frame.with_columns(pl.when(pl.col("0") > 0.1).then(pl.col("0")))
    spellings = {
        "plain": (frame, {}),
        "NA among the numbers": (blanks, {"null_value": "NA"}),
        "decimal commas": (frame, {"separator": ";", "decimal_comma": True}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path, plain = Path(folder, "pool.csv"), None
        for name, (table, options) in spellings.items():
            table.write_csv(path, **options)
            if plain is None:
                plain, peak, _ = alone(read_alone, path)
                print(f"polars.read_csv: {plain:.2f} s, {peak:.2f} GB")
            seconds, peak, _ = alone(picks, path)
            print(f"file to picks, {name}: {seconds:.2f} s ({seconds / plain:.1f}x), {peak:.2f} GB")


def read_alone(path):
    pl.read_csv(path)


if __name__ == "__main__":
    main()
