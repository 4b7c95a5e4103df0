"""The files that the page offers, and the commands that give the same results."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ddpref import media, tables
from ddpref.errors import InfeasibleError, InputError
from ddpref.language import Rule
from ddpref.media.medium import SONGS, medium_of
from ddpref.render import report
from ddpref.selection import Selection
from ddpref.selection.splitting import Split
from ddpref.studio.literals import Json
from ddpref.studio.steering import Plan
from ddpref.studio.workspace import Workspace
from ddpref.tables import Table

_WORDS = {
    "csv": "CSV",
    "xlsx": "Excel",
    "m3u8": "Playlist",
    "jpg": "Contact sheet",
    "html": "Report",
}


def offer(workspace: Workspace, marks: bool) -> Json:
    """`marks`: whether pins, bans and taught items travel with the preference."""
    pool, examples = workspace.pool, workspace.examples
    source = _argument(pool.path) if pool.path else "POOL"
    stem = re.sub(r"\W+", "-", Path(pool.name).stem).strip("-") or "pool"  # as browsers save it
    plan = _portable(workspace, marks)
    select = ["ddpref", "select" if plan.sets == 1 else "split", source, "--pref", f"{stem}.toml"]
    options = {
        "--sets": plan.sets if plan.sets > 1 else None,
        "-k": plan.k,
        "--include-rows": ",".join(map(str, plan.pins)),
        "--exclude-rows": ",".join(map(str, sorted(plan.bans + plan.taught))),
    }
    select += [word for flag, value in options.items() if value for word in (flag, str(value))]
    learn = ["ddpref", "learn", _argument(examples.path), "--pool", source]
    for usual, name in (("set", examples.set_column), ("chosen", examples.chosen_column)):
        learn += [f"--{usual}-column", name] if name != usual else []
    return {
        "files": [
            {"format": one, "words": _WORDS[one], "file": f"{stem}-set.{one}"}
            for one in _formats(pool, plan.sets)
        ],
        "preference": {"format": "toml", "words": f"{stem}.toml", "file": f"{stem}.toml"},
        "select": shlex.join(select),
        "learn": shlex.join(learn) if examples.all() else None,
    }


def contents(workspace: Workspace, format: str, marks: bool) -> bytes:
    pool = workspace.pool
    if format == "toml":
        return _portable(workspace, marks).preference.to_toml().encode()
    if format not in _formats(pool, workspace.plan().sets):
        raise InputError(f"The studio cannot export this pool as {format!r}.")
    sets = _sets(workspace)
    picked = sets if isinstance(sets, Split) else sets[0]
    if format == "html":
        return report.page(picked.explain(), pool).encode()
    with TemporaryDirectory(prefix="ddpref-") as folder:
        path = Path(folder, f"set.{format}")
        (media.export if path.suffix in media.EXPORTS else tables.write)(picked.table, path)
        return path.read_bytes()


def _sets(workspace: Workspace) -> Sequence[Selection]:
    if not (sets := workspace.result(workspace.plan()).sets):
        raise InputError("There is no set to export.")
    return sets


def _formats(pool: Table, sets: int) -> list[str]:
    """A playlist or a contact sheet holds one set."""
    own = ["m3u8"] if medium_of(pool) is SONGS else ["jpg"] if media.has_images(pool) else []
    return ["csv", "xlsx", *(own if sets == 1 else ()), "html"]


def _argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def _portable(workspace: Workspace, marks: bool) -> Plan:
    """The plan as a file and a command can state it."""
    plan, pool = workspace.plan()._replace(kept=[]), workspace.pool
    if not marks:
        return plan._replace(pins=[], bans=[], taught=[])
    if plan.sets > 1:
        return plan
    shown, ruled = _sets(workspace)[0].indices, _with_marks_as_rules(plan, pool)
    with suppress(InfeasibleError):
        if ruled.select(pool)[0].indices == shown:
            return ruled
    # A set that was changed by hand is not the one that a new search finds.
    return ruled._replace(pins=sorted(shown), k=len(shown))


def _with_marks_as_rules(plan: Plan, pool: Table) -> Plan:
    """Where the pinned and banned rows have ids of their own."""
    column = plan.preference.id_column or pool.id_column()
    if column is None or not _named_alone(plan.pins + plan.bans, column, pool):
        return plan
    rules = list(plan.preference.rules)
    if plan.pins:
        rules.append(Rule(where={column: _ids(plan.pins, column, pool)}, min=len(plan.pins)))
    if plan.bans:
        rules.append(Rule(where={column: _ids(plan.bans, column, pool)}, max=0))
    return plan._replace(preference=plan.preference.replace(rules=tuple(rules)), pins=[], bans=[])


def _ids(rows: list[int], column: str, pool: Table) -> list[str]:
    return pool.take(rows).labels(column).drop_nulls().to_list()


def _named_alone(rows: list[int], column: str, pool: Table) -> bool:
    """Whether a rule that lists these rows' ids would match them and no others."""
    if not rows or pool.kind(column) not in ("category", "number", "text"):
        return False
    matched = np.isin(pool.keys(column), tables.keys_of(_ids(rows, column, pool)))
    return np.flatnonzero(matched).tolist() == sorted(rows)
