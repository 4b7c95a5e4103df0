"""`ddpref learn`, `show`, `score` and `studio`."""
# ruff: noqa: B008  (the groups of options are frozen)

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import ddpref
from ddpref.cli import console, options
from ddpref.cli.options import (
    MAIN,
    Alpha,
    Json,
    Learner,
    Learning,
    Output,
    Pref,
    Reading,
    Report,
    Seed,
    Size,
    flag,
)
from ddpref.errors import InputError


def learn(
    examples: list[str],
    /,
    *,
    pool: Annotated[str | None, flag(MAIN, "TABLE")] = None,
    method: Annotated[Learner, flag(MAIN, "NAME")] = "auto",
    measure: Annotated[
        Literal["breadth", "distance", "spread", "skew"] | None, flag(MAIN, "NAME")
    ] = None,
    pull: Annotated[float | None, flag(MAIN, "NUMBER")] = None,
    no_rules: Annotated[bool, flag(MAIN)] = False,
    seed: Seed = 0,
    output: Output = None,
    json: Json = False,
    report: Report = None,
    learning: Learning = Learning(),
    reading: Reading = Reading(),
) -> None:
    """Learn a preference from example sets.

    Args:
        examples: A file or folder for each set, or one long table with "set" and "chosen".
        pool: The catalogue that the sets were picked from.
        method: "choice" learns from what was passed over; "kde" is the paper's learner.
        measure: The diversity measure for numbers. Default: the one that fits best.
        pull: How hard "kde" holds the weights to equal ones. 0 is the paper's equation 16.
        no_rules: Do not add, as wishes, the rules that every example obeys.
        output: Write the preference to this file. Default: print it.
    """
    from ddpref import tables
    from ddpref.cli import outputs
    from ddpref.render import text

    planned = outputs.Outputs(*examples, pool, *reading.files)
    planned.file(output)
    planned.report(report)
    catalogue = None if pool is None else reading.pool(pool)
    sets = learning.sets(examples, catalogue, reading)
    arguments = learning.arguments(sets[0] if catalogue is None else catalogue, reading)
    arguments |= {} if pull is None else {"pull": pull}
    learned = ddpref.learn(
        sets, catalogue, method=method, measure=measure, rules=not no_rules, seed=seed, **arguments
    )
    saved = output not in (None, "-")
    if output and saved:
        learned.save(output)
        outputs.wrote(output)
    if saved or report:
        explained = ddpref.explain(learned, tables.concat(sets) if catalogue is None else catalogue)
    if report:
        outputs.write_report(explained, None, report)
    if json:
        console.emit_json(learned.to_dict())
    elif saved:
        console.show(text.sentences(explained))
    else:
        console.emit(learned.to_toml())


def show(
    file: str,
    /,
    *,
    pool: Annotated[str | None, flag(MAIN, "TABLE")] = None,
    alpha: Alpha = None,
    json: Json = False,
    report: Report = None,
    reading: Reading = Reading(),
) -> None:
    """Explain a preference, or list a table's columns and their kinds.

    Args:
        file: A preference (.toml), or a table or folder.
        pool: Draw the preference over this pool's values.
    """
    from ddpref.cli import outputs
    from ddpref.render import summaries, text

    outputs.Outputs(file, pool, *reading.files).report(report)
    if not (_is_preference(file) or pool or report or alpha is not None):
        table = reading.pool(file)
        if json:
            return console.emit_json({"rows": table.height, "columns": summaries.columns(table)})
        return console.show(summaries.of_table(table, console.width()))
    preference = options.preference(file)
    explained = ddpref.explain(
        preference, None if pool is None else reading.pool(pool), alpha=alpha
    )
    if report:
        outputs.write_report(explained, None, report)
    if json:
        return console.emit_json(explained.to_dict())
    return console.show(text.sections(explained, console.width()))


def _is_preference(file: str) -> bool:
    """By its suffix or, under any other name, by the line with which a saved one starts."""
    if file.lower().endswith(".toml") or not Path(file).is_file():
        return file.lower().endswith(".toml")
    with Path(file).open("rb") as stream:
        return stream.read(9) == b"format = "


def score(
    pool: str,
    /,
    *items: str,
    pref: Pref = None,
    rows: Annotated[tuple[str, ...], flag(MAIN, "ROWS")] = (),
    alpha: Alpha = None,
    json: Json = False,
    reading: Reading = Reading(),
) -> None:
    """Give the value of a set, and its parts.

    Args:
        pool: The table that holds the set, and sets the scales.
        items: The set: ids, or a file of picks. Default: the whole pool.
        rows: Items by position, counting data rows from 0, as in 3,17,42.
    """
    from ddpref.cli import outputs
    from ddpref.cli.items import Items, positions
    from ddpref.cli.picking import stated_for
    from ddpref.render import summaries

    outputs.Outputs(pool, pref, *items, *reading.files)
    stated = None if pref is None else options.preference(pref)
    table = reading.pool(pool)
    preference = stated_for(table, stated)
    preference = preference.replace(id_column=reading.id_column or preference.id_column)
    lookup, members = Items(table, preference.id_column, reading), positions(rows, "--rows")
    for found in lookup.rows(lookup.named(items), "The set"):
        members.append(next((row for row in found if row not in members), found[0]))
    scored = ddpref.score(preference, table, members if items or rows else None, alpha=alpha)
    if json:
        console.emit_json(asdict(scored))
    else:
        console.show(summaries.of_score(scored, preference, console.width()))


def studio(
    pool: str,
    /,
    *,
    pref: Pref = None,
    examples: Annotated[str | None, flag(MAIN, "FILE")] = None,
    k: Size = 10,
    port: Annotated[int, flag(MAIN, "N")] = 0,
    no_browser: Annotated[bool, flag(MAIN)] = False,
    reading: Reading = Reading(),
) -> None:
    """Teach and steer a preference in the browser.

    Args:
        pool: A table, or a folder of images or songs.
        examples: The long table that keeps the sets you teach. Default: beside the pool.
        port: The port on this machine. Default: any free one.
        no_browser: Only print the address.
    """
    from ddpref.cli import outputs
    from ddpref.studio import serve

    if not 0 <= port < 2**16:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    outputs.Outputs(pool, pref, *reading.files).file(examples)
    preference = None if pref is None else options.preference(pref)
    kept = None if examples is None else Path(examples)
    table = reading.pool(pool)
    serve(table, preference=preference, examples=kept, k=k, port=port, browser=not no_browser)
