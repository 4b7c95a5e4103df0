"""A preference's quality functions as points to draw, as in the paper's Figures 4, 7 and 9."""

from collections.abc import Mapping
from dataclasses import dataclass

from ddpref import tables
from ddpref.columns import encode
from ddpref.columns.compiled import Array
from ddpref.language import Preference


@dataclass(frozen=True)
class Curve:
    values: list[float]
    quality: list[float]
    weight: float  # as a share of the preference's largest


def curves_of(preference: Preference, grids: Mapping[str, Array]) -> dict[str, Curve]:
    """The quality at the given values, for those of the features that the preference has."""
    heaviest = max(feature.weight for feature in preference.features.values())
    curves = {}
    for name, values in grids.items():
        if feature := preference.features.get(name):
            encoded = encode(tables.read({name: values}), {name: feature})[name]
            quality = encoded.quality.round(4).tolist()
            curves[name] = Curve(values.tolist(), quality, feature.weight / heaviest)
    return curves
