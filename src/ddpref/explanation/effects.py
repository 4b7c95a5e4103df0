"""What a row does for each part of V when it takes a place in a set."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Floats, Ints, scattered
from ddpref.columns.distances import stacked
from ddpref.objective import Term, trials
from ddpref.objective.rules import RuleTerm
from ddpref.objective.state import new_state
from ddpref.search import Problem

_TRIAL_SETS, _TRIAL_SIZE = 3, 8  # the sets in which rows are tried, to measure influence


class PartOfV(NamedTuple):
    """A part of V. Several terms may make up one."""

    kind: str
    name: str

    @classmethod
    def of(cls, term: Term) -> PartOfV:
        return cls(term.kind, term.name)


class Effects(NamedTuple):
    """Each array is [leaving, row]. A member has a figure only in its own place."""

    # The part of V times the size of the set, give or take a constant. Rules have none.
    gains: dict[PartOfV, Floats]
    diversity: dict[PartOfV, Floats]  # as measured; NaN for a row whose cell is unknown


def effects(problem: Problem, rows: Rows, members: Ints, leaving: Ints, k: int) -> Effects:
    """Try each row in the place of each of `leaving`. The members may be a sample of a set of k."""
    objective, encoded, n = problem.objective, problem.pool.encode(rows), len(rows.positions)
    gains: dict[PartOfV, Floats] = defaultdict(lambda: np.zeros((len(leaving), n)))
    for term, weight in objective.weights.items():
        if weight and (term.by_quality or term in objective.item_terms):
            gains[PartOfV.of(term)] += weight * objective.item_scores(term, rows, encoded, k)
    diversity = {}
    wanted = [at for at, term in enumerate(objective.paired) if not isinstance(term, RuleTerm)]
    if wanted:
        pairs = objective.pairs.only(np.array(wanted))
        state = new_state(pairs, encoded, np.zeros(n), len(members))
        tried = trials(state, members, leaving, terms=True)
        places = stacked([one.place for one in encoded], n)[pairs.terms["place"]]
        for t, term in enumerate(objective.paired[at] for at in wanted):
            gains[PartOfV.of(term)] += objective.weights[term] * len(members) * tried.score[:, t]
            if term.kind == "diversity":
                diversity[PartOfV.of(term)] = np.where(np.isnan(places[t]), np.nan, tried.low[:, t])
    return Effects(dict(gains), diversity)


def influences(problem: Problem, k: int | None) -> dict[PartOfV, float]:
    """Each part's share in moving the picks: its standard deviation as rows take turns in a set.

    A weight alone misleads: it may go to a constant, or to a value that next to no row has.
    """
    sample = problem.pool.sample
    n = len(sample.positions)
    size = min(_TRIAL_SIZE, n // 2)
    variances: dict[PartOfV, float] = defaultdict(float)
    for turn in range(_TRIAL_SETS if size else 0):
        members = (scattered(n, size) + turn) % n
        found = effects(problem, sample, members, members[:1], k or size)
        for part, gains in found.gains.items():
            variances[part] += float(np.delete(gains[0], members[1:]).var().round(24))
    total = sum(variance**0.5 for variance in variances.values()) or 1.0
    return {part: variance**0.5 / total for part, variance in variances.items()}
