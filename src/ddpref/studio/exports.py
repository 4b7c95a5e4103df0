"""The files that the page offers, and the commands that give the same results."""

import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ddpref import media, tables
from ddpref.media.medium import SONGS, medium_of
from ddpref.render import report
from ddpref.studio.examples import Examples
from ddpref.studio.steering import Plan
from ddpref.tables import Table

_WORDS = {
    "csv": "CSV",
    "xlsx": "Excel",
    "m3u8": "Playlist",
    "jpg": "Contact sheet",
    "html": "Report",
}


def formats(pool: Table) -> list[str]:
    own = ["m3u8"] if medium_of(pool) is SONGS else ["jpg"] if media.has_images(pool) else []
    return ["csv", "xlsx", *own, "html"]


def offer(plan: Plan, examples: Examples) -> dict[str, Any]:
    pool = examples.pool
    source = _argument(pool.path) if pool.path else "POOL"
    stem = (
        re.sub(r"\W+", "-", Path(pool.name).stem).strip("-") or "pool"
    )  # as browsers will save it
    select = ["ddpref", "select", source, "--pref", f"{stem}.toml", "-k", str(plan.k)]
    for flag, rows in (
        ("--include-rows", plan.include_rows),
        ("--exclude-rows", plan.exclude_rows),
    ):
        select += [flag, ",".join(map(str, rows))] if rows else []
    learn = ["ddpref", "learn", _argument(examples.path), "--pool", source]
    for usual, name in (("set", examples.set_column), ("chosen", examples.chosen_column)):
        learn += [f"--{usual}-column", name] if name != usual else []
    return {
        "files": [
            {"format": one, "words": _WORDS[one], "file": f"{stem}-set.{one}"}
            for one in formats(pool)
        ],
        "preference": {"format": "toml", "words": f"{stem}.toml", "file": f"{stem}.toml"},
        "select": shlex.join(select),
        "learn": shlex.join(learn) if examples.all() else None,
    }


def _argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def contents(plan: Plan, pool: Table, format: str) -> bytes:
    if format == "toml":
        return plan.preference.to_toml().encode()
    selection = plan.select(pool)
    if format == "html":
        return report.page(selection.explain(), pool).encode()
    with TemporaryDirectory(prefix="ddpref-") as folder:
        path = Path(folder, f"set.{format}")
        (media.export if path.suffix in media.EXPORTS else tables.write)(selection.table, path)
        return path.read_bytes()
