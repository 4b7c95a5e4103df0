"""`ddpref score`."""

from dataclasses import asdict
from typing import Annotated

import ddpref
from ddpref.cli import console
from ddpref.cli.flags.common import MAIN, Alpha, Json, flag
from ddpref.cli.flags.preference import Wanted
from ddpref.cli.flags.reading import Reading


def score(
    pool: str,
    /,
    *items: str,
    rows: Annotated[tuple[str, ...], flag(MAIN, "ROWS")] = (),
    alpha: Alpha = None,
    json: Json = False,
    wanted: Wanted = Wanted(),
    reading: Reading = Reading(),
) -> None:
    """Give the value of a set, and its parts.

    Args:
        pool: The table that holds the set, and sets the scales.
        items: The set: ids, or a file of picks. Default: the whole pool.
        rows: Items by position, counting data rows from 0, as in 3,17,42.
    """
    from ddpref.cli import outputs
    from ddpref.cli.named_items import NamedItems, positions
    from ddpref.cli.picking import tell_kinds
    from ddpref.render import summaries
    from ddpref.selection.arguments import as_preference

    outputs.Outputs(pool, wanted.pref, *items, *reading.files)
    saved, table = wanted.saved(), reading.pool(pool)
    preference = as_preference(wanted.added_to(saved, table), table)
    preference = preference.replace(id_column=reading.id_column or preference.id_column)
    tell_kinds(preference, table)
    lookup, members = NamedItems(table, preference.id_column, reading), positions(rows, "--rows")
    for found in lookup.rows(lookup.named(items), "The set"):
        members.append(next((row for row in found if row not in members), found[0]))
    scored = ddpref.score(preference, table, members if items or rows else None, alpha=alpha)
    if json:
        console.emit_json(asdict(scored))
    else:
        console.show(summaries.of_score(scored, preference, console.width()))
