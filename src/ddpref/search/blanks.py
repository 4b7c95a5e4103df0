"""Picks that pass a rule only because a cell is blank, as with "not nuts"."""

import logging
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array
from ddpref.columns.constraints import constraints_of
from ddpref.columns.rows import Ragged
from ddpref.columns.rules import RuleCells, RuleReader
from ddpref.search.outcome import Outcome
from ddpref.tables import Table
from ddpref.tables.naming import labels
from ddpref.words import joined


class BlankPass(NamedTuple):
    row: int  # the pick's position in the pool
    rule: int  # the rule's place among the preference's
    column: str


def blank_passes(outcome: Outcome) -> list[BlankPass]:
    """The blank cells of picks that, if they were filled in, could break a rule that must hold."""
    problem, found = outcome.problem, list[BlankPass]()
    readers = {
        r: reader
        for r, reader in problem.objective.rules.items()
        if not reader.rule.is_wish and (reader.tests or reader.per or reader.block)
    }
    if readers:
        picks = outcome.picks
        table = problem.pool.table.select(problem.pool.encoder.needs).take(picks.positions)
        for r, reader in readers.items():
            if reader.block:
                field = problem.pool.encoder.field(reader.block.fields[0], picks)
                blanks = [(field.field.name, ~field.known & (len(picks.positions) > 1))]
            else:
                blanks = list(_decisive(reader, picks.rules[r], picks, table))
            found += [
                BlankPass(row, r, name)
                for name, which in blanks
                for row in picks.positions[which].tolist()
            ]
    return found


def blank_sentences(outcome: Outcome) -> Iterator[tuple[int, str]]:
    """A rule's place, and which picks pass it by a blank."""
    problem = outcome.problem
    for (r, column), passes in groupby(blank_passes(outcome), lambda one: one[1:]):
        names = labels(problem.pool.table, [one.row for one in passes])
        verb, whose = ("passes", "its") if len(names) == 1 else ("pass", "their")
        rule, because = problem.objective.rules[r].rule, f"because {whose} {column} is blank"
        yield r, f'{joined(names, most=10)} {verb} the rule "{rule}" only {because}.'


def log_blank_passes(outcome: Outcome) -> None:
    for _, sentence in blank_sentences(outcome):
        logging.getLogger("ddpref").warning("%s", sentence)


def _decisive(
    reader: RuleReader, cells: RuleCells, picks: Rows, table: Table
) -> Iterator[tuple[str, Array]]:
    """For each column, the picks whose blanks would break the rule if they went the other way."""

    def breaks(filled: RuleCells) -> bool:
        return constraints_of({0: reader}, picks._replace(rules=(filled,))).miss(table.height) > 0

    if reader.rule.whole:  # a row with no group stands alone
        return
    blanks = {test.field.name: np.isnan(table.keys(test.field.name)) for test in reader.tests}
    if cells.counts is not None and (unsure := np.any([*blanks.values()], axis=0)).any():
        could = np.all([t.passes(table) | blanks[t.field.name] for t in reader.tests], axis=0)
        for counts in (cells.counts & ~unsure, could):
            if (counts != cells.counts).any() and breaks(cells._replace(counts=counts)):
                yield from ((name, own & (counts != cells.counts)) for name, own in blanks.items())
    if cells.groups is not None and reader.rule.max is not None:
        grouped, keys = cells._replace(counts=None).entries(table.height)
        assert keys is not None
        lone = np.setdiff1d(np.arange(table.height), grouped)
        if len(lone) and (
            len(keys) or reader.groups is None
        ):  # they might all belong to the fullest group
            groups, sizes = np.unique(keys, return_counts=True)
            fullest = groups[sizes.argmax()] if len(groups) else 0.0
            rows, keys = np.append(grouped, lone), np.append(keys, np.full(len(lone), fullest))
            filled = Ragged.of(np.bincount(rows), keys[np.argsort(rows, kind="stable")])
            if breaks(cells._replace(groups=filled)):
                counted = True if cells.counts is None else cells.counts
                yield from ((f.name, np.isnan(table.keys(f.name)) & counted) for f in reader.per)
