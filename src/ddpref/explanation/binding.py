"""Which rules hold a set back, and by how much."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Ints
from ddpref.explanation.amounts import spelled
from ddpref.explanation.notes import RuleNote
from ddpref.explanation.swaps import TIE, Swaps
from ddpref.objective import Term, trials
from ddpref.objective.rules import RuleTerm
from ddpref.objective.totals import total_of
from ddpref.search import Outcome, Problem
from ddpref.search.at_hand import Effort, solve
from ddpref.search.budget import deciding
from ddpref.words import amount, joined

# At most so many rules get a search of their own, and fewer where picks × rows is large. The rest
# are judged by single swaps.
_MOST_SEARCHES, _MOST_CELLS = 8, 4_000_000
_EFFORT = Effort(2e6, 2e6)


class _Better(NamedTuple):
    """A set that breaks one rule alone."""

    gain: float  # in V; 0 if no better set was found
    positions: Ints


def with_costs(notes: list[RuleNote], outcome: Outcome, swaps: Swaps) -> list[RuleNote]:
    """With whether each rule that must hold binds. Only one that bars a better swap can."""
    free = ~np.isin(swaps.rows.positions[swaps.leaving], outcome.problem.include)
    better = (swaps.value > outcome.score.value + TIE) & free[:, None] & (swaps.copy_of < 0)
    sizing, counts = sizing_budget(outcome.problem), swaps.count_against(swaps.musts)
    tight = [t for t in swaps.musts if t is not sizing and (swaps.against[t] & better).any()]
    alone = _binding_alone(tight, outcome, swaps, better & (counts == 1))
    explained = swaps.count_against([*alone, *filter(None, [sizing])]) > 0
    together = _binding_together(swaps, counts, better & (counts > 0) & ~explained)
    notes = list(notes)
    for term in (term for term in swaps.musts if isinstance(term, RuleTerm)):
        binds, cost, verdict = True, None, "along with other rules, it bars a better set"
        if term is sizing:
            verdict = "it decides how many items fit"
        elif term in alone:
            cost, verdict = alone[term].gain, f"without it {_gain(outcome, *alone[term])}"
        elif term not in together:
            binds, cost, verdict = False, 0.0, "holds at no cost"
        notes[term.number] = replace(notes[term.number], binds=binds, cost=cost, verdict=verdict)
    return notes


def _binding_alone(
    rules: list[Term], outcome: Outcome, swaps: Swaps, barred: Array
) -> dict[Term, _Better]:
    """`barred` marks the better swaps that break exactly one rule."""
    best = {}
    for rule in rules:
        gains = np.where(swaps.against[rule] & barred, swaps.value - outcome.score.value, 0.0)
        place, row = divmod(int(gains.argmax()), gains.shape[1])
        best[rule] = _Better(float(gains[place, row]), swaps.positions_after(place, row))
    searches = min(_MOST_SEARCHES, _MOST_CELLS // (len(swaps.members) * len(swaps.rows.positions)))
    for rule in sorted(rules, key=lambda rule: -best[rule].gain)[:searches]:
        best[rule] = max(best[rule], _without(rule, outcome, swaps), key=lambda one: one.gain)
    return {rule: one for rule, one in best.items() if one.gain > TIE}


def _without(rule: Term, outcome: Outcome, swaps: Swaps) -> _Better:
    """Search on from the set at hand, among the rows of the swaps."""
    problem, start = outcome.problem, outcome.picks.positions
    rest = problem.objective.with_terms(t for t in problem.objective.terms if t is not rule)
    loose = replace(problem, objective=rest, method="auto", fresh=False)
    usable = (swaps.copy_of < 0) | np.isin(swaps.rows.positions, start)
    found = solve(loose, swaps.rows.take(np.flatnonzero(usable)), len(start), _EFFORT, start)
    state = problem.objective.with_terms([rule]).state(found.rows, len(start), found.encoded)
    breaks = trials(state, found.members, found.members[:1]).miss[0, found.members[0]] > 0
    gain = found.value - outcome.score.value if breaks and not found.miss else 0.0
    return _Better(gain, found.positions)


def _binding_together(swaps: Swaps, counts: Array, barred: Array) -> list[Term]:
    """Rules that imply each other bar the same swaps, so dropping one of them gains nothing.

    Swaps that break the fewest rules are looked at first, so that no bystander is blamed.
    """
    binding: list[Term] = []
    while barred.any():
        fewest = barred & (counts == counts[barred].min())
        found = [term for term in swaps.musts if (swaps.against[term] & fewest).any()]
        barred = barred & (swaps.count_against(found) == 0)
        binding += found
    return binding


def _gain(outcome: Outcome, gain: float, positions: Ints) -> str:
    """In a column's own units, if totals are all that is asked for."""
    table = outcome.problem.pool.table
    weighed = [term for term, weight in outcome.problem.objective.weights.items() if weight]
    if any(term.kind != "total" for term in weighed):
        return f"the score could be {amount(gain)} higher"
    fields, picks = [term.field for term in weighed if term.field], table.take(positions)
    return joined([f"{f.name} could total {spelled(total_of(f, picks), f, table)}" for f in fields])


def sizing_budget(problem: Problem) -> Term | None:
    """The budget that decides the size of the set, if one does."""
    number = deciding(problem.objective)[0] if problem.k is None else None
    rules = (term for term in problem.objective.terms if isinstance(term, RuleTerm))
    return next((term for term in rules if term.number == number), None)
