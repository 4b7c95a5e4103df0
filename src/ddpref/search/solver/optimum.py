"""The true optimum, by HiGHS, where V is a sum over the items and every rule is linear."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.categories import look_up
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import constraints_of
from ddpref.columns.pool import WHOLE
from ddpref.errors import UndecidedError
from ddpref.objective.gains import Gains
from ddpref.objective.rules import RuleTerm
from ddpref.search.at_hand import valued
from ddpref.search.large.shortlist import Shortlister
from ddpref.search.large.working_set import HUGE
from ddpref.search.problem import Found, Problem
from ddpref.search.solver import feasibility
from ddpref.search.solver.feasibility import question_of
from ddpref.search.solver.highs import TOLERANCE, Relaxation
from ddpref.search.solver.program import Program, Question

NODES = 10_000  # of the solver's search tree; effort is not counted in time, so that it repeats
_ALL_AT_HAND = 20_000  # rows, up to which the solver gets the whole pool
_MOST_PASSES, _MOST_LISTED = 8, 1 << 15


def is_linear(problem: Problem) -> bool:
    """Whether the problem is one for `optimum`."""
    objective = problem.objective
    if problem.method != "auto" or problem.fresh or objective.is_indifferent or objective.paired:
        return False
    # A mean is a sum only at a fixed size.
    means = (t for t, w in objective.weights.items() if w and t.by_quality and t.field)
    if problem.k is None and any(term.field and term.field.constant is None for term in means):
        return False
    return all(isinstance(t, RuleTerm) and not objective.weights[t] for t in objective.bounded)


def optimum(problem: Problem, found: Found, sizes: tuple[int, int]) -> Found:
    """The best set of one of these sizes or, if the solver's effort runs out, one no worse.

    `found` need not obey the rules. It comes back as it is if no set among its rows does.
    """
    question = question_of(problem, *sizes)
    if not (question.rules or any(field.linear for field in problem.pool.encoder.fields)):
        return found._replace(proved=True)
    gains = Gains(problem.objective, problem.pool, problem.k and sizes[1])
    if not question.rules and _is_top(problem, found, gains(found.rows)):
        return found._replace(proved=True)
    deadline = time.monotonic() + feasibility.SECONDS
    with suppress(UndecidedError):
        rows, program, outside = _likeliest(problem, found, question, gains, deadline)
        start = np.isin(rows.positions, found.positions)[None] * 1
        if best := program.solve(deadline, None if found.miss else start, NODES):
            members = np.flatnonzero(best.taken[0])
            if problem.k is None:
                members = _without_fillers(problem, program, rows, members, gains(rows))
            if found.miss or not np.array_equal(members, np.flatnonzero(start)):
                found = valued(problem, rows, members, found)
            return found._replace(proved=best.proved and best.gap + outside <= TOLERANCE)
    return found


def _without_fillers(
    problem: Problem, program: Program, rows: Rows, members: Ints, gains: Floats
) -> Ints:
    """At a free size, the solver may throw in rows that add nothing and that no rule needs."""
    idle = (gains[members] == 0) & ~np.isin(rows.positions[members], problem.include)
    taken = np.isin(np.arange(len(gains)), members)[None] * 1
    for variable in np.unique(program.variable[members[idle]]):
        group = program.variable == variable
        fewer = taken * ~group
        spare = fewer.any() and np.isin(np.flatnonzero(group), members[idle]).all()
        taken = fewer if spare and not program.oversteps(fewer) else taken
    return np.flatnonzero(taken)


def _is_top(problem: Problem, found: Found, gains: Floats) -> bool:
    """V runs from 0 to 1, so beside one huge value it may not tell the others apart."""
    free = ~np.isin(found.positions, problem.include)
    others = np.delete(gains, found.members).max(initial=-np.inf)
    return bool(others <= gains[found.members[free]].min(initial=np.inf) + TOLERANCE)


def _likeliest(
    problem: Problem, found: Found, question: Question, gains: Gains, deadline: float
) -> tuple[Rows, Program, float]:
    """The rows to solve on, their program, and the most that any other row could add.

    This is column generation. The relaxed program prices the rules, and a pass over the pool lists
    the rows that gain the most at those prices, until none is left that would raise the relaxation.
    """
    pool, readers, k = problem.pool, problem.objective.rules, max(len(found.members), 1)
    width = max(WHOLE, 4 * k)

    def program_on(rows: Rows) -> Program:
        return Program(readers, rows, np.ones_like(rows.positions), question, gains(rows))

    if problem.available <= max(_ALL_AT_HAND, 4 * width):
        rows = pool.everything(problem.exclude)
        return rows, program_on(rows), -np.inf
    rows, outside = Rows.union([found.rows]), np.inf
    program = program_on(rows)
    for _ in range(1 if pool.size >= HUGE else _MOST_PASSES):
        if (relaxed := program.model.relaxed(deadline)) is None:
            break
        job = Shortlister(problem, _Priced(gains, program, relaxed), k, width, problem.seed, False)
        listed = job.over(problem)
        best, was = listed.lists[0], rows
        rows = Rows.union([rows, listed.rows])
        program = program_on(rows)
        if len(best.scores) >= width and best.scores.min() > TOLERANCE and problem.k is None:
            width = min(4 * width, _MOST_LISTED)  # the set may be longer than the list
        elif (best.scores[~np.isin(best.positions, was.positions)] <= TOLERANCE).all():
            outside = best.scores.min() if len(best.scores) >= width else -np.inf
            break
    # A row's score is the mean of its group's, which bounds nothing where groups overlap.
    whole = any(readers[r].rule.whole for r in question.rules)
    return rows, program, np.inf if whole else outside


class _Priced:
    """A row's gain, less the price of its place in the set and of what it takes up in each rule."""

    def __init__(self, gains: Callable[[Rows], Floats], program: Program, at: Relaxation) -> None:
        self.gains, (self.place, prices) = gains, program.prices(at)
        self.bounds: Array = program.linear.bounds[prices != 0]
        self.prices = prices[prices != 0]
        self.readers = {r: program.readers[r] for r in np.unique(self.bounds["rule"]).tolist()}

    def __call__(self, chunk: Rows) -> Floats:
        row, constraint, coefficient, bounds = constraints_of(self.readers, chunk)
        prices = look_up(bounds["key"], self.bounds["key"], self.prices, 0.0)
        charged = np.bincount(row, prices[constraint] * coefficient, len(chunk.positions))
        return self.gains(chunk) + self.place + charged
