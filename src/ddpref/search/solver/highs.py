"""Solving an integer program with HiGHS, on as few of its variables as will do."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.errors import UndecidedError
from ddpref.search.waiting import patiently

TOLERANCE = 1e-7  # in the objective, whose coefficients are about 1
FEW_NODES, ALL_NODES = 50, 2**31 - 1  # of the solver's search tree
_MOST_IN_USE = 200
_SLIGHT = 1e-5  # a gap of this share of the objective is not worth a long search
TOO_CLOSE = "The only sets found miss a bound by a rounding error. Widen the bound a little."
OUT_OF_TIME = (
    "The solver ran out of time before it found a set that obeys the rules, or proved that there "
    "is none. Loosen a rule, or give it a weight to make it a wish."
)
_OPTIONS = {
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": TOLERANCE,
    "mip_feasibility_tolerance": 1e-9,
    "large_matrix_value": np.inf,
    "infinite_cost": np.inf,
    "infinite_bound": np.inf,
}
# In a search of limited effort for the best answer, these cost more time than they save.
_TO_IMPROVE = {
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_pool_soft_limit": 20,
}


class Relaxation(NamedTuple):
    """The optimum if the variables could be fractions."""

    values: Floats
    reduced_costs: Floats
    duals: Floats


class Best(NamedTuple):
    values: Floats
    proved: bool  # whether no other values are better
    gap: float  # to the relaxation


@dataclass(eq=False)
class Model:
    """The least `costs @ x`, where all of x but the last are whole numbers."""

    lower: Floats
    upper: Floats
    costs: Floats
    family: Ints  # variables with one number are shortlisted together, and those with -1 always
    limits: Floats = field(default_factory=lambda: np.empty(0))
    entries: list[tuple[Ints, Ints, Floats]] = field(default_factory=list)

    def at_least(self, limits: Floats, constraint: Ints, variable: Ints, value: Floats) -> None:
        """Add constraints, as a sparse matrix in their order."""
        self.entries.append((constraint + len(self.limits), variable, value))
        self.limits = np.append(self.limits, limits)

    def relaxed(self, deadline: float) -> Relaxation | None:
        """None proves that there is no answer."""
        if (self.lower > self.upper).any():
            return None
        highs = self._highs(np.ones(len(self.costs), bool), self.lower)
        highs.setOptionValue("presolve", "off")
        if (status := _run(highs, deadline)) == "kInfeasible":
            return None
        if status != "kOptimal":
            raise UndecidedError(OUT_OF_TIME if status == "kTimeLimit" else TOO_CLOSE)
        found = highs.getSolution()
        return Relaxation(*map(np.array, (found.col_value, found.col_dual, found.row_dual)))

    def solve(self, deadline: float, best: Floats | None, nodes: int, near: float) -> Best | None:
        """None proves that there is no answer. One with a gap under `near` will do, unproved.

        The relaxation shortlists the variables: first the likeliest, then all that could help. To
        move a variable from its relaxed value costs at least its reduced cost. So once an answer is
        known, any variable that is dearer than that answer's gap stays where it is.
        """
        if (relaxed := self.relaxed(deadline)) is None:
            return None
        # Each try takes in so many unused variables, with so much effort.
        tries = [(40, FEW_NODES), (100, nodes), (400, nodes), (len(self.costs), nodes)]
        if nodes == ALL_NODES:
            tries = [(200, FEW_NODES), (600, FEW_NODES), tries[-1]]
        is_whole, proved = not (self.costs[-1] or (self.costs % 1).any()), False
        for count, effort in tries:
            gap = np.inf if best is None else float(self.costs @ (best - relaxed.values))
            if (proved := gap < (1 - 1e-4 if is_whole else TOLERANCE)) or gap < near:
                break
            could_help = (abs(relaxed.reduced_costs) <= gap + TOLERANCE) & (self.lower < self.upper)
            free = could_help & self._likeliest(relaxed, best, count)
            options: dict[str, Any] = {"mip_max_nodes": effort}
            if nodes < ALL_NODES:  # a node takes longer, the more variables it has
                is_slight = gap < _SLIGHT * abs(self.costs @ relaxed.values)
                share = (0.1 if is_slight else 1) * (100 / max(int(free.sum()), 100)) ** 2
                options = _TO_IMPROVE | {"mip_max_nodes": max(int(effort * share), FEW_NODES)}
            best, settled = self._branch(free, relaxed.values.round(), best, deadline, options)
            proved = settled and bool((free == could_help).all())
            if proved or (effort == nodes and not settled):  # more variables would be harder
                break
        if best is not None:
            return Best(best, proved, float(self.costs @ (best - relaxed.values)))
        if not proved:
            raise UndecidedError(OUT_OF_TIME)
        return None

    def _likeliest(self, relaxed: Relaxation, best: Floats | None, count: int) -> Array:
        """The families that are in use, and the `count` others with the least reduced costs.

        Of thousands in use, most are far from the margin, and stay as they are.
        """
        values = relaxed.values if best is None else relaxed.values + best
        used = np.isin(self.family, self.family[values > 1e-9]) | (self.family < 0)
        others = np.flatnonzero(~used & (self.upper > 0))
        ranked = self.family[
            others[np.argsort(relaxed.reduced_costs[others].round(9), kind="stable")]
        ]
        firsts = np.sort(np.unique(ranked, return_index=True)[1])
        settled = used & (self.family >= 0) & (relaxed.reduced_costs != 0)
        settled &= best is None or best == relaxed.values
        by_margin = np.flatnonzero(settled)[np.argsort(abs(relaxed.reduced_costs[settled]))]
        used[by_margin[max(count, _MOST_IN_USE) :]] = False
        return np.asarray(used | np.isin(self.family, ranked[firsts[:count]]))

    def _branch(
        self,
        free: Array,
        fixed: Floats,
        best: Floats | None,
        deadline: float,
        options: dict[str, Any],
    ) -> tuple[Floats | None, bool]:
        """The best values with only some variables free, and whether the solver got to the end."""
        free = free | (np.arange(len(free)) == len(free) - 1)  # HiGHS needs some variable
        highs, count = self._highs(free, fixed), int(free.sum()) - 1
        highs.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
        for option in options.items():
            highs.setOptionValue(*option)
        # Presolve is quadratic in the length of a constraint, and overruns the time limit.
        highs.setOptionValue("presolve", "on" if count < 2000 else "off")
        if best is not None:
            highs.setSolution(count + 1, np.arange(count + 1, dtype=np.int32), best[free])
        status = _run(highs, deadline)
        if highs.getInfo().primal_solution_status == 2:  # feasible
            found = fixed.copy()
            found[free] = highs.getSolution().col_value
            found[:-1] = found[:-1].round()
            if best is None or self.costs @ (found - best) < -TOLERANCE:
                best = found
        return best, status in ("kOptimal", "kInfeasible")

    def _highs(self, free: Array, fixed: Floats) -> Any:
        import highspy  # rather than SciPy's copy, which prints to standard output

        highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        highs.silent()
        highs.HandleUserInterrupt = True
        for option in _OPTIONS.items():
            highs.setOptionValue(*option)
        constraint, variable, value = map(np.concatenate, zip(*self.entries, strict=True))
        count, kept = len(self.limits), free[variable]
        limits = self.limits - np.bincount(constraint, value * fixed[variable] * ~kept, count)
        columns = np.cumsum(free) - 1
        highs.addVars(columns[-1] + 1, self.lower[free], self.upper[free])
        highs.changeColsCost(columns[-1] + 1, columns[free], self.costs[free])
        starts = constraint[kept].searchsorted(np.arange(count))
        matrix = np.count_nonzero(kept), starts, columns[variable[kept]], value[kept]
        highs.addRows(count, limits, np.full(count, np.inf), *matrix)
        return highs


def _run(highs: Any, deadline: float) -> str:
    began = time.monotonic()
    if (left := deadline - began) <= 0:
        return "kTimeLimit"
    highs.setOptionValue("time_limit", left)
    try:
        patiently(highs.run, "Solving the rules", lambda: (time.monotonic() - began) / left)
    except BaseException:
        highs.cancelSolve()
        raise
    return str(highs.getModelStatus().name)
