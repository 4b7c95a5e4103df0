"""A table, read as chunks of rows by one encoder. Every pass over the pool starts here."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ddpref.columns.block import Survey
from ddpref.columns.compiled import Ints, scattered
from ddpref.columns.distances import Encoded
from ddpref.columns.encoder import Encoder
from ddpref.columns.ids import Ids
from ddpref.columns.rows import Rows
from ddpref.columns.workers import on_cluster, on_threads
from ddpref.progress import track
from ddpref.tables import Table

WHOLE = 2048  # a pool of up to this many rows is its own sample
SAMPLE = 1024
LARGE_SAMPLE = 65_536  # for word statistics, and where unknown cells thin a column out
_RUN = 32


@dataclass(frozen=True, eq=False)
class Chunks:
    """The cells that an encoder needs, in memory, on disk or on a cluster."""

    table: Table
    ids: Ids
    encoder: Encoder
    client: Any
    parts: list[Any]
    loaded: list[Rows] | None  # None where each pass reads the parts anew

    @classmethod
    def of(cls, table: Table, ids: Ids, encoder: Encoder, client: Any = None) -> Chunks:
        parts = table.parts(encoder.needs or table.columns[:1])
        in_memory = client is None and not table.lazy
        loaded = list(on_threads(partial(_read, encoder), parts)) if in_memory else None
        return cls(table, ids, encoder, client, parts, loaded)

    @property
    def size(self) -> int:
        return self.table.height

    def map[T](self, work: Callable[[Rows], T], description: str) -> Iterator[T]:
        """The results of `work` on each chunk, in any order."""
        if self.loaded is not None:
            return on_threads(work, self.loaded)
        job = partial(_on_part, self.encoder, work)
        run = on_threads if self.client is None else partial(on_cluster, self.client)
        return iter(track(run(job, self.parts), description, len(self.parts)))

    def rows(self, positions: Ints) -> Rows:
        """The rows at these positions, each once, in the pool's order."""
        positions = np.unique(positions)
        if self.loaded is not None:
            return Rows.concat([_within(chunk, positions) for chunk in self.loaded])
        narrow = self.table.select(self.encoder.needs or self.table.columns[:1])
        return self.encoder.read(narrow.take(positions), positions)

    def surveyed(self) -> Pool:
        return self.surveyed_with(len, partial(deque, maxlen=0))[0]

    def surveyed_with[T, R](
        self, work: Callable[[Rows], T], gather: Callable[[Iterable[T]], R]
    ) -> tuple[Pool, R]:
        """Fit the scales to every row. `work` runs on the same reading, for `gather`."""
        encoder, samples, surveys = self.encoder, [], list[Survey]()
        large = any(block.needs_large_sample for block in encoder.blocks)
        positions = _sample(self.size, LARGE_SAMPLE if large else SAMPLE)

        def results() -> Iterator[T]:
            job = partial(_surveyed, encoder, positions, work)
            for sample, found, result in self.map(job, "Surveying the pool"):
                samples.append(sample)
                surveys[:] = (
                    map(Survey.merged, surveys[:], found, strict=True) if surveys else found
                )
                yield result

        gathered = gather(results())
        fitting = sample = samples[0] if len(samples) == 1 else Rows.union(samples)
        counts = [n for survey in surveys[: len(encoder.blocks)] for n in survey.unknown.tolist()]
        if large and self.size > WHOLE:
            sample = fitting.take(scattered(len(positions), SAMPLE))
        elif len(positions) < self.size and any(counts):
            fitting = self.rows(_sample(self.size, LARGE_SAMPLE))
        encoder.fit(fitting, surveys)
        unknown = {field.name: n for field, n in zip(encoder.fields, counts, strict=True) if n}
        unknown |= {r.sum.name: r.unknown for r in encoder.rules if r.sum and r.unknown}
        return Pool(**vars(self), sample=sample, unknown=unknown), gathered

    def glanced(self) -> Pool:
        """With rough scales from a few runs of rows, which a file gives sooner than a sample."""
        starts = np.linspace(0, self.size - _RUN, SAMPLE // _RUN).astype(np.int64)
        sample = self.rows((starts[:, None] + np.arange(_RUN)).ravel())
        self.encoder.fit(sample, [one.doubted() for one in self.encoder.survey(sample)])
        return Pool(**vars(self), sample=sample, unknown={})


@dataclass(frozen=True, eq=False)
class Pool(Chunks):
    """Chunks whose encoder is fitted. Nothing here depends on how the table is split."""

    sample: Rows
    unknown: dict[str, int]  # the count of unknown cells, for each column that has any

    def everything(self, but: Ints) -> Rows:
        if self.size <= WHOLE and not len(but):
            return self.sample
        return self.rows(np.delete(np.arange(self.size), but))

    def encode(self, rows: Rows) -> list[Encoded]:
        """The result is shared, and must not be changed."""
        return self._encoded_sample if rows is self.sample else self.encoder.encode(rows)

    @cached_property
    def _encoded_sample(self) -> list[Encoded]:
        return self.encoder.encode(self.sample)


def _read(encoder: Encoder, part: Any) -> Rows:
    return encoder.read(part.load(), np.arange(part.start, part.start + part.height))


def _on_part[T](encoder: Encoder, work: Callable[[Rows], T], part: Any) -> T:
    return work(_read(encoder, part))


def _surveyed[T](
    encoder: Encoder, sample: Ints, work: Callable[[Rows], T], chunk: Rows
) -> tuple[Rows, list[Survey], T]:
    return _within(chunk, sample), encoder.survey(chunk), work(chunk)


def _within(chunk: Rows, positions: Ints) -> Rows:
    """The rows at those of the sorted `positions` that lie in a chunk."""
    if not (size := len(chunk.positions)):
        return chunk
    start = chunk.positions[0]
    first, last = positions.searchsorted([start, start + size])
    return chunk if last - first == size else chunk.take(positions[first:last] - start)


def _sample(size: int, count: int) -> Ints:
    return scattered(size, size if size <= WHOLE else count)
