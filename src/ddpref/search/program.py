"""Rules as an integer program for HiGHS."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import constraints_of
from ddpref.columns.rules import RuleReader
from ddpref.errors import UndecidedError
from ddpref.search.waiting import patiently

_MARGIN = 1e-8  # in typical costs; wider than the solver's own tolerance
_FEW_NODES = 50
TOO_CLOSE = "The only sets found miss a bound by a rounding error. Widen the bound a little."
OUT_OF_TIME = (
    "The solver ran out of time before it found a set that obeys the rules, or proved that there "
    "is none. Loosen a rule, or give it a weight to make it a wish."
)


class Question(NamedTuple):
    """Is there a set of `sizes[0]` to `sizes[1]` rows, with `include`, that obeys `rules`?"""

    rules: tuple[int, ...]
    sizes: tuple[int, int]
    include: Ints
    grow: int = 0  # 1 seeks the largest such set, -1 the smallest
    loosen: tuple[int, str] | None = None  # seeks the least change to this rule's "low" or "high"
    sides: tuple[str, ...] = ("low", "high")  # of the sums, which bounds count
    spare: bool = False  # seeks the set with the most of `include`, rather than with all


class Solution(NamedTuple):
    taken: Ints  # how many rows of each kind
    slack: float
    cost: float  # what the question seeks to lower
    least: bool  # whether no other has a lower cost


class Program:
    """The variables are how many rows of each kind are picked, the set's size, and a slack."""

    def __init__(
        self, readers: Mapping[int, RuleReader], kinds: Rows, counts: Ints, question: Question
    ) -> None:
        import highspy  # rather than SciPy's copy, which prints to standard output

        n = self.n = len(counts)
        self.linear = constraints_of({r: readers[r] for r in question.rules}, kinds)
        self.question = question
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self.highs.silent()
        self.highs.HandleUserInterrupt = True
        # Presolve is quadratic in the length of a constraint, and overruns the time limit.
        self.highs.setOptionValue("presolve", "on" if n < 2000 else "off")
        self.highs.setOptionValue("mip_rel_gap", 1e-6)
        self.highs.setOptionValue("mip_feasibility_tolerance", 1e-9)
        included = np.isin(kinds.positions, question.include)
        lower = np.append(included & (not question.spare), [question.sizes[0], 0.0])
        upper = np.append(counts, [question.sizes[1], np.inf if question.loosen else 0.0])
        self.highs.addVars(n + 2, lower.astype(float), upper.astype(float))
        self.highs.changeColsIntegrality(n + 1, np.arange(n + 1), np.ones(n + 1, np.uint8))
        costs = np.append(-1.0 * question.spare * included, [-question.grow, 1.0])
        self.highs.changeColsCost(n + 2, np.arange(n + 2), costs)
        self.highs.addRow(0, 0, n + 1, np.arange(n + 1), np.append(np.ones(n), -1))
        self._add_rules(0.0)

    def at_most_one(self, groups: Sequence[Ints]) -> None:
        if groups:
            which = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
            self._at_least(
                which, np.concatenate(groups), -np.ones(len(which)), -np.ones(len(groups))
            )

    def relaxed(self, deadline: float, more: int) -> tuple[float, Ints] | None:
        """If rows could be split: the least cost, and the kinds picked with `more` next best."""
        self.highs.setOptionValue("solve_relaxation", True)
        status = self._run(deadline)
        self.highs.setOptionValue("solve_relaxation", False)
        if status == "kInfeasible":
            return None
        if status != "kOptimal":
            raise UndecidedError(OUT_OF_TIME)
        solution, cost = self.highs.getSolution(), self.highs.getObjectiveValue()
        unused = np.array(solution.col_value[: self.n]) < 1e-9
        order = np.lexsort((np.round(solution.col_dual[: self.n], 9), unused))
        self.highs.clearSolver()  # or HiGHS would first try to complete this answer
        return cost, order[: np.count_nonzero(~unused) + more]

    def solve(self, deadline: float, *, exact: bool = True) -> Solution | None:
        """None if there is proved to be none. A slack that works will do, if time runs out."""
        status = self._run(deadline)
        if status == "kInfeasible" and exact:
            return None
        if status == "kInfeasible":
            raise UndecidedError(TOO_CLOSE)
        solution, least = self.highs.getSolution(), status == "kOptimal"
        if not (least or (self.question.loosen and solution.value_valid)):
            raise UndecidedError(OUT_OF_TIME)
        values = np.array(solution.col_value)
        taken = values[: self.n].round().astype(np.int64)
        if exact and not self.question.loosen and self._oversteps(taken):
            self._add_rules(_MARGIN)
            return self.solve(deadline, exact=False)
        return Solution(taken, float(values[-1]), self.highs.getObjectiveValue(), least)

    def briefly(self, deadline: float) -> Solution | None:
        """A short try, counted in nodes so that it repeats. None proves nothing."""
        self.highs.setOptionValue("mip_max_nodes", _FEW_NODES)
        with suppress(UndecidedError):
            return self.solve(deadline)
        return None

    def _run(self, deadline: float) -> str:
        highs, began = self.highs, time.monotonic()
        if (left := deadline - began) <= 0:
            raise UndecidedError(OUT_OF_TIME)
        highs.setOptionValue("time_limit", left)
        try:
            patiently(highs.run, "Checking the rules", lambda: (time.monotonic() - began) / left)
        except BaseException:
            highs.cancelSolve()
            raise
        return str(highs.getModelStatus().name)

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
