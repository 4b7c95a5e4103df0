"""Categories and booleans: a quality for each value, and distance is equal or not."""

import logging

import numpy as np

from ddpref import tables
from ddpref.columns.block import MOST_LEVELS, Block, Field, Survey
from ddpref.columns.compiled import Array, Floats, bucket, frozen, kernel
from ddpref.columns.distances import Distance, Encoded, Geometry
from ddpref.errors import listing
from ddpref.tables import Table

NO_VALUE = np.inf  # the key of none


class Categories(Block):
    def __init__(self, field: Field) -> None:
        super().__init__([field], [Distance(Geometry.EQUAL)])
        values, self.otherwise = field.shape.values, field.shape.otherwise or 0.0
        if field.constant is not None:
            values, self.otherwise = {}, field.constant
        elif field.kind == "boolean" and isinstance(field.feature.quality, str):
            values = {"true" if field.feature.quality == "high" else "false": 1.0}
        if values is None:
            raise field.refuse_quality(
                '{ values = { jazz = 1.0 }, otherwise = 0.2 }, or `levels` with kind "ordered"'
            )
        self.keys = keys_of(field, list(values))
        self.qualities = np.array(list(values.values()), dtype=float)

    def read(self, table: Table) -> Floats:
        return read_keys(self.fields[0], table)

    def survey(self, cells: Floats) -> Survey:
        unknown = np.isnan(cells)
        known = cells[~unknown] if unknown.any() else cells
        values = np.unique(known[: 4 * MOST_LEVELS])
        if len(values) <= MOST_LEVELS:
            values = np.unique(known)
        return Survey(np.array([unknown.sum()]), values=values[: MOST_LEVELS + 1])

    def _fit(self, sample: Floats, survey: Survey) -> None:
        if survey.values is not None and len(survey.values) <= MOST_LEVELS:
            self.distances[0].levels = len(survey.values)
            warn_if_unmatched(self.fields[0], self.keys, survey.values)

    def _encode(self, cells: Floats) -> Encoded:
        return Encoded(look_up(cells, self.keys, self.qualities, self.otherwise)[None], cells[None])

    def look_up_table(self, members: Encoded, bins: int) -> ByKey:
        return ByKey(self, np.union1d(self.keys, members.place[0]))


class ByKey:
    """Some values, one that stands for all the others, and a blank."""

    def __init__(self, block: Block, keys: Floats) -> None:
        self.keys = keys[~np.isnan(keys)]
        self.encoded = block.encode(np.append(self.keys, [NO_VALUE, np.nan]))
        self.has_unknown = block.distances[0].has_unknown

    def add(self, cells: Floats, scores: Floats, out: Floats) -> None:
        own = look_up(cells, self.keys, scores[0, :-2], scores[0, -2])
        if self.has_unknown:
            own[np.isnan(cells)] = scores[0, -1]
        out += own


def read_keys(field: Field, table: Table) -> Floats:
    if field.kind == "boolean":
        return field.numbers(table).astype(float)
    return table.keys(field.name)


def keys_of(field: Field, values: list[object]) -> Floats:
    """The keys that `read_keys` gives for values as a preference spells them."""
    if field.kind == "boolean":
        return tables.numbers_of(values, "boolean", field.key)
    return tables.keys_of(values)


def look_up(cells: Floats, keys: Floats, values: Floats, otherwise: float) -> Floats:
    """The value for each cell's key."""
    if not len(keys):
        return np.full(len(cells), otherwise)
    out, slots = np.empty(len(cells)), np.full(16 << len(keys).bit_length(), -1, np.int32)
    _look_up(frozen(cells), frozen(keys), frozen(values), otherwise, slots, out)
    return out


@kernel()
def _look_up(
    cells: Floats, keys: Floats, values: Floats, otherwise: float, slots: Array, out: Floats
) -> None:
    """`slots` is room for a hash table, sparse enough that most searches take one step."""
    mask, key_bits, cell_bits = len(slots) - 1, keys.view(np.uint64), cells.view(np.uint64)
    for j in range(len(keys)):
        slot = bucket(key_bits[j]) & mask
        while slots[slot] >= 0:
            slot = (slot + 1) & mask
        slots[slot] = j
    for i in range(len(cells)):
        slot = bucket(cell_bits[i]) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != cells[i]:
            slot = (slot + 1) & mask
        out[i] = otherwise if slots[slot] < 0 else values[slots[slot]]


def warn_if_unmatched(field: Field, stated: Floats, present: Floats) -> None:
    """Most likely a typo. A learned preference, which states every kind, may well name none."""
    if field.shape.values and not (field.feature.kind or np.isin(stated, present).any()):
        logging.getLogger("ddpref").warning(
            "Column %r holds none of the values that its quality names (%s).",
            field.name,
            listing(field.shape.values, 5),
        )
