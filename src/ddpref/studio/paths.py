"""Where the studio keeps a pool's examples, and the files that go with them."""

import hashlib
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
import platformdirs

from ddpref.studio.examples import Examples, marking_columns
from ddpref.studio.ledger import Ledger, UnrelatedFileError, contents, write_private
from ddpref.tables import Table


class _Owner(msgspec.Struct):
    pool: str


def default_examples(pool: Table) -> Path:
    """songs.examples.csv for songs.csv or songs/, with a number if that name is taken."""
    source = (pool.path or Path("pool")).absolute()
    path = _first_free(pool, source, source.name if source.is_dir() else source.stem)
    if source.is_dir() and source.suffix and not path.exists():
        _migrate(pool, _first_free(pool, source, source.stem), path)
    return path


def ratings(examples: Path) -> Path:
    return examples.with_suffix(".ratings.csv")


def settings(examples: Path) -> Path:
    return _writable(examples.with_suffix(".studio.json"))


def lock(examples: Path) -> Path:
    real = examples.resolve()
    return _writable(real.with_name(f".{real.name}.lock"))


def _writable(path: Path) -> Path:
    """A pool in a read-only folder can still be steered: those files go to the user's own."""
    if os.access(path.parent, os.W_OK):
        return path
    folder = hashlib.sha256(os.fsencode(path.parent.resolve())).hexdigest()[:16]
    return platformdirs.user_state_path("ddpref", ensure_exists=True) / f"{folder}-{path.name}"


def _first_free(pool: Table, source: Path, stem: str) -> Path:
    names = (f"{stem}.examples{f'-{number}' * (number > 1)}.csv" for number in count(1))
    return next(path for path in map(source.with_name, names) if _is_free(path, pool))


def _is_free(path: Path, pool: Table) -> bool:
    """Whether the file is this pool's, or nobody's."""
    with suppress(msgspec.DecodeError):
        owner = msgspec.json.decode(contents(settings(path)), type=_Owner).pool
        if owner != pool.name and (path.parent / owner).exists():
            return False
    try:
        stored = Ledger(path, marking_columns(pool)).read()
    except UnrelatedFileError:
        return False
    return stored.width == 2 or any(map(pool.has, stored.columns))


def _migrate(pool: Table, shared: Path, path: Path) -> None:
    """Version 0.1 kept the sets of 2024.07.14/ and 2024.07.15/ in one file. Copy this folder's."""
    old, new = Examples(pool, shared), Examples(pool, path)
    for one in old.all():
        if one.chosen:
            new.put(old.stored(one.label))
    if path.exists() and (rated := contents(ratings(shared))):
        write_private(ratings(path), rated)
