"""Several sets with no row in common, of which the worst is as good as it can be.

The sets are drafted one after another, or dealt out. `exchange` then evens them out, and HiGHS
steps in if they still break a rule.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.columns.constraints import constraints_of, miss_of_sums
from ddpref.errors import InfeasibleError, UndecidedError
from ddpref.language import Rule
from ddpref.objective import Objective, Term
from ddpref.objective.rules import RuleTerm
from ddpref.objective.totals import Total
from ddpref.progress import track
from ddpref.search import budget
from ddpref.search.copies import has_copies, spare_copies
from ddpref.search.driver import find, witness
from ddpref.search.large.working_set import search
from ddpref.search.outcome import Outcome
from ddpref.search.problem import Found, Problem
from ddpref.search.several.changes import Candidates
from ddpref.search.several.dealing import deal
from ddpref.search.several.exchange import FREE, exchanged, members_of
from ddpref.search.solver.conflicts import check_coverage
from ddpref.search.solver.feasibility import Solver, question_of

_WORK, _WORK_A_ROW, _MOST_WORK = 2e8, 3e5, 2e9  # in the evaluator's cells


@dataclass(frozen=True, eq=False)
class Partition:
    """A problem with its several sets."""

    problem: Problem  # its objective holds the rules across the sets too
    found: Found  # all the sets' rows together
    sets: list[Ints]  # each one's members, as indices into `found.rows`

    def outcome(self, number: int) -> Outcome:
        """One set, as the answer to a problem from which the others' rows are left out."""
        members, alone = self.sets[number], self._alone
        rows = self.found.rows.take(members)
        problem = replace(
            alone,
            k=alone.k and len(members),
            include=np.intersect1d(self.problem.include, rows.positions),
            exclude=np.delete(alone.exclude, alone.exclude.searchsorted(rows.positions)),
        )
        encoded = [one.take(members) for one in self.found.encoded]
        outcome = Outcome(problem, Found(rows, encoded, np.arange(len(members)), np.nan, 0.0))
        if not any(map(_is_across, self.problem.objective.terms)):
            return outcome
        others = np.setdiff1d(self.found.positions, rows.positions)
        return replace(outcome, across=(self.together().problem.objective, others))

    def together(self) -> Outcome:
        """All the sets as one, under the rules across them."""
        terms = filter(_is_across, self.problem.objective.terms)
        return Outcome(_with_terms(self.problem, *terms), self.found)

    @cached_property
    def _alone(self) -> Problem:
        taken = np.union1d(self.problem.exclude, self.found.positions)
        return replace(_for_one_set(self.problem), exclude=taken)


