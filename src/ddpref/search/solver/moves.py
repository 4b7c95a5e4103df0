"""Moves of many rows at once, under rules that leave no room to swap one row for another.

A move treats V as a sum of what each row would add, solves for that, and keeps the new set only if
its true V is higher.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.columns.constraints import constraints_of
from ddpref.errors import UndecidedError
from ddpref.objective import trials
from ddpref.objective.evaluator import TIE
from ddpref.objective.rules import Overlap
from ddpref.objective.state import State
from ddpref.search.at_hand import Effort, add_chance, solve, valued
from ddpref.search.large.scoring import Scorer
from ddpref.search.large.shortlist import Shortlister, strong_columns
from ddpref.search.large.working_set import search
from ddpref.search.problem import Found, Problem
from ddpref.search.solver import feasibility
from ddpref.search.solver.feasibility import question_of, solve_spaced
from ddpref.search.solver.highs import FEW_NODES
from ddpref.search.solver.program import Program
from ddpref.search.solver.spacing import Spacing, on_a_line

_FINEST, _MOST_CELLS = 256, 5e7  # steps to a least distance, and cells of the table that fills
_NEIGHBOURS = 8  # rows on each side of a pick that may stand in for it
_MOST_MOVES, _CANDIDATES = 24, 40  # of whole groups, and groups that each move tries


def respaced(problem: Problem, found: Found) -> Found:
    """Under a least distance on a line, each pick hems in the next, so all must move together."""
    objective, k = problem.objective, len(found.members)
    lines = [r for r in question_of(problem, k, k).rules if on_a_line(objective.rules[r])]
    if not lines or k < 2:
        return found
    is_sum = not objective.pairs.terms["weight"].any()  # or a row's worth depends on the others
    for beside in [found.members[:0]] if is_sum else [found.members[:0], found.members]:
        scorer = Scorer(objective, found._replace(members=beside), 2048, keep_apart=False)
        strong = list(strong_columns(problem.objective))
        job = Shortlister(problem, scorer, k, 2 * k, problem.seed, False, strong)
        job.steps = int(np.clip(_MOST_CELLS / (4 * k * k), 1, _FINEST))
        rows = Rows.union([job.over(problem).rows, found.rows])
        scores, spacing = scorer(rows), Spacing(objective, rows, lines[0])
        best = spacing.best(scores + np.isin(rows.positions, problem.include) * 1e3, k)
        own = scores[rows.positions.searchsorted(found.positions)]
        if best is None or (not found.miss and scores[best].sum() <= own.sum() + TIE):
            break
        near = rows.take(spacing.around(best, _NEIGHBOURS))
        start, rows = rows.positions[best], Rows.union([near, found.rows])
        breaks_others = valued(problem, rows, rows.positions.searchsorted(start), found).miss
        if breaks_others and (is_sum or found.miss):
            start = _best_among(problem, rows, scorer(rows), found, k)
        found = _better(found, solve(problem, rows, k, Effort(), start, found.prices))
    return found


def regrouped(problem: Problem, found: Found) -> Found:
    """Take out all whole groups, then one or two, and each time fill the room as well as can be."""
    objective, k, rows = problem.objective, len(found.members), found.rows
    hard = {r: objective.rules[r] for r in question_of(problem, k, k).rules}
    if not (k and any(reader.rule.whole for reader in hard.values())):
        return found
    linear, state = constraints_of(hard, rows), objective.state(rows, k, found.encoded)
    group = linear.linked(len(rows.positions))
    if by_chance := objective.is_indifferent or problem.fresh:
        # One draw for each group, so that its size does not matter.
        first = np.unique(group, return_index=True)[1]
        add_chance(replace(problem, seed=problem.seed + 1), rows.positions[first][group], state)
    is_open = ~np.isin(group, group[linear.barred()]) & (np.bincount(group)[group] <= k)
    tried: set[bytes] = set()
    for _ in range(_MOST_MOVES):
        fresh = (one for one in _stayers(problem, found, group) if one.tobytes() not in tried)
        if (staying := next(fresh, None)) is None or len(staying) >= k:
            break
        tried.add(staying.tobytes())
        gains = _group_gains(state, staying, found.members, group, is_open)
        if len(tried) > 1:  # the gains are only estimates, so other groups get a true trial
            gains[np.setdiff1d(found.members, staying)] = np.nan
        among = np.flatnonzero(np.isfinite(gains))
        held = replace(problem, include=np.union1d(problem.include, rows.positions[staying]))
        picks = _best_among(held, rows.take(among), gains[among], found, k)
        members = np.flatnonzero(np.isin(rows.positions, picks))
        moved = valued(problem, rows, members, found)
        if by_chance:  # later moves would go by V alone
            return found if moved.miss else moved
        found = _better(found, moved)
    return found


def wished_whole(problem: Problem, found: Found) -> Found:
    """No swap leads to whole groups, so also start from a set that grants a wish for them."""
    objective, k = problem.objective, len(found.members)
    for r, reader in objective.rules.items():
        if reader.rule.whole and reader.rule.is_wish:
            firm = copy(reader)
            firm.rule = reader.rule.replace(weight=None)
            objective = objective.with_rule(r, firm)
    if objective is problem.objective or not k:
        return found
    strict = replace(problem, objective=objective, shortlist=None)
    granted = regrouped(strict, search(strict, k))
    rows = Rows.union([granted.rows, found.rows])
    return _better(found, solve(problem, rows, k, Effort(), granted.positions, found.prices))


def _stayers(problem: Problem, found: Found, group: Ints) -> Iterator[Ints]:
    """The rows that each move would leave in the set."""
    held = group[np.isin(found.rows.positions, problem.include)]
    free = np.setdiff1d(group[found.members], held)
    moves = (
        [free]
        if found.miss
        else [free, *free[:, None], *islice(combinations(free, 2), _MOST_MOVES)]
    )
    kept = (np.union1d(held, np.setdiff1d(free, leaving)) for leaving in moves)
    return (np.flatnonzero(np.isin(group, groups)) for groups in kept)


def _group_gains(state: State, staying: Ints, members: Ints, group: Ints, is_open: Array) -> Floats:
    """Each row's part of what its group would add to `staying`; NaN in all but the likeliest."""
    sizes, gains = np.bincount(group), np.full(len(group), np.nan)
    alone = np.where(is_open, trials(state, staying).value[0], -np.inf)
    likeliest = np.argsort(-np.bincount(group, alone) / sizes, kind="stable")
    # Rows of a group are often alike, so it is valued whole.
    base = len(staying) and trials(state, staying, staying[:1]).value[0, staying[0]]
    for one in np.union1d(likeliest[:_CANDIDATES], group[members]):
        own = np.flatnonzero(group == one)
        if np.isfinite(alone[own]).all() and len(staying) + len(own) <= len(members):
            value = trials(state, np.append(staying, own[1:])).value[0, own[0]]
            gains[own] = (value - base) * (len(staying) + len(own)) / len(own)
    gains[staying] = 0.0
    return gains


