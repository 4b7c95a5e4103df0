"""A preference or a set explained, as plain data that the terminal, report and page all show."""

from ddpref.explanation.building import Explanation, FeatureNote, RuleNote
from ddpref.explanation.profiles import Bars, Curve
from ddpref.explanation.reasons import WhyNot

__all__ = ["Bars", "Curve", "Explanation", "FeatureNote", "RuleNote", "WhyNot"]
