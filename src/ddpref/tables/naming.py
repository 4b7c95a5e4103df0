"""How rows and values are named for people."""

import datetime as dt
import math
import re
from collections.abc import Sequence

from ddpref.language import Kind
from ddpref.tables.table import Table
from ddpref.tables.values import spell

_TITLE = re.compile(
    r"((track|song|item|product|food|full|display) )?(title|name|headline)|track|song"
)
_MAKER = re.compile(r"(artist|author|composer|brand|creator)s?( names?)?( s)?")
_DAY = 86_400
_DATE_FORMS = ((365 * _DAY, 4), (28 * _DAY, 7), (_DAY, 10), (60, 16))  # a step, and what it keeps


def naming_columns(table: Table) -> list[str]:
    """The columns by which a person knows a row: its title and maker, or else its id."""
    return table.cached("naming columns", lambda: _naming_columns(table))


def _naming_columns(table: Table) -> list[str]:
    words = {name: " ".join(re.findall(r"[^\W_]+", name.lower())) for name in table.columns}
    titles, makers = (
        [name for name in table.columns if pattern.fullmatch(words[name])][:1]
        for pattern in (_TITLE, _MAKER)
    )
    if titles:
        return titles + makers
    if table.id and table.has(table.id):
        return [table.find(table.id)]
    head, key = table.take(range(min(table.height, 200))), table.id_column()
    for name in table.columns:
        worded = name != key and table.kind(name) in ("text", "category")
        if worded and head.labels(name).n_unique() > 0.8 * head.height:
            return [name]
    return [key] if key else []


def labels(table: Table, rows: Sequence[int]) -> list[str]:
    """A name for each of these rows, such as "Low Tide – The Harbour Lights"."""
    taken = table.take(rows)
    columns = [texts(taken, name) for name in naming_columns(table)]
    return [
        " – ".join(filter(None, (column[at] for column in columns))) or f"row {row}"
        for at, row in enumerate(rows)
    ]


def texts(table: Table, name: str) -> list[str]:
    """A column's cells as they are written, but for long decimals; "" where unknown."""
    cells = [cell or "" for cell in table.labels(name)]
    if table.kind(name) != "number":
        return cells
    return [
        f"{float(cell):.4g}" if re.fullmatch(r"-?\d{1,3}\.\d{5,}(e.*)?", cell) else cell
        for cell in cells
    ]


def rounded(number: float, kind: Kind, step: float) -> str:
    """A number in a column's units, with no more detail than tells it from one a `step` away."""
    if kind == "date":
        size = next((size for least, size in _DATE_FORMS if step >= least), 19)
        return date_of(number).isoformat(" ")[:size]
    digits = -math.floor(math.log10(step) + 1e-9) if step > 0 else 6
    if kind == "duration":
        return str(spell(round(number, max(digits, 0)), kind))
    number = round(number, max(digits, 0) if abs(number) < 1e4 else digits) + 0.0
    return f"{number:,.15g}" if abs(number) >= 1e4 else f"{number:.12g}"  # years take no comma


def date_of(seconds: float) -> dt.datetime:
    return dt.datetime.fromisoformat(str(spell(seconds, "date")))
