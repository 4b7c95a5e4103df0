"""A folder, or a list of files, as a table of features."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from ddpref import tables
from ddpref.errors import InputError
from ddpref.media.classes import PixelClassifier
from ddpref.media.medium import IMAGES, SONGS, Medium

log = logging.getLogger("ddpref")

_TYPES = {str: pl.String, int: pl.Int64, float: pl.Float64}
_VERSION = 3  # of the features: raise it with any change to them, or the cache serves old ones


def walk(folder: Path) -> list[Path]:
    """The files at any depth, hidden ones aside, in an order that is the same everywhere."""
    files: list[str] = []
    seen, waiting, linked = set(), [str(folder)], list[str]()
    while waiting or linked:
        here = (waiting or linked).pop()  # links last, so that a folder keeps its own name
        if (real := os.path.realpath(here)) in seen:
            continue
        seen.add(real)
        try:
            for entry in sorted(os.scandir(here), key=lambda entry: entry.name):
                if entry.name.startswith(".") or entry.name in ("@eaDir", "__MACOSX"):
                    continue
                if entry.is_dir():
                    (linked if entry.is_symlink() else waiting).append(entry.path)
                elif entry.is_file() or not Path(entry).exists():  # never a pipe or a device
                    files.append(entry.path)
        except OSError as error:
            log.warning(f"Cannot look into {here}: {error.strerror}. Skipped.")
    return list(map(Path, sorted(files, key=lambda file: file.split(os.sep))))  # noqa: PTH206


def survey(folder: Path, wanted: Medium | None) -> tuple[Medium, list[Path]] | None:
    """What a folder holds, and those files. None if it is a table in Parquet files."""
    files = walk(folder)
    suffixes = [file.suffix.lower() for file in files]
    counts = Counter(suffixes)
    images, songs = (sum(counts[suffix] for suffix in m.suffixes) for m in (IMAGES, SONGS))
    if counts[".parquet"] >= max(images, songs, 1):
        return None
    # Albums come with covers and booklets, so songs need not be the majority.
    medium = wanted or (SONGS if 3 * songs >= max(images, 1) else IMAGES)
    others = Counter({s: n for s, n in counts.items() if s not in medium.suffixes})
    told = ", ".join(f"{n:,} {suffix or 'without suffix'}" for suffix, n in others.most_common(5))
    if others.total() == len(files):
        known = " ".join(wanted.suffixes if wanted else IMAGES.suffixes + SONGS.suffixes)
        raise InputError(
            f"{folder} holds no {f'{wanted.noun}s' if wanted else 'images, songs or Parquet files'}"
            f"{f', only {told}' if told else ''}. The media that ddpref reads are {known}."
        )
    if others:
        log.info(f"Reading the {medium.noun}s in {folder.name}, and not its other files: {told}.")
    return medium, [f for f, s in zip(files, suffixes, strict=True) if s in medium.suffixes]


def table_of(
    files: Sequence[Path], medium: Medium, folder: Path, classifier: PixelClassifier | None
) -> tables.Table | None:
    """A row for each readable file, if any is. All lie under `folder`, and they may repeat."""
    measured, unread = _measured(list(dict.fromkeys(files)), medium, classifier)
    kept = [file for file in files if file in measured]
    if not kept:
        return None

    def inside(file: Path) -> str:
        return "/".join(file.parts[len(folder.parts) :])

    rows = [measured[file] for file in kept]
    columns = [pl.Series("file", list(map(inside, kept)))]
    for name in rows[0]:
        cells = [row[name] for row in rows]
        dtype = _TYPES.get(medium.columns.get(name, float))
        columns.append(pl.Series(name, cells if dtype else np.array(cells), dtype))
    # A report may be passed on, so its reasons do not tell where the folder is.
    skipped = tuple(
        (_printable(inside(file)), _printable(reason.replace(str(file), inside(file))))
        for file, reason in unread.items()
    )
    table = tables.read(pl.DataFrame(columns))
    return replace(table, name=folder.name, folder=folder, skipped=skipped)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _measured(
    files: list[Path], medium: Medium, classifier: PixelClassifier | None
) -> tuple[dict[Path, dict[str, Any]], dict[Path, str]]:
    features: Callable[[Path], dict[str, Any]]
    if medium is IMAGES:
        from ddpref.media import images

        features = partial(images.measure, shares=classifier.shares if classifier else None)
    else:
        from ddpref.media import songs

        features = songs.measure
    from ddpref.media.cache import measure_all  # after those, which name a missing extra

    def measure(file: Path) -> dict[str, Any]:
        if _printable(str(file)) != str(file):
            raise InputError(
                f"The name {os.fsencode(file.name)!r} is not Unicode. Rename the file."
            )
        return features(file)

    recipe = f"{_VERSION} {hashlib.sha256(msgspec.json.encode(classifier)).hexdigest()[:16]}"
    return measure_all(files, measure, recipe, medium.noun)
