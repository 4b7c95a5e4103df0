"""A column's distribution in one or several sets, beside the pool's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from ddpref.columns import Field
from ddpref.columns.compiled import Floats, scattered
from ddpref.columns.kinds import ON_A_LINE
from ddpref.columns.pool import LARGE_SAMPLE
from ddpref.explanation.amounts import spelled
from ddpref.explanation.notes import Distribution
from ddpref.tables import Table

_MOST_VALUES = 8  # that get a line of their own
_RANGES = 5  # into which the pool's numbers are cut, about equally full


def distributions(
    fields: Sequence[Field], pool: Table, sets: Sequence[Table]
) -> list[Distribution]:
    """Text and vectors have none to show."""
    fields = [field for field in fields if field.kind not in ("text", "vector")]
    if not fields:
        return []
    names = tuple(field.name for field in fields)
    sample = pool.cached(
        ("large sample", names),
        lambda: pool.select(names).take(scattered(pool.height, LARGE_SAMPLE)),
    )
    return [
        (_of_numbers if field.kind in ON_A_LINE else _of_values)(field, [sample, *sets])
        for field in fields
    ]


def _of_numbers(field: Field, tables: list[Table]) -> Distribution:
    every = [field.numbers(table).astype(float) for table in tables]
    known = [values[np.isfinite(values)] for values in every]
    cuts = np.unique(known[0])
    few = len(cuts) <= _MOST_VALUES
    if not few:
        ends = np.quantile(known[0], np.arange(1, _RANGES) / _RANGES, method="lower")
        cuts = np.unique([*ends, cuts[-1]])
    gap = float(np.diff(cuts).min()) if len(cuts) > 1 else 1.0
    labels = [spelled(cut, field, tables[0], gap / 10) for cut in cuts]
    if not few and len(cuts) > 1:
        inner = [f"{low} to {high}" for low, high in pairwise(labels[:-1])]
        labels = [f"up to {labels[0]}", *inner, f"over {labels[-2]}"]
    counts = [
        np.bincount(cuts[:-1].searchsorted(values), minlength=len(cuts))[: len(cuts)]
        for values in known
    ]
    deviation, means = _deviation(known[0]), [one.mean() if len(one) else np.nan for one in known]
    blanks = [len(values) - len(own) for values, own in zip(every, known, strict=True)]
    return replace(
        _shares(field, labels, np.column_stack([counts, blanks]), tables),
        means=["" if np.isnan(x) else spelled(x, field, tables[0], deviation / 100) for x in means],
        gaps=np.nan_to_num(abs(np.subtract(means[1:], means[0])) / deviation).tolist(),
    )


def _deviation(values: Floats) -> float:
    size = float(abs(values).max(initial=0))  # so that squares cannot overflow
    return float((values / size).std()) * size or size if size else 1.0


def _of_values(field: Field, tables: list[Table]) -> Distribution:
    """The levels in their order, or the pool's commonest values."""
    cells = [table.values(field.name, field.kind) for table in tables]
    tallies = [_tally(one) for one in cells]
    pool = tallies[0]
    levels = [key for level in field.feature.levels or () if (key := str(level).lower()) in pool]
    shown = levels or sorted(pool, key=lambda key: (-pool[key][1], key))[:_MOST_VALUES]
    counts = np.array([[own.get(key, ("", 0))[1] for key in shown] for own in tallies])
    labels, blanks = [pool[key][0] for key in shown], [one.null_count() for one in cells]
    if len(pool) > len(shown) and field.kind != "tags":
        labels.append(f"{len(pool) - len(shown):,} others")
        counts = np.column_stack([counts, [one.count() for one in cells] - counts.sum(axis=1)])
    return _shares(field, labels, np.column_stack([counts, blanks]), tables)


def _tally(cells: pl.Series) -> dict[str, tuple[str, int]]:
    """A spelling and a count for each value, whatever its case."""
    groups = cells.drop_nulls().to_frame("cell").group_by(key=pl.col("cell").str.to_lowercase())
    return {key: (cell, n) for key, cell, n in groups.agg(pl.first("cell"), pl.len()).iter_rows()}


def _shares(field: Field, labels: list[str], counts: Floats, tables: list[Table]) -> Distribution:
    """`counts` is [table, label], with the blanks last."""
    labels = [*labels, "blank"] if counts[:, -1].any() else labels
    sizes = np.array([[max(table.height, 1)] for table in tables])
    shares = counts[:, : len(labels)] / sizes
    gaps = (abs(shares - shares[0]) * sizes).max(axis=1, initial=0)[1:]
    return Distribution(
        field.name, labels, shares[0].tolist(), shares[1:].tolist(), [], gaps.tolist()
    )
