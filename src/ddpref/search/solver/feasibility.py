"""Whether any set obeys some rules, decided by HiGHS over the whole pool."""

import time
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.rows import Ragged
from ddpref.columns.rules import mixed
from ddpref.columns.tags import per_row
from ddpref.errors import UndecidedError
from ddpref.objective import Objective
from ddpref.search.problem import Problem
from ddpref.search.solver.highs import ALL_NODES
from ddpref.search.solver.program import Program, Question, Solution
from ddpref.search.solver.spacing import Spacing

SECONDS = 60.0  # to reach a verdict
_MOST_ROWS = 200_000  # that differ as far as the rules can tell
_MOST_APART = 20_000  # the same under a least distance, which compares them in pairs


class Answer(NamedTuple):
    positions: Ints
    sets: Ints  # the set that each is in
    slack: float = 0.0  # the change that `loosen` needed, in the rule's own units
    least: bool = True  # whether no smaller change would do


def question_of(problem: Problem, least: int, most: int) -> Question:
    rules = tuple(r for r, reader in problem.objective.rules.items() if not reader.rule.is_wish)
    return Question(rules, (least, most), problem.include)


class Solver:
    def __init__(self, problem: Problem, share: float = 1.0) -> None:
        self.problem, self.rules = problem, problem.objective.rules
        self.deadline = time.monotonic() + SECONDS * share
        self.gave_up = False  # on some question of `attempt`

    def on(self, problem: Problem) -> Solver:
        """A solver for another problem, with the time that this one has left."""
        return Solver(problem, (self.deadline - time.monotonic()) / SECONDS)

    def attempt(self, question: Question) -> Answer | Literal[False] | None:
        """One of many questions, so it gets half of the time left. None is undecided."""
        if question.sizes[0] > question.sizes[1]:
            return False
        if (left := self.deadline - time.monotonic()) > 0:
            with suppress(UndecidedError):
                brief = Solver(self.problem, left / 2 / SECONDS)
                return brief.answer(question) or False
        self.gave_up = True
        return None

    def answer(self, question: Question, rows: Rows | None = None) -> Answer | None:
        """None proves that there is no such set in the pool, or among `rows` if they are given."""
        readers = self.rules
        spaced = [r for r in question.rules if readers[r].block]
        objective, problem = self.problem.objective, self.problem
        thin = partial(_representatives, objective, problem.exclude, problem.seed, question)
        if rows is None:
            rows = self.problem.pool.rows(question.include)
            for piece in self.problem.pool.map(thin, "Checking the rules"):
                rows = Rows.union([rows, piece])
                if len(rows.positions) > 2 * _MOST_ROWS:
                    rows = _within_limit(thin(rows), 8 * _MOST_ROWS)
        rows = thin(rows)
        if len(spaced) == len(question.rules) == question.sets == 1 and not (
            len(question.include) or question.dealt
        ):
            size = question.sizes[question.grow >= 0]
            if (widest := Spacing(objective, rows, spaced[0]).widest(size)) is not None:
                enough = len(widest) >= question.sizes[0]
                return Answer(rows.positions[widest], widest * 0) if enough else None
        signatures = _signatures(objective, rows, question)
        _, firsts, kind, counts = np.unique(signatures, True, True, True)
        kinds = _within_limit(rows.take(firsts), _MOST_APART if spaced else _MOST_ROWS)
        program = Program(readers, kinds, counts, question)
        spacings = [Spacing(objective, kinds, r) for r in spaced]
        if (found := solve_spaced(program, spacings, self.deadline)) is None:
            return None
        unit = readers[question.loosen[0]].unit if question.loosen else 1.0
        sets = (_ranks(kind) >= found.taken.cumsum(axis=0)[:, kind]).sum(axis=0)
        picked = sets < question.sets
        return Answer(rows.positions[picked], sets[picked], found.slack * unit, found.proved)


def solve_spaced(
    program: Program,
    spacings: list[Spacing],
    deadline: float,
    start: Ints | None = None,
    nodes: int = ALL_NODES,
) -> Solution | None:
    """Pairs that are too close are too many to list, so they are barred as they turn up."""
    for spacing in spacings:
        program.at_most(1, spacing.cover(), spacing.across)
    while found := program.solve(deadline, start, nodes):
        clashed = False
        for spacing in spacings:
            for taken in found.taken.sum(axis=0, keepdims=True) if spacing.across else found.taken:
                clashes = spacing.clashes(np.flatnonzero(taken))
                program.at_most(1, clashes, spacing.across)
                clashed |= bool(clashes)
        if not clashed:
            break
    return found


def _within_limit(rows: Rows, limit: int) -> Rows:
    if len(rows.positions) > limit:
        raise UndecidedError(
            "The search found no set that obeys the rules, and cannot prove that there is none: "
            f"over {limit:,} rows differ in ways that the rules see. Loosen a rule, or give it a "
            "weight to make it a wish."
        )
    return rows


def _signatures(objective: Objective, rows: Rows, question: Question, blind: int = -1) -> Floats:
    """Equal for rows that the rules cannot tell apart, the cost in rule `blind` aside."""
    named = np.isin(rows.positions, question.include)
    signature = np.zeros(len(named))
    for r in question.rules:
        reader, (counts, groups, cost) = objective.rules[r], rows.rules[r]
        if isinstance(groups, Ragged):
            groups = per_row(Ragged(groups.offsets, mixed(groups.values, groups.values)))
        if groups is not None and counts is not None:
            groups = np.where(counts, groups, 0)
        if r == blind:
            cost = np.isfinite(cost)
        if reader.rule.together or reader.rule.whole:
            named[rows.rules[r].entries(len(named))[0]] = True
        place = None
        if reader.block:
            encoded = objective.encoder.field(reader.block.fields[0], rows).encoded
            place, named = encoded.place[0], named | (encoded.vectors is not None)
        for part in (counts, groups, cost, place):
            if part is not None:
                signature = mixed(
                    signature, np.where(np.isfinite(part), part, np.inf).astype(float)
                )
    return np.where(named, 1.0 + rows.positions, signature)


def _representatives(
    objective: Objective, exclude: Ints, seed: int, question: Question, rows: Rows
) -> Rows:
    """No set needs more than its size of equal rows. Under one bound, the best-priced will do."""
    rows = rows.take(np.flatnonzero(~np.isin(rows.positions, exclude))) if len(exclude) else rows
    if question.dealt:
        return rows
    summed = [r for r in question.rules if objective.rules[r].sum]
    blind, order = -1, draws(rows.positions, seed)
    if len(summed) == 1:
        reader = objective.rules[summed[0]]
        stated = {"low": reader.rule.min, "high": reader.rule.max}
        sides = [side for side in question.sides if stated[side] is not None]
        if len(sides) == 1 and getattr(reader, sides[0]) is not None:
            blind, sign = summed[0], -1 if sides == ["low"] else 1
            order = np.nan_to_num(rows.rules[blind].cost) * sign
    ranks = _ranks(_signatures(objective, rows, question, blind), order)
    return rows.take(np.flatnonzero(ranks < max(question.sizes[1], 1) * question.sets))


def _ranks(groups: Array, order: Array | None = None) -> Ints:
    """Each item's place within its group."""
    sort = np.lexsort((groups,) if order is None else (order, groups))
    ranks = np.empty(len(sort), np.int64)
    ranks[sort] = np.arange(len(sort)) - np.searchsorted(groups[sort], groups[sort])
    return ranks
