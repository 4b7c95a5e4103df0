"""Which of a grid's first rows names the columns, if any does."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from ddpref.errors import InputError
from ddpref.tables.cells import BLANKS, SPACES

log = logging.getLogger("ddpref")
HEAD_ROWS = 60
_BELOW = 16  # the rows that a possible header is compared with
Row = Sequence[str | None]
_NUMERIC = re.compile(r"[-+]?[$€£¥]?\d[\d.,:/-]*(?:[eE][-+]?\d+|[ T]\d[\d:.+Z-]+| ?[%€])?")
_COMMENT = re.compile(r"#[ #]\s*\S|// ")


def filled(row: Sequence[object]) -> list[str]:
    return [text for cell in row if cell is not None and (text := str(cell).strip(SPACES))]


def find_header(head: Sequence[Row], name: str) -> tuple[int, Row]:
    """The first row below the header, and the columns' names."""
    rows = [[(cell or "").strip(SPACES) for cell in row] for row in head]
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise InputError(f"{name} is empty. It needs a header row, then a row for each item.")
    top = _below_preamble(rows, used) or _below_title(rows, used)
    below = [rows[at] for at in used if at > top][:_BELOW]
    if top - 1 in used and len(rows[top - 1]) == len(rows[top]) and _is_data(rows[top], below):
        top, below = top - 1, [rows[top], *below]  # no title, but a header that names few columns
    if top != used[0]:
        log.info("%s: skipped the title above the header (%.60r).", name, filled(rows[used[0]])[0])
    if not _is_data(rows[top], below) or _is_series(rows[top]):
        return top + 1, head[top]
    log.warning(
        "%s has no header, so its columns are named 'column 1', 'column 2' and so on. To name "
        "them, put a row of words above %.60r.",
        name,
        " ".join(filled(rows[top])),
    )
    return top, [f"column {number}" for number in range(1, _extent(*rows[top:]) + 1)]


def _extent(*rows: list[str]) -> int:
    return max(next((at for at in range(len(row), 0, -1) if row[at - 1]), 0) for row in rows)


def _columns(top: list[str], below: list[list[str]]) -> list[tuple[str, list[str]]]:
    """Each cell of `top`, and the known cells under it."""
    return [
        (cell, [row[at] for row in below if at < len(row) and row[at] not in BLANKS])
        for at, cell in enumerate(top[:200])
    ]


def _is_numeric(cells: list[str]) -> bool:
    return sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells) > 0.8 * len(cells)


def _below_preamble(rows: list[list[str]], used: list[int]) -> int | None:
    """A row of words that heads a table, below comments or below facts such as "Serial,1234"."""
    widest = 0  # of the rows so far that are no comments
    for count, (before, index) in enumerate(pairwise(used[:-1]), 1):
        if not _COMMENT.match(rows[before][0]):
            widest = max(widest, _extent(rows[before]))
        row, apart = rows[index], index > before + 1
        if (not apart and len(row) - row.count("") <= widest) or _COMMENT.match(row[0]):
            continue
        if any(_NUMERIC.fullmatch(cell) or cell in BLANKS[1:] for cell in row):
            continue
        below, width = [rows[at] for at in used[count + 1 :][:_BELOW]], _extent(row)
        if len(filled(row)) < max(width - 1, 2) or width < median(map(_extent, below)):
            continue
        named = sum(bool(cell) and _is_numeric(cells) for cell, cells in _columns(row, below))
        if not widest:  # but a comment as wide as the table may be its header
            heads = bool(named) or width != _extent(rows[before])
        elif len(used) < 2 * count and len(rows) < HEAD_ROWS:  # a summary below the table
            heads = False
        else:
            heads = (width > widest and (apart or named > 0)) or (width == widest == named)
        if heads:
            return index
    return None


def _below_title(rows: list[list[str]], used: list[int]) -> int:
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
    numbers = all(map(_NUMERIC.fullmatch, filled(rows[index])))
    return used[0] if numbers and counts[index - 1] else index


def _is_data(top: list[str], below: list[list[str]]) -> bool:
    """Whether a row is like those below it."""
    folded = [cell.casefold() for cell in top]
    columns = _columns(top, [row for row in below if [*map(str.casefold, row)] != folded])
    numeric = [
        (cell, cells) for cell, cells in columns if cell not in BLANKS and _is_numeric(cells)
    ]
    if not numeric:
        again = sum(cells.count(cell) > (len(cells) > 5) for cell, cells in columns)
        return len(top) > 1 and 2 * again >= len(top)
    if not all(_NUMERIC.fullmatch(cell) for cell, _ in numeric):
        return False
    return 2 * sum(_belongs(cell, cells) for cell, cells in numeric) > len(numeric)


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
