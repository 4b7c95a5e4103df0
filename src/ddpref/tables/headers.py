"""Which of a grid's first rows names the columns, if any does."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import median

from ddpref.errors import InputError
from ddpref.tables.vocabulary import (
    BLANKS,
    ID_WORDS,
    ITEM_WORDS,
    NO_NUMBER,
    PEOPLE,
    PLACE_WORDS,
    SPACES,
    words_of,
)

log = logging.getLogger("ddpref")
HEAD_ROWS = 60
BELOW = 16  # the rows that a possible header is compared with
Row = list[str]  # trimmed cells, "" where empty
NUMERIC = re.compile(r"[-+]?[$€£¥]?\d[\d.,:/-]*(?:[eE][-+]?\d+|[ T]\d[\d:.+Z-]+| ?[%€])?")
COMMENT = re.compile(r"#[ #]\s*\S|// ")


def unique_names(names: Sequence[object]) -> tuple[str, ...]:
    """Names as they are shown. Repeated ones are numbered, and a missing one is "column N"."""
    if isinstance(names, range):
        return _numbered(len(names))
    shown = [
        ("" if name is None else str(name)).strip(SPACES) or f"column {position}"
        for position, name in enumerate(names, 1)
    ]
    if len(set(shown)) == len(shown):
        return tuple(shown)
    counts, seen = Counter(shown), Counter[str]()
    for index, name in enumerate(shown):
        while counts[name] > 1 and shown[index] in counts:
            seen[name] += 1
            shown[index] = f"{name} ({seen[name]})"
    return tuple(shown)


@lru_cache(16)
def _numbered(width: int) -> tuple[str, ...]:
    return tuple(map(str, range(width)))


def filled(row: Sequence[object]) -> list[str]:
    return [text for cell in row if cell is not None and (text := str(cell).strip(SPACES))]


def find_header(rows: list[Row], name: str, plain_text: bool) -> tuple[int, Row]:
    """The first row below the header, and the columns' names."""
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise InputError(f"{name} is empty. It needs a header row, then a row for each item.")
    top = _below_title(rows, used)
    below = [rows[at] for at in used if at > top][:BELOW]
    if top - 1 in used and len(rows[top - 1]) == len(rows[top]) and _is_data(rows[top], below):
        top, below = top - 1, [rows[top], *below]  # no title, but a header that names few columns
    if top != used[0]:
        log.info("%s: skipped the title above the header (%.60r).", name, filled(rows[used[0]])[0])
    is_item = _is_data(rows[top], below)
    if _is_list([rows[top], *below]):
        is_item = _starts_with_item(rows[top][0], [row[0] for row in below], plain_text)
        if not is_item:
            log.warning("%s: took %.60r for the header, not for an item.", name, rows[top][0])
    if not is_item or _is_series(rows[top]):
        return top + 1, rows[top]
    log.warning(
        "%s has no header, so its columns are named 'column 1', 'column 2' and so on. To name "
        "them, put a row of words above %.60r.",
        name,
        " ".join(filled(rows[top])),
    )
    return top, [f"column {number}" for number in range(1, extent(*rows[top:]) + 1)]


def extent(*rows: Row) -> int:
    """How far the filled cells reach."""
    return max(next((at for at in range(len(row), 0, -1) if row[at - 1]), 0) for row in rows)


def _columns(top: list[str], below: list[Row]) -> list[tuple[str, list[str]]]:
    """Each cell of `top`, and the known cells under it."""
    return [
        (cell, [row[at] for row in below if at < len(row) and row[at] not in BLANKS])
        for at, cell in enumerate(top[:200])
    ]


def _is_numeric(cells: list[str]) -> bool:
    return sum(bool(NUMERIC.fullmatch(cell)) for cell in cells) > 0.8 * len(cells)


def numbers_named(row: Row, below: list[Row]) -> int | None:
    """How many columns of numbers a row would name. None if it is no header for the rows below."""
    names = filled(row)
    if len(names) < 2 or not below or COMMENT.match(row[0]):
        return None
    if any(
        NUMERIC.fullmatch(cell) or cell in BLANKS or re.match(NO_NUMBER, cell) for cell in names
    ):
        return None
    start = row.index(names[0])
    if len(names) < extent(row) - start - 1 or extent(row) < median(map(extent, below)):
        return None
    return sum(bool(cell) and _is_numeric(cells) for cell, cells in _columns(row, below))


