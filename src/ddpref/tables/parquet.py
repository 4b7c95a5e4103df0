"""Parquet files as one table."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ddpref.errors import InputError
from ddpref.tables.layout import unique_names
from ddpref.tables.origin import Origin
from ddpref.tables.stores import Given, Store

MAGIC = b"PAR1"


def files_at(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(path.rglob("*.parquet"))
    return [path] if path.suffix == ".parquet" else []


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}") from None


def open_files(files: list[Path], path: Path, origin: Origin) -> Store:
    with readable(origin.name):
        frame = pl.read_parquet(files)
    return Given(unique_names(frame.columns), frame.height, origin, frame.to_series)
