"""From a table to arrays: each kind of column brings a quality shape and a distance."""

from ddpref.columns.block import Block, Encoded, Geometry, Term
from ddpref.columns.kinds import kind_of
from ddpref.columns.pool import Pool
from ddpref.columns.rows import Rows

__all__ = ["Block", "Encoded", "Geometry", "Pool", "Rows", "Term", "kind_of"]
