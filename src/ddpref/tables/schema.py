"""What a column holds and how its cells are spelled. It is inferred once, for all the rows."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from ddpref.formats.grid import Array
from ddpref.formats.series import inner_type, is_list
from ddpref.language import Kind, fold
from ddpref.tables import lists, numerals, times, units
from ddpref.tables.cells import CELL
from ddpref.tables.kinds import SCALARS, of_lists, of_text, of_type
from ddpref.tables.origin import DateOrder, Mark, Origin
from ddpref.tables.sample import TEXT, Sample
from ddpref.tables.vocabulary import NO_NUMBER

COORDINATE = r"[^\s,;\[\]()]+"
_POINT = r"^-?0\.|\.(?:\d\d?|\d{4,})$"  # a point that cannot be grouping thousands
_LED_BY_DIGIT = r"^\W*(?:[A-Z]{1,3}|kr|zł)?\W*\d"
Votes = Callable[[pl.Expr], list[pl.Expr]]


class Schema(NamedTuple):
    kind: Kind  # as the user declared it, or else as inferred
    inferred: Kind
    unit: units.Unit = units.NO_UNIT
    blanks: tuple[str, ...] = ("",)
    decimal: Mark | None = "."  # None if nothing shows whether 1,234 is near one or a thousand
    order: DateOrder | None = None
    splitter: lists.Splitter = lists.Splitter()
    width: int = 1  # of a vector


def of_array(name: str, cells: Array, origin: Origin) -> Schema:
    """An array's type says all, so no cell is read and Polars is not needed."""
    inferred: Kind = "vector" if cells.ndim > 1 else "boolean" if cells.dtype == bool else "number"
    return _typed(name, _declared(name, origin) or inferred, inferred)


@lru_cache(4096)
def _typed(name: str, kind: Kind, inferred: Kind) -> Schema:
    return Schema(kind, inferred, units.of_header(name) if inferred == "number" else units.NO_UNIT)


def _declared(name: str, origin: Origin) -> Kind | None:
    return origin.kinds.get(fold(name)) if origin.kinds else None


def infer(sample: Sample, inferred: Kind | None = None) -> Schema:
    """`inferred` is given where the column's pieces have settled it."""
    declared = _declared(sample.name, sample.origin)
    if typed := of_type(sample.dtype):
        return _typed(sample.name, declared or typed, typed)
    if is_list(sample.dtype):
        listed = of_lists(sample.cells) if inner_type(sample.dtype).is_numeric() else "tags"
        return Schema(declared or listed, listed, width=_width(sample) if listed == "vector" else 1)
    inferred = inferred or ("number" if sample.is_plain else of_text(sample.known))
    splitter = lists.Splitter()
    if inferred not in (*SCALARS, "vector") or declared == "tags":
        worded, splitter = lists.judge(sample, declared == "tags")
        inferred = inferred or worded
    kind = declared or inferred
    if not sample.is_text:
        return Schema(kind, inferred, splitter=splitter)
    schema = Schema(kind, inferred, units.of_header(sample.name), sample.blanks, splitter=splitter)
    if inferred == "vector":
        schema = schema._replace(width=_width(sample))
    if not (
        kind in SCALARS or inferred in SCALARS or sample.known.str.contains(_LED_BY_DIGIT).any()
    ):
        return schema._replace(decimal=sample.origin.decimal or ".", order=sample.origin.dates)
    unit = _unit(sample, "duration" in (kind, inferred), schema.unit)
    return schema._replace(unit=unit, decimal=_decimal_mark(sample), order=_date_order(sample))


def of_pieces(sample: Sample, pieces: Sequence[Schema]) -> Schema:
    """For several tables end to end: values are judged piece by piece, and words as a whole.

    `pieces` leaves out those with no known cell.
    """
    found = {piece.inferred for piece in pieces}
    specific = found - {"number"} or found  # years are dates, and 0 and 1 are booleans
    settled = specific.pop() if len(specific) == 1 and specific <= {*SCALARS, "vector"} else None
    schema = infer(sample, "tags" if "tags" in found and "text" not in found else settled)
    with_unit = [piece.unit for piece in pieces if piece.unit != units.NO_UNIT]
    return schema._replace(unit=with_unit[0]) if with_unit else schema


def _unit(sample: Sample, timed: bool, headed: units.Unit) -> units.Unit:
    """The cells' own unit, or else the header's."""
    if sample.is_plain:
        return headed
    known = sample.known.filter(~sample.known.str.contains(NO_NUMBER))
    if timed:
        return units.of_durations(known, headed)
    own = units.of_numbers(known)
    return headed if own == units.NO_UNIT else own


def _decimal_mark(sample: Sample) -> Mark | None:
    origin, known = sample.origin, sample.known
    if origin.decimal:
        return origin.decimal
    if sample.is_plain and known.str.contains(_POINT).any():
        return "."
    if not known.str.contains(_LED_BY_DIGIT).any():
        return "."
    found: Mark | None = _spelling(sample, numerals.votes, "number", "[.,]")
    if found or origin.separator == ";":
        return found
    return "." if origin.separator == "," or not known.str.contains(",").any() else None


def _date_order(sample: Sample) -> DateOrder | None:
    stated, known = sample.origin.dates, sample.known
    if stated or sample.is_plain or not known.str.contains(r"\d[-/.] ?\d\d?[-/.]").any():
        return stated
    found: DateOrder | None = _spelling(sample, times.votes, "date", r"^\D*\d\d?[-/.] ?\d\d?[-/.]")
    dotted = known.str.contains(r"^\d\d?\. ?\d\d?\.").any()  # never month first
    return found or ("day-first" if dotted else None)


def _spelling(sample: Sample, votes: Votes, kind: Kind, doubtful: str) -> Any:
    """What the sample shows, or else the whole column, or else the other columns of that kind."""
    shows = sample.known.str.contains(doubtful).any()
    is_open = CELL.cast(pl.String).str.contains(doubtful)
    if found := shows and _winner(sample, votes):
        return found
    if not shows and (sample.is_whole or sample.search(is_open, 1).is_empty()):
        return None
    if found := not sample.is_whole and _winner(sample, votes, sample.scan().filter(is_open)):
        return found
    shown = {_shown_by(other, votes, kind) for other in sample.neighbours()} - {None}
    return shown.pop() if len(shown) == 1 else None


def _shown_by(sample: Sample, votes: Votes, kind: Kind) -> Any:
    """Every column of a wide file may ask every other, so the answers are kept."""
    if kind not in sample.spellings:
        alike = sample.is_text and of_text(sample.known) == kind
        sample.spellings[kind] = _winner(sample, votes) if alike else None
    return sample.spellings[kind]


def _winner(sample: Sample, votes: Votes, cells: pl.LazyFrame | None = None) -> Any:
    """The spelling that most of the cells show, or most of the sample."""
    cells = sample.known.to_frame("cell").lazy() if cells is None else cells
    counts = sample.origin.collect(cells.select(TEXT).select(votes(CELL))).row(0, named=True)
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _width(sample: Sample) -> int:
    """How many numbers most of the column's vectors hold."""
    if isinstance(sample.dtype, pl.Array):
        return sample.dtype.size
    if sample.is_text:
        lengths = sample.known.head(1000).str.count_matches(COORDINATE)
    else:
        lengths = sample.search(CELL.list.len() > 0, 100).list.len()
    return int(min(lengths.filter(lengths > 0).mode().to_list(), default=1))
