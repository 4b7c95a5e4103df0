"""Whether any set obeys some rules, decided by HiGHS over the whole pool."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Array, Floats, Ints, draws
from ddpref.columns.constraints import constraints_of
from ddpref.columns.pool import Encoder
from ddpref.columns.rows import Ragged
from ddpref.columns.rules import mixed
from ddpref.columns.tags import per_row
from ddpref.errors import UndecidedError
from ddpref.search.candidates import new_state, trials
from ddpref.search.goal import Goal
from ddpref.search.solve import Request
from ddpref.search.waiting import patiently

SECONDS = 60.0  # for all the solving that one selection needs
_MOST_ROWS = 200_000  # that differ as far as the rules can tell
_MOST_APART = 20_000  # the same under a least distance, which compares them in pairs


class Question(NamedTuple):
    """Is there a set of `sizes[0]` to `sizes[1]` rows, with `include`, that obeys `rules`?"""

    rules: tuple[int, ...]
    sizes: tuple[int, int]
    include: Ints
    grow: int = 0  # 1 seeks the largest such set, -1 the smallest
    loosen: tuple[int, str] | None = None  # seeks the least change to this rule's "low" or "high"


class Answer(NamedTuple):
    positions: Ints
    slack: float  # the change that `loosen` needed, in the rule's own units


class Solver:
    def __init__(self, goal: Goal, pool: Pool, request: Request) -> None:
        self.goal, self.pool, self.request = goal, pool, request
        self.deadline = time.monotonic() + SECONDS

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
        _, firsts, kind, counts = np.unique(
            _signatures(self.goal.encoder, rows, question), True, True, True
        )
        kinds = _within_limit(rows.take(firsts), _MOST_APART if spaced else _MOST_ROWS)
        if not len(firsts):
            return Answer(firsts, 0.0) if question.sizes[0] <= 0 else None
        model = _Model(self.goal, kinds, counts, question)
        spacings = [_Spacing(self.goal, kinds, r) for r in spaced]
        for spacing in spacings:
            model.at_most_one(spacing.cover())
            model.upper[: len(counts)][spacing.known] = 1
        while (found := model.solve(self.deadline)) is not None:
            taken, slack = found
            clashes = [group for one in spacings for group in one.clashes(np.flatnonzero(taken))]
            if not clashes:
                return Answer(rows.positions[_ranks(kind) < taken[kind]], slack)
            model.at_most_one(clashes)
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
            encoded = reader.block.encode(rows.blocks[encoder.blocks.index(reader.block)])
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
        if [reader.rule.min, reader.rule.max].count(None) == 1 and (reader.low or reader.high):
            blind = summed[0]
            order = np.nan_to_num(rows.rules[blind].cost) * (-1 if reader.high is None else 1)
    ranks = _ranks(_signatures(encoder, rows, question, blind), order)
    return rows.take(np.flatnonzero(ranks < max(question.sizes[1], 1)))


def _ranks(groups: Array, order: Array | None = None) -> Ints:
    """Each item's place within its group."""
    sort = np.lexsort((groups,) if order is None else (order, groups))
    ranks = np.empty(len(sort), np.int64)
    ranks[sort] = np.arange(len(sort)) - np.searchsorted(groups[sort], groups[sort])
    return ranks


