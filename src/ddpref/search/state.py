"""The arrays that the compiled search works on."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints

Record = Any  # one element of a structured array, whose fields kernels read as attributes


class Measure(IntEnum):
    SPREAD = 0
    DISTANCE = 1
    DISTINCT = 2
    SKEW = 3
    ENTROPY = 4
    NEAREST = 5
    BREADTH = 6
    APART = 7  # a least distance: counts the pairs that are too close


def _record(floats: str, ints: str) -> np.dtype[np.void]:
    fields = [(name, "f8") for name in floats.split()] + [(name, "i8") for name in ints.split()]
    return np.dtype(fields)


# A term is a feature's diversity or a least distance. Its places are in row `place` of
# `State.place`, and its vectors in columns `start:stop` of `dense` or row `start` of `offsets`.
TERM = _record(
    "stake target reach divisor total",
    "place geometry measure power levels has_unknown rule start stop",
)
CONSTRAINT = _record("low high load price step", "rule summed priced turns budget")
WISH = _record("stake miss", "")  # the first stands for all the rules that must hold
TALLY = _record("constant depth least_rise", "size fixed k work steps stop swapping budgeted")


class State(NamedTuple):
    """A set being built from n candidate rows, and what it takes to try each in O(1) a feature."""

    tally: Array  # one record
    terms: Array
    depth: Floats  # each row's share of V through its qualities, before the mean
    closed: Floats  # 0, or -inf for a member
    ties: Floats  # of equally good rows, the highest here wins
    members: Ints
    place: Floats
    sums: Floats  # [term, row]: the row's summed distance to the members
    scratch: Floats  # [5, row]; the last has each row's depth, while prices change `depth`
    gain: Floats  # V with each row put in
    miss: Floats  # how far that set would be from obeying the rules
    dense: Array
    offsets: Ints
    keys: Floats
    weights: Floats
    cache: Floats  # distances between vectors, a row for each entry of `cached`
    cached: Ints
    constraints: Array
    wishes: Array
    entry_starts: Ints  # each row's entries in the constraints, in order of rule
    entry_constraints: Ints
    entry_coefficients: Floats
