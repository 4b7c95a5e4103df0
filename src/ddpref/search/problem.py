"""What a search is asked, and what it finds. Both are plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np

from ddpref.columns import Encoded, Pool, Rows
from ddpref.columns.compiled import Ints
from ddpref.language import Preference
from ddpref.objective import Objective

Method = Literal["auto", "greedy", "dd-select", "lookahead", "exhaustive"]
METHODS: tuple[Method, ...] = get_args(Method)
NO_PRICES: Mapping[int, float] = {}


def _no_rows() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, slots=True, eq=False)
class Problem:
    """Pick the k rows of the pool that the objective values most."""

    preference: Preference
    pool: Pool
    objective: Objective
    k: int | None  # None leaves the size to a budget
    include: Ints = field(default_factory=_no_rows)  # sorted positions
    exclude: Ints = field(default_factory=_no_rows)
    method: Method = "auto"
    seed: int = 0
    fresh: bool = False
    up_to: bool = False
    copies: bool = False  # whether the set may hold two copies of an item
    shortlist: Rows | None = None  # from a pass over the pool that has been made already

    @property
    def available(self) -> int:
        return self.pool.size - len(self.exclude)

    def open(self, rows: Rows) -> Rows:
        """The rows that are not excluded."""
        if not len(self.exclude):
            return rows
        return rows.take(np.flatnonzero(~np.isin(rows.positions, self.exclude)))

    def nth_open(self, counts: Ints) -> Ints:
        """The position of the open row that has `counts` open rows before it."""
        return counts + np.searchsorted(
            self.exclude - np.arange(len(self.exclude)), counts, "right"
        )


class Found(NamedTuple):
    """The best set among `rows`. It obeys the rules if `miss` is 0."""

    rows: Rows
    encoded: list[Encoded]
    members: Ints  # indices into `rows`
    value: float
    miss: float
    lead: float = 0.0  # roughly how far `value` is above a random set's
    prices: Mapping[int, float] = NO_PRICES  # by rule: what a typical cost took off a row's worth
    proved: bool = False  # whether no set of the pool is better

    @property
    def positions(self) -> Ints:
        return self.rows.positions[self.members]

    def without(self, position: int) -> Found:
        return self._replace(members=self.members[self.positions != position])
