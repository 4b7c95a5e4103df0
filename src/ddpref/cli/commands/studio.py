"""`ddpref studio`."""

from pathlib import Path
from typing import Annotated

from ddpref.cli.flags.common import MAIN, flag
from ddpref.cli.flags.preference import Wanted
from ddpref.cli.flags.reading import Reading


def studio(
    pool: str,
    /,
    *,
    examples: Annotated[str | None, flag(MAIN, "FILE")] = None,
    k: Annotated[int | None, flag(MAIN, "N", name="-k")] = None,
    port: Annotated[int, flag(MAIN, "N")] = 0,
    no_browser: Annotated[bool, flag(MAIN)] = False,
    wanted: Wanted = Wanted(),
    reading: Reading = Reading(),
) -> None:
    """Teach and steer a preference in the browser.

    Args:
        pool: A table, or a folder of images or songs.
        examples: The long table that keeps the sets you teach. Default: beside the pool.
        k: The size of a set. Default: as you left it, or 10.
        port: The port on this machine. Default: any free one.
        no_browser: Only print the address.
    """
    from ddpref.cli import outputs
    from ddpref.studio import serve

    outputs.Outputs(pool, wanted.pref, *reading.files).file(examples)
    saved, table = wanted.saved(), reading.pool(pool)
    preference, kept = wanted.added_to(saved, table), None if examples is None else Path(examples)
    serve(table, preference=preference, examples=kept, k=k, port=port, browser=not no_browser)
