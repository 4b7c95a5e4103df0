"""What a preference asks of the set as a whole: totals, representing the pool, and the order."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ddpref.columns import Field
from ddpref.errors import InputError
from ddpref.explanation.amounts import total_text
from ddpref.explanation.effects import PartOfV
from ddpref.explanation.notes import Aim, Course, Distribution
from ddpref.language import Preference, weighted
from ddpref.objective import Objective, Score
from ddpref.objective.representation import Representation
from ddpref.search import Outcome
from ddpref.search.order import along, heights
from ddpref.tables import Table
from ddpref.tables.naming import texts
from ddpref.words import counted, joined


def stated(preference: Preference) -> Iterator[Aim]:
    for name in weighted(preference.maximize):
        yield Aim("maximize", [name], f"Wants the highest total of {name}.")
    for name in weighted(preference.minimize):
        yield Aim("minimize", [name], f"Wants the lowest total of {name}.")
    if names := list(weighted(preference.represent)):
        yield _representing([] if names == ["all"] else names)
    if order := preference.order:
        yield Aim("order", order.columns, f"Orders the picks: {order}.")


def _representing(names: list[str]) -> Aim:
    columns = f" in {joined(names, most=8)}" if names else ""
    return Aim("represent", names, f"Wants the set to be like the pool{columns}.")


def represented(objective: Objective) -> list[Field]:
    terms = (term for term in objective.terms if isinstance(term, Representation))
    return [field for term in terms for field, _ in term.columns]


def in_a_pool(aim: Aim, objective: Objective, table: Table, moves: Mapping[PartOfV, float]) -> Aim:
    if aim.kind == "order":
        return aim
    if aim.kind == "represent":
        aim = _representing([field.name for field in represented(objective)])
    return replace(aim, influence=moves.get(_part(aim, table), 0.0))


def in_a_set(
    aim: Aim, outcome: Outcome, shown: list[Distribution], at: int, score: Score | None
) -> Aim:
    """The set is number `at` in the distributions that are `shown`."""
    if aim.kind == "order":
        return aim
    part = _part(aim, outcome.problem.pool.table)
    terms = score.terms if score else []
    value = sum(t.weight * t.score for t in terms if (t.kind, t.name) == part)
    if aim.kind != "represent":
        return replace(aim, from_aim=value, result=f"{total_text(outcome, part.name)} in total")
    return replace(aim, from_aim=value, result=_likeness(shown, at))


def _likeness(shown: list[Distribution], at: int) -> str:
    said = []
    if gaps := [one.gaps[at] for one in shown if one.means]:
        gap = max(math.ceil(100 * max(gaps)), 1) / 100
        said.append(f"each mean is within {gap:g} standard deviations of the pool's")
    if gaps := [one.gaps[at] for one in shown if not one.means]:
        items = counted(max(math.ceil(max(gaps) - 1e-9), 1), "item")
        said.append(f"each category is within {items} of its share")
    return ", and ".join(said)


def _part(aim: Aim, table: Table) -> PartOfV:
    if aim.kind == "represent":
        return PartOfV(Representation.kind, "represent")
    return PartOfV("total", table.find(aim.columns[0]))


def courses(picks: Table, preference: Preference) -> Iterator[Course]:
    """For picks in their order: each column with an arc or with small steps."""
    order = preference.order
    for name in dict.fromkeys([*order.arc, *order.smooth]) if picks.height > 1 else ():
        try:
            own = heights(picks, preference, name)
        except InputError:  # it has no high and low values to draw
            continue
        if np.isnan(own).all():
            continue
        has_cells = picks.has(name) and picks.kind(name) != "vector"
        cells = texts(picks, name) if has_cells else [""] * picks.height
        yield Course(
            name,
            [None if np.isnan(height) else height for height in own.tolist()],
            along(order.arc[name], picks.height).tolist() if name in order.arc else [],
            cells[np.nanargmin(own)],
            cells[np.nanargmax(own)],
        )
