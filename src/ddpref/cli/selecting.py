"""`ddpref select`: its flags."""
# ruff: noqa: B008  (the groups of options are frozen)

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter

from ddpref.cli.options import (
    EXAMPLES,
    ITEMS,
    MAIN,
    OUTPUT,
    SEARCH,
    Alpha,
    Json,
    Learner,
    Learning,
    Output,
    Pref,
    Reading,
    Report,
    flag,
)
from ddpref.cli.rules import Rules

Method = Literal["auto", "greedy", "dd-select", "lookahead", "exhaustive"]
Named = Annotated[tuple[str, ...], flag(ITEMS, "IDS|FILE")]
Positions = Annotated[tuple[str, ...], flag(ITEMS, "ROWS")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Job:
    """What to select.

    Args:
        like: An example set to learn from. Repeat it for more. Their own rows are left out.
        k: The size of the set. Left out, a budget decides.
        up_to: Pick as many as the pool and the rules allow, k at most.
        method: The search. All but "auto" are the paper's.
        seed: Breaks ties. Default: 0.
        fresh: Pick a good set that differs from run to run, and repeats for a --seed.
        scheduler: Read and score the pool on this Dask cluster.
        include: Items that must be in the set: ids, or a file of earlier picks.
        exclude: Items that must not be.
        include_rows: The same by position, counting data rows from 0.
        exclude_rows: The same by position.
        replace: Swap these picks for their best stand-ins.
        replace_rows: The same by position.
        stand_ins: List the best stand-ins for these picks.
        stand_ins_rows: The same by position.
        why_not: Say why these items were not picked.
        why_not_rows: The same by position.
        learner: How --like learns.
        keep_examples: Let --like pick the examples' own rows too.
        alternatives: Also print this many other good sets.
        order_by: Sort the picks by a column. Default: best first, by depth.
        descending: Sort them from high to low.
        explain: Say why these items, and how good the set is.
        output: Write the picks as a table, a playlist, a list (.txt) or a contact sheet (.jpg).
        format: Print the picks' whole rows in this format.
        copy_to: Copy the picked images or songs into a new folder.
    """

    pref: Pref = None
    like: Annotated[tuple[str, ...], flag(MAIN, "FILE")] = ()
    k: Annotated[int | None, flag(MAIN, "N", name="-k")] = None
    alpha: Alpha = None
    up_to: Annotated[bool, flag(MAIN)] = False
    method: Annotated[Method, flag(SEARCH, "NAME")] = "auto"
    seed: Annotated[int | None, flag(SEARCH, "N")] = None
    fresh: Annotated[bool, flag(SEARCH)] = False
    scheduler: Annotated[str | None, flag(SEARCH, "ADDRESS")] = None
    include: Named = ()
    exclude: Named = ()
    include_rows: Positions = ()
    exclude_rows: Positions = ()
    replace: Named = ()
    replace_rows: Positions = ()
    stand_ins: Named = ()
    stand_ins_rows: Positions = ()
    why_not: Named = ()
    why_not_rows: Positions = ()
    learner: Annotated[Learner, flag(EXAMPLES, "NAME")] = "auto"
    keep_examples: Annotated[bool, flag(EXAMPLES)] = False
    output: Output = None
    json: Json = False
    format: Annotated[Literal["csv", "tsv", "jsonl"] | None, flag(OUTPUT, "NAME")] = None
    explain: Annotated[bool, flag(OUTPUT)] = False
    report: Report = None
    alternatives: Annotated[int, flag(OUTPUT, "N")] = 0
    order_by: Annotated[str | None, flag(OUTPUT, "COLUMN")] = None
    descending: Annotated[bool, flag(OUTPUT)] = False
    copy_to: Annotated[str | None, flag(OUTPUT, "FOLDER")] = None


def select(
    pool: str,
    /,
    *,
    job: Job = Job(),
    rules: Rules = Rules(),
    learning: Learning = Learning(),
    reading: Reading = Reading(),
) -> None:
    """Pick a set from a pool, by a preference or like some examples.

    Args:
        pool: A table ("-" is standard input), or a folder of Parquet files, images or songs.
    """
    from ddpref.cli.picking import pick

    pick(pool, job, rules, learning, reading)
