"""`ddpref split`."""

from typing import Annotated

import ddpref
from ddpref.checks import whole_number
from ddpref.cli.flags.common import MAIN, Scheduler, Seed, flag
from ddpref.cli.flags.picking import Picking
from ddpref.cli.flags.rules import SplitRules


def split(
    pool: str,
    /,
    *,
    sets: Annotated[int, flag(MAIN, "N")],
    k: Annotated[int | None, flag(MAIN, "N", name="-k")] = None,
    seed: Seed = 0,
    flags: Picking = Picking(),
    rules: SplitRules = SplitRules(),
    scheduler: Scheduler = None,
) -> None:
    """Pick several equally good sets, or deal a pool into fair groups.

    Args:
        pool: A table ("-" is standard input), or a folder of Parquet files, images or songs.
        sets: How many sets. With no preference, each is to look like the pool.
        k: The size of each. Left out, a budget decides or, with none, every row is dealt.
    """
    from ddpref.cli import outputs, picking, printing

    whole_number(sets, "--sets", 1)
    whole_number(k or 0, "-k")
    inputs = picking.read_inputs(pool, flags, rules, outputs.TABLES)
    with picking.cluster(scheduler) as client:
        found = ddpref.split(
            inputs.preference,
            inputs.pool,
            sets,
            k,
            seed=seed,
            client=client,
            **inputs.arguments,
        )
        explanation = found.explain() if flags.results.explained else None
    printing.present_split(found, explanation, inputs.as_used_by(found[0]), flags.results)
