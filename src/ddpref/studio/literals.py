"""A preference's data, in a form that passes through JSON and JavaScript unchanged."""

import datetime as dt
import math
import tomllib
from typing import Any

from ddpref.errors import InputError
from ddpref.language.schema import Section, plain

Json = dict[str, Any]
_LITERAL = "$toml"  # wraps a date, an infinity or a long integer, which JSON would change


def for_page(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: for_page(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(for_page, data))
    if isinstance(data, dt.date | dt.time):
        return {_LITERAL: data.isoformat()}
    if isinstance(data, int | float) and (abs(data) >= 2**53 or math.isinf(data)):
        return {_LITERAL: repr(data)}
    return data


def section_for_page(section: Section) -> Json:
    """A rule or a feature, with the keys that its file would have."""
    return dict(for_page(plain(section, "")))


def from_page(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(from_page, data))
    if not isinstance(data, dict):
        return data
    if list(data) != [_LITERAL]:
        return {key: from_page(value) for key, value in data.items()}
    try:
        return tomllib.loads(f"value = {data[_LITERAL]}")["value"]
    except tomllib.TOMLDecodeError:
        raise InputError(f"{data[_LITERAL]!r} is not a value that a preference can hold.") from None
