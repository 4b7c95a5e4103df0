"""`auto` on a large pool: solve on a working set, score every row against that set, and repeat."""

from dataclasses import replace

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Ints, draws
from ddpref.columns.pool import SAMPLE, WHOLE
from ddpref.search.candidates import linear_miss, state_for, trials
from ddpref.search.goal import Goal, weighted
from ddpref.search.scoring import Scorer, is_binned
from ddpref.search.shortlist import Shortlist, Shortlister, top
from ddpref.search.solve import Effort, Found, Request, solve
from ddpref.search.state import Measure

_MOST_PASSES = 8
_HUGE = 1 << 24  # from this many rows on, passes are few, and each keeps a reserve of rows
_RESERVE = 8192
_SETTLED = 0.003  # a round that adds less than this share of the set's lead is the last


def search(goal: Goal, pool: Pool, request: Request, k: int, start: Ints | None = None) -> Found:
    """The best set that the method finds. Under rules, it may obey them or not."""
    if not k:
        rows = pool.rows(request.include)
        miss = sum(linear_miss(goal, rows, r) for r, wish in enumerate(goal.wish) if not wish)
        return Found(rows, [], rows.positions, 0.0, miss)
    rounds = _Rounds(goal, pool, request, k)
    if rounds.needless():
        return solve(goal, pool.everything(request.exclude), request, k, rounds.effort, start)
    found = rounds.first_set(start)
    work = rounds.effort.least / 8
    if flat := not rounds.coherent and _flat(goal, found):
        # No row stands out by itself, so it takes more of them and more tries; or all of them,
        # where one try on those is no more work.
        rounds.width, work = max(rounds.width, min(10**6 // (k * len(goal.active)), 8192)), 4e7
        if 2 * pool.size * k * len(goal.active) <= work:
            return solve(goal, pool.everything(request.exclude), request, k, rounds.effort, start)
    found = rounds.improved(found, wary=flat or rounds.coherent or bool(goal.wish))
    if request.fresh or goal.wish or flat:
        effort = Effort(work, work, _SETTLED * found.lead / k)
        found = solve(
            goal, Rows.union([found.rows]), request, k, effort, found.positions, found.prices
        )
    return found


def survey(pool: Pool, request: Request, k: int | None, alpha: float | None) -> Request:
    """Survey the pool. A huge one is scored in the same pass, on rough scales, to read it once."""
    if k and pool.size >= _HUGE:
        pool.glance()
        rounds = _Rounds(
            Goal.of(pool.encoder, pool.preference, pool.names, alpha), pool, request, k
        )
        if is_binned(rounds.goal) and not (rounds.coherent or rounds.needless()):
            job = rounds.shortlister(rounds.first_set(None), 0)
            return replace(request, scouted=job.run(pool.surveying))
    pool.survey()
    return request


def around(goal: Goal, pool: Pool, request: Request, found: Found, leaving: int) -> Rows:
    """The set's rows and the likeliest to take the place of one, which is at position `leaving`."""
    if len(found.rows.positions) + len(request.exclude) == pool.size:
        return Rows.union([found.rows])
    rounds = _Rounds(goal, pool, request, len(found.members))
    rounds.width = max(rounds.width, WHOLE)
    return Rows.union(
        [rounds.shortlister(found.without(leaving), 1).run(pool.map).rows, found.rows]
    )


class _Rounds:
    def __init__(self, goal: Goal, pool: Pool, request: Request, k: int) -> None:
        self.goal, self.pool, self.k = goal, pool, k
        self.request = replace(request, fresh=False) if request.fresh else request
        self.width = max(384, 4 * k)  # of a working set
        if is_binned(goal) and not goal.wish:  # more rows may spare a second pass; rules take one
            self.width = max(self.width, min(pool.size // 1024, 2048))
        terms = goal.every_term
        learned = terms["divisor"] > 0
        # Whether most targets ask for items that are alike, which a pool offers in many places.
        # Skew does at any target, since equal values count as even.
        alike = (terms["target"] < 0.4) | learned | (terms["measure"] == int(Measure.SKEW))
        self.coherent = bool(terms["stake"] @ (alike - 0.5) > 0)
        # Effort follows the dead ends: most where single swaps are barred or optima lie far apart.
        if any(reader.sum or reader.rule.together for reader in goal.encoder.rules):
            self.effort = Effort(4e7, 6e7)
        elif learned.any():
            self.effort = Effort(1.2e7, 3e7)
        elif goal.wish:
            self.effort = Effort(6e6, 3e7)
        else:
            self.effort = Effort(2e6, 1.2e7) if self.coherent else Effort(1e6, 1e6)

    def needless(self) -> bool:
        """Whether to search all rows at once."""
        rows = self.pool.size - len(self.request.exclude)
        return self.request.method != "auto" or rows <= max(WHOLE, 2 * self.width)

    def first_set(self, start: Ints | None) -> Found:
        goal, pool, request = self.goal, self.pool, self.request
        rows = [pool.rows(one) for one in (request.include, start) if one is not None and len(one)]
        rows.append(self._varied(2 * self.width if self.coherent else max(128, 2 * self.k)))
        effort = Effort(least_rise=1e-3 / self.k if goal.wish else 1.0)
        if self.coherent:  # such a set draws in only more of the same, so it must start out well
            nobody = rows[-1].take(np.empty(0, np.int64))
            empty = Found(nobody, goal.encoder.encode(nobody), nobody.positions, 0.0, 0.0)
            rows.append(self.shortlister(empty, 0, reserve=False).run(pool.map).rows)
            effort = self.effort
        return solve(goal, Rows.union(rows), request, self.k, effort, start)

    def improved(self, found: Found, wary: bool) -> Found:
        """The set, once another pass would not help. Unless `wary`, one may be enough to tell."""
        goal, copies = self.goal, False
        for turn in range(1 + 2 * self.coherent if self.pool.size >= _HUGE else _MOST_PASSES):
            shortlist: Shortlist | None = self.request.scouted
            if shortlist is None:
                shortlist = self.shortlister(found, turn, copies=copies).run(self.pool.map)
            before, found = found, self._admit(found, shortlist)
            if found.miss > 0 or not (len(goal.active) or goal.wish):
                break
            best = shortlist.lists[0]
            if not copies and 2 * len(np.unique(best.scores)) < len(best.scores):
                copies = wary = True
                continue
            # If the set took next to nothing from the list's tail, rows past it would not help.
            tail = best.positions[np.argsort(-best.scores)[self.width // 2 :]].tolist()
            late = len(set(found.positions.tolist()).intersection(tail))
            if _settled(before, found) or (late <= self.k // 6 and not wary):
                break
        return found

    def shortlister(
        self, found: Found, turn: int, *, copies: bool = False, reserve: bool = True
    ) -> Shortlister:
        goal, pool, request, count = self.goal, self.pool, self.request, self.width
        if reserve and pool.size >= _HUGE and len(goal.active):
            count = max(4 * count, _RESERVE)
        scorer = Scorer(
            goal, found, min(max(pool.size // 512, 128), 2048), keep_apart=turn % 2 == 1
        )
        if pool.size > 16 * SAMPLE and scorer.needs_floor:
            sampled = np.sort(scorer(request.open(pool.sample)))[::-1]
            if (rank := 3 + 2 * count * len(sampled) // pool.size) < len(sampled):
                scorer.floor = sampled[rank]
        seed = request.seed + 1_000_003 * turn
        job = Shortlister(goal, pool.sample, request.exclude, scorer, self.k, count, seed, copies)
        if turn:  # by now, the price of a budget brings in the rows that are worth their cost
            job.cost_edges = {r: e for r, e in job.cost_edges.items() if r not in found.prices}
        return job

    def _varied(self, count: int) -> Rows:
        """Rows from all over the pool."""
        pool, exclude = self.pool, self.request.exclude
        rows = self.request.open(pool.sample)
        if len(rows.positions) >= count:
            order = np.argpartition(draws(rows.positions, self.request.seed), count - 1)
            return rows.take(order[:count])
        steps = np.arange(count) * (pool.size - len(exclude)) // count
        return pool.rows(steps + np.searchsorted(exclude - np.arange(len(exclude)), steps, "right"))

    def _admit(self, found: Found, shortlist: Shortlist) -> Found:
        """Search the shortlist, a working set at a time if it is a reserve."""
        goal, request, k = self.goal, self.request, self.k
        once = Effort(least_rise=_SETTLED * found.lead / k / 2)

        def improved(rows: Rows, found: Found) -> Found:
            better = solve(goal, rows, request, k, once, found.positions, found.prices)
            # A working set is far better than the pool, so the lead comes from the first set's.
            return better._replace(lead=found.lead + max(better.value - found.value, 0))

        rows = Rows.union([shortlist.rows, found.rows.take(found.members)])
        if len(shortlist.lists[0].positions) <= self.width:
            return improved(rows, found)
        state = state_for(goal, rows, k)
        strata = [winners.positions for winners in shortlist.lists[1:]]
        for _ in range(_MOST_PASSES):
            worth = trials(state, rows.positions.searchsorted(found.positions)).value[0]
            best = rows.positions[top(worth, rows.positions, 2 * self.width, request.seed)]
            working = rows.only(np.unique(np.concatenate([best, found.positions, *strata])))
            before, found = found, improved(working, found)
            if _settled(before, found):
                break
        return found


def _flat(goal: Goal, found: Found) -> bool:
    """Whether the set owes its lead to many features' diversity, rather than to depth."""
    if len(goal.active) < 4:
        return False
    depth = weighted(goal.merit, goal.qualities(found.encoded, len(found.rows.positions)))
    return bool(depth[found.members].mean() - depth.mean() < found.lead / 4)


def _settled(before: Found, found: Found) -> bool:
    return before.miss == 0 and found.value - before.value <= _SETTLED * found.lead
