"""The choice learner: one model of which row of the pool goes back into a set."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from ddpref.columns.kinds import ON_A_LINE
from ddpref.language import Feature, Measure
from ddpref.learning import cells, writing
from ddpref.learning.affinities import affinities
from ddpref.learning.candidates import best_pair, halves, rarities
from ddpref.learning.choices import draw_choices
from ddpref.learning.diversities import as_varied, diversities
from ddpref.learning.examples import Examples
from ddpref.learning.model import Model
from ddpref.learning.parts import Part
from ddpref.learning.qualities import drifting, qualities
from ddpref.learning.wishes import Wish, without_barred

log = logging.getLogger("ddpref")

MOST_FEATURES = 40
CLEAR = 6.0  # the log Bayes factor at which a candidate joins
_GUESSED, _GUESSED_AFFINITY = 1 / 6, 1 / 9
_LONG = 200  # sets
_MOST_ROUNDS = 4  # of taking in candidates


def learn_choice(
    examples: Examples,
    measures: Sequence[Measure],
    wishes: Sequence[Wish],
    departures: dict[str, float],
    rng: np.random.Generator,
) -> dict[str, Feature]:
    """Numbers take the first of the `measures`, unless another clearly fits them better."""
    examples = _narrowed(examples, departures)
    positions = drifting(examples)
    parts = qualities(examples, positions)
    labels = [part.columns.sign() for part in parts if part.of_labels]
    choices = without_barred(draw_choices(examples, labels, rng), wishes)
    candidates = list(rarities(examples))
    # What the items of one set share may be a liking, or only that set's theme. The fewer the
    # sets, the more of the loss takes it as a liking, and with one set all of it does.
    alone = 2 / (len(examples) + 1)
    if alone < 1:
        names = list(examples.features)
        parts += diversities(examples, choices, names, measures[0], positions)
        numbers = [name for name in names if cells.kind_of(examples.table, name) in ON_A_LINE]
        for measure in measures[1:]:
            candidates += diversities(examples, choices, numbers, measure, positions)
        parts += affinities(examples, choices)
    if not parts:
        return {}
    model = Model.fit(choices, parts, alone)
    options = halves(examples, [name for name in examples.features if name not in positions])
    for _ in range(_MOST_ROUNDS):
        taken = {*examples.table.columns, *(part.name for part in model.parts)}
        tried = [*candidates, *best_pair(options, *model.tallies(examples.table.height), taken)]
        gains = np.array([model.promise(part) for part in tried])
        gains[len(candidates) :] -= 2 * np.log1p(len(options))  # a pair is the best of so many
        clear = gains > max(CLEAR, gains.max(initial=0) / 4)
        if not clear.any():
            break
        candidates = [part for part, joins in zip(candidates, clear, strict=False) if not joins]
        model = Model.fit(choices, [*model.parts, *compress(tried, clear)], alone)
    if len(parts := _one_measure_each(model)) < len(model.parts):
        model = Model.fit(choices, parts, alone)
    model = model.tempered(partial(_trusted, examples))
    features = model.features()
    if len(examples) == 1:
        features = as_varied(examples, features, measures[0])
    return _tidied(features)


def _narrowed(examples: Examples, departures: dict[str, float]) -> Examples:
    """A wide table keeps the features that are furthest from chance, so that the fit is quick."""
    names = examples.features
    if len(names) <= MOST_FEATURES:
        return examples
    log.info("Kept the %d of the %d features that say the most alone.", MOST_FEATURES, len(names))
    best = sorted(names, key=lambda name: -departures[name])[:MOST_FEATURES]
    return replace(examples, features=tuple(best))


def _trusted(examples: Examples, part: Part) -> float:
    """The share of an attraction that is written.

    Where every set meets the same pool, nothing tells which theme the next one will have.
    """
    if part.name == examples.item:
        return _GUESSED_AFFINITY  # V restores most of it for the items that are included
    if not examples.share_a_pool:
        return 1.0
    if examples.table.kind(part.name) != "text":
        return _GUESSED
    # Words are often all that ties a new item to the others, and a long history settles them.
    return max(_GUESSED, len(examples) / (len(examples) + _LONG))


def _one_measure_each(model: Model) -> list[Part]:
    """A feature can have but one diversity, and keeps the one with the most effect."""
    rising = (model.parts[at] for at in np.argsort(model.effects()))
    return list({part.slot: part for part in rising}.values())


def _tidied(features: dict[str, Feature]) -> dict[str, Feature]:
    """The heaviest at weight 1, and every number rounded."""
    top = max((feature.weight for feature in features.values()), default=1.0)
    return {
        name: feature.replace(
            weight=writing.rounded(feature.weight / top),
            alpha=round(1 - writing.rounded(1 - (feature.alpha or 0)), 6),
        )
        for name, feature in features.items()
    }
