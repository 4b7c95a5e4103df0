"""A table to a file or to text, with its cells as they came."""

import os
from pathlib import Path

from ddpref.errors import InputError, listing
from ddpref.files import whole_file
from ddpref.formats import delimited, parquet, records, workbook
from ddpref.formats.series import as_text
from ddpref.tables.table import Table

FORMATS = ("csv", "tsv", "xlsx", "parquet", "jsonl")
_SEPARATORS = {"csv": ",", "tsv": "\t"}


def write(table: Table, path: str | os.PathLike[str]) -> None:
    """Write the table, whole or not at all, in the format that the suffix names."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        suffixes = listing(f".{name}" for name in FORMATS)
        raise InputError(f"Cannot tell a format from {path}. End it in one of {suffixes}.")
    # Only Python touches the disk, since each library reports a full one in its own way.
    match format:
        case "xlsx":
            data = workbook.dumps(table.typed())
        case "parquet":
            data = parquet.dumps(table.as_given().typed())
        case _:
            data = dumps(table, format).encode()
    with whole_file(path) as draft:
        draft.write_bytes(data)


def dumps(table: Table, format: str) -> str:
    """The table as csv, tsv or jsonl."""
    if format == "jsonl":
        return records.dumps(table.records())
    if format not in _SEPARATORS:
        raise InputError(f"Cannot print a table as {format!r}. Choose from 'csv', 'tsv', 'jsonl'.")
    return delimited.dumps([as_text(cells) for cells in table.cells()], _SEPARATORS[format])
