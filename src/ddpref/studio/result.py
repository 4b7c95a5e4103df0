"""What a plan gives: its sets, or the problem and the changes that would each end it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ddpref.errors import Error, InfeasibleError, Remedy
from ddpref.selection import Selection
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.literals import Json, section_for_page
from ddpref.studio.logged import collected
from ddpref.studio.state import Settings
from ddpref.studio.steering import Plan, with_rule
from ddpref.tables.naming import labels
from ddpref.words import counted, joined

Change = Callable[[Settings], Json]  # gives the settings to put in place


class Obstacle(NamedTuple):
    message: str
    rules: Sequence[int]  # those of the preference that are in conflict
    remedies: dict[str, Change]  # by their words


class Result(NamedTuple):
    sets: Sequence[Selection]
    problem: Obstacle | None
    notes: list[str]


def result(plan: Plan, catalogue: Catalogue) -> Result:
    if plan.is_empty:
        return Result([], None, [])
    with collected() as notes:
        if problem := _misfit(plan, catalogue.pool.height):
            return Result([], problem, notes)
        try:
            return Result(plan.select(catalogue.pool), None, notes)
        except InfeasibleError as error:
            return Result([], _conflict(error, plan, catalogue), notes)
        except Error as error:
            return Result([], Obstacle(str(error), (), {}), notes)


def _conflict(error: InfeasibleError, plan: Plan, catalogue: Catalogue) -> Obstacle:
    """The library's message names flags and rows. The page marks the rules and offers buttons."""
    remedies = {one.text: partial(_change, one, plan, catalogue) for one in error.remedies}
    sets = "set" if plan.sets == 1 else f"{plan.sets} sets"
    size = f" of {plan.k}" if plan.k else ""
    pins = f" with {_quoted(labels(catalogue.pool, error.rows))} pinned" if error.rows else ""
    rules = _quoted(error.conflict)
    verdict = f"No {sets}{size}{pins} can obey {rules}." if rules else str(error)
    message = " ".join([verdict, *error.causes])
    return Obstacle(message, error.rules, {**remedies, **dict(_allowing_more(plan, catalogue))})


def _quoted(names: Sequence[str]) -> str:
    return joined([f"“{name}”" for name in names])


def _change(remedy: Remedy, plan: Plan, catalogue: Catalogue, settings: Settings) -> Json:
    unpinned = catalogue.keys(remedy.rows)
    changes = {
        "k": remedy.k or settings.k,
        "sets": remedy.sets or settings.sets,
        "pins": [key for key in settings.pins if key not in unpinned],
    }
    if remedy.rule is None:
        return changes
    old, new = plan.preference.rules[remedy.rule], remedy.replacement
    return changes | with_rule(settings.rules, section_for_page(old), new and section_for_page(new))


def _misfit(plan: Plan, pool_size: int) -> Obstacle | None:
    """A size that cannot be had, whatever the rules."""
    pins, left = len(plan.pins), pool_size - len(plan.bans)
    if plan.k is not None and plan.sets == 1 and pins > plan.k:
        message = f"{pins} items are pinned, and the set has room for {plan.k}."
        return Obstacle(message, (), _resizing(pins))
    if (needed := (plan.k or 1) * plan.sets) > left:
        k = left // plan.sets
        remedies = _resizing(k) if k else {}
        return Obstacle(f"That takes {needed:,} items, and only {left:,} are left.", (), remedies)
    if plan.k is None and plan.sets == 1 and not any(rule.sum for rule in plan.preference.rules):
        message = "With no size, the set needs a budget: a rule on the total of a column."
        return Obstacle(message, (), _resizing(min(left, 10) or 1))
    return None


def _resizing(k: int) -> dict[str, Change]:
    return {f"Pick {counted(k, 'item')}": lambda _: {"k": k}}


def _allowing_more(plan: Plan, catalogue: Catalogue) -> Iterator[tuple[str, Change]]:
    """The library knows only that some rows are left out, and not why."""
    wider: list[tuple[str, Change, Plan]] = [
        ("Allow the items that you taught", lambda _: {"repeats": True}, plan._replace(taught=[])),
        ("Lift all bans", lambda _: {"bans": []}, plan._replace(bans=[])),
    ]
    for words, change, other in wider:
        with suppress(Error):
            if other != plan and other.select(catalogue.pool):
                yield words, change
