"""`ddpref split`."""

from typing import Annotated

import ddpref
from ddpref.checks import as_alpha, whole_number
from ddpref.cli.flags.common import MAIN, Alpha, Scheduler, Seed, flag
from ddpref.cli.flags.order import Ordering
from ddpref.cli.flags.picking import Items, Like, Results
from ddpref.cli.flags.preference import Wanted
from ddpref.cli.flags.reading import Learning, Reading
from ddpref.cli.flags.rules import SplitRules


def split(
    pool: str,
    /,
    *,
    sets: Annotated[int, flag(MAIN, "N")],
    k: Annotated[int | None, flag(MAIN, "N", name="-k")] = None,
    alpha: Alpha = None,
    seed: Seed = 0,
    like: Like = Like(),
    wanted: Wanted = Wanted(),
    rules: SplitRules = SplitRules(),
    ordering: Ordering = Ordering(),
    items: Items = Items(),
    results: Results = Results(),
    scheduler: Scheduler = None,
    learning: Learning = Learning(),
    reading: Reading = Reading(),
) -> None:
    """Pick several equally good sets, or deal a pool into fair groups.

    Args:
        pool: A table ("-" is standard input), or a folder of Parquet files, images or songs.
        sets: How many sets. With no preference, each is to look like the pool.
        k: The size of each. Left out, a budget decides or, with none, every row is dealt.
    """
    from ddpref.cli import outputs, picking, printing

    as_alpha(alpha)
    whole_number(sets, "--sets", 1)
    whole_number(k or 0, "-k")
    request = picking.request(
        pool, wanted, like, rules, ordering, items, results, learning, reading, outputs.TABLES
    )
    with picking.cluster(scheduler) as client:
        found = ddpref.split(
            request.preference,
            request.pool,
            sets,
            k,
            alpha=alpha,
            seed=seed,
            client=client,
            **request.arguments,
        )
        explanation = found.explain() if results.explain or results.report else None
    printing.present_split(found, explanation, request, results)
