"""Picked rows as files: a playlist, a list, a contact sheet, or copies. Originals never change."""

import logging
import os
import shutil
from itertools import count
from pathlib import Path
from typing import Any

from ddpref.errors import InputError, listing
from ddpref.files import make_folder, whole_file
from ddpref.language import fold
from ddpref.media import playlists
from ddpref.media.classes import as_classifier
from ddpref.media.medium import IMAGES, absolute, is_media, names_of, paths_of
from ddpref.progress import track
from ddpref.tables import Table

log = logging.getLogger("ddpref")

_SHEETS = (".jpg", ".jpeg", ".png")
EXPORTS = (*playlists.SUFFIXES, ".txt", *_SHEETS)


def has_images(table: Table) -> bool:
    """Whether the rows name images in the table's folder, judged by the first hundred."""
    if table.folder is None or not table.has("file"):
        return False
    files = paths_of(table.take(range(min(table.height, 100))))
    return any(f.suffix.lower() in IMAGES.suffixes and f.is_file() for f in files)


def thumbnail(table: Table, row: int, size: int = 256) -> bytes:
    """A row's image as a JPEG of at most `size` pixels a side, if it lies in the table's folder."""
    from ddpref.media import drawing

    if not 0 <= row < table.height:
        raise InputError(f"There is no row {row} among the {table.height:,} of {table.name}.")
    if not 1 <= size <= 2048:
        raise InputError(f"A thumbnail has 1 to 2,048 pixels a side, not {size}.")
    [file] = _files(table.take([row]))
    # The links in a folder that was walked are the user's own. A table's cells may be anyone's.
    locate = absolute if table.path == table.folder else Path.resolve
    if table.folder is None or not locate(file).is_relative_to(locate(table.folder)):
        raise InputError(f"The file of row {row} is not inside the folder of {table.name}.")
    return drawing.thumbnail(file, size)


def export(table: Table, path: str | os.PathLike[str]) -> None:
    """Write the rows as a playlist (.m3u, .m3u8), a list (.txt) or a contact sheet (.jpg, .png)."""
    target = absolute(path)
    suffix = target.suffix.lower()
    if suffix not in EXPORTS:
        raise InputError(f"Cannot export to {path}. End the name in one of {listing(EXPORTS)}.")
    files = _files(table)
    if suffix in _SHEETS:
        from ddpref.media import drawing

        return drawing.write_sheet(files, target)
    if suffix in playlists.SUFFIXES:
        text = playlists.playlist_text(table, target.resolve().parent)
    else:
        text = "".join(f"{playlists.entry_for(file)}\n" for file in files)
    with whole_file(target) as draft:
        draft.write_text(text, encoding="utf-8", errors="surrogateescape")
    return None


def copy_files(table: Table, folder: str | os.PathLike[str]) -> list[Path]:
    """Copy the rows' files into a new or empty folder. Names that clash get a number."""
    files, target = _files(table), absolute(folder)
    if target.exists() and not is_empty_folder(target):
        raise InputError(f"{folder} exists and is not an empty folder. Name a new one.")
    make_folder(target)
    copies = _places([file.name for file in files], target)
    for file, copy in track(zip(files, copies, strict=True), "Copying", len(files)):
        with whole_file(copy) as draft:
            shutil.copyfile(file, draft)
            os.utime(draft, ns=(file.stat().st_atime_ns, file.stat().st_mtime_ns))
    log.info(f"Copied {len(copies):,} files to {folder}.")
    return copies


def is_empty_folder(path: Path) -> bool:
    """Hidden files, such as .DS_Store, do not count."""
    return path.is_dir() and all(one.name.startswith(".") for one in path.iterdir())


def write_overlays(table: Table, classes: Any, folder: str | os.PathLike[str]) -> list[Path]:
    """Draw each row's image beside its pixel classes, as a PNG file in `folder`."""
    from ddpref.media import drawing

    files, target = list(dict.fromkeys(_files(table))), absolute(folder)
    if table.folder and target.resolve().is_relative_to(table.folder.resolve()):
        raise InputError(
            f"Overlays in {folder} would join the images of {table.name}. Name a folder outside."
        )
    classifier = as_classifier(classes, table.folder)
    make_folder(target)
    places = _places([f"{file.stem}.png" for file in files], target)
    drawing.write_overlays(dict(zip(files, places, strict=True)), classifier)
    log.info(f"Drew {len(places):,} overlays in {folder}.")
    return places


def _files(table: Table) -> list[Path]:
    files = paths_of(table)
    for name, file in zip(names_of(table), files, strict=True):
        if not is_media(name):
            raise InputError(f"The file {name!r} in {table.name} is not an image or a song.")
        if not file.is_file():
            raise InputError(
                f"There is no file {file}. Name the folder that holds the files of {table.name} "
                "with --folder."
            )
    return files


def _places(names: list[str], folder: Path) -> list[Path]:
    """A path for each name that differs from the others even where a disk ignores case."""
    places: dict[str, Path] = {}
    for name in names:
        place, numbers = folder / name, count(2)
        while fold(place.name) in places:
            place = (folder / name).with_stem(f"{Path(name).stem}-{next(numbers)}")
        places[fold(place.name)] = place
    return list(places.values())
