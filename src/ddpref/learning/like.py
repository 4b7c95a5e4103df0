"""More like some examples: the preference, and the rows of the pool to leave out."""

import logging
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns.compiled import Ints
from ddpref.language import Preference
from ddpref.learning.examples import example_rows
from ddpref.learning.verb import learn

log = logging.getLogger("ddpref")


class Like(NamedTuple):
    preference: Preference
    left_out: Ints  # rows of the pool


def like_examples(
    examples: Any, pool: Any, keep_examples: bool | None = None, **options: Any
) -> Like:
    """What `select(like=examples)` selects with. `options` are those of `learn`."""
    preference = learn(examples, pool, **options)
    if keep_examples:
        return Like(preference, np.empty(0, np.int64))
    marks = {key: options.get(key) for key in ("id_column", "set_column", "chosen_column")}
    if len(rows := example_rows(examples, pool, **marks)):
        log.info("Left out the examples' own rows (%s); --keep-examples allows them.", len(rows))
    return Like(preference, rows)
