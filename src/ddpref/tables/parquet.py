"""Parquet files as one table, streamed when it is large."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables.column import settled
from ddpref.tables.layout import unique_names
from ddpref.tables.origin import Array, Origin
from ddpref.tables.stored import Stored
from ddpref.tables.stores import Given, Store, of_columns

MAGIC = b"PAR1"
SMALL_BYTES, SMALL_CELLS = 2**26, 2**24  # a table within both is simply loaded
PART_CELLS = 2**23
_SUFFIXES = (".parquet", ".parq", ".pq")


class File(NamedTuple):
    path: Path
    start: int
    height: int
    stamp: tuple[int, int]
    names: frozenset[str]
    partition: dict[str, str | None]  # from folders named like genre=jazz


class Files(NamedTuple):
    """Files end to end, under the types that hold all of their cells."""

    files: list[File]
    names: list[str]
    types: list[pl.DataType]

    def dtype(self, field: int) -> pl.DataType:
        return self.types[field]

    def scan(self, field: int) -> pl.LazyFrame:
        return pl.concat([self._select(file, [field], _scan(file.path)) for file in self.files])

    def between(self, start: int, stop: int) -> "Files":
        """Only the files that hold these rows."""
        first = bisect_right(self.files, start, key=lambda file: file.start) - 1
        last = bisect_right(self.files, stop - 1, key=lambda file: file.start)
        return self._replace(files=self.files[first : max(last, first + 1)])

    def read(
        self, fields: Sequence[int], start: int, stop: int, rows: Array | None = None
    ) -> pl.DataFrame:
        """The rows from `start` to `stop`, or only `rows` among them, which are sorted."""
        frames = []
        for file in self.between(start, stop).files:
            first, last = max(start - file.start, 0), min(stop - file.start, file.height)
            with readable(file.path):
                if _stamp(file.path) != file.stamp:
                    raise InputError(f"{file.path} changed while it was being read. Run again.")
                whole = self._select(file, fields, _scan(file.path))
                frames.append(whole.slice(first, last - first).collect())
        frame = pl.concat(frames)
        return frame if rows is None else frame[rows - start]

    def gather(self, fields: Sequence[int], rows: Array) -> list[pl.Series]:
        """Rows that lie close together are read as one run, and the rest are never read."""
        distinct, order = np.unique(rows, return_inverse=True)
        if not len(distinct):
            return [pl.Series(dtype=self.types[field]) for field in fields]
        step = self.part_rows(fields)
        apart = (np.diff(distinct // step) > 0) | (np.diff(distinct) > step // 4)
        runs = np.split(distinct, np.flatnonzero(apart) + 1)
        frames = [_compact(self.read(fields, int(run[0]), int(run[-1]) + 1, run)) for run in runs]
        return pl.concat(frames)[order].get_columns()

    def part_rows(self, fields: Sequence[int]) -> int:
        """A power of two, as the row groups of most writers are."""
        cells = max(sum(_cells(self.types[field]) for field in fields), 8)
        return 1 << max(PART_CELLS // cells, 1).bit_length() - 1

    def _select(self, file: File, fields: Sequence[int], frame: pl.LazyFrame) -> pl.LazyFrame:
        names = [self.names[field] for field in fields]
        lacking = {
            name: pl.lit(file.partition.get(name)) for name in names if name not in file.names
        }
        types: Any = {self.names[field]: self.types[field] for field in fields}
        whole = frame.with_columns(**lacking)
        return whole.select(pl.selectors.by_name(names)).cast(types)


def _cells(dtype: pl.DataType) -> int:
    """About how many numbers' worth of memory a cell takes."""
    if isinstance(dtype, pl.Array):
        return dtype.size
    if isinstance(dtype, pl.List):
        return 256 if dtype.inner.is_float() else 16
    return 4 if dtype == pl.String else 1


def _compact(frame: pl.DataFrame) -> pl.DataFrame:
    """A few gathered strings would otherwise keep their whole run in memory."""
    if all(dtype.is_numeric() for dtype in frame.dtypes):
        return frame
    return pl.read_ipc(frame.write_ipc(None).getvalue())


class Streamed(Stored):
    lazy = True
    source: Files

    def pieces(self) -> list[tuple[int, int, Callable[[], Store]]]:
        traits = {column.name: column.traits() for column in self.columns()}
        starts = self._starts()
        return [
            (
                start,
                stop - start,
                partial(
                    _load,
                    self.source.between(start, stop),
                    self.fields,
                    start,
                    stop,
                    self.origin,
                    traits,
                ),
            )
            for start, stop in zip(starts, [*starts[1:], self.height], strict=True)
        ]

    def _starts(self) -> list[int]:
        """A large file is cut from its own first row, and small files share a part."""
        step, starts = self.source.part_rows(self.fields), [0]
        for file in self.source.files:
            if file.start > starts[-1] and file.start + file.height - starts[-1] > step:
                starts.append(file.start)
            starts += range(starts[-1] + step, file.start + file.height, step)
        return starts


def _load(
    files: Files, fields: list[int], start: int, stop: int, origin: Origin, traits: dict[str, Any]
) -> Store:
    frame, origin = files.read(fields, start, stop).rechunk(), origin.take(slice(start, stop))
    pairs = zip(traits.items(), frame, strict=True)
    return of_columns(
        [settled(name, cells, origin, own) for (name, own), cells in pairs], stop - start
    )


def files_at(path: Path) -> list[Path]:
    """The Parquet files that `path` stands for, in order. Writers hide their own notes."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in _SUFFIXES else []
    found = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
        and file.is_file()
    )
    if not found:
        raise InputError(f"The folder {path} holds no Parquet files. Name a table's file instead.")
    return found


@contextmanager
def readable(name: object) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"Cannot read {name} as Parquet: {cause}. Write it again.") from None


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _stamp(path: Path) -> tuple[int, int]:
    """Size and whole seconds, which a shared file system shows alike on every machine."""
    stat = path.stat()
    return stat.st_size, int(stat.st_mtime)


def _survey(paths: list[Path], root: Path) -> Files:
    files, schemas, start = [], {}, 0
    for path in paths:
        stamp, folders = _stamp(path), path.relative_to(root).parent.parts
        pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
        partition = {
            key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs
        }
        with readable(path):
            schema, height = (
                _scan(path).collect_schema(),
                _scan(path).select(pl.len()).collect().item(),
            )
        whole = dict(schema) | {key: pl.String() for key in partition if key not in schema}
        schemas[str(whole)] = pl.DataFrame(schema=whole)
        files.append(File(path.resolve(), start, height, stamp, frozenset(schema), partition))
        start += height
    try:
        shared = pl.concat(schemas.values(), how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The files in {root} do not make one table: {cause}.") from None
    return Files(
        [file for file in files if file.height] or files[:1], shared.columns, shared.dtypes
    )


def open_files(paths: list[Path], root: Path, origin: Origin) -> Store:
    source = _survey(paths, root)
    names, height = unique_names(source.names), sum(file.height for file in source.files)
    size = sum(file.stamp[0] for file in source.files)
    if height and (size > SMALL_BYTES or height * len(names) > SMALL_CELLS):
        return Streamed(source, {name: field for field, name in enumerate(names)}, height, origin)
    frame = source.read(range(len(names)), 0, height)
    return Given(names, height, origin, frame.to_series)
