"""Checking plain data against the language, with messages that name the key."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import msgspec

from ddpref.errors import InputError, suggest

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Value = Any  # a number, or a date, duration or level as its column spells it
_MOST_NESTED = 32


class Section(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True
):
    """A table of the preference file, such as one feature or one rule."""

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


def fold(text: str) -> str:
    """The form in which names and category values match: any case, spacing or Unicode form."""
    return unicodedata.normalize("NFC", text).strip().lower()


def plain(data: Any, key: str, depth: int = 0) -> Any:
    """`data` as built-in types, whatever mix of sections, tuples and NumPy values it came as."""
    if depth > _MOST_NESTED:
        raise InputError(f"{key:.60} is nested more than {_MOST_NESTED} deep.")
    if isinstance(data, Section):
        data = msgspec.to_builtins(data, builtin_types=(dt.date, dt.datetime, dt.time))
    if hasattr(data, "tolist"):
        data = data.tolist()
    if isinstance(data, Mapping):
        return {
            str(name): plain(value, f"{key}.{name}" if key else str(name), depth + 1)
            for name, value in data.items()
            if value is not None
        }
    if isinstance(data, list | tuple | set | frozenset):
        items = sorted(data, key=str) if isinstance(data, set | frozenset) else data
        return [plain(item, key, depth + 1) for item in items]
    if isinstance(data, float) and math.isnan(data):
        raise InputError(f"{key} is not a number (nan).")
    if not isinstance(data, str | int | float | dt.date | dt.time):
        raise InputError(f"{key or 'A preference'} cannot hold a {type(data).__name__}.")
    return data


def convert[S: Section](data: Any, section: type[S], key: str, **ready: Any) -> S:
    """Build `section` from a table, one key at a time. `ready` holds keys already converted."""
    types = {field.name: field.type for field in msgspec.structs.fields(section)}
    given = {}
    for name, value in table(data, key).items():
        path = f"{key}.{name}" if key else name
        if name not in types:
            raise InputError(f"Unknown key {path!r}. {suggest(name, types)}")
        if name not in ready:
            given[name] = _value(value, types[name], path)
    return section(**given, **ready)


def table(data: Any, key: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise InputError(
            f"{key or 'A preference'} must be a table of keys and values, not {data!r}."
        )
    return data


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def check_values(values: Any, key: str, *, finite: bool = True) -> None:
    """Points on a scale must be single values, and in rising order where they are numbers."""
    for value in values:
        if isinstance(value, list | dict) or (finite and is_number(value) and math.isinf(value)):
            raise InputError(f"{key} holds {value!r}, where a single finite value belongs.")
    if all(map(is_number, values)) and list(values) != sorted(values):
        raise InputError(f"{key} must run from low to high, not {list(values)!r}.")


def _value(value: Any, expected: Any, path: str) -> Any:
    if isinstance(value, float) and math.isinf(value):
        raise InputError(f"{path} must be finite, not {value}.")
    try:
        return msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        for option in (expected, *get_args(expected)):
            if get_origin(option) is Literal:
                hint = suggest(value, get_args(option))
                raise InputError(f"{path} cannot be {value!r}. {hint}") from None
        raise InputError(f"{path} cannot be {value!r:.80}: {_wording(error)}.") from None


def _wording(error: msgspec.ValidationError) -> str:
    words = {"float": "a number", "int": "a whole number", "str": "text", "array": "a list"}
    text = re.sub(r" \| null|`|, got .*| - at .*", "", str(error)).lower().replace(" | ", " or ")
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), text)
