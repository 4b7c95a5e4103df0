"""Paragraphs and tables of figures, as plain text and as HTML."""

import textwrap
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

from ddpref.render.terminal import printable

WIDTH = 100


class Section(NamedTuple):
    """A paragraph, then a table whose first row is its header. Either may be empty."""

    text: str
    rows: list[list[str]] = []  # noqa: RUF012
    labels: int = 1  # how many columns hold words rather than figures


def as_text(sections: Iterable[Section]) -> str:
    parts = []
    for section in sections:
        parts += [textwrap.fill(section.text, WIDTH), "\n".join(_lines(section))]
    return "\n\n".join(filter(None, parts))


def _lines(section: Section) -> Iterator[str]:
    rows = [list(map(printable, row)) for row in section.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if c < section.labels else cell.rjust(width)
            for c, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(["", *cells]).rstrip()


def as_html(sections: Iterable[Section]) -> str:
    parts = []
    for text, rows, labels in sections:
        parts += [f"<p>{escape(text)}</p>"] if text else []
        if rows:
            body = "".join(_html_row(row, "td", labels) for row in rows[1:])
            head = _html_row(rows[0], "th", labels)
            parts.append(f"<table><thead>{head}</thead><tbody>{body}</tbody></table>")
    return f'<div class="ddpref-evaluation">{"".join(parts)}</div>'


def _html_row(row: list[str], tag: str, labels: int) -> str:
    cells = (
        f'<{tag} style="text-align: {"left" if c < labels else "right"}">{escape(cell)}</{tag}>'
        for c, cell in enumerate(row)
    )
    return f"<tr>{''.join(cells)}</tr>"
