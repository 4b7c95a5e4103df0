"""The two media, and how a table's rows name their files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ddpref.errors import InputError
from ddpref.language import Kind
from ddpref.tables import Table


class Medium(NamedTuple):
    noun: str
    suffixes: tuple[str, ...]
    columns: Mapping[str, type]
    vector: str
    details: tuple[str, ...]  # they say nothing of taste, so learning takes them only by name
    kinds: Mapping[str, Kind]  # where the cells alone do not show it


IMAGES = Medium(
    "image",
    (".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".hif", ".avif"),
    {
        "file": str,
        **dict.fromkeys(["brightness", "contrast", "sharpness"], float),
        **dict.fromkeys(["colourfulness", "hue", "texture"], float),
        "taken": str,
        **dict.fromkeys(["width", "height", "bytes"], int),
        "appearance": list,
    },
    "appearance",
    ("taken", "width", "height", "bytes"),
    {},
)
SONGS = Medium(
    "song",
    (".mp3", ".flac", ".ogg", ".oga", ".opus", ".m4a", ".wav"),
    {
        **dict.fromkeys(["file", "title", "artist", "album", "composer", "genre"], str),
        "year": int,
        **dict.fromkeys(["duration", "tempo", "loudness"], float),
        "bytes": int,
        "bark": list,
    },
    "bark",
    ("title", "album", "bytes"),
    {"duration": "duration"},
)
MEDIA = (IMAGES, SONGS)


def medium_of(table: Table) -> Medium | None:
    """The medium whose features a table holds, whether they came from a folder or from a file."""
    if not table.has("file"):
        return None
    return next((m for m in MEDIA if all(map(table.has, m.columns))), None)


def is_media(name: str) -> bool:
    return name.lower().endswith(IMAGES.suffixes + SONGS.suffixes)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, and with links left as they are, since they are how the user knows a file."""
    return Path(os.path.normpath(Path(path).expanduser().absolute()))


def names_of(table: Table, column: str = "file") -> list[str]:
    """A column of paths, exactly as it is spelled."""
    if not table.has(column):
        raise InputError(f"{table.name} has no `file` column, so its rows are not images or songs.")
    return [str(name or "") for name in table.select([column]).cells().to_series()]


def paths_of(table: Table) -> list[Path]:
    folder = table.folder or Path()
    return [absolute(folder / name) for name in names_of(table)]
