"""A CSV file that tabs and processes share. Cells that are already in it stay as they are."""

from collections.abc import Callable
from pathlib import Path

import polars as pl
from filelock import FileLock

from ddpref import tables
from ddpref.errors import InputError, listing
from ddpref.files import whole_file
from ddpref.language import fold

_PATIENCE = 30  # seconds to wait for another writer


class Ledger:
    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        self.path, self._columns = path, columns

    def read(self) -> pl.DataFrame:
        """Every cell as the text that the file holds. A missing file has no rows."""
        try:
            data = self.path.read_bytes() if self.path.exists() else b""
            if not data:
                return pl.DataFrame(schema=dict.fromkeys(self._columns, pl.String))
            cells = pl.read_csv(data, infer_schema=False)
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
        except pl.exceptions.PolarsError:
            cells = pl.DataFrame()
        if not set(self._columns) <= set(cells.columns):
            raise InputError(
                f"The studio adds only to a comma-separated UTF-8 file with the columns "
                f"{listing(self._columns)}, and {self.path} is not one. Save it that way, or name "
                "another file with --examples."
            )
        return cells

    def change(self, edit: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        """Returns once the edited table is on disk, whole."""
        real = self.path.resolve()
        try:
            with FileLock(real.with_name(f".{real.name}.lock"), _PATIENCE, mode=0o600):
                cells = edit(self.read())
                with whole_file(real) as draft:
                    if not real.exists():
                        draft.chmod(0o600)  # it holds rows of a pool that may be private
                    cells.write_csv(draft)
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror or 'another program is writing it'}. "
                "Nothing was saved. You can name another file with --examples."
            ) from error


def appended(cells: pl.DataFrame, rows: tables.Table) -> pl.DataFrame:
    """`rows` go through the CSV writer, which guards formulas."""
    new = pl.read_csv(tables.dumps(rows, "csv").encode(), infer_schema=False)
    spelled = {fold(name): name for name in cells.columns if name not in new.columns}
    respelled = {name: spelled.pop(fold(name), name) for name in new.columns if name not in cells}
    return pl.concat([cells, new.rename(respelled)], how="diagonal")
