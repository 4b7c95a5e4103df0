"""Making the worst of several sets better, and then the rest, by exchanging rows between them.

A few sets meet at a time, with some rows that no set holds. The evaluator tries every row in every
place of each set, which prices every exchange; the best are made until none helps. Then a random
exchange shakes the sets, and the search goes on from there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ddpref.columns import Encoded, Rows
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.objective import Objective, trials
from ddpref.objective.evaluator import NOBODY
from ddpref.progress import track

FREE = -1  # the owner of a row that is in no set
_MOST_MOVING, _MOST_OF_A_SET = 256, 128  # members that may move in one meeting
_MOST_FREE = 128
_MOST_PAIRWISE = 1000  # a larger set takes too long to compare in pairs
_CALL = 30_000  # what a call of the evaluator costs before it does any work, in its cells
_STRICT = 1e6  # a penalty for missing a rule that no gain outweighs
_SLIGHT = 1e-4  # what the better of two sets counts for beside the worse, as little as can be
_PATIENCE = 4  # shakes for each row that may move, after which a meeting that gains nothing ends


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rows at hand, and what is asked of the sets that are made of them."""

    rows: Rows
    encoded: list[Encoded]
    each: Objective  # for each set
    across: Objective | None  # for all of them together
    sizes: tuple[int, int]
    units: Ints  # equal for rows that must stay together
    included: Array  # whether a row must be in some set


class Standing(NamedTuple):
    """Of two, the greater is the better: by the rules, by the worst set, and so on up."""

    less_miss: float
    values: list[float]

    @classmethod
    def of(cls, values: Floats, misses: Floats) -> "Standing":
        """From each set's value and miss, and last those of the rules across the sets."""
        ranked = np.sort(values[:-1] + values[-1]).round(12)
        return cls(-round(float(misses.sum()), 12), ranked.tolist())


