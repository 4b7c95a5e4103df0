"""Which row of a pool a path, or a copy of a file, stands for."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ddpref.language import fold
from ddpref.media.medium import IMAGES, Medium, absolute, is_media, names_of, paths_of
from ddpref.tables import Table

_SAME_PICTURE = 0.01  # the cosine distance that saving again or resizing stays under


def _path(entry: str) -> str:
    """A path as any system or player writes it, with forward slashes."""
    if url := re.match(r"(?i)file:(?://(?:localhost)?)?(?:/(?=[a-z]:))?(.*)", entry):
        entry = unquote(url[1])
    return entry.replace("\\", "/")


def _parts(entry: str) -> list[str]:
    return [part for part in _path(entry).split("/") if part not in ("", ".", "..")]


def _is_address(entry: str) -> bool:
    return bool(re.match(r"(?i)(?!file:)[a-z][\w+.-]+://", entry))


def _existing(paths: Sequence[str], folders: Sequence[Path]) -> Path | None:
    for path in paths:
        for spelling in (path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))):
            for folder in folders:
                # Unlike the method of Path, this is false for any name that the system refuses.
                if os.path.isfile(file := absolute(folder / spelling)) and is_media(spelling):  # noqa: PTH113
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


class Library:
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
            shared = sum(takewhile(bool, map(eq, reversed(parts), reversed(own))))
            if shared >= (len(parts) if whole else min(2, depth, len(parts))):
                found[shared].append(row)
        best = found[max(found)] if found else []
        return best[0] if len(best) == 1 else None


def rows_in_pool(examples: Table, pool: Table, medium: Medium) -> list[int | None]:
    """For each example, the pool's row for the same file, a copy of it, or the same work."""
    library, names = Library(pool), [Path(name).name for name in names_of(pool)]
    copies = defaultdict(list)
    for row, mark in enumerate(_marks(pool, medium)):
        copies[mark].append(row)
    same_work = _same_picture if medium is IMAGES else _same_song
    found = []
    for at, (path, mark) in enumerate(
        zip(paths_of(examples), _marks(examples, medium), strict=True)
    ):
        same = library.row_of(path)
        if same is None and mark in copies:
            same = max(copies[mark], key=lambda row: names[row] == path.name)
        found.append(same_work(examples, at, pool) if same is None else same)
    return found


def _marks(table: Table, medium: Medium) -> list[bytes]:
    """What copies of a file share, whatever their names."""
    numbers = np.column_stack([table.numbers("bytes"), table.vectors(medium.vector)])
    return [row.tobytes() for row in numbers.astype(np.float32)]


def _same_picture(examples: Table, at: int, pool: Table) -> int | None:
    vectors, vector = pool.vectors("appearance"), examples.vectors("appearance")[at]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) * np.linalg.norm(vector)
    distance = 1 - vectors @ vector / np.maximum(lengths, 1e-9)
    lighting = np.abs(pool.numbers("brightness") - examples.numbers("brightness")[at])
    other_moment = np.abs(pool.numbers("taken", "date") - examples.numbers("taken", "date")[at]) > 0
    close = np.flatnonzero((distance < _SAME_PICTURE) & (lighting < 0.01) & ~other_moment)
    return int(close[np.argmin((distance + lighting)[close])]) if len(close) else None


def _same_song(examples: Table, at: int, pool: Table) -> int | None:
    same = np.abs(pool.numbers("duration") - examples.numbers("duration")[at]) < 2
    for name in ("title", "artist"):
        same &= pool.keys(name) == examples.keys(name)[at]
    return int(same.argmax()) if same.any() else None
