"""Making the worst of several sets better, and then the rest, by exchanging rows between them.

A few sets meet at a time, with some rows that no set holds. The best exchanges are made until none
helps. Then random ones shake the sets, and the search goes on from there. What moves is a unit: a
row, or a group of rows that must stay together.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.objective import Objective
from ddpref.progress import track
from ddpref.search.several.changes import CALL, Candidates, Judge

FREE = -1  # the owner of a row that is in no set
# Rows that may move in one meeting: members in all, members of one set, and free ones.
_MOST_MOVING, _MOST_OF_A_SET, _MOST_FREE = 256, 128, 128
_MOST_PAIRWISE = 1000  # a larger set takes too long to compare in pairs
_ROUNDS = 8  # of meetings, where one cannot hold all the members
_LEAST_CALLS = 16  # of the evaluator for each set, below which a meeting is not worth holding
_PATIENCE = 8  # shakes for each unit, after which a meeting that gains nothing ends
_STRICT = 1e6  # a penalty for missing a rule that no gain outweighs
_SLIGHT = 1e-4  # what the better of two sets counts for beside the worse, at the least
_NO_ROWS = np.empty(0, np.int64)


class Standing(NamedTuple):
    """Of two, the greater is the better: by the rules, then by the worst set, and so on up."""

    less_miss: float
    values: list[float]

    @classmethod
    def of(cls, values: Floats, misses: Floats) -> Standing:
        """From each set's value and miss, and last those of the rules across the sets."""
        ranked = np.sort(values[:-1] + values[-1]).round(12)
        return cls(-round(float(misses.sum()), 12), ranked.tolist())


