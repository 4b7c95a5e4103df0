"""A table, read as chunks of rows for one preference. Every pass over all rows goes through here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np

from ddpref.columns.block import Block, Encoded, Survey
from ddpref.columns.compiled import Ints, draws
from ddpref.columns.ids import Ids
from ddpref.columns.kinds import blocks_of
from ddpref.columns.rows import Rows
from ddpref.columns.rules import RuleReader
from ddpref.columns.workers import on_cluster, on_threads
from ddpref.language import Preference
from ddpref.progress import track
from ddpref.tables import Table

T = TypeVar("T")

WHOLE = 2048  # a pool of up to this many rows is its own sample
SAMPLE = 1024
LARGE_SAMPLE = 65_536  # for word statistics, and where unknown cells thin a column out


@dataclass(slots=True)
class Encoder:
    """Everything that a worker needs to read and encode rows."""

    blocks: list[Block]  # the features', then one for each least distance
    rules: list[RuleReader]

    def read(self, table: Table, positions: Ints) -> Rows:
        return Rows(
            positions,
            tuple(block.read(table) for block in self.blocks),
            tuple(rule.read(table, positions) for rule in self.rules),
        )

    def read_part(self, part: Any) -> Rows:
        return self.read(part.load(), np.arange(part.start, part.start + part.height))

    def encode(self, rows: Rows) -> list[Encoded]:
        return [block.encode(cells) for block, cells in zip(self.blocks, rows.blocks, strict=True)]


class Pool:
    """Surveys a table on creation. Nothing here depends on how the table is split into parts."""

    def __init__(
        self,
        preference: Preference,
        table: Table,
        ids: Ids | None = None,
        extra: Sequence[RuleReader] = (),
        client: Any = None,
    ) -> None:
        self.preference, self.table, self.client = preference, table, client
        self.size = table.height
        self.ids = ids or Ids(table, preference.id_column)
        blocks, self.names = blocks_of(preference, table, self.ids)
        rules = [RuleReader(rule, preference, table, self.ids) for rule in preference.rules]
        blocks += [rule.block for rule in rules if rule.block]
        self.encoder = Encoder(blocks, [*rules, *extra])
        needs = [name for reader in (*blocks, *rules) for name in reader.needs]
        self._parts = table.parts(list(dict.fromkeys(needs)) or table.columns[:1])
        self._chunks: list[Rows] | None = None
        if client is None and not table.lazy:
            self._chunks = list(on_threads(self.encoder.read_part, self._parts))
        self._fit(any(block.needs_large_sample for block in blocks))

    def map(self, work: Callable[[Rows], T], description: str) -> Iterator[T]:
        """The results of `work` on each chunk, in any order."""
        if self._chunks is not None:
            return on_threads(work, self._chunks)
        job = partial(_on_part, self.encoder, work)
        run = on_threads if self.client is None else partial(on_cluster, self.client)
        return iter(track(run(job, self._parts), description, len(self._parts)))

    def rows(self, positions: Ints) -> Rows:
        """The rows at these positions, each once, in the pool's order."""
        positions = np.unique(positions)
        if self._chunks is None:
            return self.encoder.read(self.table.take(positions), positions)
        return Rows.concat([_within(chunk, positions) for chunk in self._chunks])

    def everything(self, but: Ints) -> Rows:
        if self.size <= WHOLE and not len(but):
            return self.sample
        return self.rows(np.delete(np.arange(self.size), but))

    def _fit(self, large: bool) -> None:
        encoder = self.encoder
        positions = _sample(self.size, LARGE_SAMPLE if large else SAMPLE)
        samples, surveys = [], list[Survey]()
        for sample, found in self.map(partial(_survey, encoder, positions), "Surveying the pool"):
            samples.append(sample)
            surveys = list(map(Survey.merged, surveys, found)) if surveys else found
        self.sample = fitting = samples[0] if len(samples) == 1 else Rows.union(samples)
        of_blocks, of_rules = surveys[: len(encoder.blocks)], surveys[len(encoder.blocks) :]
        unknown = [count for survey in of_blocks for count in survey.unknown.tolist()]
        if large and self.size > WHOLE:
            self.sample = self.rows(_sample(self.size, SAMPLE))
        elif len(positions) < self.size and any(unknown):
            fitting = self.rows(_sample(self.size, LARGE_SAMPLE))
        for block, cells, survey in zip(encoder.blocks, fitting.blocks, of_blocks, strict=True):
            block.fit(cells, survey)
        for rule, cells, survey in zip(encoder.rules, self.sample.rules, of_rules, strict=True):
            rule.fit(cells, survey)
        self.unknown = {n: count for n, count in zip(self.names, unknown, strict=False) if count}
        self.unknown |= {r.sum.name: r.unknown for r in encoder.rules if r.sum and r.unknown}


def _on_part(encoder: Encoder, work: Callable[[Rows], T], part: Any) -> T:
    return work(encoder.read_part(part))


def _survey(encoder: Encoder, sample: Ints, chunk: Rows) -> tuple[Rows, list[Survey]]:
    size = len(chunk.positions)
    blocks = [
        block.survey(cells) for block, cells in zip(encoder.blocks, chunk.blocks, strict=True)
    ]
    rules = [
        rule.survey(cells, size) for rule, cells in zip(encoder.rules, chunk.rules, strict=True)
    ]
    return _within(chunk, sample), blocks + rules


def _within(chunk: Rows, positions: Ints) -> Rows:
    """The rows at those of the sorted `positions` that lie in a chunk."""
    if not (size := len(chunk.positions)):
        return chunk
    start = chunk.positions[0]
    first, last = positions.searchsorted([start, start + size])
    return chunk if last - first == size else chunk.take(positions[first:last] - start)


@lru_cache(maxsize=16)
def _sample(size: int, count: int) -> Ints:
    """A row from each of `count` even stretches of the pool, so that its order cannot mislead."""
    if size <= max(count, WHOLE):
        return np.arange(size)
    edges = np.arange(count + 1) * size // count
    return edges[:-1] + (draws(edges[:-1], 0) * np.diff(edges)).astype(np.int64)
