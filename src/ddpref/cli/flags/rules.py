"""The usual rules as flags. Each becomes a rule in the shape of the preference file."""

import re
import tomllib
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from ddpref.cli.flags.common import (
    RULES,
    columns,
    flag,
    flag_group,
    malformed,
    pair,
    several,
    value,
    value_in,
    window,
)
from ddpref.errors import InputError
from ddpref.language import Rule, parse_rules

if TYPE_CHECKING:
    from ddpref.tables import Table

Stated = dict[str, Any]


@flag_group
class Rules:
    """Rules to add to the preference's.

    Args:
        cap: At most N items for each value, as in artist=2.
        cover: At least one item for each value, or N as in meal=2.
        quota: At least N items with a value, as in genre=jazz:3. N may also be 2..4, ..1 or 30%.
        budget: A most or a window for a total, as in length=1:00:00 or calories=1800..2000.
        mean: A most or a window for a mean, as in difficulty=0.45..0.55.
        whole: Take each group of this column whole, or not at all.
        without: No item whose cell contains one of these, as in name=pork,ham.
        distance: A least gap between any two items, as in tempo=5.
        together: All of these items, or none.
        apart: At most one of these items.
        rule: Any rule, as in 'per = "artist", max = 1, weight = 2'.
    """

    cap: Annotated[tuple[str, ...], flag(RULES, "COLUMN=N")] = ()
    cover: Annotated[tuple[str, ...], flag(RULES, "COLUMN")] = ()
    quota: Annotated[tuple[str, ...], flag(RULES, "COLUMN=VALUE:N")] = ()
    budget: Annotated[tuple[str, ...], flag(RULES, "COLUMN=MOST")] = ()
    mean: Annotated[tuple[str, ...], flag(RULES, "COLUMN=LOW..HIGH")] = ()
    whole: Annotated[tuple[str, ...], flag(RULES, "COLUMN")] = ()
    without: Annotated[tuple[str, ...], flag(RULES, "COLUMN=TEXT")] = ()
    distance: Annotated[tuple[str, ...], flag(RULES, "COLUMN=GAP")] = ()
    together: Annotated[tuple[str, ...], flag(RULES, "ID,ID")] = ()
    apart: Annotated[tuple[str, ...], flag(RULES, "ID,ID")] = ()
    rule: Annotated[tuple[str, ...], flag(RULES, "TOML")] = ()

    def parsed(self, table: Table) -> list[Rule]:
        rules: list[Rule] = []
        for field, values in vars(self).items():
            for given in values:
                option = field.replace("_", "-")
                stated = _stated(option, given, table)
                try:
                    rules += parse_rules(stated)
                except InputError as error:
                    fault = re.sub(r"rules\[1\]\.", "", str(error)).replace("rules[1]", "It")
                    raise InputError(f"--{option} {given}: {fault}") from None
        return rules


@flag_group
class SplitRules(Rules):
    """Each rule holds in each set.

    Args:
        cap_across: At most N items for each value in all the sets together.
    """

    cap_across: Annotated[tuple[str, ...], flag(RULES, "COLUMN=N")] = ()


def _stated(option: str, given: str, table: Table) -> Stated:
    match option:
        case "cap" | "cap-across":
            names, most = pair(given, f"--{option}", "artist=2")
            return {"per": columns(names, table), "across": option != "cap", **_bounds(most, "max")}
        case "cover":
            alone = table.has(given) or "=" not in given
            names, least = (given, "1") if alone else pair(given, "--cover", "meal=2")
            return {"per": columns(names, table), **_bounds(least, "min")}
        case "quota":
            return _quota(given, table)
        case "budget":
            return _amount("sum", *pair(given, "--budget", "minutes=60"), table)
        case "mean":
            return _amount("mean", *pair(given, "--mean", "difficulty=0.45..0.55"), table)
        case "whole":
            return {"per": columns(given, table), "whole": True}
        case "without":
            name, words = pair(given, "--without", "name=pork,ham")
            return {"where": {table.find(name): {"contains": several(words)}}, "max": 0}
        case "distance":
            name, gap = pair(given, "--distance", "tempo=5")
            return {"distance": table.find(name), "min": value_in(gap, table.find(name), table)}
        case "rule":
            return _inline(given)
    return {option: several(given)}


def _amount(form: str, name: str, bounds: str, table: Table) -> Stated:
    name = table.find(name)
    return {form: name, **_bounds(bounds, "max", lambda end: value_in(end, name, table))}


def _quota(given: str, table: Table) -> Stated:
    test, _, least = given.rpartition(":")
    name, _, wanted = test.partition("=")
    if not (name and wanted and least):
        raise malformed(given, "--quota", "genre=jazz:3")
    name = table.find(name.strip())
    condition: Any = wanted.strip()
    if ".." in wanted and table.kind(name) in ("number", "duration", "date"):
        condition = {"between": window(wanted, name, table)}
    none = least.strip() in ("0", "0%")  # "at least 0" would say nothing
    return {"where": {name: condition}, **_bounds(least, "max" if none else "min")}


def _bounds(given: str, alone: str, read: Callable[[str], Any] = value) -> Stated:
    """`2..4`, `2..` or `..4`; a single value is the bound named `alone`."""
    ends = dict(zip(("min", "max"), given.split("..", 1), strict=False))
    ends = ends if ".." in given else {alone: given}
    return {side: read(end) for side, end in ends.items() if end.strip()}


def _inline(given: str) -> Stated:
    table = given if given.lstrip().startswith("{") else f"{{ {given} }}"
    try:
        return dict(tomllib.loads(f"rule = {table}")["rule"])
    except tomllib.TOMLDecodeError:
        raise malformed(given, "--rule", """'where = { genre = "jazz" }, min = 3'""") from None
