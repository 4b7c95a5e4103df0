"""Finding rows by their ids or names."""

import logging
from collections.abc import Sequence
from functools import cached_property

from ddpref.errors import InputError, listing, suggest
from ddpref.tables import Table
from ddpref.tables.items import Ints
from ddpref.tables.lookup import find, known_names


class Ids:
    """A table's ids. The column is looked for only once an id is used."""

    def __init__(self, table: Table, stated: str | None) -> None:
        self._table, self.stated = table, stated

    @cached_property
    def column(self) -> str | None:
        return self._table.find(self.stated) if self.stated else self._table.id_column()

    def rows(self, ids: Sequence[object], what: str, *, required: bool) -> list[Ints]:
        """The rows of each id or name in the table. Those it lacks are an error, or a warning."""
        table = self._table
        found = find(table, ids, self.column)
        if missing := [one for one, rows in zip(ids, found, strict=True) if not len(rows)]:
            if not (self.column or known_names(table, None)):
                raise InputError(
                    f"{what} holds ids, and {table.name} has no column that looks like one. Name "
                    "it with id_column (--id-column), or give row positions."
                )
            message = f"{what}: {table.name} has no {listing(missing)}."
            if required:
                hint = suggest(missing[0], known_names(table, self.column))
                raise InputError(f"{message} {hint}" if hint.startswith("Did") else message)
            logging.getLogger("ddpref").warning("%s", message)
        return [rows for rows in found if len(rows)]
