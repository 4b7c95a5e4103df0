"""The pool as the page shows it: its items, and pages of them that are searched and sorted."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial

import numpy as np
import polars as pl
from anyascii import anyascii

from ddpref import media
from ddpref.columns.kinds import ON_A_LINE
from ddpref.errors import InputError
from ddpref.selection.arguments import as_positions
from ddpref.studio.literals import Json
from ddpref.tables import Table
from ddpref.tables.items import Ints, item_keys, with_copies
from ddpref.tables.lookup import find
from ddpref.tables.naming import labels, naming, naming_columns, texts

_PAGE = 60
_LONGEST = 300  # characters of a cell that are sent
_SUGGESTED = 500  # values of a column
_ADDRESS = r"^[A-Za-z][\w+.-]*:\S+$"


class Catalogue:
    def __init__(self, pool: Table) -> None:
        if not pool.height:
            raise InputError(f"{pool.name} has no rows to pick from.")
        self.pool = pool
        self._copies: dict[int, list[int]] = {}
        self.images = media.has_images(pool)
        self.columns = [name for name in pool.columns if pool.kind(name) != "vector"]
        if not self.columns:
            raise InputError(f"{pool.name} holds only vectors. Add a column that names its rows.")
        self.features = pool.feature_columns()
        groups = [name for name in self.features if pool.kind(name) == "category"]
        names = list(dict.fromkeys([*naming_columns(pool), *groups]))
        self._title = list(naming(pool).title) or names[:1]
        self._subtitle = [name for name in names if name not in self._title][:1]
        self.naming = self._title + self._subtitle
        # With no preference to go by, tags such as genres tell most about an item.
        self.informative = sorted(
            self.facts(self.features), key=lambda name: pool.kind(name) != "tags"
        )

    def about(self) -> Json:
        pool = self.pool
        columns = [
            {"name": name, "kind": pool.kind(name), "feature": name in self.features}
            for name in pool.columns
        ]
        about = {"name": pool.name, "size": pool.height, "skipped": pool.skipped}
        return about | {"images": self.images, "columns": columns, "naming": self.naming}

    def facts(self, names: Iterable[str]) -> list[str]:
        """Those of these columns that can be shown under an item's name."""
        found = dict.fromkeys(self.pool.find(name) for name in names if self.pool.has(name))
        return [name for name in found if name in self.columns and name not in self.naming]

    def items(self, rows: Sequence[int], facts: Sequence[str] = ()) -> list[Json]:
        """Each row's position, its title and subtitle, and its cells in the columns `facts`."""
        rows = as_positions(rows, "rows", self.pool).tolist()
        return self._items(self.pool.take(rows), rows, facts) if rows else []

    def saved_items(self, table: Table, facts: Sequence[str] = ()) -> list[Json]:
        """As `items`, for saved rows that have no position in the pool."""
        return self._items(table, [None] * table.height, facts) if table.height else []

    def _items(self, table: Table, rows: Sequence[int | None], facts: Sequence[str]) -> list[Json]:
        def cells(names: list[str]) -> list[str]:
            parts = [texts(table, name) for name in names if table.has(name)]
            return [" ".join(part[at] for part in parts)[:_LONGEST] for at in range(len(rows))]

        columns = map(cells, [self._title, self._subtitle, *([name] for name in facts)])
        return [
            {
                "row": row,
                "title": title or ("Saved item" if row is None else f"Row {row + 1}"),
                "subtitle": subtitle,
                "facts": list(zip(facts, own, strict=True)),
            }
            for row, title, subtitle, *own in zip(rows, *columns, strict=True)
        ]

    def keys(self, rows: Sequence[int]) -> list[str]:
        """What these items are known by, also once rows have been added, removed or moved."""
        rows = as_positions(rows, "rows", self.pool).tolist()
        return self._keys.gather(rows).to_list() if rows else []

    def rows(self, keys: Sequence[str]) -> list[int]:
        """The positions of those of these items that the pool holds, in the same order."""
        if not keys:
            return []
        rows = self._keys.is_in(keys).arg_true()
        found = dict(zip(self._keys.gather(rows), rows, strict=True))
        return [found[key] for key in keys if key in found]

    def with_copies(self, rows: Sequence[int]) -> set[int]:
        """These rows, and those that are the same items. Each is looked up once."""
        if new := [row for row in rows if row not in self._copies]:
            found = with_copies(self.pool, np.array(new))
            same = item_keys(self.pool, found)
            self._copies |= {row: found[same == same[found == row]].tolist() for row in new}
        return {copy for row in rows for copy in self._copies[row]}

    @cached_property
    def _keys(self) -> pl.Series:
        """The id or the name. Rows that share one are told apart by their cells, then numbered."""
        column = self.pool.id_column()
        keys = self._joined([column] if column else naming_columns(self.pool) or self.columns)
        if (shared := keys.is_duplicated()).any():
            cells = self._joined(self.columns).alias("cells").to_frame()
            numbered = pl.format("{}{}", "cells", pl.int_range(pl.len()).over("cells"))
            keys = cells.select(pl.when(shared).then(numbered).otherwise(keys)).to_series()
        return keys

    def _joined(self, names: Sequence[str]) -> pl.Series:
        """Each row's cells in these columns, each between two line breaks."""
        blank = pl.repeat("", self.pool.height)
        cells = [self.pool.labels(name).fill_null("") for name in names]
        return pl.select(pl.concat_str(blank, *cells, blank, separator="\n")).to_series()

    def page(
        self, words: str, sort: str | None, descending: bool, number: int, facts: Sequence[str]
    ) -> Json:
        rows = np.arange(self.pool.height)
        if sort is not None:
            rows = self.pool.cached(
                ("order", sort, descending), partial(self._order, sort, descending)
            )
        for word in _plain(pl.Series([words]))[0].split():
            prose, codes = self._searched
            found = prose.str.contains(word, literal=True)
            found |= codes.str.contains(f"\n{word}\n", literal=True)
            rows = rows[found.to_numpy()[rows]]
        pages = max(math.ceil(len(rows) / _PAGE), 1)
        number = min(max(number, 0), pages - 1)
        shown = rows[number * _PAGE : (number + 1) * _PAGE].tolist()
        place = {"page": number, "pages": pages, "first": number * _PAGE, "total": len(rows)}
        return place | {"items": self.items(shown, facts)}

    def values(self, name: str) -> list[str]:
        """A column's commonest values, to suggest as the user types."""
        cells = self.pool.values(name, self.pool.kind(name))
        counts = cells.drop_nulls().alias("value").value_counts(sort=True)
        return counts["value"].head(_SUGGESTED).sort().to_list()

    def row_named(self, name: str) -> int:
        """The item with this id or name."""
        (rows,) = find(self.pool, [name], self.pool.id_column())
        if not len(rows):
            raise InputError(f"No item is called {name!r}. Choose one of those that are suggested.")
        return int(rows[0])

    def names(self, column: str, values: Sequence[str]) -> list[str]:
        """A column's values as people know them: ids by their items' names."""
        if not self.pool.has(column) or self.pool.find(column) != self.pool.id_column():
            return list(values)
        found = self.pool.locate(column, values)
        names = iter(labels(self.pool, [rows[0] for rows in found if len(rows)]))
        return [next(names) if len(rows) else id for id, rows in zip(values, found, strict=True)]

    def _order(self, name: str, descending: bool) -> Ints:
        """Unknown cells come last either way."""
        if (kind := self.pool.kind(name)) in ON_A_LINE:
            values = pl.Series(self.pool.numbers(name, kind)).fill_nan(None)
        else:
            values = _plain(self.pool.labels(name))
        numbered = values.to_frame("value").with_row_index()
        ordered = numbered.sort(
            "value", descending=descending, nulls_last=True, maintain_order=True
        )
        return ordered["index"].to_numpy().astype(np.int64)

    @cached_property
    def _searched(self) -> tuple[pl.Series, pl.Series]:
        """A row's words, which match in part, and its ids and addresses, which match only whole."""
        names = [n for n in self.columns if n not in self.features or self.pool.kind(n) != "number"]
        codes = [name for name in names if self._holds_codes(name)]
        prose = [name for name in names or self.columns if name not in codes]
        return _plain(self._joined(prose)), _plain(self._joined(codes))

    def _holds_codes(self, name: str) -> bool:
        if name in self.naming:
            return False
        return name == self.pool.id_column() or self.pool.labels(name).str.contains(_ADDRESS).all()


def _plain(text: pl.Series) -> pl.Series:
    """In lower case and as a plain keyboard types it, so that "zoe" finds Zoë and "mo" finds MØ."""
    bare = text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
    return bare.str.replace_many(_keyboard_spellings()).str.to_lowercase()


@cache
def _keyboard_spellings() -> dict[str, str]:
    """For Latin letters and punctuation. Other scripts are searched as they are written."""
    return {
        sign: anyascii(sign)
        for sign in map(chr, range(0x80, 0x2070))
        if unicodedata.name(sign, "").startswith(("LATIN", "MODIFIER"))
        or unicodedata.category(sign).startswith("P")
    }
