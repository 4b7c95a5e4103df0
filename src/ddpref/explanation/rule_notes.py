"""What came of each rule: the set's own figure, and whether the rule holds the set back."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Floats, Ints
from ddpref.columns.rules import RuleCells, RuleReader
from ddpref.explanation.amounts import spelled
from ddpref.explanation.notes import Explanation, RuleNote
from ddpref.explanation.swaps import TIE, Swaps
from ddpref.language import Rule
from ddpref.objective import Score, Term, trials
from ddpref.objective.rules import RuleTerm
from ddpref.objective.totals import total_of
from ddpref.search import Outcome, Problem
from ddpref.search.at_hand import Effort, solve
from ddpref.search.blanks import blank_sentences
from ddpref.search.budget import deciding
from ddpref.tables import Table
from ddpref.words import amount, counted, joined

# At most so many rules get a search of their own, and fewer where picks × rows is large. The rest
# are judged by single swaps.
_MOST_SEARCHES, _MOST_CELLS = 8, 4_000_000
_EFFORT = Effort(2e6, 2e6)


def stated(rule: Rule, all_weight: float) -> RuleNote:
    if rule.weight is None:
        return RuleNote(str(rule), None, "must hold")
    return RuleNote(str(rule), rule.weight / all_weight, "a wish")


def with_results(notes: list[RuleNote], outcome: Outcome, scored: Score | None) -> list[RuleNote]:
    pool, objective = outcome.problem.pool, outcome.problem.objective
    scores = dict(zip(objective.rules, scored.rules, strict=True)) if scored else {}
    blanks: dict[int, list[str]] = defaultdict(list)
    for r, sentence in blank_sentences(outcome):
        blanks[r].append(sentence)
    found = []
    for r, (note, reader) in enumerate(zip(notes, pool.encoder.rules, strict=True)):
        if score := scores.get(r):  # a set of a split does not answer for a rule across all sets
            said = ("holds", "broken") if note.share is None else ("a wish, met", "a wish, missed")
            note = replace(
                note, met=not score.miss, from_wish=score.from_wish, verdict=said[score.miss > 0]
            )
        if reader.rule.distance:
            close = round(score.miss) if score else 0
            figure = f"{counted(close, 'pair')} too close" if close else ""
        else:
            figure = _result(reader, r, outcome.picks, pool.table)
        found.append(replace(note, result=figure, blank=" ".join(blanks[r])))
    return found


def in_a_split(
    notes: list[RuleNote], sets: list[Explanation], picks: Rows, pool: Pool
) -> list[RuleNote]:
    """`picks` are those of all the sets."""
    found = []
    for r, (note, reader) in enumerate(zip(notes, pool.encoder.rules, strict=True)):
        note = replace(note, blank=" ".join(filter(None, (one.rules[r].blank for one in sets))))
        if note.share is None:
            note = replace(
                note, met=True, verdict="holds" if reader.rule.across else "holds in each set"
            )
        if reader.rule.across and not reader.rule.distance:
            note = replace(note, result=_result(reader, r, picks, pool.table))
        found.append(note)
    return found


def _result(reader: RuleReader, r: int, picks: Rows, table: Table) -> str:
    """What the picks come to under a rule on counts, totals or means."""
    rule, cells, k = reader.rule, picks.rules[r], len(picks.positions)
    figures = _figures(reader, cells, k)
    if rule.whole:
        return f"{np.count_nonzero(figures):,} taken whole"
    if not len(figures):
        return "none"

    def spell(number: float) -> str:
        step = (abs(number) or 1) / 1000 if rule.mean else None
        return spelled(number, reader.sum, table, step) if reader.sum else f"{number:,.0f}"

    least, most = spell(figures.min()), spell(figures.max())
    if rule.groups:
        span = most if least == most else f"{least} to {most}"
        return f"{span} each"
    if rule.mean:
        return f"{most} on average"
    if rule.shares != (None, None):
        part = figures[0] / ((k if cells.cost is None else np.nansum(cells.cost)) or 1)
        said = part == rule.shares[0] == 1  # by the rule itself: "only items where ..."
        return "" if said else f"{part:.0%} of the {'total' if rule.sum else 'items'}"
    if rule.max is not None and reader.high:
        return f"{most} of {spell(reader.high)}"
    if rule.sum:
        return f"{most} in total"
    return counted(int(figures[0]), "item") if figures[0] else "none"


def _figures(reader: RuleReader, cells: RuleCells, k: int) -> Floats:
    """The count, total or mean of each group."""
    rows, keys = cells.entries(k)
    if keys is None:
        groups, count = np.zeros(len(rows), int), 1
    else:
        every = np.unique(keys) if reader.groups is None else reader.groups
        groups, count = every.searchsorted(keys), len(every)
    sizes = np.bincount(groups, minlength=count).astype(float)
    if cells.cost is None:
        return sizes
    totals = np.bincount(groups, np.nan_to_num(cells.cost[rows]), count).astype(float)
    return totals[sizes > 0] / sizes[sizes > 0] if reader.rule.mean else totals


def with_costs(notes: list[RuleNote], outcome: Outcome, swaps: Swaps) -> list[RuleNote]:
    """With whether each rule that must hold binds. Only one that bars a better swap can."""
    problem, value = outcome.problem, outcome.score.value
    musts = [term for term in swaps.musts if isinstance(term, RuleTerm)]
    sizing = sizing_budget(problem)
    free = ~np.isin(swaps.rows.positions[swaps.leaving], problem.include)
    better = (swaps.value > value + TIE) & free[:, None] & (swaps.copy_of < 0)
    counts = swaps.count_against(swaps.musts)
    alone = better & (counts == 1)
    tight = [term for term in musts if (swaps.against[term] & better).any()]
    best: dict[Term, tuple[float, Ints]] = {}
    for term in tight:
        gains = np.where(swaps.against[term] & alone, swaps.value - value, 0.0)
        place, row = divmod(int(gains.argmax()), gains.shape[1])
        best[term] = float(gains[place, row]), swaps.rows.positions[swaps.swapped(place, row)]
    searches = min(_MOST_SEARCHES, _MOST_CELLS // (len(swaps.members) * len(swaps.rows.positions)))
    promising = sorted((t for t in tight if t is not sizing), key=lambda t: -best[t][0])
    for term in promising[:searches]:
        best[term] = max(best[term], _without(term, outcome, swaps), key=lambda pair: pair[0])
    binding: list[Term] = [t for t in musts if t is sizing or best.get(t, [0])[0] > TIE]
    # Rules that imply each other bar the same swaps, so that dropping one of them gains nothing.
    # They are those that bar a swap by themselves, the fewest first.
    jointly: list[Term] = []
    unexplained = better & (counts > 0) & (swaps.count_against(binding) == 0)
    while unexplained.any():
        fewest = unexplained & (counts == counts[unexplained].min())
        found = [term for term in swaps.musts if (swaps.against[term] & fewest).any()]
        unexplained &= swaps.count_against(found) == 0
        jointly += found
    notes = list(notes)
    for term in musts:
        binds, cost, verdict = True, None, "along with other rules, it bars a better set"
        if term is sizing:
            verdict = "it decides how many items fit"
        elif term in binding:
            cost, verdict = best[term][0], f"without it {_gain(outcome, *best[term])}"
        elif term not in jointly:
            binds, cost, verdict = False, 0.0, "holds at no cost"
        notes[term.number] = replace(notes[term.number], binds=binds, cost=cost, verdict=verdict)
    return notes


def _without(rule: RuleTerm, outcome: Outcome, swaps: Swaps) -> tuple[float, Ints]:
    """The gain and the positions of a set that breaks the rule, going on from the set at hand."""
    problem, start = outcome.problem, outcome.picks.positions
    rest = problem.objective.with_terms(t for t in problem.objective.terms if t is not rule)
    loose = replace(problem, objective=rest, method="auto", fresh=False)
    usable = (swaps.copy_of < 0) | np.isin(swaps.rows.positions, start)
    found = solve(loose, swaps.rows.take(np.flatnonzero(usable)), len(start), _EFFORT, start)
    state = problem.objective.with_terms([rule]).state(found.rows, len(start), found.encoded)
    breaks = trials(state, found.members, found.members[:1]).miss[0, found.members[0]] > 0
    return (
        found.value - outcome.score.value if breaks and not found.miss else 0.0
    ), found.positions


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


def named(terms: list[Term], problem: Problem) -> str:
    """Rules as a sentence cites them. Alternatives and splits add bounds that nobody stated."""
    quoted = [
        f"“{term.name}”" + " (to be nearly filled)" * (term.reader.rule.min != asked.min)
        for term in terms
        if isinstance(term, RuleTerm)
        for asked in [problem.preference.rules[term.number]]
    ]
    return f"the rule{'s' * (len(quoted) > 1)} {joined(quoted)}" if quoted else "a bound on the set"


def is_quota(term: Term) -> bool:
    """Whether the rule reserves places for some rows, as a squad's positions do."""
    if not isinstance(term, RuleTerm):
        return False
    rule = term.reader.rule
    return bool(rule.min and (rule.where or rule.per)) and not (rule.sum or rule.mean)
