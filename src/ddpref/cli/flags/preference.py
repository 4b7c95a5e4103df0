"""A preference from a file, from flags, or from both."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from ddpref.cli.flags.common import (
    PREFERENCE,
    all_columns,
    flag,
    flag_group,
    malformed,
    value_in,
    window,
)
from ddpref.errors import InputError
from ddpref.language import Preference, load
from ddpref.language.amending import amended

if TYPE_CHECKING:
    from ddpref.tables import Table

Columns = Annotated[tuple[str, ...], flag(PREFERENCE, "COLUMNS")]


@flag_group
class Wanted:
    """What is wanted. Flags add to a file, or to what was learned.

    Args:
        pref: A preference file.
        high: Prefer high values.
        low: Prefer low values.
        near: Prefer values near this one, as in tempo=120 or genre=jazz.
        between: Prefer values in a range, as in year=1990..1999 or length=..4:00.
        vary: Make the items differ in these.
        alike: Make the items agree in these.
        maximize: Make a column's total as large as it can be.
        minimize: Make it as small.
        represent: Make the set look like the pool in these columns, or in "all".
    """

    pref: Annotated[str | None, flag(PREFERENCE, "FILE")] = None
    high: Columns = ()
    low: Columns = ()
    near: Annotated[tuple[str, ...], flag(PREFERENCE, "COLUMN=VALUE")] = ()
    between: Annotated[tuple[str, ...], flag(PREFERENCE, "COLUMN=LOW..HIGH")] = ()
    vary: Columns = ()
    alike: Columns = ()
    maximize: Columns = ()
    minimize: Columns = ()
    represent: Columns = ()

    def saved(self) -> Preference | None:
        return None if self.pref is None else load_preference(self.pref)

    def added_to(self, saved: Preference | None, pool: Table) -> Preference | None:
        """The saved preference with the flags added, or None if there is neither."""
        if not (stated := self._in_flags(pool)):
            return saved
        added = Preference.from_dict(stated)
        return added if saved is None else amended(saved, added)

    def _in_flags(self, pool: Table) -> dict[str, Any]:
        """What the flags say, in the shape of a preference file."""
        features: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, key, wanted in self._wishes(pool):
            if features[name].setdefault(key, wanted) != wanted:
                flags = (
                    "--high, --low, --near, --between" if key == "quality" else "--vary, --alike"
                )
                raise InputError(
                    f"Two flags want different things of {name!r}. Give one of {flags}."
                )
        stated = {
            "features": features,
            "maximize": all_columns(self.maximize, pool),
            "minimize": all_columns(self.minimize, pool),
            "represent": "all" if "all" in self.represent else all_columns(self.represent, pool),
        }
        return {key: wanted for key, wanted in stated.items() if wanted}

    def _wishes(self, pool: Table) -> Iterator[tuple[str, str, Any]]:
        for values, key, wanted in (
            (self.high, "quality", "high"),
            (self.low, "quality", "low"),
            (self.vary, "diversity", 1.0),
            (self.alike, "diversity", 0.0),
        ):
            yield from ((name, key, wanted) for name in all_columns(values, pool))
        for given in self.near:
            name, wanted = _assignment(given, pool, "--near", "tempo=120")
            yield name, "quality", _near(wanted, name, pool)
        for given in self.between:
            name, ends = _assignment(given, pool, "--between", "tempo=90..130")
            if ".." not in ends or ends == "..":
                raise malformed(given, "--between", "tempo=90..130")
            yield name, "quality", {"between": window(ends, name, pool)}


def _assignment(given: str, pool: Table, option: str, example: str) -> tuple[str, str]:
    name, _, wanted = given.partition("=")
    if not (name.strip() and wanted.strip()):
        raise malformed(given, option, example)
    return pool.find(name.strip()), wanted.strip()


def _near(wanted: str, name: str, pool: Table) -> dict[str, Any]:
    kind = pool.kind(name)
    if kind == "text":
        return {"query": wanted}
    if kind in ("category", "tags", "boolean"):
        return {"values": {wanted: 1}}
    return {"near": value_in(wanted, name, pool)}


def load_preference(path: str) -> Preference:
    return load("/dev/stdin" if path == "-" else path)
