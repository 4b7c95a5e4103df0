"""A set beside others: the top k, and random ones."""

from collections import defaultdict
from dataclasses import replace
from typing import Literal

import numpy as np

from ddpref.columns import Rows
from ddpref.columns.compiled import Ints
from ddpref.explanation.notes import Baseline, Lead
from ddpref.explanation.profiles import is_of_items
from ddpref.explanation.swaps import TIE
from ddpref.objective import Objective, Score, score_of
from ddpref.objective.score import TermScore
from ddpref.search import Outcome, Problem
from ddpref.search.budget import deciding
from ddpref.search.large.working_set import search
from ddpref.search.problem import Found

_RANDOM_SETS = 30
_MOST_PAIRS = 3e7  # in all the random sets. Large ones hardly differ, so few will do.
_PARTS = {  # by kind of term; any other goes by its name
    "total": "total {}",
    "diversity": "variety in {}",
    "affinity": "going together",
    "representation": "being like the pool",
}


def top_k(outcome: Outcome) -> Found | None:
    """The best items, each judged by itself and under no rule."""
    problem = outcome.problem
    deep = [t for t in problem.objective.terms if t.kind in ("depth", "total") and t.weight]
    if not any(term.field and term.field.constant is None for term in deep):
        return None
    alone = Objective(deep, problem.pool.encoder, problem.preference.alphas_by_name(0))
    plain = replace(problem, objective=alone, method="auto", fresh=False, shortlist=None)
    return search(plain, len(outcome.picks.positions))


def compared(outcome: Outcome, top: Found | None) -> tuple[list[Baseline], list[Lead]]:
    """The baselines, and the parts of V in which the set differs from the random ones."""
    problem, objective = outcome.problem, outcome.problem.objective
    if problem.k is None:  # other sets need not fill the budget, as the search had to
        r, _ = deciding(objective)
        objective = objective.with_rule(r, problem.pool.encoder.rules[r])

    def scored(rows: Rows) -> Score:
        return score_of(objective, problem.pool, rows)

    random = list(map(scored, _random(problem, len(outcome.picks.positions))))
    found = [_summary("top k", [scored(top.rows.take(top.members))])] if top else []
    gains: dict[str, float] = defaultdict(float)
    for own, *others in zip(*(score.terms for score in (outcome.score, *random)), strict=True):
        gain = own.weight * (own.score - sum(one.score for one in others) / len(others))
        gains[_part_name(own, problem)] += gain
    leads = [Lead(part, gain) for part, gain in gains.items() if abs(gain) > TIE]
    return [*found, _summary("random", random)], sorted(leads, key=lambda lead: -lead.gain)


def _part_name(term: TermScore, problem: Problem) -> str:
    if term.kind == "depth" and is_of_items(
        problem.objective.features[term.name], problem.pool.table
    ):
        return "favourite items"
    return _PARTS.get(term.kind, "{}").format(term.name)


def _random(problem: Problem, k: int) -> list[Rows]:
    """Drawn from the pool's sample where that is large enough, to spare a pass over the pool."""
    pool, held, rng = problem.pool, problem.include, np.random.default_rng(problem.seed)
    others = replace(problem, exclude=np.union1d(held, problem.exclude))
    source = others.open(pool.sample)
    if len(source.positions) < (enough := min(2 * k, others.available)):
        source = pool.rows(others.nth_open(rng.choice(others.available, enough, replace=False)))
    free: Ints = source.positions
    source = Rows.union([source, pool.rows(held)]) if len(held) else source
    count = int(np.clip(_MOST_PAIRS // k**2, 1, _RANDOM_SETS))
    draws = (rng.choice(free, k - len(held), replace=False) for _ in range(count))
    return [source.only(np.union1d(drawn, held)) for drawn in draws]


def _summary(name: Literal["top k", "random"], scores: list[Score]) -> Baseline:
    values = [score.value for score in scores]
    obeying = sum(
        not any(rule.miss and rule.from_wish is None for rule in score.rules) for score in scores
    )
    return Baseline(name, sum(values) / len(values), min(values), max(values), len(scores), obeying)
