"""Splits of small random pools, beside every split that there is."""

from functools import cache
from itertools import chain, combinations, product

import numpy as np
import pytest
from rule_oracle import FEATURES, obeys, random_rules, small_pool

import ddpref
from ddpref.objective import score_of
from ddpref.search.several.changes import Candidates, Judge

PREFERENCES = [{"features": FEATURES}, {"maximize": "q"}, {"represent": ["x", "group"]}]


def splits(sets, count):
    """Every choice of `count` of the sets that have no row in common."""
    if not count:
        yield ()
    for at, first in enumerate(sets if count else ()):
        others = [one for one in sets[at + 1 :] if not set(one) & set(first)]
        yield from ((first, *rest) for rest in splits(others, count - 1))


def lawful_splits(pool, rules, count, sizes, included):
    each = [rule for rule in rules if not rule.get("across")]
    across = [rule for rule in rules if rule.get("across")]
    sets = chain(*(combinations(range(len(pool["id"])), size) for size in sizes))
    sets = [one for one in sets if all(obeys(pool, one, rule) for rule in each)]
    for split in splits(sets, count):
        rows = sorted(chain(*split))
        if set(included) <= set(rows) and all(obeys(pool, rows, rule) for rule in across):
            yield split


def random_problem(seed):
    rng = np.random.default_rng(seed)
    n, count, dealt = int(rng.integers(7, 10)), int(rng.integers(2, 4)), rng.random() < 0.3
    k = None if dealt else int(rng.integers(2, n // count + 1))
    pool, rules = small_pool(rng, n), random_rules(rng, n, k or n // count)[: rng.integers(3)]
    # Without k, a plain total in each set would be a budget, and decide the size.
    rules = [rule | {"across": rng.random() < 0.3 or (dealt and "sum" in rule)} for rule in rules]
    included = list(range(n)) if dealt else rng.choice(n, rng.integers(3), replace=False).tolist()
    return pool, rules, count, k, included


def beside_brute_force(seed):
    """The values of our sets and of the best split, worst first. None if there is no split."""
    pool, rules, count, k, included = random_problem(seed)
    preference, table, n = PREFERENCES[seed % 3], ddpref.read(pool), len(pool["id"])
    sizes = [k] if k else {n // count, -(-n // count)}
    lawful = {frozenset(one) for one in lawful_splits(pool, rules, count, sizes, included)}
    asked = {"rules": rules, "include_rows": included if k else None, "copies": True}
    if not lawful:
        with pytest.raises(ddpref.InfeasibleError):
            ddpref.split(preference, table, count, k, **asked)
        return None
    split = ddpref.split(preference, table, count, k, **asked)
    ours = frozenset(tuple(sorted(one.indices)) for one in split)
    assert ours in lawful
    # A set's representation depends on the size for which it was asked, so one V serves for all.
    problem = split[0].outcome.problem
    value = cache(
        lambda rows: (
            score_of(problem.objective, problem.pool, problem.pool.rows(np.array(rows))).value
        )
    )
    assert sorted(one.value for one in split) == pytest.approx(sorted(map(value, ours)))
    return sorted(map(value, ours)), max(
        np.sort([*map(value, one)]).round(9).tolist() for one in lawful
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_worst_set_is_the_best_that_it_can_be_and_then_the_rest(seed):
    if found := beside_brute_force(seed):
        assert found[0] == pytest.approx(found[1], abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_under_a_budget_the_least_total_is_the_most_that_it_can_be(seed):
    rng = np.random.default_rng(seed)
    pool, budget = small_pool(rng, 9), [{"sum": "cost", "max": int(rng.integers(9, 15))}]
    every = lawful_splits(pool, budget, 2, range(1, 8), [])
    best = max(min(pool["q"][list(rows)].sum() for rows in split) for split in every)
    split = ddpref.split({"maximize": "q"}, pool, 2, rules=budget)
    assert all(obeys(pool, one.indices, budget[0]) for one in split)
    assert min(one.totals["q"] for one in split) == pytest.approx(best)


@pytest.mark.parametrize("measure", ["spread", "nearest"])
def test_every_change_is_valued_as_the_set_that_it_makes(measure):
    rng = np.random.default_rng(0)
    features = {"q": {"quality": "high"}, "tags": {"diversity": 0.8, "measure": measure}}
    rules = [{"per": "group", "max": 2}, {"distance": "x", "min": 3, "weight": 1}]
    problem = ddpref.select(
        {"features": features}, small_pool(rng, 12), 2, rules=rules
    ).outcome.problem
    objective, pool, rows = problem.objective, problem.pool, problem.pool.sample
    units, staying = np.array([0, 1, 1, 2, 3, 3, 3, 4, 5, 5, 6, 7]), np.array([10, 11])
    candidates = Candidates(rows, pool.encode(rows), objective, None, (4, 7), units, units < 0)
    held = [0, 1, 4]
    judge = Judge(candidates, objective, staying, np.arange(10))
    values, misses = judge.changed(np.isin(range(6), held), (4, 7))
    for (a, leaving), entering in product(enumerate([*held, None]), [2, 3, 5, 6]):
        kept = [*(set(held) - {leaving}), *({entering} - {6}), 6, 7]
        own = np.flatnonzero(np.isin(units, kept))
        score = score_of(objective, pool, pool.rows(own))
        if 4 <= len(own) <= 7:
            expected = score.value, score.rules[0].miss
            assert (values[a, entering], misses[a, entering]) == pytest.approx(expected)
        else:
            assert values[a, entering] == -np.inf
