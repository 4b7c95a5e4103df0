"""Moved to `tables`."""

from ddpref.tables.items import cell_keys as cells
from ddpref.tables.matching import Matches, match
from ddpref.tables.naming import is_title

__all__ = ["Matches", "cells", "is_title", "match"]