def exchanged(
    candidates: Candidates, starts: Sequence[Ints], sets: int, work: float, seed: int
) -> tuple[Ints, float]:
    """The set of each row, going on from the best of `starts`; and the miss of the rules."""
    each = candidates.each
    largest = max(int(np.bincount(start + 1)[1:].max()) for start in starts)
    if largest > _MOST_PAIRWISE:
        each = each.with_terms(t for t in each.terms if t.must_hold or t not in each.paired)
        candidates = replace(candidates, each=each)
    indifferent = each.is_indifferent and (candidates.across or each).is_indifferent
    judged = [(*_judged(candidates, start, sets), start.copy()) for start in starts]
    values, misses, owner = max(judged, key=lambda one: Standing.of(*one[:2]))
    random, together = np.random.default_rng(seed), _MOST_MOVING // min(largest, _MOST_OF_A_SET)
    meetings = -(-sets // together)
    rounds = 2 if meetings == 1 and largest <= _MOST_OF_A_SET else _ROUNDS
    share = max(work / rounds / meetings, min(together, sets) * _LEAST_CALLS * CALL)
    for _ in track(range(rounds), "Evening out the sets", rounds):
        # Each meeting has sets from the worst to the best, and other ones each round.
        ranked = np.lexsort((values[:-1], -misses[:-1]))
        seats = np.concatenate([random.permutation(meetings) for _ in range(together)])[:sets]
        for met in (ranked[seats == seat] for seat in seats[:meetings]):
            if work <= 0 or (indifferent and not misses.any()):
                break
            meeting = _Meeting(candidates, owner, met, random)
            meeting.search(share)
            owners = np.append(met, FREE)
            owner[meeting.moving] = owners[meeting.owner[meeting.units]]
            values[owners], misses[owners] = meeting.values, meeting.misses
            work -= meeting.work
    return owner, float(misses.sum())


def members_of(owner: Ints, sets: int) -> list[Ints]:
    order = np.argsort(owner, kind="stable")
    return np.split(order, owner[order].searchsorted(np.arange(sets)))[1:]


def _judged(candidates: Candidates, owner: Ints, sets: int) -> tuple[Floats, Floats]:
    """Each set's value and miss, and last those of the rules across the sets."""
    asked = [(candidates.each, members) for members in members_of(owner, sets)]
    asked_across = candidates.across, np.flatnonzero(owner != FREE)
    judges = (Judge(candidates, *one, _NO_ROWS) for one in [*asked, asked_across])
    values, misses = np.column_stack([judge.as_it_is(_NO_ROWS) for judge in judges])
    return values, misses


class _Meeting:
    """Some sets, and the units that may move between them. The last owner holds the free ones.

    Each unit has a place. So has each owner's empty hand, numbered after the units: to exchange a
    unit for that is to give it away.
    """

    def __init__(
        self, candidates: Candidates, owner: Ints, met: Ints, random: np.random.Generator
    ) -> None:
        self.random, self.sizes, self.free = random, candidates.sizes, len(met)
        members = [np.flatnonzero(owner == s) for s in met]
        moving = [_some_units(candidates.units, one, random) for one in members]
        staying = [np.setdiff1d(*both, True) for both in zip(members, moving, strict=True)]
        self.staying = np.array([len(one) for one in staying])
        elsewhere = np.setdiff1d(np.flatnonzero(owner != FREE), np.concatenate(moving), True)
        free = np.flatnonzero(owner == FREE)
        moving.append(_promising(candidates, free, moving, staying, elsewhere))
        self.moving = np.concatenate(moving)
        self.judges = [Judge(candidates, candidates.each, one, self.moving) for one in staying]
        self.judges.append(Judge(candidates, candidates.across, elsewhere, self.moving))
        self.units, self.counts = self.judges[0].units, self.judges[0].counts
        self.included = np.unique(self.units[candidates.included[self.moving]])
        owners = np.arange(len(moving))
        first = np.repeat(owners, [len(one) for one in moving])[self.judges[0].firsts]
        self.holder = np.append(first, owners)  # of each place
        self.owner = self.holder[: len(first)]  # of each unit
        # [value or miss, a, b]: for the holder of place a, if it had what is in place b instead
        self.table = np.zeros((2, len(self.holder), len(self.holder)))
        self.now = np.zeros((2, len(moving)))
        self.values, self.misses = self.now
        self.own_work = 8 * CALL * len(moving) + 10 * len(owner)  # what it took to get here
        self._judge(owners.tolist())

    @property
    def work(self) -> int:
        return self.own_work + sum(judge.work for judge in self.judges)

    def search(self, work: float) -> None:
        """Leaves the best sets that it finds."""
        standing, best, waited, locked = Standing.of(*self.now), self.owner.copy(), 0, _NO_ROWS
        k = len(self.moving) / len(self.values)
        while True:
            # First loosely, so that the sets can cross ground that the rules or fairness forbid.
            self._settle(10 ** self.random.uniform(-2, 1) / k, self.random.uniform(), locked, work)
            self._settle(_STRICT, _SLIGHT, _NO_ROWS, 2 * work)
            found = Standing.of(*self.now)
            waited = 0 if found > standing else waited + 1
            if found >= standing:
                standing, best = found, self.owner.copy()
            if waited > _PATIENCE * len(best) or self.work > work:
                return self._become(best)
            shaken = self._shaken(best)
            locked = np.flatnonzero(shaken != best)
            self._become(shaken)

    def _settle(self, penalty: float, weight: float, locked: Ints, work: float) -> None:
        """Make the best exchange of each set in turn, until none helps.

        The better set of the two counts for `weight` beside the worse one.
        """
        s, quiet = int(self.values[:-1].argmin()), 0
        for _ in range(2 * len(self.holder)):  # with a weight, exchanges can go round in a circle
            if quiet == self.free or self.work > work:
                return
            own = np.flatnonzero(self.holder == s)
            gain = self._gains(s, own, penalty, weight)
            gain[:, own] = gain[:, locked] = gain[-1, len(self.owner) :] = 0
            gain[np.isin(own, locked) if len(locked) else locked] = 0
            a, b = divmod(gain.argmax(), len(self.holder))
            quiet += 1
            if gain[a, b] > 1e-14:
                holder, quiet = self.holder.copy(), 0
                holder[[own[a], b]] = holder[b], s
                self._become(holder[: len(self.owner)])
            s = (s + 1) % self.free

    def _gains(self, s: int, own: Ints, penalty: float, weight: float) -> Floats:
        """For exchanging each of the places that set s holds with every place."""
        mine, my_miss = self.table[:, own]
        theirs, their_miss = self.table[:, :, own].swapaxes(1, 2)
        value, miss = self.now[:, self.holder]
        weights = np.where(self.holder == self.free, 1.0, weight)
        before = np.minimum(value, self.values[s]) + weights * np.maximum(value, self.values[s])
        after = np.minimum(mine, theirs) + weights * np.maximum(mine, theirs)
        missed = (my_miss + their_miss - (miss + self.misses[s])).round(11)
        self.own_work += CALL + 10 * after.size
        return np.asarray(after - before - penalty * missed)

    def _become(self, owner: Ints) -> None:
        moved = owner != self.owner
        changed = {*owner[moved].tolist(), *self.owner[moved].tolist()}
        self.owner[:] = owner
        self._judge(changed)

    def _judge(self, owners: Iterable[int]) -> None:
        """Bring the table up to date for these owners."""
        unit = np.minimum(np.arange(len(self.holder)), len(self.owner))  # the last stands for none
        for s in owners:
            own = np.flatnonzero(self.holder == s)
            if s == self.free:  # what the free rows give up, the sets as a whole take in
                taken, theirs = self.owner != s, np.flatnonzero(self.holder != s)
                total = int(self.counts[taken].sum()) + len(self.judges[s].staying)
                fixed = self.sizes[0] == self.sizes[1] or taken.all()
                table = self.judges[s].changed(taken, (total, total) if fixed else (1, 2**62))
                leaving = np.minimum(np.arange(len(theirs)), np.count_nonzero(taken))
                self.table[:, own[:, None], theirs] = table[:, leaving, unit[own, None]]
                self.table[0, own[:, None], self.included] = -np.inf
            else:
                table = self.judges[s].changed(self.owner == s, self.sizes)
                self.table[:, own] = table[:, :, unit]
            self.now[:, s] = table[:, -1, -1]

    def _shaken(self, owner: Ints) -> Ints:
        """After a few exchanges at random, half of them with the worst set."""
        worst = np.lexsort((self.values[:-1], -self.misses[:-1]))[0]
        for _ in range(self.random.integers(1, 4)):
            s = worst if self.random.uniform() < 0.5 else self.random.integers(self.free)
            if len(others := owner[owner != s]):
                owner = self._traded(owner, int(s), self.random.choice(others))
        return owner

    def _traded(self, owner: Ints, s: int, t: int) -> Ints:
        """Two owners hand each other units until the sizes fit. If they do not, nothing changes."""
        traded, given, (least, most) = owner.copy(), 0, self.sizes
        for _ in range(8):
            giver, taker = (t, s) if given > 0 else (s, t)
            spare = (owner == giver) & (traded == giver)
            spare[self.included] &= taker != self.free
            if not spare.any():
                break
            unit = self.random.choice(np.flatnonzero(spare))
            traded[unit] = taker
            given += self.counts[unit] if giver == s else -self.counts[unit]
            sizes = np.bincount(traded, self.counts, self.free + 1)[:-1] + self.staying
            if least <= sizes.min() and sizes.max() <= most:
                return traded
        return owner


def _some_units(units: Ints, rows: Ints, random: np.random.Generator) -> Ints:
    """As many of a set's rows as may move, drawn in whole units."""
    if len(rows) <= _MOST_OF_A_SET:
        return rows
    own = np.unique(units[rows], return_inverse=True)[1]
    turns: Array = random.permutation(own.max() + 1)[own]
    return rows[np.flatnonzero(turns <= np.sort(turns)[_MOST_OF_A_SET - 1])]


def _promising(
    candidates: Candidates, free: Ints, moving: list[Ints], staying: list[Ints], elsewhere: Ints
) -> Ints:
    """The free rows that would best take a member's place, by value alone or within the rules."""
    if len(free) <= _MOST_FREE:
        return free

    def tried(objective: Objective | None, stay: Ints, move: Ints) -> Floats:
        judge = Judge(candidates, objective, stay, np.concatenate([move, free]))
        own = np.arange(len(move))
        return judge.tried(own, own)[:, :, len(move) : len(move) + len(free)]

    each = np.hstack([tried(candidates.each, *one) for one in zip(staying, moving, strict=True)])
    value, miss = each + tried(candidates.across, elsewhere, np.concatenate(moving))
    ranks = np.full(len(free), _MOST_FREE)
    for merit in (value, value - _STRICT * miss):
        best = np.argsort(-merit, axis=1, kind="stable")[:, :_MOST_FREE]
        np.minimum.at(ranks, best, np.broadcast_to(np.arange(_MOST_FREE), best.shape))
    chosen = free[np.argsort(ranks, kind="stable")[:_MOST_FREE]]
    return free[np.isin(candidates.units[free], candidates.units[chosen])]
