"""Putting the questions of `--replace`, `--stand-ins` and the like to a selection."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from ddpref.cli.flags.picking import Questions
from ddpref.cli.named_items import NamedItems, positions
from ddpref.errors import InputError
from ddpref.explanation import WhyNot
from ddpref.selection import Explanation, Selection, StandIn
from ddpref.selection.explanation import why_not
from ddpref.tables.naming import labels
from ddpref.words import counted

log = logging.getLogger("ddpref")


class Answers(NamedTuple):
    selection: Selection  # after any replacements
    alternatives: list[Selection]
    stand_ins: dict[int, list[StandIn]]
    why_not: list[WhyNot]
    explanation: Explanation | None


def answered(selection: Selection, asked: Questions, named: NamedItems, explain: bool) -> Answers:
    for row in _picks(selection, named, asked.replace, asked.replace_rows, "--replace"):
        before, selection = selection, selection.replace(row)
        (new,) = set(selection.indices) - set(before.indices)
        log.info("Replaced %s with %s.", *labels(named.pool, [row, new]))
    leaving = _picks(selection, named, asked.stand_ins, asked.stand_ins_rows, "--stand-ins")
    others = selection.alternatives(asked.alternatives)
    if len(others) < asked.alternatives:
        log.warning("The pool and the rules allow %s.", counted(len(others), "other set"))
    absent, rows = named.named(asked.why_not), positions(asked.why_not_rows, "--why-not-rows")
    explanation = selection.explain(absent, why_not_rows=rows) if explain else None
    return Answers(
        selection,
        others,
        {row: selection.stand_ins(row) for row in leaving},
        explanation.why_not if explanation else why_not(selection, absent, rows),
        explanation,
    )


def _picks(
    selection: Selection, named: NamedItems, names: Sequence[str], at: Sequence[str], option: str
) -> list[int]:
    """The rows of the set that a flag names."""
    found = []
    asked = named.rows(named.named(names), option)
    for rows in [*asked, *([row] for row in positions(at, f"{option}-rows"))]:
        if not (picked := [row for row in rows if row in selection.indices]):
            name = labels(named.pool, rows[:1])[0] if rows[0] < named.pool.height else rows[0]
            raise InputError(
                f"{option} takes items of the set, and {name!r} was not picked. To start from an "
                "earlier set, give its file to --include."
            )
        found.append(picked[0])
    return list(dict.fromkeys(found))
