"""What `select` and `split` write and print.

Files come first, so that they are whole even if nobody reads the output.
"""

import logging
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from ddpref import media, tables
from ddpref.cli import console, outputs
from ddpref.cli.answers import Answers
from ddpref.cli.flags.picking import Results
from ddpref.cli.picking import Inputs
from ddpref.columns import kind_of
from ddpref.explanation import Explanation, total_text
from ddpref.explanation.building import MOST_SCORED_IN_A_SPLIT
from ddpref.language import Feature, Preference
from ddpref.language.amending import at_alpha
from ddpref.render import text
from ddpref.render.terminal import UNLIMITED, grid, line
from ddpref.selection import Selection, Split, StandIn
from ddpref.selection.explanation import shown_columns
from ddpref.tables import Table
from ddpref.tables.naming import labels, naming_columns, texts
from ddpref.words import counted

log = logging.getLogger("ddpref")

_SHORT_ID = 12  # characters; longer ids would crowd the features off a terminal


def present_selection(answers: Answers, inputs: Inputs, results: Results, fresh: bool) -> None:
    selection, pool = answers.selection, inputs.pool
    if results.copy_to:
        media.copy_files(selection.table, results.copy_to)
    if results.file and outputs.is_id_list(results.file, pool):
        outputs.write_ids(pool, selection.indices, inputs.named.ids.column, results.file)
    elif results.file:
        outputs.write_rows(selection.table, results.file)
    _write_others(selection.preference, answers.explanation, inputs, results)
    if results.json:
        console.emit_json(_as_json(answers, pool, results.explain))
    elif results.rows_format:
        console.emit(tables.dumps(selection.table, results.rows_format))
    else:
        console.show([_table(inputs, selection, selection.indices)])
    _sum_up(selection, pool, fresh)
    _add(_more(answers, inputs, results.explain), results)


def present_split(
    split: Split, explanation: Explanation | None, inputs: Inputs, results: Results
) -> None:
    for number, one in enumerate(split, 1) if results.copy_to else ():
        media.copy_files(one.table, Path(results.copy_to or "", str(number)))
    if results.file:
        outputs.write_rows(split.table, results.file)
    _write_others(split.preference, explanation, inputs, results)
    explanation = explanation if results.explain else None
    if results.json:
        sets = [_set_as_json(one, _is_quick_to_score(one)) for one in split]
        data = {"sets": sets, "seed": split.seed, "unknown": split[0].unknown}
        console.emit_json(data | ({"explanation": explanation.to_dict()} if explanation else {}))
    elif results.rows_format:
        console.emit(tables.dumps(split.table, results.rows_format))
    else:
        rows = [] if results.file else [row for one in split for row in one.indices]
        sets_of_rows = ("set", list(map(str, split.labels[rows])))
        shown = [_table(inputs, split[0], rows, sets_of_rows), ""] if rows else []
        console.show([*shown, _side_by_side(split)])
    picked = f"{split.table.height:,} of {counted(inputs.pool.height, 'row')}"
    log.info("Put %s into %s.", picked, counted(len(split), "set"))
    if explanation:
        _add(["", *text.sections(explanation, console.width())], results)


def _write_others(
    preference: Preference, explanation: Explanation | None, inputs: Inputs, results: Results
) -> None:
    if results.save:
        id_column = inputs.named.ids.stated or preference.id_column
        saved = at_alpha(preference, inputs.arguments["alpha"]).replace(id_column=id_column)
        _with_kinds(saved, inputs).save(results.save)
        outputs.wrote(results.save)
    if results.report and explanation:
        outputs.write_report(explanation, inputs.pool, results.report)


def _with_kinds(preference: Preference, inputs: Inputs) -> Preference:
    """With what --kind declared. A column that is no feature becomes one of no weight."""
    features, pool = dict(preference.features), inputs.pool
    names = {pool.find(name): name for name in features if pool.has(name)}
    for column in inputs.declared:
        name = names.get(column, column)
        feature = features.get(name, Feature(weight=0.0))
        features[name] = feature.replace(kind=feature.kind or kind_of(name, feature, pool))
    return preference.replace(features=features)


def _add(parts: Iterable[RenderableType], results: Results) -> None:
    """What follows the rows. It stays out of an output that a program will read."""
    if not results.json and (parts := list(parts)):
        console.show(parts, sys.stderr if results.rows_format else sys.stdout)


