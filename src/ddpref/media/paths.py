"""Which file on disk, or which row of a pool, a written path stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import unquote

from ddpref.language import fold
from ddpref.media.medium import absolute, is_media, names_of, paths_of
from ddpref.tables import Table


def _path(entry: str) -> str:
    """A path as any system or player writes it, with forward slashes."""
    if url := re.match(r"(?i)file:(?://(?:localhost)?)?(?:/(?=[a-z]:))?(.*)", entry):
        entry = unquote(url[1])
    return entry.replace("\\", "/")


def _parts(entry: str) -> list[str]:
    return [part for part in _path(entry).split("/") if part not in ("", ".", "..")]


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many of their first letters, or parts, are equal."""
    return sum(takewhile(bool, map(eq, one, other, strict=False)))


def _is_address(entry: str) -> bool:
    return bool(re.match(r"(?i)(?!file:)[a-z][\w+.-]+://", entry))


def _existing(paths: Sequence[str], folders: Sequence[Path]) -> Path | None:
    for path in paths:
        for spelling in (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))):
            for folder in folders:
                if (file := absolute(folder / spelling)).is_file() and is_media(spelling):
                    return file
    return None


def find_exactly(entry: str, folders: Sequence[Path]) -> Path | None:
    """The file that `entry` names, if it is absolute or relative to one of the folders."""
    return None if _is_address(entry) else _existing([entry, _path(entry)], folders)


def find_on_disk(entry: str, folders: Sequence[Path]) -> Path | None:
    """As `find_exactly`, or else the file under the folders with which the entry ends."""
    parts = [] if _is_address(entry) else _parts(entry)
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return find_exactly(entry, folders) or _existing(tails, folders)


class FileIndex:
    """The rows of a table, by their files."""

    def __init__(self, table: Table) -> None:
        self.rows: dict[str, int] = {}
        self.by_name: dict[str, list[tuple[int, list[str], int]]] = defaultdict(list)
        for row, (name, path) in enumerate(zip(names_of(table), paths_of(table), strict=True)):
            if (parts := _parts(fold(str(path)))) and str(path) not in self.rows:
                self.rows[str(path)] = row
                self.by_name[parts[-1]].append((row, parts, len(_parts(name))))

    def row_of(self, file: Path) -> int | None:
        return self.rows.get(str(file))

    def row_like(self, entry: str, *, whole: bool = False) -> int | None:
        """The one row whose path ends most like an entry that was written somewhere else.

        Many albums have a "01 Intro.mp3", so a name alone counts only if no folder contradicts it.
        With `whole`, the path must end with all of the entry.
        """
        parts = [] if _is_address(entry) else [fold(part) for part in _parts(entry)]
        found = defaultdict(list)
        for row, own, depth in self.by_name.get(parts[-1], ()) if parts else ():
            shared = shared_start(parts[::-1], own[::-1])
            if shared >= (len(parts) if whole else min(2, depth, len(parts))):
                found[shared].append(row)
        best = found[max(found)] if found else []
        return best[0] if len(best) == 1 else None
