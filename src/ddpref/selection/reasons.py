"""Moved to `ddpref.explanation`."""

from ddpref.explanation import WhyNot
from ddpref.selection.explanation import why_not

__all__ = ["WhyNot", "why_not"]
