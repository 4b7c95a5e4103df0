"""Saying why rules cannot hold: a smallest group of them in conflict, and its plain causes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from textwrap import shorten

import numpy as np

from ddpref.columns.conditions import unmatched
from ddpref.columns.rules import RuleReader
from ddpref.errors import InfeasibleError, Remedy
from ddpref.search.problem import Problem
from ddpref.search.solver.feasibility import Solver
from ddpref.search.solver.program import Question
from ddpref.search.solver.remedies import relaxations, rows_in_words
from ddpref.tables.naming import labels

_MOST_GROUPS = 150  # tried in the search for a smaller conflict than the first one found
_MOST_TOLD, _MOST_WORDS = 4, 110  # a message lists this many things, of so many characters each


def diagnosis(problem: Problem, whole: Question, proved: Question) -> InfeasibleError:
    """The error for a question that has no answer, as has been `proved` of it or of a part."""
    solver = Solver(problem, share=0.2)  # the verdict is in
    core = _smallest(solver, proved)
    conflict = [str(solver.rules[r].rule) for r in core.rules]
    k = whole.sizes[1] if whole.sizes[0] == whole.sizes[1] else None
    causes = [*_arithmetic(problem, core, k), *_blanks(problem, core)]
    sentences = [_verdict(problem, core, k, conflict), *causes[:_MOST_TOLD]]
    found = list(relaxations(solver, whole, core))
    lead = "The least" if all(one.least for one in found) else "A small"
    lead += " relaxation that would do"
    if 0 < len(core.include) < len(whole.include):
        lead += f", given all {len(whole.include):,} included rows"
    if not found and (core.rules != whole.rules or len(core.include) < len(whole.include)):
        found = list(relaxations(solver, core, core))
        lead = "To end this conflict, though others may remain"
    if found:
        # Where not all can be told, a size comes first, then a bound, and last a rule to drop.
        ranked = sorted(found, key=lambda one: (one.remedy.rule is not None, one.drops))
        told = found if len(found) <= _MOST_TOLD else ranked
        sentences.append(f"{lead}: {_few([one.words for one in told], '; or ')}.")
    if solver.gave_up:
        sentences.append(
            "The search for a smaller conflict and for relaxations ran out of time, so it may "
            "have missed some."
        )
    if len(problem.exclude):
        sentences.append(f"Rows left out of the pool: {len(problem.exclude):,}.")
    if whole.sets == 1 and any(k and (one.remedy.k or k) < k for one in found):
        sentences.append("With up_to (--up-to) you get the largest set that the rules allow.")
    return InfeasibleError(
        " ".join(sentences),
        conflict,
        [one.words for one in found],
        rules=core.rules,
        rows=core.include.tolist(),
        causes=causes,
        remedies=[one.remedy for one in found],
    )


def _verdict(problem: Problem, core: Question, k: int | None, conflict: list[str]) -> str:
    rules = _few([f'"{rule}"' for rule in conflict], "; ")
    rules = f"the rule {rules}" if len(conflict) == 1 else f"these rules together: {rules}"
    if core.dealt:
        dealt = f"dealt into {core.sets} sets"
        return f"The {problem.available:,} rows cannot be {dealt} that obey {rules}."
    sets, include = ("set", "includes") if core.sets == 1 else (f"{core.sets} sets", "include")
    held = f" that {include} {rows_in_words(problem, core.include)}" if len(core.include) else ""
    return f"No {sets}{f' of {k}' if k else ''}{held} can obey {rules}."


def _few(phrases: Sequence[str], joint: str) -> str:
    told = [
        shorten(one, _MOST_WORDS, placeholder=" …" + '"' * one.endswith('"'))
        if len(one) > _MOST_WORDS
        else one
        for one in phrases[: _MOST_TOLD + (len(phrases) == _MOST_TOLD + 1)]
    ]
    return joint.join(told + [f"{len(phrases) - len(told):,} more"] * (len(phrases) > len(told)))


def proved_part(solver: Solver, whole: Question) -> Question | None:
    """One or two rules that are impossible by themselves, where all together are undecided."""
    groups = (group for size in (1, 2) for group in combinations(whole.rules, size))
    sides = (("high",), ("low",))  # a sum with one bound is far easier to settle
    parts = (whole._replace(rules=group, sides=side) for group in groups for side in sides)
    return next((part for part in parts if solver.attempt(part) is False), None)


def check_coverage(readers: Mapping[int, RuleReader], k: int) -> None:
    """A minimum for each of thousands of groups, which the search would be slow to give up on."""
    for r, reader in readers.items():
        groups = 0 if reader.groups is None else len(reader.groups)
        plain = not (reader.sum or reader.rule.is_wish or any(c.kind == "tags" for c in reader.per))
        if plain and reader.low and groups > max(k, _MOST_GROUPS):
            rule, needed = str(reader.rule), int(groups * reader.low)
            raise InfeasibleError(
                f'No set of {k} can obey the rule "{rule}". The minimums add up to {needed}: drop '
                "the rule, or raise k to at least that.",
                [rule],
                [f'drop "{rule}"'],
                rules=[r],
                causes=[f"The minimums add up to {needed}."],
                remedies=[Remedy(f'Drop "{rule}"', r)],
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


def _arithmetic(problem: Problem, core: Question, k: int | None) -> Iterator[str]:
    """The causes that a person could have worked out."""
    readers = [problem.objective.rules[r] for r in core.rules]
    yield from filter(None, (unmatched(reader.rule, problem.pool.table) for reader in readers))
    if k is None:
        return
    minimums = 0
    for reader in (reader for reader in readers if not (reader.sum or reader.block)):
        rule, (lowest, highest) = reader.rule, reader.rule.shares
        size, times = (k * core.sets, 1) if rule.across else (k, core.sets)
        least = math.ceil(reader.low or (lowest or 0) * size - 1e-9)
        minimums += least * (1 if reader.groups is None else len(reader.groups)) * (not rule.across)
        if not reader.per and reader.tests and reader.passing < least * times:
            yield f"Rows of the pool that match: {reader.passing}."
        if lowest and highest and highest * size < least - 1e-9:
            yield (
                f"{rule.min} of {size} is {lowest * size:g}, which is not a whole number."
                if lowest == highest
                else f"No whole number lies between {rule.min} and {rule.max} of {size}."
            )
    if minimums > k:
        yield f"The minimums add up to {minimums}."


def _blanks(problem: Problem, core: Question) -> Iterator[str]:
    """A row whose cost is unknown cannot be picked."""
    held = problem.pool.rows(core.include)
    for r in core.rules:
        reader = problem.objective.rules[r]
        if reader.sum and reader.unknown:
            counted = held.rules[r].entries(len(held.positions))[0]
            rows = held.positions[counted[~np.isfinite(held.rules[r].cost[counted])]]
            for name in labels(problem.pool.table, rows.tolist()):
                yield f"{name} must be in the set, and its {reader.sum.name} is blank."
            yield f"Rows barred by an unknown {reader.sum.name}: {reader.unknown:,}."
