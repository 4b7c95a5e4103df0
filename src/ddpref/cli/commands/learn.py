"""`ddpref learn`."""

from typing import Annotated, Literal

import ddpref
from ddpref.cli import console
from ddpref.cli.flags.common import MAIN, Json, Learner, Output, Report, Seed, flag
from ddpref.cli.flags.reading import Learning, Reading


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
