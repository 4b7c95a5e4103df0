"""Each feature's diversity as a part of the model.

The part has two columns: the match to a wanted diversity of 0, and to one of 1. Either alone is a
slope. With positive stakes in both, they are one squared error about a target between them,
so the fit stays convex and can reach any wanted diversity.
"""

import numpy as np

from ddpref.columns import EncodedField, encode
from ddpref.columns.compiled import Floats, Ints
from ddpref.language import Feature, Measure
from ddpref.learning.choices import LARGEST, Choices
from ddpref.learning.examples import Examples
from ddpref.learning.parts import Part, joined
from ddpref.learning.priors import PRIORS
from ddpref.learning.scales import scaled
from ddpref.objective.diversity import diversity_if_swapped

_TARGETS = np.array([0.0, 1.0])
_LOOKED_AT = 25  # rows for each pick
_LEAST_SPREAD = 0.002
_ONE_SET_STAKE = 2.0  # for each unit of the range of a quality
_MOSTLY_KNOWN = 0.9


def diversities(
    examples: Examples,
    choices: Choices,
    names: list[str],
    measure: Measure,
    positions: dict[str, Floats],
) -> list[Part]:
    """`positions` has the features that take their scale from each pool."""
    features = {name: scaled(examples, name, measure, 1.0) for name in names}
    placed = {}
    for name in features.keys() & positions.keys():
        features[name] = features[name].replace(scale=None)
        placed[name] = features[name].replace(kind="number", range=(0, 1))
    table = examples.table.with_columns(positions) if placed else examples.table
    fields = encode(table, features | placed) if features else {}
    return [_part(name, features[name], fields[name], choices) for name in names]


def as_varied(
    examples: Examples, features: dict[str, Feature], measure: Measure
) -> dict[str, Feature]:
    """The qualities learned from one set, each with a wish for that set's own diversity.

    One set cannot show how much its diversity matters, and a quality alone would pile the picks on
    its peak.
    """
    names = [name for name in features if name in examples.features]
    plain = {name: scaled(examples, name, measure, 1.0) for name in names}
    varied, chosen = dict(features), examples.chosen()
    for name, field in (encode(examples.table, plain) if plain else {}).items():
        # A wish for diversity counts against a blank cell, and nothing has shown that it should.
        if field.known.mean() > _MOSTLY_KNOWN and not np.isnan(own := diversity_of(field, chosen)):
            stake = _ONE_SET_STAKE * features[name].weight
            varied[name] = joined(
                features[name], plain[name].replace(diversity=round(own, 3), weight=stake)
            )
    return varied


def pool_size(examples: Examples) -> int:
    """The largest pool in which the fitted diversities hold. In a larger one, the usual ones do.

    A search looks at every row. A person looks at those on offer, or at only so many of a
    catalogue whose items they do not know.
    """
    looked_at = _LOOKED_AT * len(examples.chosen()) // len(examples)
    if examples.share_a_pool and not examples.item:
        return looked_at
    return max(looked_at, *map(len, examples.pools()))


def diversity_of(field: EncodedField, members: Ints) -> float:
    """Among the known cells; NaN if there are too few to tell."""
    members = members[:: -(-len(members) // LARGEST)]
    low, high = (
        end[0, 0] for end in diversity_if_swapped(field, members, np.arange(1), members[:0])
    )
    known = 1 - (high - low)
    return float(np.clip(low / known, 0, 1)) if known > 0.05 and len(members) > 1 else np.nan


def _part(name: str, feature: Feature, field: EncodedField, choices: Choices) -> Part:
    low, high = np.zeros((2, *choices.rows.shape, 1))
    size, known = np.empty((2, len(choices.rows), 1))
    for one, span in choices.spans():
        leaving, count = np.arange(one.leaving), len(one.members)
        ends = diversity_if_swapped(field, one.members, leaving, one.rivals)
        for out, end in zip((low, high), ends, strict=True):
            out[span, :, 0] = end[0, 0]
            out[span, 1 : 1 + len(one.rivals), 0] = end[:, count:]
        size[span], known[span] = count, field.known[one.members].sum()
    here = field.known[choices.rows]
    # V's match times the set's size, which is the scale on which an item adds its quality. As in
    # V, a blank cell earns none of it.
    match = 1 - np.maximum(_TARGETS - low, high - _TARGETS) ** 2
    match *= (known - here[:, :1] + here)[..., None]
    columns = (match - match[:, :1]) * (size > 1)[..., None]
    # A likeness that few rivals have, such as the same artist, gets a wider prior.
    scale = columns.std(axis=1).mean(axis=0).clip(_LEAST_SPREAD) ** -0.5

    def write(theta: Floats) -> Feature:
        stakes = theta * scale
        wanted = float(stakes @ _TARGETS / stakes.sum())
        usual = round(float(np.median(low[size[:, 0] > 1, 0])), 3)
        return feature.replace(
            diversity=round(wanted, 3),
            usual_diversity=usual if usual > wanted else None,
            weight=float(stakes.sum()),
            alpha=1.0,
        )

    return Part(name, columns * scale, [(PRIORS.diversity, 1)] * len(_TARGETS), write)
