"""The choices that the learner studies: take one item out of a set, and see which row goes back.

A round holds a few members of one set and some rows that were passed over. Each of those members
in turn leaves the set, and competes with those rows for its place.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.language import Preference, Rule
from ddpref.learning.examples import Examples
from ddpref.learning.measuring import LARGEST, Gauge
from ddpref.objective import trials
from ddpref.search import prepared

_MEMBERS = 12  # in a round
_MOST_ROUNDS = 160
_CELLS = 60_000  # members times rivals, over all rounds
_RIVALS = (48, 250)


class Round(NamedTuple):
    example: int
    members: Ints  # the whole set, those who leave it first
    leaving: int
    rivals: Ints


@dataclass(frozen=True)
class Rounds:
    """Axes are round, member and row. Member m is row m of its round; the rivals follow."""

    examples: Examples
    each: list[Round]
    rows: Ints  # positions in the examples' table
    open: Array  # which rows compete for each member's place

    @property
    def members(self) -> int:
        return int(self.open.shape[1])

    @property
    def several(self) -> bool:
        """Whether the rounds come from more than one set."""
        return len({one.example for one in self.each}) > 1

    def chosen(self) -> Array:
        """[round, row]: the members, without the rows that pad a short round."""
        return np.arange(self.rows.shape[1]) < np.array([[one.leaving] for one in self.each])

    def spread(self, one: Round, tried: Array) -> Array:
        """Results [member, ..., all members then rivals] in the layout of a round."""
        out = np.zeros((self.members, *tried.shape[1:-1], self.rows.shape[1]), tried.dtype)
        out[: one.leaving, ..., : one.leaving] = tried[..., : one.leaving]
        rivals = slice(self.members, self.members + len(one.rivals))
        out[: one.leaving, ..., rivals] = tried[..., len(one.members) :]
        return out

    def diversities(self, gauge: Gauge) -> Array:
        """[end, feature, round, member, row]: the set's diversity with the row in that place."""
        out = np.empty((2, len(gauge.names), *self.open.shape), np.float32)
        for r, one in enumerate(self.each):
            for end, tried in enumerate(
                gauge.swaps(one.members, np.arange(one.leaving), one.rivals)
            ):
                out[end, :, r] = self.spread(one, tried).transpose(1, 0, 2)
        return out

    def known_share(self, known: Array) -> Array:
        """[round, member, row]: the share of the set's cells that are known after the swap."""
        here = known[self.rows].astype(np.float32)
        total, size = np.array([(known[r.members].sum(), len(r.members)) for r in self.each]).T
        rest = total[:, None] - here[:, : self.members]
        return np.asarray((rest[:, :, None] + here[:, None]) / size[:, None, None], np.float32)

    def residuals(self, chances: Array) -> tuple[Floats, Floats]:
        """[round, row]: how often each row went back less how often it should have; the latter."""
        due = chances.sum(axis=1, dtype=float)
        return (np.arange(self.rows.shape[1]) < self.members) - due, due

    def tallies(self) -> tuple[Floats, Floats]:
        """For each row of the table, how often it was chosen, and how often chance would have."""
        chosen, expected = np.zeros((2, self.examples.table.height))
        for own, pool in self.examples.sets:
            if pool is not None:
                chosen[own] += 1
                expected[pool] += len(own) / len(pool)
        return chosen, expected

    def held_out(self) -> Iterator[tuple[int, Ints]]:
        """For each round, a set and those of its items that a fair score must not have seen.

        Where sets are too few to spare one, only the round's own members are held out.
        """
        for one in self.each:
            whole = self.examples.sets[one.example].chosen
            yield one.example, whole if len(self.examples) > 2 else one.members[: one.leaving]

    def apart(self) -> Array:
        """[round, round]: whether the first may learn from the second's members."""
        own = [one.example if len(self.examples) > 2 else r for r, one in enumerate(self.each)]
        return np.not_equal.outer(own, own)


def draw_rounds(examples: Examples, rules: list[Rule], rng: np.random.Generator) -> Rounds:
    known = [number for number, one in enumerate(examples.sets) if one.pool is not None]
    least = 1 if len(examples) > 2 else 5
    plans = []
    for number in known:
        chosen = rng.permutation(examples.sets[number].chosen)
        count = min(max(-(-len(chosen) // _MEMBERS), least), len(chosen))
        for turn, own in enumerate(np.array_split(np.arange(len(chosen)), count)):
            plans.append((turn, rng.random(), number, chosen, own))
    plans = sorted(plans, key=lambda plan: plan[:2])[:_MOST_ROUNDS]
    most = int(np.clip(_CELLS // sum(len(plan[-1]) for plan in plans), *_RIVALS))
    each = []
    for *_, number, chosen, own in plans:
        pool = examples.sets[number].pool
        assert pool is not None
        rivals = np.delete(pool, pool.searchsorted(chosen))
        if len(rivals) > most:
            rivals = rng.choice(rivals, most, replace=False)
        each.append(Round(number, np.roll(chosen, -own[0])[:LARGEST], len(own), rivals))
    return _laid_out(examples, each, rules)


def _laid_out(examples: Examples, each: list[Round], rules: list[Rule]) -> Rounds:
    members = max(one.leaving for one in each)
    width = members + max(len(one.rivals) for one in each)
    rounds = Rounds(
        examples,
        each,
        np.empty((len(each), width), int),
        np.zeros((len(each), members, width), bool),
    )
    allowed = _Allowed(examples, rules) if rules else None
    for r, one in enumerate(each):
        rounds.rows[r] = one.rivals[0]
        rounds.rows[r, : one.leaving] = one.members[: one.leaving]
        rounds.rows[r, members : members + len(one.rivals)] = one.rivals
        everyone = np.ones((one.leaving, len(one.members) + len(one.rivals)), bool)
        rounds.open[r] = rounds.spread(one, allowed(one) if allowed else everyone)
    rounds.open[:, :, :members] = np.eye(members, dtype=bool)
    return rounds


class _Allowed:
    """A row that a rule kept out says nothing about quality or diversity."""

    def __init__(self, examples: Examples, rules: list[Rule]) -> None:
        preference = Preference(rules=tuple(rule.replace(weight=1.0) for rule in rules))
        problem = prepared(preference, examples.table)
        pool, self.objective = problem.pool, problem.objective
        self.rows = pool.rows(np.arange(examples.table.height))

    def __call__(self, one: Round) -> Array:
        size = len(one.members)
        state = self.objective.state(self.rows.take(np.append(one.members, one.rivals)), size)
        value = trials(state, np.arange(size), np.arange(one.leaving)).value
        return value >= value.diagonal()[:, None] - 1e-9
