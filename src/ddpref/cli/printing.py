"""What `ddpref select` writes and prints."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.console import RenderableType

from ddpref import media, tables
from ddpref.cli import console, outputs
from ddpref.cli.answers import Answers
from ddpref.cli.flags.picking import Results
from ddpref.cli.picking import Request
from ddpref.render import text
from ddpref.render.terminal import UNLIMITED, grid, line
from ddpref.selection import Selection, StandIn
from ddpref.selection.explanation import shown_columns
from ddpref.tables import Table
from ddpref.tables.naming import labels, naming_columns, rounded, texts
from ddpref.words import counted

log = logging.getLogger("ddpref")

_SHORT_ID = 12  # characters; longer ids would crowd the features off a terminal


def present(answers: Answers, request: Request, results: Results, fresh: bool) -> None:
    """Files come first, so that they are whole even if nobody reads the output."""
    selection = answers.selection
    if results.copy_to:
        media.copy_files(selection.table, results.copy_to)
    if results.output and results.output != "-":
        outputs.write_rows(selection.table, results.output, request.named.ids.column)
    if results.save:
        selection.preference.save(results.save)
        outputs.wrote(results.save)
    if results.report and answers.explanation:
        outputs.write_report(answers.explanation, request.pool, results.report)
    format = results.format or ("csv" if results.output == "-" else None)
    if results.json:
        console.emit_json(_as_json(answers, request.pool, results.explain))
    elif format:
        console.emit(tables.dumps(selection.table, format))
    else:
        console.show([_table(request, selection, selection.indices)])
    _sum_up(selection, request.pool, fresh)
    if not results.json and (more := list(_more(answers, request, results.explain))):
        console.show(more, sys.stderr if format else sys.stdout)


def _as_json(answers: Answers, pool: Table, explain: bool) -> dict[str, Any]:
    def of(selection: Selection) -> dict[str, Any]:
        rows = selection.table.records()
        return {
            "indices": selection.indices,
            "rows": rows,
            "value": selection.value,
            "totals": selection.totals,
        }

    def standing_in(row: int, found: list[StandIn]) -> dict[str, Any]:
        at = [one.row for one in found]
        rows, values = pool.take(at).records(), [one.value for one in found]
        return {"for": row, "indices": at, "rows": rows, "values": values}

    selection = answers.selection
    data = of(selection) | {
        "proved": selection.proved,
        "seed": selection.seed,
        "unknown": selection.unknown,
    }
    if answers.alternatives:
        data["alternatives"] = list(map(of, answers.alternatives))
    if answers.stand_ins:
        data["stand_ins"] = [standing_in(*pair) for pair in answers.stand_ins.items()]
    if answers.why_not:
        data["why_not"] = list(map(asdict, answers.why_not))
    if explain and answers.explanation:
        data["explanation"] = answers.explanation.to_dict()
    return data


def _table(
    request: Request, selection: Selection, rows: list[int], values: Sequence[float] = ()
) -> RenderableType:
    """The naming columns, then as many of those that matter as fit."""
    pool, key, width = request.pool, request.named.ids.column, console.width()
    naming = naming_columns(pool)
    taken = selection.table if rows == selection.indices else pool.take(rows)
    first = [("row", list(map(str, rows)))]
    if key and key not in naming:
        ids = texts(taken, key)
        if width == UNLIMITED:
            first.append((key, ids))
        elif max(map(len, ids), default=0) <= _SHORT_ID:
            first = [(key, ids)]
    if values:
        first.insert(0, ("V", [f"{value:.4f}" for value in values]))
    ordered = [pool.find(name) for name in selection.preference.order.columns if pool.has(name)]
    names = dict.fromkeys([*naming, *ordered, *shown_columns(selection)])
    header, columns = zip(*first, *((name, texts(taken, name)) for name in names), strict=True)
    return grid(header, zip(*columns, strict=True), width, keep=len(first) + len(naming))


def _sum_up(selection: Selection, pool: Table, fresh: bool) -> None:
    picked = f"Picked {len(selection):,} of {counted(pool.height, 'row')}"
    facts, seed = ", ".join([picked, *_totals(selection)]), f"--seed {selection.seed}"
    if selection.outcome.problem.objective.is_indifferent:
        log.info("%s, at random within the rules (%s). Another seed draws again.", facts, seed)
        return
    proved = " It is proved that no set is better." if selection.proved else ""
    again = f" For this set again: --fresh {seed}" if fresh else ""
    log.info("%s; V = %.4f.%s%s", facts, selection.value, proved, again)


def _totals(selection: Selection) -> Iterator[str]:
    for name, total in selection.totals.items():
        unit = selection.table.unit(name)
        if selection.table.kind(name) == "duration":
            shown = rounded(total, "duration", 1)
        elif unit.is_time:
            shown = rounded(total * unit.seconds, "duration", 1)
        else:
            percent = unit.word == "%"
            shown = rounded(total * (100 if percent else 1), "number", 1e-4) + "%" * percent
        yield f"{name} {shown} in total"


def _more(answers: Answers, request: Request, explain: bool) -> Iterator[RenderableType]:
    for number, other in enumerate(answers.alternatives, 1):
        yield from text.heading(f"Alternative {number}: V = {other.value:.4f}")
        yield _table(request, other, other.indices)
    for row, found in answers.stand_ins.items():
        yield from text.heading(f"Stand-ins for {labels(request.pool, [row])[0]}")
        rows, values = [one.row for one in found], [one.value for one in found]
        yield (
            _table(request, answers.selection, rows, values)
            if found
            else line("No row can take its place.")
        )
    if explain and answers.explanation:
        yield ""
        yield from text.sections(answers.explanation, console.width())
    else:
        yield from text.why_not(answers.why_not)
