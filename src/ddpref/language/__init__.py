"""The DD-PREF language: preferences, quality shapes, rules and their file."""

from ddpref.language.order import Order, parse_order
from ddpref.language.preference import KINDS, Feature, Kind, Measure, Preference, load, weighted
from ddpref.language.quality import Quality, Shape
from ddpref.language.rules import Rule, parse_rules
from ddpref.language.schema import fold

__all__ = [
    "KINDS",
    "Feature",
    "Kind",
    "Measure",
    "Order",
    "Preference",
    "Quality",
    "Rule",
    "Shape",
    "fold",
    "load",
    "parse_order",
    "parse_rules",
    "weighted",
]
