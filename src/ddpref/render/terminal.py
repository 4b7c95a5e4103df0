"""Text and tables for a terminal. Users' text is never markup there, nor an escape sequence."""

import io
import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console, RenderableType
from rich.text import Text

UNLIMITED = 100_000  # the width of a pipe or a file
_GAP = 2
_LEAST_TEXT = 14  # characters to which a column of text may be cut
_NUMERIC = re.compile(r"[-+<]?[\d.,:]*(e[-+]?\d+)?%?")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out."""
    return _CONTROLS.sub(lambda found: " " if found[0].isspace() else ascii(found[0])[1:-1], text)


def numeric(cells: Iterable[str]) -> bool:
    """Whether a column of cells is best set flush right."""
    return all(map(_NUMERIC.fullmatch, cells))


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def grid(header: Sequence[str], rows: Iterable[Sequence[str]], width: int, keep: int = 1) -> Text:
    """A table that fits `width`: long text is cut, then columns after the first `keep` dropped."""
    columns = [list(map(printable, column)) for column in zip(header, *rows, strict=True)]
    flush = [numeric(column[1:]) for column in columns]
    widths = _widths(columns, flush, width, keep)
    fitted = [
        [_fitted(cell, size, right) for cell in column]
        for column, right, size in zip(columns, flush, widths, strict=False)
    ]
    # Rich's own tables take a millisecond a row.
    lines = [(" " * _GAP).join(row).rstrip() for row in zip(*fitted, strict=True)]
    table = Text("\n".join(lines), no_wrap=True)
    table.stylize("bold", 0, len(lines[0]))
    return table


def _fitted(cell: str, size: int, right: bool) -> str:
    if (spare := size - cell_len(cell)) < 0:
        return set_cell_size(cell, size - 1) + "…"
    return " " * spare + cell if right else cell + " " * spare


def _widths(columns: list[list[str]], flush: list[bool], width: int, keep: int) -> list[int]:
    whole = [max(map(cell_len, column)) for column in columns]
    least = [min(size, _LEAST_TEXT + 4 * (at < keep)) for at, size in enumerate(whole)]
    for at, column in enumerate(columns):
        if flush[at]:  # a number is never cut
            least[at] = max(min(whole[at], _LEAST_TEXT + 4), *map(len, column[1:] or [""]))
    while len(least) > keep and sum(least) + _GAP * (len(least) - 1) > width:
        least.pop()
    spare = width - sum(least) - _GAP * (len(least) - 1)
    if spare >= sum(whole[: len(least)]) - sum(least):
        return whole[: len(least)]
    for _ in range(spare):  # the narrowest of the cut columns grows, and a kept one twice as far
        cut = (at for at, size in enumerate(least) if size < whole[at])
        least[min(cut, key=lambda at: least[at] / (1 + (at < keep)))] += 1
    for _ in range(-spare):
        least[least.index(max(least))] -= max(least) > 1
    return least


def captured(parts: Iterable[RenderableType], width: int) -> str:
    """As plain text."""
    console = Console(file=io.StringIO(), width=width, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        for part in parts:
            if isinstance(part, Text) and part.no_wrap:  # laid out already
                console.out(part.plain, highlight=False)
            else:
                console.print(part)
    return "\n".join(row.rstrip() for row in capture.get().splitlines())
