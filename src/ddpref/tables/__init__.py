"""Files and frames to one typed table, and back."""

import signal

from ddpref.tables.decoding import as_utf8
from ddpref.tables.keys import keys_of
from ddpref.tables.origin import CellError
from ddpref.tables.reading import read
from ddpref.tables.table import Part, Table, concat
from ddpref.tables.units import NO_UNIT
from ddpref.tables.values import numbers_of, spell
from ddpref.tables.writing import FORMATS, dumps, write

# Importing Polars makes system calls restart after Ctrl-C (pola-rs/polars#21739), so that no wait
# for a pipe, a terminal or a thread would hear it. This puts Python's own setting back.
if hasattr(signal, "siginterrupt"):
    signal.siginterrupt(signal.SIGINT, True)

__all__ = [
    "FORMATS",
    "NO_UNIT",
    "CellError",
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