def _is_quick_to_score(one: Selection) -> bool:
    return len(one) <= MOST_SCORED_IN_A_SPLIT


def _side_by_side(split: Split) -> RenderableType:
    """Each set's size and totals, and its value where that is quick to find."""
    valued, rows = all(map(_is_quick_to_score, split)), []
    for number, one in enumerate(split, 1):
        totals = (total_text(one.outcome, name) for name in one.totals)
        rows.append(
            [str(number), f"{len(one):,}", *totals, *([f"{one.value:.4f}"] if valued else [])]
        )
    return grid(["set", "items", *split[0].totals, *["V"] * valued], rows, console.width())


def _set_as_json(selection: Selection, valued: bool = True) -> dict[str, Any]:
    return {
        "indices": selection.indices,
        "rows": selection.table.records(),
        "value": selection.value if valued else None,
        "totals": selection.totals,
    }


def _as_json(answers: Answers, pool: Table, explain: bool) -> dict[str, Any]:
    def standing_in(row: int, found: list[StandIn]) -> dict[str, Any]:
        at = [one.row for one in found]
        rows, values = pool.take(at).records(), [one.value for one in found]
        return {"for": row, "indices": at, "rows": rows, "values": values}

    selection = answers.selection
    data = _set_as_json(selection) | {
        "proved": selection.proved,
        "seed": selection.seed,
        "unknown": selection.unknown,
    }
    if answers.alternatives:
        data["alternatives"] = list(map(_set_as_json, answers.alternatives))
    if answers.stand_ins:
        data["stand_ins"] = [standing_in(*pair) for pair in answers.stand_ins.items()]
    if answers.why_not:
        data["why_not"] = list(map(asdict, answers.why_not))
    if explain and answers.explanation:
        data["explanation"] = answers.explanation.to_dict()
    return data


def _table(
    inputs: Inputs,
    selection: Selection,
    rows: list[int],
    lead: tuple[str, list[str]] | None = None,
) -> RenderableType:
    """Any `lead` column, the naming columns, and as many of those that matter as fit."""
    pool, key, width = inputs.pool, inputs.named.ids.column, console.width()
    naming = naming_columns(pool)
    taken = selection.table if rows == selection.indices else pool.take(rows)
    first = [("row", list(map(str, rows)))]
    if key and key not in naming:
        ids = texts(taken, key)
        if width == UNLIMITED:
            first.append((key, ids))
        elif max(map(len, ids), default=0) <= _SHORT_ID:
            first = [(key, ids)]
    if lead:
        first.insert(0, lead)
    shown = {name for name, _ in first}
    names = dict.fromkeys([*naming, *(n for n in shown_columns(selection) if n not in shown)])
    header, columns = zip(*first, *((name, texts(taken, name)) for name in names), strict=True)
    return grid(header, zip(*columns, strict=True), width, keep=len(first) + len(naming))


def _sum_up(selection: Selection, pool: Table, fresh: bool) -> None:
    picked = f"Picked {len(selection):,} of {counted(pool.height, 'row')}"
    totals = (f"{name} {total_text(selection.outcome, name)} in total" for name in selection.totals)
    facts, seed = ", ".join([picked, *totals]), f"--seed {selection.seed}"
    if selection.outcome.problem.objective.is_indifferent:
        drawn = f", at random within the rules ({seed}). Another seed draws again"
        log.info("%s%s.", facts, drawn if len(selection) < pool.height else "")
        return
    proved = " It is proved that no set is better." if selection.proved else ""
    again = f" For this set again: --fresh {seed}" if fresh else ""
    log.info("%s; V = %.4f.%s%s", facts, selection.value, proved, again)


def _more(answers: Answers, inputs: Inputs, explain: bool) -> Iterator[RenderableType]:
    for number, other in enumerate(answers.alternatives, 1):
        yield from text.heading(f"Alternative {number}: V = {other.value:.4f}")
        yield _table(inputs, other, other.indices)
    for row, found in answers.stand_ins.items():
        yield from text.heading(f"Stand-ins for {labels(inputs.pool, [row])[0]}")
        values = ("V", [f"{one.value:.4f}" for one in found])
        shown = _table(inputs, answers.selection, [one.row for one in found], values)
        yield shown if found else line("No row can take its place.")
    if explain and answers.explanation:
        yield ""
        yield from text.sections(answers.explanation, console.width())
    else:
        yield from text.why_not(answers.why_not)
