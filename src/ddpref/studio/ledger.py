"""A CSV file that the studio adds to. The cells that are already in it keep their values."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.errors import InputError, listing
from ddpref.files import whole_file
from ddpref.formats.text import read_bytes
from ddpref.language import fold
from ddpref.tables import Table


class UnrelatedFileError(InputError):
    """The file is a table of something else."""


class Ledger:
    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        self.path, self._columns = path, columns
        self._data, self._cells = b"", pl.DataFrame(schema=dict.fromkeys(columns, pl.String))

    def read(self) -> pl.DataFrame:
        """Every cell as text. The same frame is returned for as long as the file is unchanged."""
        if (data := contents(self.path)) != self._data:
            self._cells, self._data = self._parsed(data), data
        return self._cells

    def _parsed(self, data: bytes) -> pl.DataFrame:
        if not data:
            return self._cells.select(self._columns).clear()
        table = tables.read(self.path)
        if not all(map(table.has, self._columns)):
            raise UnrelatedFileError(
                f"The studio adds only to a table with the columns {listing(self._columns)}, and "
                f"{self.path} is not one. Name another file with --examples."
            )
        with suppress(pl.exceptions.PolarsError):
            cells = from_csv(data)
            if cells.height == table.height and set(self._columns) <= set(cells.columns):
                return cells  # plain CSV, whose cells can stay as they are
        # Saved some other way. Its numbers and dates are respelled as the next rows' will be.
        return as_cells(table).rename({table.find(name): name for name in self._columns})

    def write(self, cells: pl.DataFrame) -> None:
        write_private(self.path, cells.write_csv().encode())


def contents(path: Path) -> bytes:
    """A missing file is empty."""
    return read_bytes(path, path.name) if path.exists() else b""


def write_private(path: Path, data: bytes) -> None:
    """Returns once the file is on disk, whole. A new one is readable by its owner alone."""
    is_new = not path.exists()
    with whole_file(path) as draft:
        if is_new:
            draft.chmod(0o600)
        draft.write_bytes(data)


def from_csv(data: bytes) -> pl.DataFrame:
    return pl.read_csv(data, infer_schema=False)


def as_cells(rows: Table) -> pl.DataFrame:
    """The rows as text that reads the same without the rest of its column, formulas guarded."""
    spelled = {}
    for name in set(rows.columns) - {rows.id_column()}:
        if (kind := rows.kind(name)) in ("number", "date", "duration"):
            with suppress(InputError):  # a broken column matters only to those who use it
                spelled[name] = [
                    str(tables.spell(number, kind)) if np.isfinite(number) else None
                    for number in rows.numbers(name, kind)
                ]
    return from_csv(tables.dumps(rows.with_columns(spelled), "csv").encode())


def inserted(cells: pl.DataFrame, new: pl.DataFrame, at: int) -> pl.DataFrame:
    """`new` before row `at`, under the headers that `cells` has for its columns."""
    spelled = {fold(name): name for name in cells.columns if name not in new.columns}
    respelled = {name: spelled.pop(fold(name), name) for name in new.columns if name not in cells}
    return pl.concat([cells[:at], new.rename(respelled), cells[at:]], how="diagonal")
