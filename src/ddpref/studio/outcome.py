"""What a plan gives: its sets, or the problem and the changes that would each end it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ddpref.errors import Error, InfeasibleError
from ddpref.selection import Selection
from ddpref.studio.catalogue import Catalogue
from ddpref.studio.literals import Json
from ddpref.studio.notes import collected
from ddpref.studio.state import Settings
from ddpref.studio.steering import Plan
from ddpref.words import counted

Remedy = Callable[[Settings], Json]  # the changes to make


class Problem(NamedTuple):
    message: str
    rules: Sequence[int]  # those of the preference that are in conflict
    remedies: dict[str, Remedy]  # by their words


class Outcome(NamedTuple):
    sets: Sequence[Selection]
    problem: Problem | None
    notes: list[str]


def outcome(plan: Plan, catalogue: Catalogue) -> Outcome:
    if plan.is_empty:
        return Outcome([], None, [])
    with collected() as notes:
        if problem := _misfit(plan, catalogue.pool.height):
            return Outcome([], problem, notes)
        try:
            return Outcome(plan.select(catalogue.pool), None, notes)
        except InfeasibleError as error:
            remedies = dict(_allowing_more(plan, catalogue))
            return Outcome([], Problem(str(error), (), remedies), notes)
        except Error as error:
            return Outcome([], Problem(str(error), (), {}), notes)


def _misfit(plan: Plan, pool_size: int) -> Problem | None:
    """A size that cannot be had, whatever the rules."""
    pins, left = len(plan.pins), pool_size - len(plan.bans)
    if plan.k is not None and pins > plan.k:
        message = f"{pins} items are pinned, and the set has room for {plan.k}."
        return Problem(message, (), _resizing(pins))
    if (needed := (plan.k or 1) * plan.sets) > left:
        k = left // plan.sets
        remedies = _resizing(k) if k else {}
        return Problem(f"That takes {needed:,} items, and only {left:,} are left.", (), remedies)
    if plan.k is None and plan.sets == 1 and not any(rule.sum for rule in plan.preference.rules):
        message = "With no size, the set needs a budget: a rule on the total of a column."
        return Problem(message, (), _resizing(min(left, 10) or 1))
    return None


def _resizing(k: int) -> dict[str, Remedy]:
    return {f"Pick {counted(k, 'item')}": lambda _: {"k": k}}


def _allowing_more(plan: Plan, catalogue: Catalogue) -> Iterator[tuple[str, Remedy]]:
    """The library knows only that some rows are left out, and not why."""
    wider: list[tuple[str, Remedy, Plan]] = [
        ("Allow the items that you taught", lambda _: {"repeats": True}, plan._replace(taught=[])),
        ("Lift all bans", lambda _: {"bans": []}, plan._replace(bans=[])),
    ]
    for words, change, other in wider:
        with suppress(Error):
            if other != plan and other.select(catalogue.pool):
                yield words, change
