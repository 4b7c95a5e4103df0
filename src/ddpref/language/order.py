"""The order of the picks. It changes neither the set nor its value."""

from itertools import groupby, pairwise
from typing import Any

import msgspec

from ddpref.errors import InputError
from ddpref.language.schema import Section, Share, convert, is_number, plain, table


class Order(Section, frozen=True):
    """What is wanted of the sequence. An empty order is false, and leaves the picks best first."""

    smooth: tuple[str, ...] = ()  # neighbours are close in these columns
    # For each column, heights from the first pick to the last: 0 is the set's lowest value.
    arc: dict[str, tuple[Share, ...]] = msgspec.field(default_factory=dict)
    space: tuple[str, ...] = ()  # equal values of these columns lie far apart
    by: str | None = None  # a plain sort, in the place of the three above
    descending: bool = False

    @property
    def columns(self) -> list[str]:
        return [self.by] if self.by else list(dict.fromkeys([*self.arc, *self.smooth, *self.space]))

    def plus(self, added: Order) -> Order:
        """Both orders at once. A plain sort combines with nothing, so there `added` wins."""
        if self.by or added.by:
            return added or self
        return Order(
            smooth=tuple(dict.fromkeys(self.smooth + added.smooth)),
            arc=self.arc | added.arc,
            space=tuple(dict.fromkeys(self.space + added.space)),
        )

    def __bool__(self) -> bool:
        return bool(self.columns)

    def __str__(self) -> str:
        if self.by:
            return f"by {self.by}, {'highest' if self.descending else 'lowest'} first"
        arcs = (f"{name} {_course(heights)}" for name, heights in self.arc.items())
        smooth = (f"small steps in {name}" for name in self.smooth)
        spaced = (f"the same {name} far apart" for name in self.space)
        return "; ".join([*arcs, *smooth, *spaced]) or "best first"


def parse_order(data: Any) -> Order:
    """An order from an `Order`, or from a table in the file's shape."""
    given = dict(table(plain(data, "order"), "order"))
    for key in ("smooth", "space"):
        if isinstance(given.get(key), str):
            given[key] = [given[key]]
    arc = table(given.get("arc", {}), "order.arc")
    for name, heights in arc.items():
        if not (isinstance(heights, list) and len(heights) > 1 and all(map(_is_height, heights))):
            raise InputError(
                f"order.arc.{name} cannot be {heights!r:.80}. Give two or more heights from 0 (the "
                "set's lowest) to 1 (its highest), such as [0.2, 1, 0.4]."
            )
    order = convert(given, Order, "order")
    if order.by and (order.smooth or order.arc or order.space):
        raise InputError(
            "order.by sorts by one column, so it does not go with smooth, arc or space. An arc of "
            "[0, 1] rises too, and does."
        )
    if order.descending and not order.by:
        raise InputError("order.descending needs a column to sort by: order.by.")
    return order


def _course(heights: tuple[float, ...]) -> str:
    legs = ("rising" if a < b else "falling" if a > b else "level" for a, b in pairwise(heights))
    return ", then ".join(leg for leg, _ in groupby(legs))


def _is_height(value: Any) -> bool:
    return is_number(value) and 0 <= value <= 1
