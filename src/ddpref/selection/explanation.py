"""The verbs that explain. Each checks its arguments, and returns a result that can show itself."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ddpref.checks import as_alpha
from ddpref.columns.compiled import Ints
from ddpref.explanation import Explanation, WhyNot, building, reasons
from ddpref.explanation.effects import influences
from ddpref.search import Outcome
from ddpref.selection.arguments import PreferenceLike, as_positions, as_preference, rows_named
from ddpref.sources import read


class Picked(Protocol):
    """What an explanation needs of a `Selection`."""

    indices: list[int]

    @property
    def outcome(self) -> Outcome: ...


class Displayed(Explanation):
    """An explanation that prints in a terminal and renders in a notebook."""

    def __repr__(self) -> str:
        from ddpref.render.text import as_text  # Rich and Jinja are slow to import

        return as_text(self)

    def _repr_html_(self) -> str:
        from ddpref.render.report import fragment

        return fragment(self)


def explain(
    preference: PreferenceLike, pool: Any = None, *, alpha: float | None = None
) -> Explanation:
    """What a preference asks for, a sentence a feature; with a pool, over that pool's values."""
    table = None if pool is None else read(pool)
    told = building.of_preference(as_preference(preference, table), table, as_alpha(alpha))
    return Displayed(**vars(told))


def overview(selection: Picked) -> Explanation:
    """The part of a selection's explanation that takes no search: no reasons and no baselines."""
    return Displayed(**vars(building.overview(selection.outcome, selection.indices)))


def of_selection(selection: Picked, why_not: Any = None, why_not_rows: Any = None) -> Explanation:
    """The overview, with why items are in and others not, the rules that bind, and baselines."""
    asked = _rows(selection, why_not, why_not_rows)
    return Displayed(**vars(building.of_set(selection.outcome, selection.indices, asked)))


def of_selections(selections: Sequence[Picked]) -> Explanation:
    """Several sets from one pool, side by side."""
    outcomes, orders = [one.outcome for one in selections], [one.indices for one in selections]
    return Displayed(**vars(building.of_sets(outcomes, orders)))


def why_not(selection: Picked, ids: Any = None, rows: Any = None) -> list[WhyNot]:
    """Why the items with these ids or positions were not picked."""
    return reasons.why_not(selection.outcome, _rows(selection, ids, rows))


def why(selection: Picked, row: int) -> str:
    """Why the row at this position is in the set, or why it is not."""
    (position,) = as_positions([row], "row", selection.outcome.problem.pool.table).tolist()
    return building.of_row(selection.outcome, position)


def shown_columns(selection: Picked) -> list[str]:
    """The columns worth a person's look, those that name a row first."""
    problem = selection.outcome.problem
    return building.shown_columns(problem, influences(problem, len(selection.indices)))


def _rows(selection: Picked, ids: Any, positions: Any) -> Ints:
    pool = selection.outcome.problem.pool
    named = rows_named(ids, "why_not", pool.table, pool.ids, required=True)
    return np.concatenate([as_positions(positions, "why_not_rows", pool.table), *named])
