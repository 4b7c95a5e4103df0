"""Which row of a pool a file from elsewhere is a copy of, judged by what was measured."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ddpref.media.medium import IMAGES, Medium, names_of, paths_of
from ddpref.media.paths import FileIndex
from ddpref.tables import Table
from ddpref.tables.matching import match

_SAME_PICTURE = 0.01  # the cosine distance that saving again or resizing stays under


def rows_in_pool(examples: Table, pool: Table, medium: Medium) -> list[int | None]:
    """For each example, the pool's row for the same file, a copy of it, or the same work."""
    index, names = FileIndex(pool), [Path(name).name for name in names_of(pool)]
    copies = defaultdict(list)
    for row, mark in enumerate(_marks(pool, medium)):
        copies[mark].append(row)
    found = []
    for path, mark in zip(paths_of(examples), _marks(examples, medium), strict=True):
        same = index.row_of(path)
        if same is None and mark in copies:
            same = max(copies[mark], key=lambda row: names[row] == path.name)
        found.append(same)
    if others := [at for at, row in enumerate(found) if row is None]:
        same_work = _same_pictures if medium is IMAGES else _same_songs
        for at, same in zip(others, same_work(examples.take(others), pool), strict=True):
            found[at] = same
    return found


def _marks(table: Table, medium: Medium) -> list[bytes]:
    """What copies of a file share, whatever their names."""
    numbers = np.column_stack([table.numbers("bytes"), table.vectors(medium.vector)])
    return [row.tobytes() for row in numbers.astype(np.float32)]


def _same_pictures(examples: Table, pool: Table) -> Iterator[int | None]:
    """The same appearance and brightness, and not taken at another time."""
    vectors = pool.vectors("appearance")
    lengths = np.linalg.norm(vectors, axis=1)
    for at, vector in enumerate(examples.vectors("appearance")):
        distance = 1 - vectors @ vector / np.maximum(lengths * np.linalg.norm(vector), 1e-9)
        lighting = np.abs(pool.numbers("brightness") - examples.numbers("brightness")[at])
        seconds = np.abs(pool.numbers("taken", "date") - examples.numbers("taken", "date")[at])
        close = np.flatnonzero((distance < _SAME_PICTURE) & (lighting < 0.01) & ~(seconds > 0))
        yield int(close[np.argmin((distance + lighting)[close])]) if len(close) else None


def _same_songs(examples: Table, pool: Table) -> Iterator[int | None]:
    """The same item by its tags, and the same recording by its length."""
    tagged = match(examples.select(["title", "artist"]), pool, None).best()
    for rows, seconds, artist in zip(
        tagged, examples.numbers("duration"), examples.labels("artist"), strict=True
    ):
        gaps = np.abs(pool.numbers("duration")[rows] - seconds)
        yield int(rows[gaps.argmin()]) if artist and (gaps < 2).any() else None
