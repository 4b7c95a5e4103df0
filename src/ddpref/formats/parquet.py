"""Parquet files and folders, through Polars. A large table stays on disk."""

import base64
import io
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats import arrow, frames
from ddpref.formats.grid import Array, Grid

MAGIC = b"PAR1"
SMALL_BYTES, SMALL_CELLS = 2**26, 2**24  # a table within both is simply loaded
PART_CELLS = 2**23
_SUFFIXES = (".parquet", ".parq", ".pq")
_MOST_DIGITS = 38  # of a decimal that Polars can read
_TOGETHER = 32  # columns that are fetched in one go


class File(NamedTuple):
    path: Path
    start: int
    height: int
    stamp: tuple[int, int]
    partition: dict[str, pl.DataType] | None  # the columns of folders named like zip=01234
    arrow_schema: bytes  # for its time zones, which every process that reads it must accept


class Files(NamedTuple):
    """Files end to end, under the types that hold all of their cells."""

    files: list[File]
    shared: pl.Schema | None  # if the files differ in their columns or types
    columns: list[pl.Expr]
    types: list[pl.DataType]  # of `columns`
    faults: Mapping[int, str] = {}  # these two are as in a `Grid`
    nested: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [column.meta.output_name() for column in self.columns]

    @property
    def height(self) -> int:
        return sum(file.height for file in self.files)

    def select(self, fields: Sequence[int]) -> Files:
        columns = [self.columns[field] for field in fields]
        return self._replace(columns=columns, types=[self.types[field] for field in fields])

    def scan(self, field: int) -> pl.LazyFrame:
        return self._scan().select(self.columns[field])

    def between(self, start: int, stop: int) -> Files:
        """Only the files that hold these rows."""
        first = bisect_right(self.files, start, key=lambda file: file.start) - 1
        last = bisect_right(self.files, stop - 1, key=lambda file: file.start)
        return self._replace(files=self.files[first : max(last, first + 1)])

    def read(self, start: int, stop: int) -> pl.DataFrame:
        near = self.between(start, stop)
        with _readable(near.files[0].path):
            for file in near.files:
                if _stamp(file.path) != file.stamp:
                    raise InputError(f"{file.path} changed while it was being read. Run again.")
            rows = near._scan().slice(start - near.files[0].start, stop - start)
            return rows.select(self.columns).collect()

    def take(self, rows: Array) -> Grid:
        """These rows. Narrow columns are fetched several at once, which saves trips."""
        gather = cache(lambda fields: self.select(fields)._gather(rows))

        def fetch(field: int) -> pl.Series:
            first = field - field % _TOGETHER
            near = range(first, min(first + _TOGETHER, len(self.types)))
            narrow = tuple(other for other in near if not self.types[other].is_nested())
            group = narrow if field in narrow else (field,)
            return gather(group).to_series(group.index(field))

        return Grid(self.names, len(rows), fetch)

    def starts(self) -> list[int]:
        """Where the parts begin. A large file is cut from its own first row; small ones share."""
        step, starts = self._part_rows(), [0]
        for file in self.files:
            if file.start > starts[-1] and file.start + file.height - starts[-1] > step:
                starts.append(file.start)
            starts += range(starts[-1] + step, file.start + file.height, step)
        return starts

    def _scan(self) -> pl.LazyFrame:
        if self.shared is None:
            return _scan(self.files)
        scans = [_scan([file]) for file in self.files]
        return pl.concat([pl.LazyFrame(schema=self.shared), *scans], how="diagonal_relaxed")

    def _gather(self, rows: Array) -> pl.DataFrame:
        """Rows that lie close together are read as one run, and the rest are never read."""
        distinct, order = np.unique(rows, return_inverse=True)
        if not len(distinct):
            return self.read(0, 0)
        step = self._part_rows()
        apart = (np.diff(distinct // step) > 0) | (np.diff(distinct) > step // 4)
        runs = np.split(distinct, np.flatnonzero(apart) + 1)
        frames = [_compact(self.read(int(run[0]), int(run[-1]) + 1)[run - run[0]]) for run in runs]
        return pl.concat(frames)[order]

    def _part_rows(self) -> int:
        """A power of two, as the row groups of most writers are."""
        cells = max(sum(map(_cells, self.types)), 8)
        return 1 << max(PART_CELLS // cells, 1).bit_length() - 1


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


def read_files(paths: list[Path], root: Path) -> Grid | Files:
    files, schemas, start = [], {}, 0
    for path in paths:
        with _readable(path):
            file = File(path.absolute(), start, 0, _stamp(path), None, _arrow_schema(path))
            schema = _scan([file]).collect_schema()
            file = file._replace(height=_scan([file]).select(pl.len()).collect().item())
            if "=" in str(path.relative_to(root).parent):
                file, schema = _partitioned(file, schema)
        files.append(file)
        schemas[str(schema)] = schema
        start += file.height
    with _readable(root):
        shared = None
        if len(schemas) > 1:
            empty = [pl.LazyFrame(schema=schema) for schema in schemas.values()]
            shared = pl.concat(empty, how="diagonal_relaxed").collect_schema()
        filled = [file for file in files if file.height] or files[:1]
        table = Files(filled, shared, [], [])
        table = _with_columns(table, table._scan())
    size = sum(file.stamp[0] for file in files)
    if start and (size > SMALL_BYTES or start * len(table.columns) > SMALL_CELLS):
        return table
    return _grid(table, table.read(0, start))


def read(data: bytes, name: str) -> Grid:
    with _readable(name):
        arrow.accept_zones(_arrow_schema(data))
        rows = pl.scan_parquet(data)
        table = _with_columns(Files([], None, [], []), rows)
        return _grid(table, rows.select(table.columns).collect())


def _grid(table: Files, cells: pl.DataFrame) -> Grid:
    grid = frames.of_columns(cells.columns, cells.get_columns())
    return grid._replace(faults=table.faults, nested=table.nested)


def dumps(frame: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    try:
        frame.write_parquet(file)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"Parquet cannot hold this table: {error}. Write .csv.") from None
    return file.getvalue()


def _scan(alike: list[File]) -> pl.LazyFrame:
    paths, hive = [file.path for file in alike], alike[0].partition
    arrow.accept_zones(alike[0].arrow_schema)
    return pl.scan_parquet(paths, glob=False, hive_partitioning=bool(hive), hive_schema=hive)


def _partitioned(file: File, own: pl.Schema) -> tuple[File, pl.Schema]:
    """The file with the columns that its folders add. They stay text, like any other cell."""
    found = pl.scan_parquet(file.path, glob=False, hive_partitioning=True).collect_schema()
    types = {name: own.get(name, pl.String()) for name in found}
    return file._replace(partition=types), pl.Schema(types)


def _with_columns(table: Files, rows: pl.LazyFrame) -> Files:
    """With the expressions that give each column of `rows` in a plain type."""
    schema, columns, faults = rows.collect_schema(), [], {}

    def head(cell: pl.Expr) -> pl.Series:
        return rows.select(cell).drop_nulls().head(100).collect().to_series()

    for field, (name, dtype) in enumerate(schema.items()):
        cell = pl.selectors.by_name(name).as_expr()
        if isinstance(dtype, pl.Decimal) and dtype.precision > _MOST_DIGITS:
            faults[field] = f"holds decimals of over {_MOST_DIGITS} digits. Save them as floats."
            cell = pl.repeat(None, pl.len(), dtype=pl.Float64)
        elif (converted := arrow.plain(cell, dtype, partial(head, cell))) is not None:
            cell = converted
        columns.append(cell.alias(name))
    nested = arrow.nested_fields(schema)
    columns += nested.values()
    types = rows.select(columns).collect_schema().dtypes()
    return table._replace(columns=columns, types=types, faults=faults, nested=list(nested))


def _arrow_schema(source: Path | bytes) -> bytes:
    return base64.b64decode(pl.read_parquet_metadata(source).get("ARROW:schema", ""))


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


def _stamp(path: Path) -> tuple[int, int]:
    """Size and whole seconds, which a shared file system shows alike on every machine."""
    stat = path.stat()
    return stat.st_size, int(stat.st_mtime)


@contextmanager
def _readable(name: object) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"Cannot read {name} as Parquet: {cause}. Write it again.") from None
