"""Quality shapes: how good each value of a feature is, from 0 to 1."""

from typing import Any, Literal

from ddpref.errors import InputError, suggest
from ddpref.language.schema import Section, Share, Value, check_values, convert, is_number, table

# Each shape, and the keys that may accompany it.
_SHAPES = {
    "between": ("within",),
    "near": ("within",),
    "points": (),
    "values": ("otherwise", "combine"),
    "query": (),
    "like": (),
    "all": (),
    "any": (),
}


class Shape(Section, frozen=True):
    """A quality with settings. Exactly one shape is set."""

    between: tuple[Value, Value] | None = None
    near: Value = None
    within: Value = None  # how far from `near` or `between` the quality reaches 0
    points: tuple[tuple[Value, Share], ...] | None = None
    values: dict[str, Share] | None = None
    otherwise: Share | None = None
    combine: Literal["max", "mean", "sum"] | None = (
        None  # over a cell's tags or words; default "max"
    )
    query: str | tuple[float, ...] | None = None
    like: tuple[str | tuple[float, ...], ...] | None = None  # closeness to the nearest example
    all: dict[str, Any] | None = None  # a quality for each of several columns, multiplied
    any: tuple[dict[str, Any], ...] | None = None  # the best of several such products

    @property
    def joint(self) -> tuple[dict[str, Quality], ...]:
        """The alternatives of a quality over several columns; empty for any other shape."""
        return (self.all,) if self.all else self.any or ()


Quality = Literal["high", "low"] | Shape | float


def parse_quality(data: Any, key: str) -> Quality:
    if data == "high":
        return "high"
    if data == "low":
        return "low"
    if is_number(data) and 0 <= data <= 1:
        return float(data)
    if not isinstance(data, dict):
        raise InputError(
            f"{key} cannot be {data!r}. {suggest(data, ['high', 'low'])} "
            "Other shapes are tables, such as { between = [90, 130] }."
        )
    ready: dict[str, Any] = {}
    if "all" in data:
        ready["all"] = _product(data["all"], f"{key}.all")
    if "any" in data:
        options = data["any"] if isinstance(data["any"], list) else [data["any"]]
        ready["any"] = tuple(_product(option, f"{key}.any") for option in options)
    shape = convert(data, Shape, key, **ready)
    _check(shape, list(data), key)
    return shape


def _product(data: Any, key: str) -> dict[str, Quality]:
    parts = {name: parse_quality(part, f"{key}.{name}") for name, part in table(data, key).items()}
    if not parts or any(isinstance(part, Shape) and part.joint for part in parts.values()):
        raise InputError(f'{key} takes a simple quality for each column: {{ size = "low", ... }}.')
    return parts


def _check(shape: Shape, given: list[str], key: str) -> None:
    named = [name for name in given if name in _SHAPES]
    if len(named) != 1:
        raise InputError(f"{key} takes exactly one of {', '.join(_SHAPES)}; it has {given}.")
    (name,) = named
    if extra := [other for other in given if other != name and other not in _SHAPES[name]]:
        raise InputError(f"{key}.{extra[0]} does not go with {name}.")
    if getattr(shape, name) in ((), "") or (shape.values == {} and shape.otherwise is None):
        raise InputError(f"{key}.{name} is empty.")
    if shape.points:
        check_values([value for value, _ in shape.points], f"{key}.points")
    # An open end is infinite, and on a cycle a range may wrap, so the ends are checked singly.
    for end in shape.between or ():
        check_values([end], f"{key}.between", finite=False)
    for single in ("near", "within"):
        check_values([getattr(shape, single)], f"{key}.{single}")
    if is_number(shape.within) and shape.within <= 0:
        raise InputError(f"{key}.within must be above 0, not {shape.within}.")
