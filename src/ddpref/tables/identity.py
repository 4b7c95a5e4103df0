"""Which column names the rows, which columns describe them, and where an id is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from ddpref.language import fold
from ddpref.tables.cells import SPACES, text_of
from ddpref.tables.column import Column
from ddpref.tables.kinds import CELL
from ddpref.tables.origin import Array, ask

_ID_WORDS = {"id", "uri", "uuid", "guid", "isrc", "isbn", "sku", "asin", "doi", "upc", "ean"}
_PLACE_WORDS = {"url", "link", "href", "file", "filename", "path"}
_COUNTER = re.compile(
    r"#|no\.?|nr\.?|idx|index|row|row[ _]?(?:number|num|nr)|unnamed: 0|column 1|__index_level_0__"
)
# Names that a feature may have too, such as a shirt's number, so the cells must also count up.
_SERIAL = re.compile(
    r".*#|(?:.*[\W_])?(?:no|nr|num|number|serial|seq|sequence|line|item|entry|n)\.?|s[lr]?no"
)
_LINK = r"^(?:[a-zA-Z][\w+.-]*://|www\.|[a-z]+:[a-z]+:)\S+$"
_TOKEN = r"^(?:[\da-fA-F-]{16,}|[\w-]{20,}|[A-Za-z]{0,6}[-_]?\d{3,})$"


def _last_word(name: str) -> str:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return words[-1].lower() if words else ""


def _mostly(column: Column, pattern: str) -> bool:
    if column.kind() == "number" or not column.is_textual():
        return False
    return column.known().str.contains(pattern).sum() > 0.9 * len(column.known())


def _likeness(column: Column) -> int:
    """How much a column looks like an id, from 0 to 5, whether or not it is unique."""
    name, word = column.name.lower(), _last_word(column.name)
    if column.kind() in ("vector", "boolean", "date", "duration"):
        return 0
    if word in _ID_WORDS or name.startswith("id_"):
        return 5 if name in _ID_WORDS else 4
    if (word in _PLACE_WORDS and column.kind() != "number") or _mostly(column, _LINK):
        return 3
    if column.kind() == "category" and _mostly(column, _TOKEN) and _mostly(column, r"\d"):
        return 2
    counts = _COUNTER.fullmatch(name) and column.known().str.contains(r"^\d+$").all()
    coded = name in ("key", "code", "slug") and column.kind() == "category"
    return 1 if counts or coded or word in ("email", "mail", "phone") else 0


def _counts_up(column: Column) -> bool:
    if not _SERIAL.fullmatch(column.name.lower()) or column.kind() != "number":
        return False
    numbers = column.known().cast(pl.Int64, strict=False).to_numpy()
    return bool(len(numbers) > 2 and numbers[0] <= 1 and (np.diff(numbers) > 0).all())


def _distinct(column: Column) -> float:
    return column.known().n_unique() / max(len(column.sample()), 1)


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
    if likeness >= 3 or (likeness and len(column.known()) > 1 and _distinct(column) >= 0.9):
        return False
    return not _counts_up(column) and _varies(column)


def _varies(column: Column) -> bool:
    if isinstance(column.empty(), np.ndarray):
        array = np.asarray(column.cells())
        return bool(len(array) and (np.fmin.reduce(array) < np.fmax.reduce(array)).any())
    if column.kind() == "vector":
        return column.sample().drop_nulls().n_unique() > 1
    if column.known().str.to_lowercase().n_unique() > 1:
        return True
    if column.known().is_empty() and column.is_textual():
        return False
    if column.is_textual():
        cell = CELL.cast(pl.String).str.strip_chars(SPACES)
        cells = column.lazy().filter(~cell.is_in(column.blanks())).select(cell.str.to_lowercase())
    else:
        cells = column.lazy().drop_nulls().drop_nans()
    first = ask(cells.head(1), column.origin)["cell"]
    others = cells.filter(CELL.ne(pl.lit(first).first()))
    return len(first) > 0 and not ask(others.head(1), column.origin).is_empty()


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
    empty = pl.Series(column.empty())
    simple = column.is_textual() or empty.dtype.is_numeric()
    cells = (column.lazy() if simple else column.labels().to_frame("cell").lazy()).with_row_index()
    if empty.dtype.is_integer():
        cells = cells.filter(
            CELL.is_in(wanted.cast(empty.dtype, strict=False).drop_nulls().implode())
        )
    text = cells.with_columns(CELL.cast(pl.String).str.strip_chars(SPACES).str.normalize("NFC"))
    matching = text.filter(_loose(CELL).is_in(wanted.implode()))
    return ask(matching.select("index", loose=_loose(CELL), strict=_strict(CELL)), column.origin)
