"""`auto` on a large pool: solve on a working set, score every row against that set, and repeat."""

from dataclasses import replace

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Ints, draws
from ddpref.columns.pool import WHOLE
from ddpref.search.candidates import linear_miss, state_for, trials
from ddpref.search.goal import Goal
from ddpref.search.scoring import Scorer
from ddpref.search.shortlist import Shortlist, Shortlister, top
from ddpref.search.solve import Found, Request, solve

_MOST_PASSES = 8
_HUGE = 1 << 24  # from this many rows on, a pool is scored once, and a large reserve is kept
_SETTLED = 0.01  # a round that adds less than this share of the set's lead is the last
_ONCE = (0.0, 0.0)


def search(goal: Goal, pool: Pool, request: Request, k: int, start: Ints | None = None) -> Found:
    """The best set that the method finds. Under rules, it may obey them or not."""
    if not k:
        rows = pool.rows(request.include)
        miss = sum(linear_miss(goal, rows, r) for r, wish in enumerate(goal.wish) if not wish)
        return Found(rows, [], rows.positions, 0.0, miss)
    width = max(384, 6 * k)
    least, most = effort(goal)
    if request.method != "auto" or pool.size - len(request.exclude) <= max(WHOLE, 2 * width):
        rows = pool.everything(request.exclude)
        return solve(goal, rows, request, k, (least, most), start)
    steady, coherent = replace(request, fresh=False), _coherent(goal)
    first = [pool.rows(one) for one in (request.include, start) if one is not None and len(one)]
    first.append(_first_rows(pool, request, 2 * width if coherent else width))
    if coherent:  # a set of like items draws in only more of the same, so it must start out well
        nobody = first[-1].take(np.empty(0, np.int64))
        empty = Found(nobody, goal.encoder.encode(nobody), nobody.positions, 0.0, 0.0)
        first.append(_pass(goal, pool, request, empty, width, 0).rows)
    found = solve(goal, Rows.union(first), steady, k, (least, most) if coherent else _ONCE, start)
    for turn in range(1 + 2 * coherent if pool.size >= _HUGE else _MOST_PASSES):
        shortlist = _pass(goal, pool, request, found, width, turn)
        before, found = found, _admit(goal, steady, found, shortlist, width)
        if found.miss > 0 or not (len(goal.terms()) or goal.wish) or _settled(before, found):
            break
    if request.fresh or goal.wish:
        found = solve(
            goal, Rows.union([found.rows]), request, k, (least / 8, least / 8), found.positions
        )
    return found


def around(goal: Goal, pool: Pool, request: Request, found: Found, leaving: int) -> Rows:
    """The set's rows and the likeliest to take the place of one, which is at position `leaving`."""
    if len(found.rows.positions) + len(request.exclude) == pool.size:
        return Rows.union([found.rows])
    rest = found._replace(members=found.members[found.positions != leaving])
    shortlist = _pass(goal, pool, request, rest, WHOLE, 1)
    return Rows.union([shortlist.rows, found.rows])


def effort(goal: Goal) -> tuple[float, float]:
    """The least and the most work for a search. Rules and coherent sets have more dead ends."""
    least = 6e7 if goal.wish else 1.2e7 if _coherent(goal) else 1.5e6
    return least, max(2 * least, 3e7)


def _coherent(goal: Goal) -> bool:
    """Whether most diversity targets ask for items alike, which a pool offers in many places."""
    terms = goal.every_term
    alike = (terms["target"] < 0.4) | (terms["divisor"] > 0)
    return bool(terms["stake"][alike].sum() > 0.5 * terms["stake"].sum())


def _first_rows(pool: Pool, request: Request, width: int) -> Rows:
    rows = request.open(pool.sample)
    if len(rows.positions) < width:  # many are wanted, or most are excluded
        steps = np.arange(width) * (pool.size - len(request.exclude)) // width
        skipped = np.searchsorted(request.exclude - np.arange(len(request.exclude)), steps, "right")
        return pool.rows(steps + skipped)
    return rows.take(np.argpartition(draws(rows.positions, request.seed), width - 1)[:width])


def _pass(
    goal: Goal, pool: Pool, request: Request, found: Found, width: int, turn: int
) -> Shortlist:
    huge = pool.size >= _HUGE and len(goal.terms()) > 0
    count = max(width, 1 << 16) if huge else width
    scorer = Scorer(
        goal, found, int(np.clip(pool.size // 512, 128, 2048)), keep_apart=turn % 2 == 1
    )
    job = Shortlister(goal, pool, request, scorer, len(found.members), count, turn)
    if huge or any(one.vectors is not None for one in found.encoded):
        sampled = np.sort(scorer(request.open(pool.sample)))[::-1]
        if (rank := 3 + 2 * count * len(sampled) // pool.size) < len(sampled):
            scorer.floor = sampled[rank]
            job.least = scorer.floor if huge else job.least
    return job.run(pool)


def _admit(goal: Goal, request: Request, found: Found, shortlist: Shortlist, width: int) -> Found:
    """Search the shortlist, a working set at a time if it is a large reserve."""
    k = len(found.members)
    rows = Rows.union([shortlist.rows, found.rows.take(found.members)])
    if len(shortlist.lists[0].positions) <= width:
        return solve(goal, rows, request, k, _ONCE, found.positions)
    state = state_for(goal, rows, k)
    strata = [winners.positions for winners in shortlist.lists[1:]]
    for _ in range(_MOST_PASSES):
        worth = trials(state, rows.positions.searchsorted(found.positions)).value[0]
        best = rows.positions[top(worth, rows.positions, 4 * width, request.seed)]
        working = rows.only(np.unique(np.concatenate([best, found.positions, *strata])))
        before, found = found, solve(goal, working, request, k, _ONCE, found.positions)
        if _settled(before, found):
            break
    return found


def _settled(before: Found, found: Found) -> bool:
    lead = max(before.lead, found.lead)
    return before.miss == 0 and found.value - before.value <= _SETTLED * lead
