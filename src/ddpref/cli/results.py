"""What `ddpref select` writes and prints."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from rich.console import RenderableType

from ddpref import media, tables
from ddpref.cli import console, outputs
from ddpref.cli.selecting import Job
from ddpref.render import text
from ddpref.render.terminal import UNLIMITED, grid, line
from ddpref.selection import Explanation, Selection, StandIn
from ddpref.selection.explanation import shown_columns
from ddpref.selection.reasons import WhyNot
from ddpref.tables import Table
from ddpref.tables.naming import labels, naming_columns, rounded, texts
from ddpref.words import counted

_SHORT_ID = 12  # characters; longer ids would crowd the features off a terminal


@dataclass(frozen=True)
class Result:
    pool: Table
    id_column: str | None
    selection: Selection
    alternatives: list[Selection]
    stand_ins: dict[int, list[StandIn]]
    why_not: list[WhyNot]
    explanation: Explanation | None


def present(result: Result, job: Job) -> None:
    """Files come first, so that they are whole even if nobody reads the output."""
    picks = result.selection.table
    if job.copy_to:
        media.copy_files(picks, job.copy_to)
    if job.output and job.output != "-":
        outputs.write_rows(picks, job.output)
    if job.report and result.explanation:
        outputs.write_report(result.explanation, result.pool, job.report)
    format = job.format or ("csv" if job.output == "-" else None)
    if job.json:
        console.emit_json(_as_json(result, job))
    elif format:
        console.emit(tables.dumps(picks, format))
    else:
        console.show([_table(result, result.selection.indices, job)])
    _sum_up(result, job)
    if not job.json and (more := list(_more(result, job))):
        console.show(more, sys.stderr if format else sys.stdout)


def _as_json(result: Result, job: Job) -> dict[str, Any]:
    def of(selection: Selection) -> dict[str, Any]:
        rows = selection.table.records()
        return {"indices": selection.indices, "rows": rows, "value": selection.value}

    def standing_in(row: int, found: list[StandIn]) -> dict[str, Any]:
        at = [one.row for one in found]
        rows, values = result.pool.take(at).records(), [one.value for one in found]
        return {"for": row, "indices": at, "rows": rows, "values": values}

    selection = result.selection
    data = of(selection) | {"seed": selection.seed, "unknown": selection.unknown}
    if job.alternatives:
        data["alternatives"] = list(map(of, result.alternatives))
    if result.stand_ins:
        data["stand_ins"] = [standing_in(*pair) for pair in result.stand_ins.items()]
    if result.why_not:
        data["why_not"] = list(map(asdict, result.why_not))
    if job.explain and result.explanation:
        data["explanation"] = result.explanation.to_dict()
    return data


def _table(
    result: Result, rows: list[int], job: Job, values: Sequence[float] = ()
) -> RenderableType:
    """The naming columns, then as many of those that matter as fit."""
    pool, key, width = result.pool, result.id_column, console.width()
    naming = naming_columns(pool)
    taken = result.selection.table if rows == result.selection.indices else pool.take(rows)
    first = [("row", list(map(str, rows)))]
    if key and key not in naming:
        ids = texts(taken, key)
        if width == UNLIMITED:
            first.append((key, ids))
        elif max(map(len, ids), default=0) <= _SHORT_ID:
            first = [(key, ids)]
    if values:
        first.insert(0, ("V", [f"{value:.4f}" for value in values]))
    sorted_by = [] if job.order_by is None else [pool.find(job.order_by)]
    names = dict.fromkeys([*naming, *sorted_by, *shown_columns(result.selection)])
    header, columns = zip(*first, *((name, texts(taken, name)) for name in names), strict=True)
    return grid(header, zip(*columns, strict=True), width, keep=len(first) + len(naming))


def _sum_up(result: Result, job: Job) -> None:
    selection, log = result.selection, logging.getLogger("ddpref")
    facts = [f"Picked {len(selection):,} of {counted(result.pool.height, 'row')}"]
    budgets = (rule.sum for rule in selection.preference.rules if rule.sum and not rule.where)
    for name in dict.fromkeys(budgets):
        timed = selection.table.kind(name) == "duration"
        total = np.nansum(selection.table.numbers(name, "duration" if timed else "number"))
        percent = selection.table.unit(name).word == "%"
        shown = rounded(total * (100 if percent else 1), "duration" if timed else "number", 1e-4)
        facts.append(f"{name} {shown}{'%' * percent} in total")
    again = f" For this set again: --fresh --seed {selection.seed}" if job.fresh else ""
    log.info("%s; V = %.4f.%s", ", ".join(facts), selection.value, again)


def _more(result: Result, job: Job) -> Iterator[RenderableType]:
    for number, other in enumerate(result.alternatives, 1):
        yield from text.heading(f"Alternative {number}: V = {other.value:.4f}")
        yield _table(result, other.indices, job)
    for row, found in result.stand_ins.items():
        yield from text.heading(f"Stand-ins for {labels(result.pool, [row])[0]}")
        rows, values = [one.row for one in found], [one.value for one in found]
        yield _table(result, rows, job, values) if found else line("No row can take its place.")
    if job.explain and result.explanation:
        yield ""
        yield from text.sections(result.explanation, console.width())
    else:
        yield from text.why_not(result.why_not)
