"""What kind of column some cells make, judged from a sample of them."""

import polars as pl

from ddpref.formats.series import inner_type
from ddpref.language import Kind
from ddpref.tables import numerals, times, units
from ddpref.tables.cells import CELL
from ddpref.tables.vocabulary import NO_NUMBER, PAIRS, TRUTHS

SCALARS = ("number", "duration", "date", "boolean")
_GLANCE = 250
_MEASURE = "^(?:[A-Z]{1,3}[^a-zA-Z0-9-]+|kr|[^a-zA-Z]*)(?:[^a-zA-Z]|$)|^(?i:free)$"  # no word first
_VECTOR = r"^\[\s*(?:(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|(?i:nan|null))[,\s]*)+\]$"


def of_type(dtype: pl.DataType) -> Kind | None:
    """The kind that a column's type settles, if it does."""
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "date" if isinstance(dtype, pl.Date | pl.Datetime) else "duration"
    return "boolean" if isinstance(dtype, pl.Boolean) else None


def of_lists(sample: pl.Series) -> Kind:
    """Whole numbers in lists of differing length are labels, not coordinates."""
    inner = inner_type(sample.dtype)
    lengths = sample.cast(pl.List(inner)).list.len()
    even = lengths.filter(lengths > 0).n_unique() <= 1
    return "vector" if inner.is_float() or even else "tags"


def of_text(known: pl.Series) -> Kind | None:
    """The kind of text that spells numbers, dates or the like, a few typos allowed."""
    cells = numerals.in_ascii(known.filter(~known.str.contains(NO_NUMBER)))
    if cells.is_empty() or numerals.are_lists(cells):
        return None
    words = set(cells.unique().head(100).str.to_lowercase()) - set(TRUTHS)
    if not words or words in map(set, PAIRS):
        return "boolean"
    # Most text is words, which a few cells show as well as all of them.
    if len(cells) > 2 * _GLANCE and not _of_values(cells.gather_every(len(cells) // _GLANCE)):
        return None
    return _of_values(cells)


def _of_values(text: pl.Series) -> Kind | None:
    cells = text.to_frame("cell")

    def count(test: pl.Expr) -> int:
        return int(cells.select(test.sum()).item())

    def mostly(test: pl.Expr) -> bool:
        odd = cells.height - count(test)
        return odd <= max(cells.height // 5, cells.height >= 3)

    if not mostly(CELL.str.contains(r"\d|^\[\]$|\p{Sc}|(?i)inf|^free$")):
        return None
    if mostly(CELL.str.contains(_VECTOR) | (CELL == "[]")) and count(CELL != "[]"):
        return "vector"
    number, date, duration = numerals.is_number(CELL), times.is_date(CELL), times.is_duration(CELL)
    if count(date & ~number) > count(number & ~date) and mostly(date):
        return "date"
    spans = count(duration)
    worded = spans and not count(CELL.str.contains(":")) and not mostly(number)  # 45, 30 min, 60
    if (
        spans
        and (worded or spans > count(number))
        and mostly(duration | number | CELL.str.contains(r"^\d+ ?[ms]$"))
    ):
        return "duration"
    if mostly(number):
        codes = count(CELL.str.contains(numerals.CODE)) and mostly(CELL.str.contains(r"^\d+$"))
        return "category" if codes else "number"
    if not mostly(CELL.str.contains(_MEASURE)):
        return None
    unit = units.of_numbers(cells["cell"])
    spaced = count(CELL.str.contains(" ", literal=True))
    if unit.word.isupper() and not (spaced or units.known_unit(unit.word)):
        return None  # 3PL and 4WD are codes
    cells = units.without(cells["cell"], unit).to_frame("cell")
    return "number" if unit != units.NO_UNIT and mostly(number) else None
