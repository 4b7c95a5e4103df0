"""Files and frames to one typed table, and back."""

from ddpref.tables.decoding import as_utf8
from ddpref.tables.keys import keys_of
from ddpref.tables.reading import read
from ddpref.tables.table import Part, Table, concat
from ddpref.tables.values import numbers_of, spell
from ddpref.tables.writing import FORMATS, dumps, write

__all__ = [
    "FORMATS",
    "Part",
    "Table",
    "as_utf8",
    "concat",
    "dumps",
    "keys_of",
    "numbers_of",
    "read",
    "spell",
    "write",
]
