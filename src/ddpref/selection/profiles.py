"""Moved to `ddpref.explanation`."""

from ddpref.explanation import Bars, Curve

__all__ = ["Bars", "Curve"]