class _Model:
    """The variables are how many rows of each kind are picked, the set's size, and a slack."""

    def __init__(self, goal: Goal, kinds: Rows, counts: Ints, question: Question) -> None:
        from scipy import sparse

        n = self.n = len(counts)
        linear = constraints_of(goal.encoder.rules, kinds, question.rules)
        bounds, entries = linear.bounds, (linear.constraint, linear.row)
        self.matrix = sparse.csr_array((linear.coefficient, entries), shape=(len(bounds), n))
        self.bounds, self.question = bounds, question
        self.lower = np.array([*np.isin(kinds.positions, question.include), question.sizes[0], 0.0])
        self.upper = np.array([*counts, question.sizes[1], np.inf if question.loosen else 0.0])
        self.unit = goal.encoder.rules[question.loosen[0]].unit if question.loosen else 1.0
        self.cuts: list[tuple[Any, float, float]] = [(np.array([[1.0] * n + [-1, 0]]), 0, 0)]

    def at_most_one(self, groups: Sequence[Ints]) -> None:
        from scipy import sparse

        if groups:
            starts = np.cumsum([0] + [len(group) for group in groups])
            entries = (np.ones(starts[-1]), np.concatenate(groups), starts)
            self.cuts.append((sparse.csr_array(entries, shape=(len(groups), self.n + 2)), 0, 1))

    def solve(self, deadline: float, margin: float = 0.0) -> tuple[Ints, float] | None:
        from scipy import optimize, sparse

        bounds, question = self.bounds, self.question
        sides, (rule, loosened) = [], question.loosen or (-1, "")
        for side, sign in (("low", 1), ("high", -1)):  # as sign * total >= sign * bound
            loose = ~bounds["firm"] & (bounds["rule"] == rule) & (side == loosened)
            extra = np.column_stack([-sign * bounds[f"{side}_share"], loose])
            matrix = sparse.hstack([sign * self.matrix, sparse.csr_array(extra)], format="csr")
            limit = sign * bounds[side] + margin * bounds["summed"]
            sides.append((matrix[np.isfinite(limit)], limit[np.isfinite(limit)], np.inf))
        began = time.monotonic()
        left = max(deadline - began, 0.01)
        solving = partial(
            optimize.milp,
            np.array([0.0] * self.n + [-question.grow, 1.0]),
            integrality=np.array([1] * (self.n + 1) + [0]),
            bounds=optimize.Bounds(self.lower, self.upper),
            constraints=[one for one in (*sides, *self.cuts) if one[0].shape[0]],
            # HiGHS's presolve is quadratic in the length of a constraint, and ignores the limit.
            options={"time_limit": left, "presolve": self.n < 2000, "mip_rel_gap": 1e-6},
        )
        result = patiently(solving, "Checking the rules", lambda: (time.monotonic() - began) / left)
        if result.status == 2 and not margin:
            return None
        if result.status != 0 or began > deadline:
            raise UndecidedError(
                "The solver ran out of time before it found a set that obeys the rules, or proved "
                "that there is none. Loosen a rule, or give it a weight to make it a wish."
            )
        x = np.append(result.x[:-1].round(), result.x[-1])
        over = any(
            (matrix @ x < limit - 1e-11 * (1 + abs(limit))).any() for matrix, limit, _ in sides
        )
        if over and not (margin or question.loosen):  # by less than the solver can see
            return self.solve(deadline, 1e-5)
        return x[: self.n].astype(np.int64), float(x[-1] * self.unit)


class _Spacing:
    """A least distance, as groups of rows that are all too close to one another."""

    def __init__(self, goal: Goal, kinds: Rows, rule: int) -> None:
        blocks, block = goal.encoder.blocks, goal.encoder.rules[rule].block
        assert block is not None
        b = blocks.index(block)
        encoded = block.encode(kinds.blocks[b])
        term = goal.every_term[[sum(len(earlier.terms) for earlier in blocks[:b])]]
        term["place"] = 0
        self.state = new_state(term, [encoded], np.zeros(len(kinds.positions)), 1)
        self.known = ~np.isnan(encoded.place[0]) & (term["reach"][0] > 0)
        self.order = np.argsort(encoded.place[0], kind="stable")

    def cover(self) -> list[Ints]:
        """Disjoint groups. On a line they are as few as can be, which settles most cases."""
        left, groups = self.known.copy(), []
        for row in self.order:
            if left[row]:
                groups.append(self._group([row], left))
                left[groups[-1]] = False
        return [group for group in groups if len(group) > 1]

    def clashes(self, picked: Ints) -> list[Ints]:
        pairs = ((a, b) for a in picked for b in picked[self._near(a)[picked]][:1] if a < b)
        return [self._group(list(pair), self.known) for pair in pairs]

    def _near(self, row: int) -> Array:
        return np.asarray(trials(self.state, np.array([row]), terms=True).low[0, 0] > 0)

    def _group(self, members: list[int], among: Array) -> Ints:
        for row in members:
            among = among & self._near(row)
        while among.any():
            members.append(self.order[among[self.order].argmax()])
            among &= self._near(members[-1])
        return np.array(members)
