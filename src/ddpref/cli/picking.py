"""`ddpref select`: from its flags to a selection, and on to what was asked of it."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import ddpref
from ddpref import media
from ddpref.checks import as_alpha, whole_number
from ddpref.cli import options, outputs
from ddpref.cli.items import Items, positions
from ddpref.cli.options import Learning, Reading
from ddpref.cli.results import Result, present
from ddpref.cli.rules import Rules
from ddpref.cli.selecting import Job
from ddpref.columns import kind_of
from ddpref.errors import InputError, needs_extra
from ddpref.language import Preference, fold
from ddpref.selection import Selection
from ddpref.selection.reasons import why_not
from ddpref.tables import Table, keys_of
from ddpref.tables.naming import labels
from ddpref.words import counted

log = logging.getLogger("ddpref")


def pick(source: str, job: Job, rules: Rules, learning: Learning, reading: Reading) -> None:
    planned = _checked(source, job, learning, reading)
    stated = options.preference(job.pref) if job.pref is not None else None
    pool = reading.pool(source)
    added = rules.parsed(pool)
    _check_pool(pool, job)
    sets = learning.sets(job.like, pool, reading)
    planned.spare(pool, *sets)
    if sets:
        arguments = learning.arguments(pool, reading)
        preference = ddpref.learn(sets, pool, method=job.learner, **arguments)
    else:
        preference = stated_for(pool, stated)
    items = Items(pool, reading.id_column or preference.id_column, reading)
    include, held = items.named(job.include), positions(job.include_rows, "--include-rows")
    barred = positions(job.exclude_rows, "--exclude-rows")
    if sets and not job.keep_examples:
        wanted = [*held, *(row for rows in items.rows(include, "--include") for row in rows)]
        barred += _own_rows(sets, pool, learning.marks(reading), wanted)
    with _cluster(job.scheduler) as client:
        selection = ddpref.select(
            preference,
            pool,
            job.k,
            alpha=job.alpha,
            method=job.method,
            include=include,
            exclude=items.named(job.exclude),
            include_rows=held or None,
            exclude_rows=barred or None,
            id_column=reading.id_column,
            rules=added,
            up_to=job.up_to,
            fresh=job.fresh,
            seed=job.seed,
            client=client,
        )
        result = _examined(selection, job, items)
    present(result, job)


def stated_for(pool: Table, stated: Preference | None) -> Preference:
    """The stated preference or the pool's default, once the user is told its features' kinds."""
    preference = stated or media.default_preference(pool)
    if preference is None:
        raise InputError(
            f"There is no preference to apply to {pool.name}. State one in a file (--pref), or "
            "learn one from example sets (select --like). Only images have a default."
        )
    kinds = defaultdict(list)
    for name, feature in preference.features.items():
        if pool.has(name) or feature.stated_kind:
            kinds[kind_of(name, feature, pool)].append(name)
    if stated is None:
        log.info("With no preference given, images are to be sharp and varied.")
    elif kinds:
        told = (f"{', '.join(names)} ({kind})" for kind, names in kinds.items())
        log.info("Features: %s.", "; ".join(told))
    return preference


def _checked(source: str, job: Job, learning: Learning, reading: Reading) -> outputs.Outputs:
    """All that can be refused before any table is read."""
    if job.like and job.pref is not None:
        raise InputError("Give --pref or --like, not both: each sets the whole preference.")
    if not job.like and (learning != Learning() or job.learner != "auto" or job.keep_examples):
        raise InputError("The options for examples, such as --features and --cut, need --like.")
    if job.json and (job.format or job.output == "-"):
        raise InputError("--json prints the rows itself. Leave out --format and '-o -'.")
    if job.descending and job.order_by is None:
        raise InputError("--descending needs a column to sort by: --order-by COLUMN.")
    as_alpha(job.alpha)
    whole_number(job.k or 0, "-k")
    whole_number(job.alternatives, "--alternatives")
    named = (*job.include, *job.exclude, *job.replace, *job.stand_ins, *job.why_not)
    planned = outputs.Outputs(source, job.pref, *job.like, *named, *reading.files)
    planned.file(job.output, outputs.ROWS)
    planned.report(job.report)
    planned.folder(job.copy_to, empty=True)
    return planned


def _check_pool(pool: Table, job: Job) -> None:
    if job.order_by is not None:
        pool.find(job.order_by)
    exported = job.output and Path(job.output).suffix.lower() in media.EXPORTS
    if (exported or job.copy_to) and not pool.has("file"):
        raise InputError(
            f"{job.copy_to or job.output} needs images or songs, and {pool.name} has no `file` "
            "column that names them. Write a table, such as -o picks.csv."
        )


def _own_rows(sets: list[Table], pool: Table, marks: dict[str, Any], but: list[int]) -> list[int]:
    from ddpref.learning import example_rows

    rows: list[int] = np.setdiff1d(example_rows(sets, pool, **marks), but).tolist()
    if rows:
        log.info("Left out the examples' own rows (%s); --keep-examples allows them.", len(rows))
    return rows


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). `dask scheduler` starts one "
            "and prints its address."
        ) from None
    with client:
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for one.")
        yield client


def _examined(selection: Selection, job: Job, items: Items) -> Result:
    pool = items.pool
    for row in _picks(selection, items, job.replace, job.replace_rows, "--replace"):
        before, selection = selection, selection.replace(row)
        (new,) = set(selection.indices) - set(before.indices)
        log.info("Replaced %s with %s.", *labels(pool, [row, new]))
    asked = _picks(selection, items, job.stand_ins, job.stand_ins_rows, "--stand-ins")
    others = selection.alternatives(job.alternatives)
    if len(others) < job.alternatives:
        log.warning("The pool and the rules allow %s.", counted(len(others), "other set"))
    if job.order_by is not None:
        for one in (selection, *others):
            one.indices = _ordered(one, pool, job.order_by, job.descending)
    absent = items.named(job.why_not), positions(job.why_not_rows, "--why-not-rows")
    explanation = None
    if job.explain or job.report:
        explanation = selection.explain(absent[0], why_not_rows=absent[1])
    return Result(
        pool,
        items.ids.column,
        selection,
        others,
        {row: selection.stand_ins(row) for row in asked},
        explanation.why_not if explanation else why_not(selection, *absent),
        explanation,
    )


def _picks(
    selection: Selection, items: Items, named: tuple[str, ...], at: tuple[str, ...], option: str
) -> list[int]:
    found = []
    asked = items.rows(items.named(named), option)
    for rows in [*asked, *([row] for row in positions(at, f"{option}-rows"))]:
        if not (picked := [row for row in rows if row in selection.indices]):
            name = labels(items.pool, rows[:1])[0] if rows[0] < items.pool.height else rows[0]
            raise InputError(
                f"{option} takes items of the set, and {name!r} was not picked. To start from an "
                "earlier set, give its file to --include."
            )
        found.append(picked[0])
    return list(dict.fromkeys(found))


def _ordered(selection: Selection, pool: Table, name: str, descending: bool) -> list[int]:
    """Unknown cells come last either way."""
    rows, kind = pool.take(selection.indices), pool.kind(name)
    stated = {fold(key): one for key, one in selection.preference.features.items()}.get(fold(name))
    if stated and stated.levels:
        keys = (rows.keys(name)[:, None] == keys_of(stated.levels)) @ np.arange(len(stated.levels))
        keys = np.where(np.isnan(rows.keys(name)), np.nan, keys)
    elif kind in ("number", "duration", "date", "boolean"):
        keys = rows.numbers(name, kind)
    else:
        plain = rows.labels(name).str.normalize("NFD").str.replace_all(r"\p{Mn}", "")
        keys = plain.str.to_lowercase().rank("dense").cast(float).to_numpy()
    return [
        selection.indices[at] for at in np.argsort(-keys if descending else keys, kind="stable")
    ]
