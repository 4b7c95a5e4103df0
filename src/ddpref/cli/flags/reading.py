"""The flags that say how to read pools and example sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import ddpref
from ddpref.cli.flags.common import EXAMPLES, READING, all_columns, flag, flag_group, pair

if TYPE_CHECKING:
    from ddpref.tables import Table


@flag_group
class Reading:
    """How to read tables.

    Args:
        id_column: The column of ids, in place of the inferred one.
        kind: A column's kind, such as year=category. `ddpref show TABLE` lists the inferred ones.
        dates: How to read 01/02/2024.
        decimal: The decimal mark: a point or a comma.
        separator: The character between cells, or "tab".
        encoding: The text's encoding, such as cp1252.
        sheet: The name of a workbook's sheet.
        join: A table of extra columns.
        join_on: Its key, as in id or id=player_id. Default: the columns that it shares.
        folder: Where the files are that a table or a playlist names.
        classes: For images: a pixel classifier, or a table of boxes to train one on.
    """

    id_column: Annotated[str | None, flag(READING, "COLUMN")] = None
    kind: Annotated[tuple[str, ...], flag(READING, "COLUMN=KIND")] = ()
    dates: Annotated[Literal["day-first", "month-first"] | None, flag(READING, "ORDER")] = None
    decimal: Annotated[Literal[".", ","] | None, flag(READING, "MARK", show_choices=False)] = None
    separator: Annotated[str | None, flag(READING, "CHAR")] = None
    encoding: Annotated[str | None, flag(READING, "NAME")] = None
    sheet: Annotated[str | None, flag(READING, "NAME")] = None
    join: Annotated[str | None, flag(READING, "FILE")] = None
    join_on: Annotated[tuple[str, ...], flag(READING, "COLUMN")] = ()
    folder: Annotated[str | None, flag(READING, "FOLDER")] = None
    classes: Annotated[str | None, flag(READING, "FILE")] = None

    @property
    def files(self) -> list[str | None]:
        return [self.join, self.folder, self.classes]

    @property
    def kinds(self) -> dict[str, str]:
        return dict(pair(one, "--kind", "year=category") for one in self.kind)

    def pool(self, source: str) -> Table:
        table = ddpref.read(source, **self.options(None))
        return replace(table, id=table.find(self.id_column)) if self.id_column else table

    def options(self, pool: Table | None) -> dict[str, Any]:
        """The arguments of `read`. Where there is a pool, its kinds hold for the examples too."""
        return {
            "pool": pool,
            "kinds": self.kinds if pool is None else None,
            "classes": self.classes,
            "join": self.join,
            "join_on": self.join_on or None,
            "folder": self.folder,
            "dates": self.dates,
            "decimal": self.decimal,
            "separator": self.separator,
            "encoding": self.encoding,
            "sheet": self.sheet,
        }


@flag_group
class Learning:
    """How to read example sets.

    Args:
        features: The columns to learn from. Default: all that describe the items.
        set_column: The column that names each row's set, if not "set".
        chosen_column: The column that marks the picked rows, if not "chosen".
        cut: Cut each example, a long log, into sets of this size.
    """

    features: Annotated[tuple[str, ...], flag(EXAMPLES, "COLUMNS")] = ()
    set_column: Annotated[str | None, flag(EXAMPLES, "COLUMN")] = None
    chosen_column: Annotated[str | None, flag(EXAMPLES, "COLUMN")] = None
    cut: Annotated[int | None, flag(EXAMPLES, "N")] = None

    def sets(self, sources: Sequence[str], pool: Table | None, reading: Reading) -> list[Table]:
        from ddpref import media
        from ddpref.learning import read_sets

        found = [
            table for source in sources for table in read_sets(source, **reading.options(pool))
        ]
        if self.cut is None:
            return found
        return [piece for table in found for piece in media.cut(table, self.cut)]

    def arguments(self, table: Table, reading: Reading) -> dict[str, Any]:
        """The arguments of `learn`. The features are columns of `table`."""
        return {
            "features": all_columns(self.features, table) or None,
            "id_column": reading.id_column,
            "set_column": self.set_column,
            "chosen_column": self.chosen_column,
        }
