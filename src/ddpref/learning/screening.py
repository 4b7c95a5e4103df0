"""A quick look at each feature of a wide table, so that the fit stays small."""

import logging
from dataclasses import replace

import numpy as np

from ddpref.learning.measuring import LARGEST, Gauge, frames
from ddpref.learning.qualities import basis_of
from ddpref.learning.rounds import Rounds

MOST_FEATURES = 40


def screened(rounds: Rounds, rng: np.random.Generator) -> Rounds:
    """With the features whose values or diversity differ most from chance's, each taken alone."""
    examples = rounds.examples
    if len(examples.features) <= MOST_FEATURES:
        return rounds
    gauge = Gauge(examples.table, frames(examples, "distance"))
    gaps = []
    for one in rounds.each:
        size = min(len(one.members), LARGEST)
        drawn = rng.choice(np.append(one.members, one.rivals), size, replace=False)
        gaps.append(np.nan_to_num(gauge.diversity(one.members) - gauge.diversity(drawn)))
    varied = np.sum(gaps, axis=0) ** 2 / np.maximum(np.square(gaps).sum(axis=0), 1e-12)
    scores = dict(zip(gauge.names, varied.tolist(), strict=True))
    residual, due = rounds.residuals(rounds.open / rounds.open.sum(axis=2, keepdims=True))
    for name in examples.features:
        if basis := basis_of(name, rounds, 0):
            lean = np.tensordot(residual, basis.columns) ** 2
            spread = np.tensordot(due, basis.columns**2) + 1e-12
            scores[name] = max(scores[name], float((lean / spread).max()))
    kept = sorted(scores, key=lambda name: -scores[name])[:MOST_FEATURES]
    logging.getLogger("ddpref").info(
        "Kept the %d of the %d features that say the most alone.", len(kept), len(scores)
    )
    return replace(rounds, examples=replace(examples, features=tuple(kept)))
