"""M3U playlists, in and out, and long logs as sets."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ddpref.errors import InputError
from ddpref.formats.text import read_bytes
from ddpref.media.medium import is_media, medium_of, paths_of
from ddpref.media.paths import FileIndex, find_exactly, find_on_disk
from ddpref.tables import Table, as_utf8

log = logging.getLogger("ddpref")

SUFFIXES = (".m3u", ".m3u8")
_DIRECTIVE = re.compile(r"#(?:EXT[A-Z0-9-]*|PLAYLIST):")  # its text may end like a file's name


def resolve(
    path: Path, folders: Sequence[Path], pool: Table | None, encoding: str | None
) -> list[int | Path]:
    """For each entry that matches anything, the pool's row or else the file. Others are logged."""
    index = FileIndex(pool) if pool is not None and pool.has("file") else None
    has_features = pool is not None and medium_of(pool) is not None

    def find(entry: str) -> int | Path | None:
        file = find_exactly(entry, folders)
        row = index.row_of(file) if index and file else None
        if entry.startswith("#") and not file:  # a song that is commented out must stay out
            return index.row_like(entry, whole=True) if index else None
        # A file outside the pool is known by its content if that can be compared, else by name.
        if index and row is None and not (file and has_features):
            row = index.row_like(entry)
        return (file or find_on_disk(entry, folders)) if row is None else row

    def find_either(entry: str) -> int | Path | None:
        """VLC writes "My%20Song.mp3" for "My Song.mp3", but a real name may hold "%20" too."""
        found = find(entry)
        return find(unquote(entry)) if found is None and "%" in entry else found

    entries = _entries(path, encoding)
    found = {line: find_either(entry) for line, entry in entries.items()}
    items = {line: item for line, item in found.items() if item is not None}
    if lost := [f"line {line}: {entry}" for line, entry in entries.items() if line not in items]:
        told = f"No song matches {len(lost):,} of the {len(entries):,} entries of {path.name}"
        if not items:
            raise InputError(
                f"{told}, such as {lost[0]}. Name the songs' folder as the pool, or with --folder."
            )
        log.warning(f"{told}. They are left out:")
        for entry in lost:
            log.warning(entry)
    return list(items.values())


def _entries(path: Path, encoding: str | None) -> dict[int, str]:
    """The playlist's entries, by line number. A file's name may begin with #, as comments do."""
    data = read_bytes(path, path.name)
    lines = (line.decode().strip() for line in as_utf8(data, encoding, path.name).splitlines())
    entries = {
        number: line.strip('"')
        for number, line in enumerate(lines, 1)
        if line and (line[0] != "#" or (is_media(line) and not _DIRECTIVE.match(line)))
    }
    if not entries:
        raise InputError(f"{path} has no entries. A playlist names one file a line.")
    return entries


def playlist_text(table: Table, beside: Path | None = None) -> str:
    """The rows as an extended M3U, with paths that are absolute or relative to a folder."""
    lines = ["#EXTM3U"]
    words = [table.labels(name).to_list() for name in ("artist", "title") if table.has(name)]
    seconds = np.full(table.height, np.nan)
    if table.has("duration"):
        seconds = table.numbers("duration", table.kind("duration"))
    for row, file in enumerate(paths_of(table)):
        title = " - ".join(column[row] for column in words if column[row]) or file.stem
        length = round(seconds[row]) if seconds[row] >= 0 else -1
        lines += [f"#EXTINF:{length},{' '.join(title.split())}", entry_for(file, beside)]
    return "\n".join(lines) + "\n"


def entry_for(file: Path, beside: Path | None = None) -> str:
    """A file as one line of a list."""
    if len(str(file).splitlines()) > 1:
        return file.as_uri()
    # Only downward paths are relative: players differ over `..`, above all behind a link.
    if beside is None or not file.is_relative_to(beside):
        return str(file)
    entry = str(file.relative_to(beside))
    return f".{os.sep}{entry}" if entry[0] in '#-" ' or ":" in entry else entry


def cut(table: Table, size: int = 10) -> list[Table]:
    """A log of plays as example sets of consecutive rows. The remainder is left out."""
    if not 1 <= size <= table.height:
        raise InputError(
            f"Cannot cut the {table.height:,} rows of {table.name} into sets of {size}. "
            f"Give a size from 1 to {table.height:,}."
        )
    count, rest = divmod(table.height, size)
    log.info(f"Cut {table.name} into {count:,} sets of {size}, with {rest} left over.")
    return [table.take(range(start, start + size)) for start in range(0, count * size, size)]
