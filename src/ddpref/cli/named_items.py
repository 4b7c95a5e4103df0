"""Items named on the command line: by id or name, by position, or by a file of earlier picks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ddpref.cli.flags.common import malformed, several
from ddpref.cli.flags.reading import Reading
from ddpref.columns.ids import Ids
from ddpref.media.medium import is_media
from ddpref.selection.arguments import rows_named
from ddpref.sources import read
from ddpref.tables import Table
from ddpref.tables.lookup import find

_FILES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".json", ".m3u", ".m3u8", ".txt")


class NamedItems:
    def __init__(self, pool: Table, id_column: str | None, reading: Reading) -> None:
        self.pool, self.ids = pool, Ids(pool, id_column)
        # Earlier picks keep the pool's spelling of cells, but not its separator or encoding.
        self.reading = Reading(dates=reading.dates, decimal=reading.decimal, folder=reading.folder)

    def named(self, values: Sequence[str]) -> list[Any] | None:
        """Ids and tables, as `select` takes them."""
        return [item for given in values for item in self._items(given)] or None

    def excluded(self, values: Sequence[str]) -> list[Any] | None:
        """The same. A file may list items that the pool lacks, but a typed one is a slip."""
        for given in values:
            if not self._is_file(given):
                self.check(given, "--exclude")
        return self.named(values)

    def check(self, given: str, option: str) -> None:
        """Refuse typed ids or names that the pool lacks."""
        self.ids.rows(self._typed(given), option, required=True)

    def rows(self, named: list[Any] | None, option: str) -> list[list[int]]:
        """For each item, the rows that it may be."""
        found = rows_named(named, option, self.pool, self.ids, required=True)
        return [rows.tolist() for rows in found]

    def _items(self, given: str) -> list[Any]:
        if not self._is_file(given):
            return self._typed(given)
        if given.lower().endswith(".txt"):
            return [Path(given)]  # an id a line
        return [read(given, **self.reading.options(self.pool))]

    def _typed(self, given: str) -> list[str]:
        return several(given) if "," in given and not self._is_item(given) else [given]

    def _is_file(self, given: str) -> bool:
        listed = given.lower().endswith(_FILES) or given == "-"
        exists = Path(given).exists() and not is_media(given)
        return (listed or exists) and not self._is_item(given)

    def _is_item(self, given: str) -> bool:
        return len(find(self.pool, [given], self.ids.column)[0]) > 0


def positions(values: Sequence[str], option: str) -> list[int]:
    cells = [one for given in values for one in several(given)]
    for cell in cells:
        if not (cell.isascii() and cell.isdigit() and len(cell) < 19):
            raise malformed(cell, option, "0,17,42")
    return list(map(int, cells))
