"""From a CSV file of 1,000,000 x 16 to picks, beside `polars.read_csv` alone.

python benchmarks/reading.py
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from inputs import USUAL, M
from timing import alone, median_ms

import ddpref


def picks(source):
    return ddpref.select(USUAL, source, 50).rows


def read_alone(path):
    pl.read_csv(path)


def main():
    values = np.random.default_rng(0).random((1_000_000, M)).round(6)
    frame = pl.DataFrame(values, schema=[str(f) for f in range(M)]).with_row_index("id")
    blanks = frame.with_columns(pl.when(pl.col("0") > 0.1).then(pl.col("0")))
    spellings = {
        "plain": (frame, {}),
        "NA among the numbers": (blanks, {"null_value": "NA"}),
        "every cell quoted": (frame, {"quote_style": "always", "line_terminator": "\r\n"}),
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
        sources = {"read once": ddpref.read(path), "Polars": frame, "pandas": frame.to_pandas()}
    for name, source in sources.items():
        print(f"table to picks, {name}: {median_ms(lambda source=source: picks(source)):.0f} ms")


if __name__ == "__main__":
    main()