def exchanged(
    candidates: Candidates, starts: Sequence[Ints], sets: int, work: float, seed: int
) -> tuple[Ints, float]:
    """Each row's owner, going on from the best of `starts`; and the miss of the rules."""
    largest = max(np.bincount(start + 1)[1:].max() for start in starts)
    if largest > _MOST_PAIRWISE:
        each = candidates.each
        quick = [term for term in each.terms if term.must_hold or term not in each.paired]
        candidates = replace(candidates, each=each.with_terms(quick))
    judged = [(*_judged(candidates, start, sets), start) for start in starts]
    values, misses, owner = max(judged, key=lambda one: Standing.of(*one[:2]))
    random, owner = np.random.default_rng(seed), owner.copy()
    together = min(_MOST_MOVING // min(largest, _MOST_OF_A_SET), sets)
    meetings = -(-sets // together)
    whole = meetings == 1 and largest <= _MOST_OF_A_SET  # whether one meeting sees every exchange
    rounds = 2 if whole else 8
    for _ in track(range(rounds), "Evening out the sets", rounds):
        if work <= 0 or not (misses.any() or len(np.unique(values[:-1])) > 1 or FREE in owner):
            break
        share = max(work / rounds / meetings, together * 8 * _CALL)
        # Each meeting has sets from the worst to the best, and other ones each round.
        ranked = np.lexsort((values[:-1], -misses[:-1]))
        seats = np.concatenate([random.permutation(meetings) for _ in range(together)])[:sets]
        for met in (ranked[seats == number] for number in range(meetings)):
            meeting = _Meeting(candidates, owner, met, random)
            meeting.search(share)
            owner[meeting.moving] = np.append(met, FREE)[meeting.owner]
            values[[*met, FREE]], misses[[*met, FREE]] = meeting.values, meeting.misses
        rounds -= 1
        work -= share * meetings
    return owner, float(misses.sum())


def _judged(candidates: Candidates, owner: Ints, sets: int) -> tuple[Floats, Floats]:
    """Each set's value and miss, and last those of the rules across the sets."""
    judges = [(candidates.each, members) for members in members_of(owner, sets)]
    judges.append((candidates.across, np.flatnonzero(owner != FREE)))
    nobody = np.empty(0, np.int64)
    found = [_Judge(candidates, *one, nobody).as_it_is(nobody) for one in judges]
    values, misses = np.array(found).T
    return values.copy(), misses.copy()


def members_of(owner: Ints, sets: int) -> list[Ints]:
    order = np.argsort(owner, kind="stable")
    return np.split(order, owner[order].searchsorted(np.arange(sets)))[1:]


class _Judge:
    """Values one set, which holds the rows that are `staying` and any of those that are `moving`.

    Its methods count rows within `moving`.
    """

    def __init__(
        self, candidates: Candidates, objective: Objective | None, staying: Ints, moving: Ints
    ) -> None:
        self.objective, self.size, self.work = objective, len(moving), 0
        self.staying = np.arange(len(staying)) + len(moving)
        if objective:
            own = np.concatenate([moving, staying])
            rows, encoded = candidates.rows.take(own), [e.take(own) for e in candidates.encoded]
            self.state = cache(lambda k: objective.state(rows, k, encoded))

    def tried(self, members: Ints, leaving: Ints) -> Floats:
        """[value or miss, leaving, entering]"""
        if self.objective is None:
            return np.zeros((2, len(leaving), self.size + len(self.staying) + 1))
        members = np.concatenate([members, self.staying])
        state = self.state(len(members) + (leaving is NOBODY))
        state.tally["work"] = 0
        value, miss, *_ = trials(state, members, leaving)
        self.work += _CALL + int(state.tally["work"][0])
        return np.array([value, miss])

    def as_it_is(self, members: Ints) -> Floats:
        if self.objective is None:
            return np.zeros(2)
        first = np.concatenate([members, self.staying])[:1]
        return self.tried(members, first)[:, 0, first[0]]

    def changed(self, members: Ints, sizes: tuple[float, float]) -> Floats:
        """[value or miss, each member and then nobody leaving, each row and then nobody entering]

        The value is -inf for a change that cannot be made.
        """
        table, k = np.zeros((2, len(members) + 1, self.size + 1)), len(members) + len(self.staying)
        if self.objective is None:
            return table
        table[0] = -np.inf
        if len(members):
            table[:, :-1, :-1] = self.tried(members, members)[:, :, : self.size]
        if k < sizes[1]:
            table[:, -1, :-1] = self.tried(members, NOBODY)[:, 0, : self.size]
        if k > sizes[0] and len(members):
            # To drop a member is to put the last one in its place, in the set without the last.
            rest, last = members[:-1], members[-1]
            table[:, :-2, -1] = self.tried(rest, rest)[:, :, last] if len(rest) else 0
            table[:, -2, -1] = self.as_it_is(rest)
        table[:, -1, -1] = table[:, 0, members[0]] if len(members) else self.as_it_is(members)
        return table


class _Meeting:
    """Some sets, and the rows that may move between them. The last owner stands for no set.

    Each owner also has an empty place, numbered after the rows. To exchange a row for it is to give
    the row away.
    """

    def __init__(
        self, candidates: Candidates, owner: Ints, met: Ints, random: np.random.Generator
    ) -> None:
        self.random, self.sizes, self.free = random, candidates.sizes, len(met)
        members = [np.flatnonzero(owner == s) for s in met]
        moving = [_some(candidates.units, one, _MOST_OF_A_SET, random) for one in members]
        staying = [np.setdiff1d(*both) for both in zip(members, moving, strict=True)]
        moving.append(_promising(candidates, staying, moving, np.flatnonzero(owner == FREE)))
        self.moving = np.concatenate(moving)
        self.judges = [_Judge(candidates, candidates.each, one, self.moving) for one in staying]
        elsewhere = (
            np.setdiff1d(np.flatnonzero(owner != FREE), self.moving)
            if candidates.across
            else self.moving[:0]
        )
        self.across = _Judge(candidates, candidates.across, elsewhere, self.moving)
        self.staying = np.array([len(one) for one in staying])
        self.units, self.included = candidates.units[self.moving], candidates.included[self.moving]
        owners = np.arange(len(moving))
        self.holder = np.append(np.repeat(owners, [len(one) for one in moving]), owners)
        self.owner = self.holder[: len(self.moving)]
        # [value or miss, a, b]: for the owner of place a, if it had what is in place b instead
        self.table = np.zeros((2, len(self.holder), len(self.holder)))
        self.values, self.misses = self.now = np.zeros((2, len(moving)))
        self.steps = 0
        self._judge(owners.tolist())

    @property
    def work(self) -> int:
        return self.steps + sum(judge.work for judge in (*self.judges, self.across))

    def search(self, work: float) -> None:
        """Leaves the best sets that it finds."""
        standing, best, waited = Standing.of(*self.now), self.owner.copy(), 0
        patience, locked = _PATIENCE * len(self.owner), np.empty(0, np.int64)
        while True:
            k = len(self.owner) / len(self.values)
            penalty = 10 ** self.random.uniform(-2, 1) / k
            self._settle(penalty, self.random.uniform(), locked, work)
            self._settle(_STRICT, _SLIGHT, locked[:0], work)
            found, waited = Standing.of(*self.now), waited + 1
            if found >= standing:
                waited *= found == standing
                standing, best = found, self.owner.copy()
            self._become(best)
            if waited > patience or self.work > work:
                return
            locked = self._shake()

    def _judge(self, owners: Sequence[int]) -> None:
        """Bring the table up to date for these owners."""
        n = len(self.owner)
        entering = np.minimum(np.arange(len(self.holder)), n)  # every empty place is nobody
        for s in owners:
            if s != self.free:
                members = np.flatnonzero(self.owner == s)
                table = self.judges[s].changed(members, self.sizes)
                self.table[:, self.holder == s] = table[:, :, entering]
            else:
                members = np.flatnonzero(self.owner != s)
                table = self.across.changed(
                    members, (0, np.inf) if self.sizes[0] < self.sizes[1] else (np.inf, 0)
                )
                free, taken = np.flatnonzero(self.holder == s), np.flatnonzero(self.holder != s)
                leaving = np.minimum(np.arange(len(taken)), len(members))
                self.table[:, free[:, None], taken] = table[:, leaving, entering[free, None]]
                self.table[0, free[:, None], np.flatnonzero(self.included)] = -np.inf
            self.now[:, s] = table[:, -1, -1]

    def _settle(self, penalty: float, better: float, locked: Ints, work: float) -> None:
        """Make the best exchange of each set in turn, until none helps.

        The better set of the two counts for `better` beside the worse one.
        """
        s, quiet = int(self.values[:-1].argmin()), 0
        for _ in range(8 * len(self.holder)):
            if (
                quiet == self.free
                or (self.work > work and penalty < _STRICT)
                or self.work > 2 * work
            ):
                return
            own = np.flatnonzero(self.holder == s)
            (mine, my_miss), (theirs, their_miss) = (
                self.table[:, own],
                self.table[:, :, own].swapaxes(1, 2),
            )
            weight = np.where(self.holder == self.free, 1.0, better)
            value, miss = self.now[:, self.holder]
            before = np.minimum(value, self.values[s]) + weight * np.maximum(value, self.values[s])
            gain = np.minimum(mine, theirs) + weight * np.maximum(mine, theirs) - before
            gain -= penalty * (my_miss + their_miss - (miss + self.misses[s])).round(11)
            gain[:, own] = gain[:, locked] = gain[np.isin(own, locked)] = gain[
                -1, len(self.owner) :
            ] = 0
            self.steps += _CALL + 10 * gain.size
            a, b = np.unravel_index(gain.argmax(), gain.shape)
            quiet += 1
            if gain[a, b] > 1e-14:
                owner, quiet = self.holder.copy(), 0
                owner[[own[a], b]] = owner[b], s
                self._become(owner[: len(self.owner)])
            s = (s + 1) % self.free

    def _become(self, owner: Ints) -> None:
        moved = owner != self.owner
        changed = {*owner[moved].tolist(), *self.owner[moved].tolist()}
        self.owner[:] = owner
        self._judge(sorted(changed))

    def _shake(self) -> Ints:
        """Exchange a few units at random, mostly with the worst set. Gives the rows that moved."""
        random, owner = self.random, self.owner.copy()
        for _ in range(random.integers(1, 4)):
            worst = np.lexsort((self.values[:-1], -self.misses[:-1]))[0]
            s = worst if random.uniform() < 0.5 else random.integers(self.free)
            if len(others := owner[owner != s]):
                self._exchange_units(owner, s, random.choice(others))
        moved = np.flatnonzero(owner != self.owner)
        self._become(owner)
        return moved

    def _exchange_units(self, owner: Ints, s: int, t: int) -> None:
        """Let two owners hand each other units, the larger giving next, until the sizes fit."""
        trial, (least, most) = owner.copy(), self.sizes
        givers = s, t
        for _ in range(8):
            own = (owner == givers[0]) & (trial == owner)
            if not own.any():
                return
            unit = own & (self.units == self.random.choice(self.units[own]))
            if givers[1] == self.free and self.included[unit].any():
                return
            trial[unit] = givers[1]
            sizes = np.bincount(trial, minlength=self.free + 1)[:-1] + self.staying
            if least <= sizes.min() and sizes.max() <= most:
                owner[:] = trial
                return
            givers = (
                (t, s) if np.count_nonzero(trial == s) < np.count_nonzero(owner == s) else (s, t)
            )


def _some(units: Ints, rows: Ints, count: int, random: np.random.Generator) -> Ints:
    """About `count` of the rows, drawn in whole units."""
    if len(rows) <= count:
        return rows
    own = np.unique(units[rows], return_inverse=True)[1]
    return _first(rows, random.permutation(own.max() + 1)[own], count)


def _first(rows: Ints, ranks: Array, count: int) -> Ints:
    """The `count` rows of lowest rank, and any that tie with them."""
    return rows[ranks <= np.sort(ranks)[count - 1]]


def _promising(candidates: Candidates, staying: list[Ints], moving: list[Ints], free: Ints) -> Ints:
    """The free rows that would best take a member's place, by value alone or within the rules."""
    if len(free) <= _MOST_FREE:
        return free
    ranks = np.full(len(free), len(free))
    rows, first = np.concatenate([free, *moving]), len(free)
    taken = np.arange(len(free), len(rows))
    across = _Judge(candidates, candidates.across, np.concatenate(staying), rows).tried(
        taken, taken
    )
    for stay, move in zip(staying, moving, strict=True):
        own = np.arange(len(move)) + len(free)
        judge = _Judge(candidates, candidates.each, stay, np.concatenate([free, move]))
        shared = across[:, first - len(free) : first - len(free) + len(move), : len(free)]
        value, miss = judge.tried(own, own)[:, :, : len(free)] + shared
        first += len(move)
        for merit in (value, value - _STRICT * miss):
            best = np.argsort(-merit, axis=1, kind="stable")[:, :_MOST_FREE]
            np.minimum.at(ranks, best, np.arange(_MOST_FREE))
    chosen = free[np.argsort(ranks, kind="stable")[:_MOST_FREE]]
    return free[np.isin(candidates.units[free], candidates.units[chosen])]
