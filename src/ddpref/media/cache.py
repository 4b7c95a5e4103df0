"""Measuring many files on all cores, and remembering what was measured."""

import logging
import os
import sqlite3
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from ddpref.errors import InputError
from ddpref.progress import track
from ddpref.words import counted

log = logging.getLogger("ddpref")

Row = dict[str, Any]


class Cache:
    """Rows of features by file. Any trouble with the database costs time and nothing else."""

    def __init__(self, recipe: str) -> None:
        self.recipe = recipe
        home = os.environ.get("DDPREF_CACHE") or platformdirs.user_cache_dir("ddpref")
        self.path = Path(home, "media.sqlite")
        self.db: sqlite3.Connection | None = None
        with self._forgiving():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.db = sqlite3.connect(self.path, timeout=30, isolation_level=None)
            self.db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS rows"
                " (file, recipe, stamp, row, PRIMARY KEY (file, recipe))"
            )

    def get(self, file: Path, stamp: str) -> Row | None:
        query = "SELECT row FROM rows WHERE file = ? AND recipe = ? AND stamp = ?"
        with self._forgiving():
            key = ascii(str(file)), self.recipe, stamp
            if self.db and (found := self.db.execute(query, key).fetchone()):
                return msgspec.msgpack.decode(found[0], type=Row)
        return None

    def put(self, file: Path, stamp: str, row: Row) -> None:
        with self._forgiving():
            if self.db:
                values = ascii(str(file)), self.recipe, stamp, msgspec.msgpack.encode(row)
                self.db.execute("REPLACE INTO rows VALUES (?, ?, ?, ?)", values)

    def close(self) -> None:
        if self.db:
            self.db.close()
        self.db = None

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            log.warning(
                f"Cannot use the cache {self.path} ({error}), so files are read afresh. "
                "Delete it, or set DDPREF_CACHE to a folder that you can write to."
            )
            self.close()


def measure_all(
    files: Sequence[Path], measure: Callable[[Path], Row], recipe: str, noun: str
) -> tuple[dict[Path, Row], dict[Path, str]]:
    """The row of each readable file, and why each other is not. `recipe` changes with `measure`."""
    rows: dict[Path, Row | InputError] = {}
    with closing(Cache(recipe)) as cache:
        stale: dict[Path, str] = {}
        for file in files:
            stamp = _stamp(file)
            if (row := cache.get(file, stamp)) is None:
                stale[file] = stamp
            else:
                rows[file] = row
        for file, result in on_all_cores(measure, list(stale), f"Reading {noun}s"):
            rows[file] = result
            if not isinstance(result, InputError):
                cache.put(file, stale[file], result)
    good = {file: found for file in files if isinstance(found := rows[file], dict)}
    skipped = {file: str(rows[file]) for file in files if file not in good}
    for reason in skipped.values():
        log.warning(f"{reason} Skipped.")
    if skipped:
        log.warning(f"Skipped {len(skipped):,} of {len(rows):,} {noun}s.")
    cached = len(rows) - len(stale)
    log.info(f"Read {counted(len(good), noun)}, {cached:,} from the cache.")
    return good, skipped


def on_all_cores(
    work: Callable[[Path], Any], files: Sequence[Path], description: str
) -> Iterator[tuple[Path, Any]]:
    """Each file with the result of `work` on it, or with the InputError that it raised."""

    def attempt(file: Path) -> tuple[Path, Any]:
        try:
            return file, work(file)
        except InputError as error:
            return file, InputError(str(error))  # a traceback would keep the pixels alive

    if not files:
        return
    cores = os.process_cpu_count()
    threads = ThreadPoolExecutor(cores)  # the decoders and NumPy release the interpreter's lock
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.filterwarnings("ignore", module="PIL")  # odd EXIF data, and sizes that we check
        try:
            yield from track(threads.map(attempt, files), description, len(files))
        finally:
            threads.shutdown(cancel_futures=True)


def _stamp(file: Path) -> str:
    try:
        status = file.stat()
    except OSError:
        return ""  # matches nothing, and reading the file will name the cause
    # Tag editors often restore the time of modification, but cannot restore that of change.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
