"""Rules as an integer program for HiGHS."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import ROUNDING, constraints_of
from ddpref.columns.rules import RuleReader
from ddpref.errors import UndecidedError
from ddpref.search.waiting import patiently

TOLERANCE = 1e-7  # in the objective, whose coefficients are about 1
_MARGIN = 1e-8  # in typical costs; wider than the solver's own tolerance
_LARGEST = 1e8  # coefficient that the solver can set beside 1
_BLURRED = 1e-5  # costs that differ by less than this share look alike to it
_FEW_NODES = 50  # of the solver's search tree, for a first try
_SLIGHT = 1e-5  # a gap of this share of the objective is not worth a long search
ALL_NODES = 2**31 - 1
NEAR = 0.25  # in typical costs: a slack this near the least is not worth a long search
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
# Where a good answer is known and the best is sought, these cost more time than they save.
_TO_IMPROVE = {
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_pool_soft_limit": 20,
}


class Question(NamedTuple):
    """Is there a set of `sizes[0]` to `sizes[1]` rows, with `include`, that obeys `rules`?"""

    rules: tuple[int, ...]
    sizes: tuple[int, int]
    include: Ints
    grow: int = 0  # 1 seeks the largest such set, -1 the smallest
    loosen: tuple[int, str] | None = None  # seeks the least change to this rule's "low" or "high"
    sides: tuple[str, ...] = ("low", "high")  # of the sums, which bounds count
    spare: bool = False  # seeks the set with the most of `include`, rather than with all
    sets: int = 1  # asks for several such sets, with no row in common and `include` among them
    dealt: bool = False  # every row must be in one of the sets


class Solution(NamedTuple):
    taken: Ints  # [set, kind]: how many rows
    slack: float  # how far the loosened bound must move, in typical costs or items
    proved: bool  # whether no other is better
    gap: float  # to the best that could be had if rows could be cut


class Relaxation(NamedTuple):
    """The optimum if rows could be cut."""

    values: Floats
    reduced_costs: Floats
    duals: Floats


class Program:
    """Rows that the rules cannot tell apart are one kind. `counts` has the size of each kind.

    Each set has a variable for how many of each kind it takes, or for a whole group of kinds that
    go together. Then come each set's size, and a slack. Every constraint is a lower bound.
    """

    def __init__(
        self,
        readers: Mapping[int, RuleReader],
        kinds: Rows,
        counts: Ints,
        question: Question,
        gains: Floats | None = None,
    ) -> None:
        """With `gains`, one for each kind, it seeks the highest total of them."""
        self.readers, self.question, sets = readers, question, question.sets
        self.linear = constraints_of({r: readers[r] for r in question.rules}, kinds)
        rule = self.linear.bounds["rule"]
        self.across = np.isin(rule, [r for r in question.rules if readers[r].rule.across])
        self.variable = self.linear.linked(len(counts), among=~self.across)
        n = self.n = int(self.variable.max(initial=-1)) + 1
        most = np.full(n, np.inf)
        np.minimum.at(most, self.variable, counts)
        included = np.bincount(self.variable, np.isin(kinds.positions, question.include), n)
        least = most.copy() if question.dealt else 1.0 * (included > 0) * (not question.spare)
        most[self.variable[self.linear.barred()]] = 0

        def laid_out(each: Array, size: float, slack: float) -> Floats:
            return np.concatenate([np.tile(each, sets), np.full(sets, size), [slack]], dtype=float)

        self.lower = laid_out(least * (sets == 1), question.sizes[0], 0)
        self.upper = laid_out(most, question.sizes[1], np.inf if question.loosen else 0)
        worth = included * question.spare if gains is None else np.bincount(self.variable, gains, n)
        self.costs = laid_out(-worth, -question.grow, question.loosen is not None)
        self.options = _OPTIONS | ({} if gains is None else _TO_IMPROVE)
        self.is_counted = gains is None and not question.loosen  # the objective is a whole number
        self.entries: list[tuple[Ints, Ints, Floats]] = []
        self.limits = np.empty(0)
        every = np.arange(len(counts))
        for sign in (1.0, -1.0):  # the set's size is the count of its rows
            self._at_least(np.zeros(1), every * 0, every, np.full(len(every), sign), size=-sign)
        self.shift, self.stretch = self._magnified()
        self.sides = self._add_rules(0.0)
        if sets > 1:
            first = np.unique(self.variable, return_index=True)[1]
            for sign, limits in ((-1.0, -most), (1.0, np.where(least > 0, least, -np.inf))):
                self._at_least(limits, np.arange(n), first, np.full(n, sign), across=True)

    def at_most(self, most: int, groups: Sequence[Ints], across: bool = False) -> None:
        """Rows from each group of kinds."""
        if groups:
            which = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
            limits, kinds = np.full(len(groups), -1.0 * most), np.concatenate(groups)
            self._at_least(limits, which, kinds, -np.ones(len(which)), across=across)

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

    def prices(self, relaxed: Relaxation) -> tuple[float, Floats]:
        """For one set: what a place in it is worth, and a unit of each of `linear`'s totals."""
        prices = np.zeros(len(self.linear.bounds))
        for sign, constraints, first in self.sides:
            prices[constraints] += sign * relaxed.duals[first : first + len(constraints)]
        prices *= self.stretch
        return float(relaxed.duals[0] - relaxed.duals[1] - prices @ self.shift), prices

    def solve(
        self, deadline: float, start: Ints | None = None, nodes: int = ALL_NODES
    ) -> Solution | None:
        """None proves that there is no answer. `start` is one that is known, as [set, kind]."""
        found = self._solve(deadline, start, nodes)
        if found is None or not self._oversteps(found.taken):
            return found
        self._add_rules(_MARGIN)  # the solver is blind to so small an excess
        if (found := self._solve(deadline, None, nodes)) is None or self._oversteps(found.taken):
            raise UndecidedError(TOO_CLOSE)
        return found._replace(proved=False)

    def _solve(self, deadline: float, start: Ints | None, nodes: int) -> Solution | None:
        """The relaxation shortlists the variables: first the likeliest, then all that could help.

        To move a variable from its relaxed value costs at least its reduced cost. So once an
        answer is known, any variable that is dearer than that answer's gap stays where it is.
        """
        if (relaxed := self.relaxed(deadline)) is None:
            return None
        best, proved = None if start is None else self._values(start), False
        for count, effort in self._tries(nodes):
            gap = np.inf if best is None else self.costs @ (best - relaxed.values)
            if proved := bool(gap < (1 - 1e-6 if self.is_counted else TOLERANCE)):
                break
            if gap < NEAR and self.question.loosen and self.readers[self.question.loosen[0]].sum:
                break
            could_help = (abs(relaxed.reduced_costs) <= gap + TOLERANCE) & (self.lower < self.upper)
            free = could_help & self._likeliest(relaxed, best, count)
            is_slight = gap < _SLIGHT * abs(self.costs @ relaxed.values)
            allowed = min(effort, 20 * _FEW_NODES) if is_slight else effort
            best, settled = self._branch(free, relaxed.values.round(), best, deadline, allowed)
            proved = settled and bool((free == could_help).all())
            if proved or (effort == nodes and not settled):  # more variables would be harder
                break
        if best is None and proved:
            return None
        if best is None:
            raise UndecidedError(OUT_OF_TIME)
        values = best[: self.n * self.question.sets].reshape(self.question.sets, -1)
        taken = values.round().astype(np.int64)[:, self.variable]
        slack = self._slack(taken)
        proved &= slack < _LARGEST / 2  # or it rests on a coefficient that was cut
        return Solution(taken, slack, proved, float(self.costs @ (best - relaxed.values)))

    def _tries(self, nodes: int) -> list[tuple[int, int]]:
        """How many unused variables each try takes in, and its effort."""
        if nodes == ALL_NODES:
            return [(200, _FEW_NODES), (600, _FEW_NODES), (self.n, nodes)]
        return [(40, _FEW_NODES), (100, nodes), (400, nodes), (self.n, nodes)]

    def _likeliest(self, relaxed: Relaxation, best: Floats | None, count: int) -> Array:
        sets = self.question.sets
        values = relaxed.values if best is None else relaxed.values + best
        used = values[: self.n * sets].reshape(sets, -1).max(axis=0) > 1e-9
        cost = relaxed.reduced_costs[: self.n * sets].reshape(sets, -1).min(axis=0).round(9)
        others = np.flatnonzero(~used & (self.upper[: self.n] > 0))
        used[others[np.argsort(cost[others], kind="stable")[:count]]] = True
        return np.append(np.tile(used, sets), np.ones(sets + 1, bool))

    def _branch(
        self, free: Array, fixed: Floats, best: Floats | None, deadline: float, nodes: int
    ) -> tuple[Floats | None, bool]:
        """The best values with only some variables free, and whether the solver got to the end."""
        free = free | (np.arange(len(free)) == len(free) - 1)  # the slack is no whole number
        highs, count = self._highs(free, fixed), int(free.sum()) - 1
        highs.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
        if _FEW_NODES < nodes < ALL_NODES:  # a node takes longer, the more variables it has
            nodes = max(int(nodes * (100 / max(count, 100)) ** 2), _FEW_NODES)
        highs.setOptionValue("mip_max_nodes", nodes)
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
        for option in self.options.items():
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

    def _values(self, taken: Ints) -> Floats:
        values = np.zeros((len(taken), self.n))
        values[:, self.variable] = taken
        return np.concatenate([values.ravel(), taken.sum(axis=1), [0.0]])

    def _counted(self, side: str) -> Array:
        """The constraints whose bound on this side the question asks about."""
        return np.asarray(~self.linear.bounds["summed"] | (side in self.question.sides))

    def _loosened(self, side: str) -> Array:
        bounds, (rule, loosened) = self.linear.bounds, self.question.loosen or (-1, "")
        return np.asarray(~bounds["firm"] & (bounds["rule"] == rule) & (side == loosened))

    def _magnified(self) -> tuple[Floats, Floats]:
        """A shift and a stretch for each total's costs, where the solver could not tell them apart.

        At a fixed size, what all costs have in common can come off the bound instead.
        """
        _, constraint, coefficient, bounds = self.linear
        low, high = np.full(len(bounds), np.inf), np.full(len(bounds), -np.inf)
        np.minimum.at(low, constraint, coefficient)
        np.maximum.at(high, constraint, coefficient)
        close = np.bincount(constraint, minlength=len(bounds)) == len(self.variable)
        close &= (low < high) & (high - low < _BLURRED * abs(high)) & ~self.across
        close &= self.question.sizes[0] == self.question.sizes[1] and not self.question.loosen
        return np.where(close, low, 0.0), 1 / np.where(close, high - low, 1.0)

    def _add_rules(self, margin: float) -> list[tuple[int, Ints, int]]:
        """Gives each side's sign, those of `linear`'s constraints that have it, and their start."""
        row, constraint, stated, bounds = self.linear
        tamed = self.linear.tamed(self.question.sizes[1] * self.question.sets).coefficient
        loose = self._loosened("low") | self._loosened("high")
        coefficient = np.where(loose[constraint], stated.clip(-_LARGEST, _LARGEST), tamed)
        coefficient = (coefficient - self.shift[constraint]) * self.stretch[constraint]
        common, sides = self.shift * self.question.sizes[1], []
        for across in (False, True):
            own = (self.across == across) & (across | ~bounds["firm"])  # the rest are in `variable`
            for side, sign in (("low", 1), ("high", -1)):
                limits = (sign * (bounds[side] - common) - ROUNDING * abs(common)) * self.stretch
                limits += margin * bounds["summed"]
                limits[~(own & self._counted(side))] = -np.inf
                sides.append((sign, np.flatnonzero(np.isfinite(limits)), len(self.limits)))
                size, slack = -sign * bounds[f"{side}_share"], self._loosened(side)
                self._at_least(limits, constraint, row, sign * coefficient, size, slack, across)
        return sides

    def _at_least(
        self,
        limits: Floats,
        constraint: Ints,
        kind: Ints,
        value: Floats,
        size: Floats | float = 0.0,
        slack: Array | float = 0.0,
        across: bool = False,
    ) -> None:
        """Add the constraints whose limit is finite, for each set or `across` them all.

        `size` and `slack` are the coefficients of those two variables.
        """
        wanted = np.isfinite(limits)
        if not wanted.any():
            return
        sets, width, every = self.question.sets, len(self.costs), np.arange(len(limits))
        count, number = np.count_nonzero(wanted), np.cumsum(wanted) - 1
        cells, values = [], []
        for s in range(sets):
            for which, variable, coefficient in (
                (constraint, s * self.n + self.variable[kind], value),
                (every, sets * self.n + s, size + every * 0.0),
                (every, width - 1, slack * (1.0 + every * 0) * (s == 0 or not across)),
            ):
                cell = (number[which] + (0 if across else s * count)) * width + variable
                cells.append(cell[wanted[which]])
                values.append(coefficient[wanted[which]])
        distinct, which = np.unique(np.concatenate(cells), return_inverse=True)
        summed = np.bincount(which, np.concatenate(values))
        rows, columns = np.divmod(distinct[summed != 0], width)
        self.entries.append((rows + len(self.limits), columns, summed[summed != 0]))
        self.limits = np.append(self.limits, np.tile(limits[wanted], 1 if across else sets))

    def _excesses(self, taken: Ints, side: str) -> Floats:
        """[set, constraint], from the costs as they are. The last set is all of them together."""
        every = np.vstack([taken, taken.sum(axis=0)])
        applies = np.vstack([np.tile(~self.across, (len(taken), 1)), self.across])
        return np.array([self.linear.excess(side, one.sum(), one) for one in every]) * applies

    def _oversteps(self, taken: Ints) -> bool:
        return any(
            self._excesses(taken, side)[:, self._counted(side) & ~self._loosened(side)].any()
            for side in ("low", "high")
        )

    def _slack(self, taken: Ints) -> float:
        if not self.question.loosen:
            return 0.0
        rule, side = self.question.loosen
        excesses = self._excesses(taken, side)
        if self.readers[rule].rule.mean:  # its bound moves by the excess for each row
            row, constraint, _, bounds = self.linear
            every = np.vstack([taken, taken.sum(axis=0)])
            excesses /= np.maximum(
                [np.bincount(constraint, one[row], len(bounds)) for one in every], 1
            )
        return float(excesses[:, self._loosened(side)].max(initial=0))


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
