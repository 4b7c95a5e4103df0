"""A grid of cells to one typed table, and back. All guessing at what cells mean is here."""

from ddpref.formats.text import as_utf8
from ddpref.tables.keys import keys_of, list_keys
from ddpref.tables.origin import DateOrder, Mark
from ddpref.tables.parsing import CellError
from ddpref.tables.reading import lines, read
from ddpref.tables.table import Table, concat
from ddpref.tables.units import NO_UNIT, Unit
from ddpref.tables.values import numbers_of, spell
from ddpref.tables.writing import FORMATS, dumps, write

__all__ = [
    "FORMATS",
    "NO_UNIT",
    "CellError",
    "DateOrder",
    "Mark",
    "Table",
    "Unit",
    "as_utf8",
    "concat",
    "dumps",
    "keys_of",
    "lines",
    "list_keys",
    "numbers_of",
    "read",
    "spell",
    "write",
]
