"""The pool as the page shows it: its columns, and pages of rows that are searched and sorted."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from ddpref import media
from ddpref.columns.compiled import Ints
from ddpref.columns.kinds import ON_A_LINE
from ddpref.errors import InputError
from ddpref.language import fold
from ddpref.tables import Table
from ddpref.tables.naming import naming_columns, texts

BATCH = 20  # as in the paper's rover study
_PAGE = 60
_LONGEST = 300  # characters of a cell that are sent
_SUGGESTED = 500  # values of a column


class Catalogue:
    def __init__(self, pool: Table) -> None:
        self.pool = pool
        self.images = media.has_images(pool)
        self.columns = [name for name in pool.columns if pool.kind(name) != "vector"]
        if not self.columns:
            raise InputError(f"{pool.name} holds only vectors. Add a column that names its rows.")
        self.features = pool.feature_columns()

    def about(self) -> dict[str, Any]:
        pool = self.pool
        columns = [
            {"name": name, "kind": pool.kind(name), "feature": name in self.features}
            for name in pool.columns
        ]
        title, subtitle = self._names
        sizes = {"name": pool.name, "size": pool.height, "images": self.images}
        return sizes | {"columns": columns, "title": title, "subtitle": subtitle}

    @cached_property
    def _names(self) -> tuple[str | None, str | None]:
        """The columns that say best what a row is: a title, and a maker or a group."""
        groups = [name for name in self.features if self.pool.kind(name) == "category"]
        names = [*dict.fromkeys([*naming_columns(self.pool), *groups]), None, None]
        return names[0], names[1]

    def items(self, rows: Sequence[int], only: Sequence[str] | None = None) -> list[dict[str, Any]]:
        """Each row's position, and its cells in the order of the columns that are not vectors.

        With `only`, the cells are blank but for those columns and the naming ones.
        """
        return self._items(self.pool.take(rows), rows, only)

    def strangers(self, table: Table) -> list[dict[str, Any]]:
        """As `items`, for rows that have no position in the pool."""
        return self._items(table, [None] * table.height, None)

    def _items(
        self, table: Table, rows: Sequence[int | None], only: Sequence[str] | None
    ) -> list[dict[str, Any]]:
        wanted = {fold(name) for name in (*self._names, *(only or ())) if name}
        columns = [
            [cell[:_LONGEST] for cell in texts(table, name)]
            if table.has(name) and (only is None or fold(name) in wanted)
            else [""] * len(rows)
            for name in self.columns
        ]
        return [{"row": row, "cells": cells} for row, *cells in zip(rows, *columns, strict=True)]

    def page(self, words: str, sort: str | None, descending: bool, number: int) -> dict[str, Any]:
        rows = np.arange(self.pool.height)
        if sort is not None:
            rows = self.pool.cached(
                ("order", sort, descending), partial(self._order, sort, descending)
            )
        for word in _plain(pl.Series([words]))[0].split():
            rows = rows[self._text.str.contains(word, literal=True).to_numpy()[rows]]
        pages = max(-(-len(rows) // _PAGE), 1)
        number = min(max(number, 0), pages - 1)
        shown = rows[number * _PAGE : (number + 1) * _PAGE].tolist()
        place = {"page": number, "pages": pages, "first": number * _PAGE, "total": len(rows)}
        return place | {"items": self.items(shown)}

    def batch(self) -> list[dict[str, Any]]:
        size = self.pool.height
        drawn = np.random.default_rng().choice(size, min(BATCH, size), replace=False)
        return self.items(drawn.tolist())

    def values(self, name: str) -> list[str]:
        """A column's commonest values, to suggest as the user types."""
        tagged = self.pool.kind(name) == "tags"
        cells = (
            self.pool.tags(name).explode(empty_as_null=True) if tagged else self.pool.labels(name)
        )
        counts = cells.drop_nulls().alias("value").value_counts(sort=True)
        return counts["value"].head(_SUGGESTED).sort().to_list()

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
    def _text(self) -> pl.Series:
        """What a search looks through: every cell of a row but its measurements."""
        names = [n for n in self.columns if n not in self.features or self.pool.kind(n) != "number"]
        cells = [self.pool.labels(name).fill_null("") for name in names or self.columns]
        blank = pl.repeat("", self.pool.height)
        return _plain(pl.select(pl.concat_str(blank, *cells, separator="\n")).to_series())


def _plain(text: pl.Series) -> pl.Series:
    """In lower case and without accents, so that "zoe" finds Zoë."""
    return text.str.normalize("NFD").str.replace_all("[\u0300-\u036f]", "").str.to_lowercase()
