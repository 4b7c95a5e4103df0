"""`ddpref select`."""

from typing import Annotated

import ddpref
from ddpref.checks import as_alpha, whole_number
from ddpref.cli.flags.common import MAIN, Alpha, flag
from ddpref.cli.flags.order import Ordering
from ddpref.cli.flags.picking import Items, Like, Questions, Results, Search
from ddpref.cli.flags.preference import Wanted
from ddpref.cli.flags.reading import Learning, Reading
from ddpref.cli.flags.rules import Rules


def select(
    pool: str,
    /,
    *,
    k: Annotated[int | None, flag(MAIN, "N", name="-k")] = None,
    alpha: Alpha = None,
    up_to: Annotated[bool, flag(MAIN)] = False,
    like: Like = Like(),
    wanted: Wanted = Wanted(),
    rules: Rules = Rules(),
    ordering: Ordering = Ordering(),
    items: Items = Items(),
    results: Results = Results(),
    questions: Questions = Questions(),
    search: Search = Search(),
    learning: Learning = Learning(),
    reading: Reading = Reading(),
) -> None:
    """Pick a set from a pool, by a preference or like some examples.

    Args:
        pool: A table ("-" is standard input), or a folder of Parquet files, images or songs.
        k: The size of the set. Left out, a budget decides.
        up_to: Pick as many as the pool and the rules allow, k at most.
    """
    from ddpref.cli import outputs, picking, printing
    from ddpref.cli.answers import answered

    as_alpha(alpha)
    whole_number(k or 0, "-k")
    whole_number(questions.alternatives, "--alternatives")
    asked = (*questions.replace, *questions.stand_ins, *questions.why_not)
    request = picking.request(
        pool, wanted, like, rules, ordering, items, results, learning, reading, outputs.ROWS, asked
    )
    with picking.cluster(search.scheduler) as client:
        selection = ddpref.select(
            request.preference,
            request.pool,
            k,
            alpha=alpha,
            up_to=up_to,
            method=search.method,
            fresh=search.fresh,
            seed=search.seed,
            client=client,
            **request.arguments,
        )
        answers = answered(
            selection, questions, request.named, results.explain or bool(results.report)
        )
    printing.present_selection(answers, request, results, search.fresh)
