"""`auto` on a large pool: solve on a working set, score every row against that set, and repeat."""

from dataclasses import replace

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints, draws, scattered
from ddpref.columns.numbers import Numbers
from ddpref.columns.points import REFERENCE
from ddpref.columns.pool import LARGE_SAMPLE, SAMPLE, WHOLE
from ddpref.objective import Objective, score_of
from ddpref.objective.state import MEASURES
from ddpref.objective.term import Form
from ddpref.search.at_hand import Effort, check_work, solve
from ddpref.search.large.scoring import Scorer
from ddpref.search.large.shortlist import Shortlist, Shortlister, strong_columns
from ddpref.search.problem import Found, Problem

HUGE = 1 << 24  # from this many rows on, passes are few, and their shortlists long
_MOST_PASSES = 8
_SETTLED = 0.003  # a round that adds less than this share of the set's lead is the last


def search(problem: Problem, k: int, start: Ints | None = None) -> Found:
    """The best set that the method finds. Under rules, it may obey them or not."""
    objective, pool = problem.objective, problem.pool
    if not k:
        rows = pool.rows(problem.include)
        rules = score_of(objective, pool, rows).rules
        return Found(
            rows, [], rows.positions, 0.0, sum(r.miss for r in rules if r.from_wish is None)
        )
    check_work(problem, k)
    rounds, effort = _Rounds(problem, k), effort_for(objective)
    if rounds.needless():
        return solve(problem, pool.everything(problem.exclude), k, effort, start)
    found, work = rounds.first_set(start), effort.least / 8
    if flat := not rounds.alike and _flat(objective, found):
        # No row stands out by itself, so it takes more of them and more tries; or all of them,
        # where one try on those is no more work.
        cells = k * len(objective.paired)
        rounds.width, work = max(rounds.width, min(10**6 // cells, 8192)), 4e7
        if 2 * pool.size * cells <= work:
            return solve(problem, pool.everything(problem.exclude), k, effort, start)
    found = rounds.improved(found, wary=flat or objective.has_rules)
    room_to_retry = work > 2 * k * len(found.rows.positions)
    if problem.fresh or (room_to_retry and (objective.has_rules or flat)):
        effort = Effort(work, work, _SETTLED * found.lead / k)
        found = solve(problem, Rows.union([found.rows]), k, effort, found.positions, found.prices)
    return found


def first_pass(problem: Problem, k: int) -> Shortlister[Scorer] | None:
    """The job of the search's only pass over a huge pool, if rough scales will do for it."""
    rounds, blocks = _Rounds(problem, k), problem.pool.encoder.blocks
    rough = problem.objective.paired and isinstance(blocks[0], Numbers) and blocks[0].is_binned
    whole = any(reader.rule.whole for reader in problem.objective.rules.values())
    if rough and not (whole or rounds.alike or rounds.represents or rounds.needless()):
        return rounds.shortlister(rounds.first_set(None), 0)
    return None


def around(problem: Problem, found: Found, count: int = WHOLE, leaving: int = -1) -> Rows:
    """The set's rows, and about `count` that are likeliest to join it once `leaving` has left."""
    if len(found.rows.positions) >= problem.available:
        return problem.open(Rows.union([found.rows]))
    rounds = _Rounds(problem, len(found.members))
    rounds.width = max(rounds.width, count)
    shortlist = rounds.run(rounds.shortlister(found.without(leaving), 1))
    return problem.open(Rows.union([shortlist.rows, found.rows]))


def effort_for(objective: Objective) -> Effort:
    """Effort follows the dead ends: most where single swaps are barred or optima lie far apart."""
    if any(r.sum or r.rule.together or r.rule.whole for r in objective.rules.values()):
        return Effort(4e7, 6e7)
    if objective.has_rules:
        return Effort(6e6, 3e7)
    return Effort(1e6, 6e6 if _wants_alike(objective) else 1e6)


def _wants_alike(objective: Objective) -> bool:
    """Whether most of the weight on pairs asks for items that are alike, or that go together.

    A pool offers such sets in many places. Skew counts at any target, as equal values are even.
    """
    terms = objective.pairs.terms
    alike = (
        (terms["target"] < 0.4) | (terms["divisor"] > 0) | (terms["measure"] == MEASURES["skew"])
    )
    return bool(terms["weight"] @ ((alike & (terms["form"] <= int(Form.MEAN))) - 0.5) > 0)


class _Rounds:
    def __init__(self, problem: Problem, k: int) -> None:
        objective, size = problem.objective, problem.pool.size
        self.problem, self.k = replace(problem, fresh=False) if problem.fresh else problem, k
        self.alike = _wants_alike(objective)
        self.represents = bool((objective.pairs.terms["form"] == int(Form.DISCREPANCY)).any())
        # How many rows a shortlist holds
        self.width = max(384, min(4 * k, 2 * k + 256), REFERENCE // 2 * self.represents)
        if objective.paired and size >= HUGE:
            self.width = max(self.width, 8192)
        elif len(objective.paired) > 2 and not objective.has_rules:
            self.width = max(self.width, min(size // 1024, 2048))  # which may spare a second pass
        self.kept: list[Rows] = []  # rows that every working set holds

    def needless(self) -> bool:
        """Whether to search all rows at once."""
        problem = self.problem
        return problem.method != "auto" or problem.available <= max(WHOLE, 2 * self.width)

    def first_set(self, start: Ints | None) -> Found:
        problem, pool, k = self.problem, self.problem.pool, self.k
        rows = [pool.rows(one) for one in (problem.include, start) if one is not None and len(one)]
        effort = Effort(least_rise=1e-3 / k if problem.objective.has_rules else 1.0)
        if self.represents:  # any large sample holds a set that stands for the pool
            effort, self.kept = Effort(), [self._sample()]
            rows += self.kept
        else:
            rows.append(self._varied(self.width if self.alike else max(128, 2 * k)))
        if self.alike:  # such a set draws in only more of the same, so it must start out well
            nobody = rows[-1].take(np.empty(0, np.int64))
            empty = Found(nobody, pool.encode(nobody), nobody.positions, 0.0, 0.0)
            rows.append(self.run(self.shortlister(empty, 0)).rows)
            usual, share = effort_for(problem.objective), min(pool.size, 1 << 22)
            # Beside passes over a very large pool, more tries cost little.
            effort = Effort(max(usual.least, 8 * share), max(usual.most, 24 * share), 2e-4 / k)
        return solve(problem, Rows.union(rows), k, effort, start)

    def improved(self, found: Found, wary: bool) -> Found:
        """The set, once another pass would not help. Unless `wary`, one may be enough to tell."""
        problem, objective, crowded = self.problem, self.problem.objective, False
        if problem.shortlist is not None:
            return self._admit(found, problem.shortlist)
        for turn in range(1 + 2 * self.alike if problem.pool.size >= HUGE else _MOST_PASSES):
            # Rows are scored as one more member, which would give a set of one a pair.
            others = found if self.k > 1 else found.without(found.positions[0])
            job = self.shortlister(others, turn, crowded=crowded)
            if self.represents and job.scorer.is_blind and not objective.has_rules:
                break
            shortlist = self.run(job)
            before, found = found, self._admit(found, shortlist.rows)
            if found.miss > 0 or not (objective.paired or objective.has_rules):
                break
            best = shortlist.lists[0]
            if not crowded and 2 * len(np.unique(best.scores)) < len(best.scores):
                crowded = wary = True
                continue
            # If the set took next to nothing from the list's tail, rows past it would not help.
            tail = best.positions[np.argsort(-best.scores)[self.width // 2 :]].tolist()
            late = len(set(found.positions.tolist()).intersection(tail))
            settled = before.miss == 0 and found.value - before.value <= _SETTLED * found.lead
            if settled or (late <= self.k // 6 and not wary):
                break
        return found

    def run(self, job: Shortlister[Scorer]) -> Shortlist:
        return job.over(self.problem)

    def shortlister(self, found: Found, turn: int, *, crowded: bool = False) -> Shortlister[Scorer]:
        problem, pool = self.problem, self.problem.pool
        bins = min(max(pool.size // 512, 128), 2048)
        scorer = Scorer(problem.objective, found, bins, keep_apart=turn % 2 == 1)
        # A lottery must meet its highest draws on every pass.
        seed = problem.seed + 1_000_003 * turn * (not problem.objective.is_indifferent)
        strong = list(strong_columns(problem.objective)) if len(found.members) else []
        high = -np.inf
        if pool.size > 8 * SAMPLE and (scorer.corrections or strong):
            sampled = np.sort(scorer(problem.open(pool.sample)))[::-1]

            def passed_by(count: int) -> float:
                """A score that over `count` rows of the pool are all but sure to reach."""
                rank = 3 + 2 * count * len(sampled) // pool.size
                return float(sampled[rank]) if rank < len(sampled) else -np.inf

            scorer.floor, high = passed_by(self.width), passed_by(16 * self.width)
        job = Shortlister(problem, scorer, self.k, self.width, seed, crowded, strong, high)
        if turn:  # by now, the price of a budget brings in the rows that are worth their cost
            job.cost_edges = {r: e for r, e in job.cost_edges.items() if r not in found.prices}
        return job

    def _sample(self) -> Rows:
        """The rows that stand for the pool in its representation, or more if the set is large."""
        problem, size = self.problem, self.problem.pool.size
        if len(problem.exclude) or self.width > REFERENCE // 2:
            return problem.pool.rows(problem.nth_open(scattered(problem.available, 2 * self.width)))
        large = scattered(size, LARGE_SAMPLE)
        return problem.pool.rows(large[scattered(len(large), REFERENCE)])

    def _varied(self, count: int) -> Rows:
        """Rows from all over the pool."""
        problem = self.problem
        rows = problem.open(problem.pool.sample)
        if len(rows.positions) >= count:
            order = np.argpartition(draws(rows.positions, problem.seed), count - 1)
            return rows.take(order[:count])
        return problem.pool.rows(problem.nth_open(np.arange(count) * problem.available // count))

    def _admit(self, found: Found, shortlist: Rows) -> Found:
        rows = Rows.union([shortlist, found.rows.take(found.members), *self.kept])
        once = Effort(least_rise=_SETTLED * found.lead / self.k / 2)
        better = solve(self.problem, rows, self.k, once, found.positions, found.prices)
        # A working set is far better than the pool, so the lead comes from the first set's.
        return better._replace(lead=found.lead + max(better.value - found.value, 0))


def _flat(objective: Objective, found: Found) -> bool:
    """Whether the set owes its lead to many features' diversity, rather than to depth."""
    if len(objective.paired) < 4:
        return False
    worth = objective.worth(found.rows, found.encoded, len(found.members))
    return bool(worth[found.members].mean() - worth.mean() < found.lead / 4)
