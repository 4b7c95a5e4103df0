"""Could the examples be random picks? A randomisation test."""

from typing import Any

import numpy as np
from scipy import sparse

from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.learning import cells
from ddpref.learning.choices import LARGEST
from ddpref.learning.examples import Examples

_HISTORIES = 400  # the real one, and random ones
_MOST_PICKS = 1000  # a long history is judged by this many
_WAVES = np.arange(1, 5)
_MOST_AXES = 32


def random_subsets(rows: Ints, size: int, count: int, rng: np.random.Generator) -> Ints:
    """[count, size], by Floyd's algorithm, whose time does not grow with the rows."""
    drawn = np.empty((count, size), np.int64)
    for at, last in enumerate(range(len(rows) - size, len(rows))):
        new = rng.integers(last + 1, size=count)
        drawn[:, at] = np.where((drawn[:, :at] == new[:, None]).any(axis=1), last, new)
    return rows[drawn]


def departure(examples: Examples) -> tuple[float, dict[str, float]]:
    """How often random picks are as far from chance as the examples; how far each feature is.

    A feature is far if the picks lean one way in it, or if a set's items are alike or unlike in
    it. Items that recur are far if some are picked more often, or if the same ones keep meeting.
    """
    members, count = _histories(examples)
    by_history = sparse.kron(sparse.eye_array(_HISTORIES), np.ones((1, count)), "csr")
    picks, scores = by_history @ members, {}
    for name in filter(None, (*examples.features, examples.item)):
        points = _points(examples, name)
        totals = picks @ points
        mean = totals.mean(axis=0)
        lean = _squares(totals) - 2 * (totals @ mean) + mean @ mean
        if name == examples.item:
            together = _meetings(members @ points, count)
        else:
            together = by_history @ (_squares(members @ points) - members @ _squares(points))
        scores[name] = _standard(np.sqrt(lean.clip(0))).clip(0) ** 3 + abs(_standard(together)) ** 3
    total = np.sum(list(scores.values()), axis=0)
    return float(np.mean(total >= total[0])), {name: own[0] for name, own in scores.items()}


def _histories(examples: Examples) -> tuple[sparse.csr_array, int]:
    """[history and set, row], the real history first; and the number of sets in each."""
    rng, blocks, picks = np.random.default_rng(0), [], 0
    for number in rng.permutation(len(examples)):
        chosen, pool = examples.sets[number]
        if pool is not None and picks < _MOST_PICKS:
            own = rng.permutation(chosen)[:LARGEST]
            blocks.append(np.vstack([own, random_subsets(pool, len(own), _HISTORIES - 1, rng)]))
            picks += len(own)
    rows = np.hstack(blocks).ravel()
    ends = np.cumsum([0, *[block.shape[1] for block in blocks] * _HISTORIES])
    shape = len(ends) - 1, examples.table.height
    return sparse.csr_array((np.ones(len(rows)), rows, ends), shape), len(blocks)


def _points(examples: Examples, name: str) -> Any:
    """[row, axis], dense or sparse: rows that are alike in the feature have a large product."""
    table = examples.table
    kind = "category" if name == examples.item else cells.kind_of(table, name)
    if kind in ON_A_LINE:
        ranks = cells.ranks(cells.numbers(table, name))
        return np.nan_to_num(np.cos(np.pi * np.outer(ranks, _WAVES)) / _WAVES**0.5)
    if kind == "vector":
        vectors = cells.centred(cells.directions(table, name))
        return vectors @ cells.principal_axes(vectors, _MOST_AXES)
    labels = cells.labels(table, name, kind).matrix
    return (labels * np.sqrt(cells.surprisal(labels))).tocsr()


def _meetings(sets: sparse.csr_array, count: int) -> Floats:
    """For each history, how many pairs of items two sets have in common, over all pairs of sets."""
    entries = sets.sign().tocoo()
    history = entries.row.astype(np.int64) // count
    item = np.unique(history * sets.shape[1] + entries.col, return_inverse=True)[1]
    apart = sparse.csr_array((entries.data, (entries.row, item)))
    shared = sparse.triu(apart @ apart.T, 1, "coo")
    return np.bincount(shared.row // count, shared.data * (shared.data - 1), _HISTORIES).astype(
        float
    )


def _squares(points: Any) -> Floats:
    return np.asarray((points * points).sum(axis=1))


def _standard(values: Floats) -> Floats:
    spread = values.std()
    return (values - values.mean()) / spread if spread > 1e-9 * abs(values).max() else values * 0