def _below_title(rows: list[Row], used: list[int]) -> int:
    """The first row that is about as full as those below it."""
    counts = [len(filled(row)) for row in rows]
    usual = max(Counter(counts[index] for index in used).items(), key=lambda item: item[::-1])[0]
    for index in used[:-1]:
        cells = filled(rows[index])
        apart = not counts[index + 1] and len(cells) < usual - 1
        title = (
            len(cells) <= usual / 2 or apart or (cells[0].startswith("# ") and len(cells) < usual)
        )
        if usual == 2 and not rows[index][0] and counts[index + 1]:
            title = False  # an unnamed index, and one column
        if not title:
            break
    else:
        index = used[0] if usual < 2 or len(used) < 2 else used[-1]
    numbers = all(map(NUMERIC.fullmatch, filled(rows[index])))
    return used[0] if numbers and counts[index - 1] else index


def _is_data(top: list[str], below: list[Row]) -> bool:
    """Whether a row is like those below it."""
    folded = [cell.casefold() for cell in top]
    columns = _columns(top, [row for row in below if [*map(str.casefold, row)] != folded])
    numeric = [
        (cell, cells) for cell, cells in columns if cell not in BLANKS and _is_numeric(cells)
    ]
    if not numeric:
        again = sum(cells.count(cell) > (len(cells) > 5) for cell, cells in columns)
        return len(top) > 1 and 2 * again >= len(top)
    if not all(NUMERIC.fullmatch(cell) for cell, _ in numeric):
        return False
    return 2 * sum(_belongs(cell, cells) for cell, cells in numeric) > len(numeric)


def _is_list(rows: list[Row]) -> bool:
    """Whether these are distinct names, one a line, with a first that looks like the others."""
    if len(rows) < 2 or extent(*rows) > 1:
        return False
    first, *rest = cells = [row[0] for row in rows]
    words = {word.removesuffix("s") for word in words_of(first).split()}
    if words & {*ITEM_WORDS, *ID_WORDS, *PLACE_WORDS} or re.search(PEOPLE, first):
        return False

    def form(text: str) -> tuple[bool, ...]:
        return text.islower(), text.isupper(), any(map(str.isdigit, text))

    return (
        len(set(cells)) == len(cells) and form(first) in map(form, rest) and not _is_numeric(rest)
    )


def _starts_with_item(first: str, rest: list[str], plain_text: bool) -> bool:
    """A header is mostly one word, so Ann Lee above full names is an item, and Fruit is not.

    Among single words the cells show nothing. Then a .txt file has no header, and any other has.
    """
    words = sum(map(str.isalpha, rest))
    if first.isalpha():
        return plain_text and words > 0
    return plain_text or words < len(rest) / 2


def _is_series(row: list[str]) -> bool:
    """Whether numbers name the columns: 0, 1, 2, or years, or wavelengths."""
    numbers = [_size(cell) for cell in row if re.fullmatch(r"[\d.]+", cell)]
    steps = {round(b - a, 6) for a, b in pairwise(numbers)}
    if len(numbers) > 5 and (min(steps) > 0 or max(steps) < 0):
        return True
    whole = all(number % 1 == 0 for number in numbers)
    even = len(numbers) > 2 and whole and len(steps) == 1 and steps != {0}
    return even or numbers in ([0, 1], [1, 2]) or filled(row) == ["0"]


def _belongs(cell: str, cells: list[str]) -> bool:
    """Whether a number is spelled like those below it, and is not far from their size."""

    def form(text: str) -> tuple[str, bool]:
        return re.sub(r"[\d.,]|^[-+]|[eE][-+]?", "", text), bool(re.fullmatch(r"(19|20)\d\d", text))

    sizes = [_size(one) for one in cells if form(one) == form(cell)]
    return len(sizes) > len(cells) / 4 and _size(cell) <= 10 * max(*sizes, 1)


def _size(text: str) -> float:
    found = re.search(r"\d+(?:\.\d+)?", text)
    return float(found[0]) if found else 0.0