def _best_among(problem: Problem, rows: Rows, gains: Floats, found: Found, k: int) -> Ints:
    """The k of the rows with the highest gains that obey the rules; failing that, `found`'s."""
    objective, question = problem.objective, question_of(problem, k, k)
    if len(gains) < k:
        return found.positions
    gains = (gains - gains.mean()) / (gains.std() or 1)
    program = Program(objective.rules, rows, np.ones_like(rows.positions), question, gains)
    spacings = [Spacing(objective, rows, r) for r in question.rules if objective.rules[r].block]
    for spacing in spacings:
        program.at_most(1, spacing.windows())
    for term in objective.bounded:
        if isinstance(term, Overlap):
            shared = [np.flatnonzero(np.isin(rows.positions, other)) for other in term.sets]
            program.at_most(term.most, shared)
    old = np.isin(rows.positions, found.positions)[None] * 1
    start = old if old.sum() == k and not found.miss else None
    with suppress(UndecidedError):
        deadline = time.monotonic() + feasibility.SECONDS
        if best := solve_spaced(program, spacings, deadline, start, FEW_NODES):
            return rows.positions.compress(best.taken[0])
    return found.positions


def _better(old: Found, new: Found) -> Found:
    return new if (-new.miss, new.value) > (-old.miss, old.value + TIE) else old
