"""The least changes that would end a conflict: to a bound, the included rows, or the size."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Ints
from ddpref.columns.rules import RuleReader
from ddpref.errors import Remedy, listing
from ddpref.language.rules import Bound
from ddpref.search.problem import Problem
from ddpref.search.solver.feasibility import Solver
from ddpref.search.solver.program import NEAR, Question
from ddpref.tables.naming import labels
from ddpref.words import counted

_MOST_NAMED = 5  # rows


class Change(NamedTuple):
    words: str  # as the message has it
    remedy: Remedy
    least: bool = True  # whether it is proved that no smaller change would do

    @property
    def drops(self) -> bool:
        return self.remedy.rule is not None and self.remedy.replacement is None


def relaxations(solver: Solver, question: Question, core: Question) -> Iterator[Change]:
    """Single changes that would each give `question` an answer. `core` is its conflict."""
    problem = solver.problem
    for r in core.rules:
        rule = solver.rules[r].rule
        bounds = list((_closer if rule.distance else _loosened)(solver, question, r))
        for key, bound, least in bounds:
            new = rule.replace(**{key: bound, "name": None})
            verb = "Allow" if key == "max" else "Ask for"
            spelt = bound if isinstance(bound, str) else f"{bound:.12g}"
            text = f"{verb} {str(new).removeprefix('at most ')}"
            yield Change(f'{key} = {spelt} in "{rule}"', Remedy(text, r, new), least)
        rest = tuple(other for other in question.rules if other != r)
        if not bounds and solver.attempt(question._replace(rules=rest)):
            yield Change(f'drop "{rule}"', Remedy(f'Drop "{rule}"', r))
    if len(core.include) and (answer := solver.attempt(question._replace(spare=True))):
        rows = np.setdiff1d(question.include, answer.positions)
        name = labels(problem.pool.table, rows[:1].tolist())[0]
        text = f"Let go of {name}" + f" and {len(rows) - 1:,} more" * (len(rows) > 1)
        remedy = Remedy(text, rows=tuple(rows.tolist()))
        yield Change(f"do not include {rows_in_words(problem, rows)}", remedy)
    for k in _sizes(solver, question):
        yield Change(f"k = {k}", Remedy(f"Pick {counted(k, 'item')}", k=k))
    for sets in range(question.sets - 1, 0, -1):
        sizes = question.sizes
        if question.dealt:
            sizes = problem.available // sets, -(-problem.available // sets)
        if solver.attempt(question._replace(sets=sets, sizes=sizes)):
            yield Change(f"sets = {sets}", Remedy(f"Make {counted(sets, 'set')}", sets=sets))
            break


def rows_in_words(problem: Problem, rows: Ints) -> str:
    where = f"row{'s' * (len(rows) > 1)} {listing(rows.tolist(), _MOST_NAMED)}"
    if (column := problem.pool.ids.column) is None:
        return where
    return f"{listing(problem.pool.table.take(rows).labels(column), _MOST_NAMED)} ({where})"


def _sizes(solver: Solver, question: Question) -> list[int]:
    """The nearest sizes above and below that would do."""
    least, k = question.sizes
    if least != k or question.dealt:
        return []
    if question.sets > 1:  # the solver would not keep the sets to one size
        fits = (s for s in range(k - 1, 0, -1) if solver.attempt(question._replace(sizes=(s, s))))
        return list(islice(fits, 1))
    ways = (((k + 1, min(4 * k + 1000, solver.problem.pool.size)), -1), ((1, k - 1), 1))
    answers = (solver.attempt(question._replace(sizes=sizes, grow=grow)) for sizes, grow in ways)
    return [len(answer.positions) for answer in answers if answer]


def _loosened(solver: Solver, question: Question, r: int) -> Iterator[tuple[str, Bound, bool]]:
    """A key of the rule, the bound for it that would do, and whether that is surely the nearest."""
    reader = solver.rules[r]
    rule, k = reader.rule, question.sizes[1] * (question.sets if reader.rule.across else 1)
    sums = [other for other in question.rules if solver.rules[other].sum]
    for side, key, sign in (("low", "min", -1), ("high", "max", 1)):
        bound, share = getattr(reader, side), rule.shares[side == "high"]
        if getattr(rule, key) is None:
            continue
        if reader.sum and (bound is None or side not in question.sides):
            continue
        loosened = question._replace(loosen=(r, side))
        # A lone sum that must pass one bound is clear of the other, and far easier without it.
        is_lone = sums == [r] and question.sets == 1 and not rule.per
        answer = solver.attempt(loosened._replace(sides=(side,))) if is_lone else None
        if answer := answer if answer and answer.slack > 0 else solver.attempt(loosened):
            if bound is None:  # a share counts as the whole number that it asks for
                bound = sign * math.floor(sign * (share or 0) * k + 1e-9)
            needed = bound + sign * answer.slack
            if reader.sum and not answer.least:  # a set this hard to find may not be found again
                roomy = needed + sign * NEAR * reader.unit / (k if rule.mean else 1)
                needed = max(roomy, 0) if needed >= 0 else roomy
            # The solver makes a mean's total least, which is not the same among groups of any size.
            unequal = bool(rule.mean and (rule.per or rule.where or question.sizes[0] != k))
            yield key, _outward(needed, sign, reader, answer.least), answer.least and not unequal


def _closer(solver: Solver, question: Question, r: int) -> Iterator[tuple[str, Bound, bool]]:
    """The greatest least distance that can hold, by halving, to about three figures."""
    reader = solver.rules[r]
    assert reader.block is not None and reader.low
    problem, low, high = solver.problem, 0.0, 1.0
    for _ in range(12):
        middle = (low + high) / 2
        closer = problem.objective.with_rule(r, reader.with_bounds(reader.low * middle, None))
        holds = solver.on(replace(problem, objective=closer)).attempt(question)
        low, high = (middle, high) if holds else (low, middle)
    if low and reader.block.fields[0].kind not in ("date", "category", "boolean"):
        least = reader.low / reader.written
        digits = 2 - math.floor(math.log10(high * least))
        yield "min", float(f"{math.floor(low * least * 10**digits) / 10**digits:g}"), True


def _outward(value: float, sign: int, reader: RuleReader, exact: bool) -> Bound:
    """Rounded away from the bound that failed, so that the figure given does hold."""
    timed = reader.sum is not None and reader.sum.kind in ("duration", "date")
    value = value if timed else value / reader.written
    figures = 6 if exact else 4
    digits = figures - 1 - math.floor(math.log10(abs(value) or 1))
    digits = 0 if timed or not reader.sum else digits
    rounded = sign * math.ceil(sign * value * 10**digits - 1e-9) / 10**digits + 0.0
    if reader.sum and timed:
        return str(tables.spell(rounded, reader.sum.kind))
    return (
        int(rounded) if rounded.is_integer() and abs(rounded) < 1e12 else float(f"{rounded:.12g}")
    )
