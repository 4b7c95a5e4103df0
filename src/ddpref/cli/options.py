"""Options that several commands share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter, Token

import ddpref
from ddpref.errors import InputError

if TYPE_CHECKING:
    from ddpref.tables import Table

MAIN, SEARCH, ITEMS, RULES, OUTPUT, EXAMPLES, READING = (
    Group(name, sort_key=place)
    for place, name in enumerate(
        ("Options", "Search", "Items", "Rules", "Output", "Examples", "Reading tables")
    )
)


def _whole(_: Any, tokens: Sequence[Token]) -> int:
    """Cyclopts would round 2.5."""
    if not re.fullmatch(r"[+-]?[0-9]{1,30}", tokens[0].value):
        raise ValueError("Give a whole number.")
    return int(tokens[0].value)


def flag(group: Group, metavar: str | None = None, **settings: Any) -> Parameter:
    if metavar == "N":
        settings["converter"] = _whole
    return Parameter(group=group, metavar=metavar, **settings)


Learner = Literal["auto", "choice", "kde"]
Count = Annotated[int, flag(MAIN, "N")]
Size = Annotated[int, flag(MAIN, "N", name="-k", help="The size of a set. Default: 10.")]
Seed = Annotated[int, flag(MAIN, "N", help="Decides all that is random. Default: 0.")]
Alpha = Annotated[
    float | None, flag(MAIN, "0..1", help="The trade-off: 0 is depth alone, 1 diversity alone.")
]
Pref = Annotated[str | None, flag(MAIN, "FILE", help="The preference, a TOML file.")]
Json = Annotated[bool, flag(OUTPUT, help="Print one JSON object.")]
Report = Annotated[str | None, flag(OUTPUT, "FILE", help="Write a self-contained HTML report.")]
Output = Annotated[str | None, flag(OUTPUT, "FILE", name=("--output", "-o"))]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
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
        join: A table of extra columns, matched on the columns that it shares with the pool.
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
    folder: Annotated[str | None, flag(READING, "FOLDER")] = None
    classes: Annotated[str | None, flag(READING, "FILE")] = None

    @property
    def files(self) -> list[str | None]:
        return [self.join, self.folder, self.classes]

    def pool(self, source: str) -> "Table":
        table = self.examples(source, None)
        return replace(table, id=table.find(self.id_column)) if self.id_column else table

    def examples(self, source: str, pool: "Table | None") -> "Table":
        """Where there is a pool, its columns' kinds hold for the examples too."""
        kinds: Any = dict(pair(one, "--kind", "year=category") for one in self.kind)
        return ddpref.read(
            source,
            pool=pool,
            kinds=kinds if pool is None else None,
            classes=self.classes,
            join=self.join,
            folder=self.folder,
            dates=self.dates,
            decimal=self.decimal,
            separator=self.separator,
            encoding=self.encoding,
            sheet=self.sheet,
        )


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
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

    def sets(self, sources: Sequence[str], pool: "Table | None", reading: Reading) -> list["Table"]:
        from ddpref import media

        found = [reading.examples(source, pool) for source in sources]
        if self.cut is None:
            return found
        return [piece for table in found for piece in media.cut(table, self.cut)]

    def marks(self, reading: Reading) -> dict[str, Any]:
        """The arguments of `learn` that tell sets and items apart."""
        names = {"set_column": self.set_column, "chosen_column": self.chosen_column}
        return {"id_column": reading.id_column, **names}

    def arguments(self, table: "Table", reading: Reading) -> dict[str, Any]:
        """Those, and the features, which are columns of `table`."""
        features = [name for given in self.features for name in columns(given, table)]
        return {"features": features or None, **self.marks(reading)}


def pair(given: str, option: str, example: str) -> tuple[str, str]:
    name, _, value = given.rpartition("=")
    if not name.strip() or not value.strip():
        raise malformed(given, option, example)
    return name.strip(), value.strip()


def malformed(given: str, option: str, example: str) -> InputError:
    return InputError(f"{option} cannot be {given!r}. Write it like this: {option} {example}")


def several(given: str) -> list[str]:
    return [one.strip() for one in given.split(",") if one.strip()]


def columns(given: str, table: "Table") -> list[str]:
    """Names with commas between them, unless the commas are part of one name."""
    return [table.find(name) for name in ([given] if table.has(given) else several(given))]


def preference(path: str) -> ddpref.Preference:
    return ddpref.load("/dev/stdin" if path == "-" else path)
