"""From a problem to a set that obeys the rules, or to the reason why none does."""

import logging
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.errors import InfeasibleError, InputError, UndecidedError
from ddpref.objective.totals import Total
from ddpref.search import budget
from ddpref.search.copies import has_copies, spare_copies
from ddpref.search.large.working_set import search
from ddpref.search.outcome import Outcome
from ddpref.search.problem import Found, Problem
from ddpref.search.solver.conflicts import check_coverage, diagnosis, proved_part
from ddpref.search.solver.feasibility import Answer, Solver, question_of
from ddpref.search.solver.highs import TOO_CLOSE
from ddpref.search.solver.moves import regrouped, respaced, wished_whole
from ddpref.search.solver.optimum import is_linear, optimum
from ddpref.search.solver.program import Question

log = logging.getLogger("ddpref")


def find(problem: Problem) -> Outcome:
    """`problem.k` is at most the count of rows that are not excluded."""
    for reader in problem.objective.rules.values():
        if reader.rule.across:
            raise InputError(
                f'The rule "{reader.rule}" is for the several sets of a split, and this is one '
                "set. Take `across` out of the rule, or use split."
            )
    outcome = _obeying(problem)
    while has_copies(outcome.problem, outcome.found.positions):
        # If copies come again, the pool is full of them, as a log of plays is.
        spare = spare_copies(outcome.problem, outcome.found, whole_pool=len(outcome.copies) > 0)
        copies = np.union1d(outcome.copies, spare)
        fewer = replace(problem, exclude=np.union1d(problem.exclude, copies), shortlist=None)
        if problem.k and problem.k > fewer.available and not problem.up_to:
            every_other = fewer.nth_open(np.arange(fewer.available))
            return _with_copies(replace(problem, include=every_other), outcome)
        try:
            k = problem.k and min(problem.k, fewer.available)
            # While most of the working set is left, it spares another pass over the pool.
            left = fewer.open(outcome.found.rows)
            ample = 2 * len(left.positions) > len(outcome.found.rows.positions) + 2 * (k or np.inf)
            outcome = _obeying(replace(fewer, k=k, shortlist=left if ample else None))
            # Another copy than the one that was kept might have suited the rules better.
            found = outcome.found._replace(
                proved=outcome.found.proved and not problem.objective.rules
            )
            outcome = replace(outcome, found=found, copies=copies)
        except InfeasibleError, UndecidedError:
            return _with_copies(None, outcome)
    if len(outcome.copies):
        log.info("Picked one copy of each item; copies=True (--copies) allows more.")
    return replace(outcome, problem=replace(outcome.problem, shortlist=None))


def _with_copies(problem: Problem | None, otherwise: Outcome) -> Outcome:
    log.warning("The set holds copies of an item, as too few other items are left.")
    with suppress(InfeasibleError, UndecidedError):
        if problem:
            return replace(otherwise, found=_obeying(problem).found._replace(proved=False))
    return otherwise


def _obeying(problem: Problem) -> Outcome:
    if problem.k is None:
        return _by_budget(problem)
    found = _of_size(problem, problem.k)
    k = len(found.members)
    if k and is_linear(problem):
        found = optimum(problem, found, (k, k))
    return Outcome(problem, found)


def _of_size(problem: Problem, k: int) -> Found:
    check_coverage(problem.objective.rules, k)
    found = _moved(problem, search(problem, k))
    if found.miss == 0:
        return found
    # The search proves nothing. HiGHS finds a set to start from, or proves that there is none.
    question, answer = question_of(problem, k, k), None
    if len(found.rows.positions) < problem.available:
        with suppress(UndecidedError):
            answer = Solver(problem, share=0.1).answer(question, found.rows)
    if problem.up_to:
        question = question._replace(sizes=(0, k), grow=1)
    return _moved(problem, _from(problem, (answer or witness(problem, question)).positions))


def _moved(problem: Problem, found: Found) -> Found:
    """The set after the moves that single swaps cannot make."""
    if problem.method != "auto":
        return found
    if found.miss or not (problem.fresh or problem.objective.is_indifferent):
        found = respaced(problem, found)
    if found.miss or not is_linear(problem):  # or the solver will do better
        found = regrouped(problem, found)
    return wished_whole(problem, found)


def _by_budget(problem: Problem) -> Outcome:
    stated, (r, reader) = problem, budget.deciding(problem.objective)
    totalled = any(term.kind == Total.kind for term in problem.objective.terms)
    if lone_max := reader.rule.min is None and not totalled:
        problem = budget.nearly_full(stated)
    k, (least, most) = budget.typical_size(problem), budget.sizes(problem)
    if is_linear(problem):  # the solver needs only rows to start from, and then decides the size
        rows = Rows.union([problem.open(problem.pool.sample), problem.pool.rows(problem.include)])
        found = Found(rows, [], np.arange(min(k, len(rows.positions))), 0.0, miss=1.0)
        if (found := optimum(problem, found, (least, problem.available))).miss == 0:
            return Outcome(problem, found)
    found = search(problem, k)
    # A lottery stays at the typical size. The size with the best draws would favour dear items.
    if found.miss > 0 or not problem.objective.is_indifferent:
        found = budget.best_size(problem, found)
    if found.miss > 0:
        question = question_of(problem, least, most)
        if lone_max:  # as full as the pool and the other rules allow
            low = problem.objective.rules[r].low or 0.0
            if (fullest := Solver(problem).answer(question._replace(loosen=(r, "low")))) is None:
                problem = stated
            elif fullest.slack > 0:
                problem = budget.nearly_full(stated, low - fullest.slack)
        found = budget.best_size(problem, _from(problem, witness(problem, question).positions))
    if is_linear(problem):
        return Outcome(problem, optimum(problem, found, (least, problem.available)))
    return Outcome(problem, _moved(problem, found))


def _from(problem: Problem, start: Ints) -> Found:
    """The best set that the search finds, given one that obeys the rules."""
    found = search(problem, len(start)) if problem.method != "auto" else None
    if found is None or found.miss > 0:
        found = search(problem, len(start), start)
    if found.miss > 0:  # rounding misled the search
        found = search(replace(problem, include=start), len(start), start)
    if found.miss > 0:
        raise UndecidedError(TOO_CLOSE)
    return found


def witness(problem: Problem, question: Question) -> Answer:
    """A set that obeys the rules. If there is none, raises the reason."""
    whole = proved = question._replace(grow=0)
    try:
        if answer := Solver(problem).answer(question):
            return answer
    except UndecidedError:
        if (part := proved_part(Solver(problem, share=0.2), whole)) is None:
            raise
        proved = part
    raise diagnosis(problem, whole, proved)
