"""CSV and its relatives, as cells of text."""

import codecs
import csv
import io
import logging
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.tables import layout
from ddpref.tables.origin import Array, Origin

log = logging.getLogger("ddpref")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "mac-roman")  # fmt: skip
_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**16
_BATCH = 50_000
# Text that a spreadsheet would run, after any apostrophes that guard it.
FORMULA = r"^'*(?:[\t\r]|\s*[-+=@＝＋－＠])"


def as_utf8(data: bytes, encoding: str | None, name: str) -> bytes:
    if encoding is None and data.isascii() and b"\0" not in data:
        return data
    if encoding is None:
        import chardet

        found = chardet.detect(
            data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
        )
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not a table of text. Save it as CSV, Excel or Parquet.")
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {name} as {encoding}: {error}. Save it as UTF-8, or name its encoding "
            "with --encoding."
        ) from None


def read_delimited(data: bytes, origin: Origin) -> tuple[pl.DataFrame, Origin]:
    """`data` is UTF-8."""
    origin = origin._replace(separator=origin.separator or _separator(data), unit="line")
    head = list(islice(_rows(data, origin), layout.HEAD_ROWS))
    top = layout.header_row([row for _, _, row in head], origin.name)
    _, last, header = head[top]
    layout.check_width(len(header), origin.name)
    grid, places = _quick(data, origin, last, len(header)) or _careful(
        data, origin, last, len(header)
    )
    frame, origin = layout.body(grid, header, places, origin)
    if b"'" in data:
        frame = pl.DataFrame([_unguard(column) for column in frame])
        frame.columns = list(layout.unique_names(_unguard(pl.Series(frame.columns))))
    return frame, origin


def _unguard(text: pl.Series) -> pl.Series:
    guarded = text.str.starts_with("'")
    if not guarded.any():
        return text
    return text.str.slice(1).zip_with((guarded & text.str.contains(FORMULA)).fill_null(False), text)


def _separator(data: bytes) -> str:
    """Only a mark that is on most lines can be the separator. CleverCSV settles a contest."""
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    if declared := re.match(r"sep=(.)\r?\n", head):
        return declared[1]
    lines = [line for line in re.sub(r'"[^"]*"', "x", head).splitlines() if line.strip()][:50]
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    most = max(counts.values())
    marks = [mark for mark, count in counts.items() if count == most]
    if len(marks) == 1 and most >= len(lines) / 2:
        return marks[0]
    if most < len(lines) / 2 or not most:
        return ","
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=marks)
    return str(dialect.delimiter if dialect and dialect.delimiter else marks[0])


def _rows(data: bytes, origin: Origin) -> Iterator[tuple[int, int, list[str]]]:
    """Each row, after its first and last line numbers."""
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


def _quick(data: bytes, origin: Origin, skip: int, width: int) -> tuple[pl.DataFrame, Array] | None:
    """The rows by Polars, if the file is large and regular enough for it."""
    if len(data) < _HEAD_BYTES or b"\n" not in data[: _HEAD_BYTES * 16]:
        return None
    try:
        grid = pl.read_csv(
            data,
            has_header=False,
            separator=origin.separator or ",",
            skip_lines=skip,
            schema={str(index): pl.String for index in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    places = np.arange(grid.height) + skip + 1
    if b'"' in data and data.count(b"\n") > skip + grid.height - (not data.endswith(b"\n")):
        breaks = grid.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)))
        places[1:] += breaks.to_series().to_numpy()[:-1].cumsum(dtype=np.int64)
    return grid, places


def _careful(data: bytes, origin: Origin, skip: int, width: int) -> tuple[pl.DataFrame, Array]:
    """The rows by the standard library, which takes stray quotes and knows each row's line."""
    rows = ((line, row) for line, _, row in _rows(data, origin) if line > skip)
    schema = {str(index): pl.String for index in range(width)}
    frames, places = [pl.DataFrame(schema=schema)], []
    while batch := list(islice(rows, _BATCH)):
        for line, row in batch:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise layout.too_many(f"line {line} of {origin.name}", len(row), width)
            row[:] = row[:width] + [""] * (width - len(row))
            places.append(line)
        frame = pl.DataFrame([row for _, row in batch], schema=schema, orient="row")
        frames.append(frame.select(pl.all().replace("", None)))
    return pl.concat(frames), np.array(places, dtype=np.int64)
