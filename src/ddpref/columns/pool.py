"""A table, read as chunks of rows for one preference. Every pass over the pool starts here."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ddpref.columns.block import Block, Encoded, Survey
from ddpref.columns.compiled import Ints, scattered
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
_RUN = 32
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

    def survey(self, rows: Rows) -> list[Survey]:
        """The blocks' surveys, then the rules'."""
        blocks = zip(self.blocks, rows.blocks, strict=True)
        rules = zip(self.rules, rows.rules, strict=True)
        return [
            *(block.survey(cells) for block, cells in blocks),
            *(rule.survey(cells, len(rows.positions)) for rule, cells in rules),
        ]

    def fit(self, sample: Rows, surveys: list[Survey]) -> None:
        readers: list[Block | RuleReader] = [*self.blocks, *self.rules]
        for reader, cells, survey in zip(
            readers, sample.blocks + sample.rules, surveys, strict=True
        ):
            reader.fit(cells, survey)

    def spaced(self, rows: Rows, rule: int) -> Encoded:
        """The rows as a least distance sees them."""
        block = self.rules[rule].block
        assert block is not None
        return block.encode(rows.blocks[self.blocks.index(block)])

    def encode(self, rows: Rows) -> list[Encoded]:
        return [block.encode(cells) for block, cells in zip(self.blocks, rows.blocks, strict=True)]


class Pool:
    """A table and its scales. Nothing here depends on how the table is split into parts."""

    def __init__(
        self,
        preference: Preference,
        table: Table,
        ids: Ids | None = None,
        extra: Sequence[RuleReader] = (),
        client: Any = None,
        *,
        survey: bool = True,
    ) -> None:
        """Without `survey`, the caller must call it, perhaps after a `glance`."""
        self.preference, self.table, self.client = preference, table, client
        self.size = table.height
        self.ids = ids or Ids(table, preference.id_column)
        blocks, self.names = blocks_of(preference, table, self.ids)
        rules = [RuleReader(rule, preference, table, self.ids) for rule in preference.rules]
        blocks += [rule.block for rule in rules if rule.block]
        self.encoder = Encoder(blocks, [*rules, *extra])
        needs = [name for block in blocks for name in block.needs]
        needs += [name for rule in rules for name in rule.needs]
        needs = list(dict.fromkeys(needs)) or list(table.columns[:1])
        self._parts = table.parts(needs)
        self._narrow = table.select(needs) if table.lazy else table
        self._chunks: list[Rows] | None = None
        if client is None and not table.lazy:
            self._chunks = list(on_threads(self.encoder.read_part, self._parts))
        if survey:
            self.survey()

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
            return self.encoder.read(self._narrow.take(positions), positions)
        return Rows.concat([_within(chunk, positions) for chunk in self._chunks])

    def everything(self, but: Ints) -> Rows:
        if self.size <= WHOLE and not len(but):
            return self.sample
        return self.rows(np.delete(np.arange(self.size), but))

    def survey(self) -> None:
        """Fit the scales to every row."""
        deque(self.surveying(len, "Surveying the pool"), maxlen=0)

    def surveying(self, work: Callable[[Rows], T], description: str) -> Iterator[T]:
        """`map`, and once it ends, `survey`: the pool is read once for both."""
        encoder, samples, surveys = self.encoder, [], list[Survey]()
        large = any(block.needs_large_sample for block in encoder.blocks)
        positions = _sample(self.size, LARGE_SAMPLE if large else SAMPLE)
        job = partial(_surveyed, encoder, positions, work)
        for sample, found, result in self.map(job, description):
            samples.append(sample)
            surveys = list(map(Survey.merged, surveys, found)) if surveys else found
            yield result
        fitting = samples[0] if len(samples) == 1 else Rows.union(samples)
        unknown = [n for survey in surveys[: len(encoder.blocks)] for n in survey.unknown.tolist()]
        self.sample = fitting
        if large and self.size > WHOLE:
            self.sample = fitting.take(scattered(len(positions), SAMPLE))
        elif len(positions) < self.size and any(unknown):
            fitting = self.rows(_sample(self.size, LARGE_SAMPLE))
        encoder.fit(fitting, surveys)
        self.unknown = {n: count for n, count in zip(self.names, unknown, strict=False) if count}
        self.unknown |= {r.sum.name: r.unknown for r in encoder.rules if r.sum and r.unknown}

    def glance(self) -> None:
        """Fit rough scales to a few runs of rows, which a file gives far sooner than a sample."""
        starts = np.linspace(0, self.size - _RUN, SAMPLE // _RUN).astype(np.int64)
        self.sample = self.rows((starts[:, None] + np.arange(_RUN)).ravel())
        self.encoder.fit(self.sample, [one.doubted() for one in self.encoder.survey(self.sample)])


def _on_part(encoder: Encoder, work: Callable[[Rows], T], part: Any) -> T:
    return work(encoder.read_part(part))


def _surveyed(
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
