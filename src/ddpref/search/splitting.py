"""Several sets with no row in common, of which the worst is as good as it can be."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.errors import InfeasibleError, UndecidedError
from ddpref.objective import Objective, Term
from ddpref.objective.rules import RuleTerm
from ddpref.search import budget
from ddpref.search.copies import has_copies, spare_copies
from ddpref.search.dealing import deal
from ddpref.search.driver import find
from ddpref.search.exchange import FREE, Candidates, exchanged, members_of
from ddpref.search.outcome import Outcome
from ddpref.search.problem import Found, Problem
from ddpref.search.program import TOO_CLOSE
from ddpref.search.working_set import search
from ddpref.tables.items import components

_WORK, _WORK_A_ROW, _MOST_WORK = 3e8, 3e5, 3e9


@dataclass(frozen=True, eq=False)
class Partition:
    """The sets of a split, as one plain answer."""

    problem: Problem  # for all the sets: its objective holds the rules across them too
    found: Found  # all the sets' rows together
    sets: list[Ints]  # each one's members, as indices into `found.rows`

    def outcome(self, number: int) -> Outcome:
        """One set, as the answer to a problem from which the others' rows are left out."""
        members, problem = self.sets[number], self.problem
        own = self.found.rows.positions[members]
        others = np.setdiff1d(self.found.positions, own, assume_unique=True)
        alone = replace(
            problem,
            objective=_in_each(problem.objective),
            k=problem.k and len(own),
            include=np.intersect1d(problem.include, own),
            exclude=np.union1d(problem.exclude, others),
        )
        encoded = [one.take(members) for one in self.found.encoded]
        rows = self.found.rows.take(members)
        return Outcome(alone, Found(rows, encoded, np.arange(len(own)), np.nan, 0.0))


