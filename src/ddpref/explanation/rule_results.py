"""What a set comes to under each rule, such as "1,997 of 2,000"."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Floats
from ddpref.columns.rules import RuleCells, RuleReader
from ddpref.explanation.amounts import spelled
from ddpref.explanation.notes import Explanation, RuleNote
from ddpref.language import Rule
from ddpref.objective import Score
from ddpref.search import Outcome
from ddpref.search.blanks import blank_sentences
from ddpref.tables import Table
from ddpref.words import counted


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
