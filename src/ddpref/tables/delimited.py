"""CSV and its relatives, as cells of text."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables import layout, numerals
from ddpref.tables.cells import floats
from ddpref.tables.header import HEAD_ROWS, find_header
from ddpref.tables.origin import Array, Origin
from ddpref.tables.stored import Stored
from ddpref.tables.stores import Store, of_frame

log = logging.getLogger("ddpref")
_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**16
LARGE_BYTES = 2**18  # from here on, Polars splits the file
_BATCH = 20_000
# Text that a spreadsheet would run, after any apostrophes that guard it.
FORMULA = r"^'*(?:[\t\r]|\s*[-+=@＝＋－＠])"
Line = tuple[int, int, list[str]]  # a row's first and last line numbers, and its cells


def read_delimited(data: bytes, origin: Origin) -> Store:
    """`data` is UTF-8."""
    origin = origin._replace(
        separator=origin.separator or _separator(data), unit="line", spelled=True
    )
    head = list(islice(_rows(data, origin), HEAD_ROWS))
    first, header = find_header([row for _, _, row in head], origin.name)
    skip = head[first - 1][1] if first else 0
    layout.check_width(len(header), origin.name)
    names = _unguard(pl.Series(header)).to_list()
    if len(data) >= LARGE_BYTES and (store := _read_large(data, origin, names, skip, head[first:])):
        return store
    grid, places, counts = _split(data, origin, skip, len(header))
    body = layout.body(grid, names, origin._replace(places=places))
    _check_short_rows(body, counts[body.keep])
    return of_frame(pl.DataFrame([_unguard(cells) for cells in body.frame]), body.origin)


def _unguard(text: pl.Series) -> pl.Series:
    guarded = text.str.starts_with("'")
    if not guarded.any():
        return text
    return text.str.slice(1).zip_with((guarded & text.str.contains(FORMULA)).fill_null(False), text)


def _separator(data: bytes) -> str:
    """Only a mark that is on most lines can be the separator. CleverCSV settles a contest."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    if declared := re.match(r"sep=([ -~\t])[\r\n]", head):
        return declared[1]
    lines = [line for line in re.sub(r'"[^"]*"', "x", head).splitlines() if line.strip()][:50]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    most = max(counts.values())
    marks = [mark for mark, count in counts.items() if count == most]
    if most < len(lines) / 2 or not most:
        return ","
    if len(marks) == 1:
        return "," if _one_column_of_lists(lines, marks[0]) else marks[0]
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=marks)
    return str(dialect.delimiter if dialect and dialect.delimiter else marks[0])


def _one_column_of_lists(lines: list[str], mark: str) -> bool:
    """Below a title comes a header, whose names do not turn up again as cells."""
    if mark not in ";|" or mark in lines[0] or " " in lines[0].strip():
        return False
    first, *rest = [set(line.split(mark)) - {""} for line in lines if mark in line]
    return any(first & later for later in rest)


def _rows(data: bytes, origin: Origin) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**26))
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = csv.reader(text, delimiter=origin.separator or ",", skipinitialspace=True, strict=True)
    last = 0
    try:
        for row in reader:
            yield last + 1, reader.line_num, row
            last = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"The quotes on line {last + 1} of {origin.name} do not pair up ({error}). Put quotes "
            'around the whole cell, and double any quote inside it: "12"" mix".'
        ) from None


def _split(data: bytes, origin: Origin, skip: int, width: int) -> tuple[pl.DataFrame, Array, Array]:
    """The cells below line `skip`, each row's line, and how many cells it had."""
    rows = ((line, row) for line, _, row in _rows(data, origin) if line > skip)
    schema = {str(index): pl.String for index in range(width)}
    frames, places, counts = [pl.DataFrame(schema=schema)], [], []
    while batch := list(islice(rows, _BATCH)):
        for line, row in batch:
            places.append(line)
            counts.append(len(row))
            if len(row) != width:
                if any(cell.strip() for cell in row[width:]):
                    raise layout.too_many(f"line {line} of {origin.name}", len(row), width)
                row[:] = row[:width] + [""] * (width - len(row))
        frame = pl.DataFrame([row for _, row in batch], schema=schema, orient="row")
        frames.append(frame.select(pl.all().replace("", None)))
    return pl.concat(frames), np.array(places, np.int64), np.array(counts, np.int64)


def _check_short_rows(body: layout.Body, counts: Array) -> None:
    """Some writers leave out a row's last, empty cells. One missing elsewhere shifts the rest."""
    width = max(body.fields) + 1
    short = np.flatnonzero(counts < width)
    if not len(short):
        return
    numeric = layout.numeric_cells(body.frame)
    usual = numeric.filter(counts >= width).mean().to_numpy()[0]
    found = numeric[short].cast(pl.Float64).to_numpy()
    shifted = (abs(found - usual) > 0.9).any(axis=1)
    if len(short) == 1 or body.frame[:, -1].filter(counts >= width).has_nulls():
        last = np.searchsorted(body.fields, counts[short]) - 1  # it may belong one column on
        shifted |= (usual[last] > 0.9) & (usual[last + 1] > 0.9)
    row = int(short[shifted.argmax()])
    problem = (
        f"There are {counts[row]} cells on {body.origin.where(row)}, but the header has {width}"
    )
    if shifted.any():
        raise InputError(
            f"{problem}, and it is not clear which is missing. Add a separator for each empty cell."
        )
    log.warning("%s. In %d such rows, the last cells count as unknown.", problem, len(short))