def deal_out(problem: Problem, sets: int) -> Partition:
    """Every row that is not excluded, in sets whose sizes are within one."""
    rows, n = problem.pool.everything(problem.exclude), problem.available
    return _searched(problem, sets, (n // sets, -(-n // sets)), rows, None)


def pick_sets(problem: Problem, sets: int) -> Partition:
    """Sets of `problem.k` rows each, or of the sizes that a budget decides."""
    if problem.k is not None:
        return _without_copies(problem, sets, (problem.k, problem.k), problem.k)
    stated = _with_each(problem, budget.by_spending(_for_one(problem)).objective)
    one, (_, most) = find(_for_one(stated)), budget.sizes(problem)
    k = max(
        min(len(one.picks.positions), problem.available // sets), -(-len(problem.include) // sets)
    )
    with suppress(InfeasibleError, UndecidedError):  # the pool may not fill every set's budget
        return _without_copies(_with_each(problem, one.problem.objective), sets, (1, most), k)
    return _without_copies(stated, sets, (1, most), k)


def _without_copies(problem: Problem, sets: int, sizes: tuple[int, int], k: int) -> Partition:
    partition = _searched(problem, sets, sizes, *_drafted(problem, sets, k))
    while has_copies(problem, partition.found.positions):
        spare = spare_copies(problem, partition.found)
        problem = replace(problem, exclude=np.union1d(problem.exclude, spare))
        try:
            if problem.available < sets * sizes[0]:
                raise InfeasibleError(f"Too few items are left for {sets:,} sets.")
            k = min(k, problem.available // sets)
            partition = _searched(problem, sets, sizes, *_drafted(problem, sets, k))
        except InfeasibleError as error:
            hint = "Only one copy of each item was used; copies=True (--copies) allows more."
            error.args = (f"{error} {hint}",)
            raise
    return partition


def _drafted(problem: Problem, sets: int, k: int) -> tuple[Rows, list[Ints]]:
    """Sets picked one after another, among rows that hold the next best too."""
    alone, picks, rows = _for_one(problem), [], []
    taken = np.union1d(problem.exclude, problem.include)
    for number in range(sets):
        own = problem.include[number::sets]
        found = search(replace(alone, include=own, exclude=np.setdiff1d(taken, own)), k)
        picks.append(found.positions)
        rows.append(found.rows if number in (0, sets - 1) else found.rows.take(found.members))
        taken = np.union1d(taken, found.positions)
    if any(map(_is_across, problem.objective.terms)):
        terms = [t for t in problem.objective.terms if _is_across(t) or not isinstance(t, RuleTerm)]
        rows.append(
            search(replace(problem, objective=problem.objective.with_terms(terms)), sets * k).rows
        )
    return Rows.union(rows), picks


def _searched(
    problem: Problem, sets: int, sizes: tuple[int, int], rows: Rows, draft: list[Ints] | None
) -> Partition:
    """The best sets among `rows`, going on from a draft or else dealing them all out."""
    candidates = _candidates(problem, rows, sizes)
    starts = [] if draft is None else [_owners(rows, draft)]
    taken = np.flatnonzero(starts[0] != FREE) if starts else np.arange(len(rows.positions))
    units = np.unique(candidates.units[taken], return_inverse=True)[1]
    encoded = [one.take(taken) for one in candidates.encoded]
    dealt = np.full(len(rows.positions), FREE)
    dealt[taken] = deal(candidates.each, rows.take(taken), encoded, units, sets, problem.seed)
    counts = np.bincount(dealt[taken], minlength=sets)
    starts += [dealt] if sizes[0] <= counts.min() and counts.max() <= sizes[1] else []
    work, miss = min(_WORK + _WORK_A_ROW * len(taken), _MOST_WORK), np.inf
    if starts:
        owner, miss = exchanged(candidates, starts, sets, work / 4, problem.seed)
    if (
        miss > 0
    ):  # the search proves nothing: HiGHS finds sets to start from, or proves there are none
        draft = _witness(problem, sets, sizes, dealt=draft is None)
        rows = Rows.union([rows, problem.pool.rows(np.concatenate(draft))])
        candidates, owner = _candidates(problem, rows, sizes), _owners(rows, draft)
    owner, miss = exchanged(candidates, [owner], sets, work, problem.seed + 1)
    if miss > 0:
        raise UndecidedError(TOO_CLOSE)
    found = Found(rows, candidates.encoded, np.flatnonzero(owner != FREE), np.nan, 0.0)
    return Partition(problem, found, members_of(owner, sets))


def _witness(problem: Problem, sets: int, sizes: tuple[int, int], *, dealt: bool) -> list[Ints]:
    raise UndecidedError(f"The search found no {sets} sets that obey the rules.")


def _candidates(problem: Problem, rows: Rows, sizes: tuple[int, int]) -> Candidates:
    objective, included = problem.objective, np.isin(rows.positions, problem.include)
    each = _share(objective, across=False)
    across = _share(objective, across=True) if any(map(_is_across, objective.terms)) else None
    encoded = problem.pool.encode(rows)
    return Candidates(rows, encoded, each, across, sizes, _units(each, rows), included)


def _units(objective: Objective, rows: Rows) -> Ints:
    """A number for each row, equal for those that a rule keeps together."""
    links = []
    for r, reader in objective.rules.items():
        if (reader.rule.together or reader.rule.whole) and not reader.rule.is_wish:
            members, keys = rows.rules[r].entries(len(rows.positions))
            _, first, group = np.unique(members * 0 if keys is None else keys, True, True)
            links.append(np.column_stack([members, members[first[group]]]))
    return components(len(rows.positions), links)


def _owners(rows: Rows, sets: list[Ints]) -> Ints:
    owner = np.full(len(rows.positions), FREE)
    for number, positions in enumerate(sets):
        owner[rows.positions.searchsorted(positions)] = number
    return owner


def _is_across(term: Term) -> bool:
    return isinstance(term, RuleTerm) and term.reader.rule.across


def _in_each(objective: Objective) -> Objective:
    return objective.with_terms(term for term in objective.terms if not _is_across(term))


def _share(objective: Objective, *, across: bool) -> Objective:
    """The terms across the sets, or the others. The rest count as met, so that weights stay."""
    terms = [term for term in objective.terms if _is_across(term) == across]
    rest = sum(term.weight_at(objective.alphas) for term in objective.terms if term not in terms)
    return objective.with_terms([*terms, Term("the rest", rest, None)] if rest else terms)


def _for_one(problem: Problem) -> Problem:
    return replace(problem, objective=_in_each(problem.objective), include=problem.include[:0])


def _with_each(problem: Problem, each: Objective) -> Problem:
    across = filter(_is_across, problem.objective.terms)
    return replace(problem, objective=each.with_terms([*each.terms, *across]))
