"""One copy of an item to a set. Only rows that the search looked at are ever compared."""

import numpy as np

from ddpref.columns.compiled import Array, Ints
from ddpref.search.problem import Found, Problem
from ddpref.tables.items import item_keys, with_copies


def has_copies(problem: Problem, picks: Ints) -> bool:
    """Whether two picks are one item, and were not both included."""
    if problem.copies or len(picks) < 2:
        return False
    held = np.isin(picks, problem.include) if len(problem.include) else np.zeros(len(picks), bool)
    return bool((_repeats(problem, picks, np.argsort(~held, kind="stable")) & ~held).any())


def spare_copies(problem: Problem, found: Found, *, whole_pool: bool = False) -> Ints:
    """All but one copy of each item among the rows: an included one, a pick, or else the best.

    `whole_pool` adds the copies that lie outside the rows, which takes a pass over the titles.
    """
    positions = found.rows.positions
    held, picked = np.isin(positions, problem.include), np.isin(positions, found.positions)
    worth = problem.objective.worth(found.rows, found.encoded, len(found.members))
    spare = _repeats(problem, positions, np.lexsort((-worth, ~picked, ~held))) & ~held
    if not whole_pool:
        return positions[spare]
    every = with_copies(problem.pool.table, positions, problem.pool.ids.stated)
    return np.setdiff1d(every, positions[~spare])


def _repeats(problem: Problem, positions: Ints, order: Ints) -> Array:
    """Whether each row is a copy of one that comes earlier in `order`."""
    keys = item_keys(problem.pool.table, positions, problem.pool.ids.stated)
    repeats = np.ones(len(keys), bool)
    repeats[order[np.unique(keys[order], return_index=True)[1]]] = False
    return repeats
