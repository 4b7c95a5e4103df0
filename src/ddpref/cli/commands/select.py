"""`ddpref select`."""

from typing import Annotated

import ddpref
from ddpref.checks import whole_number
from ddpref.cli.flags.common import MAIN, flag
from ddpref.cli.flags.picking import Picking, Questions, Search
from ddpref.cli.flags.rules import Rules


def select(
    pool: str,
    /,
    *,
    k: Annotated[int | None, flag(MAIN, "N", name="-k")] = None,
    up_to: Annotated[bool, flag(MAIN)] = False,
    flags: Picking = Picking(),
    rules: Rules = Rules(),
    questions: Questions = Questions(),
    search: Search = Search(),
) -> None:
    """Pick a set from a pool, by a preference or like some examples.

    Args:
        pool: A table ("-" is standard input), or a folder of Parquet files, images or songs.
        k: The size of the set. Left out, a budget decides.
        up_to: Pick as many as the pool and the rules allow, k at most.
    """
    from ddpref.cli import outputs, picking, printing
    from ddpref.cli.answers import answered

    whole_number(k or 0, "-k")
    whole_number(questions.alternatives, "--alternatives")
    asked = (*questions.replace, *questions.stand_ins, *questions.why_not)
    inputs = picking.read_inputs(pool, flags, rules, outputs.ROWS, asked)
    with picking.cluster(search.scheduler) as client:
        selection = ddpref.select(
            inputs.preference,
            inputs.pool,
            k,
            up_to=up_to,
            method=search.method,
            fresh=search.fresh,
            seed=search.seed,
            client=client,
            **inputs.arguments,
        )
        inputs = inputs.as_used_by(selection)
        answers = answered(selection, questions, inputs.named, flags.results.explained)
    printing.present_selection(answers, inputs, flags.results, search.fresh)
