"""A column as the learners see it: numbers, labels or vectors, for every row of the examples."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from ddpref import tables
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.text import words
from ddpref.columns.vectors import unit
from ddpref.language import Kind
from ddpref.tables import Table

_SAMPLE = 1000


def kind_of(table: Table, name: str) -> Kind:
    """A table cannot tell a cycle's period or the order of levels, so those are learned plainly."""
    kind = table.kind(name)
    return "number" if kind == "cyclic" else "category" if kind == "ordered" else kind


def numbers(table: Table, name: str) -> Floats:
    values = table.numbers(name, kind_of(table, name)).astype(float)
    return np.where(np.isfinite(values), values, np.nan)


def directions(table: Table, name: str) -> Array:
    """Unit vectors; NaN where unknown."""
    return table.cached(("directions", name), lambda: unit(table.vectors(name)))


def ranks(values: Floats, among: Floats | None = None) -> Floats:
    """From 0 to 1, with equal values at the middle of their places; NaN where unknown."""
    among = values if among is None else among
    ordered = np.sort(among[~np.isnan(among)])
    places = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return np.where(np.isnan(values), np.nan, places / 2 / max(len(ordered), 1))


def centred(columns: Array) -> Floats:
    """An unknown cell takes the mean, as it does in V."""
    known = ~np.isnan(columns)
    mean = np.nansum(columns, axis=0) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, columns - mean, 0)


def principal_axes(vectors: Floats, most: int) -> Floats:
    """[dimension, axis], from a sample of vectors that are centred."""
    sample = vectors[:: -(-len(vectors) // _SAMPLE)]
    return np.linalg.svd(sample, full_matrices=False)[2][:most].T


def surprisal(matrix: sparse.csr_array) -> Floats:
    """How much it says that a row has each label: 0 for a label that all rows have, or none."""
    counts = matrix.sum(axis=0)
    return np.asarray(np.log(matrix.shape[0] / counts.clip(1)) * (counts > 0))


class Labels(NamedTuple):
    """Each row's category, tags or words."""

    names: list[str]
    matrix: sparse.csr_array  # [row, label]: 1 where the row has it

    def counts(self, rows: Ints) -> Floats:
        return np.asarray(self.matrix[rows].sum(axis=0))

    def codes(self) -> Ints:
        """Each row's category as a position in `names`; -1 if it is unknown."""
        return np.asarray(self.matrix @ np.arange(1, len(self.names) + 1) - 1, np.int64)


def labels(table: Table, name: str, kind: Kind | None = None) -> Labels:
    kind = kind or kind_of(table, name)
    return table.cached(("labels", name, kind), lambda: _labels(table, name, kind))


def _labels(table: Table, name: str, kind: Kind) -> Labels:
    if kind in ("tags", "text"):
        lists = table.tags(name, split=True) if kind == "tags" else words(table.labels(name))
        rows = np.repeat(np.arange(table.height), lists.list.len().fill_null(0).to_numpy())
        texts = lists.explode().drop_nulls()
        distinct = texts.unique(maintain_order=True)
        own = pl.Series(tables.keys_of(distinct))
        keys = texts.replace_strict(distinct, own, return_dtype=pl.Float64).to_numpy()
    else:
        keys = table.numbers(name, kind).astype(float) if kind == "boolean" else table.keys(name)
        rows = np.flatnonzero(~np.isnan(keys))
        keys, texts = keys[rows], table.labels(name).gather(rows)
    distinct_keys, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    names = texts.gather(first).to_list()
    if kind == "boolean":
        names = ["true" if key else "false" for key in distinct_keys]
    elif kind == "category":  # "1,5" in a file with decimal commas is the category 1.5
        spelt = zip(names, distinct_keys.tolist(), tables.keys_of(names).tolist(), strict=True)
        names = [n if key == own else str(tables.spell(key, "number")) for n, key, own in spelt]
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, codes)), (table.height, len(names)))
    return Labels(names, matrix.sign())  # a word counts once in a cell
