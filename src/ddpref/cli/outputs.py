"""Output files: checked before the work starts, and never put over an input."""

import logging
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ddpref import media, tables
from ddpref.errors import InputError, listing
from ddpref.files import whole_file
from ddpref.media.medium import is_media, medium_of, paths_of
from ddpref.media.outputs import is_empty_folder
from ddpref.selection import Explanation
from ddpref.tables import Table
from ddpref.tables.naming import labels, naming_columns

TABLES = tuple(f".{name}" for name in tables.FORMATS)
ROWS = (*TABLES, *media.EXPORTS)
REPORTS = (".html", ".htm")


class Outputs:
    """What one command will write, given all that it reads. None and "-" name no output file."""

    def __init__(self, *inputs: str | None) -> None:
        if inputs.count("-") > 1:
            raise InputError(
                'Standard input ("-") can be read only once. Name a file for the rest.'
            )
        self.inputs = [given for given in inputs if given]
        self.claimed: dict[Path, str] = {}

    def file(self, given: str | None, suffixes: Sequence[str] = ()) -> None:
        if given is None or given == "-":
            return
        path = self._claim(given)
        for source in self.inputs:
            if _is_input(path, source):
                raise InputError(f"Cannot write {given}: {_why_unsafe(source)}. Name another file.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {given}: it is a folder or a device. Name a file.")
        if suffixes and Path(given).suffix.lower() not in suffixes:
            raise InputError(f"Cannot write {given}. End its name in one of {listing(suffixes)}.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {given}: there is no folder {path.parent}.")
        _check_writable(given, path.parent, *filter(Path.exists, [path]))

    def named_file(
        self, given: str | None, option: str, example: str, suffixes: Sequence[str] = ()
    ) -> None:
        """A file for which standard output cannot stand in."""
        if given == "-":
            raise InputError(f"{option} needs the name of a file, such as {example}.")
        self.file(given, suffixes)

    def report(self, given: str | None) -> None:
        self.named_file(given, "--report", "report.html", REPORTS)

    def folder(self, given: str | None, *, empty: bool = False) -> None:
        if given is None:
            return
        path = self._claim(given)
        there = next(folder for folder in (path, *path.parents) if folder.exists())
        if not there.is_dir():
            raise InputError(f"Cannot write into {given}: {there.name} is a file. Name a folder.")
        if empty and there == path and not is_empty_folder(path):
            raise InputError(f"The folder {given} is not empty. Name a new one.")
        for source in map(Path, self.inputs):
            if source.is_dir() and path.is_relative_to(source.resolve()):
                raise InputError(f"Files in {given} would join {source}. Name a folder outside it.")
        _check_writable(given, there)

    def protect_items(self, *read: Table) -> None:
        """Refuse to overwrite an image or a song that one of these tables names."""
        at_risk = [path for path in self.claimed if is_media(path.name) and path.exists()]
        for path in at_risk:
            for table in read:
                if table.has("file") and _among(path, paths_of(table)):
                    raise InputError(
                        f"Cannot write {self.claimed[path]}: it is an item of {table.name}."
                    )

    def _claim(self, given: str) -> Path:
        if not given:
            raise InputError("The name of an output is empty.")
        path = Path(given).resolve()
        if path in self.claimed:
            raise InputError(f"Two outputs are named {given}. Give each its own name.")
        self.claimed[path] = given
        return path


def check_rows(pool: Table, path: str | None, copy_to: str | None) -> None:
    """Refuse, before any search, an output that this pool's rows cannot fill."""
    suffix = Path(path or "").suffix.lower()
    if suffix == ".txt" and not (pool.id_column() or naming_columns(pool)):
        raise InputError(
            f"{path} would list ids, and {pool.name} has no column that looks like one. Name it "
            "with --id-column, or write a table, such as -o picks.csv."
        )
    if (copy_to or (suffix in media.EXPORTS and suffix != ".txt")) and not pool.has("file"):
        raise InputError(
            f"{copy_to or path} needs images or songs, and {pool.name} has no `file` column that "
            "names them. Write a table, such as -o picks.csv."
        )


def write_rows(table: Table, path: str) -> None:
    (media.export if Path(path).suffix.lower() in media.EXPORTS else tables.write)(table, path)
    wrote(path)


def is_id_list(path: str, pool: Table) -> bool:
    """Images and songs are listed by their paths instead."""
    return path.lower().endswith(".txt") and not medium_of(pool)


def write_ids(pool: Table, rows: list[int], id_column: str | None, path: str) -> None:
    """An id a line or, where the rows have none, a name."""
    ids = pool.take(rows).labels(id_column).to_list() if id_column else labels(pool, rows)
    for row, one in zip(rows, ids, strict=True):
        if len((one or "").splitlines()) != 1:
            raise InputError(
                f"Cannot write {path}: the id of {labels(pool, [row])[0]!r} is blank or holds a "
                "line break. Write a table, such as -o picks.csv."
            )
    with whole_file(path) as draft:
        draft.write_text("".join(f"{one}\n" for one in ids), encoding="utf-8")
    wrote(path)


def write_report(explanation: Explanation, pool: Table | None, path: str) -> None:
    from ddpref.render.report import page

    with whole_file(path) as draft:
        draft.write_text(page(explanation, pool), encoding="utf-8", errors="replace")
    wrote(path)


def wrote(path: object) -> None:
    logging.getLogger("ddpref").info("Wrote %s.", path)


def _is_input(path: Path, source: str) -> bool:
    """Whether the file is the source, under any name, or is or would be a file of that folder."""
    if source == "-":
        with suppress(OSError, ValueError):
            return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
        return False
    given = Path(source).expanduser()
    if not given.is_dir():
        return _among(path, [given])
    if not (is_media(path.name) or path.suffix.lower() == ".parquet"):
        return False
    inside = path.is_relative_to(given.resolve())
    return inside or (path.exists() and _among(path, given.rglob("*")))


def _why_unsafe(source: str) -> str:
    if source == "-":
        return "it is being read as standard input"
    if Path(source).is_dir():
        return f"it would change the input folder {source}"
    return f"that would overwrite the input {source}"


def _among(path: Path, others: Iterable[Path]) -> bool:
    for other in others:
        with suppress(OSError):
            if path.samefile(other):
                return True
    return False


def _check_writable(given: str, *paths: Path) -> None:
    if locked := [path for path in paths if not os.access(path, os.W_OK)]:
        raise InputError(f"Cannot write {given}: {locked[0]} is read-only.")
