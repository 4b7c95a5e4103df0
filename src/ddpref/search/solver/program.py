"""A question about some rules, written as an integer program."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import ROUNDING, constraints_of
from ddpref.columns.rules import RuleReader
from ddpref.errors import UndecidedError
from ddpref.search.solver.highs import ALL_NODES, TOO_CLOSE, Model, Relaxation

_MARGIN = 1e-8  # in typical costs; wider than the solver's own tolerance
_LARGEST = 1e8  # coefficient that the solver can set beside 1
_BLURRED = 1e-5  # costs that differ by less than this share look alike to it
NEAR = 0.25  # in typical costs: a slack this near the least is not worth a long search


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

        worth = included * question.spare if gains is None else np.bincount(self.variable, gains, n)
        self.model = Model(
            lower=laid_out(least * (sets == 1), question.sizes[0], 0),
            upper=laid_out(most, question.sizes[1], np.inf if question.loosen else 0),
            costs=laid_out(-worth, -question.grow, question.loosen is not None),
            family=laid_out(np.arange(n), -1, -1).astype(np.int64),
        )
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
        if found is None or not self.oversteps(found.taken):
            return found
        self._add_rules(_MARGIN)  # the solver is blind to so small an excess
        if (found := self._solve(deadline, None, nodes)) is None or self.oversteps(found.taken):
            raise UndecidedError(TOO_CLOSE)
        return found._replace(proved=False)

    def _solve(self, deadline: float, start: Ints | None, nodes: int) -> Solution | None:
        loosen = self.question.loosen
        near = NEAR if loosen and self.readers[loosen[0]].sum else 0.0
        known = None if start is None else self._values(start)
        if (best := self.model.solve(deadline, known, nodes, near)) is None:
            return None
        values = best.values[: self.n * self.question.sets].reshape(self.question.sets, -1)
        taken = values.round().astype(np.int64)[:, self.variable]
        slack = self._slack(taken)
        is_cut = slack > _LARGEST / 2  # the solver saw smaller coefficients than the true ones
        return Solution(taken, slack, best.proved and not is_cut, best.gap)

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
                sides.append((sign, np.flatnonzero(np.isfinite(limits)), len(self.model.limits)))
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
        sets, width, every = self.question.sets, len(self.model.costs), np.arange(len(limits))
        sizes, slacks = (np.broadcast_to(one, len(limits)) for one in (size, slack))
        count, number = np.count_nonzero(wanted), np.cumsum(wanted) - 1
        cells, values = [], []
        for s in range(sets):
            for which, variable, coefficient in (
                (constraint, s * self.n + self.variable[kind], value),
                (every, sets * self.n + s, sizes),
                (every, width - 1, slacks * (s == 0 or not across)),
            ):
                cell = (number[which] + (0 if across else s * count)) * width + variable
                cells.append(cell[wanted[which]])
                values.append(coefficient[wanted[which]])
        # Kinds that share a variable add up their coefficients.
        distinct, which = np.unique(np.concatenate(cells), return_inverse=True)
        summed = np.bincount(which, np.concatenate(values))
        rows, columns = np.divmod(distinct[summed != 0], width)
        each = np.tile(limits[wanted], 1 if across else sets)
        self.model.at_least(each, rows, columns, summed[summed != 0])

    def _excesses(self, taken: Ints, side: str) -> Floats:
        """[set, constraint], from the costs as they are. The last set is all of them together."""
        every = np.vstack([taken, taken.sum(axis=0)])
        applies = np.vstack([np.tile(~self.across, (len(taken), 1)), self.across])
        return np.array([self.linear.excess(side, one.sum(), one) for one in every]) * applies

    def oversteps(self, taken: Ints) -> bool:
        """Whether the sets break a bound, by the costs as they are."""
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
