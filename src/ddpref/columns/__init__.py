"""From a table to arrays: each kind of column brings a quality shape and a distance."""

from ddpref.columns.block import Block, Field
from ddpref.columns.distances import Distance, Encoded, Geometry
from ddpref.columns.encoder import EncodedField, Encoder, encode
from ddpref.columns.kinds import kind_of
from ddpref.columns.pool import Pool
from ddpref.columns.rows import Rows

__all__ = [
    "Block",
    "Distance",
    "Encoded",
    "EncodedField",
    "Encoder",
    "Field",
    "Geometry",
    "Pool",
    "Rows",
    "encode",
    "kind_of",
]
