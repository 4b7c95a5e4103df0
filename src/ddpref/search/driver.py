"""From a problem to a set that obeys the rules, or to the reason why none does."""

import logging
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ddpref.columns.compiled import Ints
from ddpref.errors import InfeasibleError, InputError, UndecidedError
from ddpref.objective.totals import Total
from ddpref.search import budget
from ddpref.search.conflicts import check_coverage, diagnosis, proved_part
from ddpref.search.copies import has_copies, spare_copies
from ddpref.search.feasibility import Answer, Solver
from ddpref.search.outcome import Outcome
from ddpref.search.problem import Found, Problem
from ddpref.search.program import TOO_CLOSE, Question
from ddpref.search.working_set import search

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
            outcome = replace(_obeying(replace(fewer, k=k)), copies=copies)
        except (InfeasibleError, UndecidedError):
            return _with_copies(None, outcome)
    if len(outcome.copies):
        log.info("Picked one copy of each item; copies=True (--copies) allows more.")
    return outcome


def _with_copies(problem: Problem | None, otherwise: Outcome) -> Outcome:
    log.warning("The set holds copies of an item, as too few other items are left.")
    with suppress(InfeasibleError, UndecidedError):
        if problem:
            return replace(otherwise, found=_obeying(problem).found)
    return otherwise


def _obeying(problem: Problem) -> Outcome:
    if problem.k is None:
        return _by_budget(problem)
    k = problem.k
    check_coverage(problem.objective.rules, k)
    found = search(problem, k)
    if found.miss == 0:
        return Outcome(problem, found)
    # The search proves nothing. HiGHS finds a set to start from, or proves that there is none.
    question = question_of(problem, k, k)
    if len(found.rows.positions) < problem.available:
        with suppress(UndecidedError):
            if answer := Solver(problem, share=0.1).answer(question, found.rows):
                return Outcome(problem, _from(problem, answer.positions))
    if problem.up_to:
        question = question._replace(sizes=(0, k), grow=1)
    return Outcome(problem, _from(problem, witness(problem, question).positions))


def _by_budget(problem: Problem) -> Outcome:
    stated, (r, reader) = problem, budget.deciding(problem.objective)
    totalled = any(term.kind == Total.kind for term in problem.objective.terms)
    if lone_max := reader.rule.min is None and not totalled:
        problem = budget.nearly_full(stated)
    found = budget.best_size(problem, search(problem, budget.typical_size(problem)))
    if found.miss > 0:
        question = question_of(problem, *budget.sizes(problem))
        if lone_max:  # as full as the pool and the other rules allow
            low = problem.objective.rules[r].low or 0.0
            if (fullest := Solver(problem).answer(question._replace(loosen=(r, "low")))) is None:
                problem = stated
            elif fullest.slack > 0:
                problem = budget.nearly_full(stated, low - fullest.slack)
        found = budget.best_size(problem, _from(problem, witness(problem, question).positions))
    return Outcome(problem, found)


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


def question_of(problem: Problem, least: int, most: int) -> Question:
    rules = tuple(r for r, reader in problem.objective.rules.items() if not reader.rule.is_wish)
    return Question(rules, (least, most), problem.include)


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
