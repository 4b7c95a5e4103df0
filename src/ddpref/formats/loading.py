"""Which format a file is in."""

import re
from pathlib import Path

from ddpref.errors import InputError
from ddpref.formats import delimited, parquet, records, workbook
from ddpref.formats.forks import check_polars
from ddpref.formats.grid import Grid, Sheet
from ddpref.formats.text import as_utf8, opening, read_bytes

_JSON = re.compile(rb'[\s\[]*\{\s*"')
_MARKUP = re.compile(rb"(?i)\s*<(?:\?xml|!doctype|html|table|plist)")
_UNREAD = {
    b"\x1f\x8b": "compressed with gzip. Unpack it",
    b"%PDF-": "a PDF. Save its table as CSV or Excel",
    b"SQLite format 3": "an SQLite database. Export one table as CSV",
    b"ARROW1": "an Arrow file. Save it as Parquet",
    b"\x93NUMPY": "a NumPy file. Save it as Parquet or, in Python, pass the array",
}


def load(
    path: Path | None, name: str, *, separator: str | None, encoding: str | None, sheet: str | None
) -> Grid | Sheet | parquet.Files:
    """The cells of a file or, with no path, of standard input."""
    check_polars()
    with opening(path, name):
        if path and (files := parquet.files_at(path)):
            return parquet.read_files(files, path)
    data = read_bytes(path, name)
    if data.startswith(parquet.MAGIC) and data.endswith(parquet.MAGIC):
        return parquet.read(data, name)
    if data.startswith(workbook.MAGIC):
        return workbook.read(data, sheet, name)
    for magic, remedy in _UNREAD.items():
        if data.startswith(magic):
            raise InputError(f"{name} is {remedy}.")
    text, suffix = as_utf8(data, encoding, name), path.suffix.lower() if path else ""
    if suffix in (".jsonl", ".ndjson", ".json") or _JSON.match(text):
        return records.read_json(text, name)
    if suffix in (".xml", ".html") or _MARKUP.match(text):
        return records.read_library(data, name)
    return delimited.read(text, separator, name)