class Lines(NamedTuple):
    """The rows of a large file, as spans of its bytes."""

    data: bytes
    separator: str
    width: int
    skip: int
    starts: Array
    stops: Array
    keep: Array

    def dtype(self, field: int) -> pl.DataType:
        return pl.String()

    def scan(self, field: int) -> pl.LazyFrame:
        frame = _scan(self.data, self.separator, [pl.String()] * self.width, self.skip)
        kept = frame.select(str(field))
        return kept if self.keep.all() else kept.collect().filter(self.keep).lazy()

    def gather(self, fields: Sequence[int], rows: Array) -> list[pl.Series]:
        spans = zip(self.starts[rows].tolist(), self.stops[rows].tolist(), strict=True)
        text = b"\n".join([b"", *(self.data[start:stop] for start, stop in spans), b""])
        frame = _scan(text, self.separator, [pl.String()] * self.width, 1)
        return frame.select(map(str, fields)).collect().get_columns()


def _scan(data: bytes, separator: str, types: list[pl.DataType], skip: int) -> pl.LazyFrame:
    schema = {str(index): dtype for index, dtype in enumerate(types)}
    return pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        skip_lines=skip,
        schema=schema,
        raise_if_empty=False,
    )


def _read_large(
    data: bytes, origin: Origin, header: list[str], skip: int, head: list[Line]
) -> Store | None:
    """The table by Polars, or None if the file is too irregular for it.

    Columns of plain numbers are parsed at once, and their text is fetched only for the rows that
    are shown. That takes a third of the time of parsing text that is already split.
    """
    separator, ends = origin.separator or ",", _line_ends(data)
    if (
        len(ends) <= skip
        or f'{separator} "'.encode() in data[:_HEAD_BYTES]
        or _has_lone_returns(data, ends)
    ):
        return None
    types = _plain_types([row for _, _, row in head], len(header), origin)
    grid = _try(data, separator, types, skip)
    if grid is None and pl.Float64 in types:
        grid = _try(data, separator, [pl.String()] * len(header), skip)
    if grid is None:
        return None
    lines = np.ones(grid.height, np.int64)
    if len(ends) != skip + grid.height:
        breaks = pl.sum_horizontal(0, pl.col(pl.String).str.count_matches("\n", literal=True))
        lines += grid.select(breaks).to_series().to_numpy()
    last = skip + lines.cumsum() - 1
    if not grid.height or last[-1] != len(ends) - 1:
        return None
    starts, stops = np.append(-1, ends)[last - lines + 1] + 1, ends[last]
    body = layout.body(grid, header, origin._replace(places=last - lines + 2))
    source = Lines(
        data, separator, len(header), skip, starts[body.keep], stops[body.keep], body.keep
    )
    if _has_short_rows(source, grid[:, -1].is_null().to_numpy()[body.keep]):
        return None
    store = Stored(
        source,
        dict(zip(body.frame.columns, body.fields, strict=True)),
        body.frame.height,
        body.origin,
    )
    for index, cells in enumerate(body.frame):
        if cells.dtype == pl.String:
            store.hold(index, _unguard(cells))
        else:
            store.column(index).knows_numbers(floats(cells))
    return store


def _try(data: bytes, separator: str, types: list[pl.DataType], skip: int) -> pl.DataFrame | None:
    try:
        return _scan(data, separator, types, skip).collect().rechunk()
    except pl.exceptions.PolarsError:
        return None


def _line_ends(data: bytes) -> Array:
    codes, step = np.frombuffer(data, np.uint8), 2**18
    found = [np.flatnonzero(codes[at : at + step] == 10) + at for at in range(0, len(data), step)]
    return np.concatenate(found if data.endswith(b"\n") else [*found, [len(data)]])


def _has_lone_returns(data: bytes, ends: Array) -> bool:
    """Polars takes a carriage return for a line's end only before a line feed."""
    codes = np.frombuffer(data, np.uint8)
    return b"\r" in data and data.count(b"\r") > int((codes[ends - 1] == 13).sum())


def _plain_types(head: list[list[str]], width: int, origin: Origin) -> list[pl.DataType]:
    """Float64 for each column that starts with plain numbers, unless commas may mark decimals."""
    columns = list(zip(*(row for row in head if len(row) == width), strict=True))
    commas = any(re.fullmatch(r"\W*[\d.]+,\d+\W*", cell) for row in head for cell in row)
    if not columns or commas or (origin.decimal or ",."[origin.separator != ";"]) == ",":
        return [pl.String()] * width
    plain = re.compile(f"{numerals.PLAIN}|")
    return [
        pl.Float64() if any(cells) and all(map(plain.fullmatch, cells)) else pl.String()
        for cells in columns
    ]


def _has_short_rows(source: Lines, open_ended: Array) -> bool:
    """A row whose last cell is empty ends in a separator, unless it is short."""
    codes, last = np.frombuffer(source.data, np.uint8), source.stops[open_ended] - 1
    return bool((codes[last - (codes[last] == 13)] != ord(source.separator)).any())
