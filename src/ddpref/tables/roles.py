"""Which column names the rows, which columns describe them, and where an id is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from ddpref.formats.grid import Array
from ddpref.formats.series import text_of
from ddpref.language import fold
from ddpref.tables import vocabulary as words
from ddpref.tables.cells import CELL, may_hold
from ddpref.tables.column import Column
from ddpref.tables.sample import TEXT
from ddpref.tables.vocabulary import SPACES, words_of

_LINK = r"^(?:[a-zA-Z][\w+.-]*://|www\.|[a-z]+:[a-z]+:)\S+$"
_TOKEN = r"^(?:[\da-fA-F-]{16,}|[\w-]{20,}|[A-Za-z]{0,6}[-_]?\d{3,})$"


def _last_word(name: str) -> str:
    return words_of(re.sub(r"\d", " ", name)).rpartition(" ")[2]


def _mostly(column: Column, pattern: str) -> bool:
    if column.array is not None or not (sample := column.sample).is_text or sample.is_plain:
        return False
    return sample.known.str.contains(pattern).sum() > 0.9 * len(sample.known)


def _likeness(column: Column) -> int:
    """How much a column looks like an id, from 0 to 5, whether or not it is unique.

    Its kind is asked for last, which spares most columns their inference.
    """
    name, word = column.name.lower(), _last_word(column.name)
    worded = ("category", "text", "tags")
    clues: list[tuple[int, object, tuple[str, ...]]] = [
        (5, name in words.ID_WORDS, (*worded, "number")),
        (4, is_headed_as_id(column.name), (*worded, "number")),
        (3, word in words.PLACE_WORDS or _mostly(column, _LINK), worded),
        (2, _mostly(column, _TOKEN) and _mostly(column, r"\d"), ("category",)),
        (1, word in words.CONTACT_WORDS or _is_counter(column), (*worded, "number")),
        (1, name in words.CODE_WORDS or _are_codes(column), ("category",)),
    ]
    return next((rank for rank, seen, kinds in clues if seen and column.schema.kind in kinds), 0)


def _are_codes(column: Column) -> bool:
    """In capitals, as tickers and airports are, and too many to all differ by chance."""
    return _mostly(column, r"^[A-Z][A-Z\d.-]*$") and len(column.sample.known) >= 30


def _is_counter(column: Column) -> bool:
    headed = re.fullmatch(words.COUNTER, column.name.lower())
    return bool(headed and column.sample.known.str.contains(r"^\d+$").all())


def _counts_up(column: Column) -> bool:
    if not re.fullmatch(words.SERIAL, column.name.lower()) or column.schema.kind != "number":
        return False
    numbers = column.sample.known.cast(pl.Int64, strict=False).to_numpy()
    return bool(len(numbers) > 2 and numbers[0] <= 1 and (np.diff(numbers) > 0).all())


def is_headed_as_id(name: str) -> bool:
    return _last_word(name) in words.ID_WORDS or name.lower().startswith("id_")


def _distinct(column: Column) -> float:
    return column.sample.known.n_unique() / max(len(column.sample.cells), 1)


def id_column(columns: Sequence[Column]) -> str | None:
    ranked = [(_likeness(column), column) for column in columns]
    # A list may hold an item twice, so a column that is called "id" need not be quite unique.
    fit = [
        (min(likeness, 4), _distinct(column) >= 0.9, likeness, _distinct(column), -index)
        for index, (likeness, column) in enumerate(ranked)
        if likeness and _distinct(column) >= (0.5 if likeness == 5 else 0.8)
    ]
    return columns[-max(fit)[-1]].name if fit else None


def is_feature(column: Column) -> bool:
    if fold(column.name) in column.origin.kinds:
        return True
    likeness = _likeness(column)
    if likeness >= 3 or (likeness and len(column.sample.known) > 1 and _distinct(column) >= 0.9):
        return False
    return not _counts_up(column) and _varies(column)


def _varies(column: Column) -> bool:
    if (array := column.array) is not None:
        return bool(len(array) and (np.fmin.reduce(array) < np.fmax.reduce(array)).any())
    sample = column.sample
    if column.schema.kind == "vector":
        return sample.cells.drop_nulls().n_unique() > 1
    if sample.known.str.to_lowercase().n_unique() > 1:
        return True
    if sample.is_whole or (sample.known.is_empty() and sample.is_text):
        return False
    if sample.is_text:
        cells = sample.scan().filter(~TEXT.is_in(sample.blanks)).select(TEXT.str.to_lowercase())
    else:
        cells = sample.scan().drop_nulls().drop_nans()
    first = column.origin.collect(cells.head(1))["cell"]
    others = cells.filter(CELL.ne(pl.lit(first).first()))
    return len(first) > 0 and not column.origin.collect(others.head(1)).is_empty()


def _loose(text: pl.Expr) -> pl.Expr:
    """The form that an id shares with its other spellings: any case, 101.0, 00101."""
    return text.str.to_lowercase().str.replace(r"^0*(\d+)(?:\.0*)?$", "$1")


def _strict(text: pl.Expr) -> pl.Expr:
    return text.str.replace(r"^(\d+)\.0*$", "$1")


def locate(column: Column, ids: Sequence[object]) -> list[Array]:
    """An id matches its own spelling or, failing that, the one other spelling that there is."""
    texts = [unicodedata.normalize("NFC", text_of(value) or "").strip(SPACES) for value in ids]
    asked = pl.DataFrame({"cell": pl.Series(texts, dtype=pl.String)})
    asked = asked.select(loose=_loose(CELL), strict=_strict(CELL))
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    if texts:
        for row, loose, strict in _candidates(column, asked["loose"]).iter_rows():
            found[loose][strict].append(row)
    positions = []
    for loose, strict in asked.iter_rows():
        spellings = found[loose] if loose else {}
        only = next(iter(spellings.values())) if len(spellings) == 1 else []
        positions.append(np.array(spellings.get(strict, only), dtype=np.int64))
    return positions


def _candidates(column: Column, wanted: pl.Series) -> pl.DataFrame:
    sample = column.sample
    simple = sample.is_text or sample.dtype.is_numeric()
    cells = (sample.scan() if simple else column.labels.to_frame("cell").lazy()).with_row_index()
    if sample.dtype.is_integer():
        numbers = wanted.cast(sample.dtype, strict=False).drop_nulls()
        cells = cells.filter(CELL.is_in(numbers.implode()))
    else:
        cells = cells.filter(may_hold(CELL.cast(pl.String), filter(None, wanted)))
    text = cells.with_columns(TEXT.str.normalize("NFC"))
    matching = text.filter(_loose(CELL).is_in(wanted.implode()))
    return column.origin.collect(matching.select("index", loose=_loose(CELL), strict=_strict(CELL)))
