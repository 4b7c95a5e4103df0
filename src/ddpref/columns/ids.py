"""Finding rows by their ids."""

import logging
from collections.abc import Sequence
from functools import cached_property

from ddpref.columns.compiled import Ints
from ddpref.errors import InputError, listing
from ddpref.tables import Table


class Ids:
    """A table's ids. The column is looked for only once an id is used."""

    def __init__(self, table: Table, stated: str | None) -> None:
        self._table, self.stated = table, stated

    @cached_property
    def column(self) -> str | None:
        return self._table.find(self.stated) if self.stated else self._table.id_column()

    def rows(self, ids: Sequence[object], what: str, *, required: bool) -> list[Ints]:
        """The rows of each id that the table holds. Those it lacks are an error, or a warning."""
        table = self._table
        if self.column is None:
            raise InputError(
                f"{what} holds ids, and {table.name} has no column that looks like one. Name it "
                "with id_column (--id-column), or give row positions."
            )
        found = table.locate(self.column, ids)
        if missing := [one for one, rows in zip(ids, found, strict=True) if not len(rows)]:
            message = f"{what}: column {self.column!r} of {table.name} has no {listing(missing)}."
            if required:
                raise InputError(message)
            logging.getLogger("ddpref").warning("%s", message)
        return [rows for rows in found if len(rows)]
