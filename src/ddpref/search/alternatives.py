"""Other answers to a problem that has been answered once."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.columns.pool import WHOLE
from ddpref.errors import InfeasibleError, listing
from ddpref.objective.rules import Overlap
from ddpref.search.at_hand import Effort, solve
from ddpref.search.copies import has_copies, spare_copies
from ddpref.search.driver import find
from ddpref.search.large.working_set import around, effort_for
from ddpref.search.outcome import Outcome
from ddpref.search.solver.moves import regrouped

_TRIES = 8  # for each alternative, where rules across a split turn some down
_MOST_ROWS = 1 << 15  # among which alternatives are sought


def exactly(outcome: Outcome, picks: Ints) -> Outcome:
    """The outcome with these sorted picks. If they break a rule, raises the reason."""
    if broken := outcome.broken_across(picks):
        raise InfeasibleError(f"With the other sets, that would break {listing(broken)}.", broken)
    problem = replace(
        outcome.problem,
        include=np.intersect1d(outcome.problem.include, picks),
        exclude=np.setdiff1d(outcome.problem.exclude, picks),
    )
    forced = replace(problem, k=len(picks), include=picks, method="auto", up_to=False)
    rows = problem.open(Rows.union([outcome.found.rows, problem.pool.rows(picks)]))
    found = solve(forced, rows, len(picks), Effort()) if len(picks) else None
    if found is None or found.miss > 0:
        found = find(forced).found
    copies = np.setdiff1d(outcome.copies, picks)
    return replace(outcome, problem=problem, found=found._replace(proved=False), copies=copies)


def alternatives(outcome: Outcome, count: int) -> Iterator[Outcome]:
    """Good sets that each share few rows with all before them. `count` is how many are wanted."""
    problem, k = replace(outcome.problem, method="auto"), len(outcome.found.members)
    sets = [np.setdiff1d(outcome.found.positions, problem.include)]
    if not (free := len(sets[0])):
        return
    rows = around(problem, outcome.found, min(max(WHOLE, (count + 1) * k // 2), _MOST_ROWS))
    effort, shared = effort_for(problem.objective), free // 2
    while shared < free and len(rows.positions) >= k and len(sets) <= _TRIES * count:
        terms = [*problem.objective.terms, Overlap("overlap", 0.0, None, sets, shared)]
        unlike = replace(problem, objective=problem.objective.with_terms(terms))
        found = regrouped(unlike, solve(unlike, rows, k, effort, prices=outcome.found.prices))
        if found.miss > 0:
            shared += max((free - 1 - shared) // 2, 1)
        elif has_copies(problem, found.positions):
            rows = rows.take(np.flatnonzero(~np.isin(rows.positions, spare_copies(problem, found))))
        else:
            sets.append(np.setdiff1d(found.positions, problem.include))
            if not outcome.broken_across(found.positions):
                yield replace(outcome, found=found)
