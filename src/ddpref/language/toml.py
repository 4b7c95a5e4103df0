"""Laying a preference out as TOML that a person can read and diff."""

from functools import lru_cache
from typing import Any

import tomlkit

_WIDTH = 100


def dumps(data: dict[str, Any]) -> str:
    """One section for each feature and rule, and one for the order."""
    top = {key: value for key, value in data.items() if key not in ("features", "rules", "order")}
    sections = [_lines(top)]
    for name, feature in data.get("features", {}).items():
        rest = {key: value for key, value in feature.items() if key != "affinity"}
        sections.append(f"[features.{_key(name)}]\n{_lines(rest)}")
        if affinity := feature.get("affinity"):  # a line for each value, however long
            lines = (f"{_key(one)} = {_inline(partners)}\n" for one, partners in affinity.items())
            sections.append(f"[features.{_key(name)}.affinity]\n{''.join(lines)}")
    sections += [f"[[rules]]\n{_lines(rule)}" for rule in data.get("rules", [])]
    if order := data.get("order"):
        sections.append(f"[order]\n{_lines(order)}")
    return "\n".join(sections)


def _lines(table: dict[str, Any], prefix: str = "") -> str:
    """A line a key. What is too long for one line gets dotted keys, or wraps."""
    lines = []
    for name, value in table.items():
        key = prefix + _key(name)
        line = f"{key} = {_inline(value)}\n"
        if len(line) > _WIDTH and isinstance(value, dict) and value:
            line = _lines(value, f"{key}.")
        elif len(line) > _WIDTH and isinstance(value, list):
            line = f"{key} = [\n{_wrapped(value)}]\n"
        lines.append(line)
    return "".join(lines)


def _wrapped(values: list[Any]) -> str:
    rows = [" "]
    for item in map(_inline, values):
        if len(rows[-1]) + len(item) + 2 > _WIDTH and rows[-1].strip():
            rows.append(" ")
        rows[-1] += f" {item},"
    return "\n".join(rows) + "\n"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {_inline(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    # tomlkit spells the escape character in a way that only TOML 1.1 readers know.
    return _toml_1_0(tomlkit.item(value).as_string())


@lru_cache(maxsize=1 << 16)  # affinities name each value many times
def _key(name: str) -> str:
    return _toml_1_0(tomlkit.key(name).as_string())


def _toml_1_0(text: str) -> str:
    return "\\\\".join(part.replace("\\e", "\\u001b") for part in text.split("\\\\"))
