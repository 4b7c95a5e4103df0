"""More like some examples: the preference, and the rows of the pool to leave out."""

import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns.compiled import Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.errors import listing
from ddpref.language import Preference
from ddpref.learning import cells
from ddpref.learning.examples import Examples, example_rows, gather
from ddpref.learning.histories import is_own_pool
from ddpref.learning.verb import learn
from ddpref.sources import read
from ddpref.tables import Table

log = logging.getLogger("ddpref")

_MARKS = ("id_column", "set_column", "chosen_column")
_NONE = np.empty(0, np.int64)
_FEW = 3  # rows: fewer are too few to pick from, and fewer examples too few to tell


class Like(NamedTuple):
    preference: Preference
    pool: Table  # as given, or the items seen if that was the history itself
    left_out: Ints  # rows of the pool


def like_examples(
    examples: Any, pool: Any, keep_examples: bool | None = None, **options: Any
) -> Like:
    """What `select(like=examples)` selects with. `options` are those of `learn`.

    By default the examples' own items are left out, unless the examples repeat items themselves.
    """
    examples, pool = list(examples) if hasattr(examples, "__next__") else examples, read(pool)
    marks = {key: options.pop(key, None) for key in _MARKS}
    gathered = gather(examples, pool, features=options.pop("features", None), **marks)
    preference = learn(gathered, **options)
    if gathered.item and gathered.catalogue is not None and is_own_pool(examples, pool):
        return Like(preference, gathered.table.select([gathered.item, *gathered.features]), _NONE)
    if keep_examples or (keep_examples is None and gathered.repeat_items):
        return Like(preference, pool, _NONE)
    if len(rows := example_rows(examples, pool, **marks)):
        log.info("Left out the examples' own rows (%s); --keep-examples allows them.", len(rows))
    if lacking := list(_lacking(gathered, preference)):
        log.warning(
            "The pool holds little that is like the examples, so the picks may not be. Hardly any "
            "other row has %s, as most examples do.",
            " or ".join(lacking[:_FEW]),
        )
    return Like(preference, pool, rows)


def _lacking(examples: Examples, preference: Preference) -> Iterator[str]:
    """What most of the examples have, and the rest of the pool all but lacks."""
    table, chosen = examples.table, np.unique(examples.chosen())
    if examples.catalogue is None or len(chosen) <= _FEW:
        return
    others = np.setdiff1d(examples.catalogue, chosen)
    for name in (name for name in preference.features if name in examples.features):
        kind = cells.kind_of(table, name)
        if kind in ON_A_LINE:
            own, rest = (cells.numbers(table, name)[rows] for rows in (chosen, others))
            if np.isnan(own).mean() < 0.5:
                margin = np.nanstd(own)
                near = (rest >= np.nanmin(own) - margin) & (rest <= np.nanmax(own) + margin)
                yield from [f"such values of {name}"] * bool(near.sum() < _FEW)
        elif kind == "vector":
            vectors = np.nan_to_num(cells.directions(table, name))
            total = vectors[chosen].sum(axis=0)
            own = (vectors[chosen] @ total - 1) / (len(chosen) - 1)  # each with the other examples
            near = vectors[others] @ total / len(chosen) >= own.min() - own.std()
            yield from [f"such a {name}"] * bool(near.sum() < _FEW)
        else:
            labels = cells.labels(table, name)
            rare = (2 * labels.counts(chosen) >= len(chosen)) & (labels.counts(others) < _FEW)
            if rare.any():
                values = [labels.names[code] for code in np.flatnonzero(rare)]
                yield f"{name} {listing(values, _FEW)}"
