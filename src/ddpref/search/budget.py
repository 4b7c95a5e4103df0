"""Letting a budget decide the size of the set."""

from dataclasses import replace

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.distances import stacked
from ddpref.columns.rules import RuleReader
from ddpref.errors import InputError
from ddpref.objective import Objective, Term
from ddpref.objective.depth import Depth, DepthBySpending
from ddpref.objective.rules import Budget
from ddpref.objective.totals import Total
from ddpref.search.at_hand import Effort, solve
from ddpref.search.large.working_set import effort_for, search
from ddpref.search.problem import Found, Problem

MOST_ITEMS = 2000  # the largest set that a budget may decide on
_NEARLY_FULL = 0.95
_WORTH_A_STEP = 2e-5  # in V
_SCRAP = 0.5  # of a typical cost
_ALL_TRIED = 24  # so few possible sizes are each searched


def deciding(objective: Objective) -> tuple[int, RuleReader]:
    """The budget that decides the size: the first with both bounds, or else the first."""
    budgets = [(r, one) for r, one in objective.rules.items() if one.is_budget]
    totals = [term.field for term in objective.terms if term.kind == Total.kind and term.field]
    if {field.feature.quality for field in totals} != {"low"}:  # only to minimize stops at a `min`
        budgets = [(r, one) for r, one in budgets if one.high is not None]
    if not budgets:
        raise InputError(
            "Say how many items to pick with k (-k), or let a budget decide, such as the rule "
            '{ sum = "minutes", max = 60 }.'
        )
    return min(budgets, key=lambda b: (b[1].high is None, bool(b[1].tests), b[1].rule.min is None))


def _budget(objective: Objective) -> Budget:
    r, reader = deciding(objective)
    return Budget(r, (reader.low if reader.high is None else reader.high) or 0.0)


def by_spending(problem: Problem) -> Problem:
    """With a V that compares sets of different sizes."""
    pool, budget = problem.pool, _budget(problem.objective)
    if not problem.available:
        raise InputError("The pool has no row to pick, so a budget cannot decide k.")
    sample = [one.quality for one in pool.encode(pool.sample)]
    typical = stacked(sample, len(pool.sample.positions)).mean(axis=1)
    # Items can count by their shares only if each has one, and none is negative.
    reader = problem.objective.rules[budget.number]
    shared = not reader.tests and budget.most > 0 and budget.shares(pool.sample).min() >= 0

    def adapted(term: Term) -> Term:
        if isinstance(term, Depth) and shared:
            assert term.field is not None
            usual = typical[pool.encoder.place[term.field]]
            least = _SCRAP * reader.unit / budget.most
            return DepthBySpending(term.name, term.weight, term.field, budget, usual, least)
        return term.within(budget, pool) if isinstance(term, Total) else term

    return replace(
        problem, objective=problem.objective.with_terms(map(adapted, problem.objective.terms))
    )


def nearly_full(problem: Problem, full: float | None = None) -> Problem:
    """A mean would not fill a budget by itself, so a lone `max` gets a `min` just under `full`."""
    r, reader = deciding(problem.objective)
    full = reader.high if full is None else full
    assert full is not None
    room = (1 - _NEARLY_FULL) * abs(full)
    if not problem.objective.paired and full == reader.high:
        # By depth alone V fills a budget where that pays, so it is enough that nothing more fits.
        shares = _budget(problem.objective).shares(problem.pool.sample)
        cheapest = shares.min(initial=1, where=shares > 0) * abs(full)
        room = max(room, cheapest * (1 - 1e-9))
    low = full - room
    window = reader.with_bounds(low, reader.high)
    window.rule = reader.rule.replace(min=low)
    return replace(problem, objective=problem.objective.with_rule(r, window))


def sizes(problem: Problem) -> tuple[int, int]:
    return max(len(problem.include), 1), min(problem.available, MOST_ITEMS)


def typical_size(problem: Problem) -> int:
    """How many typical rows would fill the budget."""
    budget, (least, most) = _budget(problem.objective), sizes(problem)
    unit = problem.objective.rules[budget.number].unit
    if (guess := round(budget.most / unit)) > MOST_ITEMS and most == MOST_ITEMS:
        raise InputError(
            f"The budget would hold about {guess:,} items, and it can decide on at most "
            f"{MOST_ITEMS:,}. Give k."
        )
    return int(np.clip(guess, least, most))


def best_size(problem: Problem, found: Found) -> Found:
    """The best set of any size, going on from one that was found."""
    step = max(len(found.members) // 4, 2)
    for _ in range(2):
        resized = _among_its_rows(problem, found, step)
        if len(resized.members) == len(found.members):
            break
        found, step = search(problem, len(resized.members), resized.positions), max(step // 4, 1)
        if len(found.rows.positions) == problem.available:  # so no pass brought in other rows
            break
    return found


def _among_its_rows(problem: Problem, found: Found, step: int) -> Found:
    """Climb through the sizes in ever shorter steps. If they are few, try each."""
    rows, k, effort = Rows.union([found.rows]), len(found.members), effort_for(problem.objective)
    least, most = sizes(problem)
    possible, tried = range(least, min(most, len(rows.positions)) + 1), {k: found}
    if len(possible) > _ALL_TRIED:
        effort = Effort(effort.least / 16, effort.most / 16)

    def merit(size: int, margin: float = 0.0) -> tuple[float, float]:
        if size not in tried:
            near = tried[min(tried, key=lambda other: abs(other - size))]
            tried[size] = solve(problem, rows, size, effort, near.positions, near.prices)
        return -tried[size].miss, tried[size].value + margin

    if len(possible) <= _ALL_TRIED:
        return tried[max(possible, key=merit)]
    # Among hundreds of items, a few more or less matter only if a rule is still missed.
    while step > k // 32 * (tried[k].miss == 0):
        best = max((size for size in (k, k - step, k + step) if size in possible), key=merit)
        k, step = (best, step) if merit(best) > merit(k, _WORTH_A_STEP) else (k, step // 2)
    return tried[k]
