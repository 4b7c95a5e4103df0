"""What kind of column some cells make, judged from a sample of them."""

import re

import numpy as np
import polars as pl

from ddpref.language import Kind
from ddpref.tables import numerals, times, units
from ddpref.tables.cells import NO_NUMBER, PAIRS, TRUTHS, inner_type
from ddpref.tables.origin import Array

_BLOCKS, _BLOCK = 8, 1250
SAMPLE_ROWS = _BLOCKS * _BLOCK
CELL = pl.col("cell")
SCALARS = ("number", "duration", "date", "boolean")
_VECTOR = r"^\[\s*(?:(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|(?i:nan|null))[,\s]*)+\]$"
_LISTED = r"""^\[\s*(?:(?:'.*'|".*")\s*)?\]$"""  # ['rock', 'pop'], as Python and JSON print lists
_PLURAL = re.compile(r"(?i)(?:\(s\)|(?:^|[ _])(?:tags|genres|keywords|artists|authors|topics))$")
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,3}|[\pL\pN]\S*"


def sample_rows(height: int) -> Array:
    """A few runs of rows, spread evenly. They depend on the height alone, not on any partition."""
    if height <= SAMPLE_ROWS:
        return np.arange(height)
    starts = np.linspace(0, height - _BLOCK, _BLOCKS).astype(np.int64)
    return (starts[:, None] + np.arange(_BLOCK)).ravel()


def of_type(dtype: pl.DataType) -> Kind | None:
    """The kind that a column's type settles, if it does."""
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "date" if isinstance(dtype, pl.Date | pl.Datetime) else "duration"
    return "boolean" if isinstance(dtype, pl.Boolean) else None


def of_lists(sample: pl.Series) -> Kind:
    """Whole numbers in lists of differing length are labels, not coordinates."""
    inner = inner_type(sample)
    lengths = sample.cast(pl.List(inner)).list.len()
    even = lengths.filter(lengths > 0).n_unique() <= 1
    return "vector" if inner.is_float() or (inner.is_numeric() and even) else "tags"


def of_values(known: pl.Series) -> Kind | None:
    """The kind of text that spells numbers, dates or the like, a few typos allowed."""
    if known.is_empty():
        return None
    cells = known.to_frame("cell").filter(~CELL.str.contains(NO_NUMBER))

    def count(test: pl.Expr) -> int:
        return int(cells.select(test.sum()).item())

    def mostly(test: pl.Expr) -> bool:
        odd = cells.height - count(test)
        return cells.height > 0 and odd <= max(cells.height // 5, cells.height >= 3)

    words = set(cells["cell"].str.to_lowercase().unique().head(len(TRUTHS) + 3)) - set(TRUTHS)
    if cells.height and (not words or words in map(set, PAIRS)):
        return "boolean"
    if not mostly(CELL.str.contains(r"\d|^\[\]$|\p{Sc}|(?i)inf|^free$")):
        return None
    if mostly(CELL.str.contains(_VECTOR) | (CELL == "[]")) and count(CELL != "[]"):
        return "vector"
    number, date, duration = numerals.is_number(CELL), times.is_date(CELL), times.is_duration(CELL)
    if count(date & ~number) > count(number & ~date) and mostly(date):
        return "date"
    worded = count(duration & ~CELL.str.contains(":")) and not mostly(number)  # 45, 30 min, 60
    if (worded or count(duration) > count(number)) and mostly(
        duration | number | CELL.str.contains(r"^\d+ ?[ms]$")
    ):
        return "duration"
    if mostly(number):
        codes = count(CELL.str.contains(numerals.CODE)) and mostly(CELL.str.contains(r"^\d+$"))
        return "category" if codes else "number"
    unit = units.of_numbers(cells["cell"])
    cells = units.without(cells["cell"], unit).to_frame("cell")
    return "number" if unit != units.NO_UNIT and mostly(number) else None


def is_prose(known: pl.Series) -> bool:
    """Free text is long, or is a few words that seldom repeat."""
    words = _words(known)
    return words >= 8 or (words >= 2.5 and known.n_unique() > 0.8 * len(known))


def _words(cells: pl.Series) -> float:
    return float(cells.str.count_matches(_WORD).sum()) / max(len(cells), 1)


def separator(known: pl.Series) -> str | None:
    """What parts the values of a cell if these cells are lists: ";", "|", "," or "[]"."""
    if len(known) and known.str.contains(_LISTED).all():
        return "[]"
    plain = known.str.replace_all(r"&#?\w+;|\w+://\S+", "")
    for mark in ";|,":
        lists = plain.filter(plain.str.contains(mark, literal=True))
        if lists.is_empty() or _words(lists.str.split(mark).explode()) > 5:
            continue
        tight = lists.str.contains(rf"[^\d\s][{mark}]\S|[{mark}][^\d\s]").sum() / len(lists)
        share = len(lists) / len(known)
        if tight >= (0.8 if mark == "," else 0.5) and (share >= 0.05 or not is_prose(known)):
            return mark
        if (mark != "," and share >= 0.3) or (
            (mark != "," or share >= 0.1) and _recur(plain, mark)
        ):
            return mark
    return None


def _recur(cells: pl.Series, mark: str) -> bool:
    """A tag comes both first and later in lists. In "Butter, salted" each part has its place."""
    lists = [[part.strip() for part in cell.split(mark)] for cell in cells.unique().to_list()]
    roaming = {parts[0] for parts in lists} & {part for parts in lists for part in parts[1:]}
    listed = [part for parts in lists if len(parts) > 1 for part in parts]
    tags = sum(part in roaming and not re.match(r"[\d.]+ ", part) for part in listed)
    return tags >= 0.3 * len(listed)


def is_plural(name: str) -> bool:
    """A header may promise lists, though no row of a small table happens to hold one."""
    return bool(_PLURAL.search(name))


def marks(known: pl.Series) -> str:
    """What parts cells that are said to be tags. A rare comma belongs to a name."""
    commas = known.filter(known.str.contains(",", literal=True))
    common = commas.n_unique() > 1 and len(commas) >= 0.25 * len(known)
    listed = common or (len(commas) and _recur(known, ","))
    return ",;|" if listed and not known.str.contains("[;|]").any() else ";|"


def split(text: pl.Series, marks: str) -> pl.Series:
    """Each cell as a list of its untrimmed parts."""
    if not marks:
        return text.to_frame().select(pl.concat_list(pl.first())).to_series()
    if marks == "[]":
        items = text.str.extract_all(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
        return items.list.eval(pl.element().str.slice(1).str.head(-1))
    for mark in marks[1:]:
        text = text.str.replace_all(mark, marks[0], literal=True)
    return text.str.split(marks[0])
