"""From a request to a set that obeys the rules, or to the reason why none does."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ddpref.columns import Pool
from ddpref.columns.compiled import Ints
from ddpref.columns.rules import RuleReader
from ddpref.errors import InputError, UndecidedError
from ddpref.search.conflicts import check_coverage, diagnosis, proved_part
from ddpref.search.feasibility import Solver
from ddpref.search.goal import Goal
from ddpref.search.program import TOO_CLOSE, Question
from ddpref.search.solve import Found, Request, check_work
from ddpref.search.working import search

NEARLY_FULL = 0.95
_MOST_BY_BUDGET = 2000  # the largest set that a budget may decide on


def find(goal: Goal, pool: Pool, request: Request, k: int | None, up_to: bool) -> Found:
    """`k` is at most the count of rows that are not excluded; None leaves it to a budget."""
    if k is None:
        return _by_budget(goal, pool, request)
    check_coverage(goal.encoder.rules, k)
    found = _search(goal, pool, request, k)
    if found.miss == 0:
        return found
    # The search proves nothing. HiGHS finds a set to start from, or proves that there is none.
    solver, question = Solver(goal, pool, request, share=0.1), _question(goal, request, k, k)
    if len(found.rows.positions) + len(request.exclude) < pool.size:
        with suppress(UndecidedError):
            if answer := solver.answer(question, found.rows):
                return _from(goal, pool, request, answer.positions)
    if up_to:
        question = question._replace(sizes=(0, k), grow=1)
    return _from(goal, pool, request, _witness(Solver(goal, pool, request), question))


def _search(goal: Goal, pool: Pool, request: Request, k: int, start: Ints | None = None) -> Found:
    if len(goal.active) or goal.wish or request.method != "auto":
        n = pool.size - len(request.exclude)
        check_work(goal, request.method, n, k, k - len(request.include))
    return search(goal, pool, request, k, start)


def _from(goal: Goal, pool: Pool, request: Request, witness: Ints) -> Found:
    found = _search(goal, pool, request, len(witness)) if request.method != "auto" else None
    if found is None or found.miss > 0:
        found = _search(goal, pool, request, len(witness), witness)
    if found.miss > 0:
        raise UndecidedError(TOO_CLOSE)
    return found


def _question(goal: Goal, request: Request, least: int, most: int) -> Question:
    return Question(
        tuple(r for r, wish in enumerate(goal.wish) if not wish), (least, most), request.include
    )


def _witness(solver: Solver, question: Question) -> Ints:
    whole = proved = question._replace(grow=0)
    try:
        if answer := solver.answer(question):
            return answer.positions
    except UndecidedError:
        solver = Solver(solver.goal, solver.pool, solver.request, share=0.2)
        if (part := proved_part(solver, whole)) is None:
            raise
        proved = part
    raise diagnosis(solver, whole, proved)


def _by_budget(goal: Goal, pool: Pool, request: Request) -> Found:
    """V is a mean, so it would not fill a budget by itself: a lone `max` means nearly full."""
    most = min(pool.size - len(request.exclude), _MOST_BY_BUDGET)
    least = max(len(request.include), 1)
    r, budget = _budget(goal.encoder.rules)
    assert budget.high is not None
    if not most:
        raise InputError("The pool has no row to pick, so a budget cannot decide k.")
    lone = budget.rule.min is None
    if lone:
        stated, budget.low = budget.rule, budget.high - (1 - NEARLY_FULL) * abs(budget.high)
        budget.rule = stated.replace(min=budget.low)
    guess = round(budget.high / budget.unit)
    if guess > _MOST_BY_BUDGET and most == _MOST_BY_BUDGET:
        raise InputError(
            f"The budget would hold about {guess:,} items, and it can decide on at most "
            f"{_MOST_BY_BUDGET:,}. Give k."
        )
    tried: dict[int, Found] = {}

    def value(k: int) -> tuple[float, float]:
        if k not in tried:
            tried[k] = _search(goal, pool, request, k)
        return -tried[k].miss, tried[k].value

    best = _best_size(value, int(np.clip(guess, least, most)), least, most)
    if tried[best].miss > 0:
        solver, question = Solver(goal, pool, request), _question(goal, request, least, most)
        if lone:  # nearly as full as the pool and the other rules allow
            if (fullest := solver.answer(question._replace(loosen=(r, "low")))) is None:
                budget.rule, budget.low = stated, None
            elif fullest.slack > 0:
                assert budget.low is not None
                full = budget.low - fullest.slack
                budget.low = full - (1 - NEARLY_FULL) * abs(full)
        witness = _witness(solver, question)
        tried = {len(witness): _from(goal, pool, request, witness)}
        best = _best_size(value, len(witness), least, most)
    if lone:
        budget.rule = stated
    return tried[best]


def _budget(readers: list[RuleReader]) -> tuple[int, RuleReader]:
    """The budget that decides the size: the first with both bounds, or else the first."""
    budgets = [
        (r, reader)
        for r, reader in enumerate(readers)
        if reader.is_budget and reader.high is not None
    ]
    if not budgets:
        raise InputError(
            "Say how many items to pick with k (-k), or let a budget decide, such as the rule "
            '{ sum = "minutes", max = 60 }.'
        )
    return min(budgets, key=lambda pair: (bool(pair[1].tests), pair[1].rule.min is None))


def _best_size(value: Callable[[int], tuple[float, float]], k: int, least: int, most: int) -> int:
    """Climb from k in ever shorter steps. Few sizes are all tried."""
    if most - least < 24:
        return max(range(least, most + 1), key=value)
    step = max(k // 4, 2)
    while step:
        near = [size for size in (k, k - step, k + step) if least <= size <= most]
        k, step = (best, step) if (best := max(near, key=value)) != k else (k, step // 2)
    return k
