"""CSV and its relatives, through Polars."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl

from ddpref.errors import InputError
from ddpref.formats.grid import Array, Sheet, check_width

# Text that a spreadsheet would run, after any apostrophes that guard it.
_FORMULA = r"^'*(?:[\t\r]|\s*[-+=@＝＋－＠])"
_NEGATIVE = r"^-(?:-?$|\p{Sc}? ?[\d.,][\d.,:' ]*(?:[eE][-+]?\d+)?[ %\p{Sc}]*$)"
_HEAD_BYTES, _HEAD_LINES = 2**16, 60
_MOST_PADDING = 2**27  # empty cells, added to bring short rows to the width of the longest
_QUOTE, _FEED, _RETURN = b'"\n\r'


def read(data: bytes, separator: str | None, name: str) -> Sheet:
    """`data` is UTF-8."""
    separator = separator or _separator(data)
    cells, lines, widths = _scan(data, separator, name)
    if (widths.max() - widths).sum() > _MOST_PADDING:
        raise InputError(
            f"There are {widths.max():,} cells on line {lines[widths.argmax()]} of {name}, and far "
            "fewer on most. A table needs a cell for each column on each line."
        )
    frame = cells.collect()
    if _QUOTE in data and b'="' in data:  # ="007" makes a spreadsheet keep the zeros
        frame = frame.select(pl.all().str.replace(r'^="([^"]*)"$', "$1").replace("", None))
    if b"'" in data:
        frame = pl.DataFrame([_unguarded(column) for column in frame])
    return Sheet(frame, "line", lines, widths, separator)


def read_lists(data: bytes, separator: str | None, name: str, most: int | None) -> list[list[str]]:
    """The filled cells of each line, however many there are. `most` limits the lines."""
    if most is not None:  # cut at a line's end that lies outside quotes, if there is one
        ends = [found.end() for found in islice(re.finditer(rb"\r?\n|\r", data), most, 2 * most)]
        data = data[: next((end for end in ends if data.count(b'"', 0, end) % 2 == 0), None)]
    cells = _scan(data, separator or _separator(data), name)[0].slice(0, most)
    lists = cells.select(pl.concat_list(pl.all().str.strip_chars().replace("", None)))
    return lists.select(pl.first().list.drop_nulls()).collect().to_series().to_list()


def dumps(columns: Sequence[pl.Series], separator: str) -> str:
    """Columns of text, with an apostrophe before what a spreadsheet would run."""
    frame = pl.DataFrame([_guarded(column) for column in columns])
    frame.columns = _guarded(pl.Series(frame.columns, dtype=pl.String)).to_list()
    return frame.write_csv(separator=separator)


def _guarded(text: pl.Series) -> pl.Series:
    cell = pl.first()
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_NEGATIVE)
    guarded = pl.when(runs).then("'" + cell).otherwise(cell)
    return text.to_frame().select(guarded.alias(text.name)).to_series()


def _unguarded(text: pl.Series) -> pl.Series:
    marked = text.str.starts_with("'")
    if not marked.any():
        return text
    return text.str.slice(1).zip_with((marked & text.str.contains(_FORMULA)).fill_null(False), text)


def _separator(data: bytes) -> str:
    import clevercsv

    lines = data[:_HEAD_BYTES].replace(b"\0", b"").decode(errors="ignore").splitlines()
    dialect = clevercsv.Detector().detect("\n".join(lines[:_HEAD_LINES]), delimiters=list(",;\t|"))
    return str((dialect and dialect.delimiter) or ",")


def _scan(data: bytes, separator: str, name: str) -> tuple[pl.LazyFrame, Array, Array]:
    """The cells, and for each row its line and how many cells it has."""
    mark = separator.encode()
    if not _is_standard(data, mark):
        data = _standardised(data, mark, name)
    lines, widths = _measure(data, mark)
    check_width(widths.max(), name)
    cells = pl.scan_csv(
        data or b"\n",
        has_header=False,
        separator=separator,
        schema={str(field): pl.String for field in range(widths.max())},
        null_values="",
        missing_columns="insert",
    )
    return cells, lines, widths


def _is_standard(data: bytes, mark: bytes) -> bool:
    """Whether quotes and line ends follow RFC 4180, the only form that Polars reads rightly."""
    codes = np.frombuffer(data, np.uint8)

    def beside(places: Array, allowed: bytes) -> bool:
        return not codes.take(places, mode="clip").tobytes().translate(None, allowed)

    quotes, returns = (
        np.flatnonzero(codes == code) if code in data else np.empty(0, np.int64)
        for code in (_QUOTE, _RETURN)
    )
    return (
        mark != b" "
        and len(quotes) % 2 == 0
        and beside(quotes[::2] - 1, mark + b'\n"')
        and beside(quotes[1::2] + 1, mark + b'\r\n"')
        and beside(returns + 1, b"\n")
    )


def _standardised(data: bytes, mark: bytes, name: str) -> bytes:
    """Quotes that do not enclose a whole cell are text, and any line end is a line feed."""
    inner = rb"[^%s\r\n]" % re.escape(mark)
    quoted = rb' *(?P<quoted>"(?:[^"]|"")*+")(?: *(?!%s))' % inner
    if mark == b" ":  # a run of spaces is one separator
        quoted = rb'(?P<quoted>"(?:[^"]|"")*+")(?!%s)| +' % inner
    pattern = rb'(?<!%s)(?:%s|(?P<text>%s*"%s*))|(?P<end>\r+\n|\r)' % (inner, quoted, inner, inner)

    def mend(found: re.Match[bytes]) -> bytes:
        text = found["text"]
        if text is None:
            return b"\n" if found["end"] else found["quoted"] or b""
        if text.lstrip().startswith(b'"') and text.count(b'"') % 2:
            raise InputError(
                f"The quotes on line {len(data[: found.end()].splitlines())} of {name} do not pair "
                'up. Put quotes around the whole cell, and double any quote inside it: "12"" mix".'
            )
        return b'"' + text.replace(b'"', b'""') + b'"'

    return re.sub(pattern, mend, data)


def _measure(data: bytes, mark: bytes) -> tuple[Array, Array]:
    """Each row's first line and its number of cells, neither of which Polars reports."""
    others = bytes(set(range(256)) - {*mark, _QUOTE, _FEED})
    marks = np.frombuffer(data.translate(None, others) + b"\n"[data.endswith(b"\n") :], np.uint8)
    feeds = np.flatnonzero(marks == _FEED)
    if _QUOTE not in data:
        return np.arange(1, len(feeds) + 1), np.diff(feeds, prepend=-1)
    outside = ~np.logical_xor.accumulate(marks == _QUOTE)
    last_lines = np.flatnonzero(outside[feeds])[:-1]  # from 0, of all rows but the last
    starts = np.append(0, feeds[last_lines] + 1)
    separators = np.add.reduceat((marks == mark[0]) & outside, starts, dtype=np.int32)
    return np.append(1, last_lines + 2), separators + 1
