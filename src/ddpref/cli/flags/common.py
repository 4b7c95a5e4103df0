"""The sections of the help, single flags, and the forms that values take."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, dataclass_transform

from cyclopts import Group, Parameter, Token

from ddpref.errors import InputError

if TYPE_CHECKING:
    from ddpref.tables import Table

_WHOLE = re.compile(r"[+-]?[0-9]{1,30}")
_DECIMAL = re.compile(r"[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]{1,2})?")
MAIN, PREFERENCE, RULES, ORDER, ITEMS, OUTPUT, SEARCH, EXAMPLES, READING = map(
    Group.create_ordered,
    ("Options", "Preference", "Rules", "Order", "Items", "Output", "Search", "Examples", "Tables"),
)


def _whole(_: Any, tokens: Sequence[Token]) -> int:
    """Cyclopts would round 2.5."""
    if not _WHOLE.fullmatch(tokens[0].value):
        raise ValueError("Give a whole number.")
    return int(tokens[0].value)


def flag(group: Group, metavar: str | None = None, **settings: Any) -> Parameter:
    if metavar == "N":
        settings["converter"] = _whole
    return Parameter(group=group, metavar=metavar, **settings)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def flag_group[T: type](cls: T) -> T:
    """A class whose fields are flags of any command that takes it. Its docstring is their help."""
    dataclass(frozen=True, kw_only=True)(cls)
    return Parameter(name="*")(cls)


Learner = Literal["auto", "choice", "kde"]
Count = Annotated[int, flag(MAIN, "N")]
Size = Annotated[int, flag(MAIN, "N", name="-k", help="The size of a set. Default: 10.")]
Seed = Annotated[int, flag(MAIN, "N", help="Decides all that is random. Default: 0.")]
Alpha = Annotated[
    float | None, flag(MAIN, "0..1", help="The trade-off: 0 is depth alone, 1 diversity alone.")
]
Scheduler = Annotated[
    str | None, flag(SEARCH, "ADDRESS", help="Read and score the pool on this Dask cluster.")
]
Json = Annotated[bool, flag(OUTPUT, help="Print one JSON object.")]
Report = Annotated[str | None, flag(OUTPUT, "FILE", help="Write a self-contained HTML report.")]
Output = Annotated[str | None, flag(OUTPUT, "FILE", name=("--output", "-o"))]


def pair(given: str, option: str, example: str) -> tuple[str, str]:
    name, _, value = given.rpartition("=")
    if not name.strip() or not value.strip():
        raise malformed(given, option, example)
    return name.strip(), value.strip()


def malformed(given: str, option: str, example: str) -> InputError:
    return InputError(f"{option} cannot be {given!r}. Write it like this: {option} {example}")


def several(given: str) -> list[str]:
    return [one.strip() for one in given.split(",") if one.strip()]


def columns(given: str, table: Table) -> list[str]:
    """Names with commas between them, unless the commas are part of one name."""
    return [table.find(name) for name in ([given] if table.has(given) else several(given))]


def all_columns(values: Sequence[str], table: Table) -> list[str]:
    """The columns of a flag that may be repeated, each once."""
    return list(dict.fromkeys(name for given in values for name in columns(given, table)))


def value(given: str) -> int | float | str:
    """A number, or else the text, for its column to read."""
    text = given.strip()
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text


def value_in(given: str, name: str, table: Table) -> int | float | str:
    """A value of a column. 2.000 and 2,000 mean what they would in its cells."""
    text = given.strip()
    if not re.fullmatch(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}", text):
        return value(text)
    if not (mark := table.schema(name).decimal):
        raise InputError(
            f"No number in column {name!r} shows whether the mark in {text} starts the decimals or "
            "groups the thousands. Name the decimal mark: --decimal . or --decimal ,"
        )
    return value(text.replace(",", ".") if mark in text else re.sub("[.,]", "", text))


def window(given: str, name: str, table: Table) -> list[int | float | str]:
    """The two ends of `90..130`. One that is left out is infinite."""
    ends = zip(given.split("..", 1), (-math.inf, math.inf), strict=True)
    return [value_in(end, name, table) if end.strip() else far for end, far in ends]
