"""Saying why rules cannot hold: a smallest group in conflict, and the least that would mend it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from ddpref import tables
from ddpref.columns.compiled import Ints
from ddpref.columns.constraints import means
from ddpref.columns.rules import RuleReader
from ddpref.errors import InfeasibleError, listing
from ddpref.language.rules import share
from ddpref.search.feasibility import Solver
from ddpref.search.problem import Problem
from ddpref.search.program import Question

_MOST_GROUPS = 150  # tried in the search for a smaller conflict than the first one found
_ROOM = 0.25  # in typical costs


def diagnosis(problem: Problem, whole: Question, proved: Question) -> InfeasibleError:
    """The error for a question that has no answer, as has been `proved` of it or of a part."""
    solver = Solver(problem, share=0.2)  # the verdict is in
    readers = solver.rules
    core = _smallest(solver, proved)
    conflict = [str(readers[r].rule) for r in core.rules]
    k = whole.sizes[1] if whole.sizes[0] == whole.sizes[1] else None
    held = f" that includes {_rows(solver, core.include)}" if len(core.include) else ""
    rules = "; ".join(f'"{rule}"' for rule in conflict)
    rules = f"the rule {rules}" if len(conflict) == 1 else f"these rules together: {rules}"
    sentences = [f"No set{f' of {k}' if k else ''}{held} can obey {rules}."]
    sentences += _arithmetic([readers[r] for r in core.rules], k) if k else []
    found = dict(_relaxations(solver, whole, core))
    lead = f"{'The least' if all(found.values()) else 'A small'} relaxation that would do"
    if 0 < len(core.include) < len(whole.include):
        lead += f", given all {len(whole.include):,} included rows"
    if not found and (core.rules != whole.rules or len(core.include) < len(whole.include)):
        found = dict(_relaxations(solver, core, core))
        lead = "To end this conflict, though others may remain"
    if found:
        sentences.append(f"{lead}: {'; or '.join(found)}.")
    if solver.gave_up:
        sentences.append(
            "The search for a smaller conflict and for relaxations ran out of time, so it may "
            "have missed some."
        )
    if len(solver.problem.exclude):
        sentences.append(f"Rows left out of the pool: {len(solver.problem.exclude):,}.")
    if k and solver.attempt(whole._replace(sizes=(1, k - 1))):
        sentences.append("With up_to (--up-to) you get the largest set that the rules allow.")
    return InfeasibleError(" ".join(sentences), conflict, list(found))


def proved_part(solver: Solver, whole: Question) -> Question | None:
    """One or two rules that are impossible by themselves, where all together are undecided."""
    groups = (group for size in (1, 2) for group in combinations(whole.rules, size))
    sides = (("high",), ("low",))  # a sum with one bound is far easier to settle
    parts = (whole._replace(rules=group, sides=side) for group in groups for side in sides)
    return next((part for part in parts if solver.attempt(part) is False), None)


def check_coverage(readers: Iterable[RuleReader], k: int) -> None:
    """A minimum for each of thousands of groups, which the search would be slow to give up on."""
    for reader in readers:
        groups = 0 if reader.groups is None else len(reader.groups)
        plain = not (reader.sum or reader.rule.is_wish or any(c.kind == "tags" for c in reader.per))
        if plain and reader.low and groups > max(k, _MOST_GROUPS):
            rule, needed = str(reader.rule), int(groups * reader.low)
            raise InfeasibleError(
                f'No set of {k} can obey the rule "{rule}". The minimums add up to {needed}: drop '
                "the rule, or raise k to at least that.",
                [rule],
                [f'drop "{rule}"'],
            )


def _smallest(solver: Solver, whole: Question) -> Question:
    core = whole
    for r in whole.rules:
        fewer = core._replace(rules=tuple(other for other in core.rules if other != r))
        core = fewer if fewer.rules and solver.attempt(fewer) is False else core
    smaller = (g for size in range(1, len(core.rules)) for g in combinations(whole.rules, size))
    for group in islice(smaller, _MOST_GROUPS):
        other = whole._replace(rules=group)
        if not set(group) < set(core.rules) and solver.attempt(other) is False:
            core = other
            break
    # Every row adds to a total, so under one it would mislead to blame some of them.
    summed = any(solver.rules[r].sum for r in core.rules)
    for rows in (whole.include, *whole.include[: 0 if summed else _MOST_GROUPS, None]):
        fewer = core._replace(include=np.setdiff1d(core.include, rows))
        if len(fewer.include) < len(core.include) and solver.attempt(fewer) is False:
            core = fewer
    return core


def _rows(solver: Solver, rows: Ints) -> str:
    where = f"row{'s' * (len(rows) > 1)} {listing(rows.tolist())}"
    if (column := solver.problem.pool.ids.column) is None:
        return where
    return f"{listing(solver.problem.pool.table.take(rows).labels(column))} ({where})"


def _arithmetic(readers: list[RuleReader], k: int) -> Iterator[str]:
    """The causes that a person could have worked out."""
    counted = [reader for reader in readers if not (reader.sum or reader.block)]
    minimums = 0
    for reader in counted:
        least = math.ceil(reader.low or (share(reader.rule.min) or 0) * k - 1e-9)
        minimums += least * (1 if reader.groups is None else len(reader.groups))
        if not reader.per and reader.tests and reader.passing < least:
            yield f"Rows of the pool that match: {reader.passing}."
        low, high = reader.rule.min, reader.rule.max
        if (lowest := share(low)) and (highest := share(high)) and highest * k < least - 1e-9:
            yield (
                f"{low} of {k} is {lowest * k:g}, which is not a whole number."
                if lowest == highest
                else f"No whole number lies between {low} and {high} of {k}."
            )
    if minimums > k:
        yield f"The minimums add up to {minimums}."
    for reader in readers:
        if reader.sum and reader.unknown:
            yield f"Rows barred by an unknown {reader.sum.name}: {reader.unknown:,}."


def _relaxations(solver: Solver, question: Question, core: Question) -> Iterator[tuple[str, bool]]:
    """Single changes that would each give `question` an answer, and if each is surely least."""
    for r in core.rules:
        rule = solver.rules[r].rule
        if not (changes := list(_loosened(solver, question, r))):
            rest = tuple(other for other in question.rules if other != r)
            changes = [("drop", True)] if solver.attempt(question._replace(rules=rest)) else []
        yield from ((f'{change} "{rule}"', least) for change, least in changes)
    if len(core.include) and (answer := solver.attempt(question._replace(spare=True))):
        dropped = np.setdiff1d(question.include, answer.positions)
        yield f"do not include {_rows(solver, dropped)}", True
    if question.sizes[0] == question.sizes[1]:
        k, most = question.sizes[1], solver.problem.pool.size
        for sizes, grow in (((k + 1, min(4 * k + 1000, most)), -1), ((1, k - 1), 1)):
            if answer := solver.attempt(question._replace(sizes=sizes, grow=grow)):
                yield f"k = {len(answer.positions)}", True


def _loosened(solver: Solver, question: Question, r: int) -> Iterator[tuple[str, bool]]:
    reader = solver.rules[r]
    rule, k = reader.rule, question.sizes[1]
    if rule.distance:
        yield from ((change, True) for change in _closer(solver, question, r))
        return
    sums = [other for other in question.rules if solver.rules[other].sum]
    for side, key, sign in (("low", "min", -1), ("high", "max", 1)):
        stated, bound = getattr(rule, key), getattr(reader, side)
        if stated is None or (reader.sum and (bound is None or side not in question.sides)):
            continue
        loosened = question._replace(loosen=(r, side))
        # A lone sum that must pass one bound is clear of the other, and far easier without it.
        answer = solver.attempt(loosened._replace(sides=(side,))) if sums == [r] else None
        if answer := answer if answer and answer.slack > 1e-9 else solver.attempt(loosened):
            needed = ((share(stated) or 0) * k if bound is None else bound) + sign * answer.slack
            if rule.mean:
                picks = solver.problem.pool.rows(answer.positions)
                needed = sign * max(sign * means(picks.rules[r]), default=0.0)
                answer = answer._replace(least=answer.least and not (rule.per or rule.where))
            elif reader.sum and not answer.least:  # a set this hard to find may not be found again
                roomy = needed + sign * _ROOM * reader.unit
                needed = max(roomy, 0) if needed >= 0 else roomy
            yield f"{key} = {_outward(needed, sign, reader, answer.least)} in", answer.least


def _closer(solver: Solver, question: Question, r: int) -> Iterator[str]:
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
        yield f"min = {math.floor(low * least * 10**digits) / 10**digits:g} in"


def _outward(value: float, sign: int, reader: RuleReader, exact: bool) -> object:
    """Rounded away from the bound that failed, so that the figure given does hold."""
    timed = reader.sum is not None and reader.sum.kind == "duration"
    value = value if timed else value / reader.written
    figures = 6 if exact else 4
    digits = figures - 1 - math.floor(math.log10(abs(value) or 1))
    digits = 0 if timed or not reader.sum else digits
    rounded = sign * math.ceil(sign * value * 10**digits - 1e-6) / 10**digits + 0.0
    return tables.spell(rounded, "duration") if timed else f"{rounded:.12g}"
