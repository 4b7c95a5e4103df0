"""A selection beside other sets: top k, random ones, and the best without each rule."""

from dataclasses import dataclass, replace

import numpy as np

from ddpref.columns import Pool, Rows
from ddpref.columns.compiled import Ints
from ddpref.explanation.reasons import TIE, broken
from ddpref.objective import Objective
from ddpref.objective.rules import RuleTerm
from ddpref.objective.score import Score, score_of
from ddpref.search import Outcome, Problem, find

RANDOM_SETS = 30


@dataclass(frozen=True)
class Baseline:
    """Sets of the same size, with the same rows included and excluded, picked with no rules."""

    name: str  # "top k" (by depth alone) or "random"
    value: float  # the mean V
    low: float
    high: float
    sets: int
    obeying: int  # how many of them obey every rule


def baselines(outcome: Outcome) -> list[Baseline]:
    k, pool = len(outcome.found.members), outcome.problem.pool
    if not k:
        return []
    found = []
    problem = outcome.problem
    if deep := [t for t in problem.objective.terms if t.kind in ("depth", "total") and t.weight]:
        alone = Objective(deep, pool.encoder, problem.preference.alphas_by_name(0))
        top = find(replace(problem, objective=alone, k=k, method="auto", fresh=False))
        found.append(_summary("top k", [_rescored(outcome, top)]))
    scores = [
        score_of(outcome.problem.objective, pool, rows)
        for rows in _random(pool, outcome.problem, k)
    ]
    return [*found, _summary("random", scores)]


def rule_costs(outcome: Outcome) -> list[tuple[bool | None, float | None]]:
    """For each rule that must hold: whether it binds, and how much V it costs."""
    rules = outcome.problem.preference.rules
    return [(None, None) if rule.is_wish else _cost(outcome, r) for r, rule in enumerate(rules)]


def _cost(outcome: Outcome, r: int) -> tuple[bool, float | None]:
    rules, sized = outcome.problem.preference.rules, outcome.problem.k is not None
    if not sized and rules[r].sum and rules[r].max is not None and not rules[r].per:
        return True, None  # the budget decides the size, and sets of other sizes do not compare
    problem = outcome.problem
    rest = (t for t in problem.objective.terms if not (isinstance(t, RuleTerm) and t.number == r))
    without = replace(problem, objective=problem.objective.with_terms(rest), shortlist=None)
    free = find(replace(without, k=len(outcome.found.members) if sized else None))
    score = _rescored(outcome, free)
    gain = score.value - outcome.score.value
    return (True, gain) if gain > TIE and score.rules[r].miss else (False, 0.0)


def _rescored(outcome: Outcome, other: Outcome) -> Score:
    rows = outcome.problem.pool.rows(other.found.positions)
    return score_of(outcome.problem.objective, outcome.problem.pool, rows)


def _random(pool: Pool, request: Problem, k: int) -> list[Rows]:
    """Drawn from the pool's sample where that is large enough, to spare a pass over the pool."""
    rng, taken = np.random.default_rng(request.seed), np.union1d(request.include, request.exclude)
    source = pool.sample
    free: Ints = np.setdiff1d(source.positions, taken)
    if len(free) < min(2 * k, pool.size - len(taken)):
        steps = rng.choice(
            pool.size - len(taken), min(2 * k, pool.size - len(taken)), replace=False
        )
        free = steps + np.searchsorted(taken - np.arange(len(taken)), steps, "right")
        source = pool.rows(free)
    source = Rows.union([source, pool.rows(request.include)]) if len(request.include) else source
    draws = (rng.choice(free, k - len(request.include), replace=False) for _ in range(RANDOM_SETS))
    return [source.only(np.union1d(drawn, request.include)) for drawn in draws]


def _summary(name: str, scores: list[Score]) -> Baseline:
    values = [score.value for score in scores]
    obeying = sum(not broken(score) for score in scores)
    return Baseline(name, sum(values) / len(values), min(values), max(values), len(scores), obeying)
