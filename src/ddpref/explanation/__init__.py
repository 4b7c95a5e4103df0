"""A preference or a set explained, as plain data that the terminal, report and page all show.

`notes` says what an explanation holds, and `building` puts it together from the other modules.
"""

from ddpref.explanation.amounts import total_text
from ddpref.explanation.notes import (
    Aim,
    Bar,
    Bars,
    Baseline,
    Course,
    Curve,
    Distribution,
    Explanation,
    FeatureNote,
    Item,
    Lead,
    RuleNote,
    WhyNot,
)

__all__ = [
    "Aim",
    "Bar",
    "Bars",
    "Baseline",
    "Course",
    "Curve",
    "Distribution",
    "Explanation",
    "FeatureNote",
    "Item",
    "Lead",
    "RuleNote",
    "WhyNot",
    "total_text",
]
