"""The order of the picks as flags."""

from typing import TYPE_CHECKING, Annotated

from ddpref.cli.flags.common import ORDER, all_columns, flag, flag_group, pair, several, value
from ddpref.errors import InputError
from ddpref.language.order import Order, parse_order

if TYPE_CHECKING:
    from ddpref.tables import Table


@flag_group
class Ordering:
    """The order of the picks. Default: best first.

    Args:
        smooth: Keep neighbours close in these, as in tempo,key.
        arc: Follow heights from 0 (the set's lowest) to 1, as in energy=0.2,1,0.4.
        space: Keep equal values far apart, as in artist.
        order_by: Sort the picks by a column instead.
        descending: Sort them from high to low.
    """

    smooth: Annotated[tuple[str, ...], flag(ORDER, "COLUMNS")] = ()
    arc: Annotated[tuple[str, ...], flag(ORDER, "COLUMN=HEIGHTS")] = ()
    space: Annotated[tuple[str, ...], flag(ORDER, "COLUMNS")] = ()
    order_by: Annotated[str | None, flag(ORDER, "COLUMN")] = None
    descending: Annotated[bool, flag(ORDER)] = False

    def order(self, pool: Table) -> Order:
        if self.descending and self.order_by is None:
            raise InputError("--descending needs a column to sort by: --order-by COLUMN.")
        if self.order_by is not None and (self.smooth or self.arc or self.space):
            raise InputError(
                "--order-by sorts by one column alone. To rise through a column with --smooth, "
                f"--arc or --space, give --arc '{self.order_by}=0,1' in its place."
            )
        arcs = (pair(given, "--arc", "energy=0.2,1,0.4") for given in self.arc)
        return parse_order(
            {
                "smooth": all_columns(self.smooth, pool),
                "arc": {pool.find(name): list(map(value, several(at))) for name, at in arcs},
                "space": all_columns(self.space, pool),
                "by": None if self.order_by is None else pool.find(self.order_by),
                "descending": self.descending,
            }
        )