def deal_out(problem: Problem, sets: int) -> Partition:
    """Every row that is not excluded, in sets whose sizes are within one.

    Where whole groups rule that out, a rule on the size alone can allow other sizes.
    """
    rows, n = problem.pool.everything(problem.exclude), problem.available
    if n % sets:  # in sets of two sizes, even totals are not even means
        k, terms = -(-n // sets), problem.objective.terms
        sized = (t.up_to(k, problem.pool) if isinstance(t, Total) else t for t in terms)
        problem = _with_terms(problem, *sized)
    try:
        return _evened(problem, sets, (n // sets, -(-n // sets)), rows, None)
    except (InfeasibleError, UndecidedError) as error:
        rules = [reader.rule for reader in _for_one_set(problem).objective.rules.values()]
        if sizes := next(filter(None, map(_stated_sizes, rules)), None):
            return _evened(problem, sets, sizes, rows, None)
        if any(rule.whole or rule.together for rule in rules):
            least, most = max(n * 9 // 10 // sets, 1), n * 11 // 10 // sets + 1
            example = f"{{ min = {least}, max = {most} }}"
            _add_hint(error, f"To let sizes differ by more than one, add a rule such as {example}.")
        raise


def _stated_sizes(rule: Rule) -> tuple[int, int] | None:
    """The bounds of a rule that does nothing but bound the size."""
    low, high = rule.min, rule.max
    if rule == Rule(min=low, max=high) and isinstance(low, int) and isinstance(high, int):
        return max(low, 1), high
    return None


def _add_hint(error: Exception, hint: str) -> None:
    error.args = (f"{error} {hint}",)


def pick_sets(problem: Problem, sets: int) -> Partition:
    """Sets of `problem.k` rows each, or of the sizes that a budget decides."""
    if problem.k is not None:
        check_coverage(_for_one_set(problem).objective.rules, problem.k)
        return _without_copies(problem, sets, (problem.k, problem.k), problem.k)
    return _by_budget(problem, sets)


def _by_budget(problem: Problem, sets: int) -> Partition:
    """Each set fills its budget as one alone would, or else as far as the pool allows."""

    def for_all(one: Problem) -> Problem:
        across = filter(_is_across, problem.objective.terms)
        return _with_terms(problem, *one.objective.terms, *across)

    stated = budget.by_spending(_for_one_set(problem))
    alone, sizes = find(stated), (1, budget.sizes(stated)[1])
    k = max(len(alone.found.members), -(-len(problem.include) // sets))
    r, reader = budget.deciding(stated.objective)
    if (low := alone.problem.objective.rules[r].low) is not None and reader.low is None:
        full = for_all(alone.problem)  # `find` gave a lone maximum a minimum just under it
        with suppress(InfeasibleError, UndecidedError):
            return _without_copies(full, sets, sizes, k)
        question = question_of(full, *sizes)._replace(sets=sets, loosen=(r, "low"))
        if fullest := Solver(full, share=0.1).attempt(question):
            with suppress(InfeasibleError, UndecidedError):  # copies may leave less still
                less = budget.nearly_full(stated, low - fullest.slack)
                return _without_copies(for_all(less), sets, sizes, k)
    return _without_copies(for_all(stated), sets, sizes, k)


def _without_copies(problem: Problem, sets: int, sizes: tuple[int, int], k: int) -> Partition:
    """`k` is the size of the drafts."""
    partition, again = _evened(problem, sets, sizes, *_drafted(problem, sets, k)), False
    while has_copies(problem, partition.found.positions):
        spare, again = spare_copies(problem, partition.found, whole_pool=again), True
        problem = replace(problem, exclude=np.union1d(problem.exclude, spare))
        try:
            if problem.available < sets * sizes[0]:
                raise InfeasibleError(f"The pool has too few different items for {sets:,} sets.")
            partition = _evened(problem, sets, sizes, *_drafted(problem, sets, k))
        except InfeasibleError as error:
            _add_hint(error, "One copy of each item is used; copies=True (--copies) allows more.")
            raise
    return partition


def _drafted(problem: Problem, sets: int, k: int) -> tuple[Rows, list[Ints]]:
    """Rows to choose from, and sets of up to k that were picked from them one after another."""
    alone, k, picks, rows = _for_one_set(problem), min(k, problem.available // sets), [], []
    taken = np.union1d(problem.exclude, problem.include)
    for number in track(range(sets), "Drafting the sets", sets):
        own = problem.include[number::sets][:k]
        draft = replace(alone, include=own, exclude=np.setdiff1d(taken, own))
        found = search(draft, min(k, draft.available))
        if problem.k is None and draft.available > 4 * k * (sets - number):  # so there is choice
            found = budget.best_size(draft, found)
        picks.append(found.positions)
        rows.append(found.rows if number in (0, sets - 1) else found.rows.take(found.members))
        taken = np.union1d(taken, found.positions)
    if any(map(_is_across, terms := problem.objective.terms)):  # add rows that suit those rules
        as_one = [term for term in terms if _is_across(term) or not isinstance(term, RuleTerm)]
        rows.append(search(_with_terms(problem, *as_one), sets * k).rows)
    return Rows.union([*rows, problem.pool.rows(problem.include)]), picks


def _evened(
    problem: Problem, sets: int, sizes: tuple[int, int], rows: Rows, draft: list[Ints] | None
) -> Partition:
    """The best sets among `rows`. With no draft to go on from, all the rows are dealt out."""
    needed = rows.positions if draft is None else problem.include
    candidates, seed, miss = _candidates(problem, rows, sizes, needed), problem.seed, np.inf
    owner = np.zeros(len(rows.positions), np.int64) if draft is None else _owners(rows, draft)
    work = min(_WORK + _WORK_A_ROW * np.count_nonzero(owner != FREE), _MOST_WORK)
    starts = [_dealt(candidates, owner, sets, seed), *([] if draft is None else [owner])]
    if starts := [start for start in starts if _can_start(candidates, start, sets)]:
        owner, miss = exchanged(candidates, starts, sets, work / 4, seed)
    if miss > 0 or _oversteps(candidates, owner, sets):
        # The search proves nothing. HiGHS finds sets to start from, or proves that there are none.
        question = question_of(problem, *sizes)._replace(sets=sets, dealt=draft is None)
        answer = witness(problem, question)
        rows = Rows.union([rows, problem.pool.rows(answer.positions)])
        candidates = _candidates(problem, rows, sizes, needed)
        owner = np.full(len(rows.positions), FREE)
        owner[rows.positions.searchsorted(answer.positions)] = answer.sets
    better, miss = exchanged(candidates, [owner], sets, work, seed + 1)
    owner = owner if miss > 0 or _oversteps(candidates, better, sets) else better
    found = Found(rows, candidates.encoded, np.flatnonzero(owner != FREE), np.nan, 0.0)
    return Partition(problem, found, members_of(owner, sets))


def _candidates(problem: Problem, rows: Rows, sizes: tuple[int, int], needed: Ints) -> Candidates:
    objective, included = problem.objective, np.isin(rows.positions, needed)
    each = _part(objective, across=False)
    across = _part(objective, across=True) if any(map(_is_across, objective.terms)) else None
    binding = {r: reader for r, reader in each.rules.items() if not reader.rule.is_wish}
    units = constraints_of(binding, rows).linked(len(included))
    return Candidates(rows, problem.pool.encode(rows), each, across, sizes, units, included)


def _dealt(candidates: Candidates, owner: Ints, sets: int, seed: int) -> Ints:
    """The same rows, shared out evenly."""
    taken, dealt = np.flatnonzero(owner != FREE), owner.copy()
    rows, encoded = candidates.rows.take(taken), [one.take(taken) for one in candidates.encoded]
    units = np.unique(candidates.units[taken], return_inverse=True)[1]
    dealt[taken] = deal(candidates.each, rows, encoded, units, sets, seed)
    return dealt


def _can_start(candidates: Candidates, owner: Ints, sets: int) -> bool:
    """Whether the sizes, units and included rows are in order, which no exchange would mend."""
    counts, (least, most) = np.bincount(owner[owner != FREE], minlength=sets), candidates.sizes
    of_unit = np.empty_like(owner)
    of_unit[candidates.units] = owner
    whole = np.array_equal(of_unit[candidates.units], owner)
    placed = FREE not in owner[candidates.included]
    return whole and placed and bool(least <= counts.min() and counts.max() <= most)


def _oversteps(candidates: Candidates, owner: Ints, sets: int) -> bool:
    """Whether a total is past its bound by less than the evaluator's running sums can tell."""
    held = [(candidates.each, members) for members in members_of(owner, sets)]
    held += [(candidates.across, np.flatnonzero(owner != FREE))] if candidates.across else []
    return any(miss_of_sums(objective.rules, candidates.rows, own) for objective, own in held)


def _owners(rows: Rows, sets: list[Ints]) -> Ints:
    owner = np.full(len(rows.positions), FREE)
    for number, positions in enumerate(sets):
        owner[rows.positions.searchsorted(positions)] = number
    return owner


def _is_across(term: Term) -> bool:
    return isinstance(term, RuleTerm) and term.reader.rule.across


def _part(objective: Objective, *, across: bool) -> Objective:
    """The terms across the sets, or the others. The rest count as met, so that weights stay."""
    terms = [term for term in objective.terms if _is_across(term) == across]
    rest = sum(term.weight_at(objective.alphas) for term in objective.terms if term not in terms)
    return objective.with_terms([*terms, Term("the rest", rest, None)] if rest else terms)


def _for_one_set(problem: Problem) -> Problem:
    terms = (term for term in problem.objective.terms if not _is_across(term))
    return replace(_with_terms(problem, *terms), include=problem.include[:0])


def _with_terms(problem: Problem, *terms: Term) -> Problem:
    return replace(problem, objective=problem.objective.with_terms(terms))
