"""Rows that name their own cells: JSON, a music library's XML, and a caller's list of dicts."""

import json
import math
import plistlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np

from ddpref.errors import InputError
from ddpref.formats.grid import Array, Grid, check_width
from ddpref.formats.series import raw_of, text_of


def of_rows(
    rows: Sequence[Any], name: str, counted_in: str | None = None, places: int | Array = 0
) -> Grid:
    """A key that a row lacks is an unknown cell."""
    keys: dict[Any, None] = {}
    for position, row in enumerate(rows):
        if not hasattr(row, "keys"):
            number = places + position if isinstance(places, int) else places[position]
            raise InputError(
                f"Found {row!r:.60} on {counted_in or 'row'} {number} of {name}, where a row needs "
                "named cells."
            )
        keys.update(dict.fromkeys(row.keys()))
    check_width(len(keys), name)
    paths: dict[Any, tuple[Any, ...]] = {key: (key,) for key in keys}
    for key in keys:
        if isinstance(next((row[key] for row in rows if row.get(key) is not None), None), dict):
            for path in _paths([row.get(key) for row in rows], (key,)):
                paths.setdefault(".".join(map(str, path)), path)
    names = list(paths)

    def objects(field: int) -> list[Any]:
        first, *rest = paths[names[field]]
        cells = [row.get(first) for row in rows]
        for key in rest:
            cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        return cells

    grid = Grid(names, len(rows), lambda field: raw_of(objects(field)), counted_in, places, objects)
    return grid._replace(nested=names[len(keys) :])


def _paths(cells: list[Any], path: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    """To the fields that most of these objects have. Rarer keys are data, as in {user: rating}."""
    objects = [cell for cell in cells if isinstance(cell, dict)]
    counts = Counter(key for one in objects for key in one)
    common = [key for key, count in counts.items() if 2 * count >= len(objects)]
    inner = (_paths([one.get(key) for one in objects], (*path, key)) for key in common)
    return list(chain.from_iterable(inner)) or [path]


def read_json(data: bytes, name: str) -> Grid:
    """An object on each line, a list of objects, or an object that holds one such list."""
    first = data.lstrip().partition(b"\n")[0].strip()
    is_lines = first.startswith(b"{") and first.endswith(b"}")
    texts = enumerate(data.splitlines() if is_lines else [data], 1)
    found = {line: _parsed(text, line, name) for line, text in texts if text.strip()}
    rows = list(found.values())
    listed = _listed(rows[0]) if len(rows) == 1 else None
    if not any(rows if listed is None else listed):
        raise InputError(f"{name} is empty. It needs an object for each item.")
    if listed is None:
        return of_rows(rows, name, "line", np.array(list(found)))
    return of_rows(listed, name, "item", 1)


def _parsed(text: bytes, line: int, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"Cannot read line {line + getattr(error, 'lineno', 1) - 1} of {name} as JSON "
            f"({getattr(error, 'msg', 'too deep or long')}). Write a whole object on each line."
        ) from None


def _listed(document: Any) -> list[Any] | None:
    """The items of a document, which an API may have wrapped: {"total": 2, "items": [...]}."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    lists = [one for one in document.values() if isinstance(one, list) and len(one) > 1]
    lists = [one for one in lists if isinstance(one[0], dict)]
    return lists[0] if len(lists) == 1 else None


def read_library(data: bytes, name: str) -> Grid:
    """The tracks of a library that iTunes or Music exported."""
    try:
        tracks = list(plistlib.loads(data, fmt=plistlib.FMT_XML)["Tracks"].values())
    except ExpatError, ValueError, LookupError, TypeError, AttributeError:
        raise InputError(
            f"{name} is XML or HTML, and the only such file that ddpref reads is a whole music "
            "library from iTunes or Music. Export the table as CSV, Excel or JSON."
        ) from None
    grid = of_rows(tracks, name, "item", 1)
    names = ["Total Time (ms)" if key == "Total Time" else key for key in grid.names]
    return grid._replace(names=names, objects=None)


def json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: json_safe(item) for name, item in value.items()}
    if isinstance(value, list):
        return [json_safe(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int) else text_of(value)


def dumps(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
