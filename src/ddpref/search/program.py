"""Rules as an integer program for HiGHS."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import constraints_of
from ddpref.columns.rules import RuleReader
from ddpref.errors import UndecidedError
from ddpref.search.waiting import patiently

_MARGIN = 1e-8  # in typical costs; wider than the solver's own tolerance
TOO_CLOSE = "The only sets found miss a bound by a rounding error. Widen the bound a little."


class Question(NamedTuple):
    """Is there a set of `sizes[0]` to `sizes[1]` rows, with `include`, that obeys `rules`?"""

    rules: tuple[int, ...]
    sizes: tuple[int, int]
    include: Ints
    grow: int = 0  # 1 seeks the largest such set, -1 the smallest
    loosen: tuple[int, str] | None = None  # seeks the least change to this rule's "low" or "high"
    sides: tuple[str, ...] = ("low", "high")  # of the sums, which bounds count


class Program:
    """The variables are how many rows of each kind are picked, the set's size, and a slack."""

    def __init__(
        self, readers: Sequence[RuleReader], kinds: Rows, counts: Ints, question: Question
    ) -> None:
        import highspy  # rather than SciPy's copy, which prints to standard output

        n = self.n = len(counts)
        self.linear, self.question = constraints_of(readers, kinds, question.rules), question
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self.highs.silent()
        self.highs.HandleUserInterrupt = True
        # Presolve is quadratic in the length of a constraint, and overruns the time limit.
        self.highs.setOptionValue("presolve", "on" if n < 2000 else "off")
        self.highs.setOptionValue("mip_rel_gap", 1e-6)
        self.highs.setOptionValue("mip_feasibility_tolerance", 1e-9)
        lower = np.append(np.isin(kinds.positions, question.include), [question.sizes[0], 0.0])
        upper = np.append(counts, [question.sizes[1], np.inf if question.loosen else 0.0])
        self.highs.addVars(n + 2, lower.astype(float), upper.astype(float))
        self.highs.changeColsIntegrality(n + 1, np.arange(n + 1), np.ones(n + 1, np.uint8))
        self.highs.changeColsCost(2, [n, n + 1], [-question.grow, 1.0])
        self.highs.addRow(0, 0, n + 1, np.arange(n + 1), np.append(np.ones(n), -1))
        self._add_rules(0.0)

    def at_most_one(self, groups: Sequence[Ints]) -> None:
        if groups:
            which = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
            self._at_least(
                which, np.concatenate(groups), -np.ones(len(which)), -np.ones(len(groups))
            )

    def solve(self, deadline: float, *, exact: bool = True) -> tuple[Ints, float] | None:
        """How many of each kind to pick, and the slack; None if that is proved impossible."""
        highs, began = self.highs, time.monotonic()
        left = max(deadline - began, 0.01)
        highs.setOptionValue("time_limit", left)
        try:
            patiently(highs.run, "Checking the rules", lambda: (time.monotonic() - began) / left)
        except BaseException:
            highs.cancelSolve()
            raise
        status = highs.getModelStatus().name
        if status == "kInfeasible" and exact:
            return None
        if status == "kInfeasible":
            raise UndecidedError(TOO_CLOSE)
        if status != "kOptimal" or began > deadline:
            raise UndecidedError(
                "The solver ran out of time before it found a set that obeys the rules, or proved "
                "that there is none. Loosen a rule, or give it a weight to make it a wish."
            )
        values = np.array(highs.getSolution().col_value)
        taken = values[: self.n].round().astype(np.int64)
        if exact and not self.question.loosen and self._oversteps(taken):
            self._add_rules(_MARGIN)
            return self.solve(deadline, exact=False)
        return taken, float(values[-1])

    def _sides(self) -> list[tuple[str, int, Floats]]:
        """Each side as sign * total >= limit."""
        bounds, sides = self.linear.bounds, []
        for side, sign in (("low", 1), ("high", -1)):
            counts = ~bounds["summed"] | (side in self.question.sides)
            sides.append((side, sign, np.where(counts, sign * bounds[side], -np.inf)))
        return sides

    def _add_rules(self, margin: float) -> None:
        row, constraint, coefficient, bounds = self.linear
        every, (rule, loosened) = np.arange(len(bounds)), self.question.loosen or (-1, "")
        for side, sign, limit in self._sides():
            loose = ~bounds["firm"] & (bounds["rule"] == rule) & (side == loosened)
            self._at_least(
                np.concatenate([constraint, every, every]),
                np.concatenate([row, every * 0 + self.n, every * 0 + self.n + 1]),
                np.concatenate([sign * coefficient, -sign * bounds[f"{side}_share"], loose]),
                limit + margin * bounds["summed"],
            )

    def _at_least(self, constraint: Ints, variable: Ints, value: Array, limit: Floats) -> None:
        order = np.argsort(constraint, kind="stable")
        order = order[(value[order] != 0) & np.isfinite(limit)[constraint[order]]]
        wanted = np.flatnonzero(np.isfinite(limit))
        starts = constraint[order].searchsorted(wanted)
        matrix = (len(order), starts, variable[order], value[order])
        self.highs.addRows(len(wanted), limit[wanted], np.full(len(wanted), np.inf), *matrix)

    def _oversteps(self, taken: Ints) -> bool:
        """Whether a sum is past its bound by less than the solver can see."""
        row, constraint, coefficient, bounds = self.linear
        load = np.bincount(constraint, coefficient * taken[row], len(bounds))
        return any(
            (bounds["summed"] & (sign * load < limit - 1e-11 * (1 + abs(limit)))).any()
            for _, sign, limit in self._sides()
        )
