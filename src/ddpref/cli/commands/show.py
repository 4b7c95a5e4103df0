"""`ddpref show`."""

from pathlib import Path
from typing import Annotated

import ddpref
from ddpref.cli import console
from ddpref.cli.flags.common import MAIN, Alpha, Json, Report, flag
from ddpref.cli.flags.preference import load_preference
from ddpref.cli.flags.reading import Reading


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
    preference = load_preference(file)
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
