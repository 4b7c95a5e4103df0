"""Which columns name a row for people, and how rows and cells are shown to them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ddpref.tables import vocabulary
from ddpref.tables.table import Table
from ddpref.tables.values import rounded, seconds_in
from ddpref.tables.vocabulary import words_of

_MAKERS = [rf"\b{word}s?( names?)?( s)?$" for word in vocabulary.MAKERS]  # "artist name s" is one
_GLANCE = 2000
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)[:.\d]*(?:Z|\+00:?00)?")


class Naming(NamedTuple):
    """The columns that hold an item's title and its maker. A person's name may take two."""

    title: tuple[str, ...] = ()
    maker: str | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.title, self.maker] if self.maker else list(self.title)

    @property
    def of_works(self) -> bool:
        """Whether a title and a maker settle the item. A brand's shirt comes in several sizes."""
        return any(word in words_of(self.maker or "") for word in vocabulary.MAKERS_OF_WORKS)

    def titles(self, table: Table) -> pl.Series:
        return _joined(table, self.title)


def glance(table: Table) -> Table:
    """Up to 2,000 rows, typed by themselves. They tell what the columns are for."""

    def drawn() -> Table:
        sample = table.sample()
        return sample.take(np.linspace(0, sample.height - 1, _GLANCE).astype(np.int64)).alone()

    return table if table.height <= _GLANCE else table.cached("glance", drawn)


def naming(table: Table) -> Naming:
    """The title and maker columns, by their headers and cells. With no title there is no maker."""
    return table.cached("naming", lambda: _naming(glance(table)))


def _naming(table: Table) -> Naming:
    headers = {name: words_of(name) for name in table.columns if not name.isdigit()}

    def headed(pattern: str) -> list[str]:
        found = [name for name, words in headers.items() if re.search(pattern, words)]
        return [name for name in found if is_worded(table, name)]

    own = [(name,) for name in headed(vocabulary.OWN_TITLE)]
    person = list(zip(headed(vocabulary.FIRST_NAME), headed(vocabulary.LAST_NAME), strict=False))
    others = [name for name in headers if is_title(name) and is_worded(table, name)]
    if not (own or person or others):
        return Naming()
    makers = [name for pattern in _MAKERS for name in headed(pattern)]
    # An album's artist may be "Various Artists", so the item's own comes first.
    maker = min(
        makers,
        key=lambda name: bool(re.search(vocabulary.NOT_THE_ITEM, headers[name])),
        default=None,
    )
    for title in [*own, *person]:
        # A log repeats its songs, so titles are counted against pairs of title and maker.
        items = _distinct(table, [*title, maker]) if maker else table.height
        if _distinct(table, title) >= 0.3 * items:
            return Naming(title, maker)
    return next((Naming((name,), maker) for name in others if tells_apart(table, name)), Naming())


def is_title(header: str) -> bool:
    """Whether a header may be that of an item's own name, and not its maker's or its album's."""
    words = words_of(header)
    others = (*_MAKERS, vocabulary.NOT_THE_ITEM, vocabulary.FIRST_NAME, vocabulary.LAST_NAME)
    general = re.search(vocabulary.ANY_TITLE, words) and not any(
        re.search(other, words) for other in others
    )
    return bool(general or re.search(vocabulary.OWN_TITLE, words))


def is_worded(table: Table, name: str) -> bool:
    return table.kind(name) in ("text", "category", "tags") and not table.has_fields(name)


def tells_apart(table: Table, name: str) -> bool:
    """Whether nearly every row has a value of its own in this column."""
    return _distinct(glance(table), [name]) > 0.8 * glance(table).height


def _distinct(table: Table, names: Sequence[str]) -> int:
    return _joined(table, names).n_unique()


def _joined(table: Table, names: Sequence[str]) -> pl.Series:
    """The cells of these columns with a space between; null where all are unknown."""
    cells = pl.concat_str(map(table.labels, names), separator=" ", ignore_nulls=True)
    return pl.select(cells.replace("", None)).to_series()


def naming_columns(table: Table) -> list[str]:
    """The columns by which a person knows a row: its title and maker, other words, or its id."""
    return table.cached("naming columns", lambda: _naming_columns(table))


def _naming_columns(table: Table) -> list[str]:
    if columns := naming(table).columns:
        return columns
    if table.id and table.has(table.id):
        return [table.find(table.id)]
    key, few = table.id_column(), glance(table)
    for name in table.columns:
        is_name = name != key and is_worded(table, name) and table.kind(name) != "tags"
        if is_name and tells_apart(table, name):
            is_code = few.labels(name).str.contains(r"^\S*\d\S*$").all()  # no better than the id
            if not (key and is_code):
                return [name]
    return [key] if key else []


def labels(table: Table, rows: Sequence[int]) -> list[str]:
    """A name for each of these rows, such as "Low Tide – The Harbour Lights"."""
    taken, named = table.take(rows), naming(table)
    columns = [named.titles(taken).to_list()] if named.title else []
    columns += [texts(taken, name) for name in naming_columns(table) if name not in named.title]
    return [
        " – ".join(filter(None, (column[at] for column in columns))) or f"row {row}"
        for at, row in enumerate(rows)
    ]


def texts(table: Table, name: str) -> list[str]:
    """A column's cells as written, "" if unknown. Decimals and timestamps are shortened."""
    cells = [cell or "" for cell in table.labels(name)]
    if table.kind(name) == "date":
        return [_TIMESTAMP.sub(r"\1 \2", cell) for cell in cells]
    if table.kind(name) != "number":
        return cells
    if (unit := table.unit(name)).is_time and not table.fault(name):
        numbers = table.numbers(name)
        if seconds := seconds_in(unit, np.nanmin(numbers, initial=np.inf)):
            return ["" if np.isnan(n) else rounded(n * seconds, "duration", 1) for n in numbers]
    return [
        f"{float(cell):.4g}" if re.fullmatch(r"-?\d{1,3}\.\d{5,}(e.*)?", cell) else cell
        for cell in cells
    ]
