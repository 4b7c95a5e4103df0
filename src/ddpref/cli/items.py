"""Items named on the command line: by id, by position, or by a file of earlier picks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ddpref import tables
from ddpref.cli.options import Reading, malformed, several
from ddpref.columns.ids import Ids
from ddpref.media.medium import is_media
from ddpref.selection.arguments import rows_named
from ddpref.tables import Table

_FILES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json", ".m3u", ".m3u8", ".txt")


class Items:
    def __init__(self, pool: Table, id_column: str | None, reading: Reading) -> None:
        self.pool, self.ids = pool, Ids(pool, id_column)
        # Earlier picks keep the pool's spelling of cells, but not its separator or encoding.
        self.reading = Reading(dates=reading.dates, decimal=reading.decimal, folder=reading.folder)

    def named(self, values: Sequence[str]) -> list[Any] | None:
        """Ids and tables, as `select` takes them."""
        return [item for given in values for item in self._items(given)] or None

    def rows(self, named: list[Any] | None, option: str) -> list[list[int]]:
        """For each item, the rows that it may be."""
        found = rows_named(named, option, self.pool, self.ids, required=True)
        return [rows.tolist() for rows in found]

    def _items(self, given: str) -> list[Any]:
        is_file = given.lower().endswith(_FILES) or given == "-"
        is_file |= os.path.exists(given) and not is_media(given)  # noqa: PTH110
        if not (is_file or "," in given) or self._is_id(given):
            return [given]
        if not is_file:
            return several(given)
        if given.lower().endswith(".txt"):
            return self._lines(Path(given))
        return [self.reading.examples(given, self.pool)]

    def _is_id(self, given: str) -> bool:
        column = self.ids.column
        return column is not None and len(self.pool.locate(column, [given])[0]) > 0

    def _lines(self, path: Path) -> list[str]:
        """An id a line. The files of a folder may be given by their whole paths."""
        text = tables.as_utf8(path.read_bytes(), None, path.name).decode("utf-8-sig")
        inside = f"{self.pool.folder}{os.sep}" if self.pool.folder else ""
        return [one.strip().removeprefix(inside) for one in text.splitlines() if one.strip()]


def positions(values: Sequence[str], option: str) -> list[int]:
    cells = [one for given in values for one in several(given)]
    for cell in cells:
        if not (cell.isascii() and cell.isdigit() and len(cell) < 19):
            raise malformed(cell, option, "0,17,42")
    return list(map(int, cells))
