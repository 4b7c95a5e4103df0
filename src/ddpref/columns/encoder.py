"""Reading and encoding several fields together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ddpref.columns.block import Block, Field, Survey
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.distances import Distance, Encoded, distances_from
from ddpref.columns.ids import Ids
from ddpref.columns.kinds import blocks_of, feature_fields
from ddpref.columns.rows import Rows
from ddpref.columns.rules import RuleReader
from ddpref.language import Feature, Preference
from ddpref.tables import Table


class Encoder:
    """Everything that a worker needs to read and encode rows."""

    def __init__(self, blocks: Sequence[Block], rules: Sequence[RuleReader] = ()) -> None:
        self.blocks = [*blocks, *(rule.block for rule in rules if rule.block)]
        self.rules = rules
        # A field's place is its row among the blocks' qualities, or places, when those are stacked.
        self.fields = [field for block in self.blocks for field in block.fields]
        self.distances = [distance for block in self.blocks for distance in block.distances]
        self.owners = [(b, f) for b, own in enumerate(self.blocks) for f in range(len(own.fields))]
        self.place = {field: at for at, field in enumerate(self.fields)}
        readers: list[Block | RuleReader] = [*self.blocks, *rules]
        self.needs = list(dict.fromkeys(name for reader in readers for name in reader.needs))

    def read(self, table: Table, positions: Ints) -> Rows:
        return Rows(
            positions,
            tuple(block.read(table) for block in self.blocks),
            tuple(rule.read(table, positions) for rule in self.rules),
        )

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
        cells = sample.blocks + sample.rules
        for reader, own, survey in zip(readers, cells, surveys, strict=True):
            reader.fit(own, survey)

    def encode(self, rows: Rows) -> list[Encoded]:
        return [block.encode(cells) for block, cells in zip(self.blocks, rows.blocks, strict=True)]

    def field(self, field: Field, rows: Rows) -> EncodedField:
        """One field of the rows, by itself."""
        b, f = self.owners[self.place[field]]
        return EncodedField.of(self.blocks[b], self.blocks[b].encode(rows.blocks[b]), f)


@dataclass(frozen=True)
class EncodedField:
    field: Field
    distance: Distance
    encoded: Encoded

    @classmethod
    def of(cls, block: Block, encoded: Encoded, f: int) -> EncodedField:
        own = Encoded(encoded.quality[f : f + 1], encoded.place[f : f + 1], encoded.vectors)
        return cls(block.fields[f], block.distances[f], own)

    @property
    def quality(self) -> Floats:
        return np.asarray(self.encoded.quality[0])

    @property
    def place(self) -> Floats:
        return np.asarray(self.encoded.place[0])

    @cached_property
    def known(self) -> Array:
        return ~np.isnan(self.place)

    def distances(self, rows: Ints, others: Ints) -> Floats:
        """[rows, others]: the distance that V uses, or NaN where a cell is unknown."""
        if len(rows) > len(others):
            return self.distances(others, rows).T
        both = self.encoded.take(np.concatenate([rows, others]))
        found = distances_from(self.distance, both, np.arange(len(rows)))[:, len(rows) :]
        if self.distance.has_unknown:
            found[~self.known[rows]], found[:, ~self.known[others]] = np.nan, np.nan
        return found


def encode(
    table: Table, features: Mapping[str, Feature], *, exact: bool = False
) -> dict[str, EncodedField]:
    """Every row of a small table, with the table as the pool.

    With `exact`, places are in the columns' own units, or steps of their levels, or turns.
    """
    fields = {n: replace(f, exact=exact) for n, f in feature_fields(features, table).items()}
    preference = Preference(features=dict(features))
    encoder = Encoder(blocks_of(list(fields.values()), preference, table, Ids(table, None)))
    rows = encoder.read(table, np.arange(table.height))
    encoder.fit(rows, encoder.survey(rows))
    encoded = encoder.encode(rows)
    owners = {name: encoder.owners[encoder.place[field]] for name, field in fields.items()}
    return {n: EncodedField.of(encoder.blocks[b], encoded[b], f) for n, (b, f) in owners.items()}
