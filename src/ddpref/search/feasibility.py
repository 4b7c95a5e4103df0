"""Whether any set obeys some rules, decided by HiGHS over the whole pool."""

import time
from functools import partial
from typing import NamedTuple

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.pool import Encoder
from ddpref.columns.rows import Ragged
from ddpref.columns.rules import mixed
from ddpref.columns.tags import per_row
from ddpref.errors import UndecidedError
from ddpref.search.goal import Goal
from ddpref.search.program import Program, Question
from ddpref.search.solve import Request
from ddpref.search.spacing import Spacing

SECONDS = 60.0  # to reach a verdict
_MOST_ROWS = 200_000  # that differ as far as the rules can tell
_MOST_APART = 20_000  # the same under a least distance, which compares them in pairs


class Answer(NamedTuple):
    positions: Ints
    slack: float  # the change that `loosen` needed, in the rule's own units


class Solver:
    def __init__(self, goal: Goal, pool: Pool, request: Request, share: float = 1.0) -> None:
        self.goal, self.pool, self.request = goal, pool, request
        self.deadline = time.monotonic() + SECONDS * share

    def answer(self, question: Question, rows: Rows | None = None) -> Answer | None:
        """None proves that there is no such set in the pool, or among `rows` if they are given."""
        readers = self.goal.encoder.rules
        spaced = [r for r in question.rules if readers[r].block]
        thin = partial(_representatives, self.goal.encoder, self.request, question)
        if rows is None:
            rows = self.pool.rows(question.include)
            for piece in self.pool.map(thin, "Checking the rules"):
                rows = Rows.union([rows, piece])
                if len(rows.positions) > 2 * _MOST_ROWS:
                    rows = _within_limit(thin(rows), 8 * _MOST_ROWS)
        rows = thin(rows)
        if len(spaced) == len(question.rules) == 1 and not len(question.include):
            size = question.sizes[question.grow >= 0]
            if (widest := Spacing(self.goal, rows, spaced[0]).widest(size)) is not None:
                enough = len(widest) >= question.sizes[0]
                return Answer(rows.positions[widest], 0.0) if enough else None
        signatures = _signatures(self.goal.encoder, rows, question)
        _, firsts, kind, counts = np.unique(signatures, True, True, True)
        kinds = _within_limit(rows.take(firsts), _MOST_APART if spaced else _MOST_ROWS)
        spacings = [Spacing(self.goal, kinds, r) for r in spaced]
        for spacing in spacings:
            counts[spacing.known] = 1
        program = Program(readers, kinds, counts, question)
        for spacing in spacings:
            program.at_most_one(spacing.cover())
        while (found := program.solve(self.deadline)) is not None:
            taken, slack = found
            clashes = [group for one in spacings for group in one.clashes(np.flatnonzero(taken))]
            if not clashes:
                unit = readers[question.loosen[0]].unit if question.loosen else 1.0
                return Answer(rows.positions[_ranks(kind) < taken[kind]], slack * unit)
            program.at_most_one(clashes)
        return None


def _within_limit(rows: Rows, limit: int) -> Rows:
    if len(rows.positions) > limit:
        raise UndecidedError(
            "The search found no set that obeys the rules, and cannot prove that there is none: "
            f"over {limit:,} rows differ in ways that the rules see. Loosen a rule, or give it a "
            "weight to make it a wish."
        )
    return rows


def _signatures(encoder: Encoder, rows: Rows, question: Question, blind: int = -1) -> Floats:
    """Equal for rows that the rules cannot tell apart, the cost in rule `blind` aside."""
    named = np.isin(rows.positions, question.include)
    signature = np.zeros(len(named))
    for r in question.rules:
        reader, (counts, groups, cost) = encoder.rules[r], rows.rules[r]
        if isinstance(groups, Ragged):
            groups = per_row(Ragged(groups.offsets, mixed(groups.values, groups.values)))
        if groups is not None and counts is not None:
            groups = np.where(counts, groups, 0)
        if r == blind:
            cost = np.isfinite(cost)
        if reader.rule.together:
            named |= counts
        place = None
        if reader.block:
            encoded = encoder.spaced(rows, r)
            place, named = encoded.place[0], named | (encoded.vectors is not None)
        for part in (counts, groups, cost, place):
            if part is not None:
                signature = mixed(
                    signature, np.where(np.isfinite(part), part, np.inf).astype(float)
                )
    return np.where(named, 1.0 + rows.positions, signature)


def _representatives(encoder: Encoder, request: Request, question: Question, rows: Rows) -> Rows:
    """No set needs more than its size of equal rows. Under one bound, the best-priced will do."""
    rows = request.open(rows)
    summed = [r for r in question.rules if encoder.rules[r].sum]
    blind, order = -1, draws(rows.positions, request.seed)
    if len(summed) == 1:
        reader = encoder.rules[summed[0]]
        stated = {"low": reader.rule.min, "high": reader.rule.max}
        sides = [side for side in question.sides if stated[side] is not None]
        if len(sides) == 1 and getattr(reader, sides[0]) is not None:
            blind, sign = summed[0], -1 if sides == ["low"] else 1
            order = np.nan_to_num(rows.rules[blind].cost) * sign
    ranks = _ranks(_signatures(encoder, rows, question, blind), order)
    return rows.take(np.flatnonzero(ranks < max(question.sizes[1], 1)))


def _ranks(groups: Array, order: Array | None = None) -> Ints:
    """Each item's place within its group."""
    sort = np.lexsort((groups,) if order is None else (order, groups))
    ranks = np.empty(len(sort), np.int64)
    ranks[sort] = np.arange(len(sort)) - np.searchsorted(groups[sort], groups[sort])
    return ranks
