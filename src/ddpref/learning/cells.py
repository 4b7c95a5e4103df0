"""A column as the learners see it: numbers, labels or vectors, for every row of the examples."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ddpref import tables
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.rows import Ragged, take
from ddpref.columns.text import words
from ddpref.columns.vectors import unit
from ddpref.language import Kind
from ddpref.tables import Table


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


@dataclass(frozen=True)
class Labels:
    """A row's category, tags or words, as numbers that count through `names`."""

    names: list[str]
    codes: Ragged

    def of(self, rows: Ints) -> tuple[Ints, Ints, Floats]:
        """For each label of `rows`: which of them has it, its code, and its share of that row."""
        own = take(self.codes, rows)
        owners = own.owners()
        return owners, own.values.astype(np.int64), 1 / own.sizes()[owners]

    def counts(self, rows: Ints, weights: Floats | None = None) -> Floats:
        owners, codes, _ = self.of(rows)
        each = None if weights is None else weights[owners]
        return np.bincount(codes, each, len(self.names)).astype(float)

    def means(self, rows: Ints, scores: Floats) -> Floats:
        """The mean score of each row's labels; NaN if it has none."""
        owners, codes, shares = self.of(rows)
        total = np.bincount(owners, scores[codes] * shares, len(rows))
        return np.where(np.bincount(owners, minlength=len(rows)) > 0, total, np.nan)


def labels(table: Table, name: str) -> Labels:
    return table.cached(("labels", name), lambda: _labels(table, name))


def _labels(table: Table, name: str) -> Labels:
    kind = kind_of(table, name)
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
    rows, codes = np.divmod(np.unique(rows * len(names) + codes), max(len(names), 1))
    return Labels(names, Ragged.of(np.bincount(rows, minlength=table.height), codes.astype(float)))
