"""Single swaps from the set at hand: what each is worth, and which rules stand in its way."""

from dataclasses import dataclass

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.objective import Term, trials
from ddpref.objective.rules import RuleTerm
from ddpref.search import Outcome
from ddpref.tables.items import item_keys

TIE = 1e-9  # values closer than this are the same
_MOST_BYTES = 1 << 27  # which limits how many picks of a very large set are tried


@dataclass(frozen=True, eq=False)
class Swaps:
    """Arrays are [leaving, row], for each row put in the place of each leaving pick."""

    rows: Rows  # in the pool's order, the picks among them
    members: Ints  # indices into `rows`
    leaving: Ints
    value: Floats  # -inf for a pick
    against: dict[Term, Array]  # for each rule and wish: whether the set would miss it by more
    copy_of: Ints  # for each row, the index of a pick that is the same item, or -1

    @classmethod
    def of(cls, outcome: Outcome, others: Rows, leaving: Ints) -> Swaps:
        """`leaving` are positions of picks. The last are left out if memory would run short."""
        problem, objective = outcome.problem, outcome.problem.objective
        rows = Rows.union([outcome.picks, others])
        rules = [term for term in objective.terms if term.must_hold or isinstance(term, RuleTerm)]
        leaving = leaving[: max(_MOST_BYTES // (len(rows.positions) * (32 + len(rules))), 1)]
        members, leaving = map(rows.positions.searchsorted, (outcome.picks.positions, leaving))
        encoded, own = objective.encoder.encode(rows), (np.arange(len(leaving)), leaving)
        against = {}
        for term in rules:
            alone = objective.with_terms([term]).state(rows, len(members), encoded)
            tried = trials(alone, members, leaving)
            miss = tried.miss if term.must_hold else -tried.value
            against[term] = miss > miss[own][:, None] + 1e-12
        value = trials(objective.state(rows, len(members), encoded), members, leaving).value
        value[own] = -np.inf
        copy_of = np.full(len(rows.positions), -1)
        if not problem.copies:
            keys = item_keys(problem.pool.table, rows.positions, problem.pool.ids.stated)
            items = rows.positions.searchsorted(keys)
            copy_of[items[members]] = members
            copy_of = copy_of[items]
        return cls(rows, members, leaving, value, against, copy_of)

    def count_against(self, terms: list[Term], rows: int | slice = slice(None)) -> Array:
        """How many of these rules each swap would break."""
        count = np.zeros(self.value[:, rows].shape, np.int32)
        for term in terms:
            count += self.against[term][:, rows]
        return count

    @property
    def musts(self) -> list[Term]:
        return [term for term in self.against if term.must_hold]

    def broken(self, place: int, row: int) -> list[Term]:
        return [term for term in self.musts if self.against[term][place, row]]

    def positions_after(self, place: int, row: int) -> Ints:
        """The set, once `row` has taken a place."""
        return self.rows.positions[np.where(self.members == self.leaving[place], row, self.members)]
